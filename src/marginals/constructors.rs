//! A constructor of [`Marginals`] for each distribution.

use super::{distribution, list::Marginals, marginal::Marginal};
use crate::{
    distributions::{
        beta, binomial, categorical,
        custom::{self, Batched},
        exponential, gamma, gumbel, integers, interval, listed, log_uniform, student_t, triangular,
        truncated_normal, weibull,
    },
    error::Result,
    map::{law::Family, parameters::Number},
};

fn of_reals(family: &Family, reals: &[f64]) -> Result<Marginals> {
    let numbers = reals.iter().map(|&real| Number::Real(real)).collect();
    Marginal::new(family, numbers).map(Marginals::all)
}

fn batched(function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Batched {
    Box::new(move |probabilities| Ok(probabilities.iter().copied().map(&function).collect()))
}

/// Continuous distributions, as floats.
///
/// Uniforms and normals are those of [`Distribution`](crate::Distribution). Any other value is the
/// quantile of a probability whose tail is off by at most 2e-6 of itself in `f32`, and 1e-10 in
/// `f64`, give or take 2 ulp. Shapes and degrees of freedom are from 0.01 to 1e8, and scales are
/// above 0.
impl Marginals {
    /// `fma(u, high - low, low)`, kept in [low, high).
    pub fn uniform(low: f64, high: f64) -> Result<Self> {
        of_reals(&interval::HALF_OPEN, &[low, high])
    }

    /// Likewise from the open uniform, and kept in (low, high).
    pub fn uniform_open(low: f64, high: f64) -> Result<Self> {
        of_reals(&interval::OPEN, &[low, high])
    }

    /// In [low, high), with a uniform logarithm. `low` is above 0.
    pub fn log_uniform(low: f64, high: f64) -> Result<Self> {
        of_reals(&log_uniform::FAMILY, &[low, high])
    }

    /// `stddev` may be 0.
    pub fn normal(mean: f64, stddev: f64) -> Result<Self> {
        of_reals(&distribution::NORMAL, &[mean, stddev])
    }

    /// The parameters are those of the logarithm.
    pub fn log_normal(mean: f64, stddev: f64) -> Result<Self> {
        of_reals(&distribution::LOG_NORMAL, &[mean, stddev])
    }

    /// The bounds are values, not deviations, and either may be infinite.
    pub fn truncated_normal(mean: f64, stddev: f64, low: f64, high: f64) -> Result<Self> {
        of_reals(&truncated_normal::FAMILY, &[mean, stddev, low, high])
    }

    /// `scale` is the mean.
    pub fn exponential(scale: f64) -> Result<Self> {
        of_reals(&exponential::FAMILY, &[scale])
    }

    /// The mean is `shape * scale`.
    pub fn gamma(shape: f64, scale: f64) -> Result<Self> {
        of_reals(&gamma::FAMILY, &[shape, scale])
    }

    /// The CDF is `1 - exp(-(x / scale)^shape)`.
    pub fn weibull(shape: f64, scale: f64) -> Result<Self> {
        of_reals(&weibull::FAMILY, &[shape, scale])
    }

    /// The mean is `a / (a + b)`.
    pub fn beta(a: f64, b: f64) -> Result<Self> {
        of_reals(&beta::FAMILY, &[a, b])
    }

    /// That beta, moved onto [low, high].
    pub fn bounded_beta(a: f64, b: f64, low: f64, high: f64) -> Result<Self> {
        of_reals(&beta::BOUNDED, &[a, b, low, high])
    }

    /// The law of a maximum, whose mode is `location`.
    pub fn gumbel(location: f64, scale: f64) -> Result<Self> {
        of_reals(&gumbel::FAMILY, &[location, scale])
    }

    /// It still takes a dimension, so fixing one input moves no other.
    pub fn constant(value: f64) -> Result<Self> {
        of_reals(&listed::CONSTANT, &[value])
    }

    /// With `df` degrees of freedom.
    pub fn student_t(df: f64) -> Result<Self> {
        of_reals(&student_t::FAMILY, &[df])
    }

    /// The mode may be at either bound.
    pub fn triangular(low: f64, mode: f64, high: f64) -> Result<Self> {
        of_reals(&triangular::FAMILY, &[low, mode, high])
    }

    /// Your own distribution, tabulated from its quantile function, which must never fall.
    ///
    /// It is called now with 0 and 1, for the ends of the support, and then about 150,000
    /// times by the first draw in each type, which finds any feature of 2^-16 of the probability.
    /// `u` stops at 1 - 2^-53.
    ///
    /// ```
    /// let logistic = quasirand::Marginals::from_quantile(|u| (u / (1.0 - u)).ln())?;
    /// # Ok::<(), quasirand::Error>(())
    /// ```
    pub fn from_quantile(quantile: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Result<Self> {
        let support = [quantile(0.0), quantile(1.0)];
        Self::from_batches(batched(quantile), None, support, false, None)
    }

    /// Likewise, with a precise upper tail: `upper(t)` is the quantile of `1 - t`. Each function
    /// is called with probabilities from 0 to 1/2.
    pub fn from_tails(
        lower: impl Fn(f64) -> f64 + Send + Sync + 'static,
        upper: impl Fn(f64) -> f64 + Send + Sync + 'static,
    ) -> Result<Self> {
        let support = [lower(0.0), upper(0.0)];
        Self::from_batches(batched(lower), Some(batched(upper)), support, false, None)
    }

    /// Likewise, for functions that take many probabilities at once, and may fail. Those with
    /// the same `name` share their tables.
    #[doc(hidden)]
    pub fn from_batches(
        lower: Batched,
        upper: Option<Batched>,
        support: [f64; 2],
        is_smooth: bool,
        name: Option<&str>,
    ) -> Result<Self> {
        Ok(Self::all(Marginal::custom(custom::new(lower, upper, support, is_smooth)?, name)))
    }
}

/// Discrete distributions, in any integer or float type that holds all their values exactly.
impl Marginals {
    /// From `low` to `high - 1`, of which there are at most 2^32.
    pub fn integers(low: i64, high: i64) -> Result<Self> {
        Marginal::new(&integers::FAMILY, [low.into(), high.into()].into()).map(Self::all)
    }

    /// The exact quantile. `lambda` is above 0 and at most 4e9.
    pub fn poisson(lambda: f64) -> Result<Self> {
        of_reals(&distribution::POISSON, &[lambda])
    }

    /// The exact quantile of the number of successes.
    pub fn binomial(trials: u32, p: f64) -> Result<Self> {
        of_reals(&binomial::FAMILY, &[trials.into(), p])
    }

    /// The index of one of at most 2^20 weights, which may be 0 and need not sum to 1.
    pub fn categorical(weights: &[f64]) -> Result<Self> {
        of_reals(&categorical::FAMILY, weights)
    }

    /// The exact quantile of at most 2^20 values with these weights. Values that are not whole need a float type.
    pub fn discrete(values: &[f64], weights: &[f64]) -> Result<Self> {
        Marginal::listed(values, weights).map(Self::all)
    }
}
