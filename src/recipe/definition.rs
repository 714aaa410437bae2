//! All that defines a sequence.

use super::{directions::DirectionNumbers, scramble::Scramble, width::Width};
use crate::error::{Error, Result};

/// Two sequences with the same recipe have the same words.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    pub directions: DirectionNumbers,
    pub first_dimension: usize,
    pub dimensions: usize,
    pub width: Width,
    pub scramble: Scramble,
    pub seed: u64,
    pub replicate: u64,
}

impl Recipe {
    /// Refuses a recipe with no dimensions, or with more than its direction numbers define.
    pub fn check(&self) -> Result<()> {
        let Self { dimensions, first_dimension: first, .. } = *self;
        let available = self.directions.dimensions();
        if dimensions == 0 {
            return Err(Error::invalid("a sequence needs at least 1 dimension"));
        }
        if dimensions > available.saturating_sub(first) {
            let from = if first == 0 { String::new() } else { format!(" from dimension {first}") };
            return Err(Error::invalid(format!(
                "too many dimensions: {dimensions}{from}, where the direction numbers define \
                 {available}"
            )));
        }
        Ok(())
    }

    /// The sequence has 2^this points: the width's bits, or fewer for a finite net.
    pub fn log_points(&self) -> u32 {
        self.directions.log_points().min(self.width.bits())
    }
}
