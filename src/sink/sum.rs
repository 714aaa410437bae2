//! Sums that keep the digits of values with a large common part.
//!
//! Adding 1e14 + 0.25 to itself a thousand times loses the 0.25. So a short run of values is summed
//! about a centre, its first value, and runs are added in two doubles, which hold about 106 bits.

/// The values in a run. Few enough that a plain sum of their deviations loses little.
const RUN: usize = 256;

/// A sum of an integrand's values. Mirrors `Sum` in kernels/sink/sum.h.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
#[doc(hidden)]
pub struct Sum {
    /// The sum, rounded.
    pub(crate) high: f64,
    /// What the rounding left out.
    pub(crate) low: f64,
    /// The sum of the absolute values.
    pub(crate) magnitude: f64,
}

/// Where an integrand gave NaN or an infinity.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct NonFinite {
    pub replicate: usize,
    pub index: u64,
    pub output: usize,
}

impl Sum {
    /// The sum of each column, or the position of the first value that is not finite. A column's
    /// sum has the same bits whatever stands beside it.
    pub(crate) fn of_columns(values: &[f64], columns: usize) -> Result<Vec<Self>, usize> {
        let sums =
            if columns == 1 { vec![Self::of(values)] } else { Self::of_rows(values, columns) };
        if sums.iter().all(|sum| sum.magnitude.is_finite()) {
            return Ok(sums);
        }
        values.iter().position(|value| !value.is_finite()).map_or(Ok(sums), Err)
    }

    fn of(values: &[f64]) -> Self {
        let mut sum = Self::default();
        for run in values.chunks(RUN) {
            let centre = run[0];
            let deviations = run.iter().map(|value| value - centre).sum();
            let magnitude = run.iter().map(|value| value.abs()).sum();
            sum.add(Self::of_run(run.len() as f64, centre, deviations, magnitude));
        }
        sum
    }

    /// Does what [`of`](Self::of) does to all columns at once, a row at a time, which vectorises.
    fn of_rows(values: &[f64], columns: usize) -> Vec<Self> {
        let mut sums = vec![Self::default(); columns];
        let mut deviations = vec![0.0; columns];
        let mut magnitudes = vec![0.0; columns];
        for run in values.chunks(RUN * columns) {
            let centres = &run[..columns];
            deviations.fill(0.0);
            magnitudes.fill(0.0);
            for row in run.chunks_exact(columns) {
                add_row(row, centres, &mut deviations, &mut magnitudes);
            }
            let count = (run.len() / columns) as f64;
            for (k, sum) in sums.iter_mut().enumerate() {
                sum.add(Self::of_run(count, centres[k], deviations[k], magnitudes[k]));
            }
        }
        sums
    }

    /// The sum of `count` values, from the sums of their deviations from `centre` and of their sizes.
    pub fn of_run(count: f64, centre: f64, deviations: f64, magnitude: f64) -> Self {
        let product = count * centre;
        let mut sum = Self { high: product, low: count.mul_add(centre, -product), magnitude };
        sum.add(Self { high: deviations, ..Self::default() });
        sum
    }

    pub(crate) fn add(&mut self, other: Self) {
        // Knuth's two-sum finds the rounding error of `high` exactly.
        let high = self.high + other.high;
        let added = high - self.high;
        let error = (self.high - (high - added)) + (other.high - added);
        self.high = high;
        self.low += error + other.low;
        self.magnitude += other.magnitude;
    }

    /// The mean of `count` values, less `centre`. It has all its digits if the two are close.
    pub(crate) fn mean_from(&self, centre: f64, count: f64) -> f64 {
        let mut rest = *self;
        rest.add(Self::of_run(count, -centre, 0.0, 0.0));
        (rest.high + rest.low) / count
    }

    pub(crate) fn magnitude(&self) -> f64 {
        self.magnitude
    }
}

fn add_row(row: &[f64], centres: &[f64], deviations: &mut [f64], magnitudes: &mut [f64]) {
    let totals = deviations.iter_mut().zip(magnitudes);
    for ((value, centre), (deviation, magnitude)) in row.iter().zip(centres).zip(totals) {
        *deviation += value - centre;
        *magnitude += value.abs();
    }
}
