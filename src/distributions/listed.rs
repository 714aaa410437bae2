//! Values that are listed, each with its weight: `constant(value)`, and any discrete distribution of a user's.
//!
//! The value is that of the exact quantile's category, so with the values 5 and 9 and the weights 1 and 3,
//! the first quarter of the words give 5.

use std::sync::Arc;

use bytemuck::{Pod, cast_slice_mut, pod_collect_to_vec};

use super::categorical::Categorical;
use crate::{
    element::Dtype,
    error::{Error, Result},
    map::{
        device_map::{Cost, DeviceFunction, DeviceMap, Lookup, kernel_file},
        format::Format,
        interface::{Map, SharedMap},
        law::{Family, Law, SharedLaw},
        parameters::{Number, finite},
        writer::{BATCH, Words, Writer},
    },
};

pub const CONSTANT: Family = Family { name: "constant", parameters: &["value"], new: constant };

static FUNCTION: DeviceFunction = DeviceFunction {
    name: "Categories<true>",
    source: kernel_file!("distributions/categorical.h"),
    cost: Cost::Polynomial,
};

/// Every whole number up to this is an f64.
const LARGEST_WHOLE: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

pub struct Listed {
    categories: Categorical,
    /// Those that the words reach, in rising order.
    values: Vec<f64>,
    is_whole: bool,
}

fn constant(numbers: &[Number]) -> Result<SharedLaw> {
    Ok(Arc::new(Listed::new(&[numbers[0].real()], &[1.0])?))
}

impl Listed {
    pub fn new(values: &[f64], weights: &[f64]) -> Result<Self> {
        if values.len() != weights.len() {
            return Err(Error::invalid(format!(
                "there are {} values, but {} weights",
                values.len(),
                weights.len()
            )));
        }
        let pairs = values
            .iter()
            .zip(weights)
            .map(|(&value, &weight)| Ok((finite("a value", value)?, weight)));
        let mut pairs = pairs.collect::<Result<Vec<_>>>()?;
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let categories = Categorical::new(pairs.iter().map(|pair| pair.1))?;
        let values =
            Vec::from_iter(categories.reached().map(|category| pairs[category as usize].0));
        let is_whole =
            values.iter().all(|value| value.fract() == 0.0 && value.abs() < LARGEST_WHOLE);
        Ok(Self { categories, values, is_whole })
    }
}

impl Law for Listed {
    fn map(&self, format: Format) -> Result<SharedMap> {
        let (first, last) = (self.values[0], self.values[self.values.len() - 1]);
        let is_float = format.dtype.precision().is_some();
        // A constant is a parameter, which a float rounds as it does any other.
        if self.is_whole && !(is_float && first == last) {
            format.check_holds(first as i64..=last as i64)?;
        } else if !is_float {
            return Err(format.wrong_type("these", "f16, bf16, f32 or f64"));
        } else if let Some(value) =
            [first, last].into_iter().find(|&end| format.check_median(end).is_err())
        {
            return Err(Error::invalid(format!(
                "{} is too large for {}",
                Number::Real(value),
                format.dtype
            )));
        }
        // Each takes 8 bytes, of which a kernel reads the first that its type has.
        let bits = |&value: &f64| {
            if is_float { format.real_parameter(value) } else { value as i64 as u64 }
        };
        let mut words: Vec<u64> = pod_collect_to_vec(self.categories.last_words());
        let first_value = words.len();
        words.extend(self.values.iter().map(bits));
        let output = if is_float { format.real() } else { Dtype::I64 };
        Ok(Arc::new(Values {
            categories: self.categories.clone(),
            table: Lookup::new(words, 0),
            first_value,
            output,
        }))
    }

    fn least_table_bytes(&self, _: Format) -> usize {
        size_of_val(&self.values[..])
    }

    fn is_discrete(&self) -> bool {
        self.is_whole
    }
}

struct Values {
    categories: Categorical,
    /// The categories' last words, and then their values' bits.
    table: Lookup,
    first_value: usize,
    output: Dtype,
}

impl Values {
    fn look_up<T: Pod>(&self, words: &[u32], out: &mut [T], of_bits: impl Fn(u64) -> T) {
        let (values, mut passed) = (&self.table.words[self.first_value..], [0; BATCH]);
        for (out, words) in out.chunks_mut(BATCH).zip(words.chunks(BATCH)) {
            self.categories.search(words, &mut passed[..out.len()]);
            out.iter_mut()
                .zip(&passed)
                .for_each(|(value, &passed)| *value = of_bits(values[passed as usize]));
        }
    }
}

impl Map for Values {
    fn output(&self) -> Dtype {
        self.output
    }

    fn apply(&self, _: Writer, words: Words, out: &mut [u8]) {
        match self.output.size() {
            4 => self.look_up(words.high, cast_slice_mut(out), |bits| bits as u32),
            _ => self.look_up(words.high, cast_slice_mut(out), |bits| bits),
        }
    }

    fn on_device(&self) -> DeviceMap<'_> {
        let parameters = [self.first_value as u64, self.categories.depth().into(), 0, 0];
        DeviceMap { function: &FUNCTION, parameters, lookup: Some(&self.table) }
    }
}
