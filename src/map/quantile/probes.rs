//! A function's values at evenly spaced probabilities, which no sizeable feature can lie between.
//!
//! A piece is fitted to a few samples. Near the centre those are up to 1/300 apart, and an atom
//! between two of them would be lost. Any feature that holds 2^-16 of the probability has two of
//! these probes in it, and a polynomial that follows the rest cannot pass through both.

use std::ops::Range;

use super::function::{Quantile, Split, Tail};
use crate::error::Result;

const SPACING: f64 = 1.0 / (1 << 17) as f64;

/// The values of one tail, from its end to the centre. A smooth function needs none.
pub struct Probes(Vec<Split>);

impl Probes {
    pub fn new(function: &dyn Quantile, tail: Tail) -> Result<Self> {
        if !function.may_hide_features() {
            return Ok(Self(Vec::new()));
        }
        let probabilities = (0..(0.5 / SPACING) as usize).map(probability);
        function.quantiles(tail, &Vec::from_iter(probabilities)).map(Self)
    }

    /// Those strictly within `span`, each with its probability.
    pub fn within(&self, span: Range<f64>) -> impl Iterator<Item = (f64, Split)> {
        let first = (span.start / SPACING + 0.5) as usize;
        let all = self.0.iter().enumerate().skip(first).map(|(k, &value)| (probability(k), value));
        all.take_while(move |probe| probe.0 < span.end)
    }
}

fn probability(index: usize) -> f64 {
    (index as f64 + 0.5) * SPACING
}
