//! The generator: it checks a draw, and hands it to its device's back end.

use std::{ffi::c_void, fmt, sync::Arc};

use crate::{
    backend::interface::{Job, LoadedTable, needs_gpu},
    buffer::DeviceBuffer,
    device::Device,
    draw::Draw,
    element::{Dtype, Element},
    error::{Error, Result},
    map::format::Format,
    recipe::replicates::Replicates,
    runtime::api::{Address, DEFAULT_STREAM, Handle},
    sink::request::{Layout, Request},
    sobol::Sobol,
    words::view::DeviceView,
};

/// Where values go.
#[doc(hidden)]
pub enum Target<'a> {
    /// Aligned memory, for exactly the values.
    Host(&'a mut [u8]),
    Device(Address),
    /// Nothing is written, but what a fill needs is made ready.
    Prepare,
}

/// What a generator shares with its clones.
pub(crate) struct Shared {
    pub sobol: Sobol,
    pub device: Device,
    sequence: Box<dyn LoadedTable>,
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
    pub(crate) stream: Handle,
    pub(crate) position: u128,
    replicates: Option<usize>,
}

impl Generator {
    /// A generator at point 0, point-major, and on a GPU's default stream.
    pub fn new(sobol: &Sobol, device: &Device) -> Result<Self> {
        let sequence = device.0.clone().load(&sobol.table)?;
        let shared = Arc::new(Shared { sobol: sobol.clone(), device: device.clone(), sequence });
        Ok(Self {
            shared,
            layout: Layout::default(),
            stream: DEFAULT_STREAM,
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
        self.stream = stream.addr();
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

    /// Checks a draw, and compiles and uploads what it needs. A later fill of device memory with
    /// that draw, type and layout only launches one kernel, so it can be
    /// captured in a graph. A GPU keeps the tables of its last 64 draws, within 24 MiB.
    pub fn prepare<'a, T: Element>(&self, draw: impl Into<Draw<'a>>) -> Result<()> {
        self.run::<T>(0, draw.into(), 0, Target::Prepare).map(drop)
    }

    /// Fills host memory with the next points. A GPU's values come in chunks of 32 MiB.
    pub fn fill<'a, T: Element>(&mut self, draw: impl Into<Draw<'a>>, out: &mut [T]) -> Result<()> {
        let (len, target) = (out.len(), Target::Host(bytemuck::cast_slice_mut(out)));
        self.position = self.run::<T>(self.position, draw.into(), len, target)?;
        Ok(())
    }

    /// Fills host memory with the points from `offset` on.
    pub fn fill_at<'a, T: Element>(
        &self,
        offset: u64,
        draw: impl Into<Draw<'a>>,
        out: &mut [T],
    ) -> Result<()> {
        let (len, target) = (out.len(), Target::Host(bytemuck::cast_slice_mut(out)));
        self.run::<T>(offset.into(), draw.into(), len, target).map(drop)
    }

    /// Queues a fill of a device buffer with the next points, and returns without waiting.
    pub fn fill_device<'a, T: Element>(
        &mut self,
        draw: impl Into<Draw<'a>>,
        out: &mut DeviceBuffer<T>,
    ) -> Result<()> {
        self.position = self.fill_buffer(self.position, draw.into(), out)?;
        Ok(())
    }

    /// Queues a fill of a device buffer with the points from `offset` on.
    pub fn fill_device_at<'a, T: Element>(
        &self,
        offset: u64,
        draw: impl Into<Draw<'a>>,
        out: &mut DeviceBuffer<T>,
    ) -> Result<()> {
        self.fill_buffer(offset.into(), draw.into(), out).map(drop)
    }

    /// Queues a fill of your own device memory with the next points. It needs only `T`'s
    /// alignment. The thread's current context is left as it was.
    ///
    /// # Safety
    /// The device may write `len` values at `out` until the stream has done so.
    pub unsafe fn fill_pointer<'a, T: Element>(
        &mut self,
        draw: impl Into<Draw<'a>>,
        out: *mut T,
        len: usize,
    ) -> Result<()> {
        let target = Target::Device(out.addr() as u64);
        self.position = self.run::<T>(self.position, draw.into(), len, target)?;
        Ok(())
    }

    /// Queues a fill of your own device memory with the points from `offset` on.
    ///
    /// # Safety
    /// As for [`fill_pointer`](Self::fill_pointer).
    pub unsafe fn fill_pointer_at<'a, T: Element>(
        &self,
        offset: u64,
        draw: impl Into<Draw<'a>>,
        out: *mut T,
        len: usize,
    ) -> Result<()> {
        self.run::<T>(offset.into(), draw.into(), len, Target::Device(out.addr() as u64)).map(drop)
    }

    /// The sequence on this generator's GPU, for kernels that include `quasirand_kernel.h`.
    pub fn device_view(&self) -> Result<DeviceView> {
        self.shared.sequence.lend_view()
    }

    fn fill_buffer<T: Element>(
        &self,
        offset: u128,
        draw: Draw,
        out: &DeviceBuffer<T>,
    ) -> Result<u128> {
        if !Arc::ptr_eq(&self.shared.device.card()?, &out.card) {
            return Err(Error::invalid(
                "the buffer is on another GPU or context than the generator",
            ));
        }
        let end = self.run::<T>(offset, draw, out.len(), Target::Device(out.memory.address()))?;
        out.card.session.hold_output(self.stream, &out.memory)?;
        Ok(end)
    }

    /// Returns the position after the points written.
    pub(crate) fn run<T: Element>(
        &self,
        offset: u128,
        draw: Draw,
        len: usize,
        target: Target,
    ) -> Result<u128> {
        let request = self.request(offset as u64, len)?;
        self.shared.sobol.check_range(offset, request.points as u128)?;
        // SAFETY: every method that makes a device target has a buffer of its own, or a caller who
        // vouched for it.
        unsafe { self.fill_request(&request, draw, T::DTYPE, target)? };
        Ok(offset + request.points as u128)
    }

    /// Each replicate's request, for a buffer of `len` values from the point `offset` on.
    #[doc(hidden)]
    pub fn request(&self, offset: u64, len: usize) -> Result<Request> {
        let dimensions = self.shared.sobol.dimensions();
        let Some(count) = self.replicates else {
            return Request::new(offset, len, dimensions, self.layout);
        };
        if !len.is_multiple_of(count * dimensions) {
            return Err(Error::invalid(format!(
                "a buffer of {len} values does not hold {count} replicates of whole points of \
                 {dimensions} dimensions"
            )));
        }
        Request::new(offset, len / count, dimensions, self.layout)
    }

    /// The fill beneath all others, for front ends that choose a type at run time. It does not
    /// check the range, so indices wrap after the last point, as the vendors' do.
    ///
    /// # Safety
    /// A device target may be written until the generator's stream has filled it.
    #[doc(hidden)]
    pub unsafe fn fill_request(
        &self,
        request: &Request,
        draw: Draw,
        dtype: Dtype,
        target: Target,
    ) -> Result<()> {
        let Shared { sobol, device, sequence } = &*self.shared;
        let format = Format::new(dtype, sobol.width());
        let stages = draw.stages(format, sobol.dimensions())?;
        let replicates =
            self.replicates.map(|count| Replicates::new(&sobol.recipe, count)).transpose()?;
        let job = Job { map: &*stages.map, format, combine: stages.combine, request, replicates };
        match target {
            Target::Prepare => sequence.prepare(job),
            Target::Device(_) if !device.is_gpu() => Err(needs_gpu()),
            _ if request.points == 0 => Ok(()),
            Target::Host(out) => sequence.fill_host(job, out),
            Target::Device(out) if out == 0 || !out.is_multiple_of(dtype.size() as u64) => {
                Err(Error::invalid(format!("{out:#x} is no aligned address for {dtype}")))
            }
            // SAFETY: the caller vouches for the memory, and that of `set_stream` for the stream.
            Target::Device(out) => unsafe { sequence.fill_device(job, out, self.stream) },
        }
    }

    /// The sequence that it draws from.
    #[doc(hidden)]
    pub fn sobol(&self) -> &Sobol {
        &self.shared.sobol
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
