//! The direction among the normals along which an integrand changes most.
//!
//! It fits `value = h(axis · x)` for some curve `h`, which is exact for a call on a geometric average.
//! The first guess is the values' covariance with each normal. Each round then draws `h` through
//! the points, and takes a step of Gauss and Newton's method on what is left.

use super::vectors::{centred, dot, mean_and_variance, product, project_from, sum, unit};

const MOST_ROUNDS: usize = 5;
/// A round that leaves more than this share of what was unexplained is the last.
const SETTLED: f64 = 0.9;
/// The corners of the curve.
const KNOTS: usize = 24;

/// `rows` has a row for each normal, as long as `values`. The axis is a unit vector, without its
/// trailing zeros, and comes with the share of the variance that it leaves unexplained. There is none if no
/// normal stands out from the noise.
pub fn fit(rows: &[f32], values: &[f64], guess: Option<&[f64]>) -> Option<(Vec<f64>, f64)> {
    let count = values.len();
    let rows = Vec::from_iter(rows.chunks_exact(count));
    if rows.len() == 1 {
        return Some((vec![1.0], 0.0));
    }
    let values = centred(values);
    let (means, variances): (Vec<_>, Vec<_>) =
        rows.iter().map(|row| mean_and_variance(row)).unzip();
    let project = |axis: &[f64]| project_from(-dot(axis, &means), &rows, axis);
    // For each row less its mean: the multiple of `slopes * row` that is nearest to `residuals`, and that
    // one's variance. The row's spread is taken to be the same at every slope.
    let regress = |slopes: &[f64], residuals: &[f64]| -> (Vec<f64>, Vec<f64>) {
        let (pulls, size) = (product(slopes, residuals), dot(slopes, slopes));
        let (total, noise) = (sum(&pulls), dot(&pulls, &pulls) / (size * size));
        let pulls = Vec::from_iter(pulls.into_iter().map(|pull| pull as f32));
        let fit = |((row, mean), variance): ((&&[f32], &f64), &f64)| {
            ((dot(&pulls, row) - mean * total) / (size * variance), noise / variance)
        };
        rows.iter().zip(&means).zip(&variances).map(fit).unzip()
    };
    let mut axis = match guess {
        Some(guess) => {
            Vec::from_iter(guess.iter().copied().chain(std::iter::repeat(0.0)).take(rows.len()))
        }
        None => {
            let (steps, noises) = regress(&vec![1.0; count], &values);
            shrunk(steps, &noises)?
        }
    };
    let mut unexplained = 1.0;
    for round in 0..MOST_ROUNDS {
        let (slopes, residuals) = curve(&project(&axis), &values);
        let before = std::mem::replace(
            &mut unexplained,
            dot(&residuals, &residuals) / dot(&values, &values),
        );
        if round > 0 && unexplained > SETTLED * before {
            break;
        }
        let (mut steps, noises) = regress(&slopes, &residuals);
        let along = dot(&steps, &axis);
        steps.iter_mut().zip(&axis).for_each(|(step, axis)| *step -= along * axis);
        // Each normal was fitted as if alone, so the step's length is fitted last.
        let change = product(&project(&steps), &slopes);
        let share = (dot(&change, &residuals) / dot(&change, &change)).clamp(0.0, 1.5);
        let moved = axis.iter().zip(&steps).map(|(axis, step)| axis + share * step);
        let Some(better) = shrunk(moved.collect(), &noises) else { break };
        axis = better;
    }
    // A tilt costs time for each dimension, so those go that add little to what no axis explains.
    let mut dropped = 0.0;
    while let [_, .., last] = axis[..]
        && dropped + last * last <= 0.1 * unexplained.min(0.02)
    {
        dropped += last * last;
        axis.pop();
    }
    Some((unit(axis)?, unexplained))
}

/// Clears each octave of dimensions that noise could have made, and shrinks the others as James and
/// Stein do. Important normals come first and in runs, so an octave is a fair unit.
fn shrunk(mut axis: Vec<f64>, noises: &[f64]) -> Option<Vec<f64>> {
    let mut start = 0;
    while start < axis.len() {
        let octave = start..axis.len().min((2 * start).max(1));
        start = octave.end;
        let noise: f64 = noises[octave.clone()].iter().sum();
        let bar = noise * (1.0 + 3.0 * (2.0 / octave.len() as f64).sqrt());
        let own = &mut axis[octave];
        let size = dot(own, own);
        own.iter_mut().for_each(|x| *x = if size > bar { *x * (1.0 - noise / size) } else { 0.0 });
    }
    unit(axis)
}

/// The slope at each point of a broken line through the values, and how far they lie from it.
fn curve(places: &[f64], values: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let reach = 3.0 * (dot(places, places) / places.len() as f64).sqrt();
    let per_unit = (KNOTS / 2) as f64 / reach;
    let bin = |place: f64| (((place + reach) * per_unit) as u32 as usize).min(KNOTS - 1);
    let mut sums = [[0.0; 3]; KNOTS];
    for (&place, value) in places.iter().zip(values) {
        let [count, across, up] = &mut sums[bin(place)];
        (*count, *across, *up) = (*count + 1.0, *across + place, *up + value);
    }
    let knot =
        |&[count, across, up]: &[f64; 3]| (count >= 4.0).then_some((across / count, up / count));
    let knots = Vec::from_iter(sums.iter().filter_map(knot));
    let lines = Vec::from_iter(
        knots.array_windows().map(|&[left, right]| (left, (right.1 - left.1) / (right.0 - left.0))),
    );
    if lines.is_empty() {
        return (vec![0.0; values.len()], values.into());
    }
    // A bin has at most one knot, so a point is on the line at the bin's start, or on the next.
    let firsts: [usize; KNOTS] =
        std::array::from_fn(|own| lines[1..].partition_point(|line| bin(line.0.0) < own));
    let at = |(&place, value): (&f64, &f64)| {
        let first = firsts[bin(place)];
        let is_past = lines.get(first + 1).is_some_and(|next| next.0.0 < place);
        let (left, slope) = lines[first + usize::from(is_past)];
        (slope, value - left.1 - slope * (place - left.0))
    };
    places.iter().zip(values).map(at).unzip()
}
