//! Evaluations beside a run's own, which show what the integrand is like.

use std::{ops::Range, sync::Arc};

use super::{
    cut::{Cut, Evaluator},
    integral::{Integral, PILOT_REPLICATES},
    look::Look,
};
use crate::{
    backend::interface::MAX_FUSED_DIMENSIONS,
    combine::tilt::Tilt,
    error::Error,
    sink::batch::{Batch, Evaluated, Tuned},
};

/// Evaluates batches, and gives what came of each, in order.
pub type Evaluate<'a, E> = &'a mut dyn FnMut(Vec<Batch>) -> Result<Vec<Evaluated>, E>;

/// Each look starts at a multiple of this, and has no more points in a replicate.
pub const LOOK_SPACING: u64 = 512;

pub struct Probe {
    pub integral: Arc<Integral>,
    pub evaluator: Evaluator,
    /// The first batch tells how many there are.
    pub outputs: Option<usize>,
    /// All of the integrand's so far.
    pub evaluations: u64,
    looks: u64,
}

impl Probe {
    pub fn new(integral: &Arc<Integral>, evaluator: Evaluator) -> Self {
        Self { integral: integral.clone(), evaluator, outputs: None, evaluations: 0, looks: 0 }
    }

    pub fn cut(
        &self,
        replicates: Range<usize>,
        points: Range<u64>,
        tuned: Option<Arc<Tuned>>,
    ) -> Cut {
        Cut {
            replicates,
            points,
            tuned,
            most_rows: self.evaluator.rows(self.integral.first.dimensions()),
        }
    }

    pub fn tunable(&self) -> usize {
        self.integral.tunable(self.evaluator == Evaluator::Source)
    }

    /// A GPU's arrays are tilted by the fused kernel, within its limit.
    pub fn can_tilt(&self) -> bool {
        self.evaluator != Evaluator::DeviceArrays
            || self.integral.first.dimensions() <= MAX_FUSED_DIMENSIONS
    }

    /// Counts a batch's evaluations, and checks its outputs against the others' and the tolerance.
    pub fn count(&mut self, batch: &Batch, evaluated: &Evaluated) -> Result<usize, Error> {
        let outputs = evaluated.sums.len() / batch.replicates.len();
        self.evaluations += batch.rows() as u64;
        match self.outputs.replace(outputs) {
            None => self.integral.settings.check_outputs(outputs).map(|()| outputs),
            Some(before) if before == outputs => Ok(outputs),
            Some(before) => Err(Error::invalid(format!(
                "the integrand's shape changed between batches, from {before} to {outputs} values for \
                 each point"
            ))),
        }
    }

    /// The values of the batches' rows, unless one is not finite.
    pub fn values<E: From<Error>>(
        &mut self,
        batches: Vec<Batch>,
        evaluate: Evaluate<E>,
    ) -> Result<Option<Vec<f64>>, E> {
        let batches =
            Vec::from_iter(batches.into_iter().map(|batch| Batch { shown: batch.rows(), ..batch }));
        let (mut values, mut are_finite) = (Vec::new(), true);
        for (batch, evaluated) in batches.iter().zip(evaluate(batches.clone())?) {
            self.count(batch, &evaluated)?;
            are_finite &= evaluated.non_finite.is_none();
            values.extend(evaluated.shown);
        }
        Ok(are_finite.then_some(values))
    }

    /// Evaluates `points` new ones of each of the pilot's replicates. A value that is not finite spoils the
    /// look, but is no error: the run's own points may never come there.
    pub fn look<E: From<Error>>(
        &mut self,
        tilt: Option<Tilt>,
        points: u64,
        evaluate: Evaluate<E>,
    ) -> Result<Option<Look>, E> {
        let (first, start) = (self.integral.settings.replicates, self.looks * LOOK_SPACING);
        if self.integral.first.check_range(start.into(), points.into()).is_err() {
            return Ok(None);
        }
        self.looks += 1;
        let tuned = tilt.map(|tilt| Arc::new(Tuned { tilt, centres: Vec::new() }));
        let cut = self.cut(first..first + PILOT_REPLICATES, start..start + points, tuned);
        let values =
            self.values((0..cut.count()).map(|number| cut.batch(number)).collect(), evaluate)?;
        let whole = Cut { most_rows: cut.rows(), ..cut }.batch(0);
        Ok(values.map(|values| Look::new(&self.integral, whole, &values)))
    }
}
