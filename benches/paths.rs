//! Prints the tables of docs/performance.md for paths, and for the maps that they are made of. All
//! are under Owen's scramble. Sections can be named: gpu, gpu-values, cpu.

mod support;

use std::{cell::RefCell, ffi::c_void, hint::black_box};

use cudarc::driver::sys::culib;
use quasirand::{
    Brownian, Construction, Device, Distribution, Draw, Element, Generator, Layout, Real, Scramble,
    Sobol, Width,
};
use support::{Curand, is_wanted, race, seconds, table_header};

const GPU_VALUES: usize = 1 << 28;
const CPU_VALUES: usize = 1 << 20;
const LAYOUTS: [Layout; 2] = [Layout::PointMajor, Layout::DimensionMajor];

macro_rules! cuda {
    ($($call:tt)*) => { call!(culib(), $($call)*) };
}

/// Each row's name, dimensions and draw.
fn rows(step_counts: &[usize]) -> Vec<(String, usize, Draw)> {
    let times = |steps: usize| Vec::from_iter((1..=steps).map(|k| k as f64 / steps as f64));
    let covariance = |size: usize| {
        let row = |i| Vec::from_iter((0..size).map(|j| if i == j { 0.04 } else { 0.02 }));
        Vec::from_iter((0..size).map(row))
    };
    let single = |steps, construction| Brownian::new(&times(steps), 1, construction).unwrap();
    let basket = |assets, steps, construction| {
        Brownian::with_covariance(&times(steps), &covariance(assets), construction).unwrap()
    };
    let mut paths = Vec::new();
    for (name, construction) in [("bridge", Construction::Bridge), ("steps", Construction::Steps)] {
        paths.extend(
            step_counts.iter().map(|&n| (format!("{name}, {n} steps"), single(n, construction))),
        );
    }
    paths.extend([
        ("pca, 64 steps".into(), single(64, Construction::Pca)),
        ("pca, 252 steps".into(), single(252, Construction::Pca)),
        ("bridge, 252 increments".into(), single(252, Construction::Bridge).increments()),
        ("bridge, 5 assets, 64 steps".into(), basket(5, 64, Construction::Bridge)),
        ("bridge, 5 assets, 52 steps".into(), basket(5, 52, Construction::Bridge)),
        ("bridge, 20 assets, 12 steps".into(), basket(20, 12, Construction::Bridge)),
        ("pca, 5 assets, 64 steps".into(), basket(5, 64, Construction::Pca)),
        ("pca, 50 assets, 12 steps".into(), basket(50, 12, Construction::Pca)),
    ]);
    paths.into_iter().map(|(name, paths)| (name, paths.dimensions(), paths.into())).collect()
}

fn owen(dimensions: usize, width: Width) -> Sobol {
    Sobol::builder(dimensions).width(width).scramble(Scramble::Owen, 1, 0).build().unwrap()
}

struct Gpu {
    device: Device,
    out: *mut c_void,
    events: [usize; 2],
}

impl Gpu {
    /// The seconds between two events around `work`, which is queued twice. The first time keeps
    /// the card busy, so that the time to launch does not count.
    fn time(&self, work: impl Fn()) -> f64 {
        let ([start, end], mut milliseconds) = (self.events, 0f32);
        work();
        cuda!("cuEventRecord"(start => usize, 0 => usize));
        work();
        cuda!("cuEventRecord"(end => usize, 0 => usize));
        cuda!("cuEventSynchronize"(end => usize));
        cuda!("cuEventElapsedTime"(&mut milliseconds => *mut f32, start => usize, end => usize));
        f64::from(milliseconds) / 1e3
    }

    /// The time of `peer` over ours, in each layout.
    fn ratios<T: Element>(&self, sobol: &Sobol, draw: &Draw, peer: impl Fn(usize)) -> [f64; 2] {
        let len = GPU_VALUES / sobol.dimensions() * sobol.dimensions();
        LAYOUTS.map(|layout| {
            let generator = Generator::new(sobol, &self.device).unwrap().with_layout(layout);
            let fill = || {
                // SAFETY: `out` is the benchmark's buffer, which holds the largest fill.
                let queued =
                    unsafe { generator.fill_pointer_at(0, draw, self.out.cast::<T>(), len) };
                queued.unwrap();
            };
            let [ours, theirs] =
                race(9, [&mut || self.time(fill), &mut || self.time(|| peer(len))]);
            theirs / ours
        })
    }

    fn share_of_memset<T: Element>(&self, sobol: &Sobol, draw: &Draw) -> String {
        let memset = |len| cuda!("cuMemsetD8Async"(self.out => *mut c_void, 0x5a => u8, len * size_of::<T>() => usize, 0 => usize));
        let [points, rows] = self.ratios::<T>(sobol, draw, memset).map(|ratio| 100.0 * ratio);
        format!("{points:.0} / {rows:.0}")
    }

    fn paths(&self) {
        table_header(&["% of memset, point-major / dimension-major", "f32", "f64"]);
        for (name, dimensions, draw) in rows(&[16, 64, 252, 1024]) {
            let (sobol, draw) = (owen(dimensions, Width::Bits32), &draw);
            let cells = [
                self.share_of_memset::<f32>(&sobol, draw),
                self.share_of_memset::<f64>(&sobol, draw),
            ];
            println!("| {name} | {} |", cells.join(" | "));
        }
    }

    fn values(&self) {
        table_header(&["% of memset, 256 dimensions", "f32", "f64", "f64 from Sobol64"]);
        let log_normal = Distribution::LogNormal { mean: 0.0, stddev: 1.0 };
        for (name, distribution) in
            [("normal", Distribution::STANDARD_NORMAL), ("log-normal", log_normal)]
        {
            let cells = [
                self.share_of_memset::<f32>(&owen(256, Width::Bits32), &distribution.into()),
                self.share_of_memset::<f64>(&owen(256, Width::Bits32), &distribution.into()),
                self.share_of_memset::<f64>(&owen(256, Width::Bits64), &distribution.into()),
            ];
            println!("| {name} | {} |", cells.join(" | "));
        }
        table_header(&["Poisson, lambda 1e5", "% of memset", "× cuRAND's unscrambled"]);
        let poisson = Distribution::Poisson { lambda: 1e5 };
        for dimensions in [1, 256] {
            let (sobol, curand) =
                (owen(dimensions, Width::Bits32), Curand::new(true, Width::Bits32, dimensions));
            let share = self.share_of_memset::<u32>(&sobol, &poisson.into());
            let [points, rows] = self.ratios::<u32>(&sobol, &poisson.into(), |len| {
                curand.generate(poisson, 4, self.out, len)
            });
            println!("| {dimensions} dimension(s) | {share} | {points:.2} / {rows:.2} |");
        }
    }
}

fn on_gpu(section: fn(&Gpu)) {
    let device = match Device::cuda(0) {
        Ok(device) => device,
        Err(why) => return println!("skipped: {why}"),
    };
    let (mut context, mut events) = (0, [0; 2]);
    cuda!("cuDevicePrimaryCtxRetain"(&mut context => *mut usize, 0 => i32));
    cuda!("cuCtxSetCurrent"(context => usize));
    events.iter_mut().for_each(|event| cuda!("cuEventCreate"(event => *mut usize, 0 => u32)));
    let buffer = device.alloc::<u64>(GPU_VALUES).unwrap();
    section(&Gpu { device, out: buffer.as_ptr().cast(), events });
}

fn share_of_normals<T: Real>(dimensions: usize, draw: &Draw) -> String {
    let out = RefCell::new(bytemuck::zeroed_vec::<T>(CPU_VALUES / dimensions * dimensions));
    let one_thread = Device::cpu_with_threads(1.try_into().unwrap());
    let [points, rows] = LAYOUTS.map(|layout| {
        let generator = Generator::new(&owen(dimensions, Width::Bits32), &one_thread)
            .unwrap()
            .with_layout(layout);
        let time = |draw: &Draw| {
            seconds(|| generator.fill_at(0, draw, black_box(&mut out.borrow_mut())).unwrap())
        };
        let [paths, normals] =
            race(41, [&mut || time(draw), &mut || time(&Distribution::STANDARD_NORMAL.into())]);
        100.0 * normals / paths
    });
    format!("{points:.0} / {rows:.0}")
}

fn cpu() {
    table_header(&["% of our normals' speed, point-major / dimension-major", "f32", "f64"]);
    for (name, dimensions, draw) in rows(&[64, 252]) {
        let cells = [share_of_normals::<f32>, share_of_normals::<f64>]
            .map(|share| share(dimensions, &draw));
        println!("| {name} | {} |", cells.join(" | "));
    }
}

fn main() {
    let sections: [(&str, fn()); 3] =
        [("gpu", || on_gpu(Gpu::paths)), ("gpu-values", || on_gpu(Gpu::values)), ("cpu", cpu)];
    sections.iter().filter(|(name, _)| is_wanted(name)).for_each(|(_, run)| run());
}
