//! The standard normal quantile: one Taylor step from the nearest tabulated node.
//!
//! Positions count 32-bit words from the nearer end of the range. Nodes are spaced like floats,
//! so one short series serves the centre and the farthest tail, with no branch.

use bytemuck::{Pod, Zeroable};
#[cfg(target_arch = "x86_64")]
use fearless_simd::f32x16;
use fearless_simd::{f64x8, prelude::*};

use super::{fold, horner};
use crate::constants::*;

const UNPADDED_BYTES: usize =
    size_of::<[[f64; 2]; NODES_F64]>() + size_of::<[[f32; 2]; NODES_F32]>();

/// The quantile and its slope at each node. A GPU gets these very bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Nodes {
    pub double: [[f64; 2]; NODES_F64],
    pub single: [[f32; 2]; NODES_F32],
    /// `Pod` needs the alignment's padding spelt out. A kernel's last 16-byte copy reaches into it.
    padding: [u8; UNPADDED_BYTES.next_multiple_of(64) - UNPADDED_BYTES],
}

/// Made by the compiler, so that no thread has to wait for another to make it.
pub static NODES: Nodes = {
    let numbers: &[[u8; 8]] = include_bytes!("../../sobol_tables/normal-nodes.bin").as_chunks().0;
    let mut nodes = Nodes { double: [[0.0; 2]; _], single: [[0.0; 2]; _], padding: [0; _] };
    let mut index = 0;
    while index < NODES_F64 {
        let quantile = f64::from_le_bytes(numbers[2 * index]);
        let slope = f64::from_le_bytes(numbers[2 * index + 1]);
        nodes.double[index] = [quantile, slope];
        if let Some(index) = index.checked_sub(NODES_F64 - NODES_F32) {
            nodes.single[index] = [quantile as f32, slope as f32];
        }
        index += 1;
    }
    nodes
};

/// A node's number is the leading bits of its position. The first ones lie at 2^-1 and 2^-33.
pub const FIRST_NODE_F32: u32 = (127 - 1) << NODE_BITS;
pub const FIRST_NODE_F64: u64 = (1023 - 33) << NODE_BITS;

/// The number of the node nearest to a word, and the distance from it.
///
/// Read as a signed number, a word of the upper half is its position with a minus sign: the last one lies
/// at -1 + 0.5. Its distance keeps that sign.
#[inline(always)]
pub fn locate_f32(word: u32) -> (u32, f32) {
    const SPARE_BITS: usize = 23 - NODE_BITS;
    /// Its last bits count ones, so writing them needs no conversion.
    const WHOLE: f32 = (1 << 23) as f32;
    // In two exact parts, since one rounded float would lose the distance beside the centre.
    let coarse = (word & !127) as i32 as f32;
    let fine = f32::from_bits(WHOLE.to_bits() | word & 127) - (WHOLE - 0.5);
    let node = (coarse + fine).to_bits().wrapping_add(1 << (SPARE_BITS - 1)) >> SPARE_BITS;
    let number = node % (1 << (31 - SPARE_BITS));
    (number, (coarse - f32::from_bits(node << SPARE_BITS)) + fine)
}

/// As [`locate_f32`], but the distance is that of the word's mirror image in the lower half. A 32-bit word
/// has no `low` half.
#[inline(always)]
pub fn locate_f64(high: u32, low: Option<u32>) -> (u64, f64) {
    const SPARE_BITS: usize = 52 - NODE_BITS;
    const STEP: f64 = 1.0 / (1u64 << 32) as f64;
    let nearest = |position: f64| {
        let node = position.to_bits().wrapping_add(1 << (SPARE_BITS - 1)) >> SPARE_BITS;
        (node, f64::from_bits(node << SPARE_BITS))
    };
    let Some(low) = low else {
        let position = (f64::from(high as i32) + 0.5).abs();
        let (number, node) = nearest(position);
        return (number, position - node);
    };
    let (folded, upper) = fold(high);
    let (coarse, fine) =
        (f64::from(folded as i32), f64::from(low ^ upper).mul_add(STEP, STEP / 2.0));
    let (number, node) = nearest(coarse + fine);
    (number, (coarse - node) + fine)
}

/// The quantile of `word`, which lies at `distance` from a node.
#[inline(always)]
pub fn step_f32(word: u32, [z, slope]: [f32; 2], distance: f32) -> f32 {
    let (z, h) = (f32::from_bits(z.to_bits() ^ (word & 1 << 31)), distance * slope);
    let series = (h * h).mul_add(NORMAL_H2[0] as f32, horner(z * h, &NORMAL_H0[..3]));
    h.mul_add(series, z)
}

/// Likewise, for a vector of words.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn steps_f32<S: Simd>(
    words: fearless_simd::u32x16<S>,
    (z, slope): (f32x16<S>, f32x16<S>),
    distance: f32x16<S>,
) -> f32x16<S> {
    let (z, h) = (f32x16::from_bits(z.to_bits() ^ (words & 1 << 31)), distance * slope);
    let (s, [first, second, third, ..]) = (z * h, NORMAL_H0.map(|term| term as f32));
    let series = s.mul_add_precise(third, second).mul_add_precise(s, first);
    h.mul_add_precise((h * h).mul_add_precise(NORMAL_H2[0] as f32, series), z)
}

/// The quantiles of the lower half, from their nodes' `z` and `h`, the slope times the distance.
/// The vectors are explicit, so that the nodes can be loaded straight into them. Two take turns,
/// since one would wait on its own chain of multiply-adds.
#[inline(always)]
pub fn step_f64<S: Simd>(simd: S, z: [f64x8<S>; 2], h: [f64x8<S>; 2]) -> [f64x8<S>; 2] {
    let (s, square) = ([z[0] * h[0], z[1] * h[1]], [h[0] * h[0], h[1] * h[1]]);
    let mut series = [f64x8::splat(simd, NORMAL_H6); 2];
    for coefficients in [&NORMAL_H4[..], &NORMAL_H2, &NORMAL_H0] {
        let last = coefficients.len() - 1;
        let mut sum = [f64x8::splat(simd, coefficients[last]); 2];
        for power in (0..last).rev() {
            for k in 0..2 {
                sum[k] = sum[k].mul_add_precise(s[k], coefficients[power]);
            }
        }
        for k in 0..2 {
            series[k] = square[k].mul_add_precise(series[k], sum[k]);
        }
    }
    [h[0].mul_add_precise(series[0], z[0]), h[1].mul_add_precise(series[1], z[1])]
}
