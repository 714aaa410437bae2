//! `gumbel(location, scale)`: `location - scale * ln(-ln(u))`, the law of a maximum, such as a year's highest flood.
//!
//! `gumbel(10, 2)` has its mode at 10, and the median 10.73.

use super::exponential;
use crate::{
    error::Result,
    map::{
        continuous::continuous,
        law::{Family, SharedLaw},
        parameters::{Number, finite, positive, reals},
        quantile::function::{Split, Tail},
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "gumbel", parameters: &["location", "scale"], new };

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [location, scale] = reals(numbers);
    let (location, scale) = (finite("location", location)?, positive("scale", scale)?);
    continuous(Support::closed(f64::NEG_INFINITY, f64::INFINITY), move || {
        Ok(move |tail: Tail, t| {
            let log = libm::log(exponential::standard_quantile(tail.opposite(), t));
            Split { base: location, offset: -scale * log }
        })
    })
}
