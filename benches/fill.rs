//! Criterion benchmarks of one CPU thread, for comparing one revision with another.

use criterion::{Criterion, Throughput};
use quasirand::{Device, Distribution, Element, Generator, Layout, Scramble, Sobol};

fn bench<T: Element>(criterion: &mut Criterion, name: &str, distribution: Distribution) {
    let mut out = bytemuck::zeroed_vec::<T>(1 << 15);
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(out.len() as u64));
    for scramble in [Scramble::None, Scramble::Owen] {
        for layout in [Layout::PointMajor, Layout::DimensionMajor] {
            let sobol = Sobol::new(32).unwrap().scrambled(scramble, 1, 0);
            let generator = Generator::new(&sobol, &Device::cpu()).unwrap().with_layout(layout);
            group.bench_function(format!("{scramble:?}/{layout:?}"), |bencher| {
                bencher.iter(|| generator.fill_at(0, distribution, &mut out).unwrap());
            });
        }
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    bench::<f32>(&mut criterion, "uniform f32", Distribution::Uniform);
    bench::<f64>(&mut criterion, "uniform f64", Distribution::Uniform);
    bench::<f32>(&mut criterion, "normal f32", Distribution::STANDARD_NORMAL);
    bench::<f64>(&mut criterion, "normal f64", Distribution::STANDARD_NORMAL);
    bench::<u32>(&mut criterion, "Poisson 10", Distribution::Poisson { lambda: 10.0 });
    criterion.final_summary();
}
