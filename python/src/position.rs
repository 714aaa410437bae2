//! A sequence's position, from which threads take their points.
//!
//! A draw takes its points first and fills them after, so no thread waits for another's fill. The
//! lock is held only with the GIL, so a forked child never finds it taken.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use quasirand::{Generator, Position, Sobol};

use crate::Result;

#[derive(Default)]
pub struct SharedPosition(Mutex<Position>);

impl SharedPosition {
    fn lock(&self) -> MutexGuard<'_, Position> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// None if it is on a GPU.
    pub fn on_host(&self) -> Option<u128> {
        Some(self.lock())
            .filter(|position| !position.is_on_device())
            .map(|position| position.peek())
    }

    /// On a GPU that may wait, so other threads run meanwhile.
    pub fn with<R: Send>(&self, py: Python, work: impl Send + FnOnce(&mut Position) -> R) -> R {
        let mut position = self.lock();
        if !position.is_on_device() {
            return work(&mut position);
        }
        let mut on_device = position.clone();
        drop(position);
        py.detach(|| work(&mut on_device))
    }

    /// Moves it to the generator's GPU, if it is not there yet.
    pub fn on_gpu(&self, py: Python, generator: &Generator) -> Result<Position> {
        loop {
            let (index, before) = (self.on_host(), self.lock().clone());
            let moved = py.detach(|| generator.on_its_gpu(&before))?;
            // Another thread may have drawn meanwhile.
            if self.on_host() == index {
                self.lock().clone_from(&moved);
                return Ok(moved);
            }
        }
    }

    /// Calls `fill` with `offset`, or else with the first of the next `points`. If it fails those
    /// are given back, unless another thread has moved on from them.
    pub fn with_points(
        &self,
        py: Python,
        sobol: &Sobol,
        offset: Option<u64>,
        points: u128,
        fill: impl FnOnce(u128) -> Result,
    ) -> Result {
        if let Some(offset) = offset {
            return fill(offset.into());
        }
        let start = self.with(py, |position| position.take(sobol, points))?;
        fill(start).inspect_err(|_| self.with(py, |position| position.give_back(start, points)))
    }
}
