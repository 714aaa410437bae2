//! The probability that a standard normal lies further out than `z`, on its side. For 1.96 that is 0.025.
//!
//! It is relatively accurate however small: to 3e-6 in f32, and to 1e-14 in f64.

use super::{
    exp::{exp_f32, exp_f64},
    horner,
};
use crate::{constants::*, element::sealed::Real};

#[inline(always)]
pub fn tail<T: Real>(z: T) -> T {
    let (size, limit) = (z.abs(), T::rounded(TAIL_LIMIT));
    let a = if size < limit { size } else { limit };
    let (pivot, half) = (T::rounded(TAIL_PIVOT), T::rounded(0.5));
    let (v, exponent) = ((pivot - a) / (pivot + a), a * a * T::rounded(-0.5));
    let tail = match size_of::<T>() {
        4 => horner(v, &TAIL_F32) * T::rounded(exp_f32(exponent.into() as f32).into()),
        _ => horner(v, &TAIL_F64) * T::rounded(exp_f64(exponent.into())),
    };
    if tail < half { tail } else { half }
}

/// The probability below `z`, which may round to 1.
#[inline(always)]
pub fn below<T: Real>(z: T) -> T {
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
