//! The distribution of Brownian paths. Run with --nocapture for the figures.

use approx::assert_abs_diff_eq;
use proptest::{prelude::*, test_runner::RngSeed};
use quasirand::{Brownian, Construction, Device, Generator, Scramble, Sobol};

const CONSTRUCTIONS: [Construction; 3] =
    [Construction::Bridge, Construction::Steps, Construction::Pca];

/// What each normal adds to the paths, which are linear in them.
fn responses(brownian: &Brownian) -> Vec<Vec<f64>> {
    let response = |unit: usize| {
        let (mut normals, mut paths) =
            (vec![0.0; brownian.dimensions()], vec![0.0; brownian.dimensions()]);
        normals[unit] = 1.0;
        brownian.build(&normals, &mut paths).unwrap();
        paths
    };
    (0..brownian.dimensions()).map(response).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn covariance_is_the_earlier_time(gaps in prop::collection::vec(-9.0..1f64, 1..40), from_zero: bool, factors in 1..4usize) {
        let mut times: Vec<f64> = gaps.iter().scan(0.0, |time, gap| { *time += gap.exp(); Some(*time) }).collect();
        if from_zero {
            times[0] = 0.0;
        }
        for construction in CONSTRUCTIONS {
            let responses = responses(&Brownian::new(&times, factors, construction).unwrap());
            for (a, b) in (0..responses.len()).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                let covariance: f64 = responses.iter().map(|response| response[a] * response[b]).sum();
                let same_factor = a / times.len() == b / times.len();
                assert_abs_diff_eq!(covariance, if same_factor { times[b % times.len()] } else { 0.0 }, epsilon = 1e-12);
            }
        }
    }
}

#[test]
fn generated_paths_have_that_covariance() {
    let (times, points) = ([0.01, 0.3, 0.35, 1.1, 1.2, 2.0, 3.7], 1 << 16);
    for construction in CONSTRUCTIONS {
        let sobol = Sobol::new(7).unwrap().scrambled(Scramble::Owen, 1, 0);
        let mut paths = vec![0f32; 7 * points];
        Generator::new(&sobol, &Device::cpu())
            .unwrap()
            .fill(Brownian::new(&times, 1, construction).unwrap(), &mut paths)
            .unwrap();
        for (a, b) in (0..7).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            let covariance = paths.chunks(7).map(|path| f64::from(path[a] * path[b])).sum::<f64>()
                / points as f64;
            assert_abs_diff_eq!(covariance, times[b], epsilon = 2e-3);
        }
    }
}

#[test]
fn the_first_dimensions_make_every_factors_coarsest_features() {
    let times: Vec<f64> = (1..=8).map(f64::from).collect();
    let peak =
        |response: &Vec<f64>| (0..16).max_by(|&a, &b| response[a].total_cmp(&response[b])).unwrap();
    let peaks: Vec<usize> = responses(&Brownian::new(&times, 2, Construction::Bridge).unwrap())
        .iter()
        .map(peak)
        .collect();
    assert_eq!(peaks, [7, 15, 3, 11, 1, 9, 5, 13, 0, 8, 2, 10, 4, 12, 6, 14]);
}

/// Greeks by bumping need this.
#[test]
fn paths_move_smoothly_with_the_times() {
    for steps in [12, 64, 252] {
        let paths = |horizon: f64| {
            let times: Vec<f64> =
                (1..=steps).map(|step| horizon * f64::from(step) / f64::from(steps)).collect();
            responses(&Brownian::new(&times, 1, Construction::Bridge).unwrap()).concat()
        };
        assert!(paths(1.0).iter().zip(paths(1.0 + 1e-6)).all(|(a, b)| (a - b).abs() < 1e-6));
    }
}

#[test]
fn bad_paths_are_refused() {
    for times in
        [&[][..], &[1.0, 1.0], &[2.0, 1.0], &[-1.0, 1.0], &[f64::NAN], &[1.0, f64::INFINITY]]
    {
        assert!(Brownian::new(times, 1, Construction::Bridge).is_err(), "{times:?}");
    }
    assert!(Brownian::new(&[1.0], 0, Construction::Bridge).is_err());
    assert!(Brownian::new(&[1.0, 2.0], usize::MAX, Construction::Bridge).is_err());
    let generator = Generator::new(&Sobol::new(2).unwrap(), &Device::cpu()).unwrap();
    let paths = |times: &[f64]| Brownian::new(times, 1, Construction::Steps).unwrap();
    for (refused, cause) in [
        (generator.prepare::<f64>(&paths(&[1.0])), "need 1 dimensions"),
        (generator.prepare::<u32>(&paths(&[1.0, 2.0])), "f32 or f64"),
        (generator.prepare::<f32>(&paths(&[1.0, 1e300])), "use f64"),
    ] {
        assert!(refused.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

/// The geometric Asian call has a closed form, and the arithmetic one a well-known value.
#[test]
fn a_bridge_prices_the_asian_call_to_0_003() {
    let times: Vec<f64> = (1..=64).map(|step| f64::from(step) / 64.0).collect();
    let (brownian, plain) =
        (Brownian::new(&times, 1, Construction::Bridge).unwrap(), Sobol::new(64).unwrap());
    let (mut paths, mut squares) = (vec![0f64; 64 << 14], [0.0; 2]);
    for replicate in 0..100 {
        let sobol = plain.scrambled(Scramble::Owen, 1, replicate);
        Generator::new(&sobol, &Device::cpu()).unwrap().fill(&brownian, &mut paths).unwrap();
        let mut errors = [-5.620_434_431_8, -5.8368];
        for path in paths.chunks(64) {
            let logs = path.iter().zip(&times).map(|(w, t)| 0.03 * t + 0.2 * w);
            let averages =
                [(logs.clone().sum::<f64>() / 64.0).exp(), logs.map(f64::exp).sum::<f64>() / 64.0];
            for (error, average) in errors.iter_mut().zip(averages) {
                *error += (-0.05f64).exp() * 100.0 * (average - 1.0).max(0.0) / 16384.0;
            }
        }
        squares = [0, 1].map(|k| squares[k] + errors[k] * errors[k]);
    }
    let rmse = squares.map(|sum| (sum / 100.0).sqrt());
    println!("RMSE, geometric and arithmetic: {rmse:.5?}");
    assert!(rmse[0] < 0.003 && rmse[1] < 0.003);
}
