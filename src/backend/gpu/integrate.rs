//! Sums an integrand, given as source, in one kernel that stores no point.

use std::{ops::Range, sync::Arc};

use super::{
    arguments::{IntegrateJob, MapSource, Partial, PathSource, PlanView, SequenceSource},
    card::Card,
    device_map::UploadedMap,
    device_table::DeviceTable,
    integrate_kernel::{IntegrateKernel, Tile},
    source::Kernel,
};
use crate::{
    backend::interface::{Fused, Integrand, Stages},
    constants::VECTOR_ROW,
    error::{Error, Result},
    recipe::{replicates::Replicates, scramble::Scramble},
    runtime::{
        api::{Address, Handle},
        memory::Allocation,
        session::{Grid, Launch, STAGING_BYTES},
    },
    sink::sum::{NonFinite, Sum},
};

/// The dimensions whose rows one block writes, as in kernels/sink/rows.h.
const ROW_DIMENSIONS: usize = 16;
/// Under `lms` each replicate has its own vectors, at up to 2.6 KB a dimension.
const MAX_LMS_DIMENSIONS: usize = 1 << 16;
/// Enough that the last blocks to finish leave little of the card idle.
const BLOCKS_PER_MULTIPROCESSOR: u32 = 32;
/// Paths that are too long for shared memory take this much global memory, if the replicates allow.
const SPILL_BYTES: usize = 512 << 20;

enum Coordinates {
    Mapped(MapSource),
    /// Each block spills `spill_bytes`, which may be 0.
    Paths {
        plan: PlanView,
        spill_bytes: usize,
    },
}

pub struct FusedKernel {
    card: Arc<Card>,
    kernel: IntegrateKernel,
    function: Handle,
    source: SequenceSource,
    /// What kernels/sink/rows.h keeps of each replicate.
    rows: Address,
    coordinates: Coordinates,
    parameters: Address,
    /// The memory behind those addresses.
    tables: Vec<Arc<Allocation>>,
}

impl Fused for FusedKernel {
    fn sum(&self, points: Range<u64>) -> Result<std::result::Result<Vec<Sum>, NonFinite>> {
        let outputs = self.outputs();
        let partials = self.partials(&points)?;
        let mut sums = vec![Sum::default(); self.replicates() * outputs];
        let blocks = partials.chunks_exact(partials.len() / self.replicates());
        for (replicate, (partials, sums)) in blocks.zip(sums.chunks_exact_mut(outputs)).enumerate()
        {
            let place = partials.iter().map(|partial| partial.first_non_finite).min();
            if let Some(place) = place.filter(|&place| place != u64::MAX) {
                let index = points.start + place / outputs as u64;
                let output = (place % outputs as u64) as usize;
                return Ok(Err(NonFinite { replicate, index, output }));
            }
            for block in partials.chunks_exact(outputs) {
                sums.iter_mut().zip(block).for_each(|(sum, partial)| sum.add(partial.sum));
            }
        }
        Ok(Ok(sums))
    }
}

impl FusedKernel {
    /// # Safety
    /// The source reads nothing past its parameters, and touches no other memory.
    pub unsafe fn new(
        table: &DeviceTable,
        integrand: Integrand,
        stages: &Stages,
        replicates: Replicates,
    ) -> Result<Self> {
        let (card, dimensions, format) = (&table.card, table.host.dimensions, stages.format);
        let (scramble, count) = (replicates.recipe.scramble, replicates.count);
        if scramble == Scramble::Lms && dimensions * count > MAX_LMS_DIMENSIONS {
            return Err(Error::invalid(format!(
                "for a median of source, dimensions times replicates may be at most \
                 {MAX_LMS_DIMENSIONS}, not {dimensions} times {count}"
            )));
        }
        let tile = match stages.combine {
            None => Tile::mapped(&*stages.map, format, scramble == Scramble::Owen),
            Some(plan) => Tile::paths(plan, format, scramble == Scramble::Owen),
        };
        let kernel = IntegrateKernel::new(integrand.source, integrand.outputs, dimensions, tile)?;
        let function =
            card.function(&Kernel::Integrate(kernel.clone()).replicated(Some(scramble)))?;

        let parameters = card.session.upload(bytemuck::cast_slice(integrand.parameters))?;
        let with_vectors = if scramble == Scramble::Lms { count } else { 1 };
        let row_words = VECTOR_ROW * count + tile.vector_words() * with_vectors;
        let rows =
            card.session.allocate(row_words * dimensions * format.word_bits() as usize / 8)?;
        let mut tables = vec![table.rows.clone(), rows.clone(), parameters.clone()];
        let coordinates = match (tile, stages.combine) {
            (Tile::Paths { walk, is_shared }, Some(plan)) => {
                let plan = card.upload_plan(plan, function, || walk.arrays(plan))?;
                tables.push(plan.memory);
                let tile_bytes = tile.points() * dimensions * format.dtype.size();
                Coordinates::Paths {
                    plan: plan.view,
                    spill_bytes: if is_shared { 0 } else { tile_bytes },
                }
            }
            _ => {
                let (map, list) = (stages.map.on_device(), stages.map.columns());
                let map = UploadedMap::new(card, &map, list, tile.staging())?;
                tables.extend(map.memory.into_iter().flatten());
                Coordinates::Mapped(map.source)
            }
        };
        let fused = Self {
            card: card.clone(),
            kernel,
            function,
            source: table.source(Some(replicates), card.nodes()?),
            rows: rows.address(),
            coordinates,
            parameters: parameters.address(),
            tables,
        };
        // A launch with no points writes the rows.
        fused.partials(&(0..0)).map(|_| fused)
    }

    fn replicates(&self) -> usize {
        self.source.replicates as usize
    }

    fn outputs(&self) -> usize {
        self.kernel.outputs.unwrap_or(1)
    }

    /// The partial sums by replicate, block and output.
    fn partials(&self, points: &Range<u64>) -> Result<Vec<Partial>> {
        match self.coordinates {
            Coordinates::Mapped(map) => self.launch(points, 0, |_| map),
            Coordinates::Paths { plan, spill_bytes } => {
                self.launch(points, spill_bytes, |spill| PathSource { plan, spill })
            }
        }
    }

    /// The most blocks that a replicate may have.
    fn most_blocks(&self, spill_bytes: usize) -> u32 {
        let wanted = BLOCKS_PER_MULTIPROCESSOR * self.card.session.limits.multiprocessors;
        let room = STAGING_BYTES / size_of::<Partial>() / self.outputs();
        let room = room.min(SPILL_BYTES / spill_bytes.max(1)) / self.replicates();
        wanted.div_ceil(self.replicates() as u32).min(room.max(1) as u32)
    }

    /// `coordinates` is given the address of `spill_bytes` for each block.
    fn launch<C>(
        &self,
        points: &Range<u64>,
        spill_bytes: usize,
        coordinates: impl Fn(Address) -> C,
    ) -> Result<Vec<Partial>> {
        let session = &self.card.session;
        let count = (points.end - points.start) as u32;
        let tiles = count.div_ceil(self.kernel.tile.points() as u32);
        // A block's sums are a cost for each output, which it should spread over some tiles.
        let tiles_per_block =
            tiles.div_ceil(self.most_blocks(spill_bytes)).max(self.outputs() as u32 / 4).max(1);
        let blocks = tiles.div_ceil(tiles_per_block);
        let all_blocks = blocks as usize * self.replicates();
        let spill = (all_blocks * spill_bytes > 0)
            .then(|| session.allocate(all_blocks * spill_bytes))
            .transpose()?;
        let threads = self.kernel.tile.threads() as u32;
        let for_rows = self.replicates() * self.kernel.dimensions.div_ceil(ROW_DIMENSIONS);
        let launch = Launch {
            is_held_by_caller: false,
            function: self.function,
            grid: Grid {
                blocks: [if count == 0 { for_rows } else { all_blocks } as u64, 1],
                threads,
            },
            stream: session.stream,
            tables: &Vec::from_iter(self.tables.iter().chain(&spill)),
        };
        let mut results = vec![Partial::default(); all_blocks * self.outputs()];
        session.with_staging(|partials| {
            let job = |first_block| IntegrateJob {
                source: self.source,
                rows: self.rows,
                parameters: self.parameters,
                partials,
                first: points.start,
                first_block,
                points: count,
                tiles,
                tiles_per_block,
                blocks,
                coordinates: coordinates(spill.as_ref().map_or(0, |spill| spill.address())),
            };
            // SAFETY: the blocks are few enough for their sums to fit the staging buffer, and the
            // caller of `new` vouched for the integrand.
            unsafe {
                session.launch(&launch, job)?;
                if count == 0 {
                    return Ok(());
                }
                session.download(partials, bytemuck::cast_slice_mut(&mut results))
            }
        })?;
        // The launch has run, so its hold on the spilled paths can end.
        session.release_finished()?;
        Ok(results)
    }
}
