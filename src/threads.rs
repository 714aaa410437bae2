//! Work shared among threads that live only for one call, so a forked child inherits no pool.

use std::{panic, sync::Mutex, thread};

use crate::{error::Result, lock::lock};

/// Runs `work` on every task, on up to `threads` threads with the caller's among them. The
/// caller's calls `go_on` after each of its tasks, and an error from that ends the job.
pub fn for_each<T>(
    threads: usize,
    tasks: impl Iterator<Item = T> + Send,
    go_on: impl Fn() -> Result<()>,
    work: impl Fn(T) + Sync,
) -> Result<()> {
    let tasks = Mutex::new(Some(tasks));
    let next = || lock(&tasks).as_mut()?.next();
    thread::scope(|scope| {
        // A thread that the system refuses leaves its share to the others.
        let drain = || std::iter::from_fn(next).for_each(&work);
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, drain).ok();
        let helpers: Vec<_> = (1..threads).map_while(spawn).collect();
        let outcome = std::iter::from_fn(next).try_for_each(|task| {
            work(task);
            go_on()
        });
        *lock(&tasks) = None;
        for helper in helpers {
            helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        }
        outcome
    })
}
