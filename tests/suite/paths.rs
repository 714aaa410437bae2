//! Brownian paths on every back end. tests/brownian.rs checks their distribution.

use quasirand::{
    Brownian, Construction, Device, Distribution, Generator, Layout, Real, Scramble, Sobol,
};

use super::{Backend, LAYOUTS, WIDTHS};

fn check<T: Real + PartialEq>(device: &Device, sobol: &Sobol, brownian: &Brownian, points: usize) {
    let (dimensions, len) = (sobol.dimensions(), sobol.dimensions() * points);
    let [mut normals, mut expected, mut actual] = [(); 3].map(|()| bytemuck::zeroed_vec::<T>(len));
    let cpu = Generator::new(sobol, &Device::cpu()).unwrap();
    cpu.fill_at(9, Distribution::STANDARD_NORMAL, &mut normals).unwrap();
    for (normals, path) in normals.chunks(dimensions).zip(expected.chunks_mut(dimensions)) {
        brownian.build(normals, path).unwrap();
    }
    for layout in LAYOUTS {
        let source = |at: usize| {
            if layout == Layout::PointMajor { at } else { at % points * dimensions + at / points }
        };
        let generator = Generator::new(sobol, device).unwrap().with_layout(layout);
        generator.fill_at(9, brownian, &mut actual).unwrap();
        assert!((0..len).all(|at| actual[at] == expected[source(at)]), "{brownian:?} {layout:?}");
        if device.is_gpu() {
            let mut buffer = device.alloc::<T>(len).unwrap();
            generator.fill_device_at(9, brownian, &mut buffer).unwrap();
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

pub fn large_host_fills(backend: &Backend) {
    let times: Vec<f64> = (1..=50).map(f64::from).collect();
    let brownian = Brownian::new(&times, 2, Construction::Bridge).unwrap();
    check::<f64>(&backend.device, &Sobol::new(100).unwrap(), &brownian, 43_000);
}
