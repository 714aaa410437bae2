//! What only a real NVIDIA card can show. Each test has a context of its own, since a wait in a
//! shared one would end another test's capture.

use std::{ptr::null_mut, sync::atomic::Ordering::SeqCst};

use cudarc::driver::sys::*;
use quasirand::{
    Brownian, Construction, Device, Distribution, Draw, Generator, Layout, MultivariateNormal,
    Scramble, Sobol, Width,
};

use crate::suite::{Backend, Test, guest::Gate, queued::on_cpu};

pub const TESTS: &[Test] = &[
    ("more_than_2_to_32_values", more_than_2_to_32_values),
    ("guest::most_of_the_card", most_of_the_card),
    ("graph_capture", graph_capture),
    ("guest::first_free_harms_no_work", first_free_harms_no_work),
    ("callers_context_and_stream", callers_context_and_stream),
    #[cfg(feature = "cudarc")]
    ("cudarc_slices", cudarc_slices),
];

macro_rules! cuda {
    ($call:expr) => {
        // SAFETY: the tests pass live handles, and pointers that outlive the call.
        assert_eq!(unsafe { $call }, CUresult::CUDA_SUCCESS)
    };
}

fn new_context() -> (CUcontext, CUstream) {
    let (mut context, mut stream) = (null_mut(), null_mut());
    // cudarc declares a different form of this call for each toolkit.
    type Create = unsafe extern "C" fn(*mut CUcontext, u32, i32) -> CUresult;
    cuda!(culib().get::<Create>("cuCtxCreate_v2").unwrap()(&mut context, 0, 0));
    cuda!(cuStreamCreate(&mut stream, 1));
    (context, stream)
}

fn current_context() -> CUcontext {
    let mut context = null_mut();
    cuda!(cuCtxGetCurrent(&mut context));
    context
}

fn more_than_2_to_32_values(Backend { device, .. }: &Backend) {
    let len = (1 << 32) + 3 * 1_000_001 + 2;
    let (mut buffer, mut expected) = (device.alloc::<u8>(len).unwrap(), vec![0; len]);
    for (dimensions, layout) in
        [(1, Layout::PointMajor), (3, Layout::PointMajor), (3, Layout::DimensionMajor)]
    {
        let sobol = Sobol::builder(dimensions)
            .width(Width::Bits64)
            .scramble(Scramble::Owen, 1, 0)
            .build()
            .unwrap();
        let on = |device| Generator::new(&sobol, device).unwrap().with_layout(layout);
        on(device).fill_device(Distribution::Raw, &mut buffer).unwrap();
        on(&Device::cpu()).fill(Distribution::Raw, &mut expected).unwrap();
        assert!(buffer.to_vec().unwrap() == expected, "{dimensions} dimensions, {layout:?}");
    }
}

/// Each kernel writes the first, middle and last values of a fill of four fifths of free memory.
fn most_of_the_card(_: &Backend) {
    const SAMPLE: usize = 1000;
    let (context, _) = new_context();
    let (mut free, mut total, mut address) = (0, 0, 0);
    cuda!(cuMemGetInfo_v2(&mut free, &mut total));
    let points = (free / 5 * 4 / (8 * 4)).min(1 << 32);
    cuda!(cuMemAlloc_v2(&mut address, points * 8 * 4));
    let covariance = Vec::from_iter(
        (0..8).map(|i| [0, 1, 2, 3, 4, 5, 6, 7].map(|j| 0.5f64.powi(i32::abs(i - j)))),
    );
    let normal = MultivariateNormal::new(&[1.0; 8], &covariance).unwrap();
    let pca = Brownian::new(&[1.0], 8, Construction::Pca).unwrap();
    let sobol = Sobol::new(8).unwrap().scrambled(Scramble::Owen, 1, 0);
    for draw in [Draw::from(&normal), Draw::from(&pca), Distribution::Uniform.into()] {
        for layout in [Layout::PointMajor, Layout::DimensionMajor] {
            let on = |device| Generator::new(&sobol, &device).unwrap().with_layout(layout);
            cuda!(cuMemsetD32_v2(address, u32::MAX, points * 8));
            let gpu = on(Device::current_gpu().unwrap());
            // SAFETY: the memory is of the generator's context, and is read only after a wait.
            unsafe { gpu.fill_pointer_at(0, &draw, address as *mut f32, points * 8) }.unwrap();
            for first in [0, points / 2, points - SAMPLE] {
                let (mut expected, mut actual) = ([0f32; 8 * SAMPLE], [0f32; 8 * SAMPLE]);
                on(Device::cpu()).fill_at(first as u64, &draw, &mut expected).unwrap();
                for (row, part) in actual.chunks_mut(SAMPLE).enumerate() {
                    let at = match layout {
                        Layout::PointMajor => first * 8 + row * SAMPLE,
                        _ => row * points + first,
                    };
                    cuda!(cuMemcpyDtoH_v2(
                        part.as_mut_ptr().cast(),
                        address + 4 * at as u64,
                        4 * SAMPLE
                    ));
                }
                assert!(actual == expected, "{draw:?} {layout:?} from point {first} of {points}");
            }
        }
    }
    cuda!(cuCtxDestroy_v2(context));
}

fn graph_capture(_: &Backend) {
    let (context, stream) = new_context();
    let (device, sobol) = (Device::current_gpu().unwrap(), Sobol::new(4).unwrap());
    let [prepared, unprepared] = [12.5, 99.0].map(|lambda| Distribution::Poisson { lambda });
    let brownian = Brownian::new(&[1.0, 2.0, 3.0, 4.0], 1, Construction::Bridge).unwrap();
    let [mut first, mut second] = [(); 2].map(|()| device.alloc::<u32>(4000).unwrap());
    let mut paths = device.alloc::<f32>(4000).unwrap();
    let mut generator = Generator::new(&sobol, &device).unwrap();
    // SAFETY: the stream is of this context, and outlives the generator.
    unsafe { generator.set_stream(stream.cast()) };
    generator.prepare::<u32>(prepared).unwrap();
    generator.prepare::<f32>(&brownian).unwrap();

    let (mut graph, mut executable, mut nodes) = (null_mut(), null_mut(), 0);
    cuda!(cuStreamBeginCapture_v2(
        stream,
        CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
    ));
    generator.fill_device(prepared, &mut first).unwrap();
    generator.fill_device(unprepared, &mut second).unwrap();
    generator.fill_device_at(0, &brownian, &mut paths).unwrap();
    drop(generator);
    cuda!(cuStreamEndCapture(stream, &mut graph));
    cuda!(cuGraphGetNodes(graph, null_mut(), &mut nodes));
    // A draw that moves on also has a kernel that takes its points, and an event.
    assert_eq!(nodes, 3 + 3 + 1);

    // Enough other tables come and go to take the place of any that were freed.
    for seed in 0..600 {
        Generator::new(&sobol.scrambled(Scramble::Lms, seed, 0), &device).unwrap();
    }
    cuda!(cuGraphInstantiateWithFlags(&mut executable, graph, 0));
    cuda!(cuGraphLaunch(executable, stream));
    assert!(first.to_vec().unwrap() == on_cpu(&sobol, 0, prepared, 4000));
    assert!(second.to_vec().unwrap() == on_cpu(&sobol, 1000, unprepared, 4000));
    let mut expected = vec![0f32; 4000];
    Generator::new(&sobol, &Device::cpu()).unwrap().fill(&brownian, &mut expected).unwrap();
    assert!(paths.to_vec().unwrap() == expected);
    cuda!(cuCtxDestroy_v2(context));
}

/// A context's first free makes us create a stream, and the driver set up for such frees. Its first
/// view uploads the normal's nodes.
fn first_free_harms_no_work(_: &Backend) {
    for sizes in [&[8 << 20][..], &[1, 2, 3, 4, 5, 6, 7, 8]] {
        let (context, busy) = new_context();
        let (device, gate) = (Device::current_gpu().unwrap(), &*Box::leak(Box::<Gate>::default()));
        let (mut captured, mut graph) = (null_mut(), null_mut());
        cuda!(cuStreamCreate(&mut captured, 1));
        cuda!(cuLaunchHostFunc(busy, Some(Gate::wait), std::ptr::from_ref(gate).cast_mut().cast()));
        cuda!(cuStreamBeginCapture_v2(
            captured,
            CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        ));
        for &size in sizes {
            drop(device.alloc::<u8>(size).unwrap());
        }
        Generator::new(&Sobol::new(2).unwrap(), &device).unwrap().device_view().unwrap();
        cuda!(cuStreamEndCapture(captured, &mut graph));
        gate.is_open.store(true, SeqCst);
        cuda!(cuStreamSynchronize(busy));
        assert!(!gate.gave_up.load(SeqCst), "the first free of {sizes:?} bytes waited");
        cuda!(cuCtxDestroy_v2(context));
    }
}

fn callers_context_and_stream(Backend { device: primary, .. }: &Backend) {
    let (context, stream) = new_context();
    let (sobol, mut pointer, mut actual) = (Sobol::new(3).unwrap(), 0, vec![0u32; 3000]);
    cuda!(cuMemAlloc_v2(&mut pointer, 4 * 3000));
    let mut generator = Generator::new(&sobol, &Device::current_gpu().unwrap()).unwrap();
    Generator::new(&sobol, primary).unwrap().fill(Distribution::Raw, &mut actual).unwrap();
    assert_eq!(current_context(), context);

    cuda!(cuCtxSetCurrent(null_mut()));
    let before = current_context();
    // SAFETY: the stream and the memory are of the generator's context, and outlive the fill.
    unsafe {
        generator.set_stream(stream.cast());
        generator.fill_pointer_at(7, Distribution::Raw, pointer as *mut u32, 3000).unwrap();
    }
    assert_eq!(current_context(), before);
    cuda!(cuCtxSetCurrent(context));
    cuda!(cuStreamSynchronize(stream));
    cuda!(cuMemcpyDtoH_v2(actual.as_mut_ptr().cast(), pointer, 4 * 3000));
    assert!(actual == on_cpu(&sobol, 7, Distribution::Raw, 3000));

    cuda!(cuCtxDestroy_v2(context));
    let error = generator.fill(Distribution::Raw, &mut actual).unwrap_err();
    assert!(error.to_string().contains("destroyed"), "{error}");
}

#[cfg(feature = "cudarc")]
fn cudarc_slices(_: &Backend) {
    let context = cudarc::driver::CudaContext::new(0).unwrap();
    let [filler, reader] = [(); 2].map(|()| context.new_stream().unwrap());
    let (sobol, mut slice) = (Sobol::new(3).unwrap(), reader.alloc_zeros::<u32>(3 << 20).unwrap());
    let mut generator = Generator::new(&sobol, &Device::from_cudarc(&context).unwrap()).unwrap();
    generator.fill_cudarc(&filler, Distribution::Raw, &mut slice.slice_mut(..3)).unwrap();
    generator.fill_cudarc(&filler, Distribution::Raw, &mut slice.slice_mut(3..)).unwrap();
    assert!(reader.clone_dtoh(&slice).unwrap() == on_cpu(&sobol, 0, Distribution::Raw, 3 << 20));

    let (other, _) = new_context();
    let elsewhere = Generator::new(&sobol, &Device::current_gpu().unwrap()).unwrap();
    cuda!(cuCtxPopCurrent_v2(&mut null_mut()));
    let refused = elsewhere.fill_cudarc_at(0, &filler, Distribution::Raw, &mut slice);
    assert!(refused.unwrap_err().to_string().contains("another GPU or context"));
    cuda!(cuCtxDestroy_v2(other));
}
