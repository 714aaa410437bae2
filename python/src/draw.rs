//! What a draw writes, and in which type.

use pyo3::{exceptions::PyTypeError, prelude::*};
use quasirand::{Brownian, Construction, Distribution, Dtype, MultivariateNormal, OwnedDraw};

use crate::{Result, Sequence, choose, signals::detach};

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

/// A distribution, or Brownian paths.
#[pyclass(frozen)]
pub struct Draw(pub OwnedDraw);

impl Draw {
    /// The type with NumPy's `name`. To ask for real values as `int` is a TypeError.
    pub(crate) fn dtype_named(&self, name: &str) -> Result<Dtype> {
        let dtype = choose("dtype", name, &DTYPES)?;
        if name.starts_with('i') && !self.0.draw().is_discrete(0) {
            let bits = 8 * dtype.size();
            let cause =
                format!("these values are not whole numbers, so int{bits} cannot hold them");
            return Err(PyTypeError::new_err(cause).into());
        }
        Ok(dtype)
    }
}

#[pymethods]
impl Draw {
    #[new]
    fn new(name: &str, first: f64, second: f64) -> Result<Self> {
        let distributions = [
            ("raw", Distribution::Raw),
            ("uniform", Distribution::Uniform),
            ("uniform_open", Distribution::UniformOpen),
            ("normal", Distribution::Normal { mean: first, stddev: second }),
            ("log_normal", Distribution::LogNormal { mean: first, stddev: second }),
            ("poisson", Distribution::Poisson { lambda: first }),
        ];
        Ok(Self(OwnedDraw::Values(choose("distribution", name, &distributions)?)))
    }

    /// Whether it is made of normal quantiles, of which the origin's are extreme.
    #[getter]
    fn is_gaussian(&self) -> bool {
        self.0.draw().is_gaussian()
    }

    /// The type of its values when none is asked for.
    fn usual_dtype(&self, sequence: &Sequence) -> Option<&'static str> {
        name_of(self.0.draw().usual_dtype(sequence.0.width()))
    }

    #[staticmethod]
    fn brownian(
        py: Python,
        times: Vec<f64>,
        factors: usize,
        construction: &str,
        covariance: Option<Vec<Vec<f64>>>,
        increments: bool,
    ) -> Result<Self> {
        let constructions = [
            ("bridge", Construction::Bridge),
            ("steps", Construction::Steps),
            ("pca", Construction::Pca),
        ];
        let construction = choose("construction", construction, &constructions)?;
        let levels = detach(py, || match covariance {
            None => Brownian::new(&times, factors, construction),
            Some(covariance) => Brownian::with_covariance(&times, &covariance, construction),
        })?;
        Ok(Self(OwnedDraw::Paths(if increments { levels.increments() } else { levels })))
    }

    #[staticmethod]
    fn multivariate_normal(py: Python, mean: Vec<f64>, covariance: Vec<Vec<f64>>) -> Result<Self> {
        Ok(Self(OwnedDraw::Correlated(detach(py, || MultivariateNormal::new(&mean, &covariance))?)))
    }
}
