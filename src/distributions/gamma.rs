//! `gamma(shape, scale)`, above 0, with a density proportional to `x^(shape - 1) * exp(-x / scale)`.
//!
//! A whole shape is the sum of so many exponentials. `gamma(2, 1)` has the mean 2 and the median 1.678.

use std::sync::Arc;

use crate::{
    error::Result,
    map::{
        continuous::Continuous,
        law::{Family, SharedLaw},
        parameters::{Number, finite, positive, reals, shape},
        quantile::{
            function::{Quantile, Split},
            log_concave::{LogConcave, WHOLE_LINE, exp_remainder},
        },
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "gamma", parameters: &["shape", "scale"], new };

struct Gamma {
    shape: f64,
    scale: f64,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [given_shape, scale] = reals(numbers);
    let gamma = Gamma { shape: shape("shape", given_shape)?, scale: positive("scale", scale)? };
    finite("shape * scale", gamma.shape * gamma.scale)?;
    Ok(Arc::new(gamma))
}

impl Continuous for Gamma {
    fn support(&self) -> Support {
        Support::closed(0.0, f64::INFINITY)
    }

    fn quantile(&self) -> Result<Box<dyn Quantile + '_>> {
        // The density of y = ln(x / mean) is log-concave for every shape.
        let log = LogConcave::new(|y| -self.shape * exp_remainder(y), WHOLE_LINE)?;
        let mean = self.shape * self.scale;
        Ok(Box::new(move |tail, t| Split::times_exp(mean, log.quantile(tail, t).sum())))
    }
}
