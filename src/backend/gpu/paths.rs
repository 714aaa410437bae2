//! The launch that fills a buffer with one joint's values, in one pass.

use super::{
    arguments::{JointSource, PathJob},
    device_map::UploadedMap,
    device_plan::DevicePlan,
    device_table::DeviceTable,
    path_kernel::PathKernel,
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
};

/// Paths whose kernel is loaded, and whose plan is uploaded.
pub struct Paths<'a> {
    table: &'a DeviceTable,
    function: Handle,
    plan: DevicePlan,
    then: UploadedMap,
    first_dimension: usize,
    nodes: Address,
    kernel: PathKernel,
    /// The blocks that make a point's factors between them.
    blocks_per_point: usize,
}

impl<'a> Paths<'a> {
    pub fn prepare(table: &'a DeviceTable, joint: &Joint, job: Job) -> Result<Self> {
        let (card, owen, layout) = (&table.card, table.host.owen, job.request.layout);
        let (nodes, then) = (card.nodes()?, UploadedMap::unstaged(card, joint.then.as_deref())?);
        let kernel = PathKernel::new(joint, job.format, owen, layout, card.hardware);
        let function =
            card.function(&Kernel::Paths(kernel).replicated(job.replicated_scramble()))?;
        let plan = card.upload_plan(&joint.plan, function, joint.first, || kernel.arrays(joint))?;
        let blocks_per_point = joint.plan.factors.div_ceil(kernel.shape.factors);
        Ok(Self {
            table,
            function,
            plan,
            then,
            first_dimension: joint.first,
            nodes,
            kernel,
            blocks_per_point,
        })
    }

    /// Queues the job that was prepared, or a part of it with at least one point. The context is current.
    ///
    /// # Safety
    /// `out` is aligned device memory for the job's values.
    pub unsafe fn launch(&self, job: Job, out: Address, stream: Stream) -> Result<()> {
        let Self { table, function, ref kernel, .. } = *self;
        let session = &table.card.session;
        let (offset, points) = (job.request.offset, job.request.points as u64);
        let tiles = |log_stride: u32| {
            let span = (kernel.points() as u64) << log_stride;
            (job.known_offset().unwrap_or(u64::MAX) % span + points).div_ceil(span) << log_stride
        };
        // A stride would leave much of a small draw's blocks idle.
        let log_stride = Some(kernel.log_stride(table.host.dimensions))
            .filter(|&wanted| 8 * tiles(wanted) <= 9 * tiles(0))
            .unwrap_or(0);
        let grid = Grid {
            blocks: [tiles(log_stride), (self.blocks_per_point * job.parts()) as u64],
            threads: kernel.shape.threads as u32,
            shared_bytes: kernel.launch_bytes() as u32,
        };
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
            log_stride: log_stride.into(),
            first_dimension: self.first_dimension as u32,
            dimensions: table.host.dimensions as u32,
        };
        // SAFETY: the caller vouches for `out`.
        unsafe { session.launch(&launch, arguments) }
    }
}
