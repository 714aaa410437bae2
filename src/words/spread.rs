//! Lays words out in the lanes of a block.
//!
//! An aligned block of 2^k points differs from the next by one word a dimension, so a step is
//! one XOR over the block. Point-major blocks hold every dimension, and dimension-major ones hold
//! one; either way the block is a flat run of lanes, however few the dimensions.

use std::ops::Range;

use super::plane::Plane;
use crate::simd::line::{LINE_BYTES, Line};

/// The lanes of one pass of a vectorised loop, at the widest level.
pub const GROUP: usize = 64;

/// How a plane's words, one a dimension, spread over the lanes of a block.
pub trait Spread: Default {
    /// Writes the block of `2^log_points` points from the aligned `index`.
    fn start(&mut self, plane: Plane, index: u64, log_points: u32, block: &mut [u32]);

    /// Moves the block on to the next one, which starts at `index`.
    fn advance(&mut self, plane: Plane, index: u64, log_points: u32, block: &mut [u32]);

    /// After how many of a block's `lanes` the Owen keys repeat.
    fn key_period(plane: Plane, lanes: usize) -> usize;

    /// The Owen keys of each of the first `lanes`.
    fn keys<'a>(&'a mut self, plane: Plane<'a>, lanes: usize) -> impl Fn(usize) -> [u32; 4] + 'a;
}

/// One dimension, the same in every lane.
#[derive(Default)]
pub struct Single;

impl Single {
    /// What flipping one bit of the index does to a word.
    #[inline(always)]
    fn toggle(plane: Plane, bit: u32) -> u32 {
        plane.vector(bit)[0] ^ bit.checked_sub(1).map_or(0, |below| plane.vector(below)[0])
    }

    #[inline(always)]
    fn double(plane: Plane, bits: Range<u32>, block: &mut [u32]) {
        for bit in bits {
            let toggle = Self::toggle(plane, bit);
            let (done, next) = block.split_at_mut(1 << bit);
            for (word, earlier) in next.iter_mut().zip(done) {
                *word = *earlier ^ toggle;
            }
        }
    }
}

impl Spread for Single {
    #[inline(always)]
    fn start(&mut self, plane: Plane, index: u64, log_points: u32, block: &mut [u32]) {
        plane.seek(index, &mut block[..1]);
        let Some(head) = block.first_chunk_mut::<64>() else {
            return Self::double(plane, 0..log_points, block);
        };
        // Short doublings would each wait for the last one's stores.
        let mut toggles = [0; 6];
        for (toggle, bit) in toggles.iter_mut().zip(0..) {
            *toggle = Self::toggle(plane, bit);
        }
        let first = head[0];
        for (word, point) in head.iter_mut().zip(0u32..) {
            let pick = |bit: usize| toggles[bit] & (point >> bit & 1).wrapping_neg();
            *word = first ^ pick(0) ^ pick(1) ^ pick(2) ^ pick(3) ^ pick(4) ^ pick(5);
        }
        Self::double(plane, 6..log_points, block);
    }

    #[inline(always)]
    fn advance(&mut self, plane: Plane, index: u64, log_points: u32, block: &mut [u32]) {
        let below = log_points.checked_sub(1).map_or(0, |bit| plane.vector(bit)[0]);
        let step = plane.vector(plane.flipped_bit(index))[0] ^ below;
        block.iter_mut().for_each(|word| *word ^= step);
    }

    #[inline(always)]
    fn key_period(_: Plane, lanes: usize) -> usize {
        lanes
    }

    #[inline(always)]
    fn keys<'a>(&'a mut self, plane: Plane<'a>, _: usize) -> impl Fn(usize) -> [u32; 4] + 'a {
        let keys = plane.keys().map(|row| row[0]);
        move |_| keys
    }
}

/// Every dimension in turn. A block of one point reads the table's own rows; for more, rows are
/// repeated to whole vectors when first needed.
#[derive(Default)]
pub struct Interleaved {
    steps: Vec<Lanes>,
    keys: Lanes,
}

impl Interleaved {
    /// Fills `lanes` with repeats of the XOR of two vectors.
    #[inline(always)]
    fn repeat_step(plane: Plane, bit: u32, below: Option<u32>, lanes: &mut [u32]) {
        let vector = plane.vector(bit);
        lanes[..vector.len()].copy_from_slice(vector);
        if let Some(below) = below {
            xor(lanes, plane.vector(below));
        }
        repeat(lanes, vector.len());
    }

    /// How far to repeat a row: to a multiple of `unit`, a power of two, or to all of `lanes`.
    #[inline(always)]
    fn period(dimensions: usize, unit: usize, lanes: usize) -> usize {
        lanes.min(dimensions * (unit >> dimensions.trailing_zeros()).max(1))
    }
}

impl Spread for Interleaved {
    #[inline(always)]
    fn start(&mut self, plane: Plane, index: u64, log_points: u32, block: &mut [u32]) {
        let dimensions = block.len() >> log_points;
        plane.seek(index, &mut block[..dimensions]);
        for bit in 0..log_points {
            let (done, next) = block[..dimensions << (bit + 1)].split_at_mut(dimensions << bit);
            let (step, later) = next.split_at_mut(Self::period(dimensions, GROUP, done.len()));
            Self::repeat_step(plane, bit, bit.checked_sub(1), step);
            later.copy_from_slice(&done[step.len()..]);
            xor_repeated(later, step);
            xor(step, done);
        }
    }

    #[inline(always)]
    fn advance(&mut self, plane: Plane, index: u64, log_points: u32, block: &mut [u32]) {
        let bit = plane.flipped_bit(index);
        if log_points == 0 {
            return xor(block, plane.vector(bit));
        }
        let level = (bit - log_points) as usize;
        if self.steps.len() <= level {
            self.steps.resize_with(level + 8, Lanes::default);
        }
        let (step, period) =
            (&mut self.steps[level], Self::period(block.len() >> log_points, GROUP, block.len()));
        if step.is_empty() {
            Self::repeat_step(plane, bit, Some(log_points - 1), step.sized(period));
        }
        xor_repeated(block, step.sized(period));
    }

    /// Keys for a whole block would crowd it out of the first cache.
    #[inline(always)]
    fn key_period(plane: Plane, lanes: usize) -> usize {
        Self::period(plane.vector(0).len(), 4 * GROUP, lanes)
    }

    #[inline(always)]
    fn keys<'a>(&'a mut self, plane: Plane<'a>, lanes: usize) -> impl Fn(usize) -> [u32; 4] + 'a {
        let mut rows = plane.keys();
        if rows[0].len() < lanes {
            let is_new = self.keys.is_empty();
            for (row, repeats) in rows.iter_mut().zip(self.keys.sized(4 * lanes).chunks_mut(lanes))
            {
                if is_new {
                    repeats[..row.len()].copy_from_slice(row);
                    repeat(repeats, row.len());
                }
                *row = repeats;
            }
        }
        let [a, b, c, d] = rows;
        let (a, b, c, d) = (&a[..lanes], &b[..lanes], &c[..lanes], &d[..lanes]);
        move |lane| [a[lane], b[lane], c[lane], d[lane]]
    }
}

#[inline(always)]
fn xor(words: &mut [u32], others: &[u32]) {
    for (word, other) in words.iter_mut().zip(others) {
        *word ^= other;
    }
}

#[inline(always)]
fn xor_repeated(words: &mut [u32], pattern: &[u32]) {
    // One group stays in registers.
    if let Ok(&group) = <&[u32; GROUP]>::try_from(pattern) {
        for words in words.as_chunks_mut::<GROUP>().0 {
            xor(words, &group);
        }
        return;
    }
    for words in words.chunks_exact_mut(pattern.len()) {
        xor(words, pattern);
    }
}

/// Repeats the first `period` lanes to the end, a power of two times as far.
#[inline(always)]
fn repeat(lanes: &mut [u32], mut period: usize) {
    while period < lanes.len() {
        lanes.copy_within(..period, period);
        period *= 2;
    }
}

/// Words that start on a cache line, allocated on first use, and anew when more are asked for.
#[derive(Default)]
pub struct Lanes(Vec<Line>);

impl Lanes {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn sized(&mut self, lanes: usize) -> &mut [u32] {
        let lines = (4 * lanes).div_ceil(LINE_BYTES);
        if self.0.len() < lines {
            self.0 = bytemuck::zeroed_vec(lines);
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..lanes]
    }
}
