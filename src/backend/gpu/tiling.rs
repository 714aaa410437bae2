//! Cuts a fill into tiles, by the device's limits. It calls nothing. The tile sizes come from
//! sweeps on an H100.

use super::fill_kernel::FillKernel;
use crate::{
    backend::interface::Job,
    map::device_map::Cost,
    runtime::{context::Limits, session::Grid},
    sink::request::Layout,
};

/// Warps store whole lines of this size, so that memory never sees a partial write.
pub const LINE_BYTES: u64 = 128;
const VECTOR_BYTES: u64 = 16;
/// Tiles shrink until each multiprocessor has this many threads.
const THREADS_PER_MULTIPROCESSOR: u64 = 1024;
/// A point-major row's last band is partly idle, so it should be one of several.
const BANDS_PER_ROW: u64 = 4;
/// The points that a thread of kernels/sink/short_runs.cu takes for one seek.
pub const SHORT_RUN: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub grid: Grid,
    /// A thread leaps 2^`log_stride` points a step.
    pub log_stride: u32,
    pub steps: u32,
    pub tiles: u64,
}

/// Whole warps and wavefronts, and within every device's limit.
pub fn log_threads(layout: Layout) -> u32 {
    if layout == Layout::PointMajor { 8 } else { 7 }
}

/// The steps of a full tile. Long tiles spread a block's set-up over more values, but short ones
/// keep the card's writes close together, which memory serves faster.
pub fn best_steps(fill: &FillKernel) -> u64 {
    match (fill.layout, fill.cost()) {
        // Each doubling costs a band of shared memory, and these bands are 4 and 2 times the size.
        (Layout::PointMajor, _) if fill.kept_bytes() == 4 * fill.value_bytes() => {
            4 >> u8::from(fill.is_lean)
        }
        (Layout::PointMajor, _) if fill.kept_bytes() > fill.value_bytes() => {
            16 >> u8::from(fill.is_lean)
        }
        // Its threads hand their values over through the room of two bands.
        _ if fill.is_regrouped() && fill.kept_bytes() == fill.value_bytes() => 32,
        (_, Cost::Exponential | Cost::Pieces) => 64,
        (Layout::PointMajor, Cost::Polynomial | Cost::Lookup) if fill.owen => 64,
        (Layout::PointMajor, Cost::Lookup) if fill.staging.bytes > 0 => 64,
        _ if fill.staging.bytes > 0 => 32,
        (_, Cost::Polynomial) if fill.owen => 32,
        (Layout::PointMajor, Cost::Trivial) if fill.value_bytes() > 2 && !fill.owen => 16,
        (Layout::PointMajor, _) if has_long_set_up(fill) => 64,
        (Layout::PointMajor, _) => 32,
        (_, Cost::Polynomial) => 16,
        (_, Cost::Trivial) if !fill.owen => 6,
        _ => 9,
    }
}

/// A thread of plain bytes seeks 16 columns, which takes longer than to store 32 rows of them.
fn has_long_set_up(fill: &FillKernel) -> bool {
    fill.layout == Layout::PointMajor && fill.kept_bytes() == 1 && !fill.owen && !fill.is_lean
}

/// Whether a job has many offsets with few values each. That kernel counts its threads in 32 bits.
pub fn suits_short_runs(job: Job) -> bool {
    let (draws, values) = (job.starts.map_or(1, |starts| starts.draws), job.request.values());
    draws >= 32 && values <= 8192 && job.parts() < (1 << 31) / values.max(1)
}

/// Tiles a job with at least one point, for output at `address`. If only the device knows the offset,
/// there are tiles enough for any.
pub fn tile(limits: &Limits, job: Job, fill: &FillKernel, address: u64) -> Tiling {
    let request = job.request;
    let (points, dimensions, size) =
        (request.points as u64, request.dimensions.len() as u64, fill.value_bytes() as u64);
    let replicates = job.parts() as u64;
    let threads = 1 << log_threads(fill.layout);
    let (band, line) = (u64::from(threads) * VECTOR_BYTES / size, LINE_BYTES / size);
    // A row of only a few points has short seeks.
    let most_steps = best_steps(fill) >> u8::from(has_long_set_up(fill) && dimensions > band);
    let steps_for = |bands: u64| {
        let card = THREADS_PER_MULTIPROCESSOR * u64::from(limits.multiprocessors);
        (bands * replicates * u64::from(threads)).div_ceil(card).min(most_steps)
    };
    // How far a row may start into a cache line.
    let replicates_align = replicates == 1 || (points * dimensions).is_multiple_of(line);
    let lead = |start: u64, rows_align: bool| match rows_align && replicates_align {
        true => start % LINE_BYTES / size,
        false => line - 1,
    };
    let (blocks, stride, steps, tiles) = match fill.layout {
        _ if fill.has_short_runs => {
            let runs = points.div_ceil(SHORT_RUN);
            ([(runs * dimensions * replicates).div_ceil(threads.into()), 1], 1, SHORT_RUN, runs)
        }
        Layout::DimensionMajor => {
            let span = points + lead(address, dimensions == 1 || points.is_multiple_of(line));
            let row_steps = span.div_ceil(band);
            let tiles = row_steps.div_ceil(steps_for(row_steps * dimensions));
            ([tiles, dimensions * replicates], band, row_steps.div_ceil(tiles), tiles)
        }
        Layout::PointMajor => {
            let bands = (points * dimensions).div_ceil(band);
            // A tile stays within one replicate, so a small one has few rows, and short ones.
            let steps = 1 << steps_for(bands).min(bands).min(points).ilog2();
            let long =
                (BANDS_PER_ROW * band).div_ceil(dimensions).min(points / steps).next_power_of_two();
            let stride =
                if steps > 1 { long.max(line >> dimensions.trailing_zeros()) } else { long };
            let (columns, skipped) =
                (stride * dimensions, job.known_offset().unwrap_or(u64::MAX) % (stride * steps));
            let lead = lead(
                address.wrapping_sub(skipped * dimensions * size),
                columns.is_multiple_of(line)
                    && (job.starts.is_none() || dimensions.is_multiple_of(line)),
            );
            let tiles = (skipped + points).div_ceil(stride * steps);
            ([(columns + lead).div_ceil(band), tiles * replicates], stride, steps, tiles)
        }
    };
    Tiling {
        grid: Grid { blocks, threads, shared_bytes: 0 },
        log_stride: stride.ilog2(),
        steps: steps as u32,
        tiles,
    }
}
