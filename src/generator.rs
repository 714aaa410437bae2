//! The generator: it checks a draw, and hands it to its device's back end.

use std::{ffi::c_void, fmt, sync::Arc};

use crate::{
    backend::interface::{Job, LoadedTable, needs_gpu},
    buffer::DeviceBuffer,
    device::Device,
    draw::Draw,
    element::Element,
    error::{Error, Result},
    recipe::replicates::Replicates,
    runtime::api::Stream,
    sink::request::{Layout, Request},
    sobol::Sobol,
    target::{Memory, Target},
    words::view::DeviceView,
};

/// What a generator shares with its clones.
pub(crate) struct Shared {
    pub sobol: Sobol,
    pub device: Device,
    table: Box<dyn LoadedTable>,
}

/// Fills buffers from a sequence, on one device.
///
/// A buffer holds whole points: its length is a multiple of the dimensions. `fill` methods go on
/// from where the last one ended, and `_at` methods take a point's index and change nothing. A
/// call that is refused writes nothing and keeps the position. Clones share their tables.
///
/// ```
/// use quasirand::{Device, Distribution, Generator, Sobol};
/// let mut generator = Generator::new(&Sobol::new(2)?, &Device::cpu())?;
/// let mut points = [0f32; 4];
/// generator.fill(Distribution::Uniform, &mut points)?;
/// generator.fill(Distribution::Uniform, &mut points)?;
/// assert_eq!(points, [0.75, 0.25, 0.25, 0.75]);
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone)]
pub struct Generator {
    pub(crate) shared: Arc<Shared>,
    pub(crate) layout: Layout,
    pub(crate) stream: Stream,
    pub(crate) position: u128,
    replicates: Option<usize>,
}

impl Generator {
    /// A generator at point 0, point-major, and on a GPU's default stream.
    pub fn new(sobol: &Sobol, device: &Device) -> Result<Self> {
        let table = device.0.clone().load(&sobol.table)?;
        let shared = Arc::new(Shared { sobol: sobol.clone(), device: device.clone(), table });
        Ok(Self {
            shared,
            layout: Layout::default(),
            stream: Stream::DEFAULT,
            position: 0,
            replicates: None,
        })
    }

    /// Sets the order of values in a buffer.
    #[must_use]
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Makes every fill draw `count` replicates of the sequence's scramble and seed, from its own
    /// on. A buffer then holds `count` equal parts, each as a generator of that replicate would
    /// fill it. A GPU makes them all in one launch.
    ///
    /// ```
    /// use quasirand::{Device, Distribution, Generator, Scramble, Sobol};
    /// let sobol = Sobol::new(2)?.scrambled(Scramble::Owen, 7, 0);
    /// let mut points = [0f64; 3 * 8 * 2];
    /// let mut generator = Generator::new(&sobol, &Device::cpu())?.with_replicates(3)?;
    /// generator.fill(Distribution::Uniform, &mut points)?;
    /// assert_eq!(sobol.with_replicate(1).points().next().unwrap(), points[16..18]);
    /// assert_eq!(generator.position(), 8);
    /// # Ok::<(), quasirand::Error>(())
    /// ```
    pub fn with_replicates(self, count: usize) -> Result<Self> {
        self.shared.sobol.check_replicates(count)?;
        Ok(Self { replicates: Some(count), ..self })
    }

    /// Queues later fills of device memory on a `CUstream` or `hipStream_t`. Null is the default
    /// stream.
    ///
    /// # Safety
    /// The stream belongs to the device's context, and lives while this generator or a clone
    /// makes calls with it.
    pub unsafe fn set_stream(&mut self, stream: *mut c_void) {
        // SAFETY: the caller vouches for the stream.
        self.stream = unsafe { Stream::new(stream.addr()) };
    }

    /// The index of the next point. After Sobol64's last it is 2^64.
    pub fn position(&self) -> u128 {
        self.position
    }

    /// Moves to the point `index`, at no cost.
    pub fn seek(&mut self, index: u64) -> Result<()> {
        self.shared.sobol.check_range(index.into(), 0)?;
        self.position = index.into();
        Ok(())
    }

    /// Checks a draw, and compiles and uploads what it needs. While the draw lives, a fill of device
    /// memory with it, in that type and layout, only launches a kernel.
    pub fn prepare<T: Element>(&self, draw: impl Into<Draw>) -> Result<()> {
        self.write_at(0, &draw.into(), Target::none(T::DTYPE)).map(drop)
    }

    /// Fills host memory with the next points. A GPU's values come in chunks of 32 MiB.
    pub fn fill<T: Element>(&mut self, draw: impl Into<Draw>, out: &mut [T]) -> Result<()> {
        self.position = self.write_at(self.position, &draw.into(), Target::host(out))?;
        Ok(())
    }

    /// Fills host memory with the points from `offset` on.
    pub fn fill_at<T: Element>(
        &self,
        offset: u64,
        draw: impl Into<Draw>,
        out: &mut [T],
    ) -> Result<()> {
        self.write_at(offset.into(), &draw.into(), Target::host(out)).map(drop)
    }

    /// Queues a fill of a device buffer with the next points, and returns without waiting.
    pub fn fill_device<T: Element>(
        &mut self,
        draw: impl Into<Draw>,
        out: &mut DeviceBuffer<T>,
    ) -> Result<()> {
        self.position = self.fill_buffer(self.position, &draw.into(), out)?;
        Ok(())
    }

    /// Queues a fill of a device buffer with the points from `offset` on.
    pub fn fill_device_at<T: Element>(
        &self,
        offset: u64,
        draw: impl Into<Draw>,
        out: &mut DeviceBuffer<T>,
    ) -> Result<()> {
        self.fill_buffer(offset.into(), &draw.into(), out).map(drop)
    }

    /// Queues a fill of your own device memory with the next points. It needs only `T`'s
    /// alignment. The thread's current context is left as it was.
    ///
    /// # Safety
    /// The device may write `len` values at `out` until the stream has done so.
    pub unsafe fn fill_pointer<T: Element>(
        &mut self,
        draw: impl Into<Draw>,
        out: *mut T,
        len: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        let target = unsafe { Target::device_at(out.addr() as u64, len, T::DTYPE) };
        self.position = self.write_at(self.position, &draw.into(), target)?;
        Ok(())
    }

    /// Queues a fill of your own device memory with the points from `offset` on.
    ///
    /// # Safety
    /// As for [`fill_pointer`](Self::fill_pointer).
    pub unsafe fn fill_pointer_at<T: Element>(
        &self,
        offset: u64,
        draw: impl Into<Draw>,
        out: *mut T,
        len: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        let target = unsafe { Target::device_at(out.addr() as u64, len, T::DTYPE) };
        self.write_at(offset.into(), &draw.into(), target).map(drop)
    }

    /// The sequence on this generator's GPU, for kernels that include `quasirand_kernel.h`.
    pub fn device_view(&self) -> Result<DeviceView> {
        self.shared.table.lend_view()
    }

    fn fill_buffer<T: Element>(
        &self,
        offset: u128,
        draw: &Draw,
        out: &DeviceBuffer<T>,
    ) -> Result<u128> {
        if !Arc::ptr_eq(&self.shared.device.card()?, &out.card) {
            return Err(Error::invalid(
                "the buffer is on another GPU or context than the generator",
            ));
        }
        // SAFETY: the buffer is this GPU's, and is held below until the fill has run.
        let target = unsafe { Target::device_at(out.memory.address(), out.len(), T::DTYPE) };
        let end = self.write_at(offset, draw, target)?;
        out.card.session.hold_output(self.stream, &out.memory)?;
        Ok(end)
    }
}

/// For the front ends, which choose a type at run time.
#[doc(hidden)]
impl Generator {
    pub fn sobol(&self) -> &Sobol {
        &self.shared.sobol
    }

    #[must_use]
    pub fn with_stream(self, stream: Stream) -> Self {
        Self { stream, ..self }
    }

    /// The points of each replicate, in a buffer of `len` values.
    pub fn points_in(&self, len: usize) -> Result<usize> {
        let (dimensions, count) = (self.shared.sobol.dimensions(), self.replicates.unwrap_or(1));
        if len.is_multiple_of(count * dimensions) {
            return Ok(len / (count * dimensions));
        }
        let replicates =
            self.replicates.map_or(String::new(), |count| format!("{count} replicates of "));
        Err(Error::invalid(format!(
            "a buffer of {len} values does not hold {replicates}whole points of {dimensions} dimensions"
        )))
    }

    /// Returns the position after the points written.
    #[inline]
    pub fn write_at(&self, offset: u128, draw: &Draw, target: Target) -> Result<u128> {
        let points = self.points_in(target.len)?;
        self.shared.sobol.check_range(offset, points as u128)?;
        self.write(offset as u64, points, draw, target).map(|()| offset + points as u128)
    }

    /// Indices wrap after the last point, as the vendors' do.
    pub fn write_wrapping(&self, offset: u64, draw: &Draw, target: Target) -> Result<()> {
        self.write(offset, self.points_in(target.len)?, draw, target)
    }

    fn write(&self, offset: u64, points: usize, draw: &Draw, target: Target) -> Result<()> {
        let Shared { sobol, device, table } = &*self.shared;
        let Target { dtype, memory, .. } = target;
        let request =
            &Request { offset, points, dimensions: 0..sobol.dimensions(), layout: self.layout };
        let replicates =
            self.replicates.map(|count| Replicates::new(&sobol.recipe, count)).transpose()?;
        let stages = draw.stages(dtype, sobol)?;
        let job = Job {
            map: &*stages.map,
            format: stages.format,
            combine: stages.combine,
            request,
            replicates,
        };
        match memory {
            Memory::None => table.prepare(job),
            Memory::Device(_) if !device.is_gpu() => Err(needs_gpu()),
            _ if points == 0 => Ok(()),
            Memory::Host(out) => table.fill_host(job, out),
            Memory::Device(out) if out == 0 || !out.is_multiple_of(dtype.size() as u64) => {
                Err(Error::invalid(format!("{out:#x} is no aligned address for {dtype}")))
            }
            // SAFETY: the target's maker vouched for the memory.
            Memory::Device(out) => unsafe { table.fill_device(job, out, self.stream) },
        }
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator")
            .field("device", &self.shared.device)
            .field("dimensions", &self.shared.sobol.dimensions())
            .field("layout", &self.layout)
            .field("position", &self.position)
            .field("replicates", &self.replicates)
            .finish_non_exhaustive()
    }
}
