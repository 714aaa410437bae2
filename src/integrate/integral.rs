//! A checked integral: all that it takes to sum one batch.

use std::sync::Arc;

use arc_swap::ArcSwapOption;

use super::settings::Settings;
use crate::{
    backend::{
        cpu::{cores::Cpu, tiles},
        interface::{Fused, Fusion, Integrand, Job, Stages, Tilted},
    },
    device::Device,
    draw::Draw,
    element::{Dtype, Real},
    error::{Error, ErrorKind, Result},
    generator::Generator,
    map::interface::SharedMap,
    memo::Memo,
    recipe::{replicates::Replicates, scramble::Scramble},
    runtime::api::Stream,
    simd::level::Level,
    sink::{
        batch::{Batch, Evaluated},
        request::{Layout, Request},
        statistic::{Method, Statistic},
        sum::{NonFinite, Sum},
    },
    sobol::Sobol,
    target::{Memory, Target},
};

/// A pilot's replicates follow those of the run.
pub const PILOT_REPLICATES: usize = 16;
/// A pilot could not learn more dimensions from so few points.
const MOST_TUNABLE: usize = 1024;
/// A batch's values are all in memory at once.
const MAX_OUTPUTS: usize = 1024;

#[doc(hidden)]
pub struct Integral {
    pub(super) settings: Settings,
    pub(super) statistic: Statistic,
    /// Replicate 0.
    pub(super) first: Sobol,
    pub dtype: Dtype,
    /// That of the coordinates' type.
    pub(super) epsilon: f64,
    stages: Stages,
    /// The maps of tilted dimensions, by their count.
    far_maps: Memo,
    /// Neighbouring batches have the same replicate.
    last: ArcSwapOption<Sobol>,
    /// A pilot goes through its own several times.
    pilots: [ArcSwapOption<Sobol>; PILOT_REPLICATES],
}

impl Integral {
    pub(super) fn new<T: Real>(settings: &Settings) -> Result<Arc<Self>> {
        settings.check()?;
        let scramble = match settings.method {
            Method::Mean => Scramble::Owen,
            Method::Median => Scramble::Lms,
        };
        let statistic = Statistic::new(settings.method, settings.replicates, settings.confidence)?;
        let draw = settings.draw.opened()?;
        Ok(Arc::new(Self {
            stages: draw.stages(T::DTYPE, &settings.sobol)?,
            settings: Settings { draw, ..settings.clone() },
            statistic,
            first: settings.sobol.scrambled(scramble, settings.seed, 0),
            dtype: T::DTYPE,
            epsilon: T::EPSILON,
            far_maps: Memo::default(),
            last: ArcSwapOption::empty(),
            pilots: Default::default(),
        }))
    }

    pub(super) fn draw(&self) -> &Draw {
        &self.settings.draw
    }

    /// Makes ready what sums batches of source on a GPU. With no source, it only stores tilted points.
    ///
    /// # Safety
    /// As for [`Integrator::integrate_source`](crate::Integrator::integrate_source).
    pub unsafe fn fuse(
        self: &Arc<Self>,
        device: &Device,
        integrand: Option<Integrand>,
    ) -> Result<Box<dyn Fused>> {
        let replicates = Replicates::new(&self.first.recipe, self.settings.replicates)?;
        let (tilted, integral) = (self.tunable(integrand.is_some()), self.clone());
        let fusion = Fusion {
            stages: self.stages.clone(),
            replicates,
            pilot_replicates: PILOT_REPLICATES,
            tunable: tilted,
            far_map: Box::new(move || integral.far_map(tilted)),
        };
        // SAFETY: the caller vouches for the source.
        unsafe { device.0.clone().load(&self.first.table)?.fuse(integrand, fusion) }
    }

    /// The first dimensions, which a pilot may tilt.
    pub(super) fn tunable(&self, is_source: bool) -> usize {
        self.first.dimensions().min(if is_source { 64 } else { MOST_TUNABLE })
    }

    fn far_map(&self, dimensions: usize) -> Result<SharedMap> {
        self.far_maps.get_or_make(dimensions, || {
            self.draw().far_reaching_map(self.stages.format, dimensions)
        })
    }

    fn replicate(&self, number: usize) -> Arc<Sobol> {
        let is_kept = |_: &usize| {
            self.first.dimensions() <= MOST_TUNABLE && self.settings.method == Method::Mean
        };
        let place = number
            .checked_sub(self.settings.replicates)
            .filter(is_kept)
            .map_or(&self.last, |k| &self.pilots[k]);
        let last = place.load_full().filter(|last| last.replicate() == number as u64);
        last.unwrap_or_else(|| {
            let sobol = Arc::new(self.first.with_replicate(number as u64));
            place.store(Some(sobol.clone()));
            sobol
        })
    }

    /// Writes a batch's coordinates, each replicate's in `layout`. Tilted ones need host memory.
    pub fn fill(
        &self,
        batch: &Batch,
        device: &Device,
        layout: Layout,
        stream: Stream,
        target: Target,
    ) -> Result<()> {
        let Some(tuned) = &batch.tuned else {
            let generator = Generator::new(&self.replicate(batch.replicates.start), device)?;
            let generator = match batch.replicates.len() {
                1 => generator,
                count => generator.with_replicates(count)?,
            };
            let generator = generator.with_layout(layout).with_stream(stream);
            return generator.write_at(batch.points.start.into(), self.draw(), target);
        };
        let Memory::Host(out) = target.memory else {
            return Err(Error::invalid("tilted points on a GPU are stored by the fused kernel"));
        };
        let cpu = device.as_cpu().unwrap_or(Cpu { level: Level::best(), threads: None });
        let (map, Stages { format, joints, .. }) =
            (self.far_map(self.tunable(false))?, &self.stages);
        let request = &self.request(batch).in_layout(layout);
        let job = Job {
            map: &*self.stages.map,
            format: *format,
            joints,
            request,
            replicates: None,
            starts: None,
        };
        let tilted = Some(Tilted { tilt: &tuned.tilt, map: &*map });
        let parts = out.chunks_exact_mut(request.values() * self.dtype.size());
        (batch.replicates.clone().zip(parts)).try_for_each(|(number, out)| {
            tiles::fill(cpu, &self.replicate(number).table, job, tilted, out)
        })
    }

    fn request(&self, batch: &Batch) -> Request {
        let dimensions = 0..self.first.dimensions();
        Request {
            offset: batch.points.start,
            points: batch.length(),
            dimensions,
            layout: Layout::PointMajor,
        }
    }

    /// The standard normals behind a batch's first `dimensions`, before any tilt, with a row for each.
    pub(super) fn normals<T: Real>(&self, batch: &Batch, dimensions: usize) -> Vec<T> {
        let (request, length) =
            (Request { dimensions: 0..dimensions, ..self.request(batch) }, batch.length());
        let (mut rows, pitch) = (bytemuck::zeroed_vec(dimensions * batch.rows()), batch.rows());
        for (place, number) in batch.replicates.clone().enumerate() {
            let own = &mut rows[place * length..][..(dimensions - 1) * pitch + length];
            tiles::normals(Level::best(), &self.replicate(number).table, &request, own, pitch);
        }
        rows
    }

    /// Of each of a batch's rows.
    pub(super) fn weights(&self, batch: &Batch) -> Vec<f64> {
        let mut weights = vec![1.0; batch.rows()];
        if let Some(tuned) = &batch.tuned {
            let normals = self.normals::<f64>(batch, tuned.tilt.weighed_dimensions());
            Level::best().run(
                #[inline(always)]
                || tuned.tilt.weigh(&normals, &mut weights),
            );
        }
        weights
    }

    pub fn check_outputs(outputs: usize) -> Result<()> {
        if (1..=MAX_OUTPUTS).contains(&outputs) {
            return Ok(());
        }
        Err(Error::invalid(format!("an integrand has 1 to {MAX_OUTPUTS} outputs, not {outputs}")))
    }

    /// `values` has `outputs` for each row of the batch. They are weighted where they lie.
    pub fn sum(&self, batch: &Batch, values: &mut [f64], outputs: usize) -> Result<Evaluated> {
        Self::check_outputs(outputs)?;
        let mut evaluated =
            Evaluated { shown: values[..batch.shown * outputs].into(), ..Evaluated::default() };
        // Another count of outputs is an error when the sums are added.
        if let Some(tuned) = batch.weighted().filter(|tuned| tuned.centres.len() == outputs) {
            tuned.weigh(&self.weights(batch), values);
        }
        let part = batch.length() * outputs;
        for (number, values) in values.chunks_exact(part).enumerate() {
            evaluated.sums.extend(Sum::of_columns(values, outputs).unwrap_or_else(|position| {
                evaluated.non_finite.get_or_insert(batch.place(number * part + position, outputs));
                vec![Sum::default(); outputs]
            }));
        }
        Ok(evaluated)
    }

    pub(super) fn not_finite(&self, place: NonFinite, outputs: usize) -> Error {
        let NonFinite { replicate, index, output } = place;
        let point = match self.dtype {
            Dtype::F32 => self.describe_point::<f32>(replicate, index),
            _ => self.describe_point::<f64>(replicate, index),
        };
        let point = point.unwrap_or_else(|error| error.to_string());
        let value = name_output(output, outputs);
        let message =
            format!("{value} is not finite at point {index} of replicate {replicate}: {point}");
        Error::new(ErrorKind::NonFinite, message)
    }

    /// The first coordinates of a point.
    fn describe_point<T: Real>(&self, replicate: usize, index: u64) -> Result<String> {
        const SHOWN: usize = 8;
        let mut point = vec![T::zeroed(); self.first.dimensions()];
        Generator::new(&self.replicate(replicate), &Device::cpu())?.fill_at(
            index,
            self.draw(),
            &mut point,
        )?;
        let shown = Vec::from_iter(point.iter().take(SHOWN).map(|&x| format!("{:?}", x.into())));
        let more = if point.len() > SHOWN { ", ..." } else { "" };
        Ok(format!("x = [{}{more}]", shown.join(", ")))
    }
}

/// What an error calls one of `outputs`.
pub fn name_output(output: usize, outputs: usize) -> String {
    if outputs == 1 { "the integrand".into() } else { format!("output {output} of the integrand") }
}
