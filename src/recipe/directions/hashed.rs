//! The built-in dimensions past Joe and Kuo's, whose direction numbers come from a hash.
//!
//! `m_k` is the top `k` bits of `absorb(absorb(0, dimension), k)`, made odd. Any such numbers balance a
//! dimension at every power of two. Joe and Kuo's last dimensions are hardly better than random ones in
//! pairs, as their polynomials have degrees of 17 and 18.

use crate::recipe::scramble::absorb;

/// The most that a sequence may have.
pub const MAX_DIMENSIONS: usize = 1 << 20;

/// Fills `vectors`, aligned to the top of a `u64`.
#[inline]
pub fn expand(dimension: usize, vectors: &mut [u64]) {
    let state = absorb(0, dimension as u64);
    for (vector, k) in vectors.iter_mut().zip(1..) {
        *vector = (absorb(state, k) >> (64 - k) | 1) << (64 - k);
    }
}
