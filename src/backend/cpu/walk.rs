//! Steps through a request a block of words at a time.

use std::ops::{Range, RangeInclusive};

use super::mapper::Mapper;
use crate::{
    map::writer::Words,
    sink::request::{Layout, Request},
    words::{
        owen::{owen_high, owen_low},
        plane::Plane,
        spread::{Interleaved, Lanes, Single, Spread},
        table::Table,
        window::Window,
    },
};

/// A longer block takes longer to start, and spreads each step's cost over more values.
const BLOCK_WORDS: RangeInclusive<usize> = 1024..=2048;

pub fn fill(table: &Table, request: &Request, mapper: &Mapper, out: &mut [u8]) {
    if request.points == 0 {
        return;
    }
    mapper.writer.level.run(
        #[inline(always)]
        || match request.fastest_layout() {
            Layout::PointMajor => {
                let mut walker = Walker::<Interleaved>::new(request.dimensions.len(), request);
                walker.walk(table, request.dimensions.clone(), request, mapper, out);
            }
            Layout::DimensionMajor => {
                let mut walker = Walker::<Single>::new(1, request);
                let rows = out.chunks_exact_mut(request.points * mapper.format.dtype.size());
                for (dimension, row) in request.dimensions.clone().zip(rows) {
                    walker.walk(table, dimension..dimension + 1, request, mapper, row);
                }
            }
        },
    );
    mapper.finish();
}

/// Fills rows of values, one dimension at a time and in any order.
pub struct RowWalker(Walker<Single>);

impl RowWalker {
    /// It serves requests with up to this one's points.
    pub fn new(request: &Request) -> Self {
        Self(Walker::new(1, request))
    }

    #[inline(never)]
    pub fn fill(
        &mut self,
        table: &Table,
        dimension: usize,
        request: &Request,
        mapper: &Mapper,
        row: &mut [u8],
    ) {
        mapper.writer.level.run(
            #[inline(always)]
            || self.0.walk(table, dimension..dimension + 1, request, mapper, row),
        );
    }
}

/// One 32-bit half of the words of a block.
#[derive(Default)]
struct Half<S> {
    spread: S,
    block: Lanes,
    scrambled: Lanes,
}

struct Walker<S> {
    dimensions: usize,
    log_points: u32,
    halves: [Half<S>; 2],
}

impl<S: Spread> Walker<S> {
    #[inline(always)]
    fn new(dimensions: usize, request: &Request) -> Self {
        let words = (request.values() / 64).clamp(*BLOCK_WORDS.start(), *BLOCK_WORDS.end());
        let points = (words / dimensions).clamp(1, request.points);
        Self { dimensions, log_points: points.ilog2(), halves: Default::default() }
    }

    #[inline(always)]
    fn walk(
        &mut self,
        table: &Table,
        dimensions: Range<usize>,
        request: &Request,
        mapper: &Mapper,
        mut out: &mut [u8],
    ) {
        if !table.owen
            && Window::suits(self.dimensions, request.points)
            && let Some(map) = mapper.for_window()
        {
            let Half { spread, block, .. } = &mut self.halves[0];
            let window = Window::new(
                table.plane(0, dimensions),
                request.offset,
                request.points,
                spread,
                block,
            );
            return map.apply_to_window(mapper.writer, &window, out);
        }
        let (log_points, size) = (self.log_points, mapper.format.dtype.size());
        let lanes = self.dimensions << log_points;
        let first = request.offset >> log_points << log_points;
        let mut skipped = (request.offset - first) as usize * self.dimensions;
        let mut index = first;
        while !out.is_empty() {
            let mut words: [&[u32]; 2] = [&[], &[]];
            let halves = &mut self.halves[..1 + usize::from(mapper.format.wide)];
            for (number, half) in halves.iter_mut().enumerate() {
                let plane = table.plane(number, dimensions.clone());
                let block = half.block.sized(lanes);
                if index == first {
                    half.spread.start(plane, index, log_points, block);
                } else {
                    half.spread.advance(plane, index, log_points, block);
                }
                words[number] = if table.owen {
                    let scrambled = half.scrambled.sized(lanes);
                    owen(&mut half.spread, plane, block, words[0], scrambled);
                    scrambled
                } else {
                    block
                };
            }
            let (now, rest) = out.split_at_mut(out.len().min((lanes - skipped) * size));
            let (high, low) = (&words[0][skipped..], words[1].get(skipped..).unwrap_or_default());
            mapper.apply(Words { high, low }, now);
            (out, skipped, index) = (rest, 0, index.wrapping_add(1 << log_points));
        }
    }
}

/// Scrambles high halves or, given the scrambled `high` ones, low halves. The compiler vectorises these
/// loops, and with AVX2 explicit vectors are no faster.
#[inline(always)]
fn owen<S: Spread>(spread: &mut S, plane: Plane, block: &[u32], high: &[u32], out: &mut [u32]) {
    let period = S::key_period(plane, out.len());
    let keys = spread.keys(plane, period);
    for first in (0..out.len()).step_by(period) {
        let (block, out) = (&block[first..][..period], &mut out[first..][..period]);
        if high.is_empty() {
            for lane in 0..period {
                out[lane] = owen_high(block[lane], keys(lane));
            }
        } else {
            let high = &high[first..][..period];
            for lane in 0..period {
                out[lane] = owen_low(block[lane], high[lane], keys(lane));
            }
        }
    }
}
