//! What the replicates' spread cannot show: a step that falls between the points of them all, or an event
//! so rare that they all miss it.
//!
//! Each replicate has the same small chance of a point beyond such a step. If none has one, the rule of
//! three says that at 95% up to three points' worth could be missing. The interval reaches that far at least.

use super::{
    integral::Integral,
    look::{FEW_POINTS, Look, centre},
};
use crate::{combine::tilt::Tilt, sink::batch::Batch};

/// The first rows of a run, which are searched for steps.
pub const HEAD_ROWS: usize = 256;
/// A step is this many times the differences around it.
const STANDS_OUT: f64 = 8.0;

/// Of one output.
#[derive(Clone, Copy, Default)]
pub struct Floor {
    /// The height of its largest step.
    step: f64,
    /// The value that nearly all of its points have, if there is one.
    pub usual: Option<f64>,
    /// The size of the other values, and the share of the points that has those.
    rare: (f64, f64),
}

impl Floor {
    /// Each output's, from the values of a run's first rows.
    pub fn of_head(integral: &Integral, first: &Batch, mut values: Vec<f64>) -> Vec<Self> {
        let (rows, outputs) = (first.shown, values.len() / first.shown);
        let (length, start) = (first.length().min(rows), first.replicates.start);
        let head = Batch {
            replicates: start..start + rows.div_ceil(length),
            points: 0..length as u64,
            ..first.clone()
        };
        if let Some(tuned) = head.weighted() {
            tuned.weigh(&integral.weights(&head), &mut values);
        }
        let (places, mut order) = (integral.normals::<f64>(&head, 1), Vec::from_iter(0..rows));
        order.sort_unstable_by(|&a, &b| places[a].total_cmp(&places[b]));
        let floor = |output: usize| {
            let own = Vec::from_iter(order.iter().map(|row| values[row * outputs + output]));
            let centre = centre(&own);
            let is_usual = 20 * own.iter().filter(|&&value| value != centre).count() < rows;
            let step = step_along(&own).max(gap_among(own));
            Self { step, usual: is_usual.then_some(centre), rare: (0.0, 0.0) }
        };
        (0..outputs).map(floor).collect()
    }

    /// Learns of an output's rare values from a look, with that one's `normals` if the run has a tilt.
    pub fn scout(&mut self, look: &Look, output: usize, tilted: Option<(&Tilt, &[f32])>) {
        let Some(usual) = self.usual else { return };
        let (rows, unit) = (look.weights.len(), look.reach(output, usual));
        let (mut mass, mut size, mut share) = (0.0, 0.0, 0.0);
        for (row, (weight, deviation)) in
            look.deviations(output, usual).enumerate().filter(|(_, own)| own.1 != 0.0)
        {
            // In many dimensions a far look's weights vanish, but its values still have their size.
            let (weight, own) = (weight.max(1e-200), deviation.abs() / unit);
            let in_run = tilted
                .map_or(1.0, |(tilt, normals)| tilt.weight_at(|j| normals[j * rows + row].into()));
            mass += weight * own;
            size += weight * own * own * in_run;
            share += weight / in_run / rows as f64;
        }
        if mass > 0.0 {
            self.rare = (unit * (size / mass), share);
        }
    }

    /// The least reach of an interval, from this many evaluations.
    pub fn reach(&self, evaluations: u64, confidence: f64) -> f64 {
        let (count, (size, share)) = (evaluations as f64, self.rare);
        let unseen = if share * count < FEW_POINTS { size } else { 0.0 };
        -libm::log1p(-confidence) / count * self.step.max(unseen)
    }
}

/// A jump between neighbours along the first dimension, on which the values otherwise change little.
fn step_along(values: &[f64]) -> f64 {
    let jumps = Vec::from_iter(values.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
    let mut sorted = jumps.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let Some(usual) = sorted.get(sorted.len() * 9 / 10) else { return 0.0 };
    // A steep curve has large jumps too, but in runs.
    let is_alone = |three: &&[f64]| three[1] > STANDS_OUT * usual.max(three[0].max(three[2]) / 2.0);
    jumps.windows(3).filter(is_alone).map(|three| three[1]).fold(0.0, f64::max)
}

/// A gap between the sorted values, which a step in any direction leaves unless a slope fills it.
fn gap_among(mut values: Vec<f64>) -> f64 {
    const AROUND: usize = 8;
    values.sort_unstable_by(f64::total_cmp);
    let gaps = Vec::from_iter(values.windows(2).map(|pair| pair[1] - pair[0]));
    let stands_out = |&k: &usize| {
        let (before, after) =
            (&gaps[k.saturating_sub(AROUND)..k], &gaps[k + 1..gaps.len().min(k + 1 + AROUND)]);
        let usual = before.iter().chain(after).fold(0.0, |most, gap| gap.max(most));
        // The last values of a tail are always far apart.
        gaps[k] > STANDS_OUT * usual
            && (usual == 0.0 || before.len().min(after.len()) >= AROUND / 2)
    };
    (0..gaps.len()).filter(stands_out).map(|k| gaps[k]).fold(0.0, f64::max)
}
