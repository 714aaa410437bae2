//! Draws inside programs that XLA has compiled, for `quasirand.jax`. They run without Python.
//!
//! A program holds only a plan's key. It may run at any later time, and nothing tells us when it
//! is gone, so plans stay until the process ends.

mod api;
mod handler;
mod subnormals;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use pyo3::prelude::*;
use quasirand::{Dtype, Generator, OwnedDraw, Sobol};

use crate::{
    Device, Sequence, choose,
    draw::{DTYPES, Draw},
    fill::{Out, fill, replicated},
};
use handler::{Call, Failure, Offset, handle};

static PLANS: Mutex<BTreeMap<Vec<u8>, Arc<Plan>>> = Mutex::new(BTreeMap::new());

/// All of a draw but its offset and its length.
struct Plan {
    sobol: Sobol,
    /// It holds its tables, since to build one again could call Python.
    draw: OwnedDraw,
    dtype: Dtype,
    cpu: quasirand::Device,
    replicates: Option<usize>,
    /// By the name of their device.
    generators: Mutex<BTreeMap<String, Generator>>,
}

/// Keeps a plan for the programs that name `key`.
#[pyfunction]
pub fn xla_keep(
    key: String,
    sequence: &Sequence,
    draw: &Draw,
    dtype: &str,
    cpu: &Device,
    replicates: Option<usize>,
) -> crate::Result {
    let (sobol, dtype) = (sequence.0.clone(), choose("dtype", dtype, &DTYPES)?);
    let plan = Plan {
        draw: draw.0.keeping_tables(dtype, sobol.width(), sobol.dimensions())?,
        sobol,
        dtype,
        cpu: cpu.0.clone(),
        replicates,
        generators: Mutex::default(),
    };
    lock(&PLANS).entry(key.into_bytes()).or_insert(Arc::new(plan));
    Ok(())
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
    let plan = lock(&PLANS).get(call.key).cloned().ok_or_else(|| Failure::invalid(unknown))?;
    if call.draws == 0 || call.len == 0 {
        return Ok(());
    }

    let mut offsets = vec![Offset::default(); call.draws];
    let device = if let Some(stream) = call.stream {
        let gpu = quasirand::Device::holding(call.out as u64)?;
        // A kernel takes its offset from the host, so we wait for the work that computes it.
        // SAFETY: the stream and the offsets are on this GPU, and `offsets` is as long as they are.
        unsafe {
            gpu.wait_for_stream(std::ptr::without_provenance_mut(stream))?;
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
        let draw = plan.draw.draw();
        fill(generator.clone(), offset, draw, plan.dtype, out)?;
    }
    Ok(())
}

impl Plan {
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
