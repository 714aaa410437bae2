//! A user's own continuous distribution, from its quantile function.

use std::{panic::AssertUnwindSafe, sync::Arc};

use crate::{
    error::{Error, Result},
    map::{
        continuous::continuous,
        law::SharedLaw,
        quantile::function::{Quantile, Split, Tail},
        support::Support,
    },
};

/// The spacing of the floats just below 1.
const LAST_STEP: f64 = f64::EPSILON / 2.0;
/// A function may be off by an ulp or two, which interpolation more than doubles.
const VALUE_NOISE: f64 = 4.0 * f64::EPSILON;

/// Many functions add a probability to a number near 1, as the half-normal's does in
/// `ndtri((1 + u) / 2)`. That leaves an error of some `LAST_STEP`s in it, however small it is.
const TOLERATED_NOISE: f64 = 32.0 * LAST_STEP;

/// Gives a value for each of many probabilities, or says why it cannot.
pub type Batched = Box<dyn Fn(&[f64]) -> std::result::Result<Vec<f64>, String> + Send + Sync>;

struct Custom {
    /// A panic in either leaves no table behind, so nothing is seen half made.
    lower: AssertUnwindSafe<Batched>,
    upper: AssertUnwindSafe<Option<Batched>>,
    support: Support,
    is_smooth: bool,
}

/// `lower` takes `u`, and `upper` takes `1 - u`. An end of the support that is NaN is infinite.
/// A function that `is_smooth` is known to have no narrow feature, and is not searched for one.
pub fn new(
    lower: Batched,
    upper: Option<Batched>,
    [low, high]: [f64; 2],
    is_smooth: bool,
) -> Result<SharedLaw> {
    let support = Support::closed(low.max(f64::NEG_INFINITY), high.min(f64::INFINITY));
    if support.low > support.high {
        return Err(falls(low, "0", high, "1"));
    }
    let (lower, upper) = (AssertUnwindSafe(lower), AssertUnwindSafe(upper));
    let custom = Arc::new(Custom { lower, upper, support, is_smooth });
    continuous(support, move || custom.check_centre().map(|()| custom.clone()))
}

impl Custom {
    /// The upper tail from the lower one's function. `1 - t` is rarely a float, so this
    /// interpolates between the two beside it: rounding would make a staircase.
    fn upper_from_lower(&self, probabilities: &[f64]) -> Result<Vec<f64>> {
        let steps = |probability: f64| (probability / LAST_STEP).max(1.0);
        let beside = |&probability: &f64| {
            let steps = steps(probability);
            [steps.floor(), steps.ceil()].map(|steps| 1.0 - steps * LAST_STEP)
        };
        let values = call(&self.lower, &Vec::from_iter(probabilities.iter().flat_map(beside)))?;
        let between = |(&[outer, inner], &probability): (&[f64; 2], &f64)| {
            if outer == inner {
                outer
            } else {
                outer + (inner - outer) * steps(probability).fract()
            }
        };
        Ok(values.as_chunks().0.iter().zip(probabilities).map(between).collect())
    }

    /// A table checks each tail by itself, so this checks that they meet.
    fn check_centre(&self) -> Result<()> {
        /// Short of 1/2 by the bound in f32.
        const NEAR_HALF: f64 = 0.499999;
        let Some(upper) = &*self.upper else { return Ok(()) };
        let (below, above) = (call(&self.lower, &[NEAR_HALF])?[0], call(upper, &[NEAR_HALF])?[0]);
        if below - above > VALUE_NOISE * below.abs() {
            return Err(falls(below, NEAR_HALF, above, format!("1 - {NEAR_HALF}")));
        }
        Ok(())
    }
}

fn call(function: &Batched, probabilities: &[f64]) -> Result<Vec<f64>> {
    let values = function(probabilities)
        .map_err(|cause| Error::invalid(format!("the quantile function failed: {cause}")))?;
    if values.len() != probabilities.len() {
        return Err(Error::invalid(format!(
            "the quantile function gave {} values for {} probabilities",
            values.len(),
            probabilities.len()
        )));
    }
    Ok(values)
}

fn falls(first: f64, at: impl ToString, second: f64, then: impl ToString) -> Error {
    let (at, then) = (at.to_string(), then.to_string());
    Error::invalid(format!(
        "the quantile function falls, from {first:?} at u = {at} to {second:?} at u = {then}"
    ))
}

impl Quantile for Arc<Custom> {
    fn quantiles(&self, tail: Tail, probabilities: &[f64]) -> Result<Vec<Split>> {
        let values = match (tail, &*self.upper) {
            (Tail::Lower, _) => call(&self.lower, probabilities)?,
            (Tail::Upper, Some(upper)) => call(upper, probabilities)?,
            (Tail::Upper, None) => self.upper_from_lower(probabilities)?,
        };
        // The clamp to the support would hide such a fall.
        let Support { low, high, .. } = self.support;
        for (&value, &probability) in values.iter().zip(probabilities) {
            let noise = VALUE_NOISE * value.abs();
            if low - value > noise {
                return Err(falls(low, 0, value, tail.describe(probability)));
            }
            if value - high > noise {
                return Err(falls(value, tail.describe(probability), high, 1));
            }
        }
        Ok(values.into_iter().map(Split::from).collect())
    }

    fn may_hide_features(&self) -> bool {
        !self.is_smooth
    }

    fn value_noise(&self) -> f64 {
        VALUE_NOISE
    }

    fn probability_noise(&self, tail: Tail) -> f64 {
        // A function of u may round it once more, as in 2 - 2 u or 1 - sqrt(u).
        if tail == Tail::Upper && self.upper.is_none() { LAST_STEP } else { 0.0 }
    }

    fn tolerated_noise(&self) -> f64 {
        TOLERATED_NOISE
    }
}
