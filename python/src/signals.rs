//! Long native work that other Python threads run beside, and that Ctrl-C stops.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use pyo3::prelude::*;

use crate::Result;

/// How often long work takes the GIL, to let Python handle its signals.
const PERIOD: Duration = Duration::from_millis(100);

thread_local! {
    static LAST_LOOK: Cell<Option<Instant>> = const { Cell::new(None) };
    /// What a signal's handler raised, while the core's error makes its way back.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Runs `work` without the GIL. A signal that came during it raises here, and not in the caller's
/// next line, so a draw can still give its points back.
pub fn detach<T: Send>(
    py: Python,
    work: impl Send + FnOnce() -> quasirand::Result<T>,
) -> Result<T> {
    LAST_LOOK.set(None);
    let outcome = py.detach(|| quasirand::interruptibly(has_raised, work));
    RAISED.take().map_or_else(|| py.check_signals(), Err)?;
    let value = outcome?;
    crate::quantiles::forget_failure()?;
    Ok(value)
}

fn has_raised() -> bool {
    let now = Instant::now();
    let last_look = LAST_LOOK.get().unwrap_or(now);
    let is_due = now - last_look >= PERIOD && RAISED.with_borrow(Option::is_none);
    LAST_LOOK.set(Some(if is_due { now } else { last_look }));
    if is_due {
        RAISED.set(Python::attach(|py| py.check_signals()).err());
    }
    RAISED.with_borrow(Option::is_some)
}
