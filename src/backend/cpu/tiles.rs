//! Draws whose values are made together, a tile of points at a time: paths, correlated normals,
//! copulas, lists that hold those, and anything that is tilted.
//!
//! A tile has a row for each value of a point, and stays in cache while the plans run on it. In
//! dimension-major order those rows are parts of the output's own. In point-major order they are
//! a buffer, which is then transposed into the output.

use bytemuck::cast_slice_mut;

use super::{
    cores::{Cpu, VALUES_PER_THREAD},
    mapper::Mapper,
    row_buffer::{pitch, row_buffer},
    walk::{self, RowWalker},
};
use crate::{
    backend::interface::{Job, Tilted},
    combine::{joint, product::Scratch},
    distributions::normal::Normal,
    element::{Dtype, Real},
    error::Result,
    interrupt,
    map::{format::Format, interface::Map, of_normals::of_normals},
    simd::{level::Level, transpose::transpose},
    sink::request::{Layout, Request},
    threads,
    words::table::Table,
};

/// Each row starts with a seek, which a long row repays.
const MOST_POINTS: usize = 1024;
/// One vector of f32.
const LEAST_POINTS: usize = 16;
/// Most of a usual L2 cache, for the rows that a tile comes back to.
const TILE_BYTES: usize = 768 << 10;
/// The most that all threads' buffers take together. Very long paths get fewer threads.
const BUFFERS_BYTES: usize = 32 << 20;

pub fn fill(
    cpu: Cpu,
    table: &Table,
    job: Job,
    tilted: Option<Tilted>,
    out: &mut [u8],
) -> Result<()> {
    let tiles = Tiles { cpu, table, job, tilted };
    match job.format.dtype {
        Dtype::F32 => tiles.fill::<f32>(job.request, cast_slice_mut(out)),
        _ => tiles.fill::<f64>(job.request, cast_slice_mut(out)),
    }
}

/// Writes a request's standard normals, with a row for each dimension. The rows lie `pitch` apart.
pub fn normals<T: Real>(
    level: Level,
    table: &Table,
    request: &Request,
    rows: &mut [T],
    pitch: usize,
) {
    let format = Format::new(T::DTYPE, table.width);
    let normal = Normal::standard(format);
    let (mapper, dimensions) = (Mapper::new(level, &normal, format, 0), request.dimensions.len());
    // To start a short row takes longer than to transpose it.
    if dimensions >= 16 && request.points <= 128 {
        let (request, mut points) =
            (request.in_layout(Layout::PointMajor), vec![T::zeroed(); request.values()]);
        walk::fill(table, &request, &mapper, cast_slice_mut(&mut points));
        return transpose(level, &points, dimensions, rows, pitch);
    }
    let mut walker = RowWalker::new(request);
    for (dimension, row) in request.dimensions.clone().zip(rows.chunks_mut(pitch)) {
        walker.fill(table, dimension, request, &mapper, cast_slice_mut(&mut row[..request.points]));
    }
}

struct Tiles<'a> {
    cpu: Cpu,
    table: &'a Table,
    job: Job<'a>,
    tilted: Option<Tilted<'a>>,
}

impl Tiles<'_> {
    fn fill<T: Real>(&self, request: &Request, mut out: &mut [T]) -> Result<()> {
        let (threads, values) = (self.cpu.threads_for(out.len()), self.table.dimensions);
        let points_for = |rows: usize| {
            1 << (TILE_BYTES / size_of::<T>() / rows).clamp(LEAST_POINTS, MOST_POINTS).ilog2()
        };
        if request.fastest_layout() == Layout::DimensionMajor {
            let mut rows: Vec<_> = out.chunks_exact_mut(request.points).collect();
            let factors = self.job.joints.iter().map(|joint| joint.plan.factors);
            let in_use =
                factors.fold(self.tilted.map_or(1, |tilted| tilted.tilt.dimensions()), usize::max);
            let tasks = request.aligned_runs(points_for(in_use)).map(|tile| {
                let parts = rows.iter_mut().filter_map(|row| row.split_off_mut(..tile.points));
                (parts.collect::<Vec<_>>(), tile)
            });
            return threads::for_each(threads, tasks, interrupt::check, |(mut rows, tile)| {
                self.fill_rows(&tile, &mut rows, &mut Scratch::default())
            });
        }
        // A task has many tiles, which share one buffer.
        let tile_points = points_for(values);
        let task_points = (VALUES_PER_THREAD / values).next_power_of_two().max(tile_points);
        let tasks = request
            .aligned_runs(task_points)
            .map_while(|run| Some((out.split_off_mut(..run.values())?, run)));
        let buffer_bytes = values * pitch::<T>(tile_points) * size_of::<T>();
        let threads = threads.min(BUFFERS_BYTES / buffer_bytes).max(1);
        threads::for_each(threads, tasks, interrupt::check, |(out, run)| {
            self.fill_points(&run, tile_points, out)
        })
    }

    fn fill_points<T: Real>(&self, request: &Request, tile_points: usize, mut out: &mut [T]) {
        let values = self.table.dimensions;
        let pitch = pitch::<T>(tile_points.min(request.points));
        let mut lines = row_buffer::<T>(values, pitch);
        let buffer: &mut [T] = cast_slice_mut(&mut lines);
        let mut scratch = Scratch::default();
        for tile in request.aligned_runs(tile_points) {
            let rows = buffer.chunks_exact_mut(pitch).map(|row| &mut row[..tile.points]);
            self.fill_rows(&tile, &mut Vec::from_iter(rows), &mut scratch);
            let (now, rest) = out.split_at_mut(tile.values());
            transpose(self.cpu.level, buffer, pitch, now, values);
            out = rest;
        }
    }

    fn fill_rows<T: Real>(&self, tile: &Request, rows: &mut [&mut [T]], scratch: &mut Scratch) {
        let (Job { format, joints, .. }, level) = (self.job, self.cpu.level);
        let (mut walker, zeros) = (RowWalker::new(tile), bytemuck::zeroed_vec(tile.points));
        let normal = Normal::standard(format);
        let writer = Mapper::new(level, &normal, format, 0).writer;
        let tilted = self.tilted.map_or(Vec::new(), |Tilted { tilt, .. }| {
            let first = Request { dimensions: 0..tilt.dimensions(), ..tile.clone() };
            let mut normals = bytemuck::zeroed_vec(first.values());
            self::normals(level, self.table, &first, &mut normals, tile.points);
            level.run(
                #[inline(always)]
                || tilt.apply(&mut normals, tile.points),
            );
            normals
        });
        // It gives false for a tilted dimension, whose row then holds normals.
        let mut draw = |map: &dyn Map, dimension: usize, row: &mut [T]| {
            let normals = tilted.chunks_exact(tile.points).nth(dimension);
            match normals {
                Some(normals) => row.copy_from_slice(normals),
                None => {
                    let mapper = Mapper::new(level, map, format, 0);
                    walker.fill(self.table, dimension, tile, &mapper, cast_slice_mut(row));
                }
            }
            normals.is_none()
        };
        for dimension in joint::singles(joints, rows.len()).flatten() {
            if !draw(self.job.map.of(dimension), dimension, rows[dimension])
                && let Some(Tilted { map, .. }) = self.tilted
            {
                of_normals(map.of(dimension), writer, rows[dimension]);
            }
        }
        for joint in joints {
            let rows = &mut rows[joint.dimensions()];
            let normal = |dimension, row: &mut [T]| _ = draw(&normal, joint.first + dimension, row);
            level.run(
                #[inline(always)]
                || joint.plan.combine(level, rows, &zeros, scratch, normal),
            );
            if let Some(then) = &joint.then {
                rows.iter_mut()
                    .enumerate()
                    .for_each(|(k, row)| of_normals(then.of(k), writer, row));
            }
        }
    }
}
