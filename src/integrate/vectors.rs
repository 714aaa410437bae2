//! Sums and products over a look's rows, with the same bits on every processor.

use crate::{element::Real, simd::level::Level};

/// A long sum is kept in so many parts, which vectorise.
const LANES: usize = 32;

pub fn project(rows: &[&[f32]], axis: &[f64]) -> Vec<f64> {
    project_from(0.0, rows, axis)
}

/// Like the normals, it only guides a pilot, so it sums in f32.
pub fn project_from(start: f64, rows: &[&[f32]], axis: &[f64]) -> Vec<f64> {
    let mut sums = vec![start as f32; rows[0].len()];
    Level::best().run(
        #[inline(always)]
        || {
            for (row, &weight) in rows.iter().zip(axis).filter(|(_, weight)| **weight != 0.0) {
                sums.iter_mut().zip(*row).for_each(|(sum, x)| *sum += weight as f32 * x);
            }
        },
    );
    sums.into_iter().map(f64::from).collect()
}

pub fn mean_and_variance(row: &[f32]) -> (f64, f64) {
    let mean = sum(row) / row.len() as f64;
    (mean, dot(row, row) / row.len() as f64 - mean * mean)
}

pub fn centred(values: &[f64]) -> Vec<f64> {
    let mean = sum(values) / values.len() as f64;
    values.iter().map(|value| value - mean).collect()
}

pub fn unit(mut vector: Vec<f64>) -> Option<Vec<f64>> {
    let length = length(&vector);
    vector.iter_mut().for_each(|x| *x /= length);
    (length > 0.0 && length.is_finite()).then_some(vector)
}

pub fn product(first: &[f64], second: &[f64]) -> Vec<f64> {
    first.iter().zip(second).map(|(a, b)| a * b).collect()
}

pub fn sum<T: Real>(values: &[T]) -> f64 {
    sum_of(values, values, |x, _| x)
}

pub fn dot<T: Real>(first: &[T], second: &[T]) -> f64 {
    sum_of(first, second, |a, b| a * b)
}

#[inline(always)]
fn sum_of<T: Real>(first: &[T], second: &[T], term: impl Fn(T, T) -> T) -> f64 {
    let ((groups, rest), (others, other_rest)) =
        (first.as_chunks::<LANES>(), second.as_chunks::<LANES>());
    Level::best().run(
        #[inline(always)]
        || {
            let mut parts = [T::zeroed(); LANES];
            for (group, other) in groups.iter().zip(others) {
                for lane in 0..LANES {
                    parts[lane] = parts[lane] + term(group[lane], other[lane]);
                }
            }
            // In halves, since adding the parts one by one takes as long as a look's whole row.
            let mut totals: [f64; LANES / 4] = std::array::from_fn(|lane| {
                let part = |quarter: usize| parts[lane + quarter * LANES / 4].into();
                (part(0) + part(2)) + (part(1) + part(3))
            });
            rest.iter().zip(other_rest).for_each(|(&a, &b)| totals[0] += term(a, b).into());
            totals.iter().sum()
        },
    )
}

/// The root of the sum of squares, scaled so that those neither overflow nor vanish.
pub fn length(values: &[f64]) -> f64 {
    // Sizes are ordered as their bits are, and integers' maximum vectorises.
    let largest = values.iter().map(|x| x.abs().to_bits()).max().map_or(0.0, f64::from_bits);
    let unit = largest.max(f64::MIN_POSITIVE);
    let scale = unit.recip();
    unit * sum_of(values, values, |x, _| (x * scale) * (x * scale)).sqrt()
}
