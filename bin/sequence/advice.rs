//! What the program says on standard error before it starts.

use quasirand::Scramble;

use super::{Options, Selection};
use crate::note;

impl Options {
    /// Prints a drawn seed, without which the run cannot be repeated, and any advice.
    pub fn announce(&self, sequence: &Selection, first_point: u64) {
        if self.needs_a_drawn_seed() {
            note(format_args!("seed: {}", sequence.scramble.1));
        }
        if self.quiet || self.points == 0 {
            return;
        }
        if !self.points.is_power_of_two() {
            let (points, below) = (self.points, self.points.ilog2());
            note(format_args!(
                "advice: {points} is no power of two; 2^{below} or 2^{} points are better balanced",
                below + 1
            ));
        } else if !u128::from(self.offset).is_multiple_of(self.points) {
            let (points, offset) = (self.points, self.offset);
            note(format_args!(
                "advice: --offset {offset} unbalances the {points} points; use 0 or a multiple of {points}"
            ));
        }
        if self.scramble == Scramble::None
            && first_point == 0
            && sequence.draw.has_outlier_at_origin()
        {
            note(
                "warning: unscrambled, the first point is the origin, an outlier of 6 sigma or more; use --scramble owen",
            );
        }
    }
}
