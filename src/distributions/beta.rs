//! `beta(a, b)`, on [0, 1], with a density proportional to `x^(a - 1) * (1 - x)^(b - 1)`.
//!
//! It models a share, such as a recovery rate. `beta(2, 5)` has the mean 2/7 and the median 0.264.

use std::sync::Arc;

use libm::{exp, expm1, log, log1p};

use crate::{
    error::Result,
    map::{
        continuous::Continuous,
        law::{Family, SharedLaw},
        parameters::{Number, reals, shape},
        quantile::{
            function::{Quantile, Split, Tail},
            log_concave::{LogConcave, WHOLE_LINE, exp_remainder},
        },
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "beta", parameters: &["a", "b"], new };

struct Beta {
    a: f64,
    b: f64,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [a, b] = reals(numbers);
    Ok(Arc::new(Beta { a: shape("a", a)?, b: shape("b", b)? }))
}

impl Continuous for Beta {
    fn support(&self) -> Support {
        Support::closed(0.0, 1.0)
    }

    fn quantile(&self) -> Result<Box<dyn Quantile + '_>> {
        // Floats are finer near 0, so a mean above 1/2 is mirrored.
        let is_mirrored = self.a > self.b;
        let beta = Self { a: self.a.min(self.b), b: self.a.max(self.b) };
        let logit = LogConcave::new(|y| beta.log_density(y), WHOLE_LINE)?;
        Ok(Box::new(move |tail: Tail, t| match is_mirrored {
            false => beta.value(logit.quantile(tail, t).sum()),
            true => complement(beta.value(logit.quantile(tail.opposite(), t).sum())),
        }))
    }
}

/// Both functions are of y = logit(x) - logit(mean), whose density is log-concave.
impl Beta {
    /// The mean, and 1 less the mean.
    fn shares(&self) -> (f64, f64) {
        (self.a / (self.a + self.b), self.b / (self.a + self.b))
    }

    /// -(a + b) ln(q exp(-p y) + p exp(q y)), where p is the mean and q is 1 - p.
    fn log_density(&self, y: f64) -> f64 {
        /// Short of 709, where `exp` overflows.
        const LARGE: f64 = 700.0;
        let (p, q) = self.shares();
        let log_sum = if q * y > LARGE {
            q * y + log(p)
        } else if -p * y > LARGE {
            -p * y + log(q)
        } else {
            // The exponentials' linear terms cancel.
            log1p(q * exp_remainder(-p * y) + p * exp_remainder(q * y))
        };
        -(self.a + self.b) * log_sum
    }

    fn value(&self, y: f64) -> Split {
        let (p, q) = self.shares();
        if y.abs() < Split::NEAR {
            let growth = expm1(y);
            return Split { base: p, offset: p * q * growth / (1.0 + p * growth) };
        }
        let logit = y + log(self.a / self.b);
        let odds = exp(-logit.abs());
        let from_end = Split::from(odds / (1.0 + odds));
        if logit < 0.0 { from_end } else { complement(from_end) }
    }
}

/// `1 - x`, with the rounding error of its base moved into its offset.
fn complement(x: Split) -> Split {
    let base = 1.0 - x.base;
    Split { base, offset: ((1.0 - base) - x.base) - x.offset }
}
