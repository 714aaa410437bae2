//! Finds a positive semi-definite matrix within rounding of a symmetric one.
//!
//! Dropping the negative eigenvalues gives the nearest by the sum of squares. That may put too much
//! of the change in a few entries, so those are pulled back within the allowance, and it is tried
//! again: the method of alternating projections.

use super::{
    cholesky::{Matrix, cholesky, subtract_outer_product},
    eigen::{orthogonalise, squared_length},
};
use crate::error::Result;

/// How far an entry may be off, as a correlation. It takes f32 and six decimals.
pub const ALLOWANCE: f64 = 1e-5;
/// The rounds, times the cube of the size, that take a few seconds.
const WORK: usize = 1 << 28;
const MAX_ROUNDS: usize = 500;

/// The entry that the nearest valid matrix changes most.
pub struct Miss {
    pub entry: [usize; 2],
    pub by: f64,
}

/// The columns of a factor of such a matrix. The entries of `given` are at most about 1.
pub fn within_rounding(given: &Matrix) -> Result<std::result::Result<Matrix, Miss>> {
    let size = given.len();
    let (mut trial, mut first_miss) = (given.clone(), None);
    for _ in 0..(WORK / size.pow(3)).clamp(1, MAX_ROUNDS) {
        let columns = positive_part(&trial)?;
        let mut excess = given.clone();
        columns.iter().for_each(|column| subtract_outer_product(&mut excess, column));
        let entries = || (0..size * size).map(|k| [k / size, k % size]);
        let off = |&[i, j]: &[usize; 2]| excess[i][j].abs();
        let entry = entries().rev().max_by(|a, b| off(a).total_cmp(&off(b))).unwrap_or_default();
        if off(&entry) <= ALLOWANCE {
            return Ok(Ok(columns));
        }
        first_miss.get_or_insert(Miss { entry, by: off(&entry) });

        // What was just added is semi-definite, so its product with a valid matrix is not negative.
        let added = |[i, j]: [usize; 2]| given[i][j] - excess[i][j] - trial[i][j];
        let product: f64 = entries().map(|[i, j]| added([i, j]) * given[i][j]).sum();
        if product + ALLOWANCE * entries().map(|entry| added(entry).abs()).sum::<f64>() < 0.0 {
            break;
        }
        // A little short of the allowance, as the rounds approach their bound from outside.
        let room = 0.95 * ALLOWANCE;
        entries().for_each(|[i, j]| trial[i][j] = given[i][j] - excess[i][j].clamp(-room, room));
    }
    Ok(Err(first_miss.expect("there is at least one round")))
}

/// The eigenvectors of positive eigenvalues, each scaled by the root of that.
fn positive_part(matrix: &Matrix) -> Result<Matrix> {
    // Adding more than any eigenvalue's size to the diagonal gives a matrix with a Cholesky factor,
    // and with the same eigenvectors.
    let shift = 1.0 + matrix.iter().map(|row| squared_length(row)).sum::<f64>().sqrt();
    let mut shifted = matrix.clone();
    shifted.iter_mut().enumerate().for_each(|(i, row)| row[i] += shift);
    let (mut columns, _) = cholesky(shifted)?;
    orthogonalise(&mut columns, matrix.len())?;
    columns.retain_mut(|column| {
        let share = 1.0 - shift / squared_length(column);
        column.iter_mut().for_each(|x| *x *= share.max(0.0).sqrt());
        share > 1e-12
    });
    Ok(columns)
}
