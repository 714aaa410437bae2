//! The shape of kernels/combine/normals.h, where a thread makes all its own normals. The sizes come from sweeps
//! on an H100 and an H200.

use super::{hardware::Hardware, walk::Shape};
use crate::{combine::joint::Joint, element::Dtype, map::format::Format};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OwnNormals {
    /// A thread's points, which share the work on each node.
    pub lanes: usize,
    /// The dimensions that a block readies together.
    pub chunk: usize,
}

impl OwnNormals {
    pub fn new(
        joint: &Joint,
        format: Format,
        is_point_major: bool,
        hardware: Hardware,
    ) -> (Self, Shape) {
        let (plan, is_lean) = (&*joint.plan, hardware.is_short_of_shared_memory);
        let (is_f32, words) = (format.dtype == Dtype::F32, format.dtype.size() / 4);
        let is_rotated = !plan.rotation.is_empty();
        // Short paths fill a cache line only together with their neighbours.
        let together =
            if is_point_major { (32 / plan.steps().next_power_of_two()).clamp(1, 8) } else { 1 };
        let factors = if plan.mixing.is_some() { plan.factors } else { plan.factors.min(together) };
        let width = match (is_point_major, is_rotated) {
            (false, false) => 4,
            _ if is_lean => 2 / words,
            _ => 2,
        };
        let lanes = 1 << (width / factors).max(1).ilog2();
        // A leaf's values are gathered together, so a long one needs room, and saves barriers.
        let most_leaf = match (is_rotated, lanes * factors) {
            (_, 3..) if is_lean && is_point_major => 2,
            (true, _) if is_lean => 4,
            (true, 1) => 16,
            (true, 2) => 8,
            (true, ..=6) if is_point_major && is_f32 => 8,
            (false, 2) if is_point_major && !is_f32 && !is_lean => 16,
            (_, width) => Shape::most_leaf(width * words),
        };
        let shape = Shape::new(joint, most_leaf);
        let threads = match is_f32 {
            false if lanes == 4 || is_point_major && plan.steps() > 16 && !is_lean => 64,
            true if is_point_major && !is_rotated && shape.depth > 0 && lanes > 1 => 256,
            _ if plan.steps() == 1 => 256,
            _ => 128,
        };
        // All threads wait while a chunk is readied, but a large one leaves room for fewer blocks.
        let chunk = match (factors, is_point_major, is_rotated) {
            (1, false, false) => 32,
            (1, true, true) if is_f32 => 32,
            (1, ..) => 64,
            _ => threads,
        };
        let chunk = chunk.min((plan.steps() * factors).max(16)).max(shape.most_drawn() * factors);
        let shape = Shape { factors, sources: shape.sources.min(factors), threads, ..shape };
        (Self { lanes, chunk: chunk.next_power_of_two() }, shape)
    }

    /// Each dimension has 4 keys, 16 low parts, and a high part for every 16 points.
    pub fn shared_bytes(&self, threads: usize, format: Format) -> usize {
        let words = 20 + self.lanes * threads / 16;
        self.chunk * (words * format.word_bits() as usize / 8).next_multiple_of(16)
    }
}
