//! The launch that fills a buffer with one joint's values, in one pass.

use super::{
    arguments::{JointSource, PathJob},
    device_map::UploadedMap,
    device_plan::DevicePlan,
    device_table::DeviceTable,
    path_kernel::PathKernel,
    row_kernel::RowKernel,
    source::Kernel,
};
use crate::{
    backend::interface::Job,
    combine::joint::Joint,
    error::Result,
    runtime::{
        api::{Address, Handle, Stream},
        session::{Grid, Launch},
    },
    sink::request::Layout,
};

/// A block of whole rows takes up to this many tiles, over which its set-up is spread.
const MOST_TILES_PER_BLOCK: u64 = 32;
/// It takes fewer until there are this many blocks for each multiprocessor.
const BLOCKS_PER_MULTIPROCESSOR: u64 = 16;

/// Paths whose kernel is loaded, and whose plan is uploaded.
pub struct Paths<'a> {
    table: &'a DeviceTable,
    function: Handle,
    plan: DevicePlan,
    then: UploadedMap,
    first_dimension: usize,
    nodes: Address,
    shape: Shape,
}

/// How a kernel shares out its work.
struct Shape {
    threads: usize,
    shared_bytes: usize,
    tile_points: usize,
    most_tiles_per_block: u64,
    /// The blocks that make a point's factors between them.
    blocks_per_point: usize,
}

impl<'a> Paths<'a> {
    pub fn prepare(table: &'a DeviceTable, joint: &Joint, job: Job) -> Result<Self> {
        let (card, owen, layout) = (&table.card, table.host.owen, job.request.layout);
        let (plan, first_dimension) = (&*joint.plan, joint.first);
        let (nodes, then) = (card.nodes()?, UploadedMap::unstaged(card, joint.then.as_deref())?);
        let load = |kernel: Kernel| card.function(&kernel.replicated(job.replicated_scramble()));
        let is_whole_row = layout == Layout::PointMajor && plan.values() == table.host.dimensions;
        if is_whole_row
            && RowKernel::suits(joint, job.format, card.hardware)
            && let Some(rows) = RowKernel::new(plan, job.format, owen, card.hardware)
        {
            let function = load(Kernel::PathRows(rows))?;
            let shape = Shape {
                threads: rows.threads,
                shared_bytes: 0,
                tile_points: rows.points(),
                most_tiles_per_block: MOST_TILES_PER_BLOCK,
                blocks_per_point: 1,
            };
            let plan = card.upload_plan(plan, function, 0, || rows.arrays(plan))?;
            return Ok(Self { table, function, plan, then, first_dimension, nodes, shape });
        }
        let paths = PathKernel::new(joint, job.format, owen, layout, card.hardware);
        let function = load(Kernel::Paths(paths))?;
        let shape = Shape {
            threads: paths.shape.threads,
            shared_bytes: paths.launch_bytes(),
            tile_points: paths.points(),
            most_tiles_per_block: 1,
            blocks_per_point: plan.factors.div_ceil(paths.shape.factors),
        };
        let plan = card.upload_plan(plan, function, first_dimension, || paths.arrays(joint))?;
        Ok(Self { table, function, plan, then, first_dimension, nodes, shape })
    }

    /// Queues the job that was prepared, or a part of it with at least one point. The context is current.
    ///
    /// # Safety
    /// `out` is aligned device memory for the job's values.
    pub unsafe fn launch(&self, job: Job, out: Address, stream: Stream) -> Result<()> {
        let Self { table, function, ref shape, .. } = *self;
        let session = &table.card.session;
        let (offset, points) = (job.request.offset, job.request.points as u64);
        let replicates = job.parts() as u64;
        let tiles = (job.known_offset().unwrap_or(u64::MAX) % shape.tile_points as u64 + points)
            .div_ceil(shape.tile_points as u64);
        let enough_blocks = BLOCKS_PER_MULTIPROCESSOR * u64::from(session.limits.multiprocessors);
        let tiles_per_block =
            (tiles * replicates).div_ceil(enough_blocks).min(shape.most_tiles_per_block);
        let blocks = [tiles.div_ceil(tiles_per_block), shape.blocks_per_point as u64 * replicates];
        let grid =
            Grid { blocks, threads: shape.threads as u32, shared_bytes: shape.shared_bytes as u32 };
        let launch = Launch {
            function,
            grid,
            stream,
            tables: &Vec::from_iter(
                self.then.memory.iter().flatten().chain([&table.rows, &self.plan.memory]),
            ),
            is_held_by_caller: job.is_held_by_caller(),
        };
        let arguments = |first_block| PathJob {
            source: table.source_for(job, self.nodes),
            joint: JointSource { plan: self.plan.view, then: self.then.source },
            out,
            offset,
            points,
            first_block,
            tiles_per_block,
            first_dimension: self.first_dimension as u32,
            dimensions: table.host.dimensions as u32,
        };
        // SAFETY: the caller vouches for `out`.
        unsafe { session.launch(&launch, arguments) }
    }
}
