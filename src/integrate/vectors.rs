//! Sums and products over a look's rows, with the same bits on every processor.

use crate::simd::level::Level;

/// A long sum is kept in so many parts, which vectorise.
const LANES: usize = 32;

pub fn project(rows: &[&[f32]], axis: &[f64]) -> Vec<f64> {
    project_from(0.0, rows, axis)
}

pub fn project_from(start: f64, rows: &[&[f32]], axis: &[f64]) -> Vec<f64> {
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

/// The root of the sum of squares, scaled so that those neither overflow nor vanish.
pub fn length(values: &[f64]) -> f64 {
    let unit = values.iter().fold(f64::MIN_POSITIVE, |most, x| x.abs().max(most));
    unit * values.iter().map(|x| (x / unit) * (x / unit)).sum::<f64>().sqrt()
}
