//! Host code that runs in a stream's order.

use std::ffi::c_void;

use super::{
    api::{Status, Stream},
    context::Context,
};
use crate::error::Result;

struct Work<F> {
    run: F,
    /// A graph runs it on every launch, so it is then never freed.
    is_in_graph: bool,
}

unsafe extern "C" fn run<F: Fn()>(work: *mut c_void) {
    let work = work.cast::<Work<F>>();
    // SAFETY: this is the box from `enqueue`, and outside a graph the driver calls back once.
    unsafe {
        ((*work).run)();
        if !(*work).is_in_graph {
            drop(Box::from_raw(work));
        }
    }
}

unsafe extern "C" fn run_as_callback<F: Fn()>(_: Stream, _: Status, work: *mut c_void) {
    // SAFETY: as for `run`.
    unsafe { run::<F>(work) }
}

/// Runs `work`, which neither panics nor calls the driver, once the stream has reached it.
pub fn enqueue<F: Fn() + Send + Sync + 'static>(
    context: &Context,
    stream: Stream,
    work: F,
) -> Result<()> {
    let _current = context.enter()?;
    let is_in_graph = context.is_capturing(stream)?;
    let work = Box::into_raw(Box::new(Work { run: work, is_in_graph }));
    // SAFETY: the stream's maker vouched for it, and the box lives until its last call.
    let queued = context.driver.call("queue host work", |api| unsafe {
        match api.launch_host_function {
            Some(launch) => launch(stream, run::<F>, work.cast()),
            // HIP 5.2 has only this older call, which no graph can capture.
            None => (api.stream_add_callback)(stream, run_as_callback::<F>, work.cast(), 0),
        }
    });
    // SAFETY: the driver refused it, so it is still ours.
    queued.inspect_err(|_| drop(unsafe { Box::from_raw(work) }))
}
