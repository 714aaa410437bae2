//! Device memory, freed with no wait for anyone's work.
//!
//! The drivers' plain `free` waits for the whole context. So an [`Allocation`] is shared, every
//! launch holds those that it uses until it has run (see `in_flight`), and the last owner frees
//! it in the order of a stream that is always empty.
//!
//! That is not enough for memory whose address we have lent out, since kernels that we know
//! nothing of may still read it. It goes into quarantine, until the user waits for the context.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use super::{
    api::{Address, OUT_OF_MEMORY, Stream},
    context::{Context, new_stream},
    vendor::Vendor,
};
use crate::{error::Result, lock::lock};

/// Once the quarantine holds this much, it is emptied even though that waits.
const QUARANTINE_BYTES: usize = 256 << 20;
/// The drivers round every allocation up to about this.
const LEAST_BYTES: usize = 512;
/// The last few small blocks are kept for reuse. Each new seed needs a table of the last one's size,
/// and CUDA takes 9 ms to set up for its first free in a stream's order.
const SPARES: usize = 8;
const MOST_SPARE_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
pub struct Block {
    address: Address,
    bytes: usize,
    can_free_async: bool,
}

/// The memory of one context. Its methods need that to be current, in the relaxed capture mode.
pub struct Heap {
    context: Arc<Context>,
    /// Nothing but allocations and frees is ever queued here.
    idle_stream: Mutex<Option<Stream>>,
    /// The oldest first.
    spares: Mutex<Vec<Block>>,
    quarantine: Mutex<Vec<Block>>,
}

impl Heap {
    pub fn new(context: &Arc<Context>) -> Self {
        let (idle_stream, spares, quarantine) = Default::default();
        Self { context: context.clone(), idle_stream, spares, quarantine }
    }

    /// Creating it would add a tenth to a first call, and on CUDA a few small draws never need it.
    fn idle_stream(&self) -> Result<Stream> {
        let mut stream = lock(&self.idle_stream);
        match *stream {
            Some(stream) => Ok(stream),
            None => Ok(*stream.insert(new_stream(self.context.driver)?)),
        }
    }

    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Arc<Allocation>> {
        let bytes = bytes.max(1);
        let spare = lock(&self.spares).extract_if(.., |spare| spare.bytes == bytes).next();
        let block = spare.map_or_else(|| self.new_block(bytes), Ok)?;
        let (is_lent, is_in_graph, is_unmarked) = Default::default();
        Ok(Arc::new(Allocation { heap: self.clone(), block, is_lent, is_in_graph, is_unmarked }))
    }

    /// CUDA frees any memory in a stream's order, but HIP only what came from a pool.
    fn new_block(&self, bytes: usize) -> Result<Block> {
        let driver = self.context.driver;
        let has_pools = self.context.has_memory_pools && driver.api.free_async.is_some();
        let needs_pool = driver.vendor == Vendor::Hip;
        let action = format_args!("allocate {bytes} bytes");
        // Its free will need the stream, and by then the card may be too full to create one.
        if bytes > MOST_SPARE_BYTES {
            self.idle_stream()?;
        }
        let mut address = 0;
        if let Some(allocate) = driver.api.allocate_async.filter(|_| has_pools && needs_pool) {
            let stream = self.idle_stream()?;
            // SAFETY: the stream is ours, and the pointer outlives the call.
            match driver.attempt(|_| unsafe { allocate(&mut address, bytes, stream) }) {
                Ok(()) => {
                    self.context.wait_for(stream)?;
                    return Ok(Block { address, bytes, can_free_async: true });
                }
                Err(OUT_OF_MEMORY) => return Err(driver.error(OUT_OF_MEMORY, action)),
                // HIP refuses its pools while a blocking stream is being captured.
                Err(_) => {}
            }
        }
        // SAFETY: the pointer outlives the call.
        driver.call(action, |api| unsafe { (api.allocate)(&mut address, bytes) })?;
        Ok(Block { address, bytes, can_free_async: has_pools && !needs_pool })
    }

    /// Takes back a block that no work uses.
    fn release(&self, block: Block) {
        let surplus = if block.bytes > MOST_SPARE_BYTES {
            Some(block)
        } else {
            let mut spares = lock(&self.spares);
            spares.push(block);
            (spares.len() > SPARES).then(|| spares.remove(0))
        };
        surplus.into_iter().for_each(|block| self.free(block));
    }

    pub fn free_spares(&self) {
        let spares = std::mem::take(&mut *lock(&self.spares));
        spares.into_iter().for_each(|block| self.free(block));
    }

    fn free(&self, block: Block) {
        if !self.free_at_once(block) {
            self.quarantine(block);
        }
    }

    /// Tells whether the block could be freed with no wait.
    fn free_at_once(&self, block: Block) -> bool {
        let driver = self.context.driver;
        let Some(free) = driver.api.free_async.filter(|_| block.can_free_async) else {
            return false;
        };
        let Ok(stream) = self.idle_stream() else { return false };
        // SAFETY: the block is ours, and nothing uses it.
        let freed = driver.attempt(|_| unsafe { free(block.address, stream) });
        // Others can allocate the memory only once the stream has been waited for.
        let _ = self.context.wait_for(stream);
        freed.is_ok()
    }

    fn quarantine(&self, block: Block) {
        let mut blocks = lock(&self.quarantine);
        blocks.push(block);
        let bytes: usize = blocks.iter().map(|block| block.bytes.max(LEAST_BYTES)).sum();
        drop(blocks);
        if bytes >= QUARANTINE_BYTES {
            self.free_after_wait(self.take_quarantine());
        }
    }

    pub fn take_quarantine(&self) -> Vec<Block> {
        std::mem::take(&mut lock(&self.quarantine))
    }

    /// Frees blocks once everything queued in the context has run. Unlike a wait for the context,
    /// the wait inside the driver's `free` ends no capture.
    pub fn free_after_wait(&self, blocks: Vec<Block>) {
        for block in blocks {
            // SAFETY: the block has no owner left. This fails only if the context is lost.
            let _ = self.context.driver.attempt(|api| unsafe { (api.free)(block.address) });
        }
    }
}

/// Device memory, which is freed when its last owner drops it.
pub struct Allocation {
    heap: Arc<Heap>,
    block: Block,
    is_lent: AtomicBool,
    is_in_graph: AtomicBool,
    /// Whether `in_flight` holds it for the default stream's next marker.
    pub(super) is_unmarked: AtomicBool,
}

impl Allocation {
    /// For launches that hold this allocation until they have run.
    pub fn address(&self) -> Address {
        self.block.address
    }

    pub(crate) fn bytes(&self) -> usize {
        self.block.bytes
    }

    /// The address, for work that we cannot follow.
    pub fn lend(&self) -> Address {
        self.is_lent.store(true, Relaxed);
        self.block.address
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.is_lent.load(Relaxed)
    }

    /// A graph can be launched at any later time, so its tables last as long as the context.
    pub fn keep_for_graph(&self) {
        self.is_in_graph.store(true, Relaxed);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if *self.is_in_graph.get_mut() {
            return;
        }
        // A context that is lost has taken the memory with it.
        let Ok(_current) = self.heap.context.enter().and_then(|current| current.relaxed()) else {
            return;
        };
        if self.is_lent() {
            self.heap.quarantine(self.block)
        } else {
            self.heap.release(self.block)
        }
    }
}
