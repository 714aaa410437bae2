//! Stores that bypass the cache. An ordinary store first reads the line that it overwrites, which
//! wastes half of memory's bandwidth on an output too large to stay cached.

use bytemuck::{Pod, Zeroable, cast_slice_mut};

use super::{level::Level, line::Line};

/// Outputs from this size on are streamed.
pub const LARGE_BYTES: usize =
    if cfg!(target_arch = "x86_64") { 32 << 20 } else { isize::MAX as usize };

/// Fills `out`, whose values take 4 or 8 bytes, a cache line at a time. `fill` gets the index of
/// a line's first value, and registers to write it to.
#[inline(always)]
pub fn write<T: Pod>(level: Level, out: &mut [T], fill: impl Fn(usize, &mut [T])) {
    let (head, lines, tail) = bytemuck::pod_align_to_mut::<T, Line>(out);
    let lanes = size_of::<Line>() / size_of::<T>();
    let (first, end) = (head.len(), head.len() + lines.len() * lanes);
    let line_at = |index: usize, count: usize| {
        let mut line = Line::zeroed();
        fill(index, &mut cast_slice_mut(&mut line.0)[..count]);
        line
    };
    // Part lines are streamed too, and meet their other parts on the way to memory.
    store_words(&line_at(0, first), cast_slice_mut(head));
    for (number, out) in lines.iter_mut().enumerate() {
        write_line(
            level,
            out,
            #[inline(always)]
            |out| fill(first + number * lanes, out),
        );
    }
    store_words(&line_at(end, tail.len()), cast_slice_mut(tail));
}

#[inline(always)]
pub fn write_line<T: Pod>(level: Level, out: &mut Line, fill: impl FnOnce(&mut [T])) {
    let mut line = Line::zeroed();
    fill(cast_slice_mut(&mut line.0));
    store_line(level, line, out);
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::x86_64::*;

    use super::{Level, Line};

    #[inline(always)]
    pub(super) fn store_line(level: Level, line: Line, out: &mut Line) {
        let out = std::ptr::from_mut(out);
        // SAFETY: a level proves its instructions, the parts are aligned and within `out`, and
        // nothing touches them again before `finish`.
        unsafe {
            if let Level::Avx512(_) = level {
                _mm512_stream_si512(out.cast(), std::mem::transmute::<Line, __m512i>(line));
            } else {
                for (part, vector) in
                    bytemuck::cast::<_, [__m128i; 4]>(line).into_iter().enumerate()
                {
                    _mm_stream_si128(out.cast::<__m128i>().add(part), vector);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn store_words(line: &Line, out: &mut [i32]) {
        for (out, &word) in out.iter_mut().zip(&line.0) {
            // SAFETY: it is a reference, which nothing touches again before `finish`.
            unsafe { _mm_stream_si32(out, word as i32) };
        }
    }

    /// Orders this thread's streamed stores before whatever it does next.
    pub fn finish() {
        // SAFETY: every x86-64 processor has SSE.
        unsafe { _mm_sfence() };
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod arch {
    use super::{Level, Line};

    pub(super) fn store_line(_: Level, line: Line, out: &mut Line) {
        *out = line;
    }

    pub(super) fn store_words(line: &Line, out: &mut [u32]) {
        out.copy_from_slice(&line.0[..out.len()]);
    }

    pub fn finish() {}
}

pub use arch::finish;
use arch::{store_line, store_words};
