//! `gamma(shape, scale)`, above 0, with a density proportional to `x^(shape - 1) * exp(-x / scale)`.
//!
//! A whole shape is the sum of so many exponentials. `gamma(2, 1)` has the mean 2 and the median 1.678.

use crate::{
    error::Result,
    map::{
        continuous::continuous,
        law::{Family, SharedLaw},
        parameters::{Number, finite, positive, reals, shape},
        quantile::{
            function::Split,
            log_concave::{LogConcave, WHOLE_LINE, exp_remainder},
        },
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "gamma", parameters: &["shape", "scale"], new };

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [given_shape, scale] = reals(numbers);
    let (shape, scale) = (shape("shape", given_shape)?, positive("scale", scale)?);
    let mean = finite("shape * scale", shape * scale)?;
    continuous(Support::closed(0.0, f64::INFINITY), move || {
        // The density of y = ln(x / mean) is log-concave for every shape.
        let log = LogConcave::new(|y| -shape * exp_remainder(y), WHOLE_LINE)?;
        Ok(move |tail, t| Split::times_exp(mean, log.quantile(tail, t).sum()))
    })
}
