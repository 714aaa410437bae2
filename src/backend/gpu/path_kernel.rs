//! The shape of kernels/sink/paths.cu. The sizes come from sweeps on an H100.

use super::{
    device_plan::{PlanArrays, STAGED_NODE_BYTES},
    hardware::Hardware,
    mixer::Mixer,
    walk::Shape,
};
use crate::{
    combine::joint::Joint,
    element::Dtype,
    map::{device_map::kernel_file, format::Format},
    sink::request::Layout,
};

/// The registers for the values that a thread of a mixer holds along a path.
const WALK_REGISTERS: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PathKernel {
    format: Format,
    owen: bool,
    is_point_major: bool,
    pub shape: Shape,
    inputs: Inputs,
    stages_nodes: bool,
    /// The steps that a block gathers before it stores them, or 0.
    segment: usize,
    /// The blocks that a multiprocessor must have registers for.
    blocks: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Inputs {
    /// As kernels/combine/normals.h makes them. A thread's `lanes` points share the work on each node, and a
    /// block readies a `chunk` of dimensions together.
    Own {
        lanes: usize,
        chunk: usize,
    },
    Mixed(Mixer),
}

impl PathKernel {
    pub fn new(
        joint: &Joint,
        format: Format,
        owen: bool,
        layout: Layout,
        hardware: Hardware,
    ) -> Self {
        let (plan, is_point_major) = (&*joint.plan, layout == Layout::PointMajor);
        let (is_f32, words) = (format.dtype == Dtype::F32, format.dtype.size() / 4);
        let mut segment = if is_point_major { plan.steps().next_power_of_two().min(32) } else { 0 };
        let rotated = Shape::rotated(plan);
        let (mut shape, inputs);
        if plan.mixing.is_some() && !Shape::fits_a_thread(plan, format, hardware) {
            let is_one_step = plan.steps() == 1 && rotated == 0;
            let width = if is_one_step {
                // A copula's map needs more registers than the product does.
                if joint.then.is_some() && plan.factors <= 32 { 16 / words } else { 64 }
            } else {
                1 << (WALK_REGISTERS / words / (rotated + 6)).ilog2()
            };
            let x_is_factors = is_point_major && is_one_step;
            inputs = Inputs::Mixed(Mixer::new(
                plan.factors,
                plan.sources(),
                width,
                4 * words,
                x_is_factors,
                hardware,
            ));
            // A small tile shares its weights and its seeks among several nodes.
            let most_leaf = if width * words <= 8 { 4 } else { 1 };
            shape = Shape {
                sources: plan.sources().next_multiple_of(8),
                ..Shape::new(joint, most_leaf)
            };
            segment = if x_is_factors { 0 } else { segment };
        } else {
            // Short paths fill a cache line only together with their neighbours.
            let together = if is_point_major { (32 / segment).min(8) } else { 1 };
            let factors =
                if plan.mixing.is_some() { plan.factors } else { plan.factors.min(together) };
            let width = match (is_point_major, rotated > 0) {
                (false, false) => 4,
                (false, true) if !hardware.is_short_of_shared_memory => 2,
                _ => 2 / words,
            };
            let lanes = 1 << (width / factors).max(1).ilog2();
            let most_leaf = match (rotated > 0, lanes * factors) {
                // A leaf's values are gathered together.
                (_, 3..) if hardware.is_short_of_shared_memory && is_point_major => 2,
                (true, _) if hardware.is_short_of_shared_memory => 4,
                (true, 1) => 16,
                (true, 2) => 8,
                (_, width) => Shape::most_leaf(width * words),
            };
            shape = Shape::new(joint, most_leaf);
            if rotated > 0 && !is_f32 {
                segment = segment.min(16);
            }
            shape.stages_rotation = rotated > 0;
            (shape.factors, shape.threads) = (factors, if is_f32 || lanes < 4 { 128 } else { 64 });
            shape.sources = shape.sources.min(factors);
            inputs =
                Inputs::Own { lanes, chunk: if plan.steps() * factors > 16 { 32 } else { 16 } };
        }
        // It pays where a block makes many normals, and has the room.
        let stages_nodes =
            is_f32 && if plan.steps() == 1 { plan.factors > 64 } else { !is_point_major };
        let mut kernel =
            Self { format, owen, is_point_major, shape, inputs, stages_nodes, segment, blocks: 1 };
        kernel.fit(hardware);
        kernel
    }

    pub fn points(&self) -> usize {
        match self.inputs {
            Inputs::Own { lanes, .. } => lanes * self.shape.threads,
            Inputs::Mixed(mixer) => mixer.points(),
        }
    }

    /// Shrinks it until it fits in shared memory, and settles what follows from its sizes.
    fn fit(&mut self, hardware: Hardware) {
        loop {
            let shape = &mut self.shape;
            match self.inputs {
                Inputs::Own { lanes, .. } => shape.width = lanes * shape.factors,
                Inputs::Mixed(mixer) => {
                    (shape.threads, shape.factors) = (mixer.threads(), mixer.factors());
                    shape.width = mixer.tile[0] * mixer.tile[1];
                }
            }
            if self.segment > 0 {
                self.segment = self.segment.max(self.least_segment());
            }
            if self.shared_bytes() <= hardware.shared_bytes(self.shape.threads)
                || !self.shrink(hardware)
            {
                break;
            }
        }
        let Shape { threads, width, leaf, rotated, depth, .. } = self.shape;
        let held = if rotated > 0 {
            rotated
        } else {
            leaf + if depth > 0 { 2 } else { usize::from(leaf > 1) }
        };
        let registers = if rotated > 0 && self.format.dtype == Dtype::F32 { 36 } else { 56 }
            + held * width * self.format.dtype.size() / 4;
        let registers = match self.inputs {
            // A copula's threads wait for its tables, so there must be many.
            Inputs::Mixed(_)
                if self.shape.then.is_some() && width * self.format.dtype.size() <= 64 =>
            {
                64
            }
            _ if rotated > 0 && self.points() >= threads => registers.max(128),
            _ => registers.max(96),
        };
        self.blocks = (65536 / (threads * registers)).max(1);
    }

    fn least_segment(&self) -> usize {
        (self.shape.leaf + usize::from(self.shape.starts_at_zero)).next_power_of_two()
    }

    fn shared_bytes(&self) -> usize {
        let (Shape { threads, factors, width, depth, .. }, size) =
            (self.shape, self.format.dtype.size());
        let normals = match self.inputs {
            Inputs::Own { chunk, .. } => {
                chunk
                    * ((20 + self.points() / 16) * self.format.word_bits() as usize / 8)
                        .next_multiple_of(16)
            }
            Inputs::Mixed(mixer) => self.shape.most_drawn() * mixer.shared_bytes(size),
        };
        let gathered =
            if self.segment == 0 { 0 } else { self.points() * ((factors * self.segment) | 1) };
        normals
            + self.shape.staged_bytes(self.format)
            + (depth * width * threads + gathered) * size
            + usize::from(self.stages_nodes) * STAGED_NODE_BYTES
    }

    /// Gives up what costs the least speed, if anything is left.
    fn shrink(&mut self, hardware: Hardware) -> bool {
        let least_segment = self.least_segment();
        let Self { shape, inputs, stages_nodes, segment, .. } = self;
        let least_chunk = shape.most_drawn() * shape.sources;
        // Where a wavefront's share is what counts, fewer threads gain nothing.
        let may_have_fewer_threads = !hardware.is_short_of_shared_memory || shape.threads > 128;
        match inputs {
            _ if shape.stages_rotation => shape.stages_rotation = false,
            Inputs::Mixed(mixer) if mixer.chunk > 64 => mixer.chunk = 64,
            _ if *stages_nodes => *stages_nodes = false,
            Inputs::Own { lanes, .. } if *lanes > 1 => *lanes /= 2,
            Inputs::Mixed(mixer) if mixer.chunk > 32 => {
                mixer.chunk = mixer.chunk.next_power_of_two() / 2
            }
            Inputs::Mixed(mixer) if mixer.warps[mixer.across()] > 1 && may_have_fewer_threads => {
                mixer.warps[mixer.across()] /= 2
            }
            Inputs::Mixed(mixer)
                if mixer.tile[0] > 1 && shape.depth + *segment > 0 && !mixer.x_is_factors =>
            {
                mixer.tile[0] /= 2
            }
            _ if *segment > least_segment.max(16) => *segment /= 2,
            Inputs::Own { .. } if shape.threads > 64 && may_have_fewer_threads => {
                shape.threads /= 2
            }
            Inputs::Mixed(mixer) if mixer.chunk > 8 => mixer.chunk -= 8,
            _ if *segment > least_segment => *segment /= 2,
            Inputs::Own { chunk, .. } if *chunk / 2 >= least_chunk => *chunk /= 2,
            Inputs::Own { .. } if shape.threads > 32 && may_have_fewer_threads => {
                shape.threads /= 2
            }
            Inputs::Mixed(mixer) if mixer.tile[1] > 1 && !mixer.uses_tensor_cores => {
                mixer.tile[1] /= 2
            }
            _ => return false,
        }
        true
    }

    pub fn defines(&self) -> Vec<(&'static str, usize)> {
        let mut defines = vec![
            ("OUT_BYTES", self.format.dtype.size()),
            ("WORD_BYTES", self.format.word_bits() as usize / 8),
            ("PRECISION", self.format.dtype.precision().unwrap_or(0) as usize),
            ("OWEN", self.owen.into()),
            ("THREADS", self.shape.threads),
            ("POINTS", self.points()),
            ("STAGES_NODES", self.stages_nodes.into()),
            ("IS_POINT_MAJOR", self.is_point_major.into()),
            ("SEGMENT", self.segment),
            ("BLOCKS", self.blocks),
        ];
        defines.extend(match self.inputs {
            Inputs::Own { lanes, chunk } => vec![("LANES", lanes), ("CHUNK", chunk)],
            Inputs::Mixed(mixer) => mixer.defines(),
        });
        defines
    }

    /// The file that makes its inputs.
    pub fn inputs_file(&self) -> &'static str {
        match self.inputs {
            Inputs::Own { .. } => kernel_file!("combine/normals.h"),
            Inputs::Mixed(_) => kernel_file!("combine/mixer.h"),
        }
    }

    pub fn arrays(&self, joint: &Joint) -> PlanArrays {
        let (Self { shape, format, .. }, plan) = (*self, &*joint.plan);
        // Independent factors have a list of dimensions for each block.
        let firsts = (0..if shape.is_mixed { 1 } else { plan.factors }).step_by(shape.factors);
        let lists = Vec::from_iter(firsts.map(|first| shape.draws(plan, first)));
        let mut dimensions =
            Vec::from_iter(lists.iter().flatten().map(|own| own + joint.first as u32));
        let mixing = match self.inputs {
            Inputs::Own { chunk, .. } => {
                dimensions.resize(dimensions.len() + chunk, 0);
                shape.own_mixing(format)
            }
            Inputs::Mixed(mixer) => mixer.weights(plan.factors, shape.sources),
        };
        shape.arrays(plan, format, &mixing, dimensions, lists[0].len())
    }
}
