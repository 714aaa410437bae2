//! Properties of `Marginals`, their text forms, and what they refuse.

use proptest::prelude::*;
use quasirand::{
    Device, Distribution, Element, Generator, Marginals, Result, Sobol, Width, bf16, f16,
};

fn draw<T: Element>(marginals: &Marginals, dimensions: usize) -> Result<Vec<T>> {
    let mut out = vec![T::zeroed(); 4 * dimensions];
    Generator::new(&Sobol::new(dimensions)?, &Device::cpu())?.fill(marginals, &mut out)?;
    Ok(out)
}

/// The values of rising words, from the first to the last, with more of them in the tails.
fn rising<T: Element + Into<f64>>(marginals: &Marginals) -> Vec<f64> {
    let sobol = Sobol::builder(1).width(Width::Bits64).build().unwrap();
    let generator = Generator::new(&sobol, &Device::cpu()).unwrap();
    let lower = (0..58).flat_map(|shift| (32..64).map(move |leading| leading << shift));
    let lower: Vec<u64> = (0..32).chain(lower).collect();
    let value = |word: u64| {
        // In dimension 0 the word is the Gray code reversed.
        let index = (0..64).fold(0, |index, shift| index ^ word.reverse_bits() >> shift);
        let mut value = [T::zeroed()];
        generator.fill_at(index, marginals, &mut value).unwrap();
        value[0].into()
    };
    lower.iter().copied().chain(lower.iter().rev().map(|word| !word)).map(value).collect()
}

/// A distribution and its support.
fn distributions() -> impl Strategy<Value = (Marginals, f64, f64)> {
    let shape = || (-1.3..6f64).prop_map(|power| 10f64.powf(power));
    (0..15, shape(), shape(), -30.0..30f64, 0.0..1f64).prop_map(|(family, a, b, low, share)| {
        let (high, inf) = (low + b, f64::INFINITY);
        let (marginals, low, high) = match family {
            0 => (Marginals::uniform(low, high), low, high),
            1 => (Marginals::log_uniform(a, 2.0 * a + b), a, 2.0 * a + b),
            2 => (Marginals::truncated_normal(0.0, a, low, high), low, high),
            3 => (Marginals::exponential(a), 0.0, inf),
            4 => (Marginals::gamma(a, b), 0.0, inf),
            5 => (Marginals::weibull(a, b), 0.0, inf),
            6 => (Marginals::beta(a, b), 0.0, 1.0),
            7 => (Marginals::student_t(1.0 + a), -inf, inf),
            8 => (Marginals::triangular(low, low + share * b, high), low, high),
            9 => (Marginals::binomial(a as u32, share), 0.0, a),
            10 => (Marginals::normal(low, a), -inf, inf),
            11 => (Marginals::log_normal(low, share), 0.0, inf),
            12 => (Marginals::poisson(a), 0.0, inf),
            13 => {
                let (low, count) = (low.floor(), a.ceil());
                (Marginals::integers(low as i64, (low + count) as i64), low, low + count - 1.0)
            }
            _ => (Marginals::categorical(&[a, 0.0, b, share]), 0.0, 3.0),
        };
        (marginals.unwrap(), low, high)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn values_rise_within_the_support((marginals, low, high) in distributions()) {
        prop_assert_eq!(&marginals.to_string().parse::<Marginals>().unwrap(), &marginals);
        let singles = (rising::<f32>(&marginals), f32::EPSILON.into(), f32::MIN_POSITIVE.into());
        let doubles = (rising::<f64>(&marginals), f64::EPSILON, f64::MIN_POSITIVE);
        for (values, epsilon, tiny) in [singles, doubles] {
            prop_assert!(values.iter().all(|value| (low..=high).contains(value)));
            // The words are far apart for the bound on u, which leaves 2 ulp of each value.
            for pair in values.windows(2) {
                prop_assert!(pair[0] - pair[1] <= 4.0 * epsilon * pair[0].abs() + 2.0 * tiny);
            }
        }
    }
}

#[test]
fn a_distribution_converts_with_its_bits() {
    let marginals = Marginals::from(Distribution::STANDARD_NORMAL);
    assert_eq!(marginals, "normal".parse().unwrap());
    let mut expected = [0f64; 8];
    let mut generator = Generator::new(&Sobol::new(2).unwrap(), &Device::cpu()).unwrap();
    generator.fill(Distribution::STANDARD_NORMAL, &mut expected).unwrap();
    assert_eq!(draw::<f64>(&marginals, 2).unwrap(), expected);
}

#[test]
fn bfloat_uniforms_have_8_bits_or_7_and_a_half_step() {
    let first = |text: &str| draw::<bf16>(&text.parse().unwrap(), 1).unwrap()[0].to_f32();
    assert_eq!(first("uniform-open"), 1.0 / 256.0);
    let last = |marginals| {
        let mut value = [bf16::ZERO];
        let generator = Generator::new(&Sobol::new(1).unwrap(), &Device::cpu()).unwrap();
        generator.fill_at(0xaaaa_aaaa, &marginals, &mut value).unwrap();
        value[0].to_f32()
    };
    assert_eq!(last(Marginals::from(Distribution::Uniform)), 255.0 / 256.0);
}

#[test]
fn errors_name_their_cause() {
    for (text, cause) in [
        ("gamma(1)", "gamma(shape, scale) was given 1 number"),
        ("gamma(1, x)", "`x` is not a number"),
        ("gamma(1, 2", "must have the form gamma(shape, scale)"),
        ("[normal, beta(nan, 1)]", "dimension 1: beta: a must be from 0.01 to 1e8, not NaN"),
        ("[normal]", "each of the 2 dimensions, but has 1"),
        ("[]", "must not be empty"),
        ("[raw, raw]", "dimension 0: raw words"),
        ("uniform(-3e38, 3e38)", "high - low 6e38 is too large"),
        ("uniform(1.00000001, 1.00000002)", "no f32 lies in"),
        ("exponential(1e38)", "too large for f32; use f64"),
        ("gamma(2, 1e308)", "shape * scale must be finite"),
        ("integers(0, 4294967297)", "from 1 to 2^32"),
        ("integers(0, 16777218)", "only from -16777216 to 16777216"),
        ("categorical(0, 0)", "at least one weight"),
    ] {
        let error = text.parse().and_then(|marginals| draw::<f32>(&marginals, 2)).unwrap_err();
        assert!(error.to_string().contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_half_is_not_held_at_its_largest_number() {
    let halves = |text: &str| draw::<f16>(&text.parse().unwrap(), 1);
    for text in [
        "uniform(0, 1e6)",
        "uniform-open(-7e4, 0)",
        "log-uniform(1, 1e6)",
        "triangular(-1e5, 0, 1)",
        "truncated-normal(0, 1e5, 0, 1e6)",
    ] {
        let error = halves(text).unwrap_err();
        assert!(error.to_string().contains("too large for f16"), "{text}: {error}");
    }
    // No value of the first two comes to the bound, and the third's overflow is plain to see.
    assert_eq!(halves("uniform(0, 65536)").unwrap()[2].to_f32(), 49152.0);
    assert_eq!(halves("truncated-normal(3, 1, -1e9, 1e9)").unwrap()[1].to_f32(), 3.0);
    assert_eq!(halves("exponential(6e4)").unwrap()[2], f16::INFINITY);
}

#[test]
fn only_different_tables_count_towards_the_limit() {
    let list = |kinds: usize| {
        let gamma = |j| Marginals::gamma(1.0 + (j % kinds) as f64, 1.0).unwrap();
        draw::<f64>(&Marginals::list((0..9000).map(gamma)).unwrap(), 9000)
    };
    assert!(list(3).is_ok());
    assert!(list(9000).unwrap_err().to_string().contains("256 MiB"));
}

#[test]
fn own_quantile_functions_are_checked() {
    let square = Marginals::from_tails(|u| u * u, |t| (1.0 - t) * (1.0 - t)).unwrap();
    approx::assert_relative_eq!(draw::<f64>(&square, 1).unwrap()[2], 0.5625, epsilon = 1e-9);
    let noisy = Marginals::from_quantile(|u| f64::from(u as f32)).unwrap();
    assert!(draw::<f64>(&noisy, 1).unwrap_err().to_string().contains("too rough"));
}

#[test]
fn a_function_that_rounds_its_probability_is_followed_to_its_own_noise() {
    // The sum keeps only 52 bits of u after the point.
    let rounding = Marginals::from_quantile(|u| (1.0 + u).ln()).unwrap();
    let plain = Marginals::from_tails(|u| u.ln_1p(), |t| (2.0 - t).ln()).unwrap();
    for (value, exact) in rising::<f64>(&rounding).into_iter().zip(rising::<f64>(&plain)) {
        assert!((value - exact).abs() <= 1e-10 * exact + 4.0 * f64::EPSILON, "{value} {exact}");
    }
}

#[test]
fn a_kink_in_a_far_tail_is_not_taken_for_noise() {
    const KINK: f64 = 1.23e-15;
    let kinked = |u: f64| u + (u - KINK).max(0.0);
    let units = rising::<f64>(&Marginals::from_quantile(|u| u).unwrap());
    let values = rising::<f64>(&Marginals::from_quantile(kinked).unwrap());
    for (u, value) in units.into_iter().zip(values) {
        approx::assert_relative_eq!(value, kinked(u), epsilon = 0.0, max_relative = 1e-10);
    }
}
