//! The shape of kernels/sink/paths.cu. The sizes come from sweeps on an H100 and an H200.

use super::{
    device_plan::{PlanArrays, STAGED_NODE_BYTES},
    hardware::{Hardware, resident_blocks, share_of},
    mixer::Mixer,
    own_normals::{OwnNormals, STRIDED_LEAF},
    walk::Shape,
};
use crate::{
    combine::joint::Joint,
    element::Dtype,
    map::{device_map::kernel_file, format::Format},
    sink::request::Layout,
};

/// Memory takes a whole one far faster than a part.
const SECTOR_BYTES: usize = 32;
/// The values that a lone path stores in each turn, if its steps are no multiple of a segment.
const STRIDED_UNIT: usize = 16;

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
    /// Whether a segment could hold a whole path.
    is_short: bool,
    /// Whether a block may take points that lie some way apart, and so start alike within a unit.
    may_stride: bool,
    /// The most steps that can lie before a path's first whole sector.
    most_head: usize,
    /// The blocks that a multiprocessor must have registers for.
    blocks: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Inputs {
    Own(OwnNormals),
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
        let with =
            |is_tiled| Self::fitted(joint, (format, owen), is_point_major, is_tiled, hardware);
        if plan.mixing.is_none() {
            return with(false);
        }
        // A mixer can share out a point's factors, and so needs less shared memory.
        let own = OwnNormals::suit(joint, format, is_point_major, hardware).then(|| with(false));
        own.filter(|own| own.shared_bytes() <= own.room(hardware)).unwrap_or_else(|| with(true))
    }

    fn fitted(
        joint: &Joint,
        (format, owen): (Format, bool),
        is_point_major: bool,
        is_tiled: bool,
        hardware: Hardware,
    ) -> Self {
        let plan = &*joint.plan;
        let (is_f32, is_rotated) = (format.dtype == Dtype::F32, !plan.rotation.is_empty());
        let (inputs, mut shape, most_segment);
        if is_tiled {
            let mixer;
            (mixer, shape) = Mixer::new(joint, format, is_point_major, hardware);
            inputs = Inputs::Mixed(mixer);
            most_segment = match mixer.x_is_factors {
                true => 0,
                false if is_f32 || plan.steps() <= 32 => 16,
                false => 8,
            };
        } else {
            let own;
            (own, shape) = OwnNormals::new(joint, format, is_point_major, hardware);
            inputs = Inputs::Own(own);
            most_segment = match (shape.factors, is_f32) {
                (2, true) if !is_rotated && plan.steps() > 32 => 24,
                (..=2, _) if is_f32 || !is_rotated => 32,
                (..=5, false) if !is_rotated && plan.steps() > 16 => 12,
                (6.., false) if !is_rotated => 8,
                _ => 16,
            };
        }
        shape.stages_rotation = is_rotated;
        let may_stride = is_point_major && !is_tiled && OwnNormals::may_stride(plan, hardware);
        // It pays where a block makes many normals, and has the room.
        let stages_nodes = match plan.steps() {
            _ if !is_f32 => false,
            1 => plan.factors > 64,
            steps => !is_point_major || !is_rotated || may_stride || steps > 32 && plan.factors > 1,
        };
        let segment = match may_stride {
            true => STRIDED_UNIT + STRIDED_LEAF,
            false => plan.steps().min(most_segment),
        };
        let sector = SECTOR_BYTES / format.dtype.size();
        let mut kernel = Self {
            format,
            owen,
            is_point_major,
            shape,
            inputs,
            stages_nodes,
            segment: if is_point_major { segment } else { 0 },
            is_short: plan.steps() <= segment,
            may_stride,
            most_head: sector - (1 << plan.steps().trailing_zeros()).min(sector),
            blocks: 1,
        };
        kernel.fit(hardware);
        kernel
    }

    pub fn points(&self) -> usize {
        match self.inputs {
            Inputs::Own(own) => own.lanes * self.shape.threads,
            Inputs::Mixed(mixer) => mixer.points(),
        }
    }

    /// Shrinks it until it fits in shared memory, and settles what follows from its sizes.
    fn fit(&mut self, hardware: Hardware) {
        loop {
            let shape = &mut self.shape;
            match self.inputs {
                Inputs::Own(own) => shape.width = own.lanes * shape.factors,
                Inputs::Mixed(mixer) => {
                    (shape.threads, shape.factors) = (mixer.threads(), mixer.factors());
                    shape.width = mixer.tile[0] * mixer.tile[1];
                }
            }
            if self.segment > 0 {
                self.segment = self.segment.max(self.least_segment());
            }
            if self.shared_bytes() <= self.room(hardware) || !self.shrink(hardware) {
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
        // With more than a third of a scheduler's 512, a warp may as well have half.
        let registers = if registers > 168 { 256 } else { registers };
        self.blocks = resident_blocks(threads, registers, self.shared_bytes());
    }

    /// The shared memory that a block may take. Two blocks of a usual size should fit, but a mixer that
    /// gathers its steps gains from all of it.
    fn room(&self, hardware: Hardware) -> usize {
        let gathers = matches!(self.inputs, Inputs::Mixed(_)) && self.segment > 1;
        match hardware.has_much_shared_memory {
            true if self.shape.threads > 256 || gathers => share_of(1),
            true => share_of(2),
            false => hardware.shared_bytes(self.shape.threads),
        }
    }

    fn least_segment(&self) -> usize {
        let leaf = self.shape.leaf + usize::from(self.shape.starts_at_zero);
        if self.is_short { leaf } else { leaf.next_power_of_two() }
    }

    /// The values that a path stores whole. A segment needs room for a leaf, beside the part of a unit
    /// that the last turn kept.
    fn unit(&self) -> usize {
        let sector = SECTOR_BYTES / self.format.dtype.size();
        let leaf = self.shape.leaf + usize::from(self.shape.starts_at_zero);
        let units = [if self.may_stride { 1 << self.segment.ilog2() } else { sector }, sector];
        units
            .into_iter()
            .find(|unit| !self.is_short && unit - 1 + leaf <= self.segment)
            .unwrap_or(1)
    }

    /// The first steps, which wait for the last turn.
    fn head(&self) -> usize {
        if self.unit() > 1 { self.most_head } else { 0 }
    }

    /// Points that lie 2^this apart start alike within a unit.
    pub fn log_stride(&self, dimensions: usize) -> u32 {
        // The kernel counts a block's values in 32 bits.
        let unit = if self.may_stride && dimensions <= 1 << 16 { self.unit() } else { 1 };
        unit.ilog2().saturating_sub(dimensions.trailing_zeros())
    }

    pub fn shared_bytes(&self) -> usize {
        self.launch_bytes()
            + self.shape.staged_bytes(self.format)
            + usize::from(self.stages_nodes) * STAGED_NODE_BYTES
    }

    /// The part of it that a launch sets aside.
    pub fn launch_bytes(&self) -> usize {
        let (Shape { threads, factors, width, depth, .. }, size) =
            (self.shape, self.format.dtype.size());
        let normals = match self.inputs {
            Inputs::Own(own) => own.shared_bytes(threads, self.format),
            Inputs::Mixed(mixer) => mixer.shared_bytes(size),
        };
        let gathered = if self.segment == 0 {
            0
        } else {
            self.points() * ((factors * (self.segment + self.head())) | 1)
        };
        // An array that is not needed still takes a place.
        (normals + (depth * width * threads + gathered + 2) * size).next_multiple_of(16)
    }

    /// Gives up what costs the least speed, if anything is left.
    fn shrink(&mut self, hardware: Hardware) -> bool {
        let least_segment = self.least_segment();
        let Self { shape, inputs, stages_nodes, segment, .. } = self;
        let least_chunk = shape.most_drawn() * shape.sources;
        // Where a wavefront's share is what counts, fewer threads gain nothing.
        let may_have_fewer_threads = !hardware.is_short_of_shared_memory || shape.threads > 128;
        match inputs {
            Inputs::Own(own) if own.chunk / 2 >= least_chunk.max(32) => own.chunk /= 2,
            Inputs::Mixed(mixer) if mixer.held_nodes > shape.most_drawn() => mixer.held_nodes -= 1,
            _ if shape.stages_rotation => shape.stages_rotation = false,
            Inputs::Mixed(mixer) if mixer.chunk > 64 => mixer.halve_chunk(),
            Inputs::Own(_) if shape.threads > 128 => shape.threads /= 2,
            _ if *stages_nodes => *stages_nodes = false,
            Inputs::Own(own) if own.lanes > 1 => own.lanes /= 2,
            Inputs::Mixed(mixer) if mixer.chunk > 32 => mixer.halve_chunk(),
            Inputs::Mixed(mixer) if mixer.warps[mixer.across()] > 1 && may_have_fewer_threads => {
                mixer.warps[mixer.across()] /= 2
            }
            Inputs::Mixed(mixer)
                if mixer.tile[0] > 1 + usize::from(mixer.uses_tensor_cores)
                    && shape.depth + *segment > 0
                    && !mixer.x_is_factors =>
            {
                mixer.tile[0] /= 2
            }
            _ if *segment > least_segment.max(16) => *segment /= 2,
            Inputs::Own(_) if shape.threads > 64 && may_have_fewer_threads => shape.threads /= 2,
            Inputs::Mixed(mixer) if mixer.chunk > 8 => mixer.chunk = (mixer.chunk - 1) / 8 * 8,
            _ if *segment > least_segment => *segment /= 2,
            Inputs::Own(own) if own.chunk / 2 >= least_chunk => own.chunk /= 2,
            Inputs::Own(_) if shape.threads > 32 && may_have_fewer_threads => shape.threads /= 2,
            Inputs::Mixed(mixer) if mixer.uses_tensor_cores => mixer.uses_tensor_cores = false,
            Inputs::Mixed(mixer) if mixer.tile[1] > 1 => mixer.tile[1] /= 2,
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
            ("UNIT", self.unit()),
            ("HEAD", self.head()),
            ("MAY_STRIDE", self.may_stride.into()),
            ("LAUNCH_BYTES", self.launch_bytes()),
            ("BLOCKS", self.blocks),
        ];
        defines.extend(match self.inputs {
            Inputs::Own(own) => vec![("LANES", own.lanes), ("CHUNK", own.chunk)],
            Inputs::Mixed(mixer) => mixer.defines(),
        });
        defines
    }

    /// The file that makes its inputs.
    pub fn inputs_file(&self) -> &'static str {
        match self.inputs {
            Inputs::Own(_) => kernel_file!("combine/normals.h"),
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
            Inputs::Own(own) => {
                dimensions.resize(dimensions.len() + own.chunk, 0);
                shape.own_mixing(format)
            }
            Inputs::Mixed(mixer) => mixer.weights(plan.factors, shape.sources),
        };
        shape.arrays(plan, format, &mixing, dimensions, lists[0].len())
    }
}
