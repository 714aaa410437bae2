//! Sums an integrand, given as source, in one kernel that stores no point.

use std::sync::{Arc, Mutex};

use super::{
    arguments::{IntegrateJob, JointSource, Partial, TiltSource},
    card::Card,
    device_map::UploadedMap,
    device_plan::reals,
    device_table::DeviceTable,
    integrate_kernel::{Code, IntegrateKernel, Walked},
    map_code::MapCode,
    source::Kernel,
};
use crate::{
    backend::interface::{Fused, Fusion, Integrand, Stored},
    combine::{joint::Joint, tilt::Turn},
    constants::VECTOR_ROW,
    error::{Error, ErrorKind, Result},
    lock::lock,
    map::{format::Format, interface::SharedMap},
    recipe::{replicates::Replicates, scramble::Scramble},
    runtime::{
        api::{Handle, Stream},
        memory::Allocation,
        session::{Grid, Launch, STAGING_BYTES},
    },
    sink::{
        batch::{Batch, Evaluated, Tuned},
        request::Layout,
        sum::Sum,
    },
};

/// The slots whose rows one block writes, as in kernels/sink/rows.h.
const ROW_SLOTS: usize = 16;
/// Under `lms` each replicate has its own vectors, at up to 2.6 KB a dimension.
const MAX_LMS_DIMENSIONS: usize = 1 << 16;
/// Enough that the last blocks to finish leave little of the card idle.
const BLOCKS_PER_MULTIPROCESSOR: usize = 32;
/// What does not fit in shared memory takes this much global memory, if the replicates allow.
const SCRATCH_BYTES: usize = 512 << 20;

pub struct FusedKernel {
    card: Arc<Card>,
    kernel: IntegrateKernel,
    scramble: Scramble,
    format: Format,
    /// With the plain kernel, and all that does not depend on a batch.
    plain: Variant,
    /// Each slot's dimension.
    order: Vec<u32>,
    tunable: usize,
    far_map: Box<dyn Fn() -> Result<SharedMap> + Send + Sync>,
    /// The last that was asked for. Its kernel is compiled only when a pilot first tries a tilt.
    tilted: Mutex<Option<(Arc<Tuned>, Variant)>>,
}

#[derive(Clone)]
struct Variant {
    function: Handle,
    job: IntegrateJob,
    /// The memory behind the job's addresses.
    tables: Vec<Arc<Allocation>>,
}

impl Fused for FusedKernel {
    fn sum(&self, batch: &Batch) -> Result<Evaluated> {
        let (session, outputs) = (&self.card.session, self.kernel.outputs());
        let mut variant = self.variant(batch)?;
        let count = variant.job.blocks as usize * batch.replicates.len() * outputs;
        let partial_words = count * size_of::<Partial>() / size_of::<f64>();
        let mut words = vec![0.0; partial_words + batch.shown * outputs];
        session.with_staging(|staging| {
            (variant.job.partials, variant.job.shown) =
                (staging, staging + 8 * partial_words as u64);
            // SAFETY: the sums and the shown rows each fit half of the staging buffer, and the caller of
            // `new` vouched for the integrand.
            unsafe {
                self.launch(
                    &variant,
                    variant.job.blocks as usize * batch.replicates.len(),
                    session.stream,
                )?;
                session.download(staging, bytemuck::cast_slice_mut(&mut words))
            }
        })?;
        // The launch has run, so its hold on the scratch memory can end.
        drop(variant);
        session.release_finished()?;

        let (partials, shown) = words.split_at(partial_words);
        let mut evaluated = Evaluated { shown: shown.into(), ..Evaluated::default() };
        let partials: &[Partial] = bytemuck::cast_slice(partials);
        for (number, partials) in partials.chunks_exact(count / batch.replicates.len()).enumerate()
        {
            let place = partials.iter().map(|partial| partial.first_non_finite).min();
            if let Some(place) = place.filter(|&place| place != u64::MAX) {
                evaluated.non_finite.get_or_insert(
                    batch.place(number * batch.length() * outputs + place as usize, outputs),
                );
            }
            let mut sums = vec![Sum::default(); outputs];
            for block in partials.chunks_exact(outputs) {
                sums.iter_mut().zip(block).for_each(|(sum, partial)| sum.add(partial.sum));
            }
            evaluated.sums.extend(sums);
        }
        Ok(evaluated)
    }

    unsafe fn store(&self, batch: &Batch, out: Stored) -> Result<()> {
        let mut variant = self.variant(batch)?;
        (variant.job.out, variant.job.shown) = (out.coordinates, out.weights);
        variant.job.is_point_major = (out.layout == Layout::PointMajor).into();
        let _current = self.card.session.enter()?;
        // SAFETY: the caller vouches for the memory.
        unsafe {
            self.launch(&variant, variant.job.blocks as usize * batch.replicates.len(), out.stream)
        }
    }
}

impl FusedKernel {
    /// # Safety
    /// The source reads nothing past its parameters, and touches no other memory.
    pub unsafe fn new(
        table: &DeviceTable,
        integrand: Option<Integrand>,
        fusion: Fusion,
    ) -> Result<Self> {
        let (card, dimensions, format) = (&table.card, table.host.dimensions, fusion.stages.format);
        let (scramble, count) = (fusion.replicates.recipe.scramble, fusion.replicates.count);
        if scramble == Scramble::Lms && dimensions * count > MAX_LMS_DIMENSIONS {
            return Err(Error::invalid(format!(
                "for a median of source, dimensions times replicates may be at most \
                 {MAX_LMS_DIMENSIONS}, not {dimensions} times {count}"
            )));
        }
        let (kernel, order, function) = compile(card, integrand, &fusion)?;
        let replicates = Replicates { count: count + fusion.pilot_replicates, ..fusion.replicates };
        let with_vectors = if scramble == Scramble::Lms { replicates.count } else { 1 };
        let row_words = VECTOR_ROW * replicates.count + (64 + kernel.threads) * with_vectors;
        let rows =
            card.session.allocate(row_words * kernel.slots * format.word_bits() as usize / 8)?;
        let map = &fusion.stages.map;
        let map = UploadedMap::new(card, &map.on_device(), map.columns(), kernel.staging)?;
        let mut tables = Vec::from_iter(
            map.memory.into_iter().flatten().chain([table.rows.clone(), rows.clone()]),
        );

        // One upload has the joints, the parameters and the slots' dimensions.
        let mut bytes = Vec::new();
        for (joint, walked) in fusion.stages.joints.iter().zip(&kernel.joints) {
            bytes.extend(bytemuck::bytes_of(&upload_joint(
                card,
                function,
                joint,
                walked,
                format,
                &mut tables,
            )?));
        }
        let parameters_offset = bytes.len() as u64;
        bytes.extend(bytemuck::cast_slice(
            integrand.map_or(&[][..], |integrand| integrand.parameters),
        ));
        let order_offset = bytes.len() as u64;
        bytes.extend(bytemuck::cast_slice(&order));
        let uploaded = tables.push_mut(card.session.upload(&bytes)?).address();
        let job = IntegrateJob {
            source: table.source(Some(replicates), card.nodes()?),
            slot_dimensions: uploaded + order_offset,
            rows: rows.address(),
            map: map.source,
            joints: uploaded,
            tilt: TiltSource::default(),
            scratch: 0,
            parameters: uploaded + parameters_offset,
            partials: 0,
            shown: 0,
            out: 0,
            first: 0,
            first_block: 0,
            first_replicate: 0,
            points: 0,
            tiles: 0,
            tiles_per_block: 0,
            blocks: 1,
            shown_rows: 0,
            is_point_major: 0,
        };
        let Fusion { tunable, far_map, .. } = fusion;
        let plain = Variant { function, job, tables };
        let fused = Self {
            card: card.clone(),
            kernel,
            scramble,
            format,
            plain,
            order,
            tunable,
            far_map,
            tilted: Mutex::default(),
        };
        let (session, blocks) =
            (&card.session, replicates.count * fused.kernel.slots.div_ceil(ROW_SLOTS));
        let _current = session.enter()?.relaxed()?;
        // SAFETY: a launch with no points only writes the rows.
        unsafe { fused.launch(&fused.plain, blocks, session.stream)? };
        if integrand.is_none() {
            // Points are stored on the caller's stream, which does not wait for ours.
            session.wait_for(session.stream)?;
        }
        Ok(fused)
    }

    /// The kernel and the job for a batch, but for where its results go.
    fn variant(&self, batch: &Batch) -> Result<Variant> {
        let mut variant = match &batch.tuned {
            None => self.plain.clone(),
            Some(tuned) => {
                let mut last = lock(&self.tilted);
                match last.as_ref().filter(|last| last.0 == *tuned) {
                    Some(last) => last.1.clone(),
                    None => last.insert((tuned.clone(), self.tilt(tuned)?)).1.clone(),
                }
            }
        };
        let (replicates, outputs) = (batch.replicates.len(), self.kernel.outputs());
        let (tiles, scratch_bytes) =
            (batch.length().div_ceil(self.kernel.threads), self.kernel.scratch_bytes());
        let wanted = BLOCKS_PER_MULTIPROCESSOR * self.card.session.limits.multiprocessors as usize;
        let room = (STAGING_BYTES / 2 / size_of::<Partial>() / outputs)
            .min(SCRATCH_BYTES / scratch_bytes.max(1));
        let most_blocks = wanted.div_ceil(replicates).min(room / replicates).max(1);
        // A block's sums are a cost for each output, which it should spread over some tiles.
        // So is its start, as long as each multiprocessor still gets a few blocks.
        let spread = (tiles * replicates * 4 / wanted).min(4);
        let tiles_per_block = tiles.div_ceil(most_blocks).max(outputs / 4).max(spread);
        let blocks = tiles.div_ceil(tiles_per_block);
        if scratch_bytes > 0 {
            let scratch = self.card.session.allocate(blocks * replicates * scratch_bytes)?;
            variant.job.scratch = variant.tables.push_mut(scratch).address();
        }
        variant.job = IntegrateJob {
            first: batch.points.start,
            first_replicate: batch.replicates.start as u32,
            points: batch.length() as u32,
            tiles: tiles as u32,
            tiles_per_block: tiles_per_block as u32,
            blocks: blocks as u32,
            shown_rows: batch.shown as u32,
            ..variant.job
        };
        Ok(variant)
    }

    fn tilt(&self, Tuned { tilt, centres }: &Tuned) -> Result<Variant> {
        let (card, far_map) = (&self.card, (self.far_map)()?);
        let kernel = self.kernel.tilted(self.tunable, MapCode::of(&*far_map));
        let function = card.function(&Kernel::Integrate(kernel).replicated(Some(self.scramble)))?;
        let of_slot = |&dimension: &u32| {
            let turn = tilt.turns.get(dimension as usize);
            turn.map_or([1.0, 0.0, 0.0, 0.0], |turn| [turn.scale, turn.mirror, turn.mean, 0.0])
        };
        let slot_turns = reals(self.order.iter().flat_map(of_slot), self.format);
        let parts: [&[u8]; 3] = [
            bytemuck::cast_slice(&slot_turns),
            bytemuck::cast_slice(&tilt.turns),
            bytemuck::cast_slice(centres),
        ];
        // All tilts' blocks have one size, so each can reuse the last one's.
        let mut bytes = parts.concat();
        bytes.resize(
            parts[0].len() + self.tunable * size_of::<Turn>() + 8 * self.kernel.outputs(),
            0,
        );
        let (uploaded, map) =
            (card.session.upload(&bytes)?, UploadedMap::unstaged(card, Some(&*far_map))?);
        let turns = uploaded.address() + parts[0].len() as u64;
        let tilt = TiltSource {
            turns,
            slot_turns: uploaded.address(),
            centres: if centres.is_empty() { 0 } else { turns + parts[1].len() as u64 },
            log_weight: tilt.log_weight_at_origin(),
            dimensions: tilt.dimensions() as u64,
            map: map.source,
        };
        let tables = self.plain.tables.iter().cloned().chain(map.memory.into_iter().flatten());
        Ok(Variant {
            function,
            job: IntegrateJob { tilt, ..self.plain.job },
            tables: tables.chain([uploaded]).collect(),
        })
    }

    /// The context is current.
    ///
    /// # Safety
    /// The job's results have room.
    unsafe fn launch(&self, variant: &Variant, blocks: usize, stream: Stream) -> Result<()> {
        let launch = Launch {
            is_held_by_caller: false,
            function: variant.function,
            grid: Grid {
                blocks: [blocks as u64, 1],
                threads: self.kernel.threads as u32,
                shared_bytes: 0,
            },
            stream,
            tables: &Vec::from_iter(&variant.tables),
        };
        // SAFETY: the caller vouches for the job.
        unsafe {
            self.card
                .session
                .launch(&launch, |first_block| IntegrateJob { first_block, ..variant.job })
        }
    }
}

/// The plain kernel, its slots' dimensions, and its entry point.
fn compile(
    card: &Card,
    integrand: Option<Integrand>,
    fusion: &Fusion,
) -> Result<(IntegrateKernel, Vec<u32>, Handle)> {
    let (recipe, stages) = (fusion.replicates.recipe, &fusion.stages);
    let code =
        integrand.map(|Integrand { source, outputs, .. }| Code { source: source.into(), outputs });
    let with = |is_streamed| {
        let (sizes, owen) =
            ((recipe.dimensions, fusion.tunable), recipe.scramble == Scramble::Owen);
        let (kernel, order) =
            IntegrateKernel::new(code.clone(), stages, sizes, (owen, is_streamed), card.hardware)?;
        let function =
            card.function(&Kernel::Integrate(kernel.clone()).replicated(Some(recipe.scramble)))?;
        Ok((kernel, order, function))
    };
    let is_alone =
        stages.joints.first().is_some_and(|joint| joint.plan.values() == recipe.dimensions);
    if !is_alone || !integrand.is_some_and(|integrand| integrand.source.contains("for_each_step")) {
        return with(false);
    }
    // A streamed point has no index, so an integrand that also reads by one needs it stored.
    with(true).or_else(|error: Error| match error.kind() {
        ErrorKind::Compile => with(false).map_err(|stored| match stored.kind() {
            ErrorKind::InvalidInput => Error::new(ErrorKind::Compile, format!("{error}\n{stored}")),
            _ => stored,
        }),
        _ => Err(error),
    })
}

/// Adds the memory behind it to `tables`.
fn upload_joint(
    card: &Card,
    function: Handle,
    joint: &Joint,
    Walked { shape, .. }: &Walked,
    format: Format,
    tables: &mut Vec<Arc<Allocation>>,
) -> Result<JointSource> {
    let plan = card.upload_plan(&joint.plan, function, joint.first, || {
        // A wide walk reads the weights of 8 factors together, source by source.
        let (sources, count) = (shape.sources, shape.factors.next_multiple_of(8) * shape.sources);
        let mixing = match (shape.is_mixed, shape.is_wide) {
            (false, _) => Vec::new(),
            (_, true) => {
                (0..count).map(|k| (k / (8 * sources) * 8 + k % 8, k / 8 % sources)).collect()
            }
            (_, false) => shape.own_mixing(format),
        };
        shape.arrays(&joint.plan, format, &mixing, Vec::new(), 0)
    })?;
    let then = UploadedMap::unstaged(card, joint.then.as_deref())?;
    tables.extend(then.memory.into_iter().flatten().chain([plan.memory]));
    Ok(JointSource { plan: plan.view, then: then.source })
}
