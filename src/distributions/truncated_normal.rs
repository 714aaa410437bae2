//! `truncated-normal(mean, stddev, low, high)`: that normal, given that it lies in [low, high]. Its CDF
//! is `(F(x) - F(low)) / (F(high) - F(low))`, where `F` is the normal's.
//!
//! `truncated-normal(0, 1, 0, inf)` is the half-normal, whose median is 0.674.

use crate::{
    error::{Error, Result},
    map::{
        continuous::continuous,
        law::{Family, SharedLaw},
        parameters::{Number, finite, ordered, positive, reals},
        quantile::{
            function::{Split, Tail},
            log_concave::LogConcave,
        },
        support::Support,
    },
};

pub const FAMILY: Family =
    Family { name: "truncated-normal", parameters: &["mean", "stddev", "low", "high"], new };

/// The interval is no farther out than this many deviations, and no narrower than its inverse.
/// That keeps the mass of the least tail far from underflow.
const MAX_DEVIATIONS: f64 = 1e100;

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [mean, stddev, low, high] = reals(numbers);
    finite("mean", mean)?;
    positive("stddev", stddev)?;
    ordered(low, high)?;
    // The point of the interval that is nearest to the mean, and its distance in deviations.
    let mode = mean.clamp(low, high);
    let standard_mode = (mode - mean) / stddev;
    if standard_mode.abs() > MAX_DEVIATIONS || (high - low) / stddev < 1.0 / MAX_DEVIATIONS {
        return Err(Error::invalid(format!(
            "the bounds must be at least {:e} deviations apart, and within {MAX_DEVIATIONS:e} of \
             the mean",
            1.0 / MAX_DEVIATIONS
        )));
    }
    continuous(Support::closed(low, high), move || {
        // y counts deviations from the mode, so nothing underflows however far out that is.
        let [first, last] = [low, high].map(|bound| (bound - mode) / stddev);
        let deviations = LogConcave::new(|y| -y * (standard_mode + y / 2.0), first..=last)?;
        Ok(move |tail, t| {
            let y = deviations.quantile(tail, t);
            let (end, bound) = if tail == Tail::Lower { (first, low) } else { (last, high) };
            if y.base == end {
                Split { base: bound, offset: stddev * y.offset }
            } else {
                Split { base: mode, offset: stddev * y.sum() }
            }
        })
    })
}
