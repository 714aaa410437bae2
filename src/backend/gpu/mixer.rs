//! The shape of kernels/combine/mixer.h, and the order of its weights. The sizes come from sweeps on an H100
//! and an H200.

use super::{hardware::Hardware, walk::Shape};
use crate::{combine::joint::Joint, map::format::Format};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mixer {
    pub x_is_factors: bool,
    /// A thread's values along X and along Y, which are powers of two.
    pub tile: [usize; 2],
    /// A block's warps along each. Those along the points are a power of two.
    pub warps: [usize; 2],
    pub uses_tensor_cores: bool,
    /// The sources whose normals a block makes together. For the tensor cores it is a multiple of 8.
    pub chunk: usize,
    /// The nodes for which it does so, which are at least those that the walk draws at once.
    pub held_nodes: usize,
    pub unrolled: usize,
    /// The most normals that a thread makes for one seek.
    pub most_run: usize,
}

/// A warp's threads along X and along Y.
const WARP: [usize; 2] = [8, 4];
const MOST_WARPS: usize = 8;
/// With up to so many factors, a thread of f32 paths has just one, so that a block has more points for each seek.
const FEW_FACTORS: usize = 24;
/// The registers for the values that a thread holds along a path.
const WALK_REGISTERS: usize = 96;
/// The shared memory for f32 normals that are drawn ahead. f64 ones get half, as more was no faster.
const AHEAD_BYTES: usize = 32 << 10;

impl Mixer {
    pub fn new(
        joint: &Joint,
        format: Format,
        is_point_major: bool,
        hardware: Hardware,
    ) -> (Self, Shape) {
        let (plan, words) = (&*joint.plan, format.dtype.size() / 4);
        let rotated = Shape::rotated(plan);
        let is_one_step = plan.steps() == 1 && rotated == 0;
        // Up to 20 steps of each factor are gathered in shared memory, where 32 points of 512 f32 take 64 KiB.
        let is_crowded =
            is_point_major && (words == 2 || plan.factors * plan.steps().min(20) > 512);
        let width = match plan.factors {
            // A copula's map needs more registers than the product does.
            ..=32 if is_one_step && joint.then.is_some() => 16 / words,
            _ if is_one_step => 64,
            ..=FEW_FACTORS if words == 1 => 4,
            _ if rotated > 0 => 1 << (WALK_REGISTERS / words / (rotated + 6)).ilog2(),
            _ if is_crowded => 4,
            ..=64 => 8,
            _ => 16 / words,
        };
        let mixer = Self::tiled(joint, width, 4 * words, is_point_major && is_one_step, hardware);
        // A small tile shares its weights and its seeks among several nodes.
        let most_leaf = if width * words <= 8 { 4 } else { 1 };
        let shape = Shape::new(joint, most_leaf);
        let room = if hardware.is_short_of_shared_memory { 0 } else { AHEAD_BYTES / words };
        // So many nodes that each thread has one dimension, and so makes all the block's points from one seek.
        let held_nodes =
            (mixer.threads() / plan.sources()).min(room / mixer.shared_bytes(4 * words));
        (Self { held_nodes: held_nodes.min(plan.steps()).max(shape.most_drawn()), ..mixer }, shape)
    }

    /// A thread has up to `width` values, of `size` bytes.
    fn tiled(
        joint: &Joint,
        width: usize,
        size: usize,
        x_is_factors: bool,
        hardware: Hardware,
    ) -> Self {
        let (factors, sources) = (joint.plan.factors, joint.plan.sources());
        let uses_tensor_cores =
            hardware.has_exact_tensor_cores && size == 8 && (width >= 32 || !x_is_factors);
        // One instruction gives a thread 2 by 2 values.
        let least = if uses_tensor_cores { 2 } else { 1 };
        let (along, across) = if x_is_factors { (0, 1) } else { (1, 0) };
        // AMD's compiler spills sooner.
        let width = width.min(if hardware.is_short_of_shared_memory { 128 } else { 256 } / size);
        let width = width.max(least * least);
        let (mut tile, mut warps) = ([0; 2], [0; 2]);
        let square = match factors {
            ..=FEW_FACTORS if size == 4 && width == 4 => 1,
            _ => 1 << ((width.ilog2() + u32::from(factors > 64)) / 2),
        };
        let needed = factors.div_ceil(WARP[along] * MOST_WARPS).next_power_of_two();
        tile[along] = needed
            .max(square)
            .min(width / least)
            .min(8)
            .min(factors.div_ceil(WARP[along]).next_power_of_two())
            .max(least);
        tile[across] = (width / tile[along]).min(8);
        // Each block makes all the normals of its points, so it should have as many factors as it can.
        let all = factors.div_ceil(WARP[along] * tile[along]);
        let most = if x_is_factors { MOST_WARPS / 2 } else { MOST_WARPS };
        warps[along] = all.div_ceil(all.div_ceil(most));
        // Beside a few factors the normals take much of the time, and small blocks overlap the two better.
        let is_large = factors > 128;
        let all_warps = match factors {
            ..=16 if width > 4 || Shape::rotated(&joint.plan) > 0 && joint.plan.steps() <= 16 => 2,
            _ if !is_large || x_is_factors && size == 4 && joint.then.is_none() => 4,
            // The tensor cores wait for the weights, which twice the points then share.
            257.. if uses_tensor_cores && width >= 32 => 2 * MOST_WARPS,
            _ => MOST_WARPS,
        };
        warps[across] = 1 << (all_warps / warps[along]).max(1).ilog2();
        let chunk = sources
            .next_multiple_of(if uses_tensor_cores { 8 } else { 1 })
            .min(if x_is_factors && size == 4 { 128 } else { 256 });
        Self {
            x_is_factors,
            tile,
            warps,
            uses_tensor_cores,
            chunk,
            // So `shared_bytes` is one node's, from which `new` chooses the count.
            held_nodes: 1,
            most_run: if is_large || joint.plan.steps() > 1 { 32 } else { 16 },
            unrolled: if uses_tensor_cores {
                if width < 32 { 4 } else { 1 }
            } else {
                if factors > 16 { 32 / size } else { 16 }
            },
        }
    }

    fn span(&self, axis: usize) -> usize {
        self.warps[axis] * WARP[axis] * self.tile[axis]
    }

    pub fn halve_chunk(&mut self) {
        self.chunk = self.chunk.next_power_of_two() / 2;
    }

    /// The axis of the points.
    pub fn across(&self) -> usize {
        self.x_is_factors.into()
    }

    pub fn points(&self) -> usize {
        self.span(self.across())
    }

    pub fn factors(&self) -> usize {
        self.span(1 - self.across())
    }

    pub fn threads(&self) -> usize {
        32 * self.warps[0] * self.warps[1]
    }

    pub fn shared_bytes(&self, size: usize) -> usize {
        self.held_nodes
            * self.chunk
            * (self.points() * size + if self.uses_tensor_cores { 32 } else { 16 })
    }

    pub fn defines(&self) -> Vec<(&'static str, usize)> {
        vec![
            ("X_IS_FACTORS", self.x_is_factors.into()),
            ("TILE_X", self.tile[0]),
            ("TILE_Y", self.tile[1]),
            ("WARPS_X", self.warps[0]),
            ("USES_TENSOR_CORES", self.uses_tensor_cores.into()),
            ("CHUNK", self.chunk),
            ("HELD_NODES", self.held_nodes),
            ("MOST_RUN", self.most_run),
            ("PRODUCTS_UNROLLED", self.unrolled),
        ]
    }

    /// The factor and the source of each weight, for all blocks in turn. Each has whole eights of sources.
    pub fn weights(&self, factors: usize, sources: usize) -> Vec<(usize, usize)> {
        let (span, [tile_x, tile_y], sources) =
            (self.factors(), self.tile, sources.next_multiple_of(8));
        let factor_at = |position: usize| match self.x_is_factors {
            true => {
                position / (8 * tile_x) * 8 * tile_x + position % tile_x * 8 + position / tile_x % 8
            }
            false => position,
        };
        let weight = |k: usize| {
            let (block, source) = (k / (span * sources), k / span % sources);
            if !self.uses_tensor_cores {
                return (block * span + factor_at(k % span), source);
            }
            // Four sources' weights lie by warp, by pair of a thread's, and by thread.
            let (own, within) =
                (if self.x_is_factors { tile_x } else { tile_y / 2 }, k % (4 * span));
            let together = own.min(2);
            let (warp, lane) = (within / (32 * own), within / together % 32);
            let first = within / (32 * together) * together % own;
            let position = (warp * 8 + lane / 4) * own + first + within % together;
            (block * span + factor_at(position), source / 4 * 4 + lane % 4)
        };
        (0..factors.next_multiple_of(span) * sources).map(weight).collect()
    }
}
