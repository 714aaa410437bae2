//! Reads a table of pieces on the CPU.
//!
//! A batch takes two passes. The first finds each value's piece. The second loads a vector's worth
//! of pieces, transposes them so that each vector holds one term, sums the polynomials and stores
//! them. A link gives NaN there, and those few are then followed one by one.

use fearless_simd::{dispatch, f32x4, f32x16, f64x4, f64x8, prelude::*};

use super::pieces::{Coefficient, follow, root_count, root_index};
use crate::{
    map::{
        support::Clamp,
        writer::{BATCH, Words},
    },
    math::{
        fold,
        tail::{TOGETHER, tails},
    },
    simd::level::Level,
};

/// A table, for words of `word_bits`.
pub struct Pieces<'a, T: Coefficient> {
    pub pieces: &'a [T::Piece],
    pub word_bits: u32,
    pub has_links: bool,
    pub clamp: Clamp,
}

/// Where a batch's values lie. Lanes past its end hold 0, or an earlier value's numbers.
#[repr(C, align(64))]
struct Located<T> {
    positions: [T; BATCH],
    /// Each is below the table's count of roots.
    indices: [u32; BATCH],
}

/// The tail probability of the first and the last word.
pub fn least_tail(word_bits: u32) -> f64 {
    0.5 / (1u128 << word_bits) as f64
}

#[inline(always)]
fn narrow_position(word: u32) -> u32 {
    fold(word).0 << 1 | 1
}

/// The 64-bit position, rounded once.
#[inline(always)]
fn wide_position(high: u32, low: u32) -> f64 {
    const HIGH_UNIT: f64 = (1u64 << 33) as f64;
    let (folded, upper) = fold(high);
    f64::from(folded as i32) * HIGH_UNIT + (f64::from(low ^ upper) * 2.0 + 1.0)
}

/// Turns vectors that hold pieces of `$count` terms, one after another, into one for each term.
/// Each round parts the even numbers from the odd, and log2(`$count`) rounds sort them all.
macro_rules! transpose {
    ($vectors:ident, $count:literal) => {
        for _ in 0..u32::ilog2($count) {
            let before = $vectors;
            for pair in 0..$count / 2 {
                ($vectors[pair], $vectors[$count / 2 + pair]) =
                    before[2 * pair].deinterleave(before[2 * pair + 1]);
            }
        }
    };
}

macro_rules! evaluate {
    ($float:ty, $vector:ident, $lanes:literal, $terms:ident) => {
        impl Pieces<'_, $float> {
            /// With no words, `values` holds standard normals, whose probabilities stand for them.
            pub fn apply(&self, level: Level, words: Option<Words>, values: &mut [$float]) {
                let is_wide = words.is_some_and(|words| !words.low.is_empty());
                assert!(words.is_none() || self.word_bits == if is_wide { 64 } else { 32 });
                assert!(self.pieces.len() >= root_count::<$float>(self.word_bits));
                dispatch!(level.explicit(), simd => {
                    let mut batch = Located { positions: [0.0; _], indices: [0; _] };
                    for (number, values) in values.chunks_mut(BATCH).enumerate() {
                        let words = words.map(|words| words.part(number * BATCH, values.len()));
                        self.locate(words, values, &mut batch);
                        self.sum(simd, &batch, values);
                    }
                });
            }

            #[inline(always)]
            fn locate(&self, words: Option<Words>, normals: &[$float], batch: &mut Located<$float>) {
                let slots = batch.positions.iter_mut().zip(&mut batch.indices);
                let place = |position, is_upper| (position, root_index(position, self.word_bits, is_upper));
                match words {
                    None => {
                        let per_word = 1.0 / least_tail(self.word_bits) as $float;
                        batch.positions[..normals.len()].copy_from_slice(normals);
                        let groups = batch.positions.as_chunks_mut::<TOGETHER>().0.iter_mut();
                        let groups = groups.zip(batch.indices.as_chunks_mut::<TOGETHER>().0);
                        for (positions, indices) in groups.take(normals.len().div_ceil(TOGETHER)) {
                            let tails = tails(*positions);
                            for k in 0..TOGETHER {
                                let is_upper = (positions[k] > 0.0).into();
                                (positions[k], indices[k]) = place((tails[k] * per_word).max(1.0), is_upper);
                            }
                        }
                    }
                    Some(Words { high, low: [] }) => {
                        for ((position, index), &word) in slots.zip(high) {
                            (*position, *index) = place(narrow_position(word) as $float, word >> 31);
                        }
                    }
                    Some(Words { high, low }) => {
                        for (((position, index), &high), &low) in slots.zip(high).zip(low) {
                            (*position, *index) = place(wide_position(high, low) as $float, high >> 31);
                        }
                    }
                }
            }

            #[inline(always)]
            fn sum<S: Simd>(&self, simd: S, batch: &Located<$float>, out: &mut [$float]) {
                let groups = batch.positions.as_chunks::<$lanes>().0.iter().zip(batch.indices.as_chunks().0);
                for (out, (positions, indices)) in out.chunks_mut($lanes).zip(groups) {
                    let (spare, one) = ((1 << <$float>::SPARE_BITS) - 1, <$float>::to_bits(1.0));
                    let above_one = $vector::load_array_ref(simd, positions).to_bits() & spare | one;
                    let x = $vector::from_bits(above_one) - (1.0 + <$float>::SPAN / 2.0) as $float;
                    // SAFETY: the indices are of roots, which the table was seen to hold.
                    let terms = unsafe { $terms(simd, self.pieces, indices) };
                    let mut sum = terms[terms.len() - 1];
                    for power in (0..terms.len() - 1).rev() {
                        sum = sum.mul_add_precise(x, terms[power]);
                    }
                    let mut links = if self.has_links { sum.is_nan().to_bitmask() } else { 0 };
                    while links != 0 {
                        let lane = links.trailing_zeros() as usize;
                        let value = follow(self.pieces, indices[lane] as usize, positions[lane]);
                        let mask = <$vector<S> as SimdBase<S>>::Mask::from_bitmask(simd, 1 << lane);
                        (sum, links) = (mask.select($vector::splat(simd, value), sum), links & (links - 1));
                    }
                    // As `Clamp::apply` does.
                    let Clamp { least, greatest } = self.clamp;
                    let values = (sum + 0.0).max(least as $float).min(greatest as $float);
                    match out.first_chunk_mut() {
                        Some(whole) => values.store_array(whole),
                        None => out.copy_from_slice(&std::hint::black_box(values.to_array())[..out.len()]),
                    }
                }
            }
        }
    };
}
evaluate!(f32, f32x16, 16, cubics);
evaluate!(f64, f64x8, 8, septics);

/// # Safety
/// Every index is within `pieces`.
#[inline(always)]
unsafe fn cubics<S: Simd>(simd: S, pieces: &[[f32; 4]], indices: &[u32; 16]) -> [f32x16<S>; 4] {
    let mut terms = [f32x16::splat(simd, 0.0); 4];
    for (vector, indices) in terms.iter_mut().zip(indices.as_chunks::<4>().0) {
        let mut four = [f32x4::splat(simd, 0.0); 4];
        for (piece, &index) in four.iter_mut().zip(indices) {
            // SAFETY: the caller vouches for the index.
            *piece = f32x4::load_array_ref(simd, unsafe { pieces.get_unchecked(index as usize) });
        }
        *vector = four[0].combine(four[1]).combine(four[2].combine(four[3]));
    }
    transpose!(terms, 4);
    terms
}

/// Loading half a piece at a time does one round of the transposition for free.
///
/// # Safety
/// Every index is within `pieces`.
#[inline(always)]
unsafe fn septics<S: Simd>(simd: S, pieces: &[[f64; 8]], indices: &[u32; 8]) -> [f64x8<S>; 8] {
    let mut terms = [f64x8::splat(simd, 0.0); 8];
    for half in 0..2 {
        let mut four = [terms[0]; 4];
        for (vector, pair) in four.iter_mut().zip(indices.as_chunks::<2>().0) {
            // SAFETY: the caller vouches for the indices.
            let (first, second) = unsafe {
                (pieces.get_unchecked(pair[0] as usize), pieces.get_unchecked(pair[1] as usize))
            };
            *vector = f64x4::load_array_ref(simd, &first.as_chunks().0[half])
                .combine(f64x4::load_array_ref(simd, &second.as_chunks().0[half]));
        }
        transpose!(four, 4);
        terms[4 * half..][..4].copy_from_slice(&four);
    }
    terms
}
