//! Fills with a map for each dimension.
//!
//! A map is fast on a long run of its own words. So point-major values are made dimension-major,
//! in a tile that stays in the cache, and are then transposed into place.

use bytemuck::{Pod, cast_slice_mut};

use super::{
    mapper::Mapper,
    row_buffer::{pitch, row_buffer},
    walk::{self, RowWalker},
};
use crate::{
    backend::interface::Job,
    map::interface::SharedMap,
    simd::{level::Level, transpose::transpose},
    sink::request::{Layout, Request},
    words::table::Table,
};

/// A point's part of a tile is a cache line of f32, or two of f64.
const TILE_DIMENSIONS: usize = 16;
/// Enough to pay for starting a walk.
const TILE_POINTS: usize = 2048;
/// Fewer points are faster one value at a time.
const LEAST_POINTS: usize = 4;

/// Fills `request`, which is a piece of the job's. `maps` are for all of the table's dimensions.
pub fn fill(
    level: Level,
    table: &Table,
    job: Job,
    maps: &[SharedMap],
    request: &Request,
    out: &mut [u8],
) {
    let size = job.format.dtype.size();
    let mut walker = RowWalker::new(&Request { dimensions: 0..1, ..request.clone() });
    let mut rows = |request: &Request, pitch: usize, out: &mut [u8]| {
        for (dimension, row) in request.dimensions.clone().zip(out.chunks_exact_mut(pitch * size)) {
            let mapper = Mapper::new(level, &*maps[dimension], job.format, 0);
            walker.fill(table, dimension, request, &mapper, &mut row[..request.points * size]);
        }
    };
    if request.fastest_layout() == Layout::DimensionMajor {
        return rows(request, request.points, out);
    }
    if request.points < LEAST_POINTS && request.dimensions.len() == maps.len() {
        return walk::fill(table, request, &Mapper::new(level, job.map, job.format, 0), out);
    }
    match size {
        1 => by_tiles::<u8>(level, request, rows, out),
        2 => by_tiles::<u16>(level, request, rows, cast_slice_mut(out)),
        4 => by_tiles::<u32>(level, request, rows, cast_slice_mut(out)),
        _ => by_tiles::<u64>(level, request, rows, cast_slice_mut(out)),
    }
}

fn by_tiles<T: Pod>(
    level: Level,
    request: &Request,
    mut rows: impl FnMut(&Request, usize, &mut [u8]),
    mut out: &mut [T],
) {
    let dimensions = request.dimensions.len();
    let pitch = pitch::<T>(request.points.min(TILE_POINTS));
    let mut lines = row_buffer::<T>(dimensions.min(TILE_DIMENSIONS), pitch);
    let tile: &mut [T] = cast_slice_mut(&mut lines);
    for run in request.aligned_runs(TILE_POINTS) {
        let (now, rest) = out.split_at_mut(run.values());
        for skipped in (0..dimensions).step_by(TILE_DIMENSIONS) {
            let band = TILE_DIMENSIONS.min(dimensions - skipped);
            let first = request.dimensions.start + skipped;
            let tile = &mut tile[..band * pitch];
            rows(
                &Request { dimensions: first..first + band, ..run.clone() },
                pitch,
                cast_slice_mut(tile),
            );
            transpose(level, tile, pitch, &mut now[skipped..], dimensions);
        }
        out = rest;
    }
}
