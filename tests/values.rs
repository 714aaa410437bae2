//! The accuracy of values, and what is refused. tests/python/test_peers.py checks them against
//! mpmath, SciPy and cuRAND.

use approx::assert_relative_eq;
use quasirand::{
    Device, Distribution as D, Element, ErrorKind, Generator, Scramble, Sobol, Width, f16,
};
use statrs::distribution::{DiscreteCDF, Poisson};

fn generator(bits: u32) -> Generator {
    let width = if bits == 64 { Width::Bits64 } else { Width::Bits32 };
    Generator::new(&Sobol::builder(1).width(width).build().unwrap(), &Device::cpu()).unwrap()
}

/// The value of one word. In dimension 0, a word is its index's Gray code reversed.
fn value<T: Element>(bits: u32, word: u64, distribution: D) -> T {
    let gray = (word << (64 - bits)).reverse_bits();
    let mut out = [T::zeroed()];
    generator(bits)
        .fill_at((0..64).fold(0, |index, shift| index ^ gray >> shift), distribution, &mut out)
        .unwrap();
    out[0]
}

#[test]
fn quantiles_match_the_exact_vectors() {
    let lines: Vec<_> = include_str!("vectors/quantiles.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    assert_eq!(lines.len(), 61);
    for line in lines {
        let fields: Vec<_> = line.split(' ').collect();
        let [parameter, exact] = [fields[1], fields[3]].map(|field| field.parse::<f64>().unwrap());
        let word = u64::from_str_radix(fields[2], 16).unwrap();
        if fields[0] == "poisson" {
            assert_eq!(
                f64::from(value::<u32>(32, word, D::Poisson { lambda: parameter })),
                exact,
                "{line}"
            );
            continue;
        }
        let bits = parameter as u32;
        assert_relative_eq!(
            value::<f64>(bits, word, D::STANDARD_NORMAL),
            exact,
            epsilon = 0.0,
            max_relative = 1e-15
        );
        if bits == 32 {
            let single = f64::from(value::<f32>(bits, word, D::STANDARD_NORMAL));
            assert_relative_eq!(single, exact, epsilon = 0.0, max_relative = 5e-7);
        }
    }
}

/// The worst relative error of the f32 normal over some points. The f64 normal, which mpmath
/// checks to 1e-15, is the truth.
fn worst_f32_error(sobol: &Sobol, points: u64) -> f64 {
    let generator = Generator::new(sobol, &Device::cpu()).unwrap();
    let (mut singles, mut doubles, mut worst) = (vec![0f32; 1 << 20], vec![0f64; 1 << 20], 0f64);
    for offset in (0..points).step_by(1 << 20) {
        generator.fill_at(offset, D::STANDARD_NORMAL, &mut singles).unwrap();
        generator.fill_at(offset, D::STANDARD_NORMAL, &mut doubles).unwrap();
        for (&single, double) in singles.iter().zip(&doubles) {
            let error = (f64::from(single) / double - 1.0).abs();
            assert!(error <= 5e-7, "{single} for {double}");
            worst = worst.max(error);
        }
    }
    worst
}

#[test]
fn f32_normals_meet_their_bound_on_a_sample() {
    worst_f32_error(&Sobol::new(1).unwrap().scrambled(Scramble::Owen, 1, 0), 1 << 24);
}

#[test]
#[ignore = "slow"]
fn f32_normals_meet_their_bound_on_every_word() {
    println!("worst relative error: {:.3e}", worst_f32_error(&Sobol::new(1).unwrap(), 1 << 32));
}

#[test]
fn normals_are_exactly_odd() {
    for word in (0..64).flat_map(|bit| [1u64 << bit, (1 << bit) - 1, 0x9e37_79b9_7f4a_7c15 >> bit])
    {
        assert_eq!(
            value::<f64>(64, word, D::STANDARD_NORMAL),
            -value::<f64>(64, !word, D::STANDARD_NORMAL)
        );
        assert_eq!(
            value::<f32>(64, word, D::STANDARD_NORMAL),
            -value::<f32>(64, !word, D::STANDARD_NORMAL)
        );
    }
}

#[test]
fn f32_exp_is_within_2_ulp_from_underflow_to_overflow() {
    let (mut normals, mut values) = (vec![0f32; 1 << 21], vec![0f32; 1 << 21]);
    let (generator, mut worst) = (generator(32), 0f64);
    for stddev in [1e-3, 1.0, 60.0] {
        generator.fill_at(0, D::Normal { mean: 0.0, stddev }, &mut normals).unwrap();
        generator.fill_at(0, D::LogNormal { mean: 0.0, stddev }, &mut values).unwrap();
        for (&x, &value) in normals.iter().zip(&values) {
            let exact = f64::from(x).exp();
            let rounded = exact as f32;
            if rounded.is_infinite() {
                assert_eq!(value, rounded);
            } else {
                worst = worst
                    .max((f64::from(value) - exact).abs() / f64::from(rounded.next_up() - rounded));
            }
        }
    }
    println!("worst error: {worst:.2} ulp");
    assert!(
        worst <= 2.0 && values.contains(&0.0) && values.iter().any(|value| value.is_subnormal())
    );
}

#[test]
fn poisson_is_the_quantile_for_any_lambda() {
    let generator =
        Generator::new(&Sobol::new(1).unwrap().scrambled(Scramble::Owen, 3, 0), &Device::cpu())
            .unwrap();
    let (mut words, mut values) = (vec![0u32; 512], vec![0u32; 512]);
    generator.fill_at(0, D::Raw, &mut words).unwrap();
    for lambda in (-30..30).map(|step| 1.5f64.powi(step)).chain([f64::MIN_POSITIVE, 5e-324]) {
        generator.fill_at(0, D::Poisson { lambda }, &mut values).unwrap();
        let cdf = |k: u32| Poisson::new(lambda).unwrap().cdf(k.into());
        for (&word, &k) in words.iter().zip(&values) {
            let centre = (f64::from(word) + 0.5) / 2f64.powi(32);
            assert!(
                cdf(k) >= centre && (k == 0 || cdf(k - 1) < centre),
                "lambda {lambda}, word {word}: {k}"
            );
        }
    }
}

#[test]
fn uniforms_keep_to_their_intervals() {
    for bits in [32, 64] {
        let top = u64::MAX >> (64 - bits);
        assert!(
            value::<f16>(bits, top, D::Uniform) < f16::ONE
                && value::<f16>(bits, top, D::UniformOpen) < f16::ONE
        );
        assert!(
            value::<f32>(bits, top, D::Uniform) < 1.0
                && value::<f32>(bits, top, D::UniformOpen) < 1.0
        );
        assert!(
            value::<f64>(bits, top, D::Uniform) < 1.0
                && value::<f64>(bits, top, D::UniformOpen) < 1.0
        );
        assert_eq!(value::<f16>(bits, 0, D::UniformOpen).to_f32(), 2f32.powi(-11));
        assert_eq!(value::<f64>(bits, 0, D::UniformOpen), 0.5 / 2f64.powi(bits.min(52) as i32));
    }
}

#[test]
fn bad_requests_name_their_cause_and_change_nothing() {
    fn refusal<T: Element + PartialEq>(distribution: D, len: usize) -> String {
        let mut generator = Generator::new(&Sobol::new(2).unwrap(), &Device::cpu()).unwrap();
        let mut out = bytemuck::zeroed_vec::<T>(len);
        generator.seek(5).unwrap();
        let error = generator.fill(distribution, &mut out).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidInput && generator.position() == 5);
        assert!(out.iter().all(|value| *value == T::zeroed()));
        error.to_string()
    }
    for (message, cause) in [
        (refusal::<f32>(D::Uniform, 3), "whole points"),
        (refusal::<u32>(D::Uniform, 2), "not u32"),
        (refusal::<f32>(D::Raw, 2), "not f32"),
        (refusal::<u64>(D::Raw, 2), "64 bits"),
        (refusal::<u16>(D::Poisson { lambda: 1e5 }, 2), "from 0 to 65535"),
        (refusal::<u32>(D::Poisson { lambda: 0.0 }, 2), "lambda"),
        (refusal::<u32>(D::Poisson { lambda: 4.1e9 }, 2), "lambda"),
        (refusal::<u32>(D::Poisson { lambda: f64::NAN }, 0), "lambda"),
        (refusal::<f64>(D::Normal { mean: f64::NAN, stddev: 1.0 }, 2), "mean"),
        (refusal::<f32>(D::Normal { mean: 1e39, stddev: 1.0 }, 2), "too large for f32"),
        (refusal::<f64>(D::LogNormal { mean: 0.0, stddev: -1.0 }, 2), "stddev"),
        (refusal::<f64>(D::LogNormal { mean: 0.0, stddev: f64::INFINITY }, 2), "stddev"),
        (Sobol::new(0).unwrap_err().to_string(), "at least 1"),
        (Sobol::new((1 << 20) + 1).unwrap_err().to_string(), "1048576"),
        (Sobol::builder(2).first_dimension(usize::MAX).build().unwrap_err().to_string(), "1048576"),
        (generator(32).seek((1 << 32) + 1).unwrap_err().to_string(), "2^32"),
        ("tpu".parse::<Device>().unwrap_err().to_string(), "cuda:N"),
        (Device::cpu().alloc::<u8>(1).unwrap_err().to_string(), "needs a GPU"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_iterator_gives_the_generators_points() {
    for (width, scramble) in [
        (Width::Bits32, Scramble::None),
        (Width::Bits32, Scramble::Owen),
        (Width::Bits64, Scramble::Owen),
    ] {
        let sobol = Sobol::builder(3).width(width).scramble(scramble, 1, 0).build().unwrap();
        let mut expected = [0.0; 30];
        Generator::new(&sobol, &Device::cpu())
            .unwrap()
            .fill_at(4_000_000_000, D::Uniform, &mut expected)
            .unwrap();
        assert_eq!(
            sobol.points().skip(4_000_000_000).take(10).flatten().collect::<Vec<_>>(),
            expected
        );
    }
    assert_eq!(Sobol::new(1).unwrap().points().skip(u32::MAX as usize).count(), 1);
}

const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Generator, Sobol, Device, quasirand::DeviceBuffer<f32>, quasirand::Error)>();
};
