//! `exponential(scale)`: `-scale * ln(1 - u)`, the wait for an event that comes at the rate `1 / scale`.
//!
//! `exponential(2)` has the mean 2 and the median 1.386.

use crate::{
    error::Result,
    map::{
        continuous::continuous,
        law::{Family, SharedLaw},
        parameters::{Number, positive},
        quantile::function::{Split, Tail},
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "exponential", parameters: &["scale"], new };

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let scale = positive("scale", numbers[0].real())?;
    continuous(Support::closed(0.0, f64::INFINITY), move || {
        Ok(move |tail, t| Split::from(scale * standard_quantile(tail, t)))
    })
}

/// -ln(1 - u).
pub fn standard_quantile(tail: Tail, probability: f64) -> f64 {
    if tail == Tail::Lower { -libm::log1p(-probability) } else { -libm::log(probability) }
}
