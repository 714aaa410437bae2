//! Which part of a map's table a kernel copies to shared memory. See kernels/sink/staged.h.

use super::arguments::LookupSource;
use crate::{map::device_map::Lookup, runtime::api::Address};

/// Kernels copy this many bytes at a time, and no table's entry straddles more.
pub const COPY_BYTES: usize = 16;

/// What a kernel is specialised on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Staging {
    pub bytes: usize,
    pub is_whole: bool,
    /// Whether the entries have 64 bytes, which the kernel then spaces out.
    pub is_padded: bool,
}

impl Staging {
    /// At most `room` bytes of `lookup`. It is a power of two, so that tables of like size share a kernel.
    pub fn new(lookup: &Lookup, room: usize) -> Self {
        let bytes = lookup.bytes().next_power_of_two().max(COPY_BYTES);
        Self { bytes: bytes.min(room), is_whole: bytes <= room, is_padded: false }
    }

    /// `table` is the address of the lookup's copy, padded to whole `COPY_BYTES`.
    pub fn source(self, lookup: &Lookup, table: Address) -> LookupSource {
        let bytes = lookup.bytes().next_multiple_of(COPY_BYTES);
        let staged_bytes = self.bytes.min(bytes);
        let centred = lookup.busiest_byte.saturating_sub(staged_bytes / 2);
        let first_staged = centred.next_multiple_of(COPY_BYTES).min(bytes - staged_bytes);
        LookupSource { table, first_staged: first_staged as u32, staged_bytes: staged_bytes as u32 }
    }
}
