//! The median of linear scrambles. Run with --nocapture for figures.

use approx::assert_relative_eq;
use quasirand::{Device, Integrator, Method, Scramble, Sobol, Stop, Width};

fn median(dimensions: usize, width: Width) -> Integrator {
    let one_thread = Device::cpu_with_threads(1.try_into().unwrap());
    let sobol = Sobol::builder(dimensions).width(width).build().unwrap();
    Integrator::new(&sobol).device(&one_thread).method(Method::Median)
}

fn product(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x.exp()).product()
}

#[test]
fn intervals_cover_at_least_93_percent_of_the_time() {
    type Integrand = fn(&[f64]) -> f64;
    let cosine = 2.5f64.cos() * (2.0 * 0.5f64.sin()).powi(5);
    let cases: [(usize, Width, Integrand, f64); 3] = [
        (1, Width::Bits64, product, 1.0),
        (2, Width::Bits32, product, 1.0),
        (5, Width::Bits32, |x| x.iter().sum::<f64>().cos(), cosine),
    ];
    for (dimensions, width, integrand, truth) in cases {
        let integrator = median(dimensions, width).points(1024);
        let interval = |seed| integrator.clone().seed(seed).integrate(integrand).unwrap().interval;
        let covered =
            (0..1000).map(interval).filter(|&(low, high)| (low..=high).contains(&truth)).count();
        println!("{dimensions} dimensions: {covered} of 1000");
        assert!(covered >= 930);
    }
}

/// Its replicates take two values, so the usual order statistics mostly tie.
#[test]
fn a_probability_is_covered_too() {
    let integrator = median(2, Width::Bits32).points(1024);
    let run = |seed| integrator.clone().seed(seed).integrate(|x| f64::from(x[0] < 0.3)).unwrap();
    let covers = |(low, high): &(f64, f64)| (low..=high).contains(&&0.3);
    let covered = (0..1000).map(|seed| run(seed).interval).filter(covers).count();
    println!("a step: {covered} of 1000");
    assert!(covered >= 930);
}

#[test]
fn a_smooth_integrand_has_far_less_error() {
    let rmse = |method| {
        let integrator = median(2, Width::Bits32).method(method);
        let error = |seed| integrator.clone().seed(seed).integrate(product).unwrap().estimate - 1.0;
        ((0..20).map(|seed| error(seed).powi(2)).sum::<f64>() / 20.0).sqrt()
    };
    let (of_mean, of_median) = (rmse(Method::Mean), rmse(Method::Median));
    println!("RMSE of the mean {of_mean:.1e}, and of the median {of_median:.1e}");
    assert!(of_median < of_mean / 30.0);
}

/// The ranks follow from the binomial distribution, and the quantiles are the normal's.
#[test]
fn the_statistics_are_the_order_statistics_of_lms_replicates() {
    for (replicates, confidence, trimmed, quantile) in [
        (16, 0.95, 3, 1.959963984540054),
        (16, 0.9, 4, 1.644853626951472),
        (6, 0.95, 0, 1.959963984540054),
        (9, 0.95, 1, 1.959963984540054),
        (2, 0.5, 0, 0.674489750196082),
        (1024, 0.95, 480, 1.959963984540054),
    ] {
        let integrator = median(2, Width::Bits32).seed(3).points(64).confidence(confidence);
        let result = integrator.replicates(replicates).integrate(product).unwrap();
        let mean = |replicate| {
            let sobol = Sobol::new(2).unwrap().scrambled(Scramble::Lms, 3, replicate);
            let raised = |x: Vec<f64>| product(&[x[0] + 2f64.powi(-33), x[1] + 2f64.powi(-33)]);
            sobol.points().take(64).map(raised).sum::<f64>() / 64.0
        };
        let mut means = Vec::from_iter((0..replicates as u64).map(mean));
        means.sort_by(f64::total_cmp);
        let middle = (means[(replicates - 1) / 2] + means[replicates / 2]) / 2.0;
        let (low, high) = (means[trimmed], means[replicates - 1 - trimmed]);
        assert_relative_eq!(result.estimate, middle, max_relative = 1e-14);
        assert_relative_eq!(result.interval.0, low, max_relative = 1e-14);
        assert_relative_eq!(result.interval.1, high, max_relative = 1e-14);
        let error = (high - low) / 2.0 / quantile;
        assert_relative_eq!(result.standard_error, error, max_relative = 1e-9);
    }
}

#[test]
fn a_tolerance_applies_to_the_longer_side() {
    let integrator = median(3, Width::Bits32);
    let first = integrator.clone().points(1024).integrate(product).unwrap();
    let (low, high) = first.interval;
    let longer = (first.estimate - low).max(high - first.estimate);
    let run = |tolerance| integrator.clone().absolute_tolerance(tolerance).integrate(product);
    // An interval must be within four fifths of its tolerance.
    assert_eq!(run(1.251 * longer).unwrap().points, 1024);
    let between = run(1.25 * longer.midpoint((high - low) / 2.0)).unwrap();
    assert!(between.points > 1024 && between.stop == Stop::Tolerance);
}

#[test]
fn too_few_replicates_for_the_confidence_are_refused() {
    let error = median(1, Width::Bits32).replicates(5).integrate(product).unwrap_err();
    let expected = "a median needs at least 6 replicates for a confidence of 0.95, not 5";
    assert_eq!(error.to_string(), expected);
}
