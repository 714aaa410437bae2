//! `categorical(weight, ...)`: the index `k`, from 0, with the probability `weight[k] / sum(weight)`.
//! `categorical(1, 3)` gives 0 for the first quarter of the words, and 1 for the rest.
//!
//! The steps can crowd together anywhere, so the quantile is a binary search: it counts the
//! categories whose last word is below the word.

use std::{ops::RangeInclusive, sync::Arc};

use bytemuck::{cast_slice, cast_slice_mut, pod_collect_to_vec};

use crate::{
    element::Dtype,
    error::{Error, Result},
    map::{
        device_map::{Cost, DeviceFunction, DeviceMap, Lookup, kernel_file},
        format::Format,
        interface::{Map, SharedMap},
        law::{Family, Law, MORE, SharedLaw},
        parameters::{Number, require},
        writer::{BATCH, Words, Writer},
    },
};

pub const FAMILY: Family = Family { name: "categorical", parameters: &["weight", MORE], new };

/// A sum of this many errs by less than 2^-33 of itself, which is half a word.
const MAX_CATEGORIES: usize = 1 << 20;

static FUNCTION: DeviceFunction = DeviceFunction {
    name: "Categories<false>",
    source: kernel_file!("distributions/categorical.h"),
    cost: Cost::Polynomial,
};

#[derive(Clone)]
pub struct Categorical {
    /// The categories of the first word and of the last.
    first: u32,
    last: u32,
    /// The last word of each category from `first`, as `u32`, and then `u32::MAX` up to a count of
    /// 2^`depth`.
    last_words: Arc<Lookup>,
    depth: u32,
}

fn new(numbers: &[Number]) -> Result<SharedLaw> {
    Ok(Arc::new(Categorical::new(numbers.iter().map(|number| number.real()))?))
}

impl Categorical {
    pub fn new(weights: impl ExactSizeIterator<Item = f64> + Clone) -> Result<Self> {
        if weights.len() > MAX_CATEGORIES {
            return Err(Error::invalid(format!(
                "there may be 2^20 categories, not {}",
                weights.len()
            )));
        }
        let mut largest = 0f64;
        for weight in weights.clone() {
            let is_valid = weight >= 0.0 && weight.is_finite();
            largest = largest.max(require("a weight", weight, is_valid, "finite and 0 or more")?);
        }
        if largest == 0.0 {
            return Err(Error::invalid("at least one weight must be above 0"));
        }
        // As shares of the largest, the weights cannot overflow.
        let add = |sum: &mut f64, weight: f64| {
            *sum += weight / largest;
            Some(*sum)
        };
        let sums: Vec<f64> = weights.scan(0.0, add).collect();
        // How many words' centres lie at or below each category's CDF.
        let words = |sum: &f64| (sum / sums[sums.len() - 1] * (1u64 << 32) as f64 + 0.5) as u64;
        let counts: Vec<u64> = sums.iter().map(words).collect();
        let first = counts.partition_point(|&count| count == 0);
        let last = counts.partition_point(|&count| count < 1 << 32);

        let mut last_words: Vec<u32> = counts[first..last].iter().map(|n| (n - 1) as u32).collect();
        last_words.resize((last - first + 1).next_power_of_two().max(2), u32::MAX);
        Ok(Self {
            first: first as u32,
            last: last as u32,
            depth: last_words.len().ilog2(),
            last_words: Arc::new(Lookup::new(pod_collect_to_vec(&last_words), 0)),
        })
    }

    /// The categories from the first word's to the last one's.
    pub fn reached(&self) -> RangeInclusive<u32> {
        self.first..=self.last
    }

    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn last_words(&self) -> &[u32] {
        cast_slice(&self.last_words.words)
    }

    /// How many of those each word has passed. The searches take each step together, so that none waits
    /// for its own loads.
    pub fn search(&self, words: &[u32], out: &mut [u32]) {
        let last_words = self.last_words();
        out.fill(0);
        for bit in (0..self.depth).rev() {
            for (passed, &word) in out.iter_mut().zip(words) {
                let probe = *passed + (1 << bit) - 1;
                *passed += u32::from(last_words[probe as usize] < word) << bit;
            }
        }
    }
}

impl Law for Categorical {
    fn map(&self, format: Format) -> Result<SharedMap> {
        format.check_holds(self.first.into()..=self.last.into())?;
        Ok(Arc::new(self.clone()))
    }

    fn least_table_bytes(&self, _: Format) -> usize {
        self.last_words.bytes()
    }

    fn is_discrete(&self) -> bool {
        true
    }
}

impl Map for Categorical {
    fn output(&self) -> Dtype {
        Dtype::U32
    }

    fn apply(&self, _: Writer, words: Words, out: &mut [u8]) {
        for (out, words) in cast_slice_mut(out).chunks_mut(BATCH).zip(words.high.chunks(BATCH)) {
            self.search(words, out);
            out.iter_mut().for_each(|passed| *passed += self.first);
        }
    }

    fn on_device(&self) -> DeviceMap<'_> {
        let parameters = [self.first, self.depth, 0, 0].map(u64::from);
        DeviceMap { function: &FUNCTION, parameters, lookup: Some(&self.last_words) }
    }
}
