//! The direction among the normals along which an integrand changes most.
//!
//! It fits `value = h(axis · x)` for some curve `h`, which is exact for a call on a geometric average.
//! The first guess is the values' covariance with each normal. Each round then draws `h` through
//! the points, and takes a step of Gauss and Newton's method on what is left.

use super::look::length;

const ROUNDS: usize = 5;
/// The corners of the curve.
const KNOTS: usize = 24;

/// `rows` has a row for each normal, as long as `values`. The axis is a unit vector, without its
/// trailing zeros. There is none if no normal stands out from the noise.
pub fn fit(rows: &[f64], values: &[f64], guess: Option<&[f64]>) -> Option<Vec<f64>> {
    let count = values.len();
    let rows = Vec::from_iter(rows.chunks_exact(count).map(centred));
    if rows.len() == 1 {
        return Some(vec![1.0]);
    }
    let values = centred(values);
    let mut axis = match guess {
        Some(guess) => {
            Vec::from_iter(guess.iter().copied().chain(std::iter::repeat(0.0)).take(rows.len()))
        }
        None => {
            let (steps, noises) = regress(&rows, &vec![1.0; count], &values);
            shrunk(steps, &noises)?
        }
    };
    let mut unexplained = 1.0;
    for _ in 0..ROUNDS {
        let (slopes, residuals) = curve(&project(&rows, &axis), &values);
        unexplained = dot(&residuals, &residuals) / dot(&values, &values);
        let (mut steps, noises) = regress(&rows, &slopes, &residuals);
        let along = dot(&steps, &axis);
        steps.iter_mut().zip(&axis).for_each(|(step, axis)| *step -= along * axis);
        // Each normal was fitted as if alone, so the step's length is fitted last.
        let change = product(&project(&rows, &steps), &slopes);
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

/// For each row, the multiple of `slopes * row` that is nearest to `residuals`, and that one's variance.
fn regress(rows: &[Vec<f64>], slopes: &[f64], residuals: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (pulls, weights) = (product(slopes, residuals), product(slopes, slopes));
    let noises = product(&pulls, &pulls);
    let fit = |row: &Vec<f64>| {
        let squares = product(row, row);
        let size = dot(&weights, &squares);
        (dot(&pulls, row) / size, dot(&noises, &squares) / (size * size))
    };
    rows.iter().map(fit).unzip()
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
    let bin = |place: f64| (((place / reach + 1.0) * (KNOTS / 2) as f64) as usize).min(KNOTS - 1);
    let mut sums = [[0.0; 3]; KNOTS];
    for (&place, value) in places.iter().zip(values) {
        let [count, across, up] = &mut sums[bin(place)];
        (*count, *across, *up) = (*count + 1.0, *across + place, *up + value);
    }
    let knot =
        |&[count, across, up]: &[f64; 3]| (count >= 4.0).then_some((across / count, up / count));
    let knots = Vec::from_iter(sums.iter().filter_map(knot));
    let at = |(&place, value): (&f64, &f64)| {
        let after = knots.partition_point(|knot| knot.0 < place).min(knots.len().max(2) - 1).max(1);
        let Some(&[left, right]) = knots.get(after - 1..=after) else { return (0.0, *value) };
        let slope = (right.1 - left.1) / (right.0 - left.0);
        (slope, value - left.1 - slope * (place - left.0))
    };
    places.iter().zip(values).map(at).unzip()
}

pub fn project(rows: &[impl AsRef<[f64]>], axis: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; rows[0].as_ref().len()];
    for (row, &weight) in rows.iter().zip(axis).filter(|(_, weight)| **weight != 0.0) {
        sums.iter_mut().zip(row.as_ref()).for_each(|(sum, x)| *sum += weight * x);
    }
    sums
}

pub fn centred(values: &[f64]) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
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

/// In eight sums, which vectorise, and whose order no processor changes.
pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    let ((groups, rest), (others, other_rest)) = (first.as_chunks::<8>(), second.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (group, other) in groups.iter().zip(others) {
        (0..8).for_each(|k| sums[k] += group[k] * other[k]);
    }
    sums.iter().sum::<f64>() + rest.iter().zip(other_rest).map(|(a, b)| a * b).sum::<f64>()
}
