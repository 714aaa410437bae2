//! What a kernel's shape depends on, of the card that runs it.

use crate::runtime::vendor::Vendor;

/// A multiprocessor of Hopper's, which shapes are tuned for, has so many registers and so much shared
/// memory. The driver takes a kilobyte of that for each block.
const REGISTERS: usize = 1 << 16;
const SHARED_BYTES: usize = 228 << 10;
const DRIVERS_BYTES: usize = 1 << 10;

/// The blocks that such a multiprocessor holds, if each thread has so many `registers`.
pub fn resident_blocks(threads: usize, registers: usize, shared_bytes: usize) -> usize {
    (REGISTERS / (threads * registers)).min(SHARED_BYTES / (shared_bytes + DRIVERS_BYTES)).max(1)
}

/// The shared memory that each of so many `blocks` may take there.
pub fn share_of(blocks: usize) -> usize {
    (SHARED_BYTES - 4 * DRIVERS_BYTES) / blocks
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hardware {
    /// An AMD compute unit has 64 KiB of shared memory, which must serve several wavefronts.
    pub is_short_of_shared_memory: bool,
    /// Hopper gives one block up to 227 KiB, if a launch asks for that.
    pub has_much_shared_memory: bool,
    /// Whether its f64 tensor cores are known to give the bits of a chain of multiply-adds.
    pub has_exact_tensor_cores: bool,
}

impl Hardware {
    pub fn new(vendor: Vendor, architecture: &str) -> Self {
        Self {
            is_short_of_shared_memory: vendor == Vendor::Hip,
            has_much_shared_memory: architecture == "sm_90",
            has_exact_tensor_cores: architecture == "sm_90",
        }
    }

    /// The shared memory that a block may take, less some for padding between arrays. On AMD's cards, two
    /// blocks and four wavefronts then fit a compute unit.
    pub fn shared_bytes(self, threads: usize) -> usize {
        let most =
            if self.is_short_of_shared_memory { (256 * threads).min(32 << 10) } else { 48 << 10 };
        most - 256
    }
}
