//! Sums an integrand, given as source, in one kernel that stores no point.

use std::{ops::Range, sync::Arc};

use super::{
    card::Card,
    device_plan::PlanView,
    integrate_kernel::{IntegrateKernel, Tile},
    replicates::{ReplicateSource, ReplicateTables},
    source::Kernel,
    staged::{LookupSource, Staging},
};
use crate::{
    combine::plan::Plan,
    error::Result,
    map::{device_map::DeviceMap, format::Format, interface::Map},
    recipe::{definition::Recipe, scramble::Scramble},
    runtime::{
        api::{Address, Handle},
        memory::Allocation,
        session::{Grid, Launch, STAGING_BYTES},
    },
    sink::sum::{NonFinite, Sum},
};

/// Enough that the last blocks to finish leave little of the card idle.
const BLOCKS_PER_MULTIPROCESSOR: u32 = 32;
/// Paths that are too long for shared memory take this much global memory, if the replicates allow.
const SPILL_BYTES: usize = 512 << 20;

/// What to integrate, and over which points.
pub struct Integral<'a> {
    /// That of replicate 0.
    pub recipe: &'a Recipe,
    pub replicates: usize,
    pub format: Format,
    pub map: &'a dyn Map,
    pub combine: Option<&'a Arc<Plan>>,
    pub source: &'a str,
    pub parameters: &'a [f64],
    /// With none, the integrand returns its one value.
    pub outputs: Option<usize>,
}

/// Mirrors `CoordinateSource` in kernels/sink/mapped_point.h.
#[derive(Clone, Copy)]
#[repr(C)]
struct MapSource {
    parameters: [u64; 4],
    lookup: LookupSource,
    columns: Address,
}

impl MapSource {
    /// Adds the memory behind its addresses to `tables`. Fills of the same map share it.
    fn new(
        card: &Card,
        map: &dyn Map,
        staging: Staging,
        tables: &mut Vec<Arc<Allocation>>,
    ) -> Result<Self> {
        let mut upload =
            |words| card.upload_shared(words).map(|copy| tables.push_mut(copy).address());
        let DeviceMap { parameters, lookup, .. } = &map.on_device();
        let lookup = match lookup {
            Some(lookup) => staging.source(lookup, upload(&lookup.words)?),
            None => LookupSource::default(),
        };
        let columns = map.columns().map_or(Ok(0), |list| upload(&list.records))?;
        Ok(Self { parameters: *parameters, lookup, columns })
    }
}

/// Mirrors `CoordinateSource` in kernels/sink/path_point.h.
#[repr(C)]
struct PathSource {
    plan: PlanView,
    spill: Address,
}

enum Coordinates {
    Mapped(MapSource),
    /// Each block spills `spill_bytes`, which may be 0.
    Paths {
        plan: PlanView,
        spill_bytes: usize,
    },
}

/// Mirrors `Job` in kernels/sink/integrate.cu.
#[repr(C)]
struct IntegrateJob<C> {
    replicates: ReplicateSource,
    parameters: Address,
    partials: Address,
    first: u64,
    first_block: u64,
    points: u32,
    tiles: u32,
    tiles_per_block: u32,
    blocks: u32,
    coordinates: C,
}

/// Mirrors `Partial` in kernels/sink/integrate.cu.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Partial {
    sum: Sum,
    first_non_finite: u64,
}

pub struct Fused {
    card: Arc<Card>,
    kernel: IntegrateKernel,
    function: Handle,
    replicates: usize,
    words: ReplicateSource,
    coordinates: Coordinates,
    parameters: Address,
    /// The memory behind those addresses.
    tables: Vec<Arc<Allocation>>,
}

impl Fused {
    pub fn new(card: &Arc<Card>, integral: &Integral) -> Result<Self> {
        let Integral { recipe, replicates, format, source, outputs, .. } = *integral;
        let owen = recipe.scramble == Scramble::Owen;
        let tile = match integral.combine {
            None => Tile::mapped(integral.map, format, owen),
            Some(plan) => Tile::paths(plan, format, owen),
        };
        let kernel = IntegrateKernel::new(source, outputs, recipe.dimensions, tile)?;
        // A walk works out the lower parts of its words itself.
        let log_lowers = if integral.combine.is_some() { 0 } else { tile.points().ilog2() };
        let words = ReplicateTables::new(card, recipe, replicates, format.wide, log_lowers)?;
        let key = Kernel::Integrate(kernel.clone());
        let function = card.function(&key)?;

        let parameters = card.session.upload(bytemuck::cast_slice(integral.parameters))?;
        let mut tables = vec![words.memory, parameters.clone()];
        let coordinates = match (tile, integral.combine) {
            (Tile::Paths { walk, is_shared }, Some(plan)) => {
                let plan = card.upload_plan(plan, &key, || walk.arrays(plan))?;
                tables.push(plan.memory);
                let tile_bytes = tile.points() * recipe.dimensions * format.dtype.size();
                let spill_bytes = if is_shared { 0 } else { tile_bytes };
                Coordinates::Paths { plan: plan.view, spill_bytes }
            }
            _ => Coordinates::Mapped(MapSource::new(
                card,
                integral.map,
                tile.staging(),
                &mut tables,
            )?),
        };
        Ok(Self {
            card: card.clone(),
            kernel,
            function,
            replicates,
            words: words.source,
            coordinates,
            parameters: parameters.address(),
            tables,
        })
    }

    /// The sums at `points`, by replicate and then by output. They are fewer than 2^32, and start
    /// at a whole tile.
    pub fn sum(&self, points: Range<u64>) -> Result<std::result::Result<Vec<Sum>, NonFinite>> {
        let outputs = self.outputs();
        let partials = self.partials(&points)?;
        let mut sums = vec![Sum::default(); self.replicates * outputs];
        let blocks = partials.chunks_exact(partials.len() / self.replicates);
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
        let room = room.min(SPILL_BYTES / spill_bytes.max(1)) / self.replicates;
        wanted.div_ceil(self.replicates as u32).min(room.max(1) as u32)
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
            tiles.div_ceil(self.most_blocks(spill_bytes)).max(self.outputs() as u32 / 4);
        let blocks = tiles.div_ceil(tiles_per_block);
        let all_blocks = blocks as usize * self.replicates;
        let spill =
            (spill_bytes > 0).then(|| session.allocate(all_blocks * spill_bytes)).transpose()?;
        let threads = self.kernel.tile.threads() as u32;
        let launch = Launch {
            function: self.function,
            grid: Grid { blocks: [all_blocks as u64, 1], threads },
            stream: session.stream,
            tables: &Vec::from_iter(self.tables.iter().chain(&spill)),
        };
        let mut results = vec![Partial::default(); all_blocks * self.outputs()];
        session.with_staging(|partials| {
            let job = |first_block| IntegrateJob {
                replicates: self.words,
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
            // caller of `integrate_source` vouched for the integrand.
            unsafe {
                session.launch(&launch, job)?;
                session.download(partials, bytemuck::cast_slice_mut(&mut results))
            }
        })?;
        // The launch has run, so its hold on the spilled paths can end.
        session.release_finished()?;
        Ok(results)
    }
}
