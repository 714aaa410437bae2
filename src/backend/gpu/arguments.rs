//! The structs that kernels take. Each has a twin in kernels/.
//!
//! A debug build adds assertions of their layouts to each kernel's source, so every test that compiles
//! one checks them.

use bytemuck::{Pod, Zeroable};

use crate::{
    combine::tilt::Turn, map::list::Record, runtime::api::Address, sink::sum::Sum,
    words::view::DeviceView,
};

/// `Numbers` in kernels/words/sequence.h.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct NumberSource {
    pub words: Address,
    pub words_each: u32,
    pub is_signed: u32,
    pub last: u64,
}

/// See kernels/words/sequence.h.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SequenceSource {
    pub view: DeviceView,
    pub seed: u64,
    pub first_replicate: u64,
    pub replicates: u32,
    pub first_dimension: u32,
    pub offsets: NumberSource,
    pub first_replicates: NumberSource,
    pub parts: u32,
}

/// `Position` in kernels/words/position.cu, which has the next two as well.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PositionState {
    pub index: [u64; 2],
    pub lock: u32,
    pub has_overrun: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ticket {
    pub low: u64,
    pub is_refused: u32,
    pub had_overrun: u32,
    pub high: u64,
}

#[repr(C)]
pub struct PositionJob {
    pub position: Address,
    pub ticket: Address,
    pub least: [u64; 2],
    pub most: [u64; 2],
    pub amount: [u64; 2],
    pub is_relative: u32,
    pub mark: u32,
}

/// See kernels/map/of_normal.h.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct LookupSource {
    pub table: Address,
    pub first_staged: u32,
    pub staged_bytes: u32,
}

/// Likewise.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct MapSource {
    pub parameters: [u64; 4],
    pub lookup: LookupSource,
    pub columns: Address,
}

/// `Job` in kernels/sink/fill.h.
#[repr(C)]
pub struct FillJob {
    pub source: SequenceSource,
    pub map: MapSource,
    pub out: Address,
    pub offset: u64,
    pub points: u64,
    pub first_block: u64,
    pub tiles: u64,
    pub first_dimension: u32,
    pub dimensions: u32,
    pub log_stride: u32,
    pub steps: u32,
    pub index_bits: u32,
}

/// `Plan` in kernels/combine/plan.h.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PlanView {
    pub arrays: [Address; 6],
    pub counts: [u32; 4],
}

/// See kernels/combine/plan.h.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct JointSource {
    pub plan: PlanView,
    pub then: MapSource,
}

/// `Job` in kernels/sink/paths.cu.
#[repr(C)]
pub struct PathJob {
    pub source: SequenceSource,
    pub joint: JointSource,
    pub out: Address,
    pub offset: u64,
    pub points: u64,
    pub first_block: u64,
    pub log_stride: u64,
    pub first_dimension: u32,
    pub dimensions: u32,
}

/// See kernels/combine/tilt.h.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct TiltSource {
    pub turns: Address,
    pub slot_turns: Address,
    pub centres: Address,
    pub log_weight: f64,
    pub dimensions: u64,
    pub map: MapSource,
}

/// `Job` in kernels/sink/tile.h.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct IntegrateJob {
    pub source: SequenceSource,
    pub slot_dimensions: Address,
    pub rows: Address,
    pub map: MapSource,
    pub joints: Address,
    pub tilt: TiltSource,
    pub scratch: Address,
    pub parameters: Address,
    pub partials: Address,
    pub shown: Address,
    pub out: Address,
    pub first: u64,
    pub first_block: u64,
    pub first_replicate: u32,
    pub points: u32,
    pub tiles: u32,
    pub tiles_per_block: u32,
    pub blocks: u32,
    pub shown_rows: u32,
    pub is_point_major: u32,
}

/// See kernels/sink/tile.h.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Partial {
    pub sum: Sum,
    pub first_non_finite: u64,
}

/// Assertions that the twin called `$name` has the type's size, and these fields at their offsets.
macro_rules! twin {
    ($name:literal, $type:ty: $($field:ident $(as $other:literal)?),+) => {{
        let names = [$([stringify!($field) $(, $other)?].into_iter().last().unwrap_or_default()),+];
        let offsets = [$(std::mem::offset_of!($type, $field)),+];
        assertions($name, size_of::<$type>(), names.into_iter().zip(offsets))
    }};
}

fn assertions<'a>(
    name: &str,
    size: usize,
    fields: impl Iterator<Item = (&'a str, usize)>,
) -> String {
    let offset = |(field, offset)| {
        format!("static_assert(__builtin_offsetof({name}, {field}) == {offset});\n")
    };
    let offsets = String::from_iter(fields.map(offset));
    // NVRTC has no offsetof.
    format!("static_assert(sizeof({name}) == {size});\n#ifndef __CUDACC_RTC__\n{offsets}#endif\n")
}

fn sequence_layouts() -> String {
    twin!("SequenceSource", SequenceSource: view, seed, first_replicate, replicates, first_dimension, offsets, first_replicates, parts)
        + &twin!("Numbers", NumberSource: words, words_each, is_signed, last)
        + &twin!("quasirand_view", DeviceView: table, nodes, dimensions, bits, owen, version as "reserved")
}

fn map_layouts() -> String {
    twin!("MapSource", MapSource: parameters, lookup, columns)
        + &twin!("LookupSource", LookupSource: table, first_staged, staged_bytes)
        + &twin!("Column", Record: parameters, kind, first_byte)
}

fn joint_layouts() -> String {
    twin!("JointSource", JointSource: plan, then)
        + &twin!("Plan", PlanView: arrays as "nodes", counts as "steps")
}

pub fn position_layouts() -> String {
    twin!("Job", PositionJob: position, ticket, least, most, amount, is_relative, mark)
        + &twin!("Position", PositionState: index, lock, has_overrun)
        + &twin!("Ticket", Ticket: low, is_refused, had_overrun, high)
}

pub fn fill_layouts() -> String {
    let job = twin!("Job", FillJob: source, map, out, offset, points, first_block, tiles, first_dimension, dimensions, log_stride, steps, index_bits);
    [job, sequence_layouts(), map_layouts()].concat()
}

pub fn path_layouts() -> String {
    let job = twin!("Job", PathJob: source, joint, out, offset, points, first_block, log_stride, first_dimension, dimensions);
    [job, sequence_layouts(), joint_layouts(), map_layouts()].concat()
}

pub fn integrate_layouts() -> String {
    let job = twin!("Job", IntegrateJob: source, slot_dimensions, rows, map, joints, tilt, scratch, parameters, partials, shown, out, first, first_block, first_replicate, points, tiles, tiles_per_block, blocks, shown_rows, is_point_major);
    let sums =
        twin!("Partial", Partial: sum, first_non_finite) + &twin!("Sum", Sum: high, low, magnitude);
    let tilt = twin!("TiltSource", TiltSource: turns, slot_turns, centres, log_weight, dimensions, map)
        + &twin!("Turn", Turn: scale, mirror, mean, pull, square, linear, constant);
    [job, sums, tilt, sequence_layouts(), map_layouts(), joint_layouts()].concat()
}
