//! The launch that fills a buffer with one value for each word.

use std::sync::Arc;

use arc_swap::Guard;

use super::{
    card::LoadedFill,
    device_table::{DeviceTable, SequenceSource},
    fill_kernel::FillKernel,
    staged::LookupSource,
    tiling::tile,
};
use crate::{
    backend::interface::Job,
    error::Result,
    map::device_map::DeviceMap,
    runtime::{
        api::{Address, Handle},
        memory::Allocation,
        session::Launch,
    },
    sink::request::Layout,
};

/// Mirrors `Job` in kernels/sink/fill.h.
#[repr(C)]
struct FillJob {
    source: SequenceSource,
    out: Address,
    offset: u64,
    points: u64,
    first_block: u64,
    tiles: u64,
    parameters: [u64; 4],
    lookup: LookupSource,
    columns: Address,
    first_dimension: u32,
    dimensions: u32,
    log_stride: u32,
    steps: u32,
    index_bits: u32,
    padding: u32,
}

/// A fill that is ready to launch.
pub struct Fill<'a> {
    table: &'a DeviceTable,
    map: DeviceMap<'a>,
    loaded: Guard<Option<Arc<LoadedFill>>>,
    /// A list's record for each dimension.
    columns: Option<Arc<Allocation>>,
}

impl<'a> Fill<'a> {
    #[inline]
    pub fn prepare(table: &'a DeviceTable, job: Job<'a>) -> Result<Self> {
        let map = job.map.on_device();
        // One dimension reads the same in both layouts.
        let layout =
            if table.host.dimensions == 1 { Layout::DimensionMajor } else { job.request.layout };
        let mut kernel = FillKernel::new(layout, job.format, &map, table.host.owen);
        let mut columns = None;
        if let Some(list) = job.map.columns() {
            kernel = kernel.listing(list.kinds);
            columns = Some(table.card.upload_shared(&list.records)?);
        }
        let words = map.lookup.as_ref().map(|lookup| &lookup.words);
        let loaded = table.card.load_fill(kernel, job.replicated_scramble(), words)?;
        Ok(Self { table, map, loaded, columns })
    }

    /// Queues the job that was prepared, or a part of it with at least one point. The context is current.
    ///
    /// # Safety
    /// `out` is aligned device memory for the job's values, and `stream` is of this context.
    pub unsafe fn launch(&self, job: Job, out: Address, stream: Handle) -> Result<()> {
        let (session, request) = (&self.table.card.session, job.request);
        let loaded = self.loaded.as_ref().expect("`prepare` has loaded it");
        let tiling = tile(&session.limits, request, job.replicate_count(), &loaded.kernel, out);
        let lookup = match (&self.map.lookup, &loaded.lookup) {
            (Some(lookup), Some((_, copy))) => loaded.kernel.staging.source(lookup, copy.address()),
            _ => LookupSource::default(),
        };
        let arguments = |first_block| FillJob {
            // A map that needs the normal's nodes has them as its lookup.
            source: self.table.source(job.replicates, 0),
            out,
            offset: request.offset,
            points: request.points as u64,
            first_block,
            tiles: tiling.tiles,
            parameters: self.map.parameters,
            lookup,
            columns: self.columns.as_ref().map_or(0, |columns| columns.address()),
            first_dimension: request.dimensions.start as u32,
            dimensions: request.dimensions.len() as u32,
            log_stride: tiling.log_stride,
            steps: tiling.steps,
            index_bits: request.offset.saturating_add(request.points as u64).ilog2() + 1,
            padding: 0,
        };
        let tables: &[_] = match (loaded.lookup.as_ref().map(|lookup| &lookup.1), &self.columns) {
            (Some(lookup), Some(columns)) => &[&self.table.rows, lookup, columns],
            (Some(only), None) | (None, Some(only)) => &[&self.table.rows, only],
            (None, None) => &[&self.table.rows],
        };
        let launch = Launch { function: loaded.function, grid: tiling.grid, stream, tables };
        // SAFETY: the caller vouches for `out`.
        unsafe { session.launch(&launch, arguments) }
    }
}
