//! Makes chunks on several threads while one consumes them in order.

use std::{sync::mpsc, thread};

use crate::Result;

/// Worker `k` makes every `workers`-th chunk from `k`, and owns two buffers: one to fill while
/// the other is consumed. The first error stops everything.
pub fn run<C: Default + Send, W: FnMut(usize, &mut C) -> Result>(
    workers: usize,
    chunks: usize,
    worker: impl Fn() -> W + Sync,
    mut consume: impl FnMut(&C) -> Result,
) -> Result {
    thread::scope(|scope| {
        let mut lines = Vec::new();
        for first in 0..chunks.min(workers) {
            let ((send_full, full), (send_empty, empty)) = (mpsc::channel(), mpsc::channel());
            let worker = &worker;
            let work = move || {
                let (mut make, buffers) =
                    (worker(), [C::default(), C::default()].into_iter().chain(empty));
                for (number, mut chunk) in (first..chunks).step_by(workers).zip(buffers) {
                    // A consumer that has gone also ends `empty`.
                    let _ = send_full.send(make(number, &mut chunk).map(|()| chunk));
                }
            };
            let spawned = thread::Builder::new().spawn_scoped(scope, work);
            spawned.map_err(|cause| format!("cannot start a thread: {cause}; lower --threads"))?;
            lines.push((full, send_empty));
        }
        for (_, (full, send_empty)) in (0..chunks).zip(lines.iter().cycle()) {
            let chunk = full.recv()??;
            consume(&chunk)?;
            // A worker that is done wants no more buffers.
            let _ = send_empty.send(chunk);
        }
        Ok(())
    })
}
