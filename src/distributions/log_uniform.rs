//! `log-uniform(low, high)`: `low * (high / low)^u`, which gives each decade the same share.
//!
//! `log-uniform(1e-4, 1)` suits a learning rate: its median is 0.01.

use libm::{log, log1p};

use crate::{
    error::Result,
    map::{
        continuous::continuous,
        law::{Family, SharedLaw},
        parameters::{Number, finite, ordered, positive, reals},
        quantile::function::{Split, Tail},
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "log-uniform", parameters: &["low", "high"], new };

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [low, high] = reals(numbers);
    ordered(positive("low", low)?, finite("high", high)?)?;
    // The logarithms of close bounds would cancel, and the ratio of far ones overflow.
    let excess = (high - low) / low;
    let width = if excess.is_finite() { log1p(excess) } else { log(high) - log(low) };
    let quantile = move |tail: Tail, t: f64| {
        let end = if tail == Tail::Lower { low } else { high };
        Split::times_exp(end, tail.inwards() * t * width)
    };
    continuous(Support::half_open(low, high), move || Ok(quantile))
}
