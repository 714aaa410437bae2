//! The stateless sampler's bits and statistics. Run with --nocapture for the figures.

#[path = "suite/reference.rs"]
#[allow(dead_code, reason = "the conformance suite uses the rest")]
mod reference;

use proptest::prelude::*;
use quasirand::{ErrorKind, sampler};

const DIMENSIONS: usize = 21_201;

fn word(index: u32, dimension: usize, seed: u64) -> u32 {
    sampler::raw(index, dimension, seed).unwrap()
}

/// The first `n` values, less their expected 1/2.
fn centred(n: u32, dimension: usize, seed: u64) -> Vec<f64> {
    let value = |index| (f64::from(word(index, dimension, seed)) + 0.5) / 2f64.powi(32) - 0.5;
    (0..n).map(value).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The top `bits` of a word: which of 2^bits strata it lies in.
fn stratum(word: u32, bits: u32) -> usize {
    (u64::from(word) >> (32 - bits)) as usize
}

fn is_one_in_each(cells: impl ExactSizeIterator<Item = usize>) -> bool {
    let mut seen = vec![false; cells.len()];
    cells.into_iter().all(|cell| !std::mem::replace(&mut seen[cell], true))
}

/// The words of the aligned run of 2^m indices that holds `index`.
fn run(index: u32, m: u32, dimension: usize, seed: u64) -> Vec<u32> {
    (0..1 << m).map(|k| word(index >> m << m | k, dimension, seed)).collect()
}

#[test]
fn known_answers_never_change() {
    for (index, dimension, seed, expected) in [
        (0, 0, 0, 0x0012_37d0),
        (1, 0, 0, 0x929d_f35f),
        (0, 1, 0, 0x176b_e63b),
        (0, 0, 1, 0x02f7_afb6),
        (123_456_789, 999, 7, 0x37fc_d918),
        (u32::MAX, 21_200, u64::MAX, 0x593f_1ca2),
    ] {
        assert_eq!(word(index, dimension, seed), expected, "{index} {dimension} {seed}");
    }
}

proptest! {
    #[test]
    fn values_are_those_that_the_manual_defines(index: u32, dimension in 0..DIMENSIONS, seed: u64) {
        let expected = reference::sampled(index, dimension, seed);
        prop_assert_eq!(word(index, dimension, seed), expected);
        let uniform = sampler::uniform(index, dimension, seed).unwrap();
        prop_assert_eq!(f64::from(uniform), f64::from(expected >> 8) / 2f64.powi(24));
    }

    #[test]
    fn aligned_runs_are_nets_in_the_first_two_dimensions(index: u32, m in 0..=14u32, seed: u64) {
        let (xs, ys) = (run(index, m, 0, seed), run(index, m, 1, seed));
        for across in 0..=m {
            let down = m - across;
            let cell = |(&x, &y)| stratum(x, across) << down | stratum(y, down);
            prop_assert!(is_one_in_each(xs.iter().zip(&ys).map(cell)));
        }
    }

    /// In any pair of dimensions, a run fills boxes as evenly as the plain sequence's first does.
    #[test]
    fn aligned_runs_keep_the_plain_sequences_boxes(
        index: u32,
        (across, down) in (0..=6u32, 0..=6u32),
        pair in [0..DIMENSIONS, 0..DIMENSIONS],
        seed: u64,
    ) {
        let m = across + down;
        let sorted_counts = |[xs, ys]: [Vec<u32>; 2]| {
            let mut counts = vec![0; 1 << m];
            for (x, y) in xs.into_iter().zip(ys) {
                counts[stratum(x, across) << down | stratum(y, down)] += 1;
            }
            counts.sort_unstable();
            counts
        };
        let plain = |dimension| {
            let rows = &reference::JOE_KUO_ROWS;
            let plain = reference::Dimension::new(rows, dimension, Default::default(), 0, 0);
            (0..1 << m).map(|index| (plain.word(index) >> 32) as u32).collect()
        };
        let sampled = pair.map(|dimension| run(index, m, dimension, seed));
        prop_assert_eq!(sorted_counts(sampled), sorted_counts(pair.map(plain)));
    }
}

#[test]
fn every_dimension_keeps_its_strata() {
    for dimension in 0..DIMENSIONS {
        let m = dimension as u32 % 11;
        let index = (dimension as u32).wrapping_mul(0x9e37_79b9);
        let words = run(index, m, dimension, 5);
        assert!(is_one_in_each(words.iter().map(|&word| stratum(word, m))), "{dimension}");
    }
}

/// With no shuffle, two seeds would share their first digit or its complement, and correlate by
/// about 3/4. With a truly random nested one the RMS is 1.26 / sqrt(n).
#[test]
fn two_seeds_are_uncorrelated() {
    let seeds: Vec<u64> = (0..8).chain([1 << 16, 1 << 32, 1 << 63, u64::MAX]).collect();
    for n in [1 << 6, 1 << 10, 1 << 14] {
        let mut scaled = Vec::new();
        for dimension in [0, 1, DIMENSIONS - 1] {
            let columns: Vec<_> = seeds.iter().map(|&seed| centred(n, dimension, seed)).collect();
            for (k, a) in columns.iter().enumerate() {
                for b in &columns[..k] {
                    let correlation = 12.0 * mean(a.iter().zip(b).map(|(a, b)| a * b));
                    scaled.push(correlation.abs() * f64::from(n).sqrt());
                }
            }
        }
        let worst = scaled.iter().copied().fold(0.0, f64::max);
        let rms = mean(scaled.iter().map(|x| x * x)).sqrt();
        println!("n = {n}, {} pairs: RMS {rms:.2}, worst {worst:.2}, over sqrt(n)", scaled.len());
        assert!(worst < 5.0 && rms < 1.5);
    }
}

#[test]
fn errors_are_those_of_nested_scrambling() {
    for dimension in [0, DIMENSIONS - 1] {
        for m in [5, 8, 11, 14] {
            let error = |seed| mean(centred(1 << m, dimension, seed).into_iter());
            let errors: Vec<f64> = (0..10_000).map(error).collect();
            let [second, fourth] = [2, 4].map(|power| mean(errors.iter().map(|e| e.powi(power))));
            let ratio = second.sqrt() / (2f64.powi(m).powf(-1.5) / 12f64.sqrt());
            let kurtosis = fourth / (second * second) - 3.0;
            println!("dimension {dimension}, m = {m}: RMSE {ratio:.3}, kurtosis {kurtosis:+.2}");
            assert!((ratio - 1.0).abs() < 0.05 && kurtosis.abs() < 0.3);
        }
    }
}

#[test]
fn a_dimension_past_the_last_is_refused() {
    for dimension in [1 << 20, usize::MAX] {
        let error = sampler::uniform(0, dimension, 0).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(error.to_string().contains(&format!("0 to 1048575, not {dimension}")), "{error}");
    }
}
