//! `log-uniform(low, high)`: `low * (high / low)^u`, which gives each decade the same share.
//!
//! `log-uniform(1e-4, 1)` suits a learning rate: its median is 0.01.

use std::sync::Arc;

use libm::{log, log1p};

use crate::{
    error::Result,
    map::{
        continuous::Continuous,
        law::{Family, SharedLaw},
        parameters::{Number, finite, ordered, positive, reals},
        quantile::function::{Quantile, Split, Tail},
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "log-uniform", parameters: &["low", "high"], new };

struct LogUniform {
    low: f64,
    high: f64,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [low, high] = reals(numbers);
    ordered(positive("low", low)?, finite("high", high)?)?;
    Ok(Arc::new(LogUniform { low, high }))
}

impl Continuous for LogUniform {
    fn support(&self) -> Support {
        Support::half_open(self.low, self.high)
    }

    fn quantile(&self) -> Result<Box<dyn Quantile + '_>> {
        let Self { low, high } = *self;
        // The logarithms of close bounds would cancel, and the ratio of far ones overflow.
        let excess = (high - low) / low;
        let width = if excess.is_finite() { log1p(excess) } else { log(high) - log(low) };
        Ok(Box::new(move |tail: Tail, t: f64| {
            let end = if tail == Tail::Lower { low } else { high };
            Split::times_exp(end, tail.inwards() * t * width)
        }))
    }
}
