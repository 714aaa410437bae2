//! A stateless sampler for renderers: one value from an index, a dimension and a seed.
//!
//! Nothing is allocated or kept, so a new seed is free. Each seed has its own Owen scramble and its
//! own order of the points, as in Burley's "Practical Hash-based Owen Scrambling" (2020). The
//! order makes seeds independent at equal indices, so they can serve as pixels or as further
//! dimensions. The values never change between releases, and are not a [`Sobol`](crate::Sobol)'s.
//!
//! ```
//! use quasirand::sampler;
//!
//! let (pixel, mut covered) = (1234, 0);
//! for index in 0..256 {
//!     let (x, y) = (sampler::uniform(index, 0, pixel)?, sampler::uniform(index, 1, pixel)?);
//!     covered += u32::from(x < 0.5 && y < 0.25);
//! }
//! assert_eq!(covered, 256 / 8);
//! # Ok::<(), quasirand::Error>(())
//! ```

// docs/sampler.md defines the bits, and kernels/quasirand/sampler.h is this file's twin.

use crate::{
    error::{Error, Result},
    recipe::{
        directions::{MAX_DIMENSIONS, built_in_vectors, hashed_vectors},
        scramble::absorb,
    },
    words::owen::owen_high,
};

/// A value in [0, 1): the top 24 bits of [`raw`]'s word, over 2^24.
#[inline]
pub fn uniform(index: u32, dimension: usize, seed: u64) -> Result<f32> {
    Ok((raw(index, dimension, seed)? >> 8) as f32 / (1 << 24) as f32)
}

/// A 32-bit word. The only error is a `dimension` past the 2^20 that are built in.
#[inline]
pub fn raw(index: u32, dimension: usize, seed: u64) -> Result<u32> {
    let state = absorb(0, seed);
    let shuffled = permute(index, state, 0);
    let word = match built_in_vectors(dimension) {
        Some(vectors) => combine(vectors, shuffled),
        None => hashed_word(dimension, shuffled)?,
    };
    Ok(permute(word, state, dimension as u64 + 1))
}

/// Flips each bit as a random function of those above it. On a word that is Owen's scramble. On
/// an index it is a shuffle that takes each aligned run of 2^m to another, which is a net too.
#[inline(always)]
fn permute(bits: u32, state: u64, stream: u64) -> u32 {
    let first = absorb(state, 2 * stream);
    let second = absorb(state, 2 * stream + 1);
    let keys = [(first >> 32) as u32 & !1, first as u32, (second >> 32) as u32 | 1, second as u32];
    owen_high(bits.reverse_bits(), keys)
}

/// The XOR of the vectors that the bits of `index` pick. A shuffled index has random bits, on
/// which branches would be mispredicted, so masks pick four vectors at a time in one register.
#[inline(always)]
fn combine(vectors: &[[u8; 4]; 32], index: u32) -> u32 {
    let mut lanes = [0; 4];
    for (nibble, four) in vectors.as_chunks::<4>().0.iter().enumerate() {
        let masks = MASKS[(index >> (4 * nibble) & 15) as usize];
        for lane in 0..4 {
            lanes[lane] ^= u32::from_le_bytes(four[lane]) & masks[lane];
        }
    }
    lanes[0] ^ lanes[1] ^ lanes[2] ^ lanes[3]
}

/// `MASKS[n][k]` is all ones if bit `k` of `n` is set, and else 0.
const MASKS: [[u32; 4]; 16] = {
    let mut masks = [[0; 4]; 16];
    let mut entry = 0;
    while entry < 16 * 4 {
        let (n, k) = (entry / 4, entry % 4);
        masks[n][k] = if n >> k & 1 == 1 { u32::MAX } else { 0 };
        entry += 1;
    }
    masks
};

#[cold]
fn hashed_word(dimension: usize, index: u32) -> Result<u32> {
    if dimension >= MAX_DIMENSIONS {
        let last = MAX_DIMENSIONS - 1;
        return Err(Error::invalid(format!(
            "the sampler's dimensions are 0 to {last}, not {dimension}; another seed gives as many more"
        )));
    }
    let mut vectors = [0; 32];
    hashed_vectors(dimension, &mut vectors);
    Ok(combine(&vectors.map(|vector| ((vector >> 32) as u32).to_le_bytes()), index))
}
