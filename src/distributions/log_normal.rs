//! `log-normal(mean, stddev)`: `exp` of the normal value with those parameters, which are therefore
//! the moments of the logarithm.
//!
//! `log-normal(0, 1)` has the median 1 and the mean `exp(1/2)`, or 1.649.

use std::sync::Arc;

use bytemuck::cast_slice_mut;

use super::normal::Normal;
use crate::{
    element::Dtype,
    error::{Error, Result},
    map::{
        device_map::{Cost, DeviceFunction, DeviceMap, kernel_file},
        format::Format,
        interface::{Map, SharedMap},
        writer::{Words, Writer},
    },
    math::exp::{exp_f32, exp_f64},
};

/// No word's normal quantile is this large.
const QUANTILE_BOUND: f64 = 9.2;
/// Up to this size of argument, `exp` neither overflows nor is subnormal, even in f32.
const MODERATE_EXPONENT: f64 = 86.0;

const SOURCE: &str = kernel_file!("distributions/log_normal.h");
static GUARDED: DeviceFunction =
    DeviceFunction { name: "LogNormal<false>", source: SOURCE, cost: Cost::Exponential };
static MODERATE: DeviceFunction =
    DeviceFunction { name: "LogNormal<true>", source: SOURCE, cost: Cost::Exponential };

struct LogNormal(Normal);

pub fn map(format: Format, mean: f64, stddev: f64) -> Result<SharedMap> {
    Ok(Arc::new(LogNormal(Normal::new(format, "log-normal", mean, stddev)?)))
}

/// The usual cause of a median that overflows is that the value's own moments were given.
pub fn check_median(format: Format, mean: f64, stddev: f64) -> Result<()> {
    format.check_median(exp_f64(mean)).map_err(|_| {
        let variance = libm::log1p((stddev / mean).powi(2));
        let (log_mean, log_stddev) = (libm::log(mean) - variance / 2.0, variance.sqrt());
        Error::invalid(format!(
            "the median, exp({mean}), is too large for {}; the parameters are the mean and stddev \
             of the logarithm, so for a value with the mean {mean} and stddev {stddev}, give \
             {log_mean:.6} and {log_stddev:.6}",
            format.dtype
        ))
    })
}

impl Map for LogNormal {
    fn output(&self) -> Dtype {
        self.0.output()
    }

    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]) {
        self.0.apply(writer, words, out);
        exponentiate(writer, self.output(), out);
    }

    fn apply_to_normals(&self, writer: Writer, values: &mut [u8]) -> bool {
        self.0.apply_to_normals(writer, values);
        exponentiate(writer, self.output(), values);
        true
    }

    fn on_device(&self) -> DeviceMap<'_> {
        let largest = self.0.mean.abs() + QUANTILE_BOUND * self.0.stddev.abs();
        let function = if largest < MODERATE_EXPONENT { &MODERATE } else { &GUARDED };
        DeviceMap { function, ..self.0.on_device() }
    }
}

/// Replaces f32 or f64 values by their exponentials.
pub fn exponentiate(writer: Writer, dtype: Dtype, values: &mut [u8]) {
    writer.level.run(
        #[inline(always)]
        || {
            if dtype == Dtype::F64 {
                for value in cast_slice_mut(values) {
                    *value = exp_f64(*value);
                }
            } else {
                for value in cast_slice_mut(values) {
                    *value = exp_f32(*value);
                }
            }
        },
    );
}
