//! Where cuRAND's and rocRAND's distributions differ from ours.

use super::{log_normal, normal, uniform};
use crate::{
    error::Result,
    map::{format::Format, interface::SharedMap},
};

/// What the C libraries draw in place of a [`Distribution`](crate::Distribution).
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub enum VendorDistribution {
    /// In (0, 1], raised by this share of a step.
    Uniform { raise: f64 },
    /// Its `stddev` may be negative.
    Normal { mean: f64, stddev: f64 },
    /// Likewise.
    LogNormal { mean: f64, stddev: f64 },
}

impl VendorDistribution {
    pub(crate) fn map(self, format: Format) -> Result<SharedMap> {
        match self {
            Self::Uniform { raise } => uniform::vendor(format, raise),
            Self::Normal { mean, stddev } => normal::map(format, mean, stddev),
            Self::LogNormal { mean, stddev } => log_normal::map(format, mean, stddev),
        }
    }
}
