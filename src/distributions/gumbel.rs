//! `gumbel(location, scale)`: `location - scale * ln(-ln(u))`, the law of a maximum, such as a year's highest flood.
//!
//! `gumbel(10, 2)` has its mode at 10, and the median 10.73.

use std::sync::Arc;

use super::exponential;
use crate::{
    error::Result,
    map::{
        continuous::Continuous,
        law::{Family, SharedLaw},
        parameters::{Number, finite, positive, reals},
        quantile::function::{Quantile, Split, Tail},
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "gumbel", parameters: &["location", "scale"], new };

struct Gumbel {
    location: f64,
    scale: f64,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [location, scale] = reals(numbers);
    Ok(Arc::new(Gumbel {
        location: finite("location", location)?,
        scale: positive("scale", scale)?,
    }))
}

impl Continuous for Gumbel {
    fn support(&self) -> Support {
        Support::closed(f64::NEG_INFINITY, f64::INFINITY)
    }

    fn quantile(&self) -> Result<Box<dyn Quantile + '_>> {
        Ok(Box::new(|tail: Tail, t| {
            let log = libm::log(exponential::standard_quantile(tail.opposite(), t));
            Split { base: self.location, offset: -self.scale * log }
        }))
    }
}
