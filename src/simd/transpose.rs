//! Transposes a matrix, in squares of a vector a side.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::{dispatch, prelude::*, u32x8, u32x16, u64x8};

use super::{level::Level, line::LINE_BYTES};

/// Writes the first columns of `rows` as the rows of `out`, until that is full. A pitch is the distance
/// from a row to the next.
pub fn transpose<T: Pod>(level: Level, rows: &[T], pitch: usize, out: &mut [T], out_pitch: usize) {
    let pitches = [pitch, out_pitch];
    match size_of::<T>() {
        // With narrower registers, a square of lines would not stay in them.
        4 if !level.has_line_registers() => {
            let (rows, out) = (cast_slice(rows), cast_slice_mut(out));
            dispatch!(level.explicit(), simd => squares::<_, u32x8<_>, 8>(simd, level, rows, pitches, out));
        }
        4 => {
            let (rows, out) = (cast_slice(rows), cast_slice_mut(out));
            dispatch!(level.explicit(), simd => squares::<_, u32x16<_>, 16>(simd, level, rows, pitches, out));
        }
        8 => {
            let (rows, out) = (cast_slice(rows), cast_slice_mut(out));
            dispatch!(level.explicit(), simd => squares::<_, u64x8<_>, 8>(simd, level, rows, pitches, out));
        }
        _ => one_by_one(rows, rows.len() / pitch, pitches, out),
    }
}

#[inline(always)]
fn one_by_one<T: Copy>(rows: &[T], height: usize, [pitch, out_pitch]: [usize; 2], out: &mut [T]) {
    for (column, out) in out.chunks_mut(out_pitch).enumerate() {
        for (row, value) in out[..height].iter_mut().enumerate() {
            *value = rows[row * pitch + column];
        }
    }
}

#[inline(always)]
fn squares<S: Simd, V: SimdBase<S>, const SIDE: usize>(
    simd: S,
    level: Level,
    rows: &[V::Element],
    pitches @ [pitch, out_pitch]: [usize; 2],
    out: &mut [V::Element],
) {
    let height = rows.len() / pitch;
    // A store across two cache lines costs as much as two, which one more square can avoid.
    let can_align = level.has_line_registers() && out_pitch.is_multiple_of(SIDE);
    let lead = if can_align && height >= 4 * SIDE {
        out.as_ptr().addr() % LINE_BYTES / size_of::<V::Element>()
    } else {
        0
    };
    for (number, out) in out.chunks_mut(SIDE * out_pitch).enumerate() {
        let columns = &rows[number * SIDE..];
        if height < SIDE || out.len() <= (SIDE - 1) * out_pitch {
            one_by_one(columns, height, pitches, out);
            continue;
        }
        for first in (0..height + lead).step_by(SIDE) {
            // The first and the last square overlap their neighbours, and so are whole.
            let first = first.saturating_sub(lead).min(height - SIDE);
            let mut square = [V::from_slice(simd, &columns[..SIDE]); SIDE];
            for (k, line) in square.iter_mut().enumerate() {
                *line = V::from_slice(simd, &columns[(first + k) * pitch..][..SIDE]);
            }
            // Each round moves one bit of a value's row number into its column number.
            for _ in 0..SIDE.ilog2() {
                let before = square;
                for k in 0..SIDE / 2 {
                    (square[2 * k], square[2 * k + 1]) = before[k].interleave(before[k + SIDE / 2]);
                }
            }
            for (k, line) in square.iter().enumerate() {
                line.store_slice(&mut out[k * out_pitch + first..][..SIDE]);
            }
        }
    }
}
