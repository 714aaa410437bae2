//! `beta(a, b)`, on [0, 1], with a density proportional to `x^(a - 1) * (1 - x)^(b - 1)`.
//!
//! It models a share, such as a recovery rate. `beta(2, 5)` has the mean 2/7 and the median 0.264.
//! `beta(a, b, low, high)` moves it onto [low, high].

use libm::{exp, expm1, log, log1p};

use crate::{
    error::Result,
    map::{
        continuous::continuous,
        law::{Family, SharedLaw},
        parameters::{Number, finite_width, reals, shape},
        quantile::{
            function::{Split, Tail},
            log_concave::{LogConcave, WHOLE_LINE, exp_remainder},
        },
        support::Support,
    },
};

pub const FAMILY: Family = Family { name: "beta", parameters: &["a", "b"], new };
pub const BOUNDED: Family = Family { parameters: &["a", "b", "low", "high"], ..FAMILY };

struct Beta {
    a: f64,
    b: f64,
    low: f64,
    high: f64,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let [a, b] = reals(numbers);
    let [low, high] = if numbers.len() > 2 { reals(&numbers[2..]) } else { [0.0, 1.0] };
    finite_width(low, high)?;
    let (a, b) = (shape("a", a)?, shape("b", b)?);
    continuous(Support::closed(low, high), move || {
        // Floats are finer near 0, so a mean above 1/2 is mirrored.
        let (beta, is_mirrored) = (Beta { a: a.min(b), b: a.max(b), low, high }, a > b);
        let logit = LogConcave::new(|y| beta.log_density(y), WHOLE_LINE)?;
        Ok(move |tail: Tail, t| {
            beta.moved(match is_mirrored {
                false => beta.value(logit.quantile(tail, t).sum()),
                true => complement(beta.value(logit.quantile(tail.opposite(), t).sum())),
            })
        })
    })
}

impl Beta {
    /// From [0, 1] onto its bounds, with the rounding errors of the base moved into the offset.
    fn moved(&self, x: Split) -> Split {
        let width = self.high - self.low;
        let product = width * x.base;
        let base = self.low + product;
        let added = base - self.low;
        let lost =
            (self.low - (base - added)) + (product - added) + width.mul_add(x.base, -product);
        Split { base, offset: width * x.offset + lost }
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
