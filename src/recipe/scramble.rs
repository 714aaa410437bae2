//! The seeded scrambles. docs/scrambles.md defines them; their words never change.

use crate::constants::VECTOR_ROW;

/// A randomisation that keeps every net property and makes each point uniform.
// The keys' hash absorbs these numbers, and kernels know a scramble by them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Scramble {
    /// The plain sequence.
    #[default]
    None = 0,
    /// XOR with a random word.
    Shift = 1,
    /// Matoušek's random lower-triangular matrix, then a shift. It has Owen's variance, with
    /// heavy-tailed errors.
    Lms = 2,
    /// Nested uniform scrambling by a hash. Its errors are near normal, so choose it for
    /// confidence intervals.
    Owen = 3,
}

/// The keys of one scramble, seed and replicate.
pub struct Scrambler {
    scramble: Scramble,
    state: u64,
}

impl Scrambler {
    pub fn new(scramble: Scramble, seed: u64, replicate: u64) -> Self {
        Self { scramble, state: [seed, replicate, scramble as u64].into_iter().fold(0, absorb) }
    }

    /// The random words of `dimension`, by their number.
    fn keys_of(&self, dimension: usize) -> impl Fn(usize) -> u64 {
        let state = absorb(self.state, dimension as u64);
        move |index| absorb(state, index as u64)
    }

    /// A dimension's shift, and then its four keys for Owen's hash.
    pub fn shift_and_keys(&self, dimension: usize) -> [u64; VECTOR_ROW] {
        let key = self.keys_of(dimension);
        // The lowest bit of each half, which makes one multiplier even and the other odd.
        const LOW_BITS: u64 = 1 << 32 | 1;
        match self.scramble {
            Scramble::None => [0; _],
            Scramble::Shift | Scramble::Lms => [key(0), 0, 0, 0, 0],
            Scramble::Owen => {
                [reverse_halves(key(0)), key(1) & !LOW_BITS, key(2), key(3) | LOW_BITS, key(4)]
            }
        }
    }

    /// Turns a dimension's plain direction vectors into those of this scramble.
    pub fn scramble_vectors(&self, dimension: usize, vectors: &mut [u64]) {
        match self.scramble {
            Scramble::None | Scramble::Shift => {}
            Scramble::Lms => {
                let key = self.keys_of(dimension);
                multiply_lower_triangular(vectors, |digit| key(1 + digit));
            }
            Scramble::Owen => vectors.iter_mut().for_each(|v| *v = reverse_halves(*v)),
        }
    }
}

/// Reverses the bits of each 32-bit half, as Owen's hash takes them.
fn reverse_halves(word: u64) -> u64 {
    word.reverse_bits().rotate_left(32)
}

/// Hashes `input` into `state`, with the increment and finaliser of SplitMix64 (Steele, Lea and
/// Flood; Stafford's constants).
#[inline]
pub fn absorb(state: u64, input: u64) -> u64 {
    let z = state.wrapping_add(input.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

fn multiply_lower_triangular(vectors: &mut [u64], random: impl Fn(usize) -> u64) {
    // In a Sobol sequence vector k has no digits past the kth, which halves the work. A net's
    // vectors may have any.
    let is_triangular = vectors.iter().enumerate().all(|(k, vector)| vector << k << 1 == 0);
    // From the lowest digit up, each one changes only digits that have been read.
    for digit in (0..vectors.len() - 1).rev() {
        let below = random(digit) >> (digit + 1);
        let first = if is_triangular { digit } else { 0 };
        for vector in &mut vectors[first..] {
            *vector ^= below & (*vector >> (63 - digit) & 1).wrapping_neg();
        }
    }
}
