//! `weibull(shape, scale)`: `scale * (-ln(1 - u))^(1 / shape)`, a lifetime. With a shape above 1, the
//! rate of failure rises with age.
//!
//! `weibull(2, 10)` has 63% of its values below 10, and the median 8.33.

use super::exponential;
use crate::{
    error::Result,
    map::{
        continuous::continuous,
        law::{Family, SharedLaw},
        parameters::{Number, positive, reals, shape},
        quantile::function::Split,
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "weibull", parameters: &["shape", "scale"], new };

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [given_shape, scale] = reals(numbers);
    let (shape, scale) = (shape("shape", given_shape)?, positive("scale", scale)?);
    continuous(Support::closed(0.0, f64::INFINITY), move || {
        Ok(move |tail, t| {
            let log = libm::log(exponential::standard_quantile(tail, t));
            Split::times_exp(scale, log / shape)
        })
    })
}
