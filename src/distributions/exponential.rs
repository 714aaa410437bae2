//! `exponential(scale)`: `-scale * ln(1 - u)`, the wait for an event that comes at the rate `1 / scale`.
//!
//! `exponential(2)` has the mean 2 and the median 1.386.

use std::sync::Arc;

use crate::{
    error::Result,
    map::{
        continuous::Continuous,
        law::{Family, SharedLaw},
        parameters::{Number, positive, reals},
        quantile::function::{Quantile, Split, Tail},
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "exponential", parameters: &["scale"], new };

struct Exponential {
    scale: f64,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [scale] = reals(numbers);
    Ok(Arc::new(Exponential { scale: positive("scale", scale)? }))
}

impl Continuous for Exponential {
    fn support(&self) -> Support {
        Support::closed(0.0, f64::INFINITY)
    }

    fn quantile(&self) -> Result<Box<dyn Quantile + '_>> {
        Ok(Box::new(|tail, t| Split::from(self.scale * standard_quantile(tail, t))))
    }
}

/// -ln(1 - u).
pub fn standard_quantile(tail: Tail, probability: f64) -> f64 {
    if tail == Tail::Lower { -libm::log1p(-probability) } else { -libm::log(probability) }
}
