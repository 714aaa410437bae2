//! A Gaussian copula: any distributions, made dependent through correlated normals.

use super::{multivariate_normal::MultivariateNormal, nearest::ALLOWANCE};
use crate::{
    error::{Error, Result},
    marginals::list::Marginals,
};

/// Inputs with their own distributions and a dependence, as `f32` or `f64`. Input `j` is its
/// distribution's quantile at `Phi(y[j])`, where `y` is the [`MultivariateNormal`] of a correlation matrix.
///
/// ```
/// use quasirand::{Copula, Device, Generator, Scramble, Sobol};
/// let inputs = "[gamma(2, 1), poisson(3)]".parse()?;
/// let copula = Copula::new(&inputs, &[[1.0, 0.7], [0.7, 1.0]])?;
/// let sobol = Sobol::new(copula.dimensions())?.scrambled(Scramble::Owen, 1, 0);
/// let mut pairs = vec![0f64; 1024 * 2];
/// Generator::new(&sobol, &Device::cpu())?.fill(&copula, &mut pairs)?;
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Copula {
    pub(crate) normal: MultivariateNormal,
    pub(crate) marginals: Marginals,
}

impl Copula {
    /// `marginals` is a list with one for each row of `correlation`, or one for all. The matrix is the
    /// normals' correlation, with 1 on its diagonal. It may be singular, and have up to 1,024 rows.
    pub fn new(marginals: &Marginals, correlation: &[impl AsRef<[f64]>]) -> Result<Self> {
        let size = correlation.len();
        if marginals.is_raw() {
            return Err(Error::invalid("raw words cannot be in a copula"));
        }
        if let Some(count) = marginals.dimensions().filter(|&count| count != size) {
            return Err(Error::invalid(format!(
                "the copula has {count} distributions, but the correlation has {size} rows"
            )));
        }
        for (i, row) in correlation.iter().enumerate() {
            if let Some(entry) =
                row.as_ref().get(i).filter(|entry| (*entry - 1.0).abs() > ALLOWANCE)
            {
                return Err(Error::invalid(format!(
                    "a correlation has 1 on its diagonal, but entry [{i}][{i}] is {entry}; divide a \
                     covariance by the deviations"
                )));
            }
        }
        let normal = MultivariateNormal::new(&vec![0.0; size], correlation).map_err(|error| {
            Error::new(error.kind(), error.to_string().replace("covariance", "correlation"))
        })?;
        Ok(Self { normal, marginals: marginals.clone() })
    }

    /// The dimensions that its sequence must have.
    pub fn dimensions(&self) -> usize {
        self.normal.dimensions()
    }
}
