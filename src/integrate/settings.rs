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
/// The default count.
const USUAL_POINTS: u64 = 1 << 14;
/// Where doubling starts. With fewer points a tolerance is too often met by luck.
const FIRST_POINTS: u64 = 1024;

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

/// Each has none, one for all outputs, or one for each.
#[derive(Clone, Debug, Default)]
pub struct Tolerance {
    pub absolute: Vec<f64>,
    pub relative: Vec<f64>,
}

impl Tolerance {
    /// How far an output's interval may reach.
    pub fn of(&self, output: usize, estimate: f64) -> f64 {
        let own = |all: &[f64]| all.get(output).or(all.first()).copied().unwrap_or(0.0);
        own(&self.absolute).max(own(&self.relative) * estimate.abs())
    }

    fn parts(&self) -> [&[f64]; 2] {
        [&self.absolute, &self.relative]
    }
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
    pub tunes: bool,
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
            tunes: true,
        }
    }

    /// The fixed count, or the budget.
    pub fn limit(&self) -> u64 {
        let log_usual = if self.tolerance.is_some() { 24 } else { USUAL_POINTS.ilog2() };
        self.points.unwrap_or(1 << self.sobol.table.log_points.min(log_usual))
    }

    /// The points of each replicate in the first round.
    pub fn first_points(&self) -> u64 {
        if self.tolerance.is_some() {
            FIRST_POINTS.min(1 << self.limit().ilog2())
        } else {
            self.limit()
        }
    }

    /// The evaluations that may come before the run: as many as 1,024 points take or, if that is more, a tenth
    /// of the run. A tiny run has no pilot, and neither has a net that is too small for one.
    pub fn pilot_budget(&self) -> Option<u64> {
        let (points, replicates) = (self.first_points(), self.replicates as u64);
        let budget = (replicates * points.min(FIRST_POINTS)).max(replicates * points / 10);
        let is_worthwhile =
            budget >= 3072 && replicates * points >= 8192 && self.sobol.table.log_points >= 13;
        (self.tunes && is_worthwhile).then_some(budget)
    }

    /// Refuses a list of tolerances that does not match the integrand.
    pub fn check_outputs(&self, outputs: usize) -> Result<()> {
        let mut counts = self.tolerance.iter().flat_map(Tolerance::parts).map(<[f64]>::len);
        counts.find(|&count| count > 1 && count != outputs).map_or(Ok(()), |count| {
            Err(Error::invalid(format!(
                "there are {count} tolerances, but the integrand has {outputs} outputs"
            )))
        })
    }

    pub fn check(&self) -> Result<()> {
        let Self { replicates, confidence, .. } = *self;
        let points = self.limit();
        let is_valid = |tolerance: &Tolerance| tolerance.parts().concat().iter().all(|&x| x >= 0.0);
        let problem = if !(2..=MAX_REPLICATES).contains(&replicates) {
            format!("replicates must be 2 to {MAX_REPLICATES}, not {replicates}")
        } else if !(confidence > 0.0 && confidence < 1.0) {
            format!("confidence must lie between 0 and 1, not {confidence}")
        } else if points == 0 || points.checked_mul(replicates as u64).is_none() {
            format!("points must be at least 1, and below 2^64 over all replicates, not {points}")
        } else if !self.tolerance.as_ref().is_none_or(is_valid) {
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
