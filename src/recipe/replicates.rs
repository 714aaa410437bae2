//! A run of replicates, which one call draws together.

use std::ops::Range;

use super::{definition::Recipe, scramble::Scramble};
use crate::error::{Error, Result};

/// The most replicates times dimensions. A GPU numbers its blocks over both, in 32 bits.
pub const MAX_ROWS: usize = 1 << 30;

/// `count` replicates of a recipe's scramble and seed, from the replicate `first` on.
#[derive(Clone, Copy)]
pub struct Replicates<'a> {
    pub recipe: &'a Recipe,
    pub first: u64,
    pub count: usize,
}

impl<'a> Replicates<'a> {
    /// Those from the recipe's own on.
    pub fn new(recipe: &'a Recipe, count: usize) -> Result<Self> {
        let Recipe { scramble, dimensions, replicate: first, .. } = *recipe;
        let cause = if scramble == Scramble::None {
            "replicates need a scramble, since a plain sequence has only one".into()
        } else if count == 0 {
            "there must be at least 1 replicate".into()
        } else if count > MAX_ROWS / dimensions {
            format!(
                "replicates times dimensions may be at most 2^30, not {count} times {dimensions}"
            )
        } else if first.checked_add(count as u64 - 1).is_none() {
            format!("{count} replicates from number {first} pass the last, which is 2^64 - 1")
        } else {
            return Ok(Self { recipe, first, count });
        };
        Err(Error::invalid(cause))
    }

    /// Some of them, counted from the first.
    #[must_use]
    pub fn part(self, range: Range<usize>) -> Self {
        Self { first: self.first + range.start as u64, count: range.len(), ..self }
    }

    /// The recipe of each, in order.
    pub fn recipes(self) -> impl Iterator<Item = Recipe> {
        (0..self.count as u64)
            .map(move |k| Recipe { replicate: self.first + k, ..self.recipe.clone() })
    }
}
