//! The shape of kernels/combine/normals.h, where a thread makes all its own normals. The sizes come from sweeps
//! on an H100 and an H200.

use super::{hardware::Hardware, walk::Shape};
use crate::{
    combine::{joint::Joint, plan::Plan},
    element::Dtype,
    map::format::Format,
};

/// The most steps in a leaf of paths that [may stride](OwnNormals::may_stride).
pub const STRIDED_LEAF: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OwnNormals {
    /// A thread's points, which share the work on each node.
    pub lanes: usize,
    /// The dimensions that a block readies together.
    pub chunk: usize,
}

impl OwnNormals {
    /// Whether a thread mixes these factors faster than a tiled product does.
    pub fn suit(joint: &Joint, format: Format, is_point_major: bool, hardware: Hardware) -> bool {
        let plan = &*joint.plan;
        let registers = plan.factors * (Shape::rotated(plan) + 6) * format.dtype.size() / 4;
        let most_factors = match format.dtype {
            _ if !is_point_major || plan.steps() <= 16 => 12,
            // Long paths gather so many steps of each factor that few such threads would fit.
            Dtype::F32 => 8,
            _ => 10,
        };
        let is_within = plan.factors <= most_factors && registers <= 192;
        Shape::fits_a_thread(plan, format, hardware)
            || is_within && joint.then.is_none() && !hardware.is_short_of_shared_memory
    }

    /// Whether point-major paths are long, lone ones, of which few would start a cache line.
    pub fn may_stride(plan: &Plan, hardware: Hardware) -> bool {
        let is_lone = plan.mixing.is_none() || plan.factors == 1;
        is_lone
            && plan.steps() > 64
            && !plan.steps().is_multiple_of(32)
            && !hardware.is_short_of_shared_memory
    }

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
        let is_plain = !is_rotated && !is_lean;
        let least_width = match (is_point_major, is_rotated) {
            (false, false) => 4,
            _ if is_lean => 2 / words,
            _ => 2,
        };
        // A block's start takes long, so a thread takes many short paths, or many points of a few variables.
        let width = match plan.steps() {
            _ if !is_plain => least_width,
            1 if joint.then.is_some() => 16 / words,
            1 => (48 / words).min(16 * factors),
            steps => (64 / words / steps.next_power_of_two()).clamp(least_width, 16),
        };
        let may_stride = is_point_major && Self::may_stride(plan, hardware);
        let lanes = 1 << (width / factors).max(1).ilog2();
        // A leaf's values are gathered together, so a long one needs room, and saves barriers.
        let most_leaf = match (is_rotated, lanes * factors) {
            (_, 3..) if is_lean && is_point_major => 2,
            (true, _) if is_lean => 4,
            _ if may_stride => STRIDED_LEAF,
            (true, 1) => 16,
            (true, 2) => 8,
            (true, ..=6) if is_point_major && is_f32 => 8,
            (false, 2) if is_point_major && !is_f32 && !is_lean && plan.steps() > 16 => 16,
            (false, width) if is_point_major && is_plain && width * words <= 10 => 8,
            (false, 16..) => 2,
            (_, width) => Shape::most_leaf(width * words),
        };
        let shape = Shape::new(joint, most_leaf);
        let is_gathered = is_point_major && !is_lean && plan.steps() > 16;
        let threads = match is_f32 {
            _ if may_stride || plan.steps() == 1 => 128,
            true if is_gathered && is_plain && factors == 1 && plan.steps() > 128 => 256,
            false if is_gathered && is_plain && (3..=5).contains(&factors) => 128,
            false
                if lanes >= 4
                    || is_gathered && (is_rotated || factors > 1 || plan.steps() <= 128) =>
            {
                64
            }
            _ => 128,
        };
        // All threads wait while a chunk is readied, but a large one leaves room for fewer blocks.
        let chunk = match (factors, is_point_major, is_rotated) {
            (1, false, false) => 32,
            (1, true, _) if may_stride || is_f32 && is_rotated => 32,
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
