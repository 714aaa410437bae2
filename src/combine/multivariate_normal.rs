//! Correlated normals.

use std::sync::Arc;

use super::{
    covariance::{MAX_SIZE, Mixing},
    node,
    plan::{Output, Plan},
};
use crate::{
    cache,
    error::{Error, Result},
};

/// Normals with a mean and a covariance, as `f32` or `f64`: `mean + A z`, where the columns of `A`
/// are the principal components or close to them, largest first.
///
/// A [`Generator`](crate::Generator) with a dimension for each variable takes it in place of a
/// distribution.
///
/// ```
/// use quasirand::{Device, Generator, MultivariateNormal, Scramble, Sobol};
/// let normal = MultivariateNormal::new(&[1.0, 2.0], &[[1.0, 0.5], [0.5, 1.0]])?;
/// let sobol = Sobol::new(normal.dimensions())?.scrambled(Scramble::Owen, 1, 0);
/// let mut pairs = vec![0f64; 1024 * 2];
/// Generator::new(&sobol, &Device::cpu())?.fill(&normal, &mut pairs)?;
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct MultivariateNormal {
    pub(crate) plan: Arc<Plan>,
}

impl MultivariateNormal {
    /// The most rows that a covariance may have.
    pub const MAX_VARIABLES: usize = MAX_SIZE;

    /// The covariance is given by its rows, of which it may have up to 1,024. It must be symmetric
    /// and positive semi-definite up to rounding, so a singular one is fine.
    pub fn new(mean: &[f64], covariance: &[impl AsRef<[f64]>]) -> Result<Self> {
        if let Some(index) = mean.iter().position(|value| !value.is_finite()) {
            let value = mean[index];
            return Err(Error::invalid(format!(
                "the mean must be finite, but mean[{index}] is {value}"
            )));
        }
        let mixing = Mixing::of(covariance)?;
        if mixing.size() != mean.len() {
            let (values, rows) = (mean.len(), mixing.size());
            return Err(Error::invalid(format!(
                "the mean has {values} values, but the covariance has {rows} rows"
            )));
        }
        let plan = Plan::of((mixing.key, cache::bits(mean)), || {
            let plan = Plan::new(node::steps(&[1.0]), mean.len(), Some(mixing), 1.0);
            let magnitude = mean.iter().fold(plan.magnitude, |largest, x| x.abs().max(largest));
            Ok(Plan { magnitude, output: Output::Shifted(mean.into()), ..plan })
        });
        Ok(Self { plan: plan? })
    }

    /// The dimensions that its sequence must have.
    pub fn dimensions(&self) -> usize {
        self.plan.values()
    }
}
