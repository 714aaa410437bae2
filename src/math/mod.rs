//! Functions that several maps use, in operations that IEEE 754 defines exactly. Each has a twin
//! in kernels/quasirand/ that gives the same bits.

pub mod exp;
pub mod normal;
pub mod tail;

use crate::element::sealed::Real;

/// Evaluates a polynomial, given from its constant term up.
#[inline(always)]
fn horner<T: Real>(x: T, coefficients: &[f64]) -> T {
    let last = coefficients.len() - 1;
    let mut sum = T::rounded(coefficients[last]);
    for power in (0..last).rev() {
        sum = sum.fused(x, T::rounded(coefficients[power]));
    }
    sum
}

/// The same at many points, whose long chains of multiplications then overlap.
#[inline(always)]
fn horners<T: Real, const N: usize>(x: &[T; N], coefficients: &[f64]) -> [T; N] {
    let last = coefficients.len() - 1;
    let mut sums = [T::rounded(coefficients[last]); N];
    for power in (0..last).rev() {
        for k in 0..N {
            sums[k] = sums[k].fused(x[k], T::rounded(coefficients[power]));
        }
    }
    sums
}

/// A word's distance from the nearer end of its range, and all ones if that is the upper end.
#[inline(always)]
pub fn fold(word: u32) -> (u32, u32) {
    let upper = (word as i32 >> 31) as u32;
    (word ^ upper, upper)
}
