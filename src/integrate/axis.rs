//! The direction among the normals along which an integrand changes most.
//!
//! It fits `value = h(axis · x)` for some curve `h`, which is exact for a call on a geometric average.
//! The first guess is the values' covariance with each normal. Each round then draws `h` through
//! the points, and takes a step of Gauss and Newton's method on what is left.

use super::look::length;
use crate::simd::level::Level;

const ROUNDS: usize = 5;
/// The corners of the curve.
const KNOTS: usize = 24;
/// A long sum is kept in so many parts, which vectorise, and whose order no processor changes.
const LANES: usize = 8;

/// `rows` has a row for each normal, as long as `values`. The axis is a unit vector, without its
/// trailing zeros. There is none if no normal stands out from the noise.
pub fn fit(rows: &[f64], values: &[f64], guess: Option<&[f64]>) -> Option<Vec<f64>> {
    let count = values.len();
    let rows = Vec::from_iter(rows.chunks_exact(count));
    if rows.len() == 1 {
        return Some(vec![1.0]);
    }
    let (values, means) = (centred(values), Vec::from_iter(rows.iter().map(|row| mean(row))));
    let project = |axis: &[f64]| project_from(-dot(axis, &means), &rows, axis);
    let regress = |slopes: &[f64], residuals: &[f64]| regress(&rows, &means, slopes, residuals);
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
    for _ in 0..ROUNDS {
        let (slopes, residuals) = curve(&project(&axis), &values);
        unexplained = dot(&residuals, &residuals) / dot(&values, &values);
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

/// For each row less its mean, the multiple of `slopes * row` that is nearest to `residuals`, and that one's
/// variance.
fn regress(
    rows: &[&[f64]],
    means: &[f64],
    slopes: &[f64],
    residuals: &[f64],
) -> (Vec<f64>, Vec<f64>) {
    let (pulls, weights) = (product(slopes, residuals), product(slopes, slopes));
    let fit = |(row, &mean): (&&[f64], &f64)| {
        let [pull, size, noise] = sums([row, &pulls, &weights], |[x, pull, weight]| {
            let x = x - mean;
            [pull * x, weight * (x * x), (pull * x) * (pull * x)]
        });
        (pull / size, noise / (size * size))
    };
    rows.iter().zip(means).map(fit).unzip()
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
    let reach = 3.0 * length(places) / (places.len() as f64).sqrt();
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

pub fn project(rows: &[&[f64]], axis: &[f64]) -> Vec<f64> {
    project_from(0.0, rows, axis)
}

fn project_from(start: f64, rows: &[&[f64]], axis: &[f64]) -> Vec<f64> {
    let mut sums = vec![start; rows[0].len()];
    for (row, &weight) in rows.iter().zip(axis).filter(|(_, weight)| **weight != 0.0) {
        Level::best().run(
            #[inline(always)]
            || sums.iter_mut().zip(*row).for_each(|(sum, x)| *sum += weight * x),
        );
    }
    sums
}

fn mean(values: &[f64]) -> f64 {
    sums([values], |x| x)[0] / values.len() as f64
}

pub fn centred(values: &[f64]) -> Vec<f64> {
    let mean = mean(values);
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

pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    sums([first, second], |[a, b]| [a * b])[0]
}

/// The sums of each of the `terms` of the columns' entries, as far as the first column goes.
#[inline(always)]
fn sums<const IN: usize, const OUT: usize>(
    columns: [&[f64]; IN],
    terms: impl Fn([f64; IN]) -> [f64; OUT],
) -> [f64; OUT] {
    let count = columns[0].len();
    let groups = columns.map(|column| column[..count].as_chunks::<LANES>().0);
    let mut parts = Level::best().run(
        #[inline(always)]
        || {
            let mut parts = [[0.0; LANES]; OUT];
            for number in 0..count / LANES {
                let group = groups.map(|groups| groups[number]);
                for lane in 0..LANES {
                    let terms = terms(group.map(|own| own[lane]));
                    (0..OUT).for_each(|k| parts[k][lane] += terms[k]);
                }
            }
            parts
        },
    );
    for rest in count / LANES * LANES..count {
        let terms = terms(columns.map(|column| column[rest]));
        (0..OUT).for_each(|k| parts[k][0] += terms[k]);
    }
    parts.map(|parts| parts.iter().sum())
}
