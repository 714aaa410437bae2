//! Which values a call writes, and in what order.

use std::ops::Range;

/// The order of `n` points of `d` dimensions in a buffer. Dimension `j` of point `i` is at
/// `i * d + j` if it is point-major, and else at `j * n + i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Layout {
    /// Shape (n, d), with a row for each point, as in NumPy, SciPy and oneMKL.
    #[default]
    PointMajor,
    /// Shape (d, n), with a row for each dimension, as in cuRAND and rocRAND.
    #[cfg_attr(feature = "cli", value(name = "dim-major", alias = "dimension-major"))]
    DimensionMajor,
}

/// A block of a sequence. Indices past the last point wrap, which only the C libraries allow.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Request {
    pub offset: u64,
    pub points: usize,
    pub dimensions: Range<usize>,
    pub layout: Layout,
}

impl Request {
    pub fn values(&self) -> usize {
        self.points * self.dimensions.len()
    }

    /// The layout to write in: one dimension or one point reads the same in both.
    pub fn fastest_layout(&self) -> Layout {
        match (self.dimensions.len(), self.points) {
            (1, _) => Layout::DimensionMajor,
            (_, 1) => Layout::PointMajor,
            _ => self.layout,
        }
    }

    #[must_use]
    pub fn in_layout(&self, layout: Layout) -> Self {
        Self { layout, ..self.clone() }
    }

    /// Cuts the output into consecutive pieces of at most `limit` values, or of one point.
    pub fn pieces(&self, limit: usize) -> impl Iterator<Item = Self> + Send + use<> {
        let whole = self.clone();
        (0..self.piece_count(limit)).map(move |number| whole.piece(limit, number))
    }

    pub fn piece_count(&self, limit: usize) -> usize {
        let (dimensions, points) = self.piece_size(limit);
        self.dimensions.len().div_ceil(dimensions) * self.points.div_ceil(points)
    }

    /// One of [`pieces`](Self::pieces), by its number.
    #[must_use]
    pub fn piece(&self, limit: usize, number: usize) -> Self {
        let (dimensions, points) = self.piece_size(limit);
        let pieces_in_band = self.points.div_ceil(points);
        let first = self.dimensions.start + number / pieces_in_band * dimensions;
        let skipped = number % pieces_in_band * points;
        Self {
            offset: self.offset.wrapping_add(skipped as u64),
            points: points.min(self.points - skipped),
            dimensions: first..self.dimensions.end.min(first + dimensions),
            layout: self.layout,
        }
    }

    /// Cuts the points where their index is a multiple of `points`, a power of two. The words of such
    /// a run come from one seek.
    pub(crate) fn aligned_runs(&self, points: usize) -> impl Iterator<Item = Self> + use<> {
        let mut rest = self.clone();
        std::iter::from_fn(move || {
            let length = rest.points.min(points - (rest.offset % points as u64) as usize);
            let run = Self { points: length, ..rest.clone() };
            rest.offset = rest.offset.wrapping_add(length as u64);
            rest.points -= length;
            (length > 0).then_some(run)
        })
    }

    /// The dimensions and the points of a whole piece.
    fn piece_size(&self, limit: usize) -> (usize, usize) {
        match self.layout {
            Layout::PointMajor => (self.dimensions.len(), (limit / self.dimensions.len()).max(1)),
            Layout::DimensionMajor => ((limit / self.points.max(1)).max(1), limit),
        }
    }
}
