//! The generator: it checks a draw, and hands it to its device's back end.

use std::{ffi::c_void, fmt, sync::Arc};

use crate::{
    backend::{
        gpu::position::DevicePosition,
        interface::{Job, LoadedTable, Starts, needs_gpu},
    },
    buffer::DeviceBuffer,
    device::Device,
    draw::Draw,
    element::Element,
    error::{Error, Result},
    position::Position,
    recipe::replicates::{MAX_ROWS, Replicates},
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
/// A graph that captures a `fill` method writes the next points on each replay. From then on, a call that
/// reads or moves the position first waits for the draws of the replays that have been launched.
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
pub struct Generator {
    pub(crate) shared: Arc<Shared>,
    pub(crate) layout: Layout,
    pub(crate) stream: Stream,
    pub(crate) position: Position,
    replicates: Option<usize>,
}

impl Clone for Generator {
    fn clone(&self) -> Self {
        Self { position: self.position.snapshot(), ..self.at_start() }
    }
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
            position: Position::default(),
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
        self.position.peek()
    }

    /// Moves to the point `index`, at no cost.
    pub fn seek(&mut self, index: u64) -> Result<()> {
        self.shared.sobol.check_range(index.into(), 0)?;
        self.position.seek(index.into())
    }

    /// Checks a draw, and compiles and uploads what it needs. While the draw lives, a fill of device
    /// memory with it, in that type and layout, only launches a kernel.
    pub fn prepare<T: Element>(&self, draw: impl Into<Draw>) -> Result<()> {
        self.write_at(0, &draw.into(), Target::none(T::DTYPE))
    }

    /// Fills host memory with the next points. A GPU's values come in chunks of 32 MiB.
    pub fn fill<T: Element>(&mut self, draw: impl Into<Draw>, out: &mut [T]) -> Result<()> {
        self.write_next(self.stream, &draw.into(), Target::host(out))
    }

    /// Fills host memory with the points from `offset` on.
    pub fn fill_at<T: Element>(
        &self,
        offset: u64,
        draw: impl Into<Draw>,
        out: &mut [T],
    ) -> Result<()> {
        self.write_at(offset.into(), &draw.into(), Target::host(out))
    }

    /// Queues a fill of a device buffer with the next points, and returns without waiting.
    pub fn fill_device<T: Element>(
        &mut self,
        draw: impl Into<Draw>,
        out: &mut DeviceBuffer<T>,
    ) -> Result<()> {
        self.write_next(self.stream, &draw.into(), self.target_in(out)?)?;
        out.card.session.hold_output(self.stream, &out.memory)
    }

    /// Queues a fill of a device buffer with the points from `offset` on.
    pub fn fill_device_at<T: Element>(
        &self,
        offset: u64,
        draw: impl Into<Draw>,
        out: &mut DeviceBuffer<T>,
    ) -> Result<()> {
        self.write_at(offset.into(), &draw.into(), self.target_in(out)?)?;
        out.card.session.hold_output(self.stream, &out.memory)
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
        self.write_next(self.stream, &draw.into(), target)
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
        self.write_at(offset.into(), &draw.into(), target)
    }

    /// The sequence on this generator's GPU, for kernels that include `quasirand_kernel.h`.
    pub fn device_view(&self) -> Result<DeviceView> {
        self.shared.table.lend_view()
    }

    /// The caller holds the buffer until its fill has run.
    fn target_in<T: Element>(&self, out: &DeviceBuffer<T>) -> Result<Target<'static>> {
        if !Arc::ptr_eq(&self.shared.device.card()?, &out.card) {
            return Err(Error::invalid(
                "the buffer is on another GPU or context than the generator",
            ));
        }
        // SAFETY: the buffer is this GPU's, and the caller holds it.
        Ok(unsafe { Target::device_at(out.memory.address(), out.len(), T::DTYPE) })
    }

    pub(crate) fn at_start(&self) -> Self {
        Self { shared: self.shared.clone(), position: Position::default(), ..*self }
    }

    #[inline]
    pub(crate) fn write_next(&mut self, stream: Stream, draw: &Draw, target: Target) -> Result<()> {
        if stream != self.stream {
            let own = std::mem::replace(&mut self.stream, stream);
            let written = self.write_next(stream, draw, target);
            self.stream = own;
            return written;
        }
        if self.is_captured(&target)? {
            self.position = self.on_its_gpu(&self.position)?;
            return self.write_replayed(&self.position, draw, target);
        }
        let points = self.points_in(target.len)?;
        let start = self.position.take(&self.shared.sobol, points as u128)?;
        self.write(start as u64, None, points, draw, target)
            .inspect_err(|_| self.position.give_back(start, points as u128))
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

    #[inline]
    pub fn write_at(&self, offset: u128, draw: &Draw, target: Target) -> Result<()> {
        let points = self.points_in(target.len)?;
        self.shared.sobol.check_range(offset, points as u128)?;
        self.write(offset as u64, None, points, draw, target)
    }

    /// Indices wrap after the last point, as the vendors' do.
    pub fn write_wrapping(&self, offset: u64, draw: &Draw, target: Target) -> Result<()> {
        self.write(offset, None, self.points_in(target.len)?, draw, target)
    }

    /// Fills an equal part of device memory from each start, in one launch.
    ///
    /// # Safety
    /// The starts are in the device's memory, until the stream has read them.
    pub unsafe fn write_from(&self, starts: &Starts, draw: &Draw, target: Target) -> Result<()> {
        let points = self.points_in(target.len / starts.draws)?;
        self.shared.sobol.check_range(0, points as u128)?;
        if starts.draws * self.replicates.unwrap_or(1) > MAX_ROWS / self.shared.sobol.dimensions() {
            return Err(Error::invalid(
                "draws times replicates times dimensions may be at most 2^30",
            ));
        }
        self.write(0, Some(starts), points, draw, target)
    }

    /// Whether a fill of `target` would go into a graph.
    #[inline]
    pub fn is_captured(&self, target: &Target) -> Result<bool> {
        // The default stream cannot be captured.
        if self.stream == Stream::DEFAULT
            || target.len == 0
            || !matches!(target.memory, Memory::Device(_))
        {
            return Ok(false);
        }
        let session = &self.shared.device.card()?.session;
        session.enter().and_then(|_current| session.is_capturing(self.stream))
    }

    /// The position in the memory of this generator's GPU.
    pub fn on_its_gpu(&self, position: &Position) -> Result<Position> {
        let (card, mut moved) = (self.shared.device.card()?, position.clone());
        match &position.on_device {
            None => moved.on_device = Some(Arc::new(DevicePosition::new(&card, position.peek())?)),
            Some(there) if Arc::ptr_eq(&there.card, &card) => {}
            Some(_) => {
                return Err(Error::invalid(
                    "graphs on two GPUs cannot move one sequence; give each its own, or an offset",
                ));
            }
        }
        Ok(moved)
    }

    /// Captures a fill that takes the next points on each replay. The position is from `on_its_gpu`.
    pub fn write_replayed(&self, position: &Position, draw: &Draw, target: Target) -> Result<()> {
        let (sobol, points) = (&self.shared.sobol, self.points_in(target.len)?);
        // Nothing may be captured for a draw that is then refused.
        sobol.check_range(0, points as u128)?;
        target.address()?;
        self.write(0, None, 0, draw, Target::none(target.dtype))?;
        let last_start = (sobol.table.end() - points as u128) as u64;
        let position = position.on_device.as_ref().ok_or_else(needs_gpu)?;
        let offsets = position.capture(self.stream, points as u64, last_start)?;
        let starts = Starts { draws: 1, offsets, replicates: None, is_held_by_caller: false };
        self.write(0, Some(&starts), points, draw, target)
    }

    fn write(
        &self,
        offset: u64,
        starts: Option<&Starts>,
        points: usize,
        draw: &Draw,
        target: Target,
    ) -> Result<()> {
        let Shared { sobol, device, table } = &*self.shared;
        let request =
            &Request { offset, points, dimensions: 0..sobol.dimensions(), layout: self.layout };
        let replicates =
            self.replicates.map(|count| Replicates::new(&sobol.recipe, count)).transpose()?;
        let stages = draw.stages(target.dtype, sobol)?;
        let job = Job {
            map: &*stages.map,
            format: stages.format,
            joints: &stages.joints,
            request,
            replicates,
            starts,
        };
        match target.memory {
            Memory::None => table.prepare(job),
            Memory::Device(_) if !device.is_gpu() => Err(needs_gpu()),
            _ if points == 0 => Ok(()),
            Memory::Host(out) => table.fill_host(job, out),
            // SAFETY: the target's maker vouched for the memory.
            Memory::Device(_) => unsafe { table.fill_device(job, target.address()?, self.stream) },
        }
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator")
            .field("device", &self.shared.device)
            .field("dimensions", &self.shared.sobol.dimensions())
            .field("layout", &self.layout)
            .field("position", &self.position())
            .field("replicates", &self.replicates)
            .finish_non_exhaustive()
    }
}
