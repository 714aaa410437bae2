//! The steps of an integration. Python takes them in a loop of its own, so it can draw a batch into
//! any framework's array, on any machine, and Ctrl-C stops it.

use std::{borrow::Cow, sync::Arc};

use bytemuck::{cast_slice, pod_collect_to_vec};
use pyo3::{buffer::PyBuffer, prelude::*};
use quasirand::{
    Estimates, Evaluator, Fused, Integrand, Method, NonFinite, Stop, Stored, Sum, Tilt, Tuned,
    Tuning,
};

use crate::{Device, Error, Result, Sequence, choose, draw::Draw, fill::Out, signals::detach};

/// Numbers travel as bytes, which pickle exactly.
type Bytes<'a> = Cow<'a, [u8]>;

#[pyclass(frozen, module = "quasirand._native")]
pub struct Batch(quasirand::Batch);

/// Its replicates' ends and its points', its shown rows, whether it is spliced, and its tuning.
type BatchState<'a> = ([usize; 2], [u64; 2], usize, bool, Option<(Bytes<'a>, Vec<f64>)>);

#[pymethods]
impl Batch {
    #[new]
    fn new(state: BatchState) -> Self {
        let ([first, last], [start, end], shown, is_spliced, tuned) = state;
        let tuned = tuned.map(|(turns, centres)| {
            Arc::new(Tuned { tilt: Tilt { turns: pod_collect_to_vec(&turns) }, centres })
        });
        let (replicates, points) = (first..last, start..end);
        Self(quasirand::Batch { replicates, points, tuned, shown, is_spliced })
    }

    fn __getnewargs__(&self) -> (BatchState<'_>,) {
        let quasirand::Batch { ref replicates, ref points, ref tuned, shown, is_spliced } = self.0;
        let tuned = tuned
            .as_ref()
            .map(|tuned| (cast_slice(&tuned.tilt.turns).into(), tuned.centres.clone()));
        (([replicates.start, replicates.end], [points.start, points.end], shown, is_spliced, tuned),)
    }

    /// Its replicates, and the points of each.
    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.0.replicates.len(), self.0.length())
    }

    #[getter]
    fn shown(&self) -> usize {
        self.0.shown
    }

    #[getter]
    fn is_spliced(&self) -> bool {
        self.0.is_spliced
    }

    /// None if it is not tilted, and empty if its sums are not weighted.
    #[getter]
    fn centres(&self) -> Option<Vec<f64>> {
        self.0.tuned.as_ref().map(|tuned| tuned.centres.clone())
    }

    /// What came of values that stay on a GPU, from a centre, its deviations and a magnitude for each
    /// replicate and output. `bad` is the position of the first value that is not finite.
    fn evaluated(
        &self,
        runs: Vec<[f64; 3]>,
        shown: Vec<f64>,
        bad: Option<usize>,
    ) -> Evaluated<'static> {
        let outputs = runs.len() / self.0.replicates.len();
        let sum = |[centre, deviations, magnitude]: [f64; 3]| {
            Sum::of_run(self.0.length() as f64, centre, deviations, magnitude)
        };
        let non_finite = bad.map(|position| self.0.place(position, outputs));
        pack(quasirand::Evaluated { sums: runs.into_iter().map(sum).collect(), shown, non_finite })
    }
}

type Evaluated<'a> = (Bytes<'a>, Bytes<'a>, Option<(usize, u64, usize)>);

fn pack(
    quasirand::Evaluated { sums, shown, non_finite }: quasirand::Evaluated,
) -> Evaluated<'static> {
    let place = non_finite.map(|NonFinite { replicate, index, output }| (replicate, index, output));
    (cast_slice(&sums).to_vec().into(), cast_slice(&shown).to_vec().into(), place)
}

fn unpack(evaluated: &Bound<PyAny>) -> PyResult<quasirand::Evaluated> {
    let (sums, shown, place): Evaluated = evaluated.extract()?;
    let non_finite = place.map(|(replicate, index, output)| NonFinite { replicate, index, output });
    Ok(quasirand::Evaluated {
        sums: pod_collect_to_vec(&sums),
        shown: pod_collect_to_vec(&shown),
        non_finite,
    })
}

#[derive(FromPyObject)]
pub struct Settings {
    method: String,
    seed: u64,
    replicates: usize,
    confidence: f64,
    points: Option<u64>,
    tolerance: Option<(Vec<f64>, Vec<f64>)>,
    tune: bool,
    is_single: bool,
}

#[pyclass(frozen)]
pub struct Integral(Arc<quasirand::Integral>);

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
            .confidence(settings.confidence)
            .tune(settings.tune);
        if let Some(points) = settings.points {
            integrator = integrator.points(points);
        }
        if let Some((absolute, relative)) = settings.tolerance {
            integrator = integrator.absolute_tolerances(&absolute).relative_tolerances(&relative);
        }
        let check = || match settings.is_single {
            true => integrator.integral::<f32>(),
            false => integrator.integral::<f64>(),
        };
        detach(py, check).map(Self)
    }

    /// Writes a batch's coordinates. Tilted ones need host memory.
    ///
    /// # Safety
    /// As for [`Out::parts`], in the integral's type.
    unsafe fn fill(&self, py: Python, batch: &Batch, device: &Device, out: Out) -> Result {
        // SAFETY: the caller vouches for `out`.
        let (layout, stream, target) = unsafe { out.parts(self.0.dtype) };
        detach(py, || self.0.fill(&batch.0, &device.0, layout, stream, target))
    }

    #[staticmethod]
    fn check_outputs(outputs: usize) -> Result {
        Ok(quasirand::Integral::check_outputs(outputs)?)
    }

    /// `values` has the shape (rows, outputs).
    fn sum(&self, py: Python, batch: &Batch, values: PyBuffer<f64>) -> Result<Evaluated<'static>> {
        Ok(pack(self.0.sum(&batch.0, &mut values.to_vec(py)?, values.shape()[1])?))
    }
}

/// A kernel that sums an integrand's source or, with none, stores tilted points.
#[pyclass(frozen)]
pub struct Source(Box<dyn Fused>, Arc<quasirand::Integral>);

#[pymethods]
impl Source {
    #[new]
    fn new(
        py: Python,
        integral: &Integral,
        device: &Device,
        source: Option<&str>,
        parameters: Vec<f64>,
        outputs: Option<usize>,
    ) -> Result<Self> {
        let integrand = source.map(|source| Integrand { source, parameters: &parameters, outputs });
        // SAFETY: the docs leave the source's memory accesses to its author, as CuPy's kernels do.
        let fused = detach(py, || unsafe { integral.0.fuse(&device.0, integrand) })?;
        Ok(Self(fused, integral.0.clone()))
    }

    fn sum(&self, py: Python, batch: &Batch) -> Result<Evaluated<'static>> {
        detach(py, || self.0.sum(&batch.0)).map(pack)
    }

    /// # Safety
    /// As for [`Integral::fill`], on this kernel's GPU. `weights` has an f64 there for each row.
    unsafe fn store(&self, py: Python, batch: &Batch, out: Out, weights: u64) -> Result {
        // SAFETY: the caller vouches for `out`.
        let (layout, stream, _) = unsafe { out.parts(self.1.dtype) };
        // SAFETY: and for both addresses.
        detach(py, || unsafe {
            self.0.store(&batch.0, Stored { coordinates: out.0 as u64, layout, weights, stream })
        })
    }
}

#[pyclass(frozen, get_all)]
pub struct Outcome {
    /// For each output: its estimate, its standard error and its interval's ends.
    outputs: Vec<[f64; 4]>,
    replicate_means: Vec<Vec<f64>>,
    points: u64,
    stop: &'static str,
    evaluations: u64,
    /// The fields of a `Tuning`, in their order.
    tuning: Option<(usize, f64, f64, bool, f64)>,
}

impl From<Estimates> for Outcome {
    fn from(Estimates { outputs, replicate_means, .. }: Estimates) -> Self {
        let first = outputs[0];
        let stop = match first.stop {
            Stop::Tolerance => "tolerance",
            Stop::Budget => "budget",
            _ => "count",
        };
        let numbers =
            outputs.iter().map(|x| [x.estimate, x.standard_error, x.interval.0, x.interval.1]);
        let fields = |Tuning { dimensions, shift, stretch, is_turned, gain, .. }| {
            (dimensions, shift, stretch, is_turned, gain)
        };
        let (points, evaluations, tuning) =
            (first.points, first.evaluations, first.tuning.map(fields));
        Self { outputs: numbers.collect(), replicate_means, points, stop, evaluations, tuning }
    }
}

/// Each `evaluate` takes a list of batches, and gives what came of each.
#[pyclass]
pub struct Rounds(quasirand::Rounds);

fn call(evaluate: &Py<PyAny>, batches: Vec<quasirand::Batch>) -> Result<Vec<quasirand::Evaluated>> {
    Python::attach(|py| {
        let results = evaluate.bind(py).call1((Vec::from_iter(batches.into_iter().map(Batch)),))?;
        results.try_iter()?.map(|evaluated| unpack(&evaluated?)).collect::<PyResult<_>>()
    })
    .map_err(Error::from)
}

#[pymethods]
impl Rounds {
    #[new]
    fn new(py: Python, integral: &Integral, evaluator: &str, evaluate: Py<PyAny>) -> Result<Self> {
        let evaluators = [
            ("host", Evaluator::HostArrays),
            ("device", Evaluator::DeviceArrays),
            ("source", Evaluator::Source),
        ];
        let evaluator = choose("arrays", evaluator, &evaluators)?;
        py.detach(|| {
            quasirand::Rounds::start(&integral.0, evaluator, &mut |batches| {
                call(&evaluate, batches)
            })
        })
        .map(Self)
    }

    fn batch_count(&self) -> u64 {
        self.0.batch_count()
    }

    fn batch(&self, number: u64) -> Batch {
        Batch(self.0.batch(number))
    }

    fn add(&mut self, batch: &Batch, evaluated: &Bound<PyAny>) -> Result {
        Ok(self.0.add(&batch.0, unpack(evaluated)?)?)
    }

    fn progress(&self) -> (u64, u64) {
        let progress = self.0.progress();
        (progress.done, progress.planned)
    }

    fn end_round(&mut self, evaluate: Py<PyAny>) -> Result<Option<Outcome>> {
        Ok(self.0.end_round(&mut |batches| call(&evaluate, batches))?.map(Outcome::from))
    }
}
