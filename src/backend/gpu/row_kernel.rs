//! The shape and the data of kernels/sink/path_rows.cu, which stores point-major paths as whole rows.
//! The sizes come from sweeps on an H100.

use super::{
    device_plan::{PlanArrays, STAGED_NODE_BYTES, reals},
    hardware::Hardware,
    walk::Shape,
};
use crate::{
    combine::{
        joint::Joint,
        plan::{Output, Plan},
    },
    element::Dtype,
    map::format::Format,
};

/// A thread for each value of a point, within every card's limit for a block.
const MOST_VALUES: usize = 1024;
/// Most of a block waits while a path's first nodes are made. So several blocks must fit.
const MOST_STEPS: usize = 512;
/// Short paths are copied up to about this many threads.
const USUAL_THREADS: usize = 128;
/// A thread's values come in vectors of this size.
const VECTOR_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RowKernel {
    format: Format,
    owen: bool,
    pub threads: usize,
    /// Of each slot, a power of two.
    copies: usize,
    /// Of a thread's values in a tile, a power of two.
    vectors: usize,
    /// The blocks that a multiprocessor must have registers for.
    blocks: usize,
    is_serial: bool,
    is_mixed: bool,
    rotated: usize,
    /// The slots of the rotated ranks.
    rotated_slots: usize,
    increments: bool,
}

impl RowKernel {
    /// Whether it is the faster kernel for a joint that is all of a point.
    pub fn suits(joint: &Joint, format: Format, hardware: Hardware) -> bool {
        let (plan, steps) = (&joint.plan, joint.plan.steps());
        let is_better_walked = if plan.rotation.is_empty() {
            // Only one thread of a block would add up each long sum.
            plan.depth() == 0 && plan.factors == 1 && steps > 128 && format.dtype == Dtype::F64
        } else {
            // One thread rotates a path faster than a block does, and a tiled product mixes faster.
            let fills_sectors = steps.is_power_of_two() && steps >= 32;
            let is_quick = fills_sectors && Shape::fits_a_thread(plan, format, hardware);
            match plan.mixing {
                None => fills_sectors,
                // All factors are then gathered together.
                Some(_) => hardware.has_much_shared_memory && (is_quick || plan.factors > 16),
            }
        };
        joint.then.is_none() && (2..=MOST_STEPS).contains(&steps) && !is_better_walked
    }

    /// `None` if the plan's points are too long.
    pub fn new(plan: &Plan, format: Format, owen: bool, hardware: Hardware) -> Option<Self> {
        // Up to two steps, a bridge has no more levels than the general way can take.
        let is_serial = plan.depth() == 0 && plan.steps() > 2;
        if plan.values() > MOST_VALUES {
            return None;
        }
        let copies = (USUAL_THREADS / plan.values().next_power_of_two()).max(1);
        let threads = (plan.values() * copies).next_multiple_of(copies.max(32));
        let is_plain_f32 = format.dtype == Dtype::F32 && plan.mixing.is_none();
        let mut kernel = Self {
            format,
            owen,
            threads,
            copies,
            vectors: if is_plain_f32 && threads > USUAL_THREADS { 8 } else { 4 },
            // Copies of f64 slots need more registers, and so have one block fewer.
            blocks: MOST_VALUES / threads - usize::from(format.dtype == Dtype::F64 && copies > 1),
            is_serial,
            is_mixed: plan.mixing.is_some(),
            rotated: plan.rotation.len(),
            rotated_slots: plan.rotation.len() * plan.factors,
            increments: plan.output == Output::Increments,
        };
        while kernel.shared_bytes() > hardware.shared_bytes(threads) {
            if kernel.vectors == 1 {
                return None;
            }
            kernel.vectors /= 2;
        }
        Some(kernel)
    }

    fn slots(&self) -> usize {
        self.threads / self.copies
    }

    fn stages_nodes(&self) -> bool {
        self.format.dtype == Dtype::F32
    }

    /// The points of a tile.
    pub fn points(&self) -> usize {
        self.copies * self.vectors * VECTOR_BYTES / self.format.dtype.size()
    }

    fn shared_bytes(&self) -> usize {
        let tile = self.vectors * (((self.slots() + 1) * (self.copies | 1)) | 1) * VECTOR_BYTES;
        let deviations = if self.is_serial { self.slots() * self.format.dtype.size() } else { 0 };
        tile + deviations + if self.stages_nodes() { STAGED_NODE_BYTES } else { 0 }
    }

    pub fn defines(&self) -> Vec<(&'static str, usize)> {
        vec![
            ("OUT_BYTES", self.format.dtype.size()),
            ("WORD_BYTES", self.format.word_bits() as usize / 8),
            ("PRECISION", self.format.dtype.precision().unwrap_or(0) as usize),
            ("OWEN", self.owen.into()),
            ("THREADS", self.threads),
            ("COPIES", self.copies),
            ("VECTORS", self.vectors),
            ("BLOCKS", self.blocks),
            ("STAGES_NODES", self.stages_nodes().into()),
            ("IS_SERIAL", self.is_serial.into()),
            ("IS_MIXED", self.is_mixed.into()),
            ("ROTATED", self.rotated),
            ("ROTATED_SLOTS", self.rotated_slots),
            ("INCREMENTS", self.increments.into()),
        ]
    }

    /// The kernel's `Plan`.
    pub fn arrays(&self, plan: &Plan) -> PlanArrays {
        let (steps, factors, sources) = (plan.steps(), plan.factors, plan.sources());
        let (mut ranks, mut levels) = (vec![0; steps], vec![0; steps]);
        // Spare slots have no level, and so never run.
        let mut slots = vec![[0, u32::MAX, 0, 0]; self.slots()];
        let mut columns = vec![[0; 2]; plan.values()];
        let mut weights = vec![[0.0; 3]; self.slots()];
        for node in &plan.nodes {
            ranks[node.step] = node.rank;
            let neighbours = [node.left, node.right].into_iter().flatten();
            levels[node.step] = neighbours.map(|step| levels[step] + 1).max().unwrap_or(0);
        }
        for (node, factor) in
            plan.nodes.iter().flat_map(|node| (0..factors).map(move |f| (node, f)))
        {
            let slot_of = |step: Option<usize>| {
                step.map_or(self.slots(), |step| ranks[step] * factors + factor) as u32
            };
            let slot = node.rank * factors + factor;
            let dimension =
                if factor < sources { plan.dimensions[node.rank * sources + factor] } else { 0 };
            slots[slot] = [dimension, levels[node.step], slot_of(node.left), slot_of(node.right)];
            columns[factor * steps + node.step] = [slot as u32, slot_of(node.step.checked_sub(1))];
            weights[slot] = [node.left_weight, node.right_weight, node.deviation];
        }
        let mixing = plan.mixing.iter().flat_map(|mixing| mixing.sources.concat());
        let rotation =
            (0..self.rotated).flat_map(|input| plan.rotation.iter().map(move |row| row[input]));
        PlanArrays {
            arrays: [
                slots.concat(),
                columns.concat(),
                reals(weights.concat(), self.format),
                reals(mixing, self.format),
                reals(rotation, self.format),
                Vec::new(),
            ],
            counts: [
                steps as u32,
                factors as u32,
                sources as u32,
                levels.into_iter().max().unwrap_or(0) + 1,
            ],
        }
    }
}
