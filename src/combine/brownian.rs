//! Brownian paths.

use std::sync::Arc;

use super::{
    covariance::Mixing,
    node, pca,
    plan::{Output, Plan},
};
use crate::{
    cache,
    element::Real,
    error::{Error, Result},
    recipe::directions::MAX_DIMENSIONS,
};

/// How a path is built from normals. All give the same distribution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Construction {
    /// The end first, then ever finer midpoints. The best dimensions shape the path, which
    /// usually cuts the error several times.
    #[default]
    Bridge,
    /// A running sum of increments.
    Steps,
    /// Principal components: the best dimensions go to the shapes of greatest variance, over times
    /// and factors together. It is the best for averages, as in Asian and basket options.
    Pca,
}

/// Standard Brownian motions, which are 0 at time 0, observed at given times.
///
/// A [`Generator`](crate::Generator) with `factors * times.len()` dimensions takes it in place
/// of a distribution. A point is then each factor's path in turn.
///
/// ```
/// use quasirand::{Brownian, Construction, Device, Generator, Scramble, Sobol};
/// let brownian = Brownian::new(&[0.25, 0.5, 1.0], 1, Construction::Bridge)?;
/// let sobol = Sobol::new(brownian.dimensions())?.scrambled(Scramble::Owen, 1, 0);
/// let mut paths = vec![0f64; 1024 * 3];
/// Generator::new(&sobol, &Device::cpu())?.fill(&brownian, &mut paths)?;
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Brownian {
    pub(crate) plan: Arc<Plan>,
}

impl Brownian {
    /// `factors` independent motions at `times`, which rise strictly from 0 or later.
    pub fn new(times: &[f64], factors: usize, construction: Construction) -> Result<Self> {
        check_times(times, factors)?;
        Self::planned(times, factors, None, construction)
    }

    /// Motions with a covariance for each unit of time, given by its rows:
    /// `Cov(W_f(s), W_g(t)) = covariance[f][g] * min(s, t)`.
    ///
    /// It must be symmetric and positive semi-definite up to rounding, and may have up to 1,024
    /// rows. A singular one is fine. The paths move smoothly with any other, so a Greek by bumping
    /// it sees the same paths.
    ///
    /// ```
    /// use quasirand::{Brownian, Construction};
    /// let covariance = [[0.04, 0.02], [0.02, 0.09]];
    /// let assets = Brownian::with_covariance(&[0.5, 1.0], &covariance, Construction::Pca)?;
    /// assert_eq!(assets.dimensions(), 4);
    /// # Ok::<(), quasirand::Error>(())
    /// ```
    pub fn with_covariance(
        times: &[f64],
        covariance: &[impl AsRef<[f64]>],
        construction: Construction,
    ) -> Result<Self> {
        check_times(times, covariance.len())?;
        Self::planned(times, covariance.len(), Some(Mixing::of(covariance)?), construction)
    }

    /// The same paths as their increments: each value less the one before, and the first less 0.
    #[must_use]
    pub fn increments(self) -> Self {
        let differenced = || Ok(Plan { output: Output::Increments, ..Plan::clone(&self.plan) });
        match self.plan.output {
            Output::Levels => {
                Self { plan: Plan::of(self.plan.key, differenced).expect("a copy cannot fail") }
            }
            _ => self,
        }
    }

    fn planned(
        times: &[f64],
        factors: usize,
        mixing: Option<Arc<Mixing>>,
        construction: Construction,
    ) -> Result<Self> {
        let inputs =
            (cache::bits(times), factors, mixing.as_ref().map(|mixing| mixing.key), construction);
        let plan = Plan::of(inputs, || {
            let nodes = match construction {
                Construction::Steps => node::steps(times),
                Construction::Bridge | Construction::Pca => node::bridge(times),
            };
            let mut plan = Plan::new(nodes, factors, mixing, times[times.len() - 1]);
            if construction == Construction::Pca {
                pca::rotate(&mut plan, times)?;
            }
            Ok(plan)
        });
        Ok(Self { plan: plan? })
    }

    /// The dimensions that its sequence must have.
    pub fn dimensions(&self) -> usize {
        self.plan.values()
    }

    /// Builds one point's paths from its standard normal coordinates, as a generator would. Use
    /// it inside an integrand. Both slices have [`dimensions`](Self::dimensions) values.
    pub fn build<T: Real>(&self, normals: &[T], paths: &mut [T]) -> Result<()> {
        self.plan.build(normals, paths)
    }
}

fn check_times(times: &[f64], factors: usize) -> Result<()> {
    if times.is_empty() || factors == 0 {
        return Err(Error::invalid("a Brownian path needs at least one time and one factor"));
    }
    if times.len().checked_mul(factors).is_none_or(|values| values > MAX_DIMENSIONS) {
        return Err(Error::invalid(format!(
            "{} times of {factors} factors need too many dimensions",
            times.len()
        )));
    }
    for (index, &time) in times.iter().enumerate() {
        if !time.is_finite() || time < 0.0 {
            return Err(Error::invalid(format!(
                "times must be finite and not negative, but times[{index}] is {time:?}"
            )));
        }
        if let Some(earlier) = times[..index].last().filter(|&&earlier| earlier >= time) {
            return Err(Error::invalid(format!(
                "times must rise, but times[{index}] is {time:?}, after {earlier:?}"
            )));
        }
    }
    Ok(())
}
