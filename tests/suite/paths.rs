//! Brownian paths on every back end. tests/brownian.rs checks their distribution.

use quasirand::{
    Brownian, Construction, Device, Distribution, Generator, Layout, MultivariateNormal, Real,
    Scramble, Sobol,
};

use super::{Backend, LAYOUTS, SCRAMBLES, WIDTHS};

fn check<T: Real + PartialEq>(device: &Device, sobol: &Sobol, brownian: &Brownian, points: usize) {
    check_at::<T>(9, device, sobol, brownian, points);
}

fn check_at<T: Real + PartialEq>(
    offset: u64,
    device: &Device,
    sobol: &Sobol,
    brownian: &Brownian,
    points: usize,
) {
    let (dimensions, len) = (sobol.dimensions(), sobol.dimensions() * points);
    let [mut normals, mut expected, mut actual] = [(); 3].map(|()| bytemuck::zeroed_vec::<T>(len));
    let cpu = Generator::new(sobol, &Device::cpu()).unwrap();
    cpu.fill_at(offset, Distribution::STANDARD_NORMAL, &mut normals).unwrap();
    for (normals, path) in normals.chunks(dimensions).zip(expected.chunks_mut(dimensions)) {
        brownian.build(normals, path).unwrap();
    }
    for layout in LAYOUTS {
        let source = |at: usize| {
            if layout == Layout::PointMajor { at } else { at % points * dimensions + at / points }
        };
        let generator = Generator::new(sobol, device).unwrap().with_layout(layout);
        generator.fill_at(offset, brownian, &mut actual).unwrap();
        assert!((0..len).all(|at| actual[at] == expected[source(at)]), "{brownian:?} {layout:?}");
        if device.is_gpu() {
            let mut buffer = device.alloc::<T>(len).unwrap();
            generator.fill_device_at(offset, brownian, &mut buffer).unwrap();
            assert!(buffer.to_vec().unwrap() == actual, "{brownian:?} {layout:?} in device memory");
        }
    }
}

pub fn same_bits_as_one_path_at_a_time(backend: &Backend) {
    for construction in [Construction::Bridge, Construction::Steps] {
        for (steps, factors, points) in
            [(1, 1, 40), (1, 3, 40), (13, 3, 1), (13, 2, 1100), (64, 1, 300)]
        {
            let times: Vec<f64> = (0..steps).map(|k| f64::from(k * k + steps % 2) / 7.0).collect();
            let brownian = Brownian::new(&times, factors, construction).unwrap();
            for width in WIDTHS {
                let sobol = Sobol::builder(brownian.dimensions()).width(width).scramble(
                    Scramble::Owen,
                    5,
                    0,
                );
                let sobol = sobol.build().unwrap();
                check::<f32>(&backend.device, &sobol, &brownian, points);
                check::<f64>(&backend.device, &sobol, &brownian, points);
            }
        }
    }
}

/// Of rank `rank`, with every entry different.
fn covariance(size: usize, rank: usize) -> Vec<Vec<f64>> {
    let loading =
        |i: usize, k: usize| ((i * i + 3 * k * i + 7 * k * k + 1) % 23) as f64 / 23.0 - 0.4;
    let entry = |i, j| (0..rank).map(|k| loading(i, k) * loading(j, k)).sum();
    (0..size).map(|i| (0..size).map(|j| entry(i, j)).collect()).collect()
}

fn uneven_times(steps: u32) -> Vec<f64> {
    (0..steps).map(|k| f64::from(k * k + steps % 2) / 7.0).collect()
}

pub fn every_combination(Backend { device, .. }: &Backend) {
    let shapes = [(2, 1, 1), (35, 5, 5), (6, 19, 11), (70, 2, 1)];
    for construction in [Construction::Bridge, Construction::Steps, Construction::Pca] {
        for (number, (steps, factors, rank)) in shapes.into_iter().enumerate() {
            let times = uneven_times(steps);
            let correlated =
                Brownian::with_covariance(&times, &covariance(factors, rank), construction)
                    .unwrap();
            let independent =
                Brownian::new(&uneven_times(steps + 9), factors % 4, construction).unwrap();
            let (plain, differenced) =
                if number % 2 == 0 { (correlated, independent) } else { (independent, correlated) };
            let sobol = |brownian: &Brownian| {
                let builder = Sobol::builder(brownian.dimensions()).width(WIDTHS[number / 2]);
                builder.scramble(SCRAMBLES[3 - number], 5, 0).build().unwrap()
            };
            check::<f32>(device, &sobol(&plain), &plain, 300);
            check::<f64>(device, &sobol(&differenced), &differenced.increments(), 300);
        }
    }
}

pub fn long_paths(Backend { device, .. }: &Backend) {
    use Construction::*;
    for (steps, factors, construction) in [
        (1024, 1, Pca),
        (1025, 1, Pca),
        (21_201, 1, Bridge),
        (512, 2, Steps),
        (513, 1, Steps),
        (3, 400, Bridge),
    ] {
        let brownian = Brownian::new(&uneven_times(steps), factors, construction).unwrap();
        check::<f32>(device, &Sobol::new(brownian.dimensions()).unwrap(), &brownian, 20);
    }
    let correlated =
        Brownian::with_covariance(&uneven_times(110), &covariance(10, 10), Pca).unwrap();
    check::<f64>(device, &Sobol::new(1100).unwrap(), &correlated.increments(), 70);
}

/// A GPU stores long point-major paths in whole sectors, wherever each starts in one.
pub fn paths_that_start_within_a_sector(Backend { device, .. }: &Backend) {
    use Construction::*;
    let sobol = |paths: &Brownian| Sobol::new(paths.dimensions()).unwrap();
    // Some blocks are whole, and some leaves are short. Odd counts of steps start later than 0.
    for steps in [599, 600, 602] {
        let paths = Brownian::new(&uneven_times(steps), 1, Bridge).unwrap();
        check::<f32>(device, &sobol(&paths), &paths, 1100);
    }
    let sums = Brownian::new(&uneven_times(131), 1, Steps).unwrap();
    check::<f64>(device, &sobol(&sums), &sums, 300);
    let basket = Brownian::with_covariance(&uneven_times(37), &covariance(20, 20), Pca).unwrap();
    check::<f64>(device, &sobol(&basket), &basket, 50);
}

/// Where a draw is large, a GPU's block takes points that lie some way apart.
pub fn paths_whose_blocks_take_turns(Backend { device, .. }: &Backend) {
    let sobol = |paths: &Brownian| Sobol::new(paths.dimensions()).unwrap();
    // Some blocks lack their first points, and some their last.
    let odd = Brownian::new(&uneven_times(67), 1, Construction::Bridge).unwrap();
    check::<f32>(device, &sobol(&odd), &odd, 4080);
    let two = Brownian::new(&uneven_times(66), 2, Construction::Steps).unwrap();
    check_at::<f64>((1 << 32) - 2000, device, &sobol(&two), &two, 1997);
    let basket =
        Brownian::with_covariance(&uneven_times(22), &covariance(10, 10), Construction::Bridge)
            .unwrap();
    check::<f32>(device, &sobol(&basket), &basket, 300);
}

/// The paths up to the last point are those of its normals too.
pub fn far_offsets(Backend { device, .. }: &Backend) {
    let brownian = Brownian::new(&uneven_times(13), 2, Construction::Bridge).unwrap();
    for width in WIDTHS {
        let sobol = Sobol::builder(26).width(width).scramble(Scramble::Owen, 5, 0).build().unwrap();
        let last = u64::MAX >> (64 - width.bits());
        for offset in [last / 3, last / 2 - 300, last - 599] {
            check_at::<f64>(offset, device, &sobol, &brownian, 600);
        }
    }
}

/// It is the mean plus correlated motions at time 1.
pub fn multivariate_normals(Backend { device, .. }: &Backend) {
    for (size, rank) in [(1, 1), (3, 3), (21, 17)] {
        let (mean, covariance) = (uneven_times(size as u32), covariance(size, rank));
        let motions = Brownian::with_covariance(&[1.0], &covariance, Construction::Steps).unwrap();
        let normal = MultivariateNormal::new(&mean, &covariance).unwrap();
        let sobol = Sobol::new(size).unwrap().scrambled(Scramble::Owen, 5, 0);
        for layout in LAYOUTS {
            let generator =
                |device: &Device| Generator::new(&sobol, device).unwrap().with_layout(layout);
            let (mut expected, mut actual) = (vec![0f32; 99 * size], vec![0f32; 99 * size]);
            generator(&Device::cpu()).fill(&motions, &mut expected).unwrap();
            generator(device).fill(&normal, &mut actual).unwrap();
            for (at, value) in expected.iter_mut().enumerate() {
                *value +=
                    mean[if layout == Layout::PointMajor { at % size } else { at / 99 }] as f32;
            }
            assert!(actual == expected, "{size} variables, {layout:?}");
        }
    }
}

pub fn large_host_fills(backend: &Backend) {
    let times: Vec<f64> = (1..=50).map(f64::from).collect();
    let brownian = Brownian::new(&times, 2, Construction::Bridge).unwrap();
    check::<f64>(&backend.device, &Sobol::new(100).unwrap(), &brownian, 43_000);
}
