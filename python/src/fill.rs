//! Fills of memory that Python owns.

use std::sync::Arc;

use pyo3::{buffer::PyUntypedBuffer, prelude::*, sync::PyOnceLock, types::PyTuple};
use quasirand::{Dtype, Layout, Stream, Target};

use crate::{
    Device, Result, Sequence,
    draw::{Draw, name_of},
    position::SharedPosition,
    signals::detach,
};

/// So many values take microseconds, for which it does not pay to let other threads run.
const FEW_VALUES: usize = 4096;

#[pyclass(frozen)]
pub struct Generator {
    generator: quasirand::Generator,
    /// The sequence's, which its generators on all devices share.
    position: Arc<SharedPosition>,
}

/// Memory to fill: its address, its length, whether it is in Fortran order, and its stream if it
/// is on a GPU.
#[derive(FromPyObject)]
pub struct Out(pub usize, pub usize, pub bool, pub Option<usize>);

impl Out {
    /// # Safety
    /// It is aligned, writable memory for values of this type, which lives until they are written. A
    /// stream is one of the GPU that fills it.
    pub unsafe fn parts<'a>(&self, dtype: Dtype) -> (Layout, Stream, Target<'a>) {
        let &Self(address, len, is_fortran, stream) = self;
        let layout = if is_fortran { Layout::DimensionMajor } else { Layout::PointMajor };
        // SAFETY: the caller vouches for the memory and the stream.
        unsafe {
            match stream {
                Some(stream) if len > 0 => {
                    (layout, Stream::new(stream), Target::device_at(address as u64, len, dtype))
                }
                _ => (
                    layout,
                    Stream::DEFAULT,
                    Target::host_at(std::ptr::with_exposed_provenance_mut(address), len, dtype),
                ),
            }
        }
    }

    /// The generator that fills it, and its memory.
    ///
    /// # Safety
    /// As for [`parts`](Self::parts).
    pub unsafe fn bind<'a>(
        &self,
        generator: quasirand::Generator,
        dtype: Dtype,
    ) -> (quasirand::Generator, Target<'a>) {
        // SAFETY: the caller vouches for the memory and the stream.
        let (layout, stream, target) = unsafe { self.parts(dtype) };
        (generator.with_layout(layout).with_stream(stream), target)
    }
}

#[pymethods]
impl Generator {
    #[new]
    fn new(py: Python, sequence: &Sequence, device: &Device) -> Result<Self> {
        let generator = py.detach(|| quasirand::Generator::new(&sequence.0, &device.0))?;
        Ok(Self { generator, position: sequence.1.clone() })
    }

    /// Fills `out` from `offset` on, or else with the sequence's next points.
    ///
    /// # Safety
    /// As for [`Out::bind`].
    #[pyo3(signature = (draw, dtype, offset, out, replicates = None))]
    unsafe fn fill(
        &self,
        py: Python,
        draw: &Draw,
        dtype: &str,
        offset: Option<u64>,
        out: Out,
        replicates: Option<usize>,
    ) -> Result {
        let (&Draw { ref draw, may_build_tables, .. }, dtype) = (draw, draw.dtype_named(dtype)?);
        // SAFETY: the caller vouches for `out`.
        let (generator, target) =
            unsafe { out.bind(replicated(self.generator.clone(), replicates)?, dtype) };
        let points = generator.points_in(out.1)?;
        if offset.is_none() && generator.is_captured(&target)? {
            let position = self.position.on_gpu(py, &generator)?;
            return detach(py, || generator.write_replayed(&position, draw, target));
        }
        // A bad draw is refused before it takes points that another thread may want.
        let check = || draw.check(dtype, generator.sobol());
        match offset {
            None if may_build_tables => detach(py, check)?,
            None => check()?,
            Some(_) => {}
        }
        self.position.with_points(py, generator.sobol(), offset, points as u128, |offset| {
            detach(py, || generator.write_at(offset, draw, target))
        })
    }

    /// A short way to a small new NumPy array, for optimisers that ask for a point at a time. It
    /// gives None for any draw that may need a warning, a refusal or a type that NumPy lacks.
    fn draw_few<'py>(
        &self,
        draw: &Draw,
        dtype: Option<&str>,
        offset: &Bound<'py, PyAny>,
        n: &Bound<'py, PyAny>,
    ) -> Result<Option<Bound<'py, PyAny>>> {
        let (py, sobol) = (n.py(), self.generator.sobol());
        let (Ok(points), Ok(offset)) = (n.extract::<usize>(), offset.extract::<Option<u64>>())
        else {
            return Ok(None);
        };
        let dtype = match dtype {
            Some(name) => draw.dtype_named(name)?,
            None => draw.draw.usual_dtype(sobol.width()),
        };
        let start = offset.map(u128::from).or_else(|| self.position.on_host()).unwrap_or(0);
        let is_usual = start > 0 && sobol.check_range(start, points as u128).is_ok();
        if !is_usual || points > FEW_VALUES / sobol.dimensions() || dtype == Dtype::BF16 {
            return Ok(None);
        }
        let shape = match draw.factors {
            None => PyTuple::new(py, [points, sobol.dimensions()]),
            Some(factors) => PyTuple::new(py, [points, factors, sobol.dimensions() / factors]),
        };
        let array = empty_array(&shape?, dtype)?;
        let buffer = PyUntypedBuffer::get(&array)?;
        // SAFETY: the array is new, has room for these values, and outlives the fill.
        let target =
            unsafe { Target::host_at(buffer.buf_ptr().cast(), points * sobol.dimensions(), dtype) };
        buffer.release(py);
        self.position.with_points(py, sobol, offset, points as u128, |offset| {
            Ok(self.generator.write_at(offset, &draw.draw, target)?)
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
