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
use quasirand::{Dtype, Generator, Sobol, Stream};

use crate::{
    Device, Sequence,
    draw::Draw,
    fill::{Out, replicated},
    signals::detach,
};
use handler::{Call, Failure, Offset, handle};

static LIVING: Mutex<BTreeMap<Vec<u8>, Weak<Compiled>>> = Mutex::new(BTreeMap::new());

/// All of a draw but its offset and its length.
struct Compiled {
    sobol: Sobol,
    /// It holds its tables, since to build one again could call Python.
    draw: quasirand::Draw,
    dtype: Dtype,
    cpu: quasirand::Device,
    replicates: Option<usize>,
    /// By the name of their device.
    generators: Mutex<BTreeMap<String, Generator>>,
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
    /// `name` stands for the sequence, the threads and the replicates.
    #[new]
    fn new(
        py: Python,
        name: &str,
        sequence: &Sequence,
        draw: &Draw,
        dtype: &str,
        cpu: &Device,
        replicates: Option<usize>,
    ) -> crate::Result<Self> {
        let (sobol, dtype, draw) =
            (sequence.0.clone(), draw.dtype_named(dtype)?, draw.draw.clone());
        let (fingerprint, tables) = detach(py, || draw.fingerprint(dtype, &sobol))?;
        // A dimension has a direction vector for each bit.
        let bytes = tables + sobol.dimensions() * (sobol.width().bits() as usize).pow(2) / 8;
        let (key, mut living) = (format!("{name}-{fingerprint:x}"), lock(&LIVING));
        living.retain(|_, compiled| compiled.strong_count() > 0);
        let entry = living.entry(key.clone().into_bytes()).or_default();
        let (cpu, generators) = (cpu.0.clone(), Mutex::default());
        let compiled = entry.upgrade().unwrap_or_else(|| {
            Arc::new(Compiled { sobol, draw, dtype, cpu, replicates, generators })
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
    let plan = lock(&LIVING)
        .get(call.key)
        .and_then(Weak::upgrade)
        .ok_or_else(|| Failure::invalid(unknown))?;
    if call.draws == 0 || call.len == 0 {
        return Ok(());
    }

    let mut offsets = vec![Offset::default(); call.draws];
    let device = if let Some(stream) = call.stream {
        let gpu = quasirand::Device::holding(call.out as u64)?;
        // A kernel takes its offset from the host, so we wait for the work that computes it.
        // SAFETY: the stream and the offsets are on this GPU, and `offsets` is as long as they are.
        unsafe {
            gpu.wait_for_stream(Stream::new(stream))?;
            gpu.download(call.offsets as u64, bytemuck::cast_slice_mut(&mut offsets))?;
        }
        gpu
    } else {
        let source = std::ptr::with_exposed_provenance::<Offset>(call.offsets);
        // SAFETY: the aligned buffer holds this many offsets.
        unsafe { source.copy_to_nonoverlapping(offsets.as_mut_ptr(), call.draws) };
        plan.cpu.clone()
    };

    let generator = plan.generator(&device)?;
    let len = call.len / call.draws;
    for (k, [low, high, is_negative]) in offsets.into_iter().enumerate() {
        let offset = u64::from(high) << 32 | u64::from(low);
        if is_negative != 0 {
            return Err(Failure::invalid(format!(
                "offset must be 0 or more, not {}; if an int32 has overflowed, use uint32",
                offset.cast_signed()
            )));
        }
        let out = Out(call.out + k * len * plan.dtype.size(), len, false, call.stream);
        // SAFETY: the caller vouches for the result and the stream.
        let (generator, target) = unsafe { out.bind(generator.clone(), plan.dtype) };
        generator.write_at(offset.into(), &plan.draw, target)?;
    }
    Ok(())
}

impl Compiled {
    fn generator(&self, device: &quasirand::Device) -> quasirand::Result<Generator> {
        let name = device.to_string();
        if let Some(generator) = lock(&self.generators).get(&name) {
            return Ok(generator.clone());
        }
        // No lock is held during the upload, which another GPU's thread need not wait for.
        let generator = replicated(Generator::new(&self.sobol, device)?, self.replicates)?;
        Ok(lock(&self.generators).entry(name).or_insert(generator).clone())
    }
}

/// A panic cannot leave either map half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
