//! Uses every item of the first release's API, with its types spelt out. Never edit this file to
//! make it compile: a change that breaks it breaks users' programs.

use std::{
    ffi::c_void,
    fmt::{Debug, Display},
    hash::Hash,
    iter::FusedIterator,
    num::NonZero,
    panic::{RefUnwindSafe, UnwindSafe},
    str::FromStr,
};

use quasirand::{
    Brownian, Construction, Coordinates, Device, DeviceBuffer, DeviceView, DirectionNumbers,
    Distribution, Draw, Element, Error, ErrorKind, Estimate, Generator, Integrator, Layout, Points,
    Real, Result, Scramble, Sobol, SobolBuilder, Stop, Width, device_header, f16,
};

macro_rules! implement {
    ($($type:ty),+; $($bound:tt)+) => {{
        fn check<T: $($bound)+>() {}
        $(check::<$type>();)+
    }};
}

#[test]
fn types_keep_their_traits() {
    implement!(
        Brownian, Construction, Coordinates, Device, DeviceBuffer<f32>, DeviceView, DirectionNumbers,
        Distribution, Draw, Error, ErrorKind, Estimate, Generator, Integrator, Layout, Points,
        Scramble, Sobol, SobolBuilder, Stop, Width;
        Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe
    );
    implement!(Brownian, Device, DirectionNumbers, Draw, Generator, Integrator, Points, Sobol, SobolBuilder; Clone);
    implement!(Construction, Coordinates, ErrorKind, Layout, Scramble, Stop, Width; Copy + Eq + Hash);
    implement!(Construction, Coordinates, DirectionNumbers, Layout, Scramble, Width; Default);
    implement!(DeviceView, Distribution, Estimate; Copy);
    implement!(Brownian, Distribution, Estimate; PartialEq);
    implement!(Device, DirectionNumbers; FromStr<Err = Error>);
    implement!(Device; Display);
    implement!(Error; std::error::Error + Clone + Eq);
    implement!(Points; FusedIterator<Item = Vec<f64>>);
    implement!(Draw; From<Distribution> + From<&'static Brownian>);
    implement!(u8, u16, u32, u64, f16, f32, f64; Element);
    implement!(f32, f64; Real);
    assert_eq!((size_of::<DeviceView>(), align_of::<DeviceView>()), (32, 8));
}

#[test]
fn enums_keep_their_variants_and_numbers() {
    use ErrorKind::*;
    let kinds = [InvalidInput, PastEnd, Io, Unavailable, OutOfMemory, Compile, Driver, NonFinite];
    assert_eq!(kinds.map(|kind| kind as u8), [0, 1, 2, 3, 4, 5, 6, 7]);
    let scrambles = [Scramble::None, Scramble::Shift, Scramble::Lms, Scramble::Owen];
    assert_eq!(scrambles.map(|scramble| scramble as u8), [0, 1, 2, 3]);
    assert_eq!([Stop::Count as u8, Stop::Tolerance as u8, Stop::Budget as u8], [0, 1, 2]);
    assert_eq!([Construction::Bridge as u8, Construction::Steps as u8], [0, 1]);
    assert_eq!([Coordinates::Uniform as u8, Coordinates::Normal as u8], [0, 1]);
    assert_eq!([Layout::PointMajor as u8, Layout::DimensionMajor as u8], [0, 1]);
    assert_eq!(const { [Width::Bits32.bits(), Width::Bits64.bits()] }, [32u32, 64]);
}

#[test]
fn sequences_and_generators() -> Result<()> {
    let table: DirectionNumbers = "2 1 0 1\n3 2 1 1 3".parse()?;
    assert_eq!(table.dimensions(), 3usize);
    assert_eq!(DirectionNumbers::from_file("").unwrap_err().kind(), ErrorKind::Io);
    let builder: SobolBuilder = Sobol::builder(2usize).first_dimension(1usize).width(Width::Bits64);
    let sobol = builder.direction_numbers(&table).scramble(Scramble::Owen, 1u64, 2u64).build()?;
    assert_eq!((sobol.dimensions(), sobol.width()), (2usize, Width::Bits64));
    let mut points: Points = Sobol::new(2usize)?.scrambled(Scramble::None, 0u64, 0u64).points();
    assert_eq!(points.nth(1), Some(vec![0.5, 0.5]));

    let mut generator = Generator::new(&sobol, &Device::cpu())?.with_layout(Layout::DimensionMajor);
    generator.seek(4u64)?;
    for floats in [
        Distribution::Uniform,
        Distribution::UniformOpen,
        Distribution::STANDARD_NORMAL,
        Distribution::Normal { mean: 0f64, stddev: 1f64 },
        Distribution::LogNormal { mean: 0f64, stddev: 1f64 },
    ] {
        generator.prepare::<f16>(floats)?;
        generator.fill::<f16>(floats, &mut [f16::ZERO; 2])?;
    }
    generator.fill_at::<u8>(0u64, Distribution::Raw, &mut [0; 2])?;
    generator.fill_at(0, Distribution::Poisson { lambda: 1f64 }, &mut [0u32; 2])?;
    assert_eq!(generator.position(), 9u128);

    let brownian = Brownian::new(&[1f64, 2.0], 1usize, Construction::Steps)?;
    let mut path = vec![0f32; brownian.dimensions()];
    generator.fill(&brownian, &mut path)?;
    brownian.build::<f32>(&[1.0, 1.0], &mut path)?;
    assert_eq!(path, [1.0, 2.0]);
    Ok(())
}

/// It needs a GPU, so the test gives it the CPU and expects a refusal.
fn on_a_gpu(device: &Device) -> Result<Vec<f32>> {
    let mut generator = Generator::new(&Sobol::new(1)?, device)?;
    let _: DeviceView = generator.device_view()?;
    let mut buffer: DeviceBuffer<f32> = device.alloc::<f32>(4usize)?;
    let (out, len, _): (*mut f32, usize, bool) = (buffer.as_ptr(), buffer.len(), buffer.is_empty());
    generator.fill_device::<f32>(Distribution::Uniform, &mut buffer)?;
    generator.fill_device_at::<f32>(0u64, Distribution::Uniform, &mut buffer)?;
    // SAFETY: the stream is the default one, and the buffer is read only after a wait.
    unsafe {
        generator.set_stream(std::ptr::null_mut::<c_void>());
        generator.fill_pointer::<f32>(Distribution::Uniform, out, len)?;
        generator.fill_pointer_at::<f32>(0u64, Distribution::Uniform, out, len)?;
    }
    buffer.to_vec()
}

#[test]
fn devices() -> Result<()> {
    let _: [fn(usize) -> Result<Device>; 3] = [Device::cuda, Device::hip, Device::gpu];
    let _: fn() -> Result<Device> = Device::current_gpu;
    let cpu = Device::cpu_with_threads(NonZero::<usize>::MIN);
    let (_, ()): (String, ()) = (cpu.describe()?, cpu.synchronize()?);
    assert!(!cpu.is_gpu() && on_a_gpu(&cpu).is_err());
    assert!(String::as_str(&device_header()).contains("class Cursor"));
    Ok(())
}

#[test]
fn integrals() -> Result<()> {
    let integrator = Integrator::new(&Sobol::new(1)?)
        .device(&Device::cpu())
        .coordinates(Coordinates::Uniform)
        .replicates(4usize)
        .seed(1u64)
        .confidence(0.9f64)
        .points(2048u64)
        .absolute_tolerance(1e-2f64)
        .relative_tolerance(1e-2f64);
    let result: Estimate = integrator.integrate(|x: &[f64]| -> f64 { x[0] })?;
    let Estimate { estimate, standard_error, interval, points, replicates, stop, .. } = result;
    let _: (f64, f64, (f64, f64)) = (estimate, standard_error, interval);
    assert_eq!((points, replicates, stop), (1024u64, 4usize, Stop::Tolerance));
    let copy = |x: &[f64], values: &mut [f64]| {
        values.copy_from_slice(x);
        Ok(())
    };
    assert_eq!(integrator.integrate_batches::<f64, Error>(copy)?.points, 1024);
    // SAFETY: nothing runs, as the device is the CPU.
    let refused: Result<Estimate> = unsafe { integrator.integrate_source::<f32>("", &[0f64]) };
    assert!(refused.is_err());
    Ok(())
}

/// It is what `unwrap`, and a `main` that fails, print.
#[test]
fn an_errors_debug_text() {
    let error = Sobol::new(0).unwrap_err();
    let expected = format!("Error {{ kind: InvalidInput, message: {:?} }}", error.to_string());
    assert_eq!(format!("{error:?}"), expected);
}
