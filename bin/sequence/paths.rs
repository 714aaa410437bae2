//! The options of paths and correlated normals.

use std::path::{Path, PathBuf};

use clap::Args;
use quasirand::{Brownian, Construction, MultivariateNormal};

use super::Values;
use crate::{
    Result, count,
    files::{self, covariance::Square},
    note,
};

#[derive(Args)]
#[command(next_help_heading = "Paths")]
pub struct PathOptions {
    /// How a Brownian path is built [default: bridge]
    #[arg(long)]
    construction: Option<Construction>,
    /// The time of a Brownian path's last step [default: 1]
    #[arg(long, value_name = "T", allow_hyphen_values = true, conflicts_with = "times")]
    horizon: Option<f64>,
    /// A row or a column of rising times, in place of equal steps
    #[arg(long, value_name = "FILE")]
    times: Option<PathBuf>,
    /// The Brownian motions in a point, one after another; D is their number times the steps [default: 1]
    #[arg(long, value_name = "F", value_parser = count::parse::<usize>, allow_negative_numbers = true)]
    factors: Option<usize>,
    /// A square table: the factors' covariance for each unit of time, or that of --dist normal
    #[arg(long, value_name = "FILE")]
    pub covariance: Option<PathBuf>,
    /// Write each step's change in place of its level
    #[arg(long)]
    increments: bool,
}

impl PathOptions {
    /// One of the given options that only paths have.
    pub fn only_for_paths(&self) -> Option<&'static str> {
        let options = [
            ("construction", self.construction.is_some()),
            ("horizon", self.horizon.is_some()),
            ("times", self.times.is_some()),
            ("factors", self.factors.is_some()),
            ("increments", self.increments),
        ];
        options.into_iter().find(|option| option.1).map(|option| option.0)
    }

    /// `dimensions` says how many equal steps there are, if no file gives the times. The direction
    /// numbers have `available` ones.
    pub fn brownian(
        &self,
        dimensions: Option<usize>,
        available: usize,
        is_quiet: bool,
    ) -> Result<Values> {
        let covariance = self.covariance(is_quiet)?;
        let factors =
            covariance.as_ref().map(|(_, square)| square.rows.len()).or(self.factors).unwrap_or(1);
        if let Some(given) = self.factors.filter(|&given| given != factors) {
            return Err(
                format!("--factors is {given}, but the covariance has {factors} rows").into()
            );
        }
        let times = match &self.times {
            Some(file) => read_times(file, available, is_quiet)?,
            None => self.equal_steps(dimensions, factors)?,
        };
        if times.len().saturating_mul(factors) > available {
            return Err(format!(
                "too many dimensions: {} times of {factors} factors, where the direction numbers \
                 define {available}",
                times.len()
            )
            .into());
        }
        let construction = self.construction.unwrap_or_default();
        let levels = match &covariance {
            None => Brownian::new(&times, factors, construction)?,
            Some((file, square)) => {
                Brownian::with_covariance(&times, square.as_covariance(file)?, construction)?
            }
        };
        let factors = covariance.and_then(|(_, square)| square.names).unwrap_or_default();
        let names = factors
            .iter()
            .flat_map(|name| (0..times.len()).map(move |step| format!("{name}_{step}")));
        Ok(Values {
            draw: if self.increments { levels.increments() } else { levels }.into(),
            names: names.collect(),
        })
    }

    /// `None` without a covariance. There is one mean for all variables, or one for each.
    pub fn multivariate_normal(&self, means: &[f64], is_quiet: bool) -> Result<Option<Values>> {
        let Some((file, square)) = self.covariance(is_quiet)? else { return Ok(None) };
        let rows = &square.rows;
        let means = match *means {
            [mean] => vec![mean; rows.len()],
            _ if means.len() == rows.len() => means.to_vec(),
            _ => {
                return Err(format!(
                    "--mean has {} values, but the covariance has {} rows",
                    means.len(),
                    rows.len()
                )
                .into());
            }
        };
        Ok(Some(Values {
            draw: MultivariateNormal::new(&means, square.as_covariance(file)?)?.into(),
            names: square.names.unwrap_or_default(),
        }))
    }

    fn covariance(&self, is_quiet: bool) -> Result<Option<(&Path, Square)>> {
        let Some(file) = &self.covariance else { return Ok(None) };
        let square = files::covariance::read(file)?;
        if !is_quiet {
            let (file, size) = (file.display(), square.rows.len());
            let (first, last) = (square.rows[0][0], square.rows[size - 1][size - 1]);
            note(format_args!("{file}: {size} by {size}, with variances from {first} to {last}"));
        }
        Ok(Some((file, square)))
    }

    fn equal_steps(&self, dimensions: Option<usize>, factors: usize) -> Result<Vec<f64>> {
        let dimensions =
            dimensions.ok_or("give the dimensions with -d, or the times with --times")?;
        if !dimensions.is_multiple_of(factors) {
            return Err(format!(
                "-d counts every factor's steps, but {dimensions} is no multiple of {factors}"
            )
            .into());
        }
        let (horizon, steps) = (self.horizon.unwrap_or(1.0), dimensions / factors);
        if !(horizon > 0.0 && horizon.is_finite()) {
            return Err(format!("--horizon must be finite and above 0, not {horizon}").into());
        }
        Ok((1..=steps).map(|step| horizon * (step as f64 / steps as f64)).collect())
    }
}

/// Says what was read, since a header `0` cannot be told from a time.
fn read_times(file: &Path, most: usize, is_quiet: bool) -> Result<Vec<f64>> {
    let times = files::times::read(file, most)?;
    match times[..] {
        _ if is_quiet => {}
        [first, .., last] => {
            note(format_args!("{}: {} times, from {first} to {last}", file.display(), times.len()));
        }
        _ => note(format_args!("{}: 1 time, {}", file.display(), times[0])),
    }
    Ok(times)
}
