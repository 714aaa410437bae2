//! Paths on the CPU, a tile of points at a time.
//!
//! A tile has a row for each value of a point, and stays in cache while the plan runs on it. In
//! dimension-major order those rows are parts of the output's own. In point-major order they are
//! a buffer, which is then transposed into the output.

use bytemuck::cast_slice_mut;

use super::{
    cores::{Cpu, VALUES_PER_THREAD},
    mapper::Mapper,
    walk::RowWalker,
};
use crate::{
    backend::interface::Job,
    combine::plan::Plan,
    element::{Dtype, Real},
    error::Result,
    interrupt,
    simd::transpose::{LINE_BYTES, transpose},
    sink::request::{Layout, Request},
    threads,
    words::table::Table,
};

/// Each row starts with a seek, which a long row repays.
const MOST_POINTS: usize = 1024;
/// One vector of f32.
const LEAST_POINTS: usize = 16;
/// Half of a usual L2 cache, for the rows that a tile comes back to.
const TILE_BYTES: usize = 512 << 10;
/// The most that all threads' buffers take together. Very long paths get fewer threads.
const BUFFERS_BYTES: usize = 32 << 20;

pub fn fill(cpu: Cpu, table: &Table, plan: &Plan, job: Job, out: &mut [u8]) -> Result<()> {
    let paths = Paths { cpu, table, plan, mapper: Mapper::new(cpu.level, job.map, job.format, 0) };
    match job.format.dtype {
        Dtype::F32 => paths.fill::<f32>(job.request, cast_slice_mut(out)),
        _ => paths.fill::<f64>(job.request, cast_slice_mut(out)),
    }
}

struct Paths<'a> {
    cpu: Cpu,
    table: &'a Table,
    plan: &'a Plan,
    mapper: Mapper<'a>,
}

impl Paths<'_> {
    fn fill<T: Real>(&self, request: &Request, mut out: &mut [T]) -> Result<()> {
        let (threads, values) = (self.cpu.threads_for(out.len()), self.plan.values());
        let points_for = |rows: usize| {
            1 << (TILE_BYTES / size_of::<T>() / rows).clamp(LEAST_POINTS, MOST_POINTS).ilog2()
        };
        if request.fastest_layout() == Layout::DimensionMajor {
            let mut rows: Vec<_> = out.chunks_exact_mut(request.points).collect();
            let tasks = aligned_runs(request, points_for(self.plan.factors)).map(|tile| {
                let parts = rows.iter_mut().filter_map(|row| row.split_off_mut(..tile.points));
                (parts.collect::<Vec<_>>(), tile)
            });
            return threads::for_each(threads, tasks, interrupt::check, |(mut rows, tile)| {
                self.fill_rows(&tile, &mut rows)
            });
        }
        // A task has many tiles, which share one buffer.
        let tile_points = points_for(values);
        let task_points = (VALUES_PER_THREAD / values).next_power_of_two().max(tile_points);
        let tasks = aligned_runs(request, task_points)
            .map_while(|run| Some((out.split_off_mut(..run.values())?, run)));
        let buffer_bytes = values * pitch::<T>(tile_points) * size_of::<T>();
        let threads = threads.min(BUFFERS_BYTES / buffer_bytes).max(1);
        threads::for_each(threads, tasks, interrupt::check, |(out, run)| {
            self.fill_points(&run, tile_points, out)
        })
    }

    fn fill_points<T: Real>(&self, request: &Request, tile_points: usize, mut out: &mut [T]) {
        let (values, line) = (self.plan.values(), LINE_BYTES / size_of::<T>());
        let pitch = pitch::<T>(tile_points.min(request.points));
        let mut buffer = bytemuck::zeroed_vec::<T>(values * pitch + line);
        let padding = buffer.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
        let buffer = &mut buffer[padding..][..values * pitch];
        for tile in aligned_runs(request, tile_points) {
            let rows = buffer.chunks_exact_mut(pitch).map(|row| &mut row[..tile.points]);
            self.fill_rows(&tile, &mut Vec::from_iter(rows));
            let (now, rest) = out.split_at_mut(tile.values());
            transpose(self.cpu.level, buffer, pitch, now);
            out = rest;
        }
    }

    fn fill_rows<T: Real>(&self, tile: &Request, rows: &mut [&mut [T]]) {
        let (mut walker, zeros) = (RowWalker::new(tile), bytemuck::zeroed_vec(tile.points));
        let normal = |dimension, row: &mut [T]| {
            walker.fill(self.table, dimension, tile, &self.mapper, cast_slice_mut(row));
        };
        self.cpu.level.run(
            #[inline(always)]
            || self.plan.combine(self.cpu.level, rows, &zeros, &mut Default::default(), normal),
        );
    }
}

/// The length of a buffer's row for this many points. It is an odd number of cache lines, so that a
/// column's rows do not all fall in one cache set.
fn pitch<T>(points: usize) -> usize {
    let line = LINE_BYTES / size_of::<T>();
    (points.div_ceil(line) | 1) * line
}

/// Cuts the request's points where their index is a multiple of `points`, a power of two. The
/// words of such a run come from one seek.
fn aligned_runs(request: &Request, points: usize) -> impl Iterator<Item = Request> + use<> {
    let mut rest = request.clone();
    std::iter::from_fn(move || {
        let length = rest.points.min(points - (rest.offset % points as u64) as usize);
        let run = Request { points: length, ..rest.clone() };
        rest.offset = rest.offset.wrapping_add(length as u64);
        rest.points -= length;
        (length > 0).then_some(run)
    })
}
