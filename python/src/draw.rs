//! What a draw writes, and in which type.

use std::sync::Arc;

use pyo3::{
    buffer::{Element, PyBuffer},
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::{PyBytes, PyFloat, PyInt, PyTuple},
};
use quasirand::{
    Brownian, Construction, Copula, Distribution, Dtype, Marginals, MultivariateNormal, Real,
};

use crate::{Result, Sequence, choose, quantiles::batched, signals::detach};

/// NumPy's names for the types.
pub const DTYPES: [(&str, Dtype); 12] = [
    ("u1", Dtype::U8),
    ("u2", Dtype::U16),
    ("u4", Dtype::U32),
    ("u8", Dtype::U64),
    ("i1", Dtype::I8),
    ("i2", Dtype::I16),
    ("i4", Dtype::I32),
    ("i8", Dtype::I64),
    // NumPy has no bfloat16, so the package calls it two plain bytes.
    ("V2", Dtype::BF16),
    ("f2", Dtype::F16),
    ("f4", Dtype::F32),
    ("f8", Dtype::F64),
];

pub fn name_of(dtype: Dtype) -> Option<&'static str> {
    DTYPES.iter().find(|named| named.1 == dtype).map(|named| named.0)
}

#[pyclass(frozen)]
pub struct Draw {
    pub draw: quasirand::Draw,
    /// The length of a point's first axis, if it has two.
    pub factors: Option<usize>,
    paths: Option<Brownian>,
    /// If not, to check it takes less time than to let other threads run.
    pub may_build_tables: bool,
}

impl Draw {
    pub fn of(draw: impl Into<quasirand::Draw>) -> Self {
        Self { draw: draw.into(), factors: None, paths: None, may_build_tables: true }
    }

    /// The type with NumPy's `name`. To ask for real values as `int` is a TypeError.
    pub(crate) fn dtype_named(&self, name: &str) -> Result<Dtype> {
        let dtype = choose("dtype", name, &DTYPES)?;
        if name.starts_with('i') && !self.draw.is_discrete(0) {
            let bits = 8 * dtype.size();
            let cause =
                format!("these values are not whole numbers, so int{bits} cannot hold them");
            return Err(PyTypeError::new_err(cause).into());
        }
        Ok(dtype)
    }

    fn marginals(&self) -> Result<&Marginals> {
        let cause = "a copula's input has one distribution, not paths or correlated values";
        Ok(self.draw.marginals().ok_or_else(|| PyValueError::new_err(cause))?)
    }

    fn build_in<T: Real + Element>(&self, py: Python, points: &PyBuffer<T>) -> Result {
        let paths =
            self.paths.as_ref().ok_or_else(|| PyTypeError::new_err("these are no paths"))?;
        let mut values = points.to_vec(py)?;
        detach(py, || {
            let mut normals = vec![T::zeroed(); paths.dimensions()];
            values.chunks_exact_mut(paths.dimensions()).try_for_each(|point| {
                normals.copy_from_slice(point);
                paths.build(&normals, point)
            })
        })?;
        Ok(points.copy_from_slice(py, &values)?)
    }
}

#[pymethods]
impl Draw {
    #[new]
    fn new(text: &str) -> Result<Self> {
        Ok(Self::of(text.parse::<Marginals>()?))
    }

    /// A short way to the draws that need no table but Poisson's, for arguments that are plain numbers.
    #[staticmethod]
    fn plain(name: &str, arguments: &Bound<PyTuple>) -> Option<Self> {
        let number = |index| {
            let item = arguments.get_borrowed_item(index).ok()?;
            (item.is_exact_instance_of::<PyFloat>() || item.is_exact_instance_of::<PyInt>())
                .then(|| item.extract::<f64>().ok())?
        };
        let is_unit = || number(0) == Some(0.0) && number(1) == Some(1.0);
        let draw = Self::of(match name {
            "raw" => Distribution::Raw,
            "uniform" if is_unit() => Distribution::Uniform,
            "uniform-open" if is_unit() => Distribution::UniformOpen,
            "normal" => Distribution::Normal { mean: number(0)?, stddev: number(1)? },
            "log-normal" => Distribution::LogNormal { mean: number(0)?, stddev: number(1)? },
            "poisson" => Distribution::Poisson { lambda: number(0)? },
            _ => return None,
        });
        Some(Self { may_build_tables: name == "poisson", ..draw })
    }

    #[staticmethod]
    fn from_arrays(
        py: Python,
        name: &str,
        first: PyBuffer<f64>,
        second: PyBuffer<f64>,
    ) -> Result<Self> {
        Ok(Self::of(Marginals::from_arrays(name, [&first.to_vec(py)?, &second.to_vec(py)?])?))
    }

    /// Those with the same `name` share their tables.
    #[staticmethod]
    fn tabulated(
        lower: Py<PyAny>,
        upper: Option<Py<PyAny>>,
        support: [f64; 2],
        is_smooth: bool,
        name: Option<&str>,
    ) -> Result<Self> {
        Ok(Self::of(Marginals::from_batches(
            batched(lower),
            upper.map(batched),
            support,
            is_smooth,
            name,
        )?))
    }

    #[staticmethod]
    fn discrete(py: Python, values: PyBuffer<f64>, weights: PyBuffer<f64>) -> Result<Self> {
        Ok(Self::of(Marginals::discrete(&values.to_vec(py)?, &weights.to_vec(py)?)?))
    }

    /// What `make` gave for `key`, while the library's cache has room for its `bytes`.
    #[staticmethod]
    fn remembered(key: &str, bytes: usize, make: &Bound<PyAny>) -> Result<Self> {
        let make = || -> Result<_> {
            let made =
                make.call0()?.cast::<Self>().map_err(PyErr::from)?.get().marginals()?.clone();
            let bytes = bytes + made.listed_bytes();
            Ok((made, bytes))
        };
        Ok(Self::of(quasirand::cached(("python", key), make)?.without_tables()))
    }

    #[staticmethod]
    fn each(items: Vec<PyRef<Self>>) -> Result<Self> {
        Ok(Self::of(quasirand::Draw::list(items.iter().map(|item| &item.draw))?))
    }

    #[staticmethod]
    fn brownian(
        py: Python,
        times: PyBuffer<f64>,
        construction: &str,
        factors: Option<usize>,
        covariance: Option<PyBuffer<f64>>,
        increments: bool,
    ) -> Result<Self> {
        let constructions = [
            ("bridge", Construction::Bridge),
            ("steps", Construction::Steps),
            ("pca", Construction::Pca),
        ];
        let (times, construction) =
            (times.to_vec(py)?, choose("construction", construction, &constructions)?);
        let levels = match covariance {
            None => detach(py, || Brownian::new(&times, factors.unwrap_or(1), construction))?,
            Some(matrix) => with_rows(py, &matrix, |rows| {
                Brownian::with_covariance(&times, rows, construction)
            })?,
        };
        let paths = if increments { levels.increments() } else { levels };
        Ok(Self { factors, paths: Some(paths.clone()), ..Self::of(&paths) })
    }

    #[staticmethod]
    fn multivariate_normal(
        py: Python,
        mean: PyBuffer<f64>,
        covariance: PyBuffer<f64>,
    ) -> Result<Self> {
        let mean = mean.to_vec(py)?;
        with_rows(py, &covariance, |rows| MultivariateNormal::new(&mean, rows)).map(Self::of)
    }

    #[staticmethod]
    fn copula(py: Python, marginals: &Self, correlation: PyBuffer<f64>) -> Result<Self> {
        let marginals = marginals.marginals()?;
        with_rows(py, &correlation, |rows| Copula::new(marginals, rows)).map(Self::of)
    }

    #[getter]
    fn dimensions(&self) -> Option<usize> {
        self.draw.dimensions()
    }

    /// Whether a point's values can only be made all together.
    #[getter]
    fn is_joint(&self) -> bool {
        self.draw.marginals().is_none()
    }

    #[getter]
    fn has_outlier_at_origin(&self) -> bool {
        self.draw.has_outlier_at_origin()
    }

    /// A point's shape.
    pub fn point(&self, dimensions: usize) -> Vec<usize> {
        self.factors.map_or(vec![dimensions], |factors| vec![factors, dimensions / factors])
    }

    /// The type of its values when none is asked for.
    fn usual_dtype(&self, sequence: &Sequence) -> Option<&'static str> {
        name_of(self.draw.usual_dtype(sequence.0.width()))
    }

    fn part(&self, first: usize, end: usize) -> Self {
        Self { factors: self.factors, ..Self::of(self.draw.part(first..end)) }
    }

    /// Turns normals into paths, in place.
    fn build(&self, points: &Bound<PyAny>) -> Result {
        match PyBuffer::<f32>::get(points) {
            Ok(singles) => self.build_in(points.py(), &singles),
            Err(_) => self.build_in(points.py(), &PyBuffer::<f64>::get(points)?),
        }
    }
}

/// Calls `make` with a matrix's rows, without the GIL.
fn with_rows<T: Send>(
    py: Python,
    matrix: &PyBuffer<f64>,
    make: impl Send + FnOnce(&[&[f64]]) -> quasirand::Result<T>,
) -> Result<T> {
    let (entries, columns) = (matrix.to_vec(py)?, matrix.shape()[1]);
    let rows =
        Vec::from_iter((0..matrix.shape()[0]).map(|row| &entries[row * columns..][..columns]));
    detach(py, || make(&rows))
}

/// What `make` gave for `key`, while the library's cache has room for its `bytes`.
#[pyfunction]
pub fn remembered(key: &Bound<PyBytes>, bytes: usize, make: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
    let object = quasirand::cached(key.as_bytes(), || {
        make.call0().map(|made| (Arc::new(made.unbind()), bytes))
    })?;
    Ok(object.clone_ref(key.py()))
}
