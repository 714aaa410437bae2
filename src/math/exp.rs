//! `exp` within 2 ulp, for arguments that are not NaN.

use super::horners;
use crate::constants::*;

macro_rules! exp {
    ($name:ident, $each:ident, $float:ty, $int:ty, $limit:expr, $ln2:expr, $terms:expr) => {
        #[inline(always)]
        pub fn $name(x: $float) -> $float {
            $each([x])[0]
        }

        #[inline(always)]
        pub fn $each<const N: usize>(mut x: [$float; N]) -> [$float; N] {
            const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
            // Adding this rounds to an integer, and leaves it in the low bits.
            const ROUNDER: $float = (3u64 << (FRACTION_BITS - 1)) as $float;
            let mut rounded = x;
            for lane in 0..N {
                let own = x[lane].clamp(-$limit as $float, $limit as $float);
                rounded[lane] = own.mul_add(LOG2_E as $float, ROUNDER);
                let k = rounded[lane] - ROUNDER;
                x[lane] = k.mul_add(-$ln2[1] as $float, k.mul_add(-$ln2[0] as $float, own));
            }
            let mut values = horners(&x, &EXP_SERIES[..$terms]);
            let power = |k: $int| {
                let biased = k.wrapping_add(<$float>::MAX_EXP as $int - 1);
                <$float>::from_bits((biased << FRACTION_BITS) as _)
            };
            for lane in 0..N {
                // 2^k goes in as two factors, so that only the last can overflow or underflow.
                let k = (rounded[lane].to_bits() as $int).wrapping_sub(ROUNDER.to_bits() as $int);
                values[lane] = values[lane] * power(k >> 1) * power(k.wrapping_sub(k >> 1));
            }
            values
        }
    };
}

exp!(exp_f32, exps_f32, f32, i32, EXP_LIMIT_F32, LN2_F32, EXP_TERMS_F32);
exp!(exp_f64, exps_f64, f64, i64, EXP_LIMIT_F64, LN2_F64, EXP_TERMS_F64);
