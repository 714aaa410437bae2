//! The interval that a continuous distribution lies in, and the floats that lie in it.

use half::{bf16, f16};

use super::{format::Format, parameters::Number};
use crate::{
    element::{Dtype, sealed::Real},
    error::{Error, Result},
};

#[derive(Clone, Copy)]
pub struct Support {
    pub low: f64,
    pub high: f64,
    has_low: bool,
    has_high: bool,
}

/// The least and the greatest value of a type in a support. Neither is -0.
#[derive(Clone, Copy)]
pub struct Clamp {
    pub least: f64,
    pub greatest: f64,
}

impl Support {
    pub fn closed(low: f64, high: f64) -> Self {
        Self { low, high, has_low: true, has_high: true }
    }

    pub fn half_open(low: f64, high: f64) -> Self {
        Self { has_high: false, ..Self::closed(low, high) }
    }

    pub fn open(low: f64, high: f64) -> Self {
        Self { has_low: false, ..Self::half_open(low, high) }
    }

    /// Refuses a half that the first or last value overflows, if the clamp would hide that by
    /// holding it at the half's largest number.
    pub fn check_reach(self, format: Format, [first, last]: [f64; 2]) -> Result<()> {
        for (value, end) in [(first, self.low), (last, self.high)] {
            if end.is_finite() && round_up(value.abs(), format.dtype).is_infinite() {
                let (value, dtype) = (Number::Real(value), format.dtype);
                return Err(Error::invalid(format!(
                    "the values reach {value}, which is too large for {dtype}; use a wider type"
                )));
            }
        }
        Ok(())
    }

    /// For a format of floats. Clamping before a value is rounded to a half keeps it inside too.
    pub fn clamp(self, format: Format) -> Result<Clamp> {
        let Self { low, high, has_low, has_high } = self;
        let dtype = format.dtype;
        let least = round_up(if has_low { low } else { low.next_up() }, dtype) + 0.0;
        let greatest = 0.0 - round_up(if has_high { -high } else { (-high).next_up() }, dtype);
        if least <= greatest && least < f64::INFINITY && greatest > f64::NEG_INFINITY {
            return Ok(Clamp { least, greatest });
        }
        let (open, close) = (if has_low { '[' } else { '(' }, if has_high { ']' } else { ')' });
        let [low, high] = [low, high].map(Number::Real);
        Err(Error::invalid(format!("no {dtype} lies in {open}{low}, {high}{close}")))
    }
}

impl Clamp {
    /// The twin of `clamp` in kernels/map/value.h, except that NaN passes.
    #[inline(always)]
    pub fn apply<T: Real>(self, value: T) -> T {
        let (least, greatest) = (T::rounded(self.least), T::rounded(self.greatest));
        // Devices disagree on the greater of 0 and -0, and this sum is never -0.
        let value = value + T::rounded(0.0);
        let value = if value < least { least } else { value };
        if value > greatest { greatest } else { value }
    }
}

/// The least value of a float type that is not below `value`.
fn round_up(value: f64, dtype: Dtype) -> f64 {
    let single = value as f32;
    let single = if f64::from(single) < value { single.next_up() } else { single };
    // A half's bits are its sign and its size, so the next one up has a size of one more or less.
    let half = |nearest: u16, to_f32: fn(u16) -> f32| {
        let above = if single < 0.0 { nearest.wrapping_sub(1) } else { nearest + 1 };
        to_f32(if to_f32(nearest) < single { above } else { nearest })
    };
    match dtype {
        Dtype::F64 => value,
        Dtype::F16 => half(f16::from_f32(single).to_bits(), |x| f16::from_bits(x).into()).into(),
        Dtype::BF16 => half(bf16::from_f32(single).to_bits(), |x| bf16::from_bits(x).into()).into(),
        _ => single.into(),
    }
}
