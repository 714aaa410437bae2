//! The CPU's working memory, by counting allocations. Run with --nocapture for the figures.

use std::{
    alloc::{self, GlobalAlloc, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use quasirand::{
    Brownian, Construction, Device, Distribution, Draw, Element, Generator, Layout, Scramble,
    Sobol, Width,
};

struct Counting;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: alloc::Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller keeps the contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: alloc::Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller keeps the contract.
        unsafe { System.dealloc(memory, layout) }
    }
}

fn check<T: Element>(name: &str, dimensions: usize, layout: Layout, draw: Draw) {
    let mut out = bytemuck::zeroed_vec::<T>((1 << 25) / dimensions * dimensions);
    let before = LIVE.load(Relaxed);
    PEAK.store(before, Relaxed);
    let sobol = Sobol::builder(dimensions)
        .width(Width::Bits64)
        .scramble(Scramble::Owen, 1, 0)
        .build()
        .unwrap();
    let device = Device::cpu_with_threads(16.try_into().unwrap());
    Generator::new(&sobol, &device).unwrap().with_layout(layout).fill(draw, &mut out).unwrap();
    let peak = PEAK.load(Relaxed) - before;
    println!("{name}, {dimensions} dimensions, {layout:?}: {:.1} MB", peak as f64 / 1e6);
    assert!(peak < 64_000_000);
}

#[test]
fn working_memory_stays_under_64_mb() {
    let times: Vec<f64> = (1..=21_201).map(f64::from).collect();
    let paths = Brownian::new(&times, 1, Construction::Bridge).unwrap();
    for layout in [Layout::PointMajor, Layout::DimensionMajor] {
        check::<f64>("normal", 3, layout, Distribution::STANDARD_NORMAL.into());
        check::<f64>("paths", 21_201, layout, (&paths).into());
        check::<u32>("Poisson", 21_201, layout, Distribution::Poisson { lambda: 4e9 }.into());
    }
}
