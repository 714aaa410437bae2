//! The launch that fills a buffer with one value for each word.

use super::{
    arguments::FillJob,
    device_map::UploadedMap,
    device_table::DeviceTable,
    fill_kernel::FillKernel,
    tiling::{suits_short_runs, tile},
};
use crate::{
    backend::interface::Job,
    error::Result,
    runtime::{
        api::{Address, Handle, Stream},
        session::Launch,
    },
    sink::request::Layout,
};

/// A fill that is ready to launch.
pub struct Fill<'a> {
    table: &'a DeviceTable,
    kernel: FillKernel,
    function: Handle,
    map: UploadedMap,
}

impl<'a> Fill<'a> {
    #[inline]
    pub fn prepare(table: &'a DeviceTable, job: Job) -> Result<Self> {
        let (map, list) = (job.map.on_device(), job.map.columns());
        // One dimension reads the same in both layouts.
        let layout =
            if table.host.dimensions == 1 { Layout::DimensionMajor } else { job.request.layout };
        let kernel = FillKernel::new(layout, job.format, &map, table.host.owen);
        let kernel =
            list.map_or(kernel, |list| kernel.listing(list.kinds)).fitted(table.card.hardware);
        let kernel = if suits_short_runs(job) { kernel.in_short_runs() } else { kernel };
        let function = table.card.fill_function(kernel, job.replicated_scramble())?;
        Ok(Self {
            table,
            kernel,
            function,
            map: UploadedMap::new(&table.card, &map, list, kernel.staging)?,
        })
    }

    /// Queues the job that was prepared, or a part of it with at least one point. The context is current.
    ///
    /// # Safety
    /// `out` is aligned device memory for the job's values.
    pub unsafe fn launch(&self, job: Job, out: Address, stream: Stream) -> Result<()> {
        let (session, request) = (&self.table.card.session, job.request);
        let tiling = tile(&session.limits, job, &self.kernel, out);
        let arguments = |first_block| FillJob {
            // A map that needs the normal's nodes has them as its lookup.
            source: self.table.source_for(job, 0),
            map: self.map.source,
            out,
            offset: request.offset,
            points: request.points as u64,
            first_block,
            tiles: tiling.tiles,
            first_dimension: request.dimensions.start as u32,
            dimensions: request.dimensions.len() as u32,
            log_stride: tiling.log_stride,
            steps: tiling.steps,
            index_bits: job
                .known_offset()
                .unwrap_or(u64::MAX)
                .saturating_add(request.points as u64)
                .ilog2()
                + 1,
        };
        let tables: &[_] = match &self.map.memory {
            [Some(lookup), Some(columns)] => &[&self.table.rows, lookup, columns],
            [Some(only), None] | [None, Some(only)] => &[&self.table.rows, only],
            [None, None] => &[&self.table.rows],
        };
        let launch = Launch {
            function: self.function,
            grid: tiling.grid,
            stream,
            tables,
            is_held_by_caller: job.is_held_by_caller(),
        };
        // SAFETY: the caller vouches for `out`.
        unsafe { session.launch(&launch, arguments) }
    }
}
