//! The array that is written, and the consecutive pieces that it is made in.

use std::ops::Range;

use quasirand::Layout;

#[derive(Clone, Copy)]
pub struct Array {
    pub offset: u64,
    pub points: u64,
    pub dimensions: usize,
    pub layout: Layout,
}

pub struct Piece {
    /// Counted from the array's first point.
    pub points: Range<u64>,
    pub dimensions: Range<usize>,
}

impl Array {
    pub fn values(&self) -> u64 {
        self.points * self.dimensions as u64
    }

    pub fn is_point_major(&self) -> bool {
        self.layout == Layout::PointMajor
    }

    /// Rows, then columns.
    pub fn shape(&self) -> [u64; 2] {
        let dimensions = self.dimensions as u64;
        if self.is_point_major() { [self.points, dimensions] } else { [dimensions, self.points] }
    }

    /// The dimensions and the points of a piece of at most `limit` values, or of one point.
    fn piece_size(&self, limit: usize) -> (usize, u64) {
        match self.is_point_major() {
            true => (self.dimensions, (limit / self.dimensions).max(1) as u64),
            false => ((limit as u64 / self.points.max(1)).max(1) as usize, limit as u64),
        }
    }

    pub fn pieces(&self, limit: usize) -> u64 {
        let (band, run) = self.piece_size(limit);
        self.dimensions.div_ceil(band) as u64 * self.points.div_ceil(run)
    }

    pub fn piece(&self, limit: usize, number: u64) -> Piece {
        let (band, run) = self.piece_size(limit);
        let runs = self.points.div_ceil(run);
        let (first, start) = ((number / runs) as usize * band, number % runs * run);
        Piece {
            points: start..self.points.min(start + run),
            dimensions: first..self.dimensions.min(first + band),
        }
    }
}

impl Piece {
    pub fn run(&self) -> usize {
        (self.points.end - self.points.start) as usize
    }
}
