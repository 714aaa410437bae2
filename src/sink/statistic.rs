//! From the replicates' sums of one output to its estimate and interval.

use super::{median, student, sum::Sum};
use crate::{cache::cached, error::Result};

/// How an [`Integrator`](crate::Integrator) scrambles its replicates, and joins their means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// The mean of Owen replicates, with Student's interval. It is unbiased.
    #[default]
    Mean,
    /// The median of [`Lms`](crate::Scramble::Lms) replicates, with an interval from their order
    /// statistics. On smooth integrands it has far less error.
    Median,
}

/// A method, at a confidence and a number of replicates.
#[derive(Clone, Copy, Debug)]
pub enum Statistic {
    Mean { quantile: f64 },
    Median { trimmed: usize, quantile: f64 },
}

pub struct Summary {
    pub estimate: f64,
    pub standard_error: f64,
    /// How far the interval reaches on each side.
    pub below: f64,
    pub above: f64,
    /// Whether only rounding gives the interval its width.
    pub is_exact: bool,
    pub replicate_means: Vec<f64>,
}

impl Statistic {
    pub fn new(method: Method, replicates: usize, confidence: f64) -> Result<Self> {
        Ok(match method {
            Method::Mean => {
                // Its search would add a few per cent to a short run on a GPU.
                let find = || student::two_sided_quantile(confidence, replicates as f64 - 1.0);
                let name = ("student", confidence.to_bits(), replicates);
                Self::Mean { quantile: cached(name, || Result::Ok((find(), 0)))? }
            }
            Method::Median => Self::Median {
                trimmed: median::trimmed(replicates, confidence)?,
                quantile: median::normal_quantile(confidence),
            },
        })
    }

    /// `totals` has each replicate's sum over `points`, and `epsilon` is that of the coordinates'
    /// type. The interval reaches at least `floor` each way. Sums that overflow have no summary.
    pub fn summarise(
        self,
        totals: &[Sum],
        points: u64,
        epsilon: f64,
        floor: f64,
    ) -> Option<Summary> {
        let points = points as f64;
        let count = totals.len() as f64;
        // The second pass corrects the first one's rounding, so a constant comes back exactly.
        let mean_of = |total: &Sum| {
            let rough = total.mean_from(0.0, points);
            rough + total.mean_from(rough, points)
        };
        let replicate_means: Vec<f64> = totals.iter().map(mean_of).collect();
        let centre = replicate_means[0];
        let mut offsets: Vec<f64> =
            totals.iter().map(|sum| sum.mean_from(centre, points)).collect();
        let (offset, standard_error, below, above) = match self {
            Self::Mean { quantile } => {
                let (mean, error, skew) = moments(&offsets);
                // Skewed replicates understate the side that they lean to. This is Johnson's term for it,
                // and half as much again, as their skew is understated too.
                let lean = skew * (2.0 * quantile * quantile + 1.0) / (4.0 * count.sqrt());
                let side = |lean: f64| (quantile + lean.clamp(0.0, 1.5 * quantile)) * error;
                (mean, error, side(-lean), side(lean))
            }
            Self::Median { trimmed, quantile } => {
                offsets.sort_by(f64::total_cmp);
                let last = offsets.len() - 1;
                let median = offsets[last / 2].midpoint(offsets[last.div_ceil(2)]);
                // A step gives few distinct means, and a tie among them is no sign of precision.
                let is_wide = |&rank: &usize| offsets[rank] < offsets[last - rank];
                let trimmed = (0..=trimmed).rfind(is_wide).unwrap_or(0);
                let below = median - offsets[trimmed];
                let above = offsets[last - trimmed] - median;
                (median, below.midpoint(above) / quantile, below, above)
            }
        };
        let estimate = centre + offset;
        let magnitude: f64 = totals.iter().map(|total| total.magnitude() / points / count).sum();
        // Every replicate may round its values the same way, which their spread does not show.
        let rounding = epsilon * magnitude;
        (estimate.is_finite() && magnitude.is_finite()).then(|| Summary {
            estimate,
            standard_error,
            below: below.max(floor).max(rounding),
            above: above.max(floor).max(rounding),
            is_exact: below.max(above).max(floor) <= rounding,
            replicate_means,
        })
    }
}

/// The mean, its standard error, and the values' skewness.
fn moments(values: &[f64]) -> (f64, f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    // Scaled, so that the squares neither overflow nor vanish.
    let scale = values.iter().map(|x| (x - mean).abs()).fold(f64::MIN_POSITIVE, f64::max);
    let deviations = values.iter().map(|x| (x - mean) / scale);
    let variance = deviations.clone().map(|x| x * x).sum::<f64>() / (count - 1.0);
    let third =
        deviations.map(|x| x * x * x).sum::<f64>() * count / ((count - 1.0) * (count - 2.0));
    let skew =
        if count > 2.0 && variance > 0.0 { third / (variance * variance.sqrt()) } else { 0.0 };
    (mean, scale * (variance / count).sqrt(), skew)
}
