//! The changes of variables that a look suggests.
//!
//! The best density is the normal one times the size of the integrand. A proposal takes that one's mean, and
//! is somewhat wider than the normal: the weights then vanish at both ends, which mends both the
//! skew of the replicates and the rate at which their error falls.

use super::{
    axis,
    look::Look,
    vectors::{centred, dot, project},
};
use crate::{combine::tilt::Tilt, math::exp::exp_f64, simd::level::Level};

/// Up to so many dimensions, each can be stretched, and a look's own weights are steady enough to use.
pub const FEW_DIMENSIONS: usize = 4;
const LEAST_STRETCH: f64 = 1.3;

/// A look, as the proposals see it.
pub struct Guide {
    look: Look,
    /// A row for each normal.
    normals: Vec<f32>,
    /// For each output that varies, its deviations in units of their mean size.
    deviations: Vec<Vec<f64>>,
}

#[derive(Clone)]
pub struct Line {
    pub axis: Vec<f64>,
    pub shift: f64,
    pub stretch: f64,
    /// The share of the variance that lies in other directions.
    pub unexplained: f64,
}

impl Line {
    pub fn tilt(&self) -> Tilt {
        Tilt::along(&self.axis, self.shift, self.stretch)
    }

    pub fn is_near(&self, other: &Self) -> bool {
        let shared = self.axis.len().min(other.axis.len());
        dot(&self.axis[..shared], &other.axis[..shared]) > 0.995
            && (self.shift - other.shift).abs() < 0.2
            && (self.stretch - other.stretch).abs() < 0.1
    }
}

impl Guide {
    /// `centres` has each output that varies, with its centre.
    pub fn new(look: Look, normals: Vec<f32>, centres: impl Iterator<Item = (usize, f64)>) -> Self {
        let scaled = |(output, centre): (usize, f64)| {
            let own =
                Vec::from_iter(look.deviations(output, centre).map(|(_, deviation)| deviation));
            let hits = own.iter().filter(|&&deviation| deviation != 0.0).count() as f64;
            let size: f64 = own.iter().map(|deviation| deviation.abs() / hits).sum();
            (size > 0.0).then(|| own.iter().map(|deviation| deviation / size).collect())
        };
        let deviations = centres.filter_map(scaled).collect();
        Self { look, normals, deviations }
    }

    fn rows(&self) -> Vec<&[f32]> {
        self.normals.chunks_exact(self.look.weights.len()).collect()
    }

    /// A shift and a stretch along one direction.
    pub fn line(&self, guess: Option<&Line>) -> Option<Line> {
        // The outputs as one, turned to rise together, and bounded so that no far point decides alone.
        let mut joined = vec![0.0; self.look.weights.len()];
        for own in &self.deviations {
            let own = centred(&Vec::from_iter(own.iter().map(|x| x / (2.0 + x.abs()))));
            let sign = 1f64.copysign(dot(&own, &joined));
            joined.iter_mut().zip(own).for_each(|(sum, x)| *sum += sign * x);
        }
        let (mut axis, unexplained) =
            axis::fit(&self.normals, &joined, guess.map(|line| &line.axis[..]))?;
        let Moments { mean, deviation, .. } = self.moments(&project(&self.rows(), &axis))?;
        axis.iter_mut().for_each(|x| *x *= 1f64.copysign(mean));
        Some(Line { axis, shift: mean.abs(), stretch: stretch(deviation), unexplained })
    }

    /// A shift and a stretch for each of a few dimensions. Unlike a line, that keeps a second peak.
    pub fn each(&self) -> Option<Tilt> {
        let rows = self.rows();
        let moments = rows
            .iter()
            .take(64)
            .map(|row| self.moments(&project(&[row], &[1.0])))
            .collect::<Option<Vec<_>>>()?;
        let excess = |j: usize| {
            let Moments { mean, deviation, carriers } = moments[j];
            mean * mean + deviation * deviation - 1.0 - 0.5 - 4.0 / carriers.sqrt()
        };
        let mut chosen = Vec::from_iter(
            (0..moments.len()).filter(|&j| rows.len() <= FEW_DIMENSIONS || excess(j) > 0.0),
        );
        chosen.sort_by(|&a, &b| excess(b).total_cmp(&excess(a)));
        chosen.truncate(FEW_DIMENSIONS);
        let count = chosen.iter().max()? + 1;
        let (mut scales, mut means) = (vec![1.0; count], vec![0.0; count]);
        for j in chosen {
            (scales[j], means[j]) = (stretch(moments[j].deviation), moments[j].mean);
        }
        Some(Tilt::each(&scales, &means))
    }

    /// Whether many of this look's largest values lie where the line's points would seldom come.
    pub fn has_peak_beside(&self, line: &Line) -> bool {
        let places = project(&self.rows(), &line.axis);
        self.deviations.iter().any(|own| {
            let mut hits =
                Vec::from_iter(own.iter().map(|x| x.abs()).zip(&places).filter(|hit| hit.0 > 0.0));
            // Ties keep their order, which is that of the points, and so takes no side.
            hits.sort_by(|a, b| b.0.total_cmp(&a.0));
            hits.truncate(own.len() / 10);
            let is_missed = |hit: &&(f64, &f64)| *hit.1 < line.shift - 2.5 * line.stretch;
            12 * hits.iter().filter(is_missed).count() > hits.len()
        })
    }

    /// Of the best density, along a direction in which the points have these `places`.
    fn moments(&self, places: &[f64]) -> Option<Moments> {
        let count = places.len() as f64;
        let offsets = centred(places);
        let variance = dot(&offsets, &offsets) / count;
        // In many dimensions a few points would have all the weight, so only this direction's part counts.
        let is_whole = self.look.tilt().is_none_or(|tilt| tilt.dimensions() <= FEW_DIMENSIONS);
        let mut weights = self.look.weights.clone();
        if !is_whole {
            Level::best().run(
                #[inline(always)]
                || {
                    for ((weight, place), offset) in weights.iter_mut().zip(places).zip(&offsets) {
                        *weight = exp_f64((offset * offset / variance - place * place) / 2.0);
                    }
                },
            );
        }
        let mut masses = vec![0.0; places.len()];
        for own in &self.deviations {
            let own = Vec::from_iter(own.iter().zip(&weights).map(|(x, weight)| x.abs() * weight));
            let share = 1.0 / (own.iter().sum::<f64>() * self.deviations.len() as f64);
            masses.iter_mut().zip(own).for_each(|(mass, own)| *mass += share * own);
        }
        let mean = dot(&masses, places);
        let squares = Vec::from_iter(places.iter().map(|place| (place - mean) * (place - mean)));
        let moments = Moments {
            mean,
            deviation: dot(&masses, &squares).sqrt(),
            carriers: 1.0 / dot(&masses, &masses),
        };
        (mean.is_finite() && moments.carriers.is_finite()).then_some(moments)
    }
}

#[derive(Clone, Copy)]
struct Moments {
    mean: f64,
    deviation: f64,
    /// How many points they rest on.
    carriers: f64,
}

fn stretch(deviation: f64) -> f64 {
    (1.1 * deviation).clamp(LEAST_STRETCH, 3.0)
}
