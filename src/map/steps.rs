//! The exact quantile of a discrete distribution with one peak, by one table read and one
//! comparison.
//!
//! Words fall into buckets that are spaced like floats from both ends of the range, so finely that
//! the quantile steps at most once within a bucket. If it steps from 7 to 8 after the word 1,000,
//! that bucket's entry is `[1000, 7]`.

use std::ops::RangeInclusive;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{
    device_map::{Cost, DeviceFunction, DeviceMap, Lookup, kernel_file},
    interface::Map,
    writer::{BATCH, Words, Writer, each, gather},
};
use crate::{element::Dtype, math::fold};

static FUNCTION: DeviceFunction =
    DeviceFunction { name: "Steps", source: kernel_file!("map/steps.h"), cost: Cost::Lookup };

pub struct Steps {
    buckets: Buckets,
    /// For each bucket, two `u32`: the last word before its step, and the quantile up to that word.
    entries: Lookup,
    values: RangeInclusive<i64>,
}

/// The map from a word to its bucket. It never falls as the word rises.
#[derive(Clone, Copy, Debug)]
struct Buckets {
    /// Added to the folded word, so that no bucket is narrower than a word.
    floor: u32,
    /// The fraction bits that a bucket ignores.
    shift: u32,
    /// The leading bits of the first float beyond the centre.
    end: u32,
    /// The number of buckets on each side.
    half: u32,
}

impl Buckets {
    fn with_octave_bits(bits: u32) -> Self {
        let (floor, shift) = (1 << bits, f32::MANTISSA_DIGITS - 1 - bits);
        let leading = |folded: u32| ((folded + floor) as f32).to_bits() >> shift;
        let end = leading(u32::MAX >> 1) + 1;
        Self { floor, shift, end, half: end - leading(0) }
    }

    fn count(&self) -> usize {
        2 * self.half as usize
    }

    #[inline(always)]
    fn index(&self, word: u32) -> u32 {
        let (folded, upper) = fold(word);
        let leading = (folded.wrapping_add(self.floor) as f32).to_bits() >> (self.shift & 31);
        self.half.wrapping_add(leading.wrapping_sub(self.end) ^ upper)
    }
}

/// Where a bucket's entry lies. Unscrambled words come a power of two apart, and so do their buckets.
/// Without these gaps, a warp's reads would all meet in one bank of the GPU's cache.
#[inline(always)]
fn position(bucket: u32) -> u32 {
    bucket.wrapping_add(bucket.wrapping_mul(17) >> 8)
}

impl Steps {
    /// `masses` are the probabilities of the values from `first` on, and peak at the value `mode`.
    pub fn new(first: u32, masses: &[f64], mode: u32) -> Self {
        let (first_value, last_words) = last_words(first, masses, (mode - first) as usize);
        let mut bits = 0;
        // Ends by 17 bits: a bucket is then narrower than any step of the largest lambda.
        let buckets = loop {
            let buckets = Buckets::with_octave_bits(bits);
            let crowded = |pair: &[u32]| buckets.index(pair[0]) == buckets.index(pair[1] + 1);
            if !last_words.windows(2).any(crowded) {
                break buckets;
            }
            bits += 1;
        };
        let mut pending = last_words.iter().map(|&word| (word, buckets.index(word))).peekable();
        let mut value = first_value;
        let mut words = vec![0; position(buckets.count() as u32) as usize];
        for bucket in 0..buckets.count() as u32 {
            let entry = [pending.peek().map_or(u32::MAX, |step| step.0), value];
            while pending.next_if(|step| step.1 == bucket).is_some() {
                value += 1;
            }
            words[position(bucket) as usize] = bytemuck::cast(entry);
        }
        let busiest_byte = position(buckets.half) as usize * size_of::<u64>();
        let values = first_value.into()..=i64::from(first_value) + last_words.len() as i64;
        Self { buckets, entries: Lookup::new(words, busiest_byte), values }
    }

    /// From the quantile of the first word to that of the last.
    pub fn values(&self) -> RangeInclusive<i64> {
        self.values.clone()
    }

    pub fn bytes(&self) -> usize {
        self.entries.bytes()
    }

    #[inline(always)]
    fn quantiles(&self, words: &[u32], out: &mut [u32]) {
        let (buckets, table) = (self.buckets, cast_slice::<_, [u32; 2]>(&self.entries.words));
        let mut entries = [[0; 2]; BATCH];
        for (out, words) in out.chunks_mut(BATCH).zip(words.chunks(BATCH)) {
            // The output holds each entry's position until its value replaces that.
            each(words, out, |word| position(buckets.index(word)));
            // SAFETY: the table has an entry for each bucket.
            unsafe { gather(table, out, &mut entries) };
            for ((value, &word), &[last_word, before]) in out.iter_mut().zip(words).zip(&entries) {
                *value = before.wrapping_add(u32::from(word > last_word));
            }
        }
    }
}

impl Map for Steps {
    fn output(&self) -> Dtype {
        Dtype::U32
    }

    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]) {
        writer.level.run(
            #[inline(always)]
            || self.quantiles(words.high, cast_slice_mut(out)),
        );
    }

    fn on_device(&self) -> DeviceMap<'_> {
        let Buckets { floor, shift, end, half } = self.buckets;
        let parameters = [floor, shift, end, half].map(u64::from);
        DeviceMap { function: &FUNCTION, parameters, lookup: Some(&self.entries) }
    }
}

/// The first value with a probability that matters, and the probabilities from it on. They come
/// from each one's ratio to its neighbour nearer the mode, so no platform's `lgamma` has a say.
pub fn masses_around(
    mode: u32,
    downwards: impl Iterator<Item = f64>,
    upwards: impl Iterator<Item = f64>,
) -> (u32, Vec<f64>) {
    const NEGLIGIBLE: f64 = 1e-20;
    let multiply = |mass: &mut f64, ratio: f64| {
        *mass *= ratio;
        (*mass > NEGLIGIBLE).then_some(*mass)
    };
    let mut masses: Vec<f64> = downwards.scan(1.0, multiply).collect();
    let first = mode - masses.len() as u32;
    masses.reverse();
    masses.push(1.0);
    masses.extend(upwards.scan(1.0, multiply));
    let total: f64 = masses.iter().sum();
    masses.iter_mut().for_each(|mass| *mass /= total);
    (first, masses)
}

/// The quantile of word 0, and the last word of it and of each later value but the greatest.
fn last_words(first: u32, masses: &[f64], mode: usize) -> (u32, Vec<u32>) {
    // How many cell centres lie in a tail. Each is summed from its small end.
    let centres = |tail: &mut f64, mass: &f64| {
        *tail += mass;
        Some((*tail * (1u64 << 32) as f64 + 0.5) as u64)
    };
    let mut counts: Vec<u64> = masses[..mode].iter().scan(0.0, centres).collect();
    counts.extend(masses[mode + 1..].iter().rev().scan(0.0, centres).map(|n| (1 << 32) - n));
    counts[mode..].reverse();
    let unreached = counts.iter().take_while(|&&count| count == 0).count();
    let reached = counts[unreached..].iter().take_while(|&&count| count < 1 << 32);
    (first + unreached as u32, reached.map(|count| (count - 1) as u32).collect())
}
