//! `uniform(low, high)` and `uniform-open(low, high)`: `fma(u, high - low, low)`, clamped to the
//! interval, since the sum may round up to `high`.
//!
//! `uniform(10, 20)` turns `u = 1/4` into 12.5.

use std::sync::Arc;

use super::uniform;
use crate::{
    element::Dtype,
    error::{Error, Result},
    map::{
        device_map::{Cost, DeviceFunction, DeviceMap, kernel_file},
        format::Format,
        interface::{Map, SharedMap},
        law::{Family, Law, SharedLaw},
        of_normals::in_place,
        parameters::{Number, finite_width, reals},
        support::{Clamp, Support},
        writer::{Words, Writer},
    },
};

pub const HALF_OPEN: Family =
    Family { name: "uniform", parameters: &["low", "high"], new: new::<false> };
pub const OPEN: Family = Family { name: "uniform-open", new: new::<true>, ..HALF_OPEN };

const SOURCE: &str = kernel_file!("distributions/interval.h");
static HALF_OPEN_FUNCTION: DeviceFunction =
    DeviceFunction { name: "Interval<false>", source: SOURCE, cost: Cost::Trivial };
static OPEN_FUNCTION: DeviceFunction =
    DeviceFunction { name: "Interval<true>", source: SOURCE, cost: Cost::Trivial };

#[derive(Clone, Copy)]
struct Interval {
    low: f64,
    high: f64,
    is_open: bool,
}

fn new<const IS_OPEN: bool>(numbers: &[Number]) -> Result<SharedLaw> {
    let [low, high] = reals(numbers);
    if low == high && low.is_finite() {
        let value = Number::Real(low);
        return Err(Error::invalid(format!(
            "low must be below high; to fix an input at {value}, write constant({value})"
        )));
    }
    finite_width(low, high)?;
    Ok(Arc::new(Interval { low, high, is_open: IS_OPEN }))
}

impl Law for Interval {
    fn map(&self, format: Format) -> Result<SharedMap> {
        let Self { low, high, is_open } = *self;
        let unit = if is_open { uniform::open(format)? } else { uniform::half_open(format)? };
        if (low, high) == (0.0, 1.0) {
            return Ok(unit);
        }
        for (name, value) in [("low", low), ("high", high), ("high - low", high - low)] {
            format.check_finite(name, value)?;
        }
        let support =
            if is_open { Support::open(low, high) } else { Support::half_open(low, high) };
        let last_unit = 1.0 - 1.0 / (1u64 << format.precision("uniform")?) as f64;
        support.check_reach(format, [low, low + last_unit * (high - low)])?;
        Ok(Arc::new(Stretched { interval: *self, format, unit, clamp: support.clamp(format)? }))
    }
}

struct Stretched {
    interval: Interval,
    format: Format,
    unit: SharedMap,
    clamp: Clamp,
}

impl Stretched {
    fn stretch(&self, writer: Writer, values: &mut [u8]) {
        let (Interval { low, high, .. }, clamp) = (self.interval, self.clamp);
        let width = high - low;
        in_place!(writer, self.output(), values, |u: T| clamp
            .apply(u.mul_add(width as T, low as T)));
    }
}

impl Map for Stretched {
    fn output(&self) -> Dtype {
        self.format.real()
    }

    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]) {
        // The values are read again, so they should stay in the cache.
        self.unit.apply(Writer { is_streaming: false, ..writer }, words, out);
        self.stretch(writer, out);
    }

    fn apply_to_normals(&self, writer: Writer, values: &mut [u8]) -> bool {
        self.unit.apply_to_normals(writer, values);
        self.stretch(writer, values);
        true
    }

    fn on_device(&self) -> DeviceMap<'_> {
        let Interval { low, high, is_open } = self.interval;
        let parameters = [high - low, low, self.clamp.least, self.clamp.greatest];
        DeviceMap {
            function: if is_open { &OPEN_FUNCTION } else { &HALF_OPEN_FUNCTION },
            parameters: parameters.map(|x| self.format.real_parameter(x)),
            lookup: None,
        }
    }
}
