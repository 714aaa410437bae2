//! The steps of an integration. Python takes them in a loop of its own, so it can draw a batch into
//! any framework's array, on any machine, and Ctrl-C stops it.

use std::borrow::Cow;

use pyo3::{buffer::PyBuffer, prelude::*};
use quasirand::{Estimates, Evaluator, Method, NonFinite, Stop, Sum};

use crate::{Device, Result, Sequence, choose, draw::Draw, fill::Generator, signals::detach};

/// A batch in a form that pickles: the ends of its replicates, and of its points.
type Batch = (usize, usize, u64, u64);

fn unpack(&(first, last, start, end): &Batch) -> quasirand::Batch {
    quasirand::Batch { replicates: first..last, points: start..end }
}

/// Sums travel as bytes, which pickle exactly.
type Sums = Cow<'static, [u8]>;

fn pack(sums: &[Sum]) -> Sums {
    bytemuck::cast_slice(sums).to_vec().into()
}

#[derive(FromPyObject)]
pub struct Settings {
    method: String,
    seed: u64,
    replicates: usize,
    confidence: f64,
    points: Option<u64>,
    tolerance: Option<(f64, f64)>,
    is_single: bool,
}

#[pyclass(frozen)]
pub struct Integral(quasirand::Integral);

#[pymethods]
impl Integral {
    #[new]
    fn new(py: Python, sequence: &Sequence, draw: &Draw, settings: Settings) -> Result<Self> {
        let methods = [("mean", Method::Mean), ("median", Method::Median)];
        let mut integrator = quasirand::Integrator::new(&sequence.0)
            .draw(&draw.draw)
            .method(choose("method", &settings.method, &methods)?)
            .seed(settings.seed)
            .replicates(settings.replicates)
            .confidence(settings.confidence);
        if let Some(points) = settings.points {
            integrator = integrator.points(points);
        }
        if let Some((absolute, relative)) = settings.tolerance {
            integrator = integrator.absolute_tolerance(absolute).relative_tolerance(relative);
        }
        let check = || match settings.is_single {
            true => integrator.integral::<f32>(),
            false => integrator.integral::<f64>(),
        };
        detach(py, check).map(Self)
    }

    /// The draw, holding its tables.
    fn draw(&self) -> Draw {
        Draw::of(self.0.draw())
    }

    fn generator(&self, py: Python, replicate: usize, device: &Device) -> Result<Generator> {
        Ok(py.detach(|| self.0.generator(replicate, &device.0))?.into())
    }

    #[staticmethod]
    fn check_outputs(outputs: usize) -> Result {
        Ok(quasirand::Integral::check_outputs(outputs)?)
    }

    /// `values` has the shape (points, outputs).
    fn sum(&self, py: Python, batch: Batch, values: PyBuffer<f64>) -> Result<Sums> {
        let outputs = values.shape()[1];
        Ok(pack(&self.0.sum(&unpack(&batch), &values.to_vec(py)?, outputs)?))
    }

    /// The sums of values that stay on a GPU, from each output's centre, deviations and magnitude.
    #[staticmethod]
    fn sum_runs(points: f64, runs: Vec<[f64; 3]>) -> Sums {
        let sum = |[centre, deviations, magnitude]: [f64; 3]| {
            Sum::of_run(points, centre, deviations, magnitude)
        };
        pack(&Vec::from_iter(runs.into_iter().map(sum)))
    }

    /// Raises the error for a value that is not finite.
    fn refuse(&self, replicate: usize, index: u64, output: usize, outputs: usize) -> Result {
        Err(self.0.not_finite(NonFinite { replicate, index, output }, outputs).into())
    }
}

#[pyclass(frozen)]
pub struct Source(Box<dyn Fn(&quasirand::Batch) -> quasirand::Result<Vec<Sum>> + Send + Sync>);

#[pymethods]
impl Source {
    #[new]
    fn new(
        py: Python,
        integral: &Integral,
        device: &Device,
        source: &str,
        parameters: Vec<f64>,
        outputs: Option<usize>,
    ) -> Result<Self> {
        // SAFETY: the docs leave the source's memory accesses to its author, as CuPy's kernels do.
        let compile = || unsafe { integral.0.fuse(&device.0, source, &parameters, outputs) };
        Ok(Self(Box::new(py.detach(compile)?)))
    }

    fn sum(&self, py: Python, batch: Batch) -> Result<Sums> {
        Ok(pack(&py.detach(|| self.0(&unpack(&batch)))?))
    }
}

#[pyclass(frozen, get_all)]
pub struct Outcome {
    /// For each output: its estimate, its standard error and its interval's ends.
    outputs: Vec<[f64; 4]>,
    replicate_means: Vec<Vec<f64>>,
    points: u64,
    stop: &'static str,
}

impl From<Estimates> for Outcome {
    fn from(Estimates { outputs, replicate_means, .. }: Estimates) -> Self {
        let stop = match outputs[0].stop {
            Stop::Tolerance => "tolerance",
            Stop::Budget => "budget",
            _ => "count",
        };
        let numbers =
            outputs.iter().map(|x| [x.estimate, x.standard_error, x.interval.0, x.interval.1]);
        Self { outputs: numbers.collect(), replicate_means, points: outputs[0].points, stop }
    }
}

#[pyclass]
pub struct Rounds(quasirand::Rounds);

#[pymethods]
impl Rounds {
    #[new]
    fn new(integral: &Integral, evaluator: &str) -> Result<Self> {
        let evaluators = [
            ("numpy", Evaluator::HostArrays),
            ("torch", Evaluator::DeviceArrays),
            ("cupy", Evaluator::DeviceArrays),
            ("source", Evaluator::Source),
        ];
        Ok(Self(quasirand::Rounds::new(&integral.0, choose("arrays", evaluator, &evaluators)?)))
    }

    fn batch_count(&self) -> u64 {
        self.0.batch_count()
    }

    fn batch(&self, number: u64) -> Batch {
        let quasirand::Batch { replicates, points } = self.0.batch(number);
        (replicates.start, replicates.end, points.start, points.end)
    }

    fn add(&mut self, batch: Batch, sums: &[u8]) -> Result {
        Ok(self.0.add(&unpack(&batch), &bytemuck::pod_collect_to_vec(sums))?)
    }

    fn progress(&self) -> (u64, u64) {
        let progress = self.0.progress();
        (progress.done, progress.planned)
    }

    fn end_round(&mut self) -> Result<Option<Outcome>> {
        Ok(self.0.end_round()?.map(Outcome::from))
    }
}
