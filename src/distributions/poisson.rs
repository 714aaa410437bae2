//! `poisson(lambda)`: a count with the mean `lambda`, and `P(k) = exp(-lambda) * lambda^k / k!`. It is
//! the exact quantile, with no normal approximation.
//!
//! `poisson(1)` gives 0 for the first 36.8% of the words, and 1 for as many more.

use std::sync::Arc;

use crate::{
    cache::cached,
    error::{Error, Result},
    map::{
        format::Format,
        interface::SharedMap,
        steps::{Steps, masses_around},
    },
};

pub fn map(format: Format, lambda: f64) -> Result<SharedMap> {
    let steps = cached(check_lambda(lambda)?.to_bits(), || {
        let (first, masses) = masses(lambda);
        let steps = Steps::new(first, &masses, lambda as u32);
        let bytes = steps.bytes();
        Ok::<_, Error>((Arc::new(steps), bytes))
    })?;
    format.check_holds(steps.values())?;
    Ok(steps)
}

/// Refuses a Poisson mean that is out of range.
pub fn check_lambda(lambda: f64) -> Result<f64> {
    if lambda > 0.0 && lambda <= 4e9 {
        return Ok(lambda);
    }
    Err(Error::invalid(format!("lambda must be above 0 and at most 4e9, not {lambda:?}")))
}

/// The first value with a probability that matters, and the probabilities from it on.
pub fn masses(lambda: f64) -> (u32, Vec<f64>) {
    let mode = lambda as u32;
    let downwards = (1..=mode).rev().map(|k| f64::from(k) / lambda);
    masses_around(mode, downwards, (mode + 1..).map(|k| lambda / f64::from(k)))
}
