//! What an integrator has been told, and its checks.

use crate::{
    device::Device,
    draw::Draw,
    error::{Error, Result},
    marginals::distribution::Distribution,
    recipe::scramble::{Scramble, absorb},
    sink::statistic::Method,
    sobol::Sobol,
};

const MAX_REPLICATES: usize = 1024;

/// The distribution of an integrand's coordinates. [`Integrator::draw`](crate::Integrator::draw)
/// takes any other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Coordinates {
    /// Uniform in (0, 1), as [`Distribution::UniformOpen`].
    #[default]
    Uniform,
    /// Standard normal.
    Normal,
}

impl Coordinates {
    pub(super) fn draw(self) -> Draw {
        Draw::from(match self {
            Self::Uniform => Distribution::UniformOpen,
            Self::Normal => Distribution::STANDARD_NORMAL,
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub sobol: Sobol,
    pub device: Device,
    pub draw: Draw,
    pub method: Method,
    pub replicates: usize,
    pub seed: u64,
    pub confidence: f64,
    pub points: Option<u64>,
    pub tolerance: Option<Tolerance>,
}

impl Settings {
    pub fn new(sobol: &Sobol) -> Self {
        Self {
            sobol: sobol.clone(),
            device: Device::cpu(),
            draw: Coordinates::default().draw(),
            method: Method::default(),
            replicates: 16,
            seed: if sobol.scramble() == Scramble::None { 0 } else { seed_of(sobol) },
            confidence: 0.95,
            points: None,
            tolerance: None,
        }
    }

    /// The fixed count, or the budget.
    pub fn limit(&self) -> u64 {
        let log_usual = if self.tolerance.is_some() { 24 } else { 14 };
        self.points.unwrap_or(1 << self.sobol.table.log_points.min(log_usual))
    }

    pub fn check(&self) -> Result<()> {
        let Self { replicates, confidence, .. } = *self;
        let points = self.limit();
        let is_valid = |Tolerance { absolute, relative }| absolute >= 0.0 && relative >= 0.0;
        let problem = if !(2..=MAX_REPLICATES).contains(&replicates) {
            format!("replicates must be 2 to {MAX_REPLICATES}, not {replicates}")
        } else if !(confidence > 0.0 && confidence < 1.0) {
            format!("confidence must lie between 0 and 1, not {confidence}")
        } else if points == 0 || points.checked_mul(replicates as u64).is_none() {
            format!("points must be at least 1, and below 2^64 over all replicates, not {points}")
        } else if !self.tolerance.is_none_or(is_valid) {
            "a tolerance must be 0 or more, and not NaN".into()
        } else {
            return self.sobol.table.check_range(0, points.into());
        };
        Err(Error::invalid(problem))
    }
}

/// Each replicate of a scrambled sequence must give an independent result.
fn seed_of(sobol: &Sobol) -> u64 {
    if sobol.replicate() == 0 { sobol.seed() } else { absorb(sobol.seed(), sobol.replicate()) }
}
