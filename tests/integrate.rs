//! Integration on the CPU. The conformance suite has the GPU's. Run with --nocapture for figures.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use approx::assert_relative_eq;
use quasirand::{Coordinates, Device, Error, ErrorKind, Integrator, Scramble, Sobol, Stop};

fn integrator(dimensions: usize) -> Integrator {
    Integrator::new(&Sobol::new(dimensions).unwrap())
}

fn product(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x.exp()).product()
}

#[test]
fn intervals_cover_95_percent_of_the_time() {
    let one_thread = Device::cpu_with_threads(1.try_into().unwrap());
    type Integrand = fn(&[f64]) -> f64;
    let cases: [(usize, Coordinates, Integrand, f64); 3] = [
        (2, Coordinates::Uniform, product, 1.0),
        (
            5,
            Coordinates::Uniform,
            |x| x.iter().sum::<f64>().cos(),
            2.5f64.cos() * (2.0 * 0.5f64.sin()).powi(5),
        ),
        (4, Coordinates::Normal, |x| (x.iter().sum::<f64>() / 2.0).cos(), (-0.5f64).exp()),
    ];
    for (dimensions, coordinates, integrand, truth) in cases {
        let integrator =
            integrator(dimensions).device(&one_thread).coordinates(coordinates).points(1024);
        let interval = |seed| integrator.clone().seed(seed).integrate(integrand).unwrap().interval;
        let covered =
            (0..1000).map(interval).filter(|&(low, high)| (low..=high).contains(&truth)).count();
        println!("{dimensions} {coordinates:?} dimensions: {covered} of 1000");
        assert!((930..=970).contains(&covered));
    }
}

#[test]
fn the_statistics_are_those_of_the_replicates() {
    let result = integrator(2)
        .seed(9)
        .replicates(4)
        .points(100)
        .confidence(0.99)
        .integrate(product)
        .unwrap();
    let means = [0, 1, 2, 3].map(|replicate| {
        let points =
            Sobol::new(2).unwrap().scrambled(Scramble::Owen, 9, replicate).points().take(100);
        points.map(|x| product(&[x[0] + 2f64.powi(-33), x[1] + 2f64.powi(-33)])).sum::<f64>()
            / 100.0
    });
    let mean = means.iter().sum::<f64>() / 4.0;
    let error = (means.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 12.0).sqrt();
    assert_relative_eq!(result.estimate, mean, max_relative = 1e-14);
    assert_relative_eq!(result.standard_error, error, max_relative = 1e-10);
    // Student's t with 3 degrees of freedom, at 99.5%.
    let shorter = (result.interval.1 - mean).min(mean - result.interval.0);
    assert_relative_eq!(shorter / error, 5.840_909_309_7, max_relative = 1e-8);
    assert_eq!((result.points, result.replicates, result.stop), (100, 4, Stop::Count));
}

#[test]
fn no_thread_count_changes_a_bit() {
    let run = |threads: usize| {
        let device = Device::cpu_with_threads(threads.try_into().unwrap());
        integrator(3).device(&device).replicates(2).points(1_200_001).integrate(product).unwrap()
    };
    assert_eq!([run(2), run(7)], [run(1); 2]);
}

#[test]
fn doubling_reuses_points_and_says_why_it_stopped() {
    let calls = AtomicU64::new(0);
    let counted = |x: &[f64]| {
        calls.fetch_add(1, Relaxed);
        product(x)
    };
    let met = integrator(2).absolute_tolerance(1e-6).integrate(counted).unwrap();
    assert!(
        met.stop == Stop::Tolerance && met.points > 1024 && met.interval.1 - met.estimate <= 1e-6
    );
    assert_eq!(calls.into_inner(), met.evaluations);
    assert!((16 * met.points..=16 * (met.points + 1024)).contains(&met.evaluations));
    assert_eq!(met.estimate, integrator(2).points(met.points).integrate(product).unwrap().estimate);
    assert_eq!(
        integrator(2).relative_tolerance(1e-6).integrate(|x| 1e9 * product(x)).unwrap().points,
        met.points
    );
    for (budget, used) in [(5000, 4096), (100, 64)] {
        let spent =
            integrator(2).absolute_tolerance(1e-12).points(budget).integrate(product).unwrap();
        assert_eq!((spent.stop, spent.points), (Stop::Budget, used));
    }
}

#[test]
fn replicates_that_all_miss_an_event_meet_no_tolerance() {
    let rare = |x: &[f64]| f64::from(x[0] < 1e-6);
    let result = integrator(1).relative_tolerance(0.2).integrate(rare).unwrap();
    assert_eq!(result.stop, Stop::Tolerance);
    assert_relative_eq!(result.estimate, 1e-6, max_relative = 0.4);
    let untuned =
        integrator(1).tune(false).absolute_tolerance(1e-7).points(4096).integrate(rare).unwrap();
    assert!(untuned.stop == Stop::Budget && untuned.interval.1 > 1e-6);
}

#[test]
fn a_non_finite_value_names_its_point() {
    let points = Sobol::new(1).unwrap().scrambled(Scramble::Owen, 0, 0).points();
    let (index, x) =
        points.map(|x| x[0] + 2f64.powi(-33)).enumerate().find(|&(_, x)| x < 1e-3).unwrap();
    let integrand = |x: &[f64]| if x[0] < 1e-3 { f64::INFINITY } else { 0.0 };
    let error = integrator(1).integrate(integrand).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NonFinite);
    assert!(
        error.to_string().ends_with(&format!("point {index} of replicate 0: x = [{x:?}]")),
        "{error}"
    );
    let in_batches = integrator(1).integrate_batches::<f64, Error>(|points, values| {
        points.chunks(1).zip(values).for_each(|(x, value)| *value = integrand(x));
        Ok(())
    });
    assert_eq!(in_batches.unwrap_err(), error);
    assert_eq!(integrator(1).integrate(|_| f64::MAX).unwrap_err().kind(), ErrorKind::NonFinite);
}

#[test]
fn bad_settings_are_refused() {
    for (bad, cause) in [
        (integrator(1).replicates(1), "replicates"),
        (integrator(1).replicates(1025), "replicates"),
        (integrator(1).points(0), "points"),
        (integrator(1).points((1 << 32) + 1), "2^32"),
        (integrator(1).confidence(1.0), "confidence"),
        (integrator(1).confidence(f64::NAN), "confidence"),
        (integrator(1).absolute_tolerance(f64::NAN), "tolerance"),
        (integrator(1).relative_tolerance(-1.0), "tolerance"),
    ] {
        assert!(bad.integrate(product).unwrap_err().to_string().contains(cause), "{bad:?}");
    }
    // SAFETY: nothing runs.
    let on_cpu = unsafe { integrator(1).integrate_source::<f32>("", &[]) };
    assert!(on_cpu.unwrap_err().to_string().contains("GPU"));
}

/// The quantiles are mpmath's.
#[test]
fn the_shorter_side_is_students_at_any_confidence() {
    for (replicates, confidence, quantile) in [
        (2, 1.0 - 1e-9, 6.366197903724e+08),
        (2, 1.0 - f64::EPSILON / 2.0, 5.734161139223e+15),
        (3, 1.0 - 1e-12, 1.000011061043e+06),
        (16, 0.95, 2.131449545560e+00),
        (16, 1e-6, 1.274362098628e-06),
        (1024, 1.0 - 1e-15, 8.157068352675e+00),
    ] {
        let integrator = integrator(2).replicates(replicates).confidence(confidence).points(1);
        // An estimate near 0 leaves the half-width all its digits.
        let mean = integrator.integrate(product).unwrap().estimate;
        let result = integrator.integrate(|x| product(x) - mean).unwrap();
        let shorter =
            (result.interval.1 - result.estimate).min(result.estimate - result.interval.0);
        assert_relative_eq!(shorter / result.standard_error, quantile, max_relative = 1e-9);
    }
}

#[test]
fn a_large_common_part_costs_no_digits() {
    for seed in 0..100 {
        let result = integrator(1).seed(seed).points(1024).integrate(|x| 1e14 + x[0]).unwrap();
        assert_eq!(result.estimate, 1e14 + 0.5);
        assert!(result.interval.0 < 1e14 + 0.5 && 1e14 + 0.5 < result.interval.1);
    }
}

#[test]
fn a_constant_comes_back_exactly() {
    for constant in [0.1, -1.0 / 3.0, 1e300, 5e-324, 0.0] {
        for points in [1, 3, 1000, 100_003] {
            let result =
                integrator(1).replicates(3).points(points).integrate(|_| constant).unwrap();
            assert_eq!((result.estimate, result.standard_error), (constant, 0.0));
            assert!((result.interval.0..=result.interval.1).contains(&constant));
        }
    }
}

#[test]
fn an_output_that_is_exact_to_rounding_meets_any_tolerance() {
    let integrator = integrator(1).absolute_tolerance(1e-12).points(1 << 16);
    assert_eq!(integrator.integrate(|_| 0.1).unwrap().points, 1024);
    let result = integrator.integrate(|x| 1e9 + x[0]).unwrap();
    assert!(result.stop == Stop::Tolerance && (result.estimate - 1e9 - 0.5).abs() < 3e-7);
}

#[test]
fn a_small_net_gives_all_its_points() {
    let net = "# dnet\n2\n1\n8\n3\n4 2 1".parse().unwrap();
    let sobol = Sobol::builder(1).direction_numbers(&net).build().unwrap();
    assert_eq!(Integrator::new(&sobol).integrate(|x| x[0]).unwrap().points, 8);
}

#[test]
fn a_scrambled_sequence_gives_its_seed() {
    let plain = Sobol::new(2).unwrap();
    let estimate =
        |integrator: Integrator| integrator.points(64).integrate(|x| x[0] * x[1]).unwrap();
    let of = |seed, replicate| {
        estimate(Integrator::new(&plain.scrambled(Scramble::Owen, seed, replicate)))
    };
    assert_eq!(of(5, 0), estimate(Integrator::new(&plain).seed(5)));
    assert!(of(5, 0) != of(6, 0) && of(5, 0) != of(5, 1));
}
