//! The direction among the normals along which an integrand changes most.
//!
//! It fits `value = h(axis · x)` for some curve `h`, which is exact for a call on a geometric average.
//! The first guess is the values' covariance with each normal. Each round then draws `h` through
//! the points, and takes a step of Gauss and Newton's method on what is left.

use super::look::length;
use crate::simd::level::Level;

const MOST_ROUNDS: usize = 5;
/// A round that leaves more than this share of what was unexplained is the last.
const SETTLED: f64 = 0.9;
/// The corners of the curve.
const KNOTS: usize = 24;
/// A long sum is kept in so many parts, which vectorise, and whose order no processor changes.
const LANES: usize = 32;

/// `rows` has a row for each normal, as long as `values`. The axis is a unit vector, without its
/// trailing zeros. There is none if no normal stands out from the noise.
pub fn fit(rows: &[f32], values: &[f64], guess: Option<&[f64]>) -> Option<Vec<f64>> {
    let count = values.len();
    let rows = Vec::from_iter(rows.chunks_exact(count));
    if rows.len() == 1 {
        return Some(vec![1.0]);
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
    unit(axis)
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

pub fn project(rows: &[&[f32]], axis: &[f64]) -> Vec<f64> {
    project_from(0.0, rows, axis)
}

fn project_from(start: f64, rows: &[&[f32]], axis: &[f64]) -> Vec<f64> {
    let mut sums = vec![start; rows[0].len()];
    let used = Vec::from_iter(rows.iter().zip(axis).filter(|(_, weight)| **weight != 0.0));
    // Four rows at a time save three passes over the sums.
    for some in used.chunks(4) {
        let [a, b, c, d] = std::array::from_fn(|k| {
            some.get(k).map_or((rows[0], 0.0), |(row, weight)| (**row, **weight))
        });
        Level::best().run(
            #[inline(always)]
            || {
                for (sum, (((&w, &x), &y), &z)) in
                    sums.iter_mut().zip(a.0.iter().zip(b.0).zip(c.0).zip(d.0))
                {
                    *sum += (a.1 * f64::from(w) + b.1 * f64::from(x))
                        + (c.1 * f64::from(y) + d.1 * f64::from(z));
                }
            },
        );
    }
    sums
}

fn mean_and_variance(row: &[f32]) -> (f64, f64) {
    let mean = sum(row) / row.len() as f64;
    (mean, dot(row, row) / row.len() as f64 - mean * mean)
}

pub fn centred(values: &[f64]) -> Vec<f64> {
    let mean = sum(values) / values.len() as f64;
    values.iter().map(|value| value - mean).collect()
}

fn unit(mut vector: Vec<f64>) -> Option<Vec<f64>> {
    let length = length(&vector);
    vector.iter_mut().for_each(|x| *x /= length);
    (length > 0.0 && length.is_finite()).then_some(vector)
}

fn product(first: &[f64], second: &[f64]) -> Vec<f64> {
    first.iter().zip(second).map(|(a, b)| a * b).collect()
}

pub fn sum<T: Copy + Into<f64>>(values: &[T]) -> f64 {
    sum_of(values, values, |x, _| x)
}

pub fn dot<A: Copy + Into<f64>, B: Copy + Into<f64>>(first: &[A], second: &[B]) -> f64 {
    sum_of(first, second, |a, b| a * b)
}

#[inline(always)]
fn sum_of<A: Copy + Into<f64>, B: Copy + Into<f64>>(
    first: &[A],
    second: &[B],
    term: impl Fn(f64, f64) -> f64,
) -> f64 {
    let ((groups, rest), (others, other_rest)) =
        (first.as_chunks::<LANES>(), second.as_chunks::<LANES>());
    let mut parts = Level::best().run(
        #[inline(always)]
        || {
            let mut parts = [0.0; LANES];
            for (group, other) in groups.iter().zip(others) {
                for lane in 0..LANES {
                    parts[lane] += term(group[lane].into(), other[lane].into());
                }
            }
            parts
        },
    );
    for ((part, &a), &b) in parts.iter_mut().zip(rest).zip(other_rest) {
        *part += term(a.into(), b.into());
    }
    parts.iter().sum()
}
