//! The probability that a standard normal lies further out than `z`, on its side. For 1.96 that is 0.025.
//!
//! It is relatively accurate however small: to 3e-6 in f32, and to 1e-14 in f64.

use bytemuck::{Pod, cast};

use super::{
    exp::{exps_f32, exps_f64},
    horners,
};
use crate::{constants::*, element::sealed::Real};

/// So many values keep a processor busy.
pub const TOGETHER: usize = 32;

#[inline(always)]
pub fn tail<T: Real + Pod>(z: T) -> T {
    tails([z])[0]
}

#[inline(always)]
pub fn tails<T: Real + Pod, const N: usize>(normals: [T; N]) -> [T; N] {
    let (limit, pivot, half) = (T::rounded(TAIL_LIMIT), T::rounded(TAIL_PIVOT), T::rounded(0.5));
    let (mut variables, mut exponents) = (normals, normals);
    for k in 0..N {
        let a = if normals[k].abs() < limit { normals[k].abs() } else { limit };
        (variables[k], exponents[k]) = ((pivot - a) / (pivot + a), a * a * T::rounded(-0.5));
    }
    let (mut sums, decays): (_, [T; N]) = match size_of::<T>() {
        4 => (horners(&variables, &TAIL_F32), cast(exps_f32::<N>(cast(exponents)))),
        _ => (horners(&variables, &TAIL_F64), cast(exps_f64::<N>(cast(exponents)))),
    };
    for k in 0..N {
        let tail = sums[k] * decays[k];
        sums[k] = if tail < half { tail } else { half };
    }
    sums
}

/// The probability below `z`, which may round to 1.
#[inline(always)]
pub fn below<T: Real + Pod>(z: T) -> T {
    if z > T::rounded(0.0) { T::rounded(1.0) - tail(z) } else { tail(z) }
}

#[cfg(test)]
mod tests {
    use super::tail;

    #[test]
    fn the_tail_is_libms() {
        for z in (-9000..=9000).map(|k| k as f32 / 1000.0) {
            let exact = libm::erfc(f64::from(z).abs() / std::f64::consts::SQRT_2) / 2.0;
            assert!((f64::from(tail(z)) / exact - 1.0).abs() < 3e-6, "{z}");
            // The division that makes libm's argument costs it up to 1.5e-14 too.
            assert!((tail(f64::from(z)) / exact - 1.0).abs() < 2.5e-14, "{z}");
        }
    }
}
