//! An integration under way: its sums so far, its next batches, and when it stops.

use std::ops::Range;

use super::{
    batch::{Batch, Evaluator},
    integral::{Integral, name_output},
    settings::Tolerance,
};
use crate::{
    error::{Error, ErrorKind, Result},
    sink::{
        estimate::{Estimate, Estimates, Stop},
        statistic::Summary,
        sum::Sum,
    },
};

/// Where doubling starts. With fewer points a tolerance is too often met by luck.
const FIRST_POINTS: u64 = 1024;

/// How far an integration has come, in points over all replicates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The points that have been evaluated.
    pub done: u64,
    /// The fixed count or, with a tolerance, the count at which that is next tested.
    pub planned: u64,
}

/// Its user adds the sums of a round's batches in their order, and then ends the round.
#[doc(hidden)]
pub struct Rounds {
    integral: Integral,
    batch_replicates: usize,
    batch_points: u64,
    /// This round's points in each replicate.
    points: Range<u64>,
    done: u64,
    /// By replicate and then by output. The first batch tells how many outputs there are.
    totals: Vec<Sum>,
}

impl Rounds {
    pub fn new(integral: &Integral, evaluator: Evaluator) -> Self {
        let settings = &integral.settings;
        let (batch_replicates, batch_points) =
            evaluator.batch_size(integral.first.dimensions(), settings.replicates);
        let end = match settings.tolerance {
            Some(_) => FIRST_POINTS.min(1 << settings.limit().ilog2()),
            None => settings.limit(),
        };
        let integral = integral.clone();
        Self {
            integral,
            batch_replicates,
            batch_points,
            points: 0..end,
            done: 0,
            totals: Vec::new(),
        }
    }

    pub fn batch_count(&self) -> u64 {
        (self.replicates() / self.batch_replicates) as u64 * self.batches_of_a_replicate()
    }

    /// One of this round's batches. A replicate's are consecutive.
    pub fn batch(&self, number: u64) -> Batch {
        let each = self.batches_of_a_replicate();
        let replicate = (number / each) as usize * self.batch_replicates;
        let start = self.points.start + number % each * self.batch_points;
        Batch {
            replicates: replicate..replicate + self.batch_replicates,
            points: start..start + self.batch_points.min(self.points.end - start),
        }
    }

    /// `sums` are by replicate and then by output.
    pub fn add(&mut self, batch: &Batch, sums: &[Sum]) -> Result<()> {
        let outputs = sums.len() / batch.replicates.len();
        if self.totals.is_empty() {
            Integral::check_outputs(outputs)?;
            self.totals.resize(self.replicates() * outputs, Sum::default());
        }
        if outputs != self.outputs() {
            return Err(Error::invalid(format!(
                "the integrand's shape changed between batches, from {} to {outputs} values for \
                 each point",
                self.outputs()
            )));
        }
        let totals = &mut self.totals[batch.replicates.start * outputs..];
        totals.iter_mut().zip(sums).for_each(|(total, &sum)| total.add(sum));
        self.done += (batch.rows() * batch.replicates.len()) as u64;
        Ok(())
    }

    pub fn progress(&self) -> Progress {
        Progress { done: self.done, planned: self.points.end * self.replicates() as u64 }
    }

    /// Gives the result, or else starts a round that doubles the points.
    pub fn end_round(&mut self) -> Result<Option<Estimates>> {
        let summaries = (0..self.outputs()).map(|output| self.summarise(output));
        let summaries = summaries.collect::<Result<Vec<_>>>()?;
        let (points, replicates) = (self.points.end, self.replicates());
        let stop = match self.integral.settings.tolerance {
            None => Stop::Count,
            Some(tolerance) if summaries.iter().all(|one| meets(one, tolerance)) => Stop::Tolerance,
            Some(_) if points > self.integral.settings.limit() / 2 => Stop::Budget,
            Some(_) => {
                self.points = points..2 * points;
                return Ok(None);
            }
        };
        let estimate = |&Summary { estimate, standard_error, below, above, .. }: &Summary| {
            let interval = (estimate - below, estimate + above);
            Estimate { estimate, standard_error, interval, points, replicates, stop }
        };
        let means = |r: usize| summaries.iter().map(|one| one.replicate_means[r]).collect();
        Ok(Some(Estimates {
            outputs: summaries.iter().map(estimate).collect(),
            replicate_means: (0..replicates).map(means).collect(),
        }))
    }

    pub(super) fn replicates(&self) -> usize {
        self.integral.settings.replicates
    }

    pub(super) fn batches_of_a_replicate(&self) -> u64 {
        (self.points.end - self.points.start).div_ceil(self.batch_points)
    }

    fn outputs(&self) -> usize {
        self.totals.len() / self.replicates()
    }

    fn summarise(&self, output: usize) -> Result<Summary> {
        let totals = Vec::from_iter(self.totals[output..].iter().step_by(self.outputs()).copied());
        self.integral
            .statistic
            .summarise(&totals, self.points.end, self.integral.epsilon)
            .ok_or_else(|| {
                let value = name_output(output, self.outputs());
                Error::new(
                    ErrorKind::NonFinite,
                    format!("the sum of {value} overflows; scale it down"),
                )
            })
    }
}

/// A standard error of 0 does not count, as replicates that all miss a rare event have that too.
fn meets(summary: &Summary, Tolerance { absolute, relative }: Tolerance) -> bool {
    let longer_side = summary.below.max(summary.above);
    summary.standard_error > 0.0 && longer_side <= absolute.max(relative * summary.estimate.abs())
}
