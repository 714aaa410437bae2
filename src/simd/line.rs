//! The processor's cache line.

pub const LINE_BYTES: usize = 64;

/// Values that are cast from a `Vec` of these start on a cache line.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [u32; LINE_BYTES / 4]);
