//! Integration of a Python function, or of GPU source.

use pyo3::{buffer::PyBuffer, prelude::*, types::PyByteArray};
use quasirand::{Coordinates, Estimate, Real, Stop};

use crate::{Device, Error, Result, Sequence, choose};

/// The estimate, standard error, interval, points, replicates, and why it stopped.
type Fields = (f64, f64, (f64, f64), u64, usize, &'static str);

fn fields(result: Estimate) -> Fields {
    let stop = match result.stop {
        Stop::Tolerance => "tolerance",
        Stop::Budget => "budget",
        _ => "count",
    };
    (
        result.estimate,
        result.standard_error,
        result.interval,
        result.points,
        result.replicates,
        stop,
    )
}

#[pyclass(frozen)]
pub struct Integrator(quasirand::Integrator);

#[pymethods]
impl Integrator {
    #[new]
    fn new(
        sequence: &Sequence,
        device: &Device,
        coordinates: &str,
        statistics: (u64, usize, f64),
        points: Option<u64>,
        tolerance: Option<(f64, f64)>,
    ) -> Result<Self> {
        let (seed, replicates, confidence) = statistics;
        let kinds = [("uniform", Coordinates::Uniform), ("normal", Coordinates::Normal)];
        let mut integrator = quasirand::Integrator::new(&sequence.0)
            .device(&device.0)
            .coordinates(choose("coordinates", coordinates, &kinds)?)
            .seed(seed)
            .replicates(replicates)
            .confidence(confidence);
        if let Some(points) = points {
            integrator = integrator.points(points);
        }
        if let Some((absolute, relative)) = tolerance {
            integrator = integrator.absolute_tolerance(absolute).relative_tolerance(relative);
        }
        Ok(Self(integrator))
    }

    /// `function` takes the bytes of a batch of points, and returns an array of doubles.
    fn function(&self, py: Python, function: Py<PyAny>, is_single: bool) -> Result<Fields> {
        let integrate = if is_single { call_in_batches::<f32> } else { call_in_batches::<f64> };
        py.detach(|| integrate(&self.0, &function)).map(fields)
    }

    fn source(
        &self,
        py: Python,
        source: &str,
        parameters: Vec<f64>,
        is_single: bool,
    ) -> Result<Fields> {
        // SAFETY: the docs leave the source's memory accesses to its author, as CuPy's kernels do.
        let integrate = || unsafe {
            match is_single {
                true => self.0.integrate_source::<f32>(source, &parameters),
                false => self.0.integrate_source::<f64>(source, &parameters),
            }
        };
        Ok(fields(py.detach(integrate)?))
    }
}

fn call_in_batches<T: Real>(
    integrator: &quasirand::Integrator,
    function: &Py<PyAny>,
) -> Result<Estimate> {
    integrator.integrate_batches::<T, Error>(|points, values| {
        // A copy, since the function may keep or change its argument.
        let call = |py: Python| {
            let returned =
                function.bind(py).call1((PyByteArray::new(py, bytemuck::cast_slice(points)),))?;
            PyBuffer::<f64>::get(&returned)?.copy_to_slice(py, values)
        };
        Ok(Python::attach(call)?)
    })
}
