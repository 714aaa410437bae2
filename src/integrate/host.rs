//! Evaluates batches of a Rust integrand on the host.

use std::{
    num::NonZero,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::integral::Integral;
use crate::{
    backend::cpu::cores::Cpu,
    device::Device,
    element::Real,
    error::{Error, Result},
    runtime::api::Stream,
    sink::{
        batch::{Batch, Evaluated},
        request::Layout,
    },
    target::Target,
    threads,
};

/// A batch's coordinates and values. Values start as NaN, so one that is not written is an error.
pub struct Buffers<T> {
    coordinates: Vec<T>,
    values: Vec<f64>,
}

impl<T: Real> Buffers<T> {
    pub fn new() -> Self {
        Self { coordinates: Vec::new(), values: Vec::new() }
    }

    pub fn evaluate<E: From<Error>>(
        &mut self,
        (integral, device, outputs): (&Integral, &Device, usize),
        batch: &Batch,
        integrand: impl FnOnce(&[T], &mut [f64]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Evaluated, E> {
        let (Self { coordinates, values }, dimensions) = (self, integral.first.dimensions());
        values.clear();
        values.resize(batch.rows() * outputs, f64::NAN);
        coordinates.resize(batch.rows() * dimensions, T::zeroed());
        integral.fill(
            batch,
            device,
            Layout::PointMajor,
            Stream::DEFAULT,
            Target::host(coordinates),
        )?;
        if batch.is_spliced {
            for row in (0..batch.rows()).step_by(2) {
                coordinates.copy_within(dimensions..2 * dimensions, row * dimensions);
            }
        }
        integrand(coordinates, values)?;
        Ok(integral.sum(batch, values, outputs)?)
    }
}

/// Shares batches among threads. The calling thread tells `go_on` of the rows done, and an error from that
/// ends the work.
pub fn in_parallel(
    (integral, cpu, outputs): (&Integral, Cpu, usize),
    integrand: &(impl Fn(&[f64], &mut [f64]) + Sync),
    batches: &[Batch],
    go_on: &dyn Fn(u64) -> Result<()>,
) -> Result<Vec<Evaluated>> {
    let one_thread = Device(Arc::new(Cpu { threads: NonZero::new(1), ..cpu }));
    let each_point = |coordinates: &[f64], values: &mut [f64]| {
        let points = coordinates.chunks_exact(integral.first.dimensions());
        points
            .zip(values.chunks_exact_mut(outputs))
            .for_each(|(point, values)| integrand(point, values));
        Ok(())
    };
    let (mut results, done) = (vec![Ok(Evaluated::default()); batches.len()], AtomicU64::new(0));
    threads::for_each(
        cpu.threads().min(batches.len()),
        batches.iter().zip(&mut results),
        || go_on(done.load(Relaxed)),
        |(batch, result)| {
            *result = Buffers::new().evaluate((integral, &one_thread, outputs), batch, each_point);
            done.fetch_add(batch.rows() as u64, Relaxed);
        },
    )?;
    results.into_iter().collect()
}
