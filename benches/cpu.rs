//! Prints the CPU tables of docs/performance.md: ours beside oneMKL, cuRAND's host generator and
//! a memset, in one run. Sections can be named: peers, threads, setup.

mod support;

use std::{ffi::c_void, hint::black_box, sync::LazyLock};

use libloading::Library;
use quasirand::{Device, Distribution as D, Element, Generator, Layout, Scramble, Sobol, Width};
use support::{Curand, is_wanted, median, race, seconds, table_header};

static MKL: LazyLock<Library> = LazyLock::new(|| support::peer("MKL_LIBRARY", "libmkl_rt.so.3"));

/// A Sobol stream of oneMKL, with the constants of mkl_vsl_defines.h.
struct Mkl(usize);

impl Mkl {
    const SOBOL: i32 = 6 << 20;
    const STANDARD: i32 = 0;
    const ICDF: i32 = 2;

    fn new(dimensions: usize) -> Self {
        let mut stream = 0;
        call!(MKL, "vslNewStream"(&mut stream => *mut usize, Self::SOBOL => i32, dimensions as u32 => u32));
        Self(stream)
    }

    fn generate(&self, distribution: D, size: usize, out: *mut c_void, len: usize) {
        macro_rules! generate {
            ($name:literal, $method:expr, $type:ty) => {
                call!(MKL, $name($method => i32, self.0 => usize, len as i32 => i32, out => *mut c_void, 0.0 => $type, 1.0 => $type))
            };
        }
        match (distribution, size) {
            (D::Uniform, 4) => generate!("vsRngUniform", Self::STANDARD, f32),
            (D::Uniform, _) => generate!("vdRngUniform", Self::STANDARD, f64),
            (_, 4) => generate!("vsRngGaussian", Self::ICDF, f32),
            _ => generate!("vdRngGaussian", Self::ICDF, f64),
        }
    }
}

fn generator(dimensions: usize, scramble: Scramble, layout: Layout, threads: usize) -> Generator {
    let sobol = Sobol::new(dimensions).unwrap().scrambled(scramble, 1, 0);
    Generator::new(&sobol, &Device::cpu_with_threads(threads.try_into().unwrap()))
        .unwrap()
        .with_layout(layout)
}

fn compare<T: Element>(
    name: &str,
    distribution: D,
    scramble: Scramble,
    dimensions: usize,
    log_values: u32,
) {
    let len = (1 << log_values) / dimensions * dimensions;
    let buffer = std::cell::RefCell::new(bytemuck::zeroed_vec::<T>(len));
    let calls = (1 << 21usize.saturating_sub(log_values as usize)) as usize;
    let rate = |fill: &mut dyn FnMut(&mut [T])| {
        let out = &mut *buffer.borrow_mut();
        (calls * len) as f64 / seconds(|| (0..calls).for_each(|_| fill(black_box(out)))) / 1e6
    };
    let [mut points, mut rows] =
        [Layout::PointMajor, Layout::DimensionMajor].map(|l| generator(dimensions, scramble, l, 1));
    let is_poisson = matches!(distribution, D::Poisson { .. });
    let (mkl, curand) = (Mkl::new(dimensions), Curand::new(false, Width::Bits32, dimensions));
    let mut peer = |out: &mut [T]| match is_poisson {
        true => curand.generate(distribution, size_of::<T>(), out.as_mut_ptr().cast(), len),
        false => mkl.generate(distribution, size_of::<T>(), out.as_mut_ptr().cast(), len),
    };
    let [points, rows, peer, memset] = race(
        21,
        [
            &mut || rate(&mut |out| points.fill(distribution, out).unwrap()),
            &mut || rate(&mut |out| rows.fill(distribution, out).unwrap()),
            &mut || rate(&mut peer),
            &mut || rate(&mut |out| bytemuck::cast_slice_mut(out).fill(0x5a_u8)),
        ],
    );
    let (slower, peer_name) = (points.min(rows), if is_poisson { "cuRAND" } else { "oneMKL" });
    println!(
        "| {name} | {dimensions} | 2^{log_values} | {points:.0} | {rows:.0} | {peer:.0} ({peer_name}) | {memset:.0} | {:.2} | {:.0} |",
        slower / peer,
        100.0 * slower / memset
    );
}

fn peers() {
    table_header(&[
        "million values a second",
        "dimensions",
        "values",
        "point-major",
        "dimension-major",
        "peer",
        "memset",
        "least × peer",
        "least % of memset",
    ]);
    compare::<f32>("uniform f32", D::Uniform, Scramble::None, 32, 15);
    compare::<f64>("uniform f64", D::Uniform, Scramble::None, 32, 15);
    compare::<f32>("uniform f32, Owen", D::Uniform, Scramble::Owen, 32, 15);
    compare::<f32>("normal f32", D::STANDARD_NORMAL, Scramble::None, 32, 15);
    compare::<f64>("normal f64", D::STANDARD_NORMAL, Scramble::None, 32, 15);
    compare::<f32>("normal f32, Owen", D::STANDARD_NORMAL, Scramble::Owen, 32, 15);
    compare::<u32>("Poisson 10", D::Poisson { lambda: 10.0 }, Scramble::None, 32, 15);
    compare::<f32>("uniform f32", D::Uniform, Scramble::None, 32, 25);
    compare::<f32>("uniform f32", D::Uniform, Scramble::None, 2, 15);
    compare::<f32>("uniform f32", D::Uniform, Scramble::None, 3, 15);
}

fn threads() {
    table_header(&["million values a second, 32 × 2^23", "1 thread", "2", "4", "8", "16"]);
    fn row<T: Element>(name: &str, distribution: D, scramble: Scramble) {
        let mut out = bytemuck::zeroed_vec::<T>(1 << 28);
        let cells = [1, 2, 4, 8, 16].map(|threads| {
            let generator = generator(32, scramble, Layout::PointMajor, threads);
            let [time] = race(
                3,
                [&mut || seconds(|| generator.fill_at(0, distribution, &mut out).unwrap())],
            );
            format!("{:.0}", out.len() as f64 / time / 1e6)
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
    row::<f32>("uniform f32", D::Uniform, Scramble::None);
    row::<f32>("normal f32, Owen", D::STANDARD_NORMAL, Scramble::Owen);
    row::<f64>("normal f64", D::STANDARD_NORMAL, Scramble::None);
}

fn setup() {
    table_header(&["µs for a new seed", "bits", "4 dimensions", "21,201"]);
    for scramble in [Scramble::Shift, Scramble::Lms, Scramble::Owen] {
        for width in [Width::Bits32, Width::Bits64] {
            let [few, all] = [4, 21_201].map(|dimensions| {
                let sobol = Sobol::builder(dimensions).width(width).build().unwrap();
                let time = |seed| seconds(|| drop(black_box(sobol.scrambled(scramble, seed, 0))));
                median((0..21).map(time).collect()) * 1e6
            });
            println!("| {scramble:?} | {} | {few:.1} | {all:.0} |", width.bits());
        }
    }
}

fn main() {
    println!("{}", Device::cpu().describe().unwrap());
    let sections = [("peers", peers as fn()), ("threads", threads), ("setup", setup)];
    sections.iter().filter(|(name, _)| is_wanted(name)).for_each(|(_, run)| run());
}
