//! A covariance matrix, checked and split into independent sources of variance.

use std::sync::Arc;

use super::{
    cholesky::{Matrix, NEGLIGIBLE, cholesky},
    eigen::{orthogonalise, squared_length},
    nearest::{ALLOWANCE, Miss, within_rounding},
    steady::steady,
};
use crate::{
    cache::{self, Key, cached},
    error::{Error, Result},
};

/// The work grows with the cube of the size, and takes a few seconds here.
pub const MAX_SIZE: usize = 1024;
/// A variance that is only rounding's noise, as in a Gaussian process's posterior, has correlations
/// that mean nothing. So where those fail, each variance counts as this share of the largest more.
const NOISE_SHARE: f64 = 1e-5;

/// The matrix `A` for which `A z` has the covariance, if `z` is standard normal. Its columns, the
/// sources, are the principal components or close to them, largest first. A singular covariance has
/// fewer than rows.
pub struct Mixing {
    /// Of the covariance.
    pub key: Key,
    pub sources: Matrix,
}

impl Mixing {
    pub fn of(rows: &[impl AsRef<[f64]>]) -> Result<Arc<Self>> {
        let rows: Vec<&[f64]> = rows.iter().map(AsRef::as_ref).collect();
        let key = cache::key(Vec::from_iter(rows.iter().copied().map(cache::bits)));
        cached(key, || {
            let mixing = Arc::new(Self { key, sources: Self::split(&rows)? });
            Ok((mixing.clone(), mixing.bytes()))
        })
    }

    fn split(rows: &[&[f64]]) -> Result<Matrix> {
        check_entries(rows)?;
        // In units of the largest deviation, no square overflows.
        let deviation = |i: usize| rows[i][i].max(0.0).sqrt();
        let unit = (0..rows.len()).map(deviation).fold(f64::MIN_POSITIVE, f64::max);
        let factor_with = |noise: f64| {
            let scale = |i| libm::hypot(deviation(i) / unit, noise.sqrt());
            factor(rows, unit, &Vec::from_iter((0..rows.len()).map(scale)))
        };
        let mut sources = match factor_with(0.0)? {
            Ok(sources) => sources,
            Err(_) => factor_with(NOISE_SHARE)??,
        };
        orthogonalise(&mut sources, rows.len())?;
        sources.retain(|source| squared_length(source) > 0.0);
        if sources.is_empty() {
            return Ok(vec![vec![0.0; rows.len()]]);
        }
        steady(&mut sources)?;
        sources.iter_mut().flatten().for_each(|x| *x *= unit);
        Ok(sources)
    }

    pub fn bytes(&self) -> usize {
        self.sources.len() * size_of_val(&self.sources[0][..])
    }

    pub fn size(&self) -> usize {
        self.sources[0].len()
    }

    /// What each source adds to the sum of the variances.
    pub fn variances(&self) -> Vec<f64> {
        self.sources.iter().map(|source| squared_length(source)).collect()
    }
}

fn refusal(fault: &str, place: String) -> Error {
    Error::invalid(format!("the covariance is not {fault}: {place}"))
}

fn check_entries(rows: &[&[f64]]) -> Result<()> {
    let size = rows.len();
    if !(1..=MAX_SIZE).contains(&size) {
        return Err(Error::invalid(format!("a covariance has 1 to {MAX_SIZE} rows, not {size}")));
    }
    for (i, row) in rows.iter().enumerate() {
        if row.len() != size {
            let place = format!("it has {size} rows, but row {i} has {} entries", row.len());
            return Err(refusal("square", place));
        }
        if let Some(j) = row.iter().position(|entry| !entry.is_finite()) {
            return Err(refusal("finite", format!("entry [{i}][{j}] is {}", row[j])));
        }
    }
    Ok(())
}

/// The columns of a factor in `unit`s, or why no valid matrix is near. Entry (i, j) is measured
/// against `scales[i] * scales[j]`, so one allowance serves variances of any size.
fn factor(rows: &[&[f64]], unit: f64, scales: &[f64]) -> Result<Result<Matrix>> {
    let scaled = match scaled(rows, unit, scales) {
        Ok(scaled) => scaled,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let (mut columns, left) = cholesky(scaled.clone())?;
    // A valid matrix leaves only rounding, which a small pivot may have magnified.
    if left.is_nan() || left > 1e3 * NEGLIGIBLE {
        columns = match within_rounding(&scaled)? {
            Ok(columns) => columns,
            Err(Miss { entry: [i, j], by }) => {
                let place = format!(
                    "the nearest valid matrix differs most in entry [{i}][{j}], by {by:.1e} as a \
                     correlation, where rounding explains {ALLOWANCE:e}"
                );
                return Ok(Err(refusal("positive semi-definite", place)));
            }
        };
    }
    for column in &mut columns {
        column.iter_mut().zip(scales).for_each(|(x, scale)| *x *= scale);
    }
    Ok(Ok(columns))
}

/// The mean of the matrix and its mirror, over the scales. It refuses what one entry shows.
fn scaled(rows: &[&[f64]], unit: f64, scales: &[f64]) -> Result<Matrix> {
    let correlation = |i: usize, j: usize| {
        let (entry, mirror) = (rows[i][j], rows[j][i]);
        let [first, second] = [i.min(j), i.max(j)].map(|k| scales[k] * unit);
        let scaled = |x: f64| if x == 0.0 { 0.0 } else { x / first / second };
        let (excess, fault) = match i == j {
            true => (-scaled(entry) - ALLOWANCE, "a negative variance"),
            // Each variance may be too small by the allowance too.
            false => (scaled(entry).abs() - 1.0 - 2.0 * ALLOWANCE, "a correlation beyond 1"),
        };
        if excess > 0.0 {
            let by = if i == j {
                String::new()
            } else {
                format!(" by {:.1e}", excess + 2.0 * ALLOWANCE)
            };
            let place = format!("entry [{i}][{j}] is {entry:?}, which is {fault}{by}");
            return Err(refusal("positive semi-definite", place));
        }
        if (scaled(entry) - scaled(mirror)).abs() > 2.0 * ALLOWANCE {
            let place = format!("entry [{i}][{j}] is {entry:?}, but [{j}][{i}] is {mirror:?}");
            return Err(refusal("symmetric", place));
        }
        // A variance over itself is 1, whatever the divisions round to.
        let mean = scaled(entry).midpoint(scaled(mirror));
        Ok(if i == j && (mean - 1.0).abs() < NEGLIGIBLE { 1.0 } else { mean })
    };
    let size = rows.len();
    // The diagonal first, as a bad variance makes its whole row look wrong.
    (0..size).try_for_each(|i| correlation(i, i).map(drop))?;
    (0..size).map(|i| (0..size).map(|j| correlation(i, j)).collect()).collect()
}
