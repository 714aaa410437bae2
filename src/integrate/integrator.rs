//! The integrator that users hold.

use std::{fmt, ops::ControlFlow, panic::AssertUnwindSafe, sync::Arc};

use super::{
    batch::Evaluator,
    host::{self, Report},
    integral::Integral,
    rounds::{Progress, Rounds},
    settings::{Coordinates, Settings},
};
use crate::{
    device::Device,
    draw::Draw,
    element::Real,
    error::{Error, Result},
    sink::{
        estimate::{Estimate, Estimates},
        statistic::Method,
    },
    sobol::Sobol,
};

type Observer = AssertUnwindSafe<Box<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>>;

/// Estimates the mean of a function of a sequence's points.
///
/// Replicate `r` is the sequence under the [`Method`]'s scramble with this seed and `r`, whatever
/// scramble it came with. A result repeats exactly on a given device.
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

    /// Doubles the points from 1,024, reusing those done, until each output's interval reaches at
    /// most `tolerance` from its estimate. A standard error of exactly 0 does not count, as
    /// replicates that all miss a rare event have that too. A tolerance finer than rounding ends at
    /// the budget.
    pub fn absolute_tolerance(mut self, tolerance: f64) -> Self {
        self.settings.tolerance.get_or_insert_default().absolute = tolerance;
        self
    }

    /// Likewise, for `tolerance` times the estimate. With both, meeting either is enough.
    pub fn relative_tolerance(mut self, tolerance: f64) -> Self {
        self.settings.tolerance.get_or_insert_default().relative = tolerance;
        self
    }

    /// Calls `observer` between batches, on the calling thread. If it breaks, the integration ends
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
        self.run(&integral, Evaluator::Closure, |rounds, report| {
            host::add_parallel(&integral, cpu, outputs, &integrand, rounds, report)
        })
    }

    /// Integrates a function of many points at once, on the calling thread. It gets point-major
    /// coordinates from the device, and writes one value for each point.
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
        self.run(&integral, Evaluator::HostArrays, |rounds, report| {
            host::add_batches(&integral, outputs, &mut integrand, rounds, report)
        })
    }

    /// Integrates CUDA or HIP source in one kernel, which stores no point. The source defines
    ///
    /// ```c++
    /// __device__ double integrand(const Point& x, const double* parameters)
    /// ```
    ///
    /// where `x[j]` is a coordinate of type `real`, which is `T`. Each new source is compiled, so
    /// pass what varies in `parameters`. At most 4,096 dimensions are allowed.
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
    pub fn integral<T: Real>(&self) -> Result<Integral> {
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
        let sum = unsafe { integral.fuse(&self.settings.device, source, parameters, outputs)? };
        self.run(&integral, Evaluator::Source, |rounds, report| {
            (0..rounds.batch_count()).try_for_each(|number| {
                let batch = rounds.batch(number);
                host::add(rounds, &batch, &sum(&batch)?, report)
            })
        })
    }

    fn run<E: From<Error>>(
        &self,
        integral: &Integral,
        evaluator: Evaluator,
        mut add_round: impl FnMut(&mut Rounds, Report) -> std::result::Result<(), E>,
    ) -> std::result::Result<Estimates, E> {
        let report =
            |now| self.observer.as_ref().is_some_and(|observer| observer.0(now).is_break());
        let mut rounds = Rounds::new(integral, evaluator);
        loop {
            add_round(&mut rounds, &report)?;
            if let Some(result) = rounds.end_round()? {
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
