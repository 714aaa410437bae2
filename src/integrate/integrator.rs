//! The integrator that users hold.

use std::{fmt, ops::ControlFlow, panic::AssertUnwindSafe, sync::Arc};

use super::{
    cut::Evaluator,
    host::{self, Buffers},
    integral::Integral,
    rounds::{Progress, Rounds},
    settings::{Coordinates, Settings},
};
use crate::{
    backend::interface::Integrand,
    device::Device,
    draw::Draw,
    element::Real,
    error::{Error, Result},
    interrupt,
    sink::{
        batch::{Batch, Evaluated},
        estimate::{Estimate, Estimates},
        statistic::Method,
    },
    sobol::Sobol,
};

type Observer = AssertUnwindSafe<Box<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>>;

/// Estimates the mean of a function of a sequence's points.
///
/// Replicate `r` is the sequence under the [`Method`]'s scramble with this seed and `r`, whatever
/// scramble it came with. A pilot may first learn a change of variables: see [`tune`](Self::tune). A result repeats exactly on a given device.
///
/// ```
/// use quasirand::{Integrator, Sobol};
/// let result = Integrator::new(&Sobol::new(2)?).points(1 << 12).integrate(|x| x[0] * x[1])?;
/// assert!((result.estimate - 0.25).abs() < 1e-5 && result.standard_error < 1e-5);
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Integrator {
    settings: Settings,
    observer: Option<Arc<Observer>>,
}

impl Integrator {
    /// Starts with the CPU, uniform coordinates, 16 replicates and a 95% interval. The seed is 0 for
    /// a plain sequence, and else follows from the sequence's own seed and replicate.
    pub fn new(sobol: &Sobol) -> Self {
        Self { settings: Settings::new(sobol), observer: None }
    }

    /// A closure needs the CPU, and source a GPU.
    pub fn device(mut self, device: &Device) -> Self {
        self.settings.device = device.clone();
        self
    }

    /// Chooses what the integrand is given.
    pub fn coordinates(mut self, coordinates: Coordinates) -> Self {
        self.settings.draw = coordinates.draw();
        self
    }

    /// Gives the integrand the values of any draw, such as [`&Marginals`](crate::Marginals) or a
    /// [`&Brownian`](crate::Brownian), in place of its [`coordinates`](Self::coordinates). A uniform
    /// one is open at both ends, however it is written.
    pub fn draw(mut self, draw: impl Into<Draw>) -> Self {
        self.settings.draw = draw.into();
        self
    }

    /// Chooses the mean of the replicates, which is the default, or their median.
    pub fn method(mut self, method: Method) -> Self {
        self.settings.method = method;
        self
    }

    /// From 2 to 1,024.
    pub fn replicates(mut self, replicates: usize) -> Self {
        self.settings.replicates = replicates;
        self
    }

    /// Keys the replicates.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// The interval's level, between 0 and 1.
    pub fn confidence(mut self, confidence: f64) -> Self {
        self.settings.confidence = confidence;
        self
    }

    /// The points of each replicate: 2^14 unless set. With a tolerance it is their budget: 2^24
    /// unless set. A smaller net gives all that it has. Powers of two do best.
    pub fn points(mut self, points: u64) -> Self {
        self.settings.points = Some(points);
        self
    }

    /// Doubles the points from 1,024, reusing those done, until each output's interval lies well within
    /// `tolerance` of its estimate. An output that is constant, or exact to rounding, meets any.
    pub fn absolute_tolerance(self, tolerance: f64) -> Self {
        self.absolute_tolerances(&[tolerance])
    }

    /// Likewise, for `tolerance` times the estimate. With both, meeting either is enough.
    pub fn relative_tolerance(self, tolerance: f64) -> Self {
        self.relative_tolerances(&[tolerance])
    }

    /// An [`absolute_tolerance`](Self::absolute_tolerance) for each output.
    pub fn absolute_tolerances(mut self, tolerances: &[f64]) -> Self {
        self.settings.tolerance.get_or_insert_default().absolute = tolerances.into();
        self
    }

    /// A [`relative_tolerance`](Self::relative_tolerance) for each output.
    pub fn relative_tolerances(mut self, tolerances: &[f64]) -> Self {
        self.settings.tolerance.get_or_insert_default().relative = tolerances.into();
        self
    }

    /// By default a pilot looks for a change of variables that cuts the error, and the run uses it if it
    /// clearly wins. The estimate stays unbiased. With `false`, the run has the plain points.
    pub fn tune(mut self, tunes: bool) -> Self {
        self.settings.tunes = tunes;
        self
    }

    /// Calls `observer` between the batches of the run, on the calling thread. If it breaks, the integration ends
    /// with [`ErrorKind::Interrupted`](crate::ErrorKind::Interrupted).
    pub fn on_progress(
        self,
        observer: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: Some(Arc::new(AssertUnwindSafe(Box::new(observer)))), ..self }
    }

    /// Integrates a closure, in parallel on the CPU.
    pub fn integrate(&self, integrand: impl Fn(&[f64]) -> f64 + Sync) -> Result<Estimate> {
        Ok(self.integrate_many(1, |point, values| values[0] = integrand(point))?.outputs[0])
    }

    /// Likewise, for a closure that writes 1 to 1,024 `outputs`.
    pub fn integrate_many(
        &self,
        outputs: usize,
        integrand: impl Fn(&[f64], &mut [f64]) + Sync,
    ) -> Result<Estimates> {
        let cpu = self.settings.device.as_cpu().ok_or_else(|| {
            Error::invalid("a closure runs on the CPU; give a GPU the integrand's source")
        })?;
        Integral::check_outputs(outputs)?;
        let integral = self.integral::<f64>()?;
        // So many batches' sums wait to be added in order.
        let wave = 4096 / outputs.div_ceil(64);
        self.run(&integral, Evaluator::Closure, wave, |batches, go_on| {
            host::in_parallel((&integral, cpu, outputs), &integrand, batches, go_on)
        })
    }

    /// Integrates a function of many points at once, on the calling thread. It gets point-major
    /// coordinates from the device, and writes one value for each point. A value that depends on the
    /// other points is an error.
    pub fn integrate_batches<T: Real, E: From<Error>>(
        &self,
        integrand: impl FnMut(&[T], &mut [f64]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Estimate, E> {
        Ok(self.integrate_batches_many(1, integrand)?.outputs[0])
    }

    /// Likewise, for a function that writes 1 to 1,024 `outputs` for each point in turn.
    pub fn integrate_batches_many<T: Real, E: From<Error>>(
        &self,
        outputs: usize,
        mut integrand: impl FnMut(&[T], &mut [f64]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Estimates, E> {
        Integral::check_outputs(outputs)?;
        let integral = self.integral::<T>()?;
        let (place, mut buffers) = ((&*integral, &self.settings.device, outputs), Buffers::new());
        self.run(&integral, Evaluator::HostArrays, 1, |batches, _| {
            batches.iter().map(|batch| buffers.evaluate(place, batch, &mut integrand)).collect()
        })
    }

    /// Integrates CUDA or HIP source in one kernel, which stores no point. The source defines
    ///
    /// ```c++
    /// __device__ double integrand(const Point& x, const double* parameters)
    /// ```
    ///
    /// where `x[j]` is a coordinate of type `real`, which is `T`. On paths it is faster to take
    /// the values as they are made, with `x.for_each_step([&](int step, real value) { ... })`. Each new source is
    /// compiled, so pass what varies in `parameters`.
    ///
    /// # Safety
    /// The source runs unchecked: it must not read past `parameters`, or touch other memory.
    pub unsafe fn integrate_source<T: Real>(
        &self,
        source: &str,
        parameters: &[f64],
    ) -> Result<Estimate> {
        // SAFETY: the caller vouches for the source.
        Ok(unsafe { self.run_source::<T>(None, source, parameters)? }.outputs[0])
    }

    /// Likewise, for source that writes 1 to 64 `outputs`:
    ///
    /// ```c++
    /// __device__ void integrand(const Point& x, const double* parameters, double* values)
    /// ```
    ///
    /// # Safety
    /// As for [`integrate_source`](Self::integrate_source). It writes only `outputs` values.
    pub unsafe fn integrate_source_many<T: Real>(
        &self,
        outputs: usize,
        source: &str,
        parameters: &[f64],
    ) -> Result<Estimates> {
        // SAFETY: the caller vouches for the source.
        unsafe { self.run_source::<T>(Some(outputs), source, parameters) }
    }

    /// For a front end that sums the batches itself.
    #[doc(hidden)]
    pub fn integral<T: Real>(&self) -> Result<Arc<Integral>> {
        Integral::new::<T>(&self.settings)
    }

    unsafe fn run_source<T: Real>(
        &self,
        outputs: Option<usize>,
        source: &str,
        parameters: &[f64],
    ) -> Result<Estimates> {
        let integral = self.integral::<T>()?;
        // SAFETY: the caller vouches for the source.
        let fused = unsafe {
            integral.fuse(&self.settings.device, Some(Integrand { source, parameters, outputs }))?
        };
        self.run(&integral, Evaluator::Source, 1, |batches, _| {
            batches.iter().map(|batch| fused.sum(batch)).collect()
        })
    }

    /// `evaluate` gets a `wave` of the run's batches at a time, and may tell of the rows that it has done.
    fn run<E: From<Error>>(
        &self,
        integral: &Arc<Integral>,
        evaluator: Evaluator,
        wave: usize,
        mut evaluate: impl FnMut(
            &[Batch],
            &dyn Fn(u64) -> Result<()>,
        ) -> std::result::Result<Vec<Evaluated>, E>,
    ) -> std::result::Result<Estimates, E> {
        let report = |now: Progress, more: u64| {
            let now = Progress { done: now.done + more, ..now };
            interrupt::stop_if(
                self.observer.as_ref().is_some_and(|observer| observer.0(now).is_break()),
            )
        };
        let mut rounds =
            Rounds::start(integral, evaluator, &mut |batches| evaluate(&batches, &|_| Ok(())))?;
        loop {
            let count = rounds.batch_count();
            for first in (0..count).step_by(wave) {
                let batches =
                    Vec::from_iter((first..count).take(wave).map(|number| rounds.batch(number)));
                let before = rounds.progress();
                for (batch, evaluated) in
                    batches.iter().zip(evaluate(&batches, &|more| report(before, more))?)
                {
                    rounds.add(batch, evaluated)?;
                }
                report(rounds.progress(), 0)?;
            }
            if let Some(result) =
                rounds.end_round(&mut |batches| evaluate(&batches, &|_| Ok(())))?
            {
                return Ok(result);
            }
        }
    }
}

impl fmt::Debug for Integrator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Integrator").field(&self.settings).finish()
    }
}
