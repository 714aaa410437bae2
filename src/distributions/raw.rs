//! `raw`: the top bits of the word, as an unsigned integer. The word 0xc0000000 is 0xc0 as a `u8`.

use std::sync::Arc;

use bytemuck::cast_slice_mut;

use crate::{
    element::Dtype,
    error::{Error, Result},
    map::{
        device_map::{Cost, DeviceFunction, DeviceMap, kernel_file},
        format::Format,
        interface::{CheapMap, Map, SharedMap},
        writer::{NarrowWords, Words, Writer, each},
    },
    words::window::Window,
};

static FUNCTION: DeviceFunction = DeviceFunction {
    name: "Raw",
    source: kernel_file!("distributions/raw.h"),
    cost: Cost::Trivial,
};

struct Raw(Dtype);

pub fn map(format: Format) -> Result<SharedMap> {
    match format.dtype {
        Dtype::U64 if !format.wide => {
            Err(Error::invalid("raw u64 values need a sequence of 64 bits, not 32"))
        }
        Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 => Ok(Arc::new(Raw(format.dtype))),
        _ => Err(format.wrong_type("raw", "u8, u16, u32 or u64")),
    }
}

impl Map for Raw {
    fn output(&self) -> Dtype {
        self.0
    }

    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]) {
        writer.level.run(
            #[inline(always)]
            || match self.0 {
                Dtype::U8 => each(words.high, out, |word| (word >> 24) as u8),
                Dtype::U16 => each(words.high, cast_slice_mut(out), |word| (word >> 16) as u16),
                Dtype::U32 => words.high.map_to(writer, cast_slice_mut(out), |word| word),
                _ => writer.map_wide(words, cast_slice_mut(out), |word| word),
            },
        );
    }

    fn as_cheap(&self) -> Option<&dyn CheapMap> {
        (self.0 == Dtype::U32).then_some(self)
    }

    fn on_device(&self) -> DeviceMap<'_> {
        DeviceMap { function: &FUNCTION, parameters: [0; 4], lookup: None }
    }
}

impl CheapMap for Raw {
    fn apply_to_window(&self, writer: Writer, window: &Window, out: &mut [u8]) {
        writer.level.run(
            #[inline(always)]
            || window.map_to(writer, cast_slice_mut(out), |word| word),
        );
    }
}
