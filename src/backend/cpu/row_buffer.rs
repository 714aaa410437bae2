//! Rows of values that stay in the cache, on their way to point-major order.

use bytemuck::Pod;

use crate::{simd::transpose::LINE_BYTES, sink::request::Request};

/// Each row starts on a cache line.
pub struct RowBuffer<T> {
    memory: Vec<T>,
    rows: usize,
    pitch: usize,
}

impl<T: Pod> RowBuffer<T> {
    pub fn new(rows: usize, points: usize) -> Self {
        let pitch = pitch::<T>(points);
        Self {
            memory: bytemuck::zeroed_vec(rows * pitch + LINE_BYTES / size_of::<T>()),
            rows,
            pitch,
        }
    }

    /// All of them, and their pitch.
    pub fn rows(&mut self) -> (&mut [T], usize) {
        let padding = self.memory.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
        (&mut self.memory[padding..][..self.rows * self.pitch], self.pitch)
    }
}

/// The length of a row for this many points. It is an odd number of cache lines, so that a
/// column's rows do not all fall in one cache set.
pub fn pitch<T>(points: usize) -> usize {
    let line = LINE_BYTES / size_of::<T>();
    (points.div_ceil(line) | 1) * line
}

/// Cuts the request's points where their index is a multiple of `points`, a power of two. The
/// words of such a run come from one seek.
pub fn aligned_runs(request: &Request, points: usize) -> impl Iterator<Item = Request> + use<> {
    let mut rest = request.clone();
    std::iter::from_fn(move || {
        let length = rest.points.min(points - (rest.offset % points as u64) as usize);
        let run = Request { points: length, ..rest.clone() };
        rest.offset = rest.offset.wrapping_add(length as u64);
        rest.points -= length;
        (length > 0).then_some(run)
    })
}
