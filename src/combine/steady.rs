//! Turns a covariance's scaled eigenvectors into a factor that moves smoothly with it.
//!
//! Where eigenvalues tie, any rotation of their eigenvectors will do, and the least bump picks
//! another. So take fixed vectors, shrink each one's part along an eigenvector by a weight that falls
//! steeply with the eigenvalue, and make the results orthonormal in their order. That basis does not
//! depend on which eigenvectors were picked. The factor is the covariance's symmetric root times it.
//!
//! With the variances 1 and 4, the weights are 1e-5 and 1. The first fixed vector, (1, 0.5), then
//! points along the second axis, and the first column is (0, 2), the principal component. With the
//! variances 1 and 1 the weights are equal, and the columns stay the fixed vectors.

use super::eigen::{dot, rotate, squared_length};
use crate::{error::Result, interrupt, recipe::scramble::absorb, simd::level::Level};

/// Its square is still a normal float.
const LEAST_WEIGHT: f64 = 1e-140;
/// Of 300 keys for the fixed vectors, this gave the steadiest factors of equal blocks of up to 48 rows.
const KEY: u64 = 48;

/// `sources` are orthogonal, not 0, and in the order of falling length.
pub fn steady(sources: &mut [Vec<f64>]) -> Result<()> {
    let (rank, size) = (sources.len(), sources[0].len());
    let variances = Vec::from_iter(sources.iter().map(|source| squared_length(source)));
    let spread = if rank < size { 1.0 } else { 1.0 - variances[rank - 1] / variances[0] };
    let fixed = Vec::from_iter((0..rank).map(|column| fixed_vector(column, size, spread)));
    // A source is preceded by its part of each weighted vector, so both are rotated together.
    for (source, variance) in sources.iter_mut().zip(&variances) {
        let scale = weight(variance / variances[0]) / variance.sqrt();
        let parts = Vec::from_iter(fixed.iter().map(|vector| scale * dot(source, vector)));
        source.splice(..0, parts);
    }
    for column in 0..rank {
        interrupt::check()?;
        Level::best().run(
            #[inline(always)]
            || clear_below(&mut sources[column..], column),
        );
    }
    sources.iter_mut().for_each(|source| drop(source.drain(..rank)));
    Ok(())
}

/// Of an eigenvalue that is this `share` of the largest. A steeper weight gives truer components, and
/// a factor that moves faster. So it is steepest for the large ones, whose order matters most.
fn weight(share: f64) -> f64 {
    let square = share * share;
    (square * square * libm::exp(8.0 * (share - 1.0))).max(LEAST_WEIGHT)
}

/// A column of the identity plus a skew matrix, a sum that is never singular. The skew part is hashed,
/// so no user's matrix lines up with it. It fades with the eigenvalues' `spread`, so that the identity
/// leaves factors independent. The first column is positive, as most first components are.
fn fixed_vector(column: usize, size: usize, spread: f64) -> Vec<f64> {
    let scale = 1.5 * (3.0 * spread).min(1.0) / (size as f64).sqrt();
    let below = |row: usize, column: usize| {
        let unit =
            (absorb(absorb(KEY, row as u64), column as u64) >> 11) as f64 / (1u64 << 53) as f64;
        scale * if column == 0 { 0.5 + unit } else { 2.0 * unit - 1.0 }
    };
    let entry = |row: usize| match row.cmp(&column) {
        std::cmp::Ordering::Less => -below(column, row),
        std::cmp::Ordering::Equal => 1.0,
        std::cmp::Ordering::Greater => below(row, column),
    };
    (0..size).map(entry).collect()
}

/// One step of a QR decomposition by Givens's rotations: the first row's entry in `column` becomes
/// positive, and those of the others 0.
#[inline(always)]
fn clear_below(rows: &mut [Vec<f64>], column: usize) {
    let (first, others) = rows.split_at_mut(1);
    let first = &mut first[0][column..];
    for other in others.iter_mut().map(|other| &mut other[column..]) {
        let length = (first[0] * first[0] + other[0] * other[0]).sqrt();
        if other[0] != 0.0 && length > 0.0 {
            let (cosine, sine) = (first[0] / length, -other[0] / length);
            rotate(first, other, cosine, sine);
        }
    }
    if first[0] < 0.0 {
        first.iter_mut().for_each(|x| *x = -*x);
    }
}
