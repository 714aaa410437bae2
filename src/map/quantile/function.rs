//! A quantile function, in the form that keeps its precision in both tails.

use crate::error::Result;

/// The half of a distribution that a probability is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    Lower,
    Upper,
}

impl Tail {
    pub fn opposite(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }

    /// The `u` that leaves `probability` in this tail, for a message.
    pub fn describe(self, probability: f64) -> String {
        format!("{}{probability:?}", if self == Self::Lower { "" } else { "1 - " })
    }

    /// The direction from this tail's end towards the centre.
    pub fn inwards(self) -> f64 {
        if self == Self::Lower { 1.0 } else { -1.0 }
    }
}

/// The number `base + offset`, not yet added. Where a distribution is narrow or ends, the
/// rounded sums would be a staircase that no polynomial follows.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    pub base: f64,
    pub offset: f64,
}

impl Split {
    /// Beyond this exponent, a value is so far from its base that splitting gains nothing.
    pub const NEAR: f64 = 0.5;

    /// `base * exp(exponent)`, for a positive base.
    pub fn times_exp(base: f64, exponent: f64) -> Self {
        if exponent.abs() < Self::NEAR {
            return Self { base, offset: base * libm::expm1(exponent) };
        }
        // The factor alone could overflow where the product does not.
        libm::exp(exponent + libm::log(base)).into()
    }

    pub fn sum(self) -> f64 {
        self.base + self.offset
    }

    pub fn minus(self, other: Self) -> f64 {
        (self.base - other.base) + (self.offset - other.offset)
    }
}

impl From<f64> for Split {
    fn from(base: f64) -> Self {
        Self { base, offset: 0.0 }
    }
}

/// What a table is fitted to.
pub trait Quantile {
    /// For each probability, in (0, 1/2], the value that leaves so much in `tail`.
    fn quantiles(&self, tail: Tail, probabilities: &[f64]) -> Result<Vec<Split>>;

    /// Whether it may have a feature, such as an atom, that lies between the samples of a piece.
    fn may_hide_features(&self) -> bool {
        false
    }

    /// The relative error of those values, where it can exceed what the bound allows.
    fn value_noise(&self) -> f64 {
        0.0
    }

    /// Likewise, the absolute error of the probability that a value really has.
    fn probability_noise(&self, _tail: Tail) -> f64 {
        0.0
    }

    /// How much more of that a piece may be excused, where the function proves to be noisy.
    fn tolerated_noise(&self) -> f64 {
        0.0
    }
}

impl<F: Fn(Tail, f64) -> Split> Quantile for F {
    fn quantiles(&self, tail: Tail, probabilities: &[f64]) -> Result<Vec<Split>> {
        Ok(probabilities.iter().map(|&probability| self(tail, probability)).collect())
    }
}
