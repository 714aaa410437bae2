//! Evaluates a round of a Rust integrand on the host.

use std::{
    num::NonZero,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{
    batch::Batch,
    integral::Integral,
    rounds::{Progress, Rounds},
};
use crate::{
    backend::cpu::cores::Cpu,
    device::Device,
    element::Real,
    error::{Error, Result},
    generator::Generator,
    interrupt,
    sink::sum::Sum,
    threads,
};

/// The batches whose sums wait to be added in order. With many outputs there are fewer.
const WAVE: usize = 4096;

/// Tells the user of progress, and gives true if they want to stop.
pub type Report<'a> = &'a dyn Fn(Progress) -> bool;

/// Adds a batch's sums, and reports that.
pub fn add(rounds: &mut Rounds, batch: &Batch, sums: &[Sum], report: Report) -> Result<()> {
    rounds.add(batch, sums)?;
    interrupt::stop_if(report(rounds.progress()))
}

/// A batch's coordinates and values. Values start as NaN, so one that is not written is an error.
struct Buffers<T> {
    coordinates: Vec<T>,
    values: Vec<f64>,
}

impl<T: Real> Buffers<T> {
    fn new() -> Self {
        Self { coordinates: Vec::new(), values: Vec::new() }
    }

    fn draw(
        &mut self,
        integral: &Integral,
        generator: &Generator,
        batch: &Batch,
        outputs: usize,
    ) -> Result<()> {
        self.values.clear();
        self.values.resize(batch.rows() * outputs, f64::NAN);
        self.coordinates.resize(batch.rows() * integral.first.dimensions(), T::zeroed());
        generator.fill_at(batch.points.start, integral.draw(), &mut self.coordinates)
    }
}

pub fn add_parallel(
    integral: &Integral,
    cpu: Cpu,
    outputs: usize,
    integrand: &(impl Fn(&[f64], &mut [f64]) + Sync),
    rounds: &mut Rounds,
    report: Report,
) -> Result<()> {
    let one_thread = Device(Arc::new(Cpu { threads: NonZero::new(1), ..cpu }));
    let each = rounds.batches_of_a_replicate();
    for replicate in 0..rounds.replicates() {
        let generator = integral.generator(replicate, &one_thread)?;
        let sum = |batch: &Batch| {
            let mut buffers = Buffers::new();
            buffers.draw(integral, &generator, batch, outputs)?;
            let points = buffers.coordinates.chunks_exact(integral.first.dimensions());
            for (point, values) in points.zip(buffers.values.chunks_exact_mut(outputs)) {
                integrand(point, values);
            }
            integral.sum(batch, &buffers.values, outputs)
        };
        let mut numbers = replicate as u64 * each..(replicate as u64 + 1) * each;
        while !numbers.is_empty() {
            let batches = numbers
                .by_ref()
                .take(WAVE / outputs.div_ceil(64))
                .map(|number| rounds.batch(number));
            let mut wave = Vec::from_iter(batches.map(|batch| (batch, Ok(Vec::new()))));
            let before = rounds.progress();
            let done = AtomicU64::new(before.done);
            let go_on =
                || interrupt::stop_if(report(Progress { done: done.load(Relaxed), ..before }));
            threads::for_each(
                cpu.threads().min(wave.len()),
                wave.iter_mut(),
                go_on,
                |(batch, sums)| {
                    *sums = sum(batch);
                    done.fetch_add(batch.rows() as u64, Relaxed);
                },
            )?;
            wave.into_iter().try_for_each(|(batch, sums)| rounds.add(&batch, &sums?))?;
            go_on()?;
        }
    }
    Ok(())
}

pub fn add_batches<T: Real, E: From<Error>>(
    integral: &Integral,
    outputs: usize,
    integrand: &mut impl FnMut(&[T], &mut [f64]) -> std::result::Result<(), E>,
    rounds: &mut Rounds,
    report: Report,
) -> std::result::Result<(), E> {
    let mut buffers = Buffers::new();
    let each = rounds.batches_of_a_replicate();
    for replicate in 0..rounds.replicates() {
        let generator = integral.generator(replicate, &integral.settings.device)?;
        for number in 0..each {
            let batch = rounds.batch(replicate as u64 * each + number);
            buffers.draw(integral, &generator, &batch, outputs)?;
            integrand(&buffers.coordinates, &mut buffers.values)?;
            add(rounds, &batch, &integral.sum(&batch, &buffers.values, outputs)?, report)?;
        }
    }
    Ok(())
}
