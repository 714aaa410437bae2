//! Keeps memory alive until the launches that use it have run.
//!
//! An event follows each launch on its stream, and holds the launch's memory until it has been
//! reached. The default stream needs fewer: unlike a caller's stream it is never destroyed, so
//! one event there, after a later launch, serves for all before it.

use std::sync::{Arc, Mutex, atomic::Ordering::SeqCst};

use super::{
    api::{EVENT_DISABLE_TIMING, Handle, NOT_READY, Stream},
    context::Context,
    memory::Allocation,
};
use crate::{error::Result, lock::lock};

/// Events are asked about after this many new ones.
const POLL_INTERVAL: usize = 32;
/// The default stream gets an event once its launches hold this many allocations, or bytes.
const UNMARKED_ALLOCATIONS: usize = 32;
const UNMARKED_BYTES: usize = 32 << 20;

/// A point in a stream, and the memory that the work before it uses.
struct Marker {
    context: Arc<Context>,
    event: Handle,
    memory: Vec<Arc<Allocation>>,
}

impl Marker {
    fn record(
        context: &Arc<Context>,
        stream: Stream,
        memory: Vec<Arc<Allocation>>,
    ) -> Result<Self> {
        let (driver, mut event) = (context.driver, 0);
        // SAFETY: the pointer outlives the call, and the stream's maker vouched for it.
        let recorded = unsafe {
            driver
                .call("create an event", |api| (api.event_create)(&mut event, EVENT_DISABLE_TIMING))
                .and_then(|()| {
                    driver.call("record an event", |api| (api.event_record)(event, stream))
                })
        };
        if let Err(failure) = recorded {
            // Nothing will tell when the launch has run.
            memory.iter().for_each(|allocation| _ = allocation.lend());
            return Err(failure);
        }
        Ok(Self { context: context.clone(), event, memory })
    }

    /// Any other failure than "not ready" means that the work will never run.
    fn is_reached(&self) -> bool {
        // SAFETY: the event is ours.
        self.context.driver.attempt(|api| unsafe { (api.event_query)(self.event) })
            != Err(NOT_READY)
    }

    fn holds(&self, allocation: &Arc<Allocation>) -> bool {
        self.memory.iter().any(|held| Arc::ptr_eq(held, allocation))
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // A context that is lost has taken its events with it.
        if let Ok(_current) = self.context.enter() {
            // SAFETY: the event is ours, and is not used again.
            let _ = self.context.driver.attempt(|api| unsafe { (api.event_destroy)(self.event) });
        }
    }
}

#[derive(Default)]
struct Launches {
    markers: Vec<Arc<Marker>>,
    markers_since_poll: usize,
    /// What launches on the default stream have used since its last marker.
    unmarked: Vec<Arc<Allocation>>,
}

/// The launches of one context that may not have run yet. Its methods need that to be current.
pub struct InFlight {
    context: Arc<Context>,
    launches: Mutex<Launches>,
}

impl InFlight {
    pub fn new(context: &Arc<Context>) -> Self {
        Self { context: context.clone(), launches: Mutex::default() }
    }

    /// Holds `tables` for the work just queued on `stream`.
    pub fn hold_tables(&self, stream: Stream, tables: &[&Arc<Allocation>]) -> Result<()> {
        if stream != Stream::DEFAULT {
            return self.hold(stream, tables.iter().copied().cloned().collect());
        }
        // Most launches use the tables of the last, and so need not take the lock.
        if tables.iter().all(|table| table.is_unmarked.load(SeqCst)) {
            return Ok(());
        }
        let mut launches = lock(&self.launches);
        let unmarked = &mut launches.unmarked;
        let count = unmarked.len();
        for &table in tables {
            if !table.is_unmarked.swap(true, SeqCst) {
                unmarked.push(table.clone());
            }
        }
        let earlier_bytes = || unmarked[..count].iter().map(|held| held.bytes()).sum::<usize>();
        if unmarked.len() == count
            || count < UNMARKED_ALLOCATIONS && earlier_bytes() < UNMARKED_BYTES
        {
            return Ok(());
        }
        let memory = std::mem::take(unmarked);
        // This comes before the marker, which therefore follows every launch that saw a flag set.
        memory.iter().for_each(|table| table.is_unmarked.store(false, SeqCst));
        drop(launches);
        self.hold(stream, memory)
    }

    /// Holds `memory` for the work just queued on `stream`, with an event of its own.
    pub fn hold(&self, stream: Stream, memory: Vec<Arc<Allocation>>) -> Result<()> {
        let marker = Arc::new(Marker::record(&self.context, stream, memory)?);
        let mut launches = lock(&self.launches);
        launches.markers.push(marker);
        launches.markers_since_poll += 1;
        let is_due = launches.markers_since_poll >= POLL_INTERVAL;
        drop(launches);
        if is_due { self.release_finished() } else { Ok(()) }
    }

    /// Lets go of the memory of the launches that have run.
    pub fn release_finished(&self) -> Result<()> {
        if lock(&self.launches).markers.is_empty() {
            return Ok(());
        }
        let _current = self.context.enter()?.relaxed()?;
        let mut launches = lock(&self.launches);
        launches.markers_since_poll = 0;
        // Work mostly ends in the order of its launches, so a long queue need not be asked through.
        let mut unreached = 0;
        let finished: Vec<_> = (launches.markers)
            .extract_if(.., |marker| {
                let is_reached = unreached < POLL_INTERVAL && marker.is_reached();
                unreached += usize::from(!is_reached);
                is_reached
            })
            .collect();
        // Freeing may take long, so it happens without the lock.
        drop(launches);
        drop(finished);
        Ok(())
    }

    /// Waits for the launches that `hold` was given `allocation` for.
    pub fn wait_for(&self, allocation: &Arc<Allocation>) -> Result<()> {
        let mut markers = lock(&self.launches).markers.clone();
        markers.retain(|marker| marker.holds(allocation));
        markers.iter().try_for_each(|marker| {
            // SAFETY: the event is ours, and lives while we hold its marker.
            self.context
                .driver
                .call("finish the fill", |api| unsafe { (api.event_synchronize)(marker.event) })
        })
    }

    /// Waits for the launches that hold the last reference to some memory, and frees that.
    pub fn wait_for_dropped(&self) -> Result<()> {
        let markers = lock(&self.launches).markers.clone();
        let mut held: Vec<_> = markers.iter().flat_map(|marker| &marker.memory).collect();
        held.sort_by_key(|&allocation| Arc::as_ptr(allocation));
        for references in held.chunk_by(|&a, &b| Arc::ptr_eq(a, b)) {
            if Arc::strong_count(references[0]) == references.len() {
                self.wait_for(references[0])?;
            }
        }
        drop(markers);
        self.release_finished()
    }
}
