//! A sequence as every back end reads it.
//!
//! A table is rows of one `u32` a dimension: a shift, four keys for Owen's hash, and a direction
//! vector for each bit of the index. Those rows are a plane. Sobol32 has one, and Sobol64 a second
//! for the words' low halves, which most outputs do not need.
//!
//! Under Owen's scramble the shift and the vectors have the bits of each half reversed.

use std::{convert::Infallible, ops::Range, sync::Arc};

use super::{
    owen::{owen_high, owen_low},
    plane::Plane,
};
use crate::{
    cache::cached,
    constants::{SHIFT_ROW, VECTOR_ROW},
    error::{Error, ErrorKind, Result},
    memo::Memo,
    recipe::{
        definition::Recipe,
        scramble::{Scramble, Scrambler},
        width::Width,
    },
};

pub struct Table {
    pub dimensions: usize,
    pub width: Width,
    /// The sequence has 2^this points.
    pub log_points: u32,
    pub owen: bool,
    /// Each plane's rows before its vectors. They are all that `shift` and `owen` replicates own.
    keys: Vec<u32>,
    vectors: Arc<Vec<u32>>,
    /// Its copy on each GPU.
    pub copies: Memo,
}

impl Table {
    /// The table of a checked recipe.
    pub fn of(recipe: &Recipe) -> Arc<Self> {
        let is_plain = recipe.scramble == Scramble::None;
        if !recipe.directions.is_built_in() || recipe.scramble == Scramble::Lms {
            return Arc::new(Self::expand(recipe));
        }
        // Programs make many sequences of one shape, and those can share their vectors.
        let owen = recipe.scramble == Scramble::Owen;
        let name = (recipe.first_dimension, recipe.dimensions, recipe.width, owen);
        let Ok(shared) = cached::<_, Infallible>(name, || {
            let scramble = if owen { Scramble::Owen } else { Scramble::None };
            let table = Self::expand(&Recipe { scramble, ..recipe.clone() });
            let bytes = size_of_val(&table.keys[..]) + size_of_val(&table.vectors[..]);
            Ok((Arc::new(table), bytes))
        });
        if is_plain { shared } else { Arc::new(shared.rekeyed(recipe)) }
    }

    /// The table of a recipe that differs from this one's only in its seed or replicate.
    pub fn rekeyed(&self, recipe: &Recipe) -> Self {
        if recipe.scramble == Scramble::Lms {
            return Self::expand(recipe);
        }
        Self { keys: keys(recipe), vectors: self.vectors.clone(), copies: Memo::default(), ..*self }
    }

    fn expand(recipe: &Recipe) -> Self {
        let Recipe { first_dimension, dimensions, width, scramble, seed, replicate, .. } = *recipe;
        let scrambler = Scrambler::new(scramble, seed, replicate);
        let vectors = planes::<64>(dimensions, width, width.bits() as usize, |j, vectors| {
            recipe.directions.expand(first_dimension + j, vectors);
            scrambler.scramble_vectors(first_dimension + j, vectors);
        });
        Self {
            dimensions,
            width,
            log_points: recipe.log_points(),
            owen: scramble == Scramble::Owen,
            keys: keys(recipe),
            vectors: Arc::new(vectors),
            copies: Memo::default(),
        }
    }

    /// A plain table with each dimension's vectors changed by `edit`, which gives its shift too.
    pub fn edited(&self, edit: impl Fn(usize, &mut [u64]) -> u64) -> Self {
        let Self { dimensions, width, .. } = *self;
        let mut shifts = Vec::new();
        let vectors = planes::<64>(dimensions, width, width.bits() as usize, |j, vectors| {
            for (bit, vector) in vectors.iter_mut().enumerate() {
                *vector = self.entry(VECTOR_ROW + bit, j);
            }
            shifts.push(edit(j, vectors));
        });
        let keys = planes::<VECTOR_ROW>(dimensions, width, VECTOR_ROW, |j, keys| {
            keys[SHIFT_ROW] = shifts[j]
        });
        Self { keys, vectors: Arc::new(vectors), copies: Memo::default(), ..*self }
    }

    /// The count of its points.
    pub fn end(&self) -> u128 {
        1 << self.log_points
    }

    /// Refuses a range that passes the last point.
    pub fn check_range(&self, offset: u128, points: u128) -> Result<()> {
        let log_points = self.log_points;
        if offset.saturating_add(points) <= self.end() {
            return Ok(());
        }
        let remedy = match self.width {
            _ if log_points < self.width.bits() => ", as its table defines no more",
            Width::Bits32 => "; a sequence of 64 bits has up to 2^64",
            Width::Bits64 => "",
        };
        Err(Error::new(
            ErrorKind::PastEnd,
            format!(
                "{points} points from index {offset} pass the end of the sequence, which has \
                 2^{log_points} points{remedy}"
            ),
        ))
    }

    /// All rows in one piece, as a device view has them.
    pub fn rows(&self) -> Vec<u32> {
        let keys = self.keys.chunks(VECTOR_ROW * self.dimensions);
        let vectors = self.vectors.chunks(self.width.bits() as usize * self.dimensions);
        keys.zip(vectors).flat_map(<[_; 2]>::from).collect::<Vec<_>>().concat()
    }

    /// Plane 0 holds the high halves.
    #[inline(always)]
    pub fn plane(&self, plane: usize, dimensions: Range<usize>) -> Plane<'_> {
        let start = |rows: usize| plane * rows * self.dimensions + dimensions.start;
        Plane {
            keys: &self.keys[start(VECTOR_ROW)..],
            vectors: &self.vectors[start(self.width.bits() as usize)..],
            stride: self.dimensions,
            dimensions: dimensions.len(),
            width: self.width,
        }
    }

    /// Both halves of one row's word. Sobol32's low half is 0.
    pub fn entry(&self, row: usize, dimension: usize) -> u64 {
        let (words, row, rows) = match row.checked_sub(VECTOR_ROW) {
            None => (&self.keys[..], row, VECTOR_ROW),
            Some(bit) => (&self.vectors[..], bit, self.width.bits() as usize),
        };
        let half = |row: usize| words.get(row * self.dimensions + dimension).copied().unwrap_or(0);
        u64::from(half(row)) << 32 | u64::from(half(row + rows))
    }

    /// One scrambled word, aligned to the top of a `u64`.
    pub fn word(&self, dimension: usize, index: u64) -> u64 {
        let half = |plane| {
            let plane = self.plane(plane, dimension..dimension + 1);
            let mut word = [0];
            plane.seek(index, &mut word);
            (word[0], plane.keys().map(|row| row[0]))
        };
        let (word, keys) = half(0);
        let high = if self.owen { owen_high(word, keys) } else { word };
        let low = match self.width {
            Width::Bits32 => 0,
            Width::Bits64 => {
                let (word, keys) = half(1);
                if self.owen { owen_low(word, high, keys) } else { word }
            }
        };
        u64::from(high) << 32 | u64::from(low)
    }
}

fn keys(recipe: &Recipe) -> Vec<u32> {
    let scrambler = Scrambler::new(recipe.scramble, recipe.seed, recipe.replicate);
    planes::<VECTOR_ROW>(recipe.dimensions, recipe.width, VECTOR_ROW, |j, keys| {
        keys.copy_from_slice(&scrambler.shift_and_keys(recipe.first_dimension + j));
    })
}

/// Planes of `rows` rows. `define` fills each dimension's zeroed column of whole words.
fn planes<const MAX_ROWS: usize>(
    dimensions: usize,
    width: Width,
    rows: usize,
    mut define: impl FnMut(usize, &mut [u64]),
) -> Vec<u32> {
    // A cache line's worth of columns at a time keeps the transposition in cache.
    const BATCH: usize = 16;
    let mut words = vec![0; width.planes() * rows * dimensions];
    let mut batch = Vec::with_capacity(BATCH.min(dimensions));
    for first in (0..dimensions).step_by(BATCH) {
        batch.clear();
        for dimension in first..dimensions.min(first + BATCH) {
            define(dimension, &mut batch.push_mut([0; MAX_ROWS])[..rows]);
        }
        for (plane, words) in words.chunks_exact_mut(rows * dimensions).enumerate() {
            for (row, words) in words.chunks_exact_mut(dimensions).enumerate() {
                for (word, column) in words[first..].iter_mut().zip(&batch) {
                    *word = (column[row] >> (32 - 32 * plane)) as u32;
                }
            }
        }
    }
    words
}
