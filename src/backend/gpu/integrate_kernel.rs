//! What the fused kernel is specialised on, and its source.

use std::sync::Arc;

use super::{
    arguments,
    device_plan::STAGED_NODE_BYTES,
    hardware::{Hardware, resident_blocks},
    map_code::MapCode,
    staged::Staging,
    walk::Shape,
};
use crate::{
    backend::interface::{MAX_FUSED_DIMENSIONS, Stages},
    combine::joint::{self, Joint},
    element::Dtype,
    error::{Error, Result},
    map::{device_map::kernel_file, format::Format},
};

/// A block stores the values of all its points.
const MAX_STORED_DIMENSIONS: usize = 4096;
/// A thread keeps all its point's outputs in registers.
const MAX_OUTPUTS: usize = 64;
const MANY_OUTPUTS: usize = 32;
/// Shared memory for a map's table. It holds the f32 normal's, and leaves room for many blocks.
const STAGING_ROOM: usize = 9 << 10;
/// The largest point that is stored in shared memory, which holds a warp's worth of those.
const SHARED_POINT_BYTES: usize = 1 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Code {
    pub source: Arc<str>,
    /// With none, it returns its one value.
    pub outputs: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Walked {
    pub shape: Shape,
    first_dimension: usize,
    steps: usize,
    first_slot: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegrateKernel {
    /// With none, it stores the points.
    pub integrand: Option<Code>,
    format: Format,
    owen: bool,
    dimensions: usize,
    /// A power of two.
    pub threads: usize,
    pub slots: usize,
    map: MapCode,
    pub staging: Staging,
    pub joints: Vec<Walked>,
    is_stored: bool,
    /// The dimensions that may be tilted, and the map of single inputs there.
    tilted: Option<(usize, MapCode)>,
    hardware: Hardware,
}

/// Where a block's arrays lie: so far into its scratch memory, or else in shared memory.
struct Places {
    offsets: [Option<usize>; 3],
    scratch_bytes: usize,
}

impl IntegrateKernel {
    /// Also gives each slot's dimension. A joint that is all of a point `is_streamed` if that is asked.
    pub fn new(
        integrand: Option<Code>,
        stages: &Stages,
        (dimensions, tunable): (usize, usize),
        (owen, is_streamed): (bool, bool),
        hardware: Hardware,
    ) -> Result<(Self, Vec<u32>)> {
        let Stages { format, ref map, ref joints } = *stages;
        let is_stored = integrand.is_some() && !joints.is_empty() && !is_streamed;
        check_limits(integrand.as_ref(), dimensions, is_stored)?;
        let point_bytes = dimensions * format.dtype.size();
        let threads = match joints.iter().map(|joint| joint.plan.factors).max() {
            // Fewer threads make room for their points, but a compute unit of AMD's would then be idle.
            _ if is_stored
                && point_bytes <= SHARED_POINT_BYTES
                && !hardware.is_short_of_shared_memory =>
            {
                1 << ((32 << 10) / point_bytes).min(128).ilog2()
            }
            _ if integrand.as_ref().and_then(|code| code.outputs) > Some(MANY_OUTPUTS) => 128,
            None | Some(1) if joints.iter().all(|joint| joint.plan.rotation.is_empty()) => 256,
            _ => 128,
        };
        let has_singles = joint::singles(joints, dimensions).next().is_some();
        let mut order = Vec::from_iter(0..if has_singles { dimensions } else { tunable } as u32);
        let walked = |joint: &Joint| {
            let (plan, first_slot) = (&joint.plan, order.len());
            let is_wide = !Shape::fits_a_thread(plan, format, hardware);
            let most_leaf = match plan.factors {
                _ if is_wide => 1,
                // AMD's compiler spills sooner, and many outputs leave it few registers.
                _ if hardware.is_short_of_shared_memory => {
                    if is_stored || plan.factors > 2 {
                        1
                    } else {
                        4
                    }
                }
                1 if is_streamed => 16,
                factors => Shape::most_leaf(factors * format.dtype.size() / 4),
            };
            let mut shape = Shape { threads, is_wide, ..Shape::new(joint, most_leaf) };
            shape.stages_rotation =
                is_streamed && !is_wide && shape.rotated > 0 && !hardware.is_short_of_shared_memory;
            order.extend(shape.draws(plan, 0).into_iter().map(|own| own + joint.first as u32));
            Walked { shape, first_dimension: joint.first, steps: plan.steps(), first_slot }
        };
        let walked = joints.iter().map(walked).collect();
        // 8-byte words' tables are too large for shared memory.
        let lookup = map.on_device().lookup.filter(|_| !format.wide && joints.is_empty());
        let staging = lookup.map(|lookup| Staging::new(lookup, STAGING_ROOM));
        let kernel = Self {
            integrand,
            format,
            owen,
            dimensions,
            threads,
            slots: order.len(),
            map: MapCode::of(&**map),
            staging: staging.filter(|staging| staging.is_whole).unwrap_or_default(),
            joints: walked,
            is_stored,
            tilted: None,
            hardware,
        };
        Ok((kernel, order))
    }

    /// The same with a tilt of up to `dimensions`, where single inputs have `far_map`.
    pub fn tilted(&self, dimensions: usize, far_map: MapCode) -> Self {
        Self { tilted: Some((dimensions, far_map)), ..self.clone() }
    }

    pub fn outputs(&self) -> usize {
        self.integrand.as_ref().and_then(|code| code.outputs).unwrap_or(1)
    }

    /// The outputs that a block sums at once. The more there are, the fewer sums a thread keeps.
    fn group(&self) -> usize {
        if self.outputs() > MANY_OUTPUTS { 16 } else { self.outputs().next_power_of_two().min(8) }
    }

    /// For each block.
    pub fn scratch_bytes(&self) -> usize {
        self.places().scratch_bytes
    }

    fn stages_nodes(&self) -> bool {
        self.format.dtype == Dtype::F32 && !self.joints.is_empty() && !self.is_stored
    }

    /// The numbers that a thread's walks keep in memory.
    fn work_cells(&self) -> usize {
        let cells = |Walked { shape, .. }: &Walked| {
            // A wide walk also has the 3 fixed rows of kernels/combine/wide.h, the rotated ranks'
            // inputs, and the right neighbour.
            shape.factors * (shape.depth + if shape.is_wide { 3 + shape.rotated + 1 } else { 0 })
        };
        self.joints.iter().map(cells).max().unwrap_or(0)
    }

    /// The blocks that a multiprocessor must have registers for. Left alone, the compiler takes so many
    /// that too few threads hide the waits for tables.
    fn blocks(&self) -> usize {
        let words = self.format.dtype.size() / 4;
        let held = |Walked { shape, .. }: &Walked| {
            if shape.is_wide { 8 } else { shape.factors * (shape.rotated + 4) + shape.leaf }
        };
        let registers = 44
            + words * (16 + self.joints.iter().map(held).max().unwrap_or(0))
            + 3 * (self.outputs() - 1);
        resident_blocks(self.threads, registers, 0)
    }

    /// Of the words' upper parts, the stored points and the walks' numbers, which is their order of need.
    fn places(&self) -> Places {
        let row = self.threads * self.format.dtype.size();
        let sums = 8 * self.threads * self.group().max(4);
        let tables = self.staging.bytes
            + usize::from(self.stages_nodes()) * STAGED_NODE_BYTES
            + self.joints.first().map_or(0, |joint| joint.shape.staged_bytes(self.format));
        let mut room = self.hardware.shared_bytes(self.threads).saturating_sub(sums + tables);
        let uppers = self.slots * self.format.word_bits() as usize / 8;
        let mut scratch_bytes = 0;
        let offsets =
            [uppers, usize::from(self.is_stored) * self.dimensions * row, self.work_cells() * row]
                .map(|bytes| {
                    if bytes <= room {
                        room -= bytes;
                        return None;
                    }
                    let offset = scratch_bytes;
                    scratch_bytes += bytes.next_multiple_of(256);
                    Some(offset)
                });
        Places { offsets, scratch_bytes }
    }

    fn macros(&self) -> Vec<(&'static str, String)> {
        let Self { format, map, staging, dimensions, .. } = *self;
        let Places { offsets, scratch_bytes } = self.places();
        let [uppers, stored, work] =
            offsets.map(|offset| offset.map_or(-1, |offset| offset as i64));
        let (tilted, far_map) = self.tilted.unwrap_or((0, map));
        let alone =
            self.joints.first().filter(|joint| joint.steps * joint.shape.factors == dimensions);
        let names = Vec::from_iter((0..self.joints.len()).map(|number| format!("Shape{number}")));
        let macros: [(_, &dyn ToString); _] = [
            ("OUT_BYTES", &format.dtype.size()),
            ("WORD_BYTES", &(format.word_bits() / 8)),
            ("PRECISION", &format.dtype.precision().unwrap_or(0)),
            ("OWEN", &self.owen),
            ("MAP", &map.name()),
            ("IS_LIST", &map.is_list()),
            ("STAGED_BYTES", &staging.bytes),
            ("IS_WHOLLY_STAGED", &staging.is_whole),
            ("IS_PADDED", &staging.is_padded),
            ("STAGES_NODES", &self.stages_nodes()),
            ("TILTED", &tilted),
            ("FAR_MAP", &far_map.name()),
            ("IS_FAR_MAP_A_LIST", &far_map.is_list()),
            ("JOINTS", &names.join(", ")),
            ("IS_STORED", &self.is_stored),
            ("IS_STREAMED", &u8::from(!self.is_stored && !self.joints.is_empty())),
            ("DIMENSIONS", &dimensions),
            ("STEPS", &alone.map_or(dimensions, |joint| joint.steps)),
            ("SLOTS", &self.slots),
            ("LOG_THREADS", &self.threads.ilog2()),
            ("BLOCKS", &self.blocks()),
            ("OUTPUTS", &self.outputs()),
            ("GROUP", &self.group()),
            ("WORK_CELLS", &self.work_cells()),
            ("UPPERS_OFFSET", &uppers),
            ("STORED_OFFSET", &stored),
            ("WORK_OFFSET", &work),
            ("SCRATCH_BYTES", &scratch_bytes),
        ];
        macros.map(|(name, value)| (name, value.to_string())).into()
    }

    /// What comes between the device header and the user's source. Of its names, that source sees
    /// only `Point` and `real`.
    pub fn prologue(&self) -> String {
        let thens = self.joints.iter().filter_map(|joint| joint.shape.then);
        let mut body =
            MapCode::files(thens.chain([self.map]).chain(self.tilted.map(|tilted| tilted.1)))
                .concat();
        for (number, joint) in self.joints.iter().enumerate() {
            let Walked { shape, first_dimension, steps, first_slot } = *joint;
            let more = [
                ("number", number),
                ("first_dimension", first_dimension),
                ("steps", steps),
                ("first_slot", first_slot),
            ];
            body += &shape.definition(&format!("Shape{number}"), &more);
        }
        body.extend([
            kernel_file!("words/scramble.h"),
            kernel_file!("words/sequence.h"),
            kernel_file!("combine/plan.h"),
            kernel_file!("combine/staged_nodes.h"),
            kernel_file!("combine/tilt.h"),
            kernel_file!("combine/wide.h"),
            kernel_file!("combine/walk.h"),
            kernel_file!("sink/rows.h"),
            kernel_file!("sink/staged.h"),
            kernel_file!("sink/sum.h"),
            kernel_file!("sink/tile.h"),
            kernel_file!("sink/point.h"),
            if self.integrand.is_some() {
                kernel_file!("sink/integrate.cu")
            } else {
                kernel_file!("sink/store_points.cu")
            },
        ]);
        body.extend(cfg!(debug_assertions).then(arguments::integrate_layouts));

        let macros = self.macros();
        let mut text = String::from_iter(
            macros.iter().map(|(name, value)| format!("#define {name} {value}\n")),
        );
        text += &in_namespace(&body);
        text += "#undef REPLICATED\n";
        text.extend(macros.iter().map(|(name, _)| format!("#undef {name}\n")));
        text + "using quasirand::detail::integral::Point;\ntypedef quasirand::detail::integral::Real real;\n"
    }

    /// The user's source with its own line numbers, and the kernel's call of it.
    pub fn integrand_and_call(&self) -> Option<String> {
        let Code { source, outputs } = self.integrand.as_ref()?;
        let call = match outputs {
            None => "values[0] = ::integrand(point, parameters)",
            Some(_) => "::integrand(point, parameters, values)",
        };
        let evaluate = in_namespace(&format!(
            "INLINES_ITS_CALLS QUASIRAND_INLINE void evaluate(const Point& point, const double* parameters, \
             double* values) {{ {call}; }}\n"
        ));
        Some(format!("#line 1 \"integrand\"\n{source}\n#line 1 \"call\"\n{evaluate}"))
    }
}

fn check_limits(integrand: Option<&Code>, dimensions: usize, is_stored: bool) -> Result<()> {
    let outputs = integrand.and_then(|code| code.outputs).unwrap_or(1);
    Err(Error::invalid(if dimensions > MAX_FUSED_DIMENSIONS {
        format!(
            "an integrand on the GPU may have at most {MAX_FUSED_DIMENSIONS} dimensions, not {dimensions}"
        )
    } else if is_stored && dimensions > MAX_STORED_DIMENSIONS {
        format!(
            "an integrand on the GPU that reads paths by index, or has them in a list, may have at most \
             {MAX_STORED_DIMENSIONS} dimensions, not {dimensions}; take a longer path with for_each_step alone"
        )
    } else if !(1..=MAX_OUTPUTS).contains(&outputs) {
        format!("an integrand given as source has 1 to {MAX_OUTPUTS} outputs, not {outputs}")
    } else {
        return Ok(());
    }))
}

fn in_namespace(source: &str) -> String {
    format!("namespace quasirand::detail::integral {{\n{source}}}\n")
}
