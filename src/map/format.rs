//! The type of the values, and the words that they come from.

use std::ops::RangeInclusive;

use half::{bf16, f16};

use crate::{
    element::Dtype,
    error::{Error, Result},
    recipe::width::Width,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub dtype: Dtype,
    /// Whether the map reads all 64 bits of a word, and not only the top 32.
    pub wide: bool,
}

impl Format {
    pub fn new(dtype: Dtype, width: Width) -> Self {
        Self { dtype, wide: width == Width::Bits64 && dtype.size() == 8 }
    }

    pub fn word_bits(self) -> u32 {
        if self.wide { 64 } else { 32 }
    }

    /// The type that floats are computed in. A half is an f32, rounded once.
    pub fn real(self) -> Dtype {
        if self.dtype.size() == 8 { Dtype::F64 } else { Dtype::F32 }
    }

    /// The bits of the type's significand. A type with none is refused for the distribution `name`.
    pub fn precision(self, name: &str) -> Result<u32> {
        self.dtype.precision().ok_or_else(|| self.wrong_type(name, "f16, bf16, f32 or f64"))
    }

    pub fn wrong_type(self, name: &str, types: &str) -> Error {
        Error::invalid(format!("{name} values are {types}, not {}", self.dtype))
    }

    /// Refuses a type that cannot hold each of a discrete distribution's values exactly.
    pub fn check_holds(self, values: RangeInclusive<i64>) -> Result<()> {
        let (held, (first, last)) = (self.dtype.whole_numbers(), values.into_inner());
        if held.contains(&first) && held.contains(&last) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the values run from {first} to {last}, but {} holds every whole number only from {} \
             to {}",
            self.dtype,
            held.start(),
            held.end()
        )))
    }

    /// Refuses a parameter that is not finite in the type that it is computed in.
    pub fn check_finite(self, name: &str, value: f64) -> Result<()> {
        if !value.is_finite() {
            return Err(Error::invalid(format!("{name} must be finite, not {value}")));
        }
        if self.real() == Dtype::F32 && (value as f32).is_infinite() {
            let dtype = self.dtype;
            return Err(Error::invalid(format!(
                "{name} {value:e} is too large for {dtype}; use f64"
            )));
        }
        Ok(())
    }

    /// Refuses a distribution with this median, if half of its values would be infinite.
    pub fn check_median(self, median: f64) -> Result<()> {
        let is_infinite = match self.dtype {
            Dtype::F16 => f16::from_f32(median as f32).is_infinite(),
            Dtype::BF16 => bf16::from_f32(median as f32).is_infinite(),
            Dtype::F32 => (median as f32).is_infinite(),
            _ => median.is_infinite(),
        };
        if !is_infinite {
            return Ok(());
        }
        Err(Error::invalid(format!("the median, {median:e}, is too large for {}", self.dtype)))
    }

    /// A float as a kernel's `Parameters::real` reads it.
    pub fn real_parameter(self, value: f64) -> u64 {
        if self.real() == Dtype::F64 { value.to_bits() } else { (value as f32).to_bits().into() }
    }
}
