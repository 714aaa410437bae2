//! The index of a sequence's next point, on the host or on a GPU.

use std::sync::Arc;

use crate::{backend::gpu::position::DevicePosition, error::Result, sobol::Sobol};

/// It goes to a GPU when a graph first captures a draw that moves it, and stays there.
#[derive(Clone, Default)]
#[doc(hidden)]
pub struct Position {
    /// Once it is on a GPU, this is what the host last saw.
    index: u128,
    pub(crate) on_device: Option<Arc<DevicePosition>>,
}

impl Position {
    /// If so, the other methods wait for the draws of the replays that have been launched, and clones
    /// move together.
    pub fn is_on_device(&self) -> bool {
        self.on_device.is_some()
    }

    /// It leaves any error for the next to take.
    pub fn peek(&self) -> u128 {
        self.on_device.as_ref().and_then(|position| position.peek().ok()).unwrap_or(self.index)
    }

    /// One that moves by itself, from here.
    #[must_use]
    pub fn snapshot(&self) -> Self {
        Self { index: self.peek(), on_device: None }
    }

    pub fn seek(&mut self, index: u128) -> Result<()> {
        self.on_device.as_ref().map_or(Ok(()), |position| position.seek(index))?;
        self.index = index;
        Ok(())
    }

    /// Moves on by `points`, if they exist, and gives the index of the first.
    #[inline]
    pub fn take(&mut self, sobol: &Sobol, points: u128) -> Result<u128> {
        if let Some(position) = &self.on_device {
            sobol.check_range(0, points)?;
            self.index = position.take(points, sobol.table.end() - points)?;
        }
        sobol.check_range(self.index, points)?;
        self.index += points;
        Ok(self.index - points)
    }

    /// Undoes that for a draw that failed, unless another has moved on since.
    pub fn give_back(&mut self, start: u128, points: u128) {
        if let Some(position) = &self.on_device {
            // This fails only with the context, which the draw has reported.
            let _ = position.give_back(start, start + points);
        }
        if self.index == start + points {
            self.index = start;
        }
    }
}
