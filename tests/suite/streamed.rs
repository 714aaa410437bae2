//! Fused integrands that take a path as it is made, and tilted points on a GPU, against the host's.

use std::sync::Arc;

use approx::assert_relative_eq;
use quasirand::{
    Batch, Brownian, Construction::*, Device, Distribution, Draw, Error, Integrator, Marginals,
    Real, Sobol, Stored, Stream, Target, Tilt, Tuned,
};

use super::{
    Backend, LAYOUTS,
    fused::{FORMS, covariance},
    joints::{copula, list_items},
};

/// The second output counts the steps that came out of order.
const STREAMED: &str = "__device__ void integrand(const Point& w, const double*, double* values) {
    double sum = 0, late = 0;
    int next = 0;
    w.for_each_step([&](int step, auto own) {
        late += step != next++;
        for (int f = 0; f < Point::factors; f++) sum += fabs(own[f] + 0.01 * (step + 3 * f));
    });
    values[0] = sum, values[1] = late + (next != Point::steps);
}";

fn times(steps: u32, first: u32) -> Vec<f64> {
    (first..first + steps).map(|step| f64::from(step).sqrt()).collect()
}

fn check<T: Real>(
    device: &Device,
    source: &str,
    draw: impl Into<Draw>,
    (steps, factors): (usize, usize),
) {
    let integrator =
        Integrator::new(&Sobol::new(steps * factors).unwrap()).draw(draw).replicates(2);
    let integrator = integrator.points(if steps > 1000 { 20 } else { 300 });
    let expected = integrator.integrate_batches::<T, Error>(|points, values| {
        for (w, value) in points.chunks(steps * factors).zip(values) {
            let term = |k: usize| {
                (w[k % factors * steps + k / factors].into()
                    + 0.01 * (k / factors + k % factors * 3) as f64)
                    .abs()
            };
            *value = (0..steps * factors).map(term).sum();
        }
        Ok(())
    });
    // SAFETY: it writes only its outputs.
    let actual =
        unsafe { integrator.device(device).integrate_source_many::<T>(2, source, &[]) }.unwrap();
    assert_relative_eq!(
        actual.outputs[0].estimate,
        expected.unwrap().estimate,
        max_relative = 1e-14
    );
    assert_eq!(actual.outputs[1].estimate, 0.0);
}

pub fn every_construction_equals_the_hosts(Backend { device, .. }: &Backend) {
    for construction in [Bridge, Steps, Pca] {
        for (steps, first, factors) in [(77, 1, 1), (21, 0, 3), (19, 0, 11)] {
            let paths = match factors {
                1 => Brownian::new(&times(steps, first), 1, construction),
                _ => Brownian::with_covariance(
                    &times(steps, first),
                    &covariance(factors),
                    construction,
                ),
            };
            let (paths, shape) = (paths.unwrap(), (steps as usize, factors as usize));
            check::<f32>(device, STREAMED, &paths, shape);
            check::<f64>(device, STREAMED, paths.increments(), shape);
        }
    }
    check::<f64>(device, STREAMED, Brownian::new(&times(9, 1), 12, Bridge).unwrap(), (9, 12));
    check::<f32>(
        device,
        STREAMED,
        Brownian::new(&times(21_201, 1), 1, Bridge).unwrap(),
        (21_201, 1),
    );
}

pub fn other_coordinates_have_steps_too(Backend { device, .. }: &Backend) {
    check::<f32>(device, STREAMED, Distribution::STANDARD_NORMAL, (5, 1));
    check::<f64>(device, STREAMED, copula(&FORMS), (1, FORMS.len()));
    check::<f32>(device, STREAMED, Draw::list(list_items()).unwrap(), (15, 1));
    // Reading by index as well has the path stored.
    let both = STREAMED.replace("own[f]", "(own[f] + w[f * Point::steps + step]) / 2");
    check::<f64>(device, &both, Brownian::new(&times(6, 1), 2, Bridge).unwrap(), (6, 2));
}

fn tilted_draws() -> [Draw; 4] {
    let singles = Marginals::list(FORMS.map(|form| form.parse::<Marginals>().unwrap())).unwrap();
    let paths = Brownian::with_covariance(&times(8, 1), &covariance(3), Pca).unwrap();
    [
        Distribution::UniformOpen.into(),
        singles.into(),
        paths.into(),
        Draw::list(list_items()).unwrap(),
    ]
}

/// From the same values, the pilot learns the same tilt.
pub fn a_tuned_integral_equals_the_hosts(Backend { device, .. }: &Backend) {
    let source = "__device__ double integrand(const Point& x, const double* bar) { return fmax((double)x[0] + x[1] / 8 - *bar, 0.0); }";
    for (draw, bar) in tilted_draws().into_iter().zip([1.11, 1.22, 4.0, 11.0]) {
        let integrator = Integrator::new(&Sobol::new(draw.dimensions().unwrap_or(3)).unwrap())
            .draw(&draw)
            .points(512);
        let expected = integrator.integrate(|x| (x[0] + x[1] / 8.0 - bar).max(0.0)).unwrap();
        // SAFETY: it reads its one parameter.
        let actual =
            unsafe { integrator.device(device).integrate_source::<f64>(source, &[bar]) }.unwrap();
        assert!(
            actual.tuning.is_some() && actual.tuning == expected.tuning,
            "{draw:?} {actual:?} {expected:?}"
        );
        assert_relative_eq!(actual.estimate, expected.estimate, max_relative = 1e-12);
        assert_relative_eq!(actual.interval.1, expected.interval.1, max_relative = 1e-9);
    }
}

/// As PyTorch's and CuPy's arrays get them.
pub fn tilted_points_have_the_hosts_bits(Backend { device, .. }: &Backend) {
    let tuned = Some(Arc::new(Tuned {
        tilt: Tilt::along(&[0.6, -0.48, 0.64], 1.5, 1.3),
        centres: vec![0.0],
    }));
    let batch = Batch { replicates: 1..3, points: 256..556, tuned, shown: 0, is_spliced: false };
    for draw in tilted_draws() {
        let dimensions = draw.dimensions().unwrap_or(3);
        let integral = Integrator::new(&Sobol::new(dimensions).unwrap())
            .draw(&draw)
            .integral::<f32>()
            .unwrap();
        let (coordinates, weights) =
            (device.alloc::<f32>(600 * dimensions).unwrap(), device.alloc::<f64>(600).unwrap());
        // SAFETY: there is no source.
        let fused = unsafe { integral.fuse(device, None) }.unwrap();
        for layout in LAYOUTS {
            let mut expected = vec![0f32; 600 * dimensions];
            integral
                .fill(&batch, &Device::cpu(), layout, Stream::DEFAULT, Target::host(&mut expected))
                .unwrap();
            let addresses = (coordinates.as_ptr().addr() as u64, weights.as_ptr().addr() as u64);
            let out = Stored {
                coordinates: addresses.0,
                weights: addresses.1,
                layout,
                stream: Stream::DEFAULT,
            };
            // SAFETY: both buffers have room for the batch, and are read before they are dropped.
            unsafe { fused.store(&batch, out) }.unwrap();
            assert!(coordinates.to_vec().unwrap() == expected, "{draw:?} {layout:?}");
        }
        let mut expected = [1.0; 600];
        integral.sum(&batch, &mut expected, 1).unwrap();
        assert_relative_eq!(weights.to_vec().unwrap()[..], expected[..], max_relative = 1e-5);
    }
}
