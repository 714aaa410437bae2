//! Correlated paths and normals, checked as matrices: they are linear in their normals.

use approx::assert_abs_diff_eq;
use proptest::{prelude::*, test_runner::RngSeed};
use quasirand::{Brownian, Construction, Device, Generator, MultivariateNormal, Scramble, Sobol};

/// What each normal adds to the paths.
fn responses(brownian: &Brownian) -> Vec<Vec<f64>> {
    let size = brownian.dimensions();
    let response = |unit: usize| {
        let (mut normals, mut paths) = (vec![0.0; size], vec![0.0; size]);
        normals[unit] = 1.0;
        brownian.build(&normals, &mut paths).unwrap();
        paths
    };
    (0..size).map(response).collect()
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(x, y)| x * y).sum()
}

fn running_sums(log_gaps: &[f64]) -> Vec<f64> {
    (1..=log_gaps.len()).map(|count| log_gaps[..count].iter().map(|gap| gap.exp()).sum()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// A rank below the size is singular, and the deviations differ by up to 1e13.
    #[test]
    fn the_covariance_is_exact(
        log_gaps in prop::collection::vec(-9.0..1f64, 1..40),
        loadings in prop::collection::vec((prop::array::uniform5(-1.0..1f64), -15.0..15f64), 1..6),
        rank in 1..=5usize,
        increments: bool,
    ) {
        let times = running_sums(&log_gaps);
        let loadings: Vec<Vec<f64>> = loadings.iter().map(|(row, log)| row[..rank].iter().map(|x| x * log.exp()).collect()).collect();
        let covariance: Vec<Vec<f64>> = loadings.iter().map(|i| loadings.iter().map(|j| dot(i, j)).collect()).collect();
        for construction in [Construction::Bridge, Construction::Steps, Construction::Pca] {
            let levels = Brownian::with_covariance(&times, &covariance, construction).unwrap();
            let responses = responses(&if increments { levels.increments() } else { levels });
            for (a, b) in (0..responses.len()).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                let ((f, s), (g, t)) = ((a / times.len(), a % times.len()), (b / times.len(), b % times.len()));
                let shared_time = match increments {
                    true => if s == t { log_gaps[s].exp() } else { 0.0 },
                    false => times[s.min(t)],
                };
                let actual: f64 = responses.iter().map(|response| response[a] * response[b]).sum();
                let scale = (covariance[f][f] * covariance[g][g]).sqrt();
                assert_abs_diff_eq!(actual / scale, covariance[f][g] / scale * shared_time, epsilon = 1e-11);
            }
        }
    }

    /// Every count of first dimensions holds nearly as much variance as the best as many would.
    #[test]
    fn components_come_by_falling_variance(log_gaps in prop::collection::vec(-3.0..1f64, 1..70)) {
        let covariance = [[1.0, 0.3, 0.1], [0.3, 2.0, -0.4], [0.1, -0.4, 0.5]];
        let brownian = Brownian::with_covariance(&running_sums(&log_gaps), &covariance, Construction::Pca);
        let variances = Vec::from_iter(responses(&brownian.unwrap()).iter().map(|x| dot(x, x)));
        let mut best = variances.clone();
        best.sort_by(|a, b| b.total_cmp(a));
        for count in 1..=best.len() {
            prop_assert!(variances[..count].iter().sum::<f64>() > 0.95 * best[..count].iter().sum::<f64>());
        }
    }

    /// At the identity, at equal correlations and at equal blocks. Every entry of the correlations
    /// is bumped, and every volatility.
    #[test]
    fn a_bump_at_tied_eigenvalues_moves_values_little(
        (blocks, block) in (1..5usize, 1..7usize),
        correlation in prop::sample::select(&[0.0, 0.3, 0.5, 0.9, -0.1]),
        volatility in prop::sample::select(&[1.0, 0.2]),
        bumps in prop::collection::vec(-1e-6..1e-6, 24 * 24),
        steps in prop::sample::select(&[1, 5, 20]),
    ) {
        let matrix = |bump: f64| {
            let entry = |i: usize, j: usize| {
                let tied = if i == j { 1.0 } else if i / block == j / block { correlation } else { 0.0 };
                let volatility = |k: usize| volatility + bump * bumps[k * 24];
                volatility(i) * volatility(j) * (tied + bump * bumps[i.min(j) * 24 + i.max(j)])
            };
            Vec::from_iter((0..blocks * block).map(|i| Vec::from_iter((0..blocks * block).map(|j| entry(i, j)))))
        };
        let times = Vec::from_iter((1..=steps).map(|step| f64::from(step) / f64::from(steps)));
        for construction in [Construction::Bridge, Construction::Steps, Construction::Pca] {
            let paths = |bump| Brownian::with_covariance(&times, &matrix(bump), construction).unwrap();
            prop_assert!(largest_move(&paths(0.0), &paths(1.0)) < 1e-3);
        }
    }

    /// A singular matrix, with every entry off by up to nine tenths of the allowance.
    #[test]
    fn a_matrix_within_rounding_of_a_valid_one_is_drawn_from(
        loadings in prop::collection::vec(prop::array::uniform3(-1.0..1f64), 2..25),
        errors in prop::collection::vec(-9e-6..9e-6, 25 * 25),
    ) {
        let (size, deviation) = (loadings.len(), |i: usize| dot(&loadings[i], &loadings[i]).sqrt());
        let entry = |i: usize, j: usize| dot(&loadings[i], &loadings[j]) + errors[i * 25 + j] * deviation(i) * deviation(j);
        let given = Vec::from_iter((0..size).map(|i| Vec::from_iter((0..size).map(|j| entry(i, j)))));
        let responses = responses(&Brownian::with_covariance(&[1.0], &given, Construction::Steps)?);
        for (i, j) in (0..size * size).map(|k| (k / size, k % size)) {
            let drawn: f64 = responses.iter().map(|response| response[i] * response[j]).sum();
            let scale = |k: usize| (given[k][k] + 3e-5).sqrt();
            prop_assert!((drawn - given[i][j].midpoint(given[j][i])).abs() <= 1e-5 * scale(i) * scale(j));
        }
    }
}

/// Over 256 points of the same sequence.
fn largest_move(before: &Brownian, after: &Brownian) -> f64 {
    let sobol = Sobol::new(before.dimensions()).unwrap().scrambled(Scramble::Owen, 1, 0);
    let [before, after] = [before, after].map(|brownian| {
        let mut paths = vec![0f64; 256 * sobol.dimensions()];
        Generator::new(&sobol, &Device::cpu()).unwrap().fill(brownian, &mut paths).unwrap();
        paths
    });
    before.iter().zip(after).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn a_bump_of_the_times_keeps_the_order_of_components() {
    for steps in [50, 64, 100, 252] {
        let paths = |horizon: f64| {
            let times = (1..=steps).map(|step| horizon * f64::from(step) / f64::from(steps));
            Brownian::new(&Vec::from_iter(times), 2, Construction::Pca).unwrap()
        };
        assert!(largest_move(&paths(1.0), &paths(1.0 + 1e-6)) < 1e-5);
    }
}

#[test]
fn distinct_eigenvalues_give_their_eigenvectors() {
    let brownian =
        Brownian::with_covariance(&[1.0], &[[5.0, -4.0], [-4.0, 5.0]], Construction::Steps);
    let (large, small) = (4.5f64.sqrt(), 0.5f64.sqrt());
    let actual = responses(&brownian.unwrap()).concat();
    assert_abs_diff_eq!(actual[..], [large, -large, small, small], epsilon = 1e-4);
}

#[test]
fn noise_in_tiny_variances_is_rounding() {
    let posterior = [[1.0, 0.0, 0.0], [0.0, 1e-17, 2e-17], [0.0, 2e-17, -1e-17]];
    let brownian = Brownian::with_covariance(&[1.0], &posterior, Construction::Steps).unwrap();
    let variance = |k: usize| responses(&brownian).iter().map(|x| x[k] * x[k]).sum::<f64>();
    assert!((variance(0) - 1.0).abs() < 1e-10 && variance(1) < 1e-10 && variance(2) < 1e-10);
}

#[test]
fn the_identity_leaves_factors_independent() {
    let (times, identity) =
        ([0.1, 0.7, 0.8, 2.0], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    for construction in [Construction::Bridge, Construction::Steps, Construction::Pca] {
        let mixed = Brownian::with_covariance(&times, &identity, construction).unwrap();
        assert_eq!(responses(&mixed), responses(&Brownian::new(&times, 3, construction).unwrap()));
    }
}

#[test]
fn a_variance_may_be_0() {
    for (covariance, expected) in [([[0.0; 2]; 2], 0.0), ([[0.0, 0.0], [0.0, 4.0]], 2.0)] {
        let brownian = Brownian::with_covariance(&[1.0], &covariance, Construction::Pca).unwrap();
        assert_eq!(responses(&brownian).concat(), [0.0, expected, 0.0, 0.0]);
    }
}

#[test]
fn a_bad_covariance_says_what_and_where() {
    let too_large = [&[1.0][..]; 1025];
    let cases: [(&[&[f64]], &str); 9] = [
        (&[], "at least one time and one factor"),
        (&too_large, "1 to 1024 rows, not 1025"),
        (&[&[1.0, 0.0], &[0.0]], "not square: it has 2 rows, but row 1 has 1"),
        (&[&[1.0, f64::NAN], &[0.0, 1.0]], "not finite: entry [0][1]"),
        (&[&[1.0, 0.5], &[0.4, 1.0]], "not symmetric: entry [0][1] is 0.5, but [1][0] is 0.4"),
        (&[&[1.0, 0.5], &[0.5, -1.0]], "not positive semi-definite: entry [1][1]"),
        (
            &[&[1.0, 1.0001], &[1.0001, 1.0]],
            "[0][1] is 1.0001, which is a correlation beyond 1 by 9.0e-5",
        ),
        (&[&[0.0, 0.1], &[0.1, 1.0]], "not positive semi-definite: entry [0][1]"),
        (
            &[&[1.0, 0.9, 0.9], &[0.9, 1.0, 0.1], &[0.9, 0.1, 1.0]],
            "differs most in entry [0][0], by 1.2e-1",
        ),
    ];
    for (covariance, cause) in cases {
        let error =
            Brownian::with_covariance(&[1.0], covariance, Construction::Bridge).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    for (mean, cause) in [(&[0.0, 0.0][..], "2 values"), (&[f64::INFINITY], "mean[0]")] {
        assert!(MultivariateNormal::new(mean, &[[1.0]]).unwrap_err().to_string().contains(cause));
    }
}
