//! How points are cut into batches. No thread count or cluster changes their bounds or their order.

use std::{ops::Range, sync::Arc};

use crate::sink::batch::{Batch, Tuned};

/// The kind of an integrand, which decides the size of its batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Evaluator {
    Closure,
    HostArrays,
    DeviceArrays,
    Source,
}

impl Evaluator {
    /// The most rows of a batch, which are a power of two.
    pub(super) fn rows(self, dimensions: usize) -> u64 {
        let within = |log_values: u32| (1 << log_values) / dimensions as u64;
        let rows = match self {
            // An integrand may be costly, so even a few points are worth sharing out.
            Self::Closure => within(16).min(256),
            // These keep an array library's temporaries in cache. On long paths they outgrow it, since a
            // function that loops over steps pays for a call on each column.
            Self::HostArrays if dimensions <= 64 => within(17).min(1 << 14),
            Self::HostArrays => within(24).min(1 << 12),
            Self::DeviceArrays => within(27).min(1 << 20),
            // A launch cannot be interrupted, so it is kept to a fraction of a second.
            Self::Source => within(33).min(1 << 29),
        };
        1 << rows.max(1).ilog2()
    }

    /// Whether it is given many points at a time, so that one's value could depend on another.
    pub(super) fn takes_arrays(self) -> bool {
        matches!(self, Self::HostArrays | Self::DeviceArrays)
    }
}

/// Some points of some replicates. A batch has whole replicates, or else a run of one's points.
#[derive(Clone)]
pub struct Cut {
    pub replicates: Range<usize>,
    pub points: Range<u64>,
    pub tuned: Option<Arc<Tuned>>,
    pub most_rows: u64,
}

impl Cut {
    pub fn rows(&self) -> u64 {
        self.length() * self.replicates.len() as u64
    }

    pub fn count(&self) -> u64 {
        self.replicates.len().div_ceil(self.together()) as u64 * self.runs()
    }

    pub fn batch(&self, number: u64) -> Batch {
        let first = self.replicates.start + (number / self.runs()) as usize * self.together();
        let start = self.points.start + number % self.runs() * self.most_rows;
        Batch {
            replicates: first..self.replicates.end.min(first + self.together()),
            points: start..start + self.most_rows.min(self.points.end - start),
            tuned: self.tuned.clone(),
            shown: 0,
            is_spliced: false,
        }
    }

    fn length(&self) -> u64 {
        self.points.end - self.points.start
    }

    /// The replicates of a batch.
    fn together(&self) -> usize {
        (self.most_rows / self.length()).clamp(1, self.replicates.len() as u64) as usize
    }

    /// The batches of a replicate.
    fn runs(&self) -> u64 {
        self.length().div_ceil(self.most_rows)
    }
}
