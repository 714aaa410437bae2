//! `integers(low, high)`: `low + floor(top(32) * (high - low) / 2^32)`, so `high` is left out.
//!
//! `integers(1, 7)` is a die: the first sixth of the words give 1.

use std::sync::Arc;

use bytemuck::cast_slice_mut;

use crate::{
    element::Dtype,
    error::{Error, Result},
    map::{
        device_map::{Cost, DeviceFunction, DeviceMap, kernel_file},
        format::Format,
        interface::{Map, SharedMap},
        law::{Family, Law, SharedLaw},
        parameters::Number,
        writer::{Words, Writer, each},
    },
};

pub const FAMILY: Family = Family { name: "integers", parameters: &["low", "high"], new };

static FUNCTION: DeviceFunction = DeviceFunction {
    name: "Integers",
    source: kernel_file!("distributions/integers.h"),
    cost: Cost::Lookup,
};

#[derive(Clone, Copy)]
struct Integers {
    low: i64,
    /// The count of values less 1, since the count may be 2^32.
    last: u32,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    let (low, high) = (numbers[0].whole("low")?, numbers[1].whole("high")?);
    let count = i128::from(high) - i128::from(low);
    let last = u32::try_from(count - 1).map_err(|_| {
        Error::invalid(format!("high - low must be from 1 to 2^32, not {count}; high is excluded"))
    })?;
    Ok(Arc::new(Integers { low, last }))
}

impl Law for Integers {
    fn map(&self, format: Format) -> Result<SharedMap> {
        format.check_holds(self.low..=self.low + i64::from(self.last))?;
        Ok(Arc::new(*self))
    }

    fn is_discrete(&self) -> bool {
        true
    }
}

impl Map for Integers {
    fn output(&self) -> Dtype {
        Dtype::I64
    }

    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]) {
        let Self { low, last } = *self;
        let value = move |word: u32| {
            let word = u64::from(word);
            low + ((word * u64::from(last) + word) >> 32) as i64
        };
        writer.level.run(
            #[inline(always)]
            || each(words.high, cast_slice_mut(out), value),
        );
    }

    fn on_device(&self) -> DeviceMap<'_> {
        let parameters = [self.low as u64, self.last.into(), 0, 0];
        DeviceMap { function: &FUNCTION, parameters, lookup: None }
    }
}
