//! The distributions that need no owner, and their text forms.

use std::sync::Arc;

use crate::{
    distributions::{
        log_normal,
        normal::{self, check_stddev},
        poisson, raw, uniform,
    },
    error::Result,
    map::{
        format::Format,
        interface::SharedMap,
        law::{Family, Law, SharedLaw},
        parameters::{Number, finite, reals},
    },
};

/// The distribution of generated values. One word gives one value, by a map that rises with the
/// word, so the points keep their low discrepancy.
///
/// Parameters and output type are checked when values are asked for.
/// [`Marginals`](crate::Marginals) has more distributions, and one for each dimension.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Distribution {
    /// The top bits of the word, as `u8`, `u16`, `u32` or (from Sobol64) `u64`.
    Raw,
    /// Floats in [0, 1), exact.
    Uniform,
    /// Floats in (0, 1), exact.
    UniformOpen,
    /// `fma(z, stddev, mean)`. The quantile `z` is finite, with a relative error of at most
    /// 5e-7 in `f32` and 1e-15 in `f64`.
    Normal {
        /// Finite.
        mean: f64,
        /// Finite and not negative.
        stddev: f64,
    },
    /// `exp`, within 2 ulp, of the normal value with these parameters.
    LogNormal {
        /// The mean of the logarithm: finite.
        mean: f64,
        /// The standard deviation of the logarithm: finite and not negative.
        stddev: f64,
    },
    /// The exact Poisson quantile, in any type that holds every word's exactly.
    Poisson {
        /// Above 0 and at most 4e9.
        lambda: f64,
    },
}

impl Distribution {
    /// The normal distribution with mean 0 and standard deviation 1.
    pub const STANDARD_NORMAL: Self = Self::Normal { mean: 0.0, stddev: 1.0 };

    #[inline]
    pub(crate) fn map(self, format: Format) -> Result<SharedMap> {
        match self {
            Self::Raw => raw::map(format),
            Self::Uniform => uniform::half_open(format),
            Self::UniformOpen => uniform::open(format),
            Self::Normal { mean, stddev } => {
                let map = normal::map(format, mean, check_stddev(stddev)?)?;
                format.check_median(mean).map(|()| map)
            }
            Self::LogNormal { mean, stddev } => {
                let map = log_normal::map(format, mean, check_stddev(stddev)?)?;
                log_normal::check_median(format, mean, stddev).map(|()| map)
            }
            Self::Poisson { lambda } => poisson::map(format, lambda),
        }
    }
}

pub const RAW: Family =
    Family { name: "raw", parameters: &[], new: |_| Ok(Arc::new(Distribution::Raw)) };
pub const NORMAL: Family = Family {
    name: "normal",
    parameters: &["mean", "stddev"],
    new: |numbers| gaussian(numbers, |mean, stddev| Distribution::Normal { mean, stddev }),
};
pub const LOG_NORMAL: Family = Family {
    name: "log-normal",
    parameters: &["mean", "stddev"],
    new: |numbers| gaussian(numbers, |mean, stddev| Distribution::LogNormal { mean, stddev }),
};
pub const POISSON: Family = Family {
    name: "poisson",
    parameters: &["lambda"],
    new: |numbers| {
        Ok(Arc::new(Distribution::Poisson { lambda: poisson::check_lambda(numbers[0].real())? }))
    },
};

fn gaussian(numbers: &[Number], new: fn(f64, f64) -> Distribution) -> Result<SharedLaw> {
    let [mean, stddev] = reals(numbers);
    Ok(Arc::new(new(finite("mean", mean)?, check_stddev(finite("stddev", stddev)?)?)))
}

impl Law for Distribution {
    fn map(&self, format: Format) -> Result<SharedMap> {
        (*self).map(format)
    }

    fn is_discrete(&self) -> bool {
        matches!(self, Self::Raw | Self::Poisson { .. })
    }

    fn has_outlier_at_origin(&self) -> bool {
        matches!(self, Self::Normal { .. } | Self::LogNormal { .. })
    }
}
