//! The statistics of the scrambles. Run with --nocapture for the figures.

use quasirand::{Device, Distribution, Element, Generator, Layout, Scramble, Sobol, Width};

const WIDTHS: [Width; 2] = [Width::Bits32, Width::Bits64];
const RANDOM: [Scramble; 3] = [Scramble::Shift, Scramble::Lms, Scramble::Owen];

fn sequence(dimensions: usize, width: Width) -> Sobol {
    Sobol::builder(dimensions).width(width).build().unwrap()
}

fn scrambled(first: usize, dimensions: usize, width: Width, scramble: Scramble) -> Sobol {
    let builder = Sobol::builder(dimensions).first_dimension(first).width(width);
    builder.scramble(scramble, 11, 0).build().unwrap()
}

fn widths_and_scrambles() -> impl Iterator<Item = (Width, Scramble)> {
    WIDTHS.into_iter().flat_map(|width| RANDOM.map(|scramble| (width, scramble)))
}

/// Dimension-major.
fn draw<T: Element>(
    sobol: &Sobol,
    distribution: Distribution,
    offset: u64,
    points: usize,
) -> Vec<T> {
    let mut out = bytemuck::zeroed_vec(points * sobol.dimensions());
    let generator =
        Generator::new(sobol, &Device::cpu()).unwrap().with_layout(Layout::DimensionMajor);
    generator.fill_at(offset, distribution, &mut out).unwrap();
    out
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The root mean square and the excess kurtosis.
fn moments(errors: &[f64]) -> (f64, f64) {
    let [second, fourth] = [2, 4].map(|power| mean(errors.iter().map(|error| error.powi(power))));
    (second.sqrt(), fourth / (second * second) - 3.0)
}

fn assert_like_nested_scrambling(what: &str, m: i32, errors: &[f64]) {
    let (rmse, kurtosis) = moments(errors);
    let ratio = rmse / (2f64.powi(m).powf(-1.5) / 12f64.sqrt());
    println!("{what}, m = {m}: RMSE {ratio:.3} of theory, excess kurtosis {kurtosis:+.3}");
    assert!((ratio - 1.0).abs() < 0.05 && kurtosis.abs() < 0.3);
}

#[test]
fn owen_errors_are_those_of_nested_scrambling() {
    for (width, m) in WIDTHS.into_iter().flat_map(|width| [5, 8, 11, 14].map(|m| (width, m))) {
        let plain = sequence(1, width);
        let error = |seed| {
            let points = draw::<f64>(
                &plain.scrambled(Scramble::Owen, seed, 0),
                Distribution::UniformOpen,
                0,
                1 << m,
            );
            mean(points.iter().map(|x| x - 0.5))
        };
        assert_like_nested_scrambling(
            &format!("{width:?}"),
            m,
            &(0..10_000).map(error).collect::<Vec<_>>(),
        );
    }
}

/// The low half of a word is uniform given its high half, and independent from word to word.
#[test]
fn owen_reaches_the_last_of_64_bits() {
    let plain = sequence(1, Width::Bits64);
    let words = |seed, offset, points| {
        draw::<u64>(&plain.scrambled(Scramble::Owen, seed, 0), Distribution::Raw, offset, points)
    };
    let low = |word: &u64| f64::from(*word as u32) / 2f64.powi(32) - 0.5;
    let errors: Vec<f64> =
        (0..10_000).map(|seed| mean(words(seed, 0, 256).iter().map(low))).collect();
    let (rmse, kurtosis) = moments(&errors);
    assert!(
        (rmse * (12f64 * 256.0).sqrt() - 1.0).abs() < 0.05 && kurtosis.abs() < 0.3,
        "{rmse} {kurtosis}"
    );

    // Two words that first differ in one digit still do, and differ at random in each later one.
    for digit in [0, 7, 31, 32, 40, 62] {
        let differences: Vec<u64> = (0..2000)
            .map(|seed| words(seed, 0, 1)[0] ^ words(seed, (2 << digit) - 1, 1)[0])
            .collect();
        assert!(differences.iter().all(|difference| difference.leading_zeros() == digit));
        for later in digit + 1..64 {
            let share =
                mean(differences.iter().map(|difference| (difference >> (63 - later) & 1) as f64));
            assert!((share - 0.5).abs() < 0.05, "digits {digit} and {later}: {share}");
        }
    }
}

#[test]
fn every_scramble_keeps_the_strata_and_the_first_net() {
    let is_one_each = |cells: &mut dyn Iterator<Item = u64>, m: u32| {
        let mut seen = vec![false; 1 << m];
        cells.take(1 << m).all(|cell| !std::mem::replace(&mut seen[cell as usize], true))
    };
    let top = |word: u32, bits: u32| u64::from(word) >> (32 - bits);
    for (width, scramble) in widths_and_scrambles() {
        for first in [0, 1000, 21_161] {
            let sobol = scrambled(first, 40, width, scramble);
            let words = draw::<u32>(&sobol, Distribution::Raw, 0, 1 << 16);
            let rows: Vec<_> = words.chunks(1 << 16).collect();
            for m in 0..=16 {
                assert!(
                    rows.iter()
                        .all(|row| is_one_each(&mut row.iter().map(|&word| top(word, m)), m))
                );
                for across in (0..=m).filter(|_| first == 0) {
                    let cell = |(&x, &y)| top(x, across) << (m - across) | top(y, m - across);
                    assert!(
                        is_one_each(&mut rows[0].iter().zip(rows[1]).map(cell), m),
                        "{scramble:?} {m} {across}"
                    );
                }
            }
        }
    }
}

#[test]
#[ignore = "slow"]
fn all_dimensions_keep_their_strata() {
    for (width, scramble) in widths_and_scrambles() {
        for first in 0..21_201 {
            let sobol = scrambled(first, 1, width, scramble);
            let words = draw::<u16>(&sobol, Distribution::Raw, 0, 1 << 16);
            for m in 1..=16 {
                let mut seen = vec![false; 1 << m];
                words[..1 << m].iter().for_each(|&word| seen[usize::from(word >> (16 - m))] = true);
                assert!(!seen.contains(&false), "{scramble:?}, dimension {first}, 2^{m} points");
            }
        }
    }
}

#[test]
fn errors_fall_at_each_scrambles_rate() {
    for (scramble, slopes, last) in
        [(Scramble::Owen, -1.5..-1.4, 3e-7..5e-7), (Scramble::Shift, -1.05..-0.95, 1e-6..1e-4)]
    {
        let mut errors = vec![Vec::new(); 11];
        for seed in 0..300 {
            let points = draw::<f64>(
                &sequence(2, Width::Bits32).scrambled(scramble, seed, 0),
                Distribution::UniformOpen,
                0,
                1 << 16,
            );
            let (x, y) = points.split_at(1 << 16);
            let values: Vec<f64> =
                x.iter().zip(y).map(|(x, y)| x * y * (x + y).exp() - 1.0).collect();
            (6..=16)
                .zip(&mut errors)
                .for_each(|(m, errors)| errors.push(mean(values[..1 << m].iter().copied())));
        }
        let rmse: Vec<f64> = errors.iter().map(|errors| moments(errors).0).collect();
        let slope =
            (-5..=5).zip(&rmse).map(|(m, rmse)| f64::from(m) * rmse.log2()).sum::<f64>() / 110.0;
        println!("{scramble:?}: slope {slope:.3}, RMSE {:.2e} at 2^16", rmse[10]);
        assert!(slopes.contains(&slope) && last.contains(&rmse[10]));
    }
}

#[test]
fn seeds_replicates_and_dimensions_are_uncorrelated() {
    const SAMPLES: usize = 20_000;
    let assert_uncorrelated = |a: &[f64], b: &[f64], what: &str| {
        let correlation = 12.0 * mean(a.iter().zip(b).map(|(a, b)| (a - 0.5) * (b - 0.5)));
        assert!(correlation.abs() < 4.5 / (SAMPLES as f64).sqrt(), "{what}: {correlation}");
    };
    let plain = sequence(SAMPLES + 1, Width::Bits32);
    for (scramble, index) in RANDOM.into_iter().flat_map(|scramble| [(scramble, 0), (scramble, 5)])
    {
        let keys = [(0, 0), (1, 0), (2, 0), (0, 1), (0, 2), (1, 1)];
        let points = keys.map(|(seed, replicate)| {
            draw::<f64>(
                &plain.scrambled(scramble, seed, replicate),
                Distribution::Uniform,
                index,
                1,
            )
        });
        for (k, a) in points.iter().enumerate() {
            assert_uncorrelated(&a[1..], a, "neighbouring dimensions");
            for b in &points[..k] {
                assert_uncorrelated(a, b, "keys");
                assert_uncorrelated(&a[1..], b, "a key against a dimension");
                assert_uncorrelated(a, &b[1..], "a dimension against a key");
            }
        }
    }
}

#[test]
fn a_dimension_ignores_the_others_and_the_width() {
    for scramble in RANDOM {
        let words = |first, dimensions, width| {
            let sobol = Sobol::builder(dimensions)
                .first_dimension(first)
                .width(width)
                .scramble(scramble, 1, 2);
            draw::<u32>(&sobol.build().unwrap(), Distribution::Raw, 1 << 31, 100)
        };
        assert_eq!(words(0, 500, Width::Bits32)[300..700], words(3, 4, Width::Bits64));
    }
}

#[test]
fn a_sequence_keeps_its_recipe_and_gives_other_replicates() {
    for scramble in [Scramble::Shift, Scramble::Lms, Scramble::Owen] {
        let builder = Sobol::builder(3).first_dimension(9).width(Width::Bits64);
        let build = |replicate| builder.clone().scramble(scramble, 7, replicate).build().unwrap();
        let other = build(1).with_replicate(5);
        assert!(other.points().take(9).eq(build(5).points().take(9)));
        assert_eq!((other.scramble(), other.seed(), other.replicate()), (scramble, 7, 5));
        assert_eq!((other.first_dimension(), other.direction_numbers().dimensions()), (9, 1 << 20));
    }
}
