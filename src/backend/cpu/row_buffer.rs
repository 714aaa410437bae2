//! Rows of values that stay in the cache, on their way to point-major order.

use crate::simd::line::{LINE_BYTES, Line};

/// Memory for `rows` of `pitch` values, so that each starts on a cache line.
pub fn row_buffer<T>(rows: usize, pitch: usize) -> Vec<Line> {
    bytemuck::zeroed_vec(rows * pitch * size_of::<T>() / LINE_BYTES)
}

/// The length of a row for this many points. It is an odd number of cache lines, so that a
/// column's rows do not all fall in one cache set.
pub fn pitch<T>(points: usize) -> usize {
    let line = LINE_BYTES / size_of::<T>();
    (points.div_ceil(line) | 1) * line
}
