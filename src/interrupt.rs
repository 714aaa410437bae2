//! Lets a front end stop long work, as Python does for Ctrl-C.

use std::cell::Cell;

use crate::error::{Error, ErrorKind, Result};

thread_local! {
    static SHOULD_STOP: Cell<Option<fn() -> bool>> = const { Cell::new(None) };
}

/// Runs `work`. Between the pieces of any long job that it starts, this thread asks `should_stop`,
/// which stays true once it has been.
#[doc(hidden)]
pub fn interruptibly<R>(should_stop: fn() -> bool, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<fn() -> bool>);

    impl Drop for Restore {
        fn drop(&mut self) {
            SHOULD_STOP.set(self.0);
        }
    }

    let _outer = Restore(SHOULD_STOP.replace(Some(should_stop)));
    work()
}

/// Call it between the pieces of a long job.
pub fn check() -> Result<()> {
    stop_if(SHOULD_STOP.get().is_some_and(|should_stop| should_stop()))
}

pub fn stop_if(should_stop: bool) -> Result<()> {
    match should_stop {
        true => Err(Error::new(ErrorKind::Interrupted, "the work was interrupted")),
        false => Ok(()),
    }
}
