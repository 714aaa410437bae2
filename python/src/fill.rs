//! Fills of memory that Python owns.

use std::sync::Arc;

use pyo3::{buffer::PyUntypedBuffer, prelude::*, sync::PyOnceLock, types::PyTuple};
use quasirand::{Dtype, Layout, Target};

use crate::{
    Device, Result, Sequence,
    draw::{Draw, name_of},
    position::Position,
    signals::detach,
};

/// So many values take microseconds, for which it does not pay to let other threads run.
const FEW_VALUES: usize = 4096;

#[pyclass(frozen)]
pub struct Generator {
    generator: quasirand::Generator,
    /// The sequence's, which its generators on all devices share.
    position: Arc<Position>,
}

impl From<quasirand::Generator> for Generator {
    fn from(generator: quasirand::Generator) -> Self {
        Self { generator, position: Arc::default() }
    }
}

/// Memory to fill: its address, its length, whether it is in Fortran order, and its stream if it
/// is on a GPU.
#[derive(FromPyObject)]
pub struct Out(pub usize, pub usize, pub bool, pub Option<usize>);

#[pymethods]
impl Generator {
    #[new]
    fn new(py: Python, sequence: &Sequence, device: &Device) -> Result<Self> {
        let generator = py.detach(|| quasirand::Generator::new(&sequence.0, &device.0))?;
        Ok(Self { generator, position: sequence.1.clone() })
    }

    /// Fills `out` from `offset` on, or else with the sequence's next points.
    #[pyo3(signature = (draw, dtype, offset, out, replicates = None))]
    fn fill(
        &self,
        py: Python,
        draw: &Draw,
        dtype: &str,
        offset: Option<u64>,
        out: Out,
        replicates: Option<usize>,
    ) -> Result {
        let (draw, dtype) = (draw.0.draw(), draw.dtype_named(dtype)?);
        let generator = replicated(self.generator.clone(), replicates)?;
        let points = generator.request(0, out.1)?.points;
        if offset.is_none() {
            // An empty fill refuses a bad draw before it takes points that another thread may want.
            let nothing = Out(0, 0, false, None);
            detach(py, || fill(generator.clone(), 0, draw, dtype, nothing))?;
        }
        self.position.with_points(generator.sobol(), offset, points, |offset| {
            detach(py, || fill(generator.clone(), offset, draw, dtype, out))
        })
    }

    /// A short way to a small new NumPy array, for optimisers that ask for a point at a time. It
    /// gives None for any draw that may need a warning, a refusal or a type that NumPy lacks.
    fn draw_few<'py>(
        &self,
        draw: &Draw,
        dtype: Option<&str>,
        offset: &Bound<'py, PyAny>,
        shape: &Bound<'py, PyTuple>,
    ) -> Result<Option<Bound<'py, PyAny>>> {
        let (py, sobol) = (shape.py(), self.generator.sobol());
        let (Ok(points), Ok(offset)) =
            (shape.get_item(0)?.extract::<usize>(), offset.extract::<Option<u64>>())
        else {
            return Ok(None);
        };
        let dtype = match dtype {
            Some(name) => draw.dtype_named(name)?,
            None => draw.0.draw().usual_dtype(sobol.width()),
        };
        let start = offset.map_or_else(|| self.position.get(), u128::from);
        let is_usual = start > 0 && sobol.check_range(start, points as u128).is_ok();
        if !is_usual || points > FEW_VALUES / sobol.dimensions() || dtype == Dtype::BF16 {
            return Ok(None);
        }
        let array = empty_array(shape, dtype)?;
        let buffer = PyUntypedBuffer::get(&array)?;
        let out =
            Out(buffer.buf_ptr().expose_provenance(), points * sobol.dimensions(), false, None);
        buffer.release(py);
        self.position.with_points(sobol, offset, points, |offset| {
            let fill = || fill(self.generator.clone(), offset, draw.0.draw(), dtype, out);
            Ok(fill()?)
        })?;
        Ok(Some(array))
    }

    fn view(&self, py: Python) -> Result<[u8; 32]> {
        let view = py.detach(|| self.generator.device_view())?;
        // SAFETY: a view is 32 bytes of integers, with no padding.
        Ok(unsafe { std::mem::transmute::<quasirand::DeviceView, [u8; 32]>(view) })
    }
}

/// `numpy.empty(shape, dtype)`.
fn empty_array<'py>(shape: &Bound<'py, PyTuple>, dtype: Dtype) -> PyResult<Bound<'py, PyAny>> {
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let empty = EMPTY.import(shape.py(), "numpy", "empty")?;
    // NumPy's default spares it the reading of a name.
    if dtype == Dtype::F64 { empty.call1((shape,)) } else { empty.call1((shape, name_of(dtype))) }
}

/// The generator of this many replicates, if there is a count.
pub fn replicated(
    generator: quasirand::Generator,
    count: Option<usize>,
) -> quasirand::Result<quasirand::Generator> {
    match count {
        Some(count) => generator.with_replicates(count),
        None => Ok(generator),
    }
}

pub fn fill(
    generator: quasirand::Generator,
    offset: u64,
    draw: quasirand::Draw,
    dtype: Dtype,
    Out(address, len, is_fortran, stream): Out,
) -> quasirand::Result<()> {
    let mut generator =
        generator.with_layout(if is_fortran { Layout::DimensionMajor } else { Layout::PointMajor });
    let request = generator.request(offset, len)?;
    generator.sobol().check_range(offset.into(), request.points as u128)?;
    // SAFETY: the package, or XLA, passes the aligned, writable memory of an array that it holds on
    // to, and the stream of that array's framework.
    unsafe {
        let target = match stream {
            _ if len == 0 => Target::Host(&mut []),
            None => {
                let out = std::ptr::with_exposed_provenance_mut(address);
                Target::Host(std::slice::from_raw_parts_mut(out, len * dtype.size()))
            }
            Some(stream) => {
                generator.set_stream(std::ptr::without_provenance_mut(stream));
                Target::Device(address as u64)
            }
        };
        generator.fill_request(&request, draw, dtype, target)
    }
}
