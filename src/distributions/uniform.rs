//! Uniform values on the unit interval: `(top(bits) + raise) / 2^bits`, with no rounding.
//!
//! In f32 the word 0 gives 0 or, on the open interval, 2^-24.

use std::sync::Arc;

use bytemuck::cast_slice_mut;

use crate::{
    element::Dtype,
    error::Result,
    map::{
        device_map::{Cost, DeviceFunction, DeviceMap, kernel_file},
        format::Format,
        interface::{CheapMap, Map, SharedMap},
        of_normals::in_place,
        writer::{NarrowWords, Words, Writer},
    },
    math::tail::below,
    words::window::Window,
};

static FUNCTION: DeviceFunction = DeviceFunction {
    name: "Uniform",
    source: kernel_file!("distributions/uniform.h"),
    cost: Cost::Trivial,
};

/// `fma(word >> shift, scale, bias)`.
struct Uniform {
    format: Format,
    shift: u32,
    scale: f64,
    bias: f64,
}

/// In [0, 1), with every bit that the type holds.
pub fn half_open(format: Format) -> Result<SharedMap> {
    Ok(Uniform::shared(format, format.precision("uniform")?, 0.0))
}

/// In (0, 1). The half step takes the type's last bit.
pub fn open(format: Format) -> Result<SharedMap> {
    Ok(Uniform::shared(format, format.precision("uniform")? - 1, 0.5))
}

/// The vendors' (0, 1], raised by a share of a step. They take more bits than a float holds.
pub fn vendor(format: Format, raise: f64) -> Result<SharedMap> {
    format.precision("uniform")?;
    let bits = (8 * format.dtype.size() as u32).min(f64::MANTISSA_DIGITS);
    Ok(Uniform::shared(format, bits, raise))
}

impl Uniform {
    fn shared(format: Format, bits: u32, raise: f64) -> SharedMap {
        let bits = bits.min(format.word_bits());
        let scale = 1.0 / (1u64 << bits) as f64;
        Arc::new(Self { format, shift: format.word_bits() - bits, scale, bias: raise * scale })
    }

    /// The products are exact, so these equal a fused multiply-add.
    #[inline(always)]
    fn apply_narrow(&self, writer: Writer, words: impl NarrowWords, out: &mut [u8]) {
        if self.output() == Dtype::F64 {
            let (scale, bias, out) = (self.scale, self.bias, cast_slice_mut(out));
            return match bias == 0.0 {
                true => words.map_to(writer, out, |word| f64::from(word) * scale),
                false => words.map_to(writer, out, |word| f64::from(word) * scale + bias),
            };
        }
        let (scale, bias, out) = (self.scale as f32, self.bias as f32, cast_slice_mut(out));
        match self.shift & 31 {
            0 => words.map_to(writer, out, |word| word as f32 * scale + bias),
            // Below AVX-512 only a signed conversion is one instruction.
            shift if bias == 0.0 => {
                words.map_to(writer, out, |word| (word >> shift) as i32 as f32 * scale)
            }
            shift => words.map_to(writer, out, |word| (word >> shift) as i32 as f32 * scale + bias),
        }
    }
}

impl Map for Uniform {
    fn output(&self) -> Dtype {
        self.format.real()
    }

    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]) {
        let Self { format, shift, scale, bias } = *self;
        let of_wide = move |word: u64| (word >> (shift & 63)) as f64 * scale + bias;
        writer.level.run(
            #[inline(always)]
            || match format.wide {
                true => writer.map_wide(words, cast_slice_mut(out), of_wide),
                false => self.apply_narrow(writer, words.high, out),
            },
        );
    }

    fn apply_to_normals(&self, writer: Writer, values: &mut [u8]) -> bool {
        in_place!(writer, self.output(), values, |z: T| below(z).min(1.0 - T::EPSILON / 2.0));
        true
    }

    fn as_cheap(&self) -> Option<&dyn CheapMap> {
        (!self.format.wide).then_some(self)
    }

    fn on_device(&self) -> DeviceMap<'_> {
        let [scale, bias] = [self.scale, self.bias].map(|x| self.format.real_parameter(x));
        let parameters = [scale, bias, self.shift.into(), 0];
        DeviceMap { function: &FUNCTION, parameters, lookup: None }
    }
}

impl CheapMap for Uniform {
    fn apply_to_window(&self, writer: Writer, window: &Window, out: &mut [u8]) {
        writer.level.run(
            #[inline(always)]
            || self.apply_narrow(writer, window, out),
        );
    }
}
