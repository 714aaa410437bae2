//! The integrand's values at a few thousand points, and what they say of each output.

use super::{
    integral::Integral,
    vectors::{length, sum},
};
use crate::{combine::tilt::Tilt, simd::level::Level, sink::batch::Batch};

/// An output is rare if fewer points than this carry its integral.
pub const FEW_POINTS: f64 = 50.0;

pub struct Look {
    pub batch: Batch,
    pub weights: Vec<f64>,
    /// For each output, its value in each row.
    pub values: Vec<Vec<f64>>,
}

impl Look {
    pub fn new(integral: &Integral, batch: Batch, values: &[f64]) -> Self {
        let outputs = values.len() / batch.rows();
        let column = |output: usize| values[output..].iter().step_by(outputs).copied().collect();
        Self {
            weights: integral.weights(&batch),
            values: (0..outputs).map(column).collect(),
            batch,
        }
    }

    /// The same, with up to so many of each replicate's points.
    pub fn first_points(&self, most: u64) -> Self {
        let (start, length) = (self.batch.points.start, self.batch.length());
        let kept = length.min(most as usize);
        let cut =
            |rows: &Vec<f64>| rows.chunks(length).flat_map(|own| &own[..kept]).copied().collect();
        Self {
            batch: Batch { points: start..start + kept as u64, ..self.batch.clone() },
            weights: cut(&self.weights),
            values: self.values.iter().map(cut).collect(),
        }
    }

    pub fn tilt(&self) -> Option<&Tilt> {
        self.batch.tuned.as_ref().map(|tuned| &tuned.tilt)
    }

    /// The normals that the first `dimensions` were made of, with a row for each. They only guide a pilot,
    /// so f32 is enough.
    pub fn normals(&self, integral: &Integral, dimensions: usize) -> Vec<f32> {
        let mut normals = integral.normals(&self.batch, dimensions);
        if let Some(tilt) = self.tilt() {
            Level::best().run(
                #[inline(always)]
                || tilt.apply(&mut normals, self.batch.rows()),
            );
        }
        normals
    }

    /// Each row's weight, and its value less the centre.
    pub fn deviations(
        &self,
        output: usize,
        centre: f64,
    ) -> impl Iterator<Item = (f64, f64)> + Clone {
        self.weights
            .iter()
            .zip(&self.values[output])
            .map(move |(&weight, value)| (weight, value - centre))
    }

    /// The largest deviation from `centre`. Others are squared in units of it, so that none overflows.
    pub fn reach(&self, output: usize, centre: f64) -> f64 {
        self.deviations(output, centre).fold(0.0, |most, (_, deviation)| deviation.abs().max(most))
    }

    /// How many points carry the integral: 0 for a constant, and all if they deviate alike.
    pub fn carriers(&self, output: usize, centre: f64) -> f64 {
        let sizes = Vec::from_iter(
            self.deviations(output, centre).map(|(w, deviation)| (w * deviation).abs()),
        );
        let length = length(&sizes);
        if length > 0.0 { (sum(&sizes) / length).powi(2) } else { 0.0 }
    }

    /// The mean of the replicates' weighted means of `of(deviation)`, and their standard deviation.
    pub fn mean_and_spread(
        &self,
        output: usize,
        centre: f64,
        of: impl Fn(f64) -> f64,
    ) -> (f64, f64) {
        let weighted =
            Vec::from_iter(self.deviations(output, centre).map(|(w, deviation)| w * of(deviation)));
        let points = self.batch.length();
        let mut means = Vec::from_iter(weighted.chunks(points).map(|own| sum(own) / points as f64));
        let mean = means.iter().sum::<f64>() / means.len() as f64;
        means.iter_mut().for_each(|own| *own -= mean);
        (mean, length(&means) / (means.len() as f64 - 1.0).sqrt())
    }

    /// The spread that a replicate of plain, random points would have. It suits a rare output, on
    /// which even points gain little.
    pub fn plain_spread(&self, output: usize, centre: f64) -> f64 {
        let sizes = Vec::from_iter(
            self.deviations(output, centre).map(|(w, deviation)| w.sqrt() * deviation),
        );
        length(&sizes) / ((self.batch.rows() * self.batch.length()) as f64).sqrt()
    }
}

/// The value that a quarter of them have, as a call's 0, or else the median.
pub fn centre(values: &[f64]) -> f64 {
    let (mut copy, count) = (values.to_vec(), values.len());
    let mut sorted_at = |place| *copy.select_nth_unstable_by(place, f64::total_cmp).1;
    let repeats = |candidate: f64| values.iter().filter(|&&value| value == candidate).count();
    // A run of a quarter of the sorted values covers the last place of some quarter.
    let quarter = count.div_ceil(4);
    let candidates = (quarter - 1..count).step_by(quarter).map(&mut sorted_at);
    match candidates.map(|own| (repeats(own), own)).max_by_key(|&(repeats, _)| repeats) {
        Some((repeats, commonest)) if repeats >= quarter => commonest,
        _ => sorted_at(count / 2),
    }
}

#[cfg(test)]
mod tests {
    use super::centre;

    #[test]
    fn the_centre_is_that_of_the_sorted_values() {
        // Each bit of `cuts` ends a run of equal values, so every pattern of ties is met.
        for count in 1..=13 {
            for cuts in 0..1_u32 << (count - 1) {
                let rank = |place: usize| f64::from((cuts % (1 << place)).count_ones());
                let sorted = Vec::from_iter((0..count).map(rank));
                let run = sorted.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).unwrap();
                let expected = if 4 * run.len() >= count { run[0] } else { sorted[count / 2] };
                let shuffled = Vec::from_iter((0..count).map(|k| sorted[(17 * k + 5) % count]));
                assert_eq!(centre(&shuffled), expected, "{shuffled:?}");
            }
        }
    }
}
