//! A symmetric matrix as a sum of outer products, by Cholesky's method with pivots.

use crate::{error::Result, interrupt};

pub type Matrix = Vec<Vec<f64>>;

/// A smaller share of a variance is what f64's rounding leaves of none.
pub const NEGLIGIBLE: f64 = 1e-13;

/// The factor's columns, and the largest entry that they leave unexplained. Each column takes out
/// all that one variable explains. The diagonal's entries are about 1.
pub fn cholesky(mut rest: Matrix) -> Result<(Matrix, f64)> {
    let (size, mut columns) = (rest.len(), Vec::new());
    while columns.len() < size {
        interrupt::check()?;
        // Rounded, so that equal variances are taken in their order.
        let share = |i: usize| rest[i][i] as f32;
        let pivot = (0..size).fold(0, |best, i| if share(i) > share(best) { i } else { best });
        if rest[pivot][pivot] <= NEGLIGIBLE {
            break;
        }
        let root = rest[pivot][pivot].sqrt();
        columns.push(Vec::from_iter(rest[pivot].iter().map(|entry| entry / root)));
        subtract_outer_product(&mut rest, &columns[columns.len() - 1]);
    }
    let left = rest.iter().flatten().map(|entry| entry.abs()).max_by(f64::total_cmp);
    Ok((columns, left.unwrap_or(0.0)))
}

pub fn subtract_outer_product(matrix: &mut Matrix, vector: &[f64]) {
    for (row, weight) in matrix.iter_mut().zip(vector) {
        row.iter_mut().zip(vector).for_each(|(entry, other)| *entry -= weight * other);
    }
}
