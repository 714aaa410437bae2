//! Draws inside programs that XLA has compiled, for `quasirand.jax`. They run without Python.
//!
//! A program holds only a draw's key, which is a hash of its contents. Python keeps the draw alive
//! beside the program, and the handler finds it here by that key.

mod api;
mod handler;
mod subnormals;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use pyo3::prelude::*;
use quasirand::{Dtype, Generator, Numbers, Sobol, Starts};

use crate::{
    Device, Sequence,
    draw::Draw,
    fill::{Out, replicated},
    signals::detach,
};
use handler::{Call, Failure, handle};

static LIVING: Mutex<BTreeMap<Vec<u8>, Weak<Compiled>>> = Mutex::new(BTreeMap::new());

/// All of a draw but where it starts.
struct Compiled {
    sobol: Sobol,
    /// It holds its tables, since to build one again could call Python.
    draw: quasirand::Draw,
    dtype: Dtype,
    cpu: quasirand::Device,
    replicates: Option<usize>,
    /// Without the axes that `vmap` adds.
    shape: Vec<usize>,
    /// One for each device that it has run on.
    generators: Mutex<Vec<(quasirand::Device, Generator)>>,
}

/// While it lives, programs that name its key can run.
#[pyclass(frozen)]
pub struct XlaDraw {
    #[pyo3(get)]
    key: String,
    /// The memory that it holds.
    #[pyo3(get)]
    bytes: usize,
    _compiled: Arc<Compiled>,
}

#[pymethods]
impl XlaDraw {
    /// `name` stands for the sequence, the threads and `sizes`, which are the replicates and the shape.
    #[new]
    fn new(
        py: Python,
        name: &str,
        sequence: &Sequence,
        draw: &Draw,
        dtype: &str,
        cpu: &Device,
        sizes: (Option<usize>, Vec<usize>),
    ) -> crate::Result<Self> {
        let (sobol, dtype, draw) =
            (sequence.0.clone(), draw.dtype_named(dtype)?, draw.draw.clone());
        let (fingerprint, tables) = detach(py, || draw.fingerprint(dtype, &sobol))?;
        // A dimension has a direction vector for each bit.
        let bytes = tables + sobol.dimensions() * (sobol.width().bits() as usize).pow(2) / 8;
        let (key, mut living) = (format!("{name}-{fingerprint:x}"), lock(&LIVING));
        living.retain(|_, compiled| compiled.strong_count() > 0);
        let entry = living.entry(key.clone().into_bytes()).or_default();
        let (cpu, (replicates, shape), generators) = (cpu.0.clone(), sizes, Mutex::default());
        let compiled = entry.upgrade().unwrap_or_else(|| {
            Arc::new(Compiled { sobol, draw, dtype, cpu, replicates, shape, generators })
        });
        *entry = Arc::downgrade(&compiled);
        Ok(Self { key, bytes, _compiled: compiled })
    }
}

/// The addresses of the handlers for the CPU and for GPUs.
#[pyfunction]
pub fn xla_handlers(py: Python) -> crate::Result<(usize, usize)> {
    // A handler cannot ask Python where NVRTC is.
    crate::share_site_packages(py)?;
    let (on_cpu, on_gpu): (api::Handler, api::Handler) = (handle::<false>, handle::<true>);
    Ok((on_cpu as usize, on_gpu as usize))
}

/// # Safety
/// The call's memory and stream are XLA's, and its result has the type of the plan that it names.
unsafe fn run(call: &Call) -> Result<(), Failure> {
    let unknown = "this draw was traced in another process; trace its function in this one first";
    let compiled = lock(&LIVING)
        .get(call.key)
        .and_then(Weak::upgrade)
        .ok_or_else(|| Failure::invalid(unknown))?;
    let ([Some(offsets), replicates], 1..) = (call.starts, call.len) else { return Ok(()) };
    let draws = call.len / compiled.shape.iter().product::<usize>();
    let starts = Starts { draws, offsets, replicates, is_held_by_caller: true };
    // SAFETY: the caller vouches for the result, the starts and the stream.
    unsafe {
        if call.stream.is_none() {
            return compiled.run_on_cpu(call, &starts);
        }
        let generator = compiled.generator(Some(call.out as u64))?;
        let generator = replicated(generator, compiled.replicates.or(replicates.map(|_| 1)))?;
        let (generator, target) =
            Out(call.out, call.len, false, call.stream).bind(generator, compiled.dtype);
        Ok(generator.write_from(&starts, &compiled.draw, target)?)
    }
}

/// # Safety
/// `numbers` is aligned host memory with a number for this draw.
unsafe fn read(name: &str, numbers: Numbers, draw: usize) -> Result<u64, Failure> {
    let (first, count) = (
        std::ptr::with_exposed_provenance::<u32>(numbers.address as usize),
        numbers.words_each as usize,
    );
    // SAFETY: the caller vouches for it.
    let words = unsafe { std::slice::from_raw_parts(first.add(draw * count), count) };
    let number = words.iter().rev().fold(0, |high, &word| high << 32 | i128::from(word));
    if numbers.is_signed && words[count - 1].cast_signed() < 0 {
        let number = number - (1 << (32 * count));
        return Err(Failure::invalid(format!(
            "{name} must be 0 or more, not {number}; if an int32 has overflowed, use uint32"
        )));
    }
    Ok(number as u64)
}

impl Compiled {
    /// # Safety
    /// As for `run`.
    unsafe fn run_on_cpu(&self, call: &Call, starts: &Starts) -> Result<(), Failure> {
        let (own, len) = (self.generator(None)?, call.len / starts.draws);
        let bytes = len * self.dtype.size();
        for draw in 0..starts.draws {
            let out = call.out + draw * bytes;
            // SAFETY: the caller vouches for the result and the starts.
            let fill = || unsafe {
                let generator = match starts.replicates {
                    None => own.clone(),
                    Some(numbers) => Generator::new(
                        &self.sobol.with_replicate(read("replicate", numbers, draw)?),
                        &self.cpu,
                    )?,
                };
                let (generator, target) = Out(out, len, false, None)
                    .bind(replicated(generator, self.replicates)?, self.dtype);
                Ok::<_, Failure>(generator.write_at(
                    read("offset", starts.offsets, draw)?.into(),
                    &self.draw,
                    target,
                )?)
            };
            match fill() {
                // Under `vmap` this may be a lane that a `cond` masks out. So it gets what a GPU gives.
                // SAFETY: this is the draw's part of the result.
                Err(_) if call.rank > self.shape.len() => unsafe {
                    std::ptr::with_exposed_provenance_mut::<u8>(out).write_bytes(0xff, bytes)
                },
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// That of the GPU which holds `address`, or else of the CPU.
    fn generator(&self, address: Option<u64>) -> quasirand::Result<Generator> {
        let find = |known: &[(quasirand::Device, Generator)]| {
            let serves = |device: &quasirand::Device| {
                address.map_or(!device.is_gpu(), |address| device.holds(address))
            };
            known.iter().find(|own| serves(&own.0)).map(|own| own.1.clone())
        };
        if let Some(generator) = find(&lock(&self.generators)) {
            return Ok(generator);
        }
        // No lock is held during the upload, which another GPU's thread need not wait for.
        let device = address.map_or(Ok(self.cpu.clone()), quasirand::Device::holding)?;
        let generator = Generator::new(&self.sobol, &device)?;
        let mut known = lock(&self.generators);
        // A program holds only the tables of the generator that is kept.
        Ok(find(&known).unwrap_or_else(|| known.push_mut((device, generator)).1.clone()))
    }
}

/// A panic cannot leave either list half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
