//! Distributions from text forms, from Python's quantile functions, and from lists of both.

use std::cell::Cell;

use pyo3::{exceptions::PyException, prelude::*, types::PyBytes};
use quasirand::OwnedDraw;

use crate::{Result, draw::Draw};

thread_local! {
    /// What a quantile function raised, while the core's error makes its way back.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Gives `error` the exception that caused it, if any. One such as Ctrl-C takes its place.
pub fn with_cause(error: PyErr) -> PyErr {
    let Some(raised) = RAISED.take() else { return error };
    Python::attach(|py| {
        if !raised.is_instance_of::<PyException>(py) {
            return raised;
        }
        error.set_cause(py, Some(raised));
        error
    })
}

type Quantiles = Box<dyn Fn(&[f64]) -> std::result::Result<Vec<f64>, String> + Send + Sync>;

/// `function` takes the bytes of an array of float64, and returns a list.
fn batched(function: Py<PyAny>) -> Quantiles {
    Box::new(move |probabilities| {
        let bytes: Vec<u8> = probabilities.iter().flat_map(|x| x.to_ne_bytes()).collect();
        Python::attach(|py| {
            let values = function.call1(py, (PyBytes::new(py, &bytes),));
            values.and_then(|values| values.extract(py)).map_err(|raised| {
                let cause = raised.to_string();
                RAISED.set(Some(raised));
                cause
            })
        })
    })
}

#[pyclass(frozen)]
pub struct Marginals(quasirand::Marginals);

#[pymethods]
impl Marginals {
    #[new]
    fn new(text: &str) -> Result<Self> {
        Ok(Self(text.parse()?))
    }

    #[staticmethod]
    fn tabulated(
        lower: Py<PyAny>,
        upper: Option<Py<PyAny>>,
        support: [f64; 2],
        is_smooth: bool,
    ) -> Result<Self> {
        Ok(Self(quasirand::Marginals::from_batches(
            batched(lower),
            upper.map(batched),
            support,
            is_smooth,
        )?))
    }

    #[staticmethod]
    fn each(items: Vec<PyRef<Self>>) -> Result<Self> {
        Ok(Self(quasirand::Marginals::list(items.iter().map(|item| item.0.clone()))?))
    }

    #[getter]
    fn dimensions(&self) -> Option<usize> {
        self.0.dimensions()
    }

    /// The text form of some dimensions of a list that has no user's function.
    fn text_of(&self, first: usize, end: usize) -> String {
        self.0.part(first..end).to_string()
    }

    fn draw(&self) -> Draw {
        Draw(OwnedDraw::Marginals(self.0.clone()))
    }
}
