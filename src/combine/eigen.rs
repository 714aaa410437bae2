//! Eigenvectors with the same bits on every CPU, by one-sided Jacobi rotations (Hestenes, 1958).
//!
//! Rotating two vectors in their plane keeps the sum of their outer products. Once all pairs are
//! orthogonal, the vectors are that sum's eigenvectors, each scaled by the root of its eigenvalue.
//! So (1, 1) and (1, 0), whose sum is [[2, 1], [1, 1]], become (1.38, 0.85) and (0.32, -0.53).
//!
//! Linear algebra libraries choose their order of sums by the instruction set, which changes bits.

use crate::{error::Result, interrupt, simd::level::Level};

/// Convergence is quadratic, and takes about ten.
const MAX_SWEEPS: usize = 60;
/// A vector's first entry of at least this share of its largest is made positive. The largest
/// itself would not do: in a symmetric problem, rounding would choose between its ties.
const SIGN_SHARE: f64 = 0.7;

/// Rotates `vectors` until their first `len` entries are orthogonal, and sorts them by falling
/// length, with ties in their order. Later entries are carried along, and so record the rotation.
pub fn orthogonalise(vectors: &mut [Vec<f64>], len: usize) -> Result<()> {
    let level = Level::best();
    for _ in 0..MAX_SWEEPS {
        if !level.run(
            #[inline(always)]
            || sweep(vectors, len),
        )? {
            break;
        }
    }
    // Lengths are positive floats, which are in the order of their bits.
    vectors
        .sort_by_cached_key(|vector| std::cmp::Reverse(squared_length(&vector[..len]).to_bits()));
    for vector in vectors {
        let largest = vector[..len].iter().fold(0.0, |largest, x| x.abs().max(largest));
        if vector.iter().find(|x| x.abs() >= SIGN_SHARE * largest).is_some_and(|&x| x < 0.0) {
            vector.iter_mut().for_each(|x| *x = -*x);
        }
    }
    Ok(())
}

/// Makes each pair orthogonal in turn, and tells whether any was not.
#[inline(always)]
fn sweep(vectors: &mut [Vec<f64>], len: usize) -> Result<bool> {
    // What rounding leaves of the cosine of a right angle.
    let tolerance = f64::EPSILON * (4.0 + (len as f64).sqrt());
    let mut squares: Vec<f64> =
        vectors.iter().map(|vector| squared_length(&vector[..len])).collect();
    let mut has_rotated = false;
    for j in 1..vectors.len() {
        interrupt::check()?;
        let (earlier, later) = vectors.split_at_mut(j);
        let second = &mut later[0];
        for (i, first) in earlier.iter_mut().enumerate() {
            let product = dot(&first[..len], &second[..len]);
            if product.abs() <= tolerance * squares[i].sqrt() * squares[j].sqrt() {
                continue;
            }
            has_rotated = true;
            // The smaller of the two angles that make the product 0.
            let cotangent_of_double = (squares[j] - squares[i]) / (2.0 * product);
            let root = (1.0 + cotangent_of_double * cotangent_of_double).sqrt();
            let tangent = 1.0 / (cotangent_of_double + root.copysign(cotangent_of_double));
            let cosine = 1.0 / (1.0 + tangent * tangent).sqrt();
            rotate(first, second, cosine, cosine * tangent);
            squares[i] = (squares[i] - tangent * product).max(0.0);
            squares[j] = (squares[j] + tangent * product).max(0.0);
        }
    }
    Ok(has_rotated)
}

/// Turns two vectors in their plane.
#[inline(always)]
pub fn rotate(first: &mut [f64], second: &mut [f64], cosine: f64, sine: f64) {
    for (x, y) in first.iter_mut().zip(second) {
        (*x, *y) = (cosine * *x - sine * *y, sine * *x + cosine * *y);
    }
}

#[inline(always)]
pub fn squared_length(vector: &[f64]) -> f64 {
    dot(vector, vector)
}

/// Sixteen running sums fix the order of addition, however wide the CPU's vectors are.
#[inline(always)]
pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    let mut sums = [0.0; 16];
    let ((xs, last_xs), (ys, last_ys)) = (first.as_chunks::<16>(), second.as_chunks::<16>());
    for (xs, ys) in xs.iter().zip(ys) {
        for lane in 0..16 {
            sums[lane] += xs[lane] * ys[lane];
        }
    }
    sums.iter().copied().chain(last_xs.iter().zip(last_ys).map(|(x, y)| x * y)).sum()
}
