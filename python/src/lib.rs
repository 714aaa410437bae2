//! The private native module of the Python package. It trusts the package's Python code, which
//! checks shapes and types, and hands it addresses.

mod dlpack;
mod draw;
mod fill;
mod integrate;
mod position;
mod quantiles;
mod signals;
mod xla;

use std::{path::PathBuf, sync::Arc};

use pyo3::{
    exceptions::{PyFloatingPointError, PyMemoryError, PyOSError, PyRuntimeError, PyValueError},
    prelude::*,
};
use quasirand::{DirectionNumbers, ErrorKind, Scramble, Sheet, Stream, Width};

use position::SharedPosition;

/// An error on its way to Python.
struct Error(PyErr);

type Result<T = ()> = std::result::Result<T, Error>;

impl From<quasirand::Error> for Error {
    fn from(error: quasirand::Error) -> Self {
        let message = error.to_string();
        Self(quantiles::with_cause(match error.kind() {
            ErrorKind::InvalidInput => PyValueError::new_err(message),
            ErrorKind::PastEnd => {
                PyValueError::new_err(message.replace("a sequence of 64 bits", "bits=64"))
            }
            ErrorKind::Io => PyOSError::new_err(message),
            ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
            ErrorKind::NonFinite => PyFloatingPointError::new_err(message),
            _ => PyRuntimeError::new_err(message),
        }))
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

/// Looks up the choice that an argument names.
fn choose<T: Copy>(argument: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let names =
        || choices.iter().map(|choice| format!("'{}'", choice.0)).collect::<Vec<_>>().join(", ");
    let refusal =
        || PyValueError::new_err(format!("{argument} must be one of {}, not '{name}'", names()));
    Ok(choices.iter().find(|choice| choice.0 == name).ok_or_else(refusal)?.1)
}

#[pyclass(frozen)]
struct Sequence(quasirand::Sobol, Arc<SharedPosition>);

#[pymethods]
impl Sequence {
    #[new]
    fn new(
        py: Python,
        dimensions: (usize, usize),
        is_wide: bool,
        scramble: (String, u64, u64),
        table: Option<&[u8]>,
        was_stored: bool,
    ) -> Result<Self> {
        let ((first, dimensions), (scramble, seed, replicate)) = (dimensions, scramble);
        let scrambles = [
            ("none", Scramble::None),
            ("shift", Scramble::Shift),
            ("lms", Scramble::Lms),
            ("owen", Scramble::Owen),
        ];
        let builder = quasirand::Sobol::builder(dimensions)
            .first_dimension(first)
            .width(if is_wide { Width::Bits64 } else { Width::Bits32 })
            .scramble(choose("scramble", &scramble, &scrambles)?, seed, replicate);
        let read = |file| DirectionNumbers::from_sheet(&Sheet::new(file)?, was_stored);
        let build =
            || builder.direction_numbers(&table.map(read).transpose()?.unwrap_or_default()).build();
        Ok(Self(py.detach(build)?, Arc::default()))
    }

    /// Whether a graph has captured a draw that moves on.
    #[getter]
    fn is_captured(&self) -> bool {
        self.1.on_host().is_none()
    }

    /// The position, with any error left for the next to take.
    fn peek(&self, py: Python) -> u128 {
        self.1.with(py, |position| position.peek())
    }

    fn seek(&self, py: Python, index: u128) -> Result {
        Ok(self.1.with(py, |position| position.seek(index))?)
    }

    /// Moves on by `points`, and gives the index of the first.
    fn take(&self, py: Python, points: u128) -> Result<u128> {
        Ok(self.1.with(py, |position| position.take(&self.0, points))?)
    }

    fn check_range(&self, offset: u128, points: u128) -> Result {
        Ok(self.0.check_range(offset, points)?)
    }

    fn check_replicates(&self, count: usize) -> Result {
        Ok(self.0.check_replicates(count)?)
    }
}

/// Tells the library where Python's packages are, since NVRTC may be among them.
fn share_site_packages(py: Python) -> Result {
    let folders: Vec<Bound<PyAny>> = py.import("sys")?.getattr("path")?.extract()?;
    quasirand::Device::search_site_packages(
        folders.iter().filter_map(|f| f.extract::<PathBuf>().ok()).collect(),
    );
    Ok(())
}

#[pyclass(frozen)]
struct Device(quasirand::Device);

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python, name: &str, threads: Option<std::num::NonZero<usize>>) -> Result<Self> {
        if name == "cpu" {
            return Ok(Self(
                threads.map_or_else(quasirand::Device::cpu, quasirand::Device::cpu_with_threads),
            ));
        }
        share_site_packages(py)?;
        Ok(Self(py.detach(|| name.parse())?))
    }

    #[getter]
    fn name(&self) -> String {
        self.0.to_string()
    }

    /// The GPU whose memory holds `address`.
    #[staticmethod]
    fn at(py: Python, address: u64) -> Result<Self> {
        Ok(Self(py.detach(|| quasirand::Device::holding(address))?))
    }

    /// A stream on which there is no work but the library's.
    #[getter]
    fn own_stream(&self) -> Result<usize> {
        Ok(self.0.own_stream()?.handle())
    }

    /// # Safety
    /// The stream is this GPU's.
    unsafe fn wait_for(&self, py: Python, stream: usize) -> Result {
        // SAFETY: the caller vouches for the stream.
        let stream = unsafe { Stream::new(stream) };
        Ok(py.detach(|| self.0.wait_for_stream(stream))?)
    }
}

#[pyfunction]
fn device_header() -> String {
    quasirand::device_header()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        Device, Sequence, device_header,
        dlpack::Buffer,
        draw::{Draw, remembered},
        fill::Generator,
        integrate::{Batch, Integral, Outcome, Rounds, Source},
        xla::{XlaDraw, xla_handlers},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The CPU's features are found once, under a lock. Doing so now keeps a later fork out of it.
    #[pymodule_init]
    fn find_the_cpu(_module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        quasirand::Device::cpu();
        Ok(())
    }
}
