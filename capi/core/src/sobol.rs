//! A Sobol generator as the vendors have it: settings first, and an index that wraps.

use std::{ffi::c_void, num::NonZero};

use quasirand::{
    Device, DeviceView, DirectionNumbers, Distribution, Draw, Dtype, Element, Generator, Layout,
    Scramble, Sobol, Stream, Target, VendorDistribution, Width,
};

use crate::{Abi, MAX_DIMENSIONS, Outcome, Problem, check_poisson, check_room};

/// A type of generator.
#[derive(Clone, Copy)]
pub enum Kind {
    /// Refused, or forwarded.
    Pseudo,
    /// Ours.
    Sobol {
        /// Its words.
        width: Width,
        /// Whether it has the vendor's fixed scramble.
        scrambled: bool,
    },
}

/// Where and when a generator writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    /// On the caller's current GPU, in stream order.
    Device,
    /// On the host, in stream order.
    Host,
    /// On the host, before the call returns.
    HostBlocking,
}

/// The state behind a handle.
pub struct SobolGenerator {
    abi: &'static Abi,
    width: Width,
    memory: Memory,
    /// `None` is the vendor's fixed one.
    scramble: Option<(Scramble, u64, u64)>,
    dimensions: usize,
    layout: Layout,
    stream: Stream,
    offset: u64,
    position: u64,
    device: Device,
    /// Made from the settings above when first needed.
    generator: Option<Generator>,
    /// The paths, multivariate normal or copula that were last set.
    pub(crate) correlated: Option<Draw>,
}

/// The caller's host buffer, on its way to the stream's thread.
struct Lent<T>(*mut T);

impl<T> Lent<T> {
    fn pointer(&self) -> *mut T {
        self.0
    }
}

// SAFETY: the caller leaves the buffer alone until the stream has written it.
unsafe impl<T> Send for Lent<T> {}
// SAFETY: a stream, or a graph that captured it, runs one fill of the buffer at a time.
unsafe impl<T> Sync for Lent<T> {}

impl SobolGenerator {
    pub(crate) fn new(
        abi: &'static Abi,
        width: Width,
        scrambled: bool,
        memory: Memory,
    ) -> Outcome<Self> {
        Ok(Self {
            abi,
            width,
            memory,
            scramble: (!scrambled).then_some((Scramble::None, 0, 0)),
            dimensions: 1,
            layout: Layout::DimensionMajor,
            stream: Stream::DEFAULT,
            offset: 0,
            position: 0,
            device: if memory == Memory::Device {
                Device::current_gpu_preferring(abi.vendor)?
            } else {
                host()?
            },
            generator: None,
            correlated: None,
        })
    }

    /// Refuses a generator of another width.
    pub fn require_width(&self, width: Width) -> Outcome {
        let refusal =
            || Problem::Type.because(format!("this needs a {}-bit generator", width.bits()));
        (self.width == width).then_some(()).ok_or_else(refusal)
    }

    /// The size of its words.
    pub fn width(&self) -> Width {
        self.width
    }

    /// Goes back to the stored offset.
    pub fn restart(&mut self) {
        self.position = self.offset;
    }

    /// Stores an offset, and restarts there.
    pub fn set_offset(&mut self, offset: u64) -> Outcome {
        self.offset = offset;
        self.restart();
        Ok(())
    }

    /// The vendors' call, with their limit. It keeps the position.
    pub fn set_dimensions(&mut self, dimensions: u32) -> Outcome {
        if dimensions as usize > MAX_DIMENSIONS {
            return Err(Problem::Range.because(format!(
                "dimensions must be 1 to {MAX_DIMENSIONS}, not {dimensions}; quasirand_set_dimensions takes more"
            )));
        }
        self.set_any_dimensions(dimensions)
    }

    /// As many as the sequence has.
    pub fn set_any_dimensions(&mut self, dimensions: u32) -> Outcome {
        let dimensions = self.check_dimensions(dimensions.into())?;
        if std::mem::replace(&mut self.dimensions, dimensions) != dimensions {
            self.generator = None;
        }
        Ok(())
    }

    pub(crate) fn check_dimensions(&self, dimensions: u64) -> Outcome<usize> {
        let (most, advice) = match self.scramble {
            Some(_) => (DirectionNumbers::default().dimensions(), ""),
            None => (
                MAX_DIMENSIONS,
                "; the vendor's scramble has no more, so call quasirand_set_scramble first",
            ),
        };
        let refusal = || {
            Problem::Range
                .because(format!("dimensions must be 1 to {most}, not {dimensions}{advice}"))
        };
        (1..=most as u64).contains(&dimensions).then_some(dimensions as usize).ok_or_else(refusal)
    }

    /// Both vendors have one quasi-random ordering, with this number.
    pub fn check_ordering(&self, ordering: i32) -> Outcome {
        let refusal =
            || Problem::Range.because(format!("{ordering} is not the quasi-random ordering"));
        (ordering == 201).then_some(()).ok_or_else(refusal)
    }

    /// # Safety
    /// The stream is null, or of the context that is current at each later call.
    pub unsafe fn set_stream(&mut self, stream: *mut c_void) -> Outcome {
        // SAFETY: the caller vouches for the stream.
        self.stream = unsafe { Stream::new(stream.addr()) };
        Ok(())
    }

    /// Replaces any scramble, and restarts.
    pub fn set_scramble(&mut self, kind: i32, seed: u64, replicate: u64) -> Outcome {
        let scramble = choose(
            "scramble",
            kind,
            &[Scramble::None, Scramble::Shift, Scramble::Lms, Scramble::Owen],
        )?;
        (self.scramble, self.generator) = (Some((scramble, seed, replicate)), None);
        self.restart();
        Ok(())
    }

    /// Keeps the position.
    pub fn set_layout(&mut self, layout: i32) -> Outcome {
        self.layout = choose("layout", layout, &[Layout::DimensionMajor, Layout::PointMajor])?;
        Ok(())
    }

    /// Bounds a host generator's threads, or with 0 lifts the bound. It keeps the position.
    pub fn set_threads(&mut self, threads: u32) -> Outcome {
        if self.memory == Memory::Device {
            return Err(Problem::Type.because("only a host generator has threads"));
        }
        self.device = cpu(threads as usize);
        self.generator = None;
        Ok(())
    }

    /// The sequence for the caller's own kernels.
    pub fn view(&mut self) -> Outcome<DeviceView> {
        if self.memory != Memory::Device {
            return Err(Problem::Type.because("a host generator has no view"));
        }
        Ok(self.generator()?.device_view()?)
    }

    /// Builds and uploads the tables, and loads the kernel that is asked for most.
    pub fn initialize(&mut self) -> Outcome {
        Ok(self.generator()?.prepare::<f32>(Distribution::Uniform)?)
    }

    /// The generator for the settings and the caller's current context.
    fn generator(&mut self) -> Outcome<Generator> {
        if self.memory == Memory::Device && !self.device.is_current() {
            (self.device, self.generator) =
                (Device::current_gpu_preferring(self.abi.vendor)?, None);
        }
        let generator = match &self.generator {
            Some(generator) => generator.clone(),
            None => {
                check_room(2048 * self.dimensions)?;
                let plain = Sobol::builder(self.dimensions).width(self.width);
                let sobol = match self.scramble {
                    Some((scramble, seed, replicate)) => {
                        plain.scramble(scramble, seed, replicate).build()?
                    }
                    None => (self.abi.scrambled)(&plain.build()?),
                };
                self.generator.insert(Generator::new(&sobol, &self.device)?).clone()
            }
        };
        Ok(generator.with_stream(self.stream).with_layout(self.layout))
    }

    /// Writes `len` values and moves on.
    ///
    /// # Safety
    /// `out` is null, or has room for them in this generator's kind of memory.
    pub unsafe fn generate<T: Element>(
        &mut self,
        out: *mut T,
        len: usize,
        draw: impl Into<Draw>,
    ) -> Outcome {
        let (dimensions, offset) = (self.dimensions, self.position);
        if !len.is_multiple_of(dimensions) {
            return Err(Problem::Length
                .because(format!("{len} values are no whole points of {dimensions} dimensions")));
        }
        if out.is_null() || len == 0 {
            return Ok(());
        }
        if !out.is_aligned() || len > isize::MAX as usize / size_of::<T>() {
            return Err(Problem::Range.because(format!("{out:?} cannot hold {len} aligned values")));
        }
        let (generator, draw, out) = (self.generator()?, draw.into(), Lent(out));

        let is_on_device = self.memory == Memory::Device;
        let gpu =
            (self.memory == Memory::Host).then(|| Device::of_stream(self.abi.vendor, self.stream));
        let fill = move |generator: &Generator, draw: &Draw| {
            let (out, dtype) = (out.pointer(), Dtype::of::<T>());
            // SAFETY: the caller vouches for `out`.
            let target = unsafe {
                match is_on_device {
                    true => Target::device_at(out.addr() as u64, len, dtype),
                    false => Target::host_at(out.cast(), len, dtype),
                }
            };
            generator.write_wrapping(offset, draw, target)
        };
        match gpu.flatten() {
            None => fill(&generator, &draw)?,
            // Programs that never use a stream read their values without waiting for one.
            Some(gpu) if self.stream == Stream::DEFAULT => {
                gpu.wait_for_stream(self.stream)?;
                fill(&generator, &draw)?;
            }
            Some(gpu) => {
                // A fill of the host that passes these checks cannot fail.
                generator.prepare::<T>(&draw)?;
                gpu.enqueue(self.stream, move || drop(fill(&generator, &draw)))?;
            }
        }
        self.position = offset.wrapping_add((len / dimensions) as u64);
        Ok(())
    }

    /// Normals or, if `exponential`, log-normals. The vendors take a negative `stddev`.
    ///
    /// # Safety
    /// As for [`generate`](Self::generate).
    pub unsafe fn normal<T: Element + Into<f64>>(
        &mut self,
        out: *mut T,
        len: usize,
        [mean, stddev]: [T; 2],
        exponential: bool,
    ) -> Outcome {
        let (mean, stddev) = (mean.into(), stddev.into());
        let distribution = match exponential {
            true => VendorDistribution::LogNormal { mean, stddev },
            false => VendorDistribution::Normal { mean, stddev },
        };
        // SAFETY: the caller vouches for `out`.
        unsafe { self.generate(out, len, distribution) }
    }

    /// Uniforms in (0, 1], raised by a share of their step.
    ///
    /// # Safety
    /// As for [`generate`](Self::generate).
    pub unsafe fn uniform<T: Element>(&mut self, out: *mut T, len: usize, raise: f64) -> Outcome {
        // SAFETY: the caller vouches for `out`.
        unsafe { self.generate(out, len, VendorDistribution::Uniform { raise }) }
    }

    /// Checks `lambda` before the length.
    ///
    /// # Safety
    /// As for [`generate`](Self::generate).
    pub unsafe fn poisson(&mut self, out: *mut u32, len: usize, lambda: f64) -> Outcome {
        check_poisson(lambda)?;
        // SAFETY: the caller vouches for `out`.
        unsafe { self.generate(out, len, Distribution::Poisson { lambda }) }
    }
}

fn cpu(threads: usize) -> Device {
    NonZero::new(threads).map_or_else(Device::cpu, Device::cpu_with_threads)
}

/// The CPU, with the threads that the environment allows.
fn host() -> Outcome<Device> {
    const VARIABLE: &str = "QUASIRAND_THREADS";
    let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(Device::cpu());
    };
    let refusal = || Problem::Range.because(format!("{VARIABLE} is {text:?}, not a whole number"));
    text.to_str().and_then(|text| text.parse().ok()).map(cpu).ok_or_else(refusal)
}

pub(crate) fn choose<T: Copy>(name: &str, number: i32, choices: &[T]) -> Outcome<T> {
    let refusal = || Problem::Range.because(format!("{number} is no {name}"));
    choices.get(number as usize).copied().ok_or_else(refusal)
}
