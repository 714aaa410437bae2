//! `student-t(df)`, with a density proportional to `(1 + x^2 / df)^(-(df + 1) / 2)`. The fewer its
//! degrees of freedom, the heavier its tails.
//!
//! `student-t(1)` is Cauchy's distribution, whose upper quartile is 1.

use std::f64::consts::LN_2;

use libm::{log1p, sinh};

use crate::{
    error::Result,
    map::{
        continuous::continuous,
        law::{Family, SharedLaw},
        parameters::{Number, shape},
        quantile::{
            function::{Split, Tail},
            log_concave::{LogConcave, WHOLE_LINE},
        },
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "student-t", parameters: &["df"], new };

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let df = shape("df", numbers[0].real())?;
    continuous(Support::closed(f64::NEG_INFINITY, f64::INFINITY), move || {
        // With x = sqrt(df) sinh(y), the density of y is cosh(y)^-df, which is log-concave.
        let angle = LogConcave::new(|y| -df * log_cosh(y), WHOLE_LINE)?;
        // One tail serves both, so that the values are exactly odd.
        Ok(move |tail: Tail, t| {
            let lower = df.sqrt() * sinh(angle.quantile(Tail::Lower, t).sum());
            Split::from(tail.inwards() * lower)
        })
    })
}

fn log_cosh(y: f64) -> f64 {
    /// Beyond this, exp(-2 |y|) is below 2^-53.
    const LARGE: f64 = 19.0;
    if y.abs() > LARGE {
        return y.abs() - LN_2;
    }
    let half = sinh(y / 2.0);
    log1p(2.0 * half * half)
}
