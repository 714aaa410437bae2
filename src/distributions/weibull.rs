//! `weibull(shape, scale)`: `scale * (-ln(1 - u))^(1 / shape)`, a lifetime. With a shape above 1, the
//! rate of failure rises with age.
//!
//! `weibull(2, 10)` has 63% of its values below 10, and the median 8.33.

use std::sync::Arc;

use super::exponential;
use crate::{
    error::Result,
    map::{
        continuous::Continuous,
        law::{Family, SharedLaw},
        parameters::{Number, positive, reals, shape},
        quantile::function::{Quantile, Split},
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "weibull", parameters: &["shape", "scale"], new };

struct Weibull {
    shape: f64,
    scale: f64,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [given_shape, scale] = reals(numbers);
    let weibull = Weibull { shape: shape("shape", given_shape)?, scale: positive("scale", scale)? };
    Ok(Arc::new(weibull))
}

impl Continuous for Weibull {
    fn support(&self) -> Support {
        Support::closed(0.0, f64::INFINITY)
    }

    fn quantile(&self) -> Result<Box<dyn Quantile + '_>> {
        Ok(Box::new(|tail, t| {
            let log = libm::log(exponential::standard_quantile(tail, t));
            Split::times_exp(self.scale, log / self.shape)
        }))
    }
}
