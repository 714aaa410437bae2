//! The parts of a draw whose values are made together.

use std::{ops::Range, sync::Arc};

use super::plan::Plan;
use crate::map::interface::SharedMap;

/// Paths, correlated normals or a copula, in a run of a point's dimensions.
#[derive(Clone, Debug)]
pub struct Joint<Then = SharedMap> {
    pub first: usize,
    pub plan: Arc<Plan>,
    /// A copula's distributions, which take the plan's values as normals.
    pub then: Option<Then>,
}

impl<Then> Joint<Then> {
    pub fn dimensions(&self) -> Range<usize> {
        self.first..self.first + self.plan.values()
    }
}

/// Those of `dimensions` that none of the `joints` has, in runs. The joints are in order.
pub fn singles<Then>(
    joints: &[Joint<Then>],
    dimensions: usize,
) -> impl Iterator<Item = Range<usize>> {
    let starts = [0].into_iter().chain(joints.iter().map(|joint| joint.dimensions().end));
    let ends = joints.iter().map(|joint| joint.first).chain([dimensions]);
    starts.zip(ends).map(|(start, end)| start..end).filter(|run| !run.is_empty())
}
