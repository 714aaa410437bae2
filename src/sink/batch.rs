//! Points that an integrand is given together, and what comes of them.

use std::{ops::Range, sync::Arc};

use super::sum::{NonFinite, Sum};
use crate::combine::tilt::Tilt;

/// The same points of each of some replicates. Its rows are by replicate, and then by point.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Batch {
    pub replicates: Range<usize>,
    pub points: Range<u64>,
    pub tuned: Option<Arc<Tuned>>,
    /// The first rows, whose own values are wanted beside the sums.
    pub shown: usize,
    /// Whether every even row is to be replaced by row 1, to see if that changes the odd rows' values.
    pub is_spliced: bool,
}

/// A change of variables. A value `y` of weight `w` counts as `centre + (y - centre) * w`, so that a large
/// constant in an integrand gains no noise from the weights.
#[derive(Debug, PartialEq)]
#[doc(hidden)]
pub struct Tuned {
    pub tilt: Tilt,
    /// One for each output. A pilot's batch has none, and its sums are not weighted.
    pub centres: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Evaluated {
    /// By replicate and then by output.
    pub sums: Vec<Sum>,
    /// By row and then by output, with no weights.
    pub shown: Vec<f64>,
    /// With one, only the lengths of the others mean anything.
    pub non_finite: Option<NonFinite>,
}

impl Batch {
    /// The points of each replicate.
    pub fn length(&self) -> usize {
        (self.points.end - self.points.start) as usize
    }

    pub fn rows(&self) -> usize {
        self.length() * self.replicates.len()
    }

    /// The change of variables, if the sums are to be weighted for it.
    pub fn weighted(&self) -> Option<&Tuned> {
        self.tuned.as_deref().filter(|tuned| !tuned.centres.is_empty())
    }

    /// Where the value lies that has this position, by row and then by output.
    pub fn place(&self, position: usize, outputs: usize) -> NonFinite {
        let row = position / outputs;
        NonFinite {
            replicate: self.replicates.start + row / self.length(),
            index: self.points.start + (row % self.length()) as u64,
            output: position % outputs,
        }
    }
}

impl Tuned {
    /// Weighs `values`, which have a row for each weight.
    pub fn weigh(&self, weights: &[f64], values: &mut [f64]) {
        for (row, weight) in values.chunks_exact_mut(self.centres.len()).zip(weights) {
            for (value, centre) in row.iter_mut().zip(&self.centres) {
                *value = (*value - centre) * weight + centre;
            }
        }
    }
}
