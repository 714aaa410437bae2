//! Python's quantile functions, as the core calls them.

use std::cell::Cell;

use pyo3::{exceptions::PyException, prelude::*, types::PyBytes};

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

/// After work that did without a table which it could not build. An exception such as Ctrl-C still counts.
pub fn forget_failure() -> PyResult<()> {
    let Some(raised) = RAISED.take() else { return Ok(()) };
    Python::attach(|py| if raised.is_instance_of::<PyException>(py) { Ok(()) } else { Err(raised) })
}

type Quantiles = Box<dyn Fn(&[f64]) -> Result<Vec<f64>, String> + Send + Sync>;

/// `function` takes the bytes of an array of float64, and returns those of another.
pub fn batched(function: Py<PyAny>) -> Quantiles {
    Box::new(move |probabilities| {
        Python::attach(|py| {
            let call = || {
                let values =
                    function.call1(py, (PyBytes::new(py, bytemuck::cast_slice(probabilities)),))?;
                Ok(bytemuck::pod_collect_to_vec(values.extract::<&[u8]>(py)?))
            };
            call().map_err(|raised: PyErr| {
                let cause = raised.to_string();
                RAISED.set(Some(raised));
                cause
            })
        })
    })
}
