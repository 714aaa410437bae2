//! `exp` within 2 ulp, for arguments that are not NaN.

use super::horner;
use crate::constants::*;

macro_rules! exp {
    ($name:ident, $float:ty, $int:ty, $limit:expr, $ln2:expr, $terms:expr) => {
        #[inline(always)]
        pub fn $name(x: $float) -> $float {
            const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
            // Adding this rounds to an integer, and leaves it in the low bits.
            const ROUNDER: $float = (3u64 << (FRACTION_BITS - 1)) as $float;
            let x = x.clamp(-$limit as $float, $limit as $float);
            let rounded = x.mul_add(LOG2_E as $float, ROUNDER);
            let k = rounded - ROUNDER;
            let r = k.mul_add(-$ln2[1] as $float, k.mul_add(-$ln2[0] as $float, x));
            // 2^k goes in as two factors, so that only the last can overflow or underflow.
            let k = (rounded.to_bits() as $int).wrapping_sub(ROUNDER.to_bits() as $int);
            let power = |k: $int| {
                let biased = k.wrapping_add(<$float>::MAX_EXP as $int - 1);
                <$float>::from_bits((biased << FRACTION_BITS) as _)
            };
            horner(r, &EXP_SERIES[..$terms]) * power(k >> 1) * power(k.wrapping_sub(k >> 1))
        }
    };
}

exp!(exp_f32, f32, i32, EXP_LIMIT_F32, LN2_F32, EXP_TERMS_F32);
exp!(exp_f64, f64, i64, EXP_LIMIT_F64, LN2_F64, EXP_TERMS_F64);
