//! The conformance suite, which every back end passes.

mod case;
mod fused;
pub mod guest;
mod joints;
mod known_answers;
mod marginals;
mod paths;
pub mod queued;
mod reference;
mod replays;
mod replicates;
mod sampler;
mod source;
mod streamed;

use std::sync::RwLock;

use libtest_mimic::Trial;
use proptest::{
    prelude::*,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use quasirand::{
    Device, DirectionNumbers, Distribution as D, Dtype, ErrorKind, Generator, Layout, Scramble,
    Sobol, Target, Width,
};

use case::Case;

const LAYOUTS: [Layout; 2] = [Layout::PointMajor, Layout::DimensionMajor];
const WIDTHS: [Width; 2] = [Width::Bits32, Width::Bits64];
const SCRAMBLES: [Scramble; 4] = [Scramble::None, Scramble::Shift, Scramble::Lms, Scramble::Owen];

#[derive(Clone)]
pub struct Backend {
    pub device: Device,
    /// The bytes of a fill that uses every thread, or the longest tiles.
    pub large: usize,
}

pub type Test = (&'static str, fn(&Backend));

macro_rules! tests {
    ($($test:path),* $(,)?) => { &[$((stringify!($test), $test)),*] };
}

const EVERYWHERE: &[Test] = tests![
    known_answers,
    every_kind,
    every_misalignment,
    lengths_around_boundaries,
    split_calls,
    far_offsets,
    long_runs_in_registers,
    long_runs_wrap_for_the_c_libraries,
    the_end_is_refused,
    few_and_many_dimensions,
    extreme_words_and_parameters,
    own_direction_numbers,
    random_requests,
    large_fills,
    large_host_fills,
    marginals::known_answers,
    marginals::each_alone,
    marginals::lists_equal_their_columns,
    marginals::extreme_words,
    paths::same_bits_as_one_path_at_a_time,
    paths::every_combination,
    paths::long_paths,
    paths::paths_that_start_within_a_sector,
    paths::paths_whose_blocks_take_turns,
    paths::far_offsets,
    paths::multivariate_normals,
    paths::large_host_fills,
    joints::large_products,
    joints::baskets_that_draw_ahead,
    joints::copulas,
    joints::a_list_has_each_draws_own_bits,
    replicates::every_scramble_and_shape,
    replicates::every_kind_of_draw,
    replicates::of_a_digital_net,
    replicates::large_fills,
    replicates::bad_counts_are_refused,
];

const ON_GPUS: &[Test] = tests![
    queued::tables_outlive_their_generators,
    queued::threads_share_a_generator,
    queued::bad_buffers_are_refused,
    source::fused_integral_equals_the_hosts,
    source::fused_integral_doubles_and_repeats,
    source::fused_sums_keep_their_digits,
    source::non_finite_value_names_its_point,
    fused::many_outputs_equal_the_hosts,
    fused::medians_equal_the_hosts,
    fused::any_distribution_equals_the_hosts,
    fused::marginals_equal_the_hosts,
    fused::lists_equal_the_hosts,
    fused::paths_equal_the_hosts,
    fused::correlated_normals_equal_the_hosts,
    fused::a_non_finite_value_names_its_output,
    fused::limits_are_named,
    streamed::every_construction_equals_the_hosts,
    streamed::other_coordinates_have_steps_too,
    streamed::a_tuned_integral_equals_the_hosts,
    streamed::tilted_points_have_the_hosts_bits,
    source::compile_error_has_the_users_line,
    source::cursor_draws_the_generators_values,
    source::released_header_reads_todays_view,
    source::a_changed_header_is_read_again,
    sampler::kernels_sample_the_hosts_bits,
    replays::each_replay_takes_the_next_points,
    replays::a_replay_past_the_end_is_plain_and_then_an_error,
    replays::one_launch_draws_from_many_starts,
    guest::captures_survive_another_threads_draws,
    guest::nothing_waits_for_the_callers_work,
    guest::dropped_memory_comes_back,
    guest::our_failures_stay_out_of_the_callers_checks,
];

/// The tests of one back end. If it is missing they are skipped, unless `QUASIRAND_REQUIRE_GPU`
/// names it: then they fail.
pub fn trials(
    name: &str,
    backend: Result<Backend, String>,
    is_gpu: bool,
    own: &[Test],
) -> Vec<Trial> {
    static TURN: RwLock<()> = RwLock::new(());
    let is_required = std::env::var("QUASIRAND_REQUIRE_GPU").is_ok_and(|vendor| vendor == name);
    let on_gpus = ON_GPUS.iter().filter(|_| is_gpu);
    let trial = |&(test, run): &Test| {
        let (is_skipped, backend) = (backend.is_err() && !is_required, backend.clone());
        let run = move || {
            // A guest's test runs while no other does, since others wait for the whole GPU.
            let is_alone = test.starts_with("guest::") || test.starts_with("replays::");
            let _turn = (is_alone.then(|| TURN.write()), (!is_alone).then(|| TURN.read()));
            run(&backend?);
            Ok(())
        };
        Trial::test(format!("{name}::{test}"), run).with_ignored_flag(is_skipped)
    };
    EVERYWHERE.iter().chain(on_gpus).chain(own).map(trial).collect()
}

/// Every distribution, type, width and layout, under each of `scrambles`.
fn kinds(scrambles: &[Scramble]) -> Vec<Case> {
    let floats = [
        D::Uniform,
        D::UniformOpen,
        D::Normal { mean: -0.3, stddev: 1.7 },
        D::LogNormal { mean: 0.1, stddev: 2.5 },
    ];
    let mut outputs = [1, 2, 4, 8].map(|size| (D::Raw, size)).to_vec();
    outputs.extend(floats.into_iter().flat_map(|float| [2, 4, 8].map(|size| (float, size))));
    outputs.extend([0.1, 10.0, 431.5].map(|lambda| (D::Poisson { lambda }, 4)));
    let mut cases = Vec::new();
    for (distribution, size) in outputs {
        for (width, layout) in
            WIDTHS.into_iter().flat_map(|width| LAYOUTS.map(|layout| (width, layout)))
        {
            let exists = (distribution, size, width) != (D::Raw, 8, Width::Bits32);
            cases.extend(scrambles.iter().filter(|_| exists).map(|&scramble| Case {
                distribution,
                size,
                width,
                scramble,
                layout,
                first_dimension: 0,
                dimensions: 3,
                offset: 0,
                points: 100,
                misalignment: 0,
            }));
        }
    }
    cases
}

/// One kind for each size of value and layout: what the index logic depends on.
fn raw_kinds(scramble: Scramble) -> impl Iterator<Item = Case> {
    let narrowest = |case: &Case| (case.width == Width::Bits64) == (case.size == 8);
    kinds(&[scramble])
        .into_iter()
        .filter(move |case| case.distribution == D::Raw && narrowest(case))
}

fn known_answers(backend: &Backend) {
    known_answers::check(&backend.device);
}

fn every_kind(backend: &Backend) {
    for case in kinds(&SCRAMBLES) {
        case.shaped(3, 1024).check(&backend.device);
        Case { first_dimension: 21_000, offset: 987_654_321, misalignment: 1, ..case }
            .shaped(37, 131)
            .check(&backend.device);
    }
}

fn every_misalignment(backend: &Backend) {
    for case in raw_kinds(Scramble::Shift) {
        for misalignment in 0..128 / case.size {
            for (dimensions, points) in [(1, 1), (3, 2), (2, 77)] {
                Case { misalignment, offset: 5, ..case }
                    .shaped(dimensions, points)
                    .check(&backend.device);
            }
        }
    }
    for case in kinds(&[Scramble::None]) {
        for misalignment in 0..16 / case.size {
            Case { misalignment, ..case }.shaped(3, 21).check(&backend.device);
        }
    }
}

fn lengths_around_boundaries(backend: &Backend) {
    for case in raw_kinds(Scramble::None) {
        for points in (0..=15).flat_map(|m| [(1 << m) - 1, 1 << m, (1 << m) + 1]) {
            case.shaped(2, points).check(&backend.device);
        }
        for dimensions in (1..=11).flat_map(|m| [(1 << m) - 1, 1 << m, (1 << m) + 1]) {
            Case { offset: 6, scramble: Scramble::Owen, ..case }
                .shaped(dimensions, 5)
                .check(&backend.device);
        }
    }
}

fn split_calls(backend: &Backend) {
    for case in kinds(&[Scramble::Owen]) {
        let mut generator = case.generator(&backend.device, &DirectionNumbers::default());
        let mut offset = 11;
        generator.seek(offset).unwrap();
        for points in [1, 0, 20, 513, 2] {
            let part = Case { offset, points, ..case };
            part.assert_same(
                &part.fill_host(&mut generator),
                &part.reference(&reference::JOE_KUO_ROWS),
            );
            offset += points as u64;
            assert_eq!(generator.position(), offset.into());
        }
    }
}

fn far_offsets(backend: &Backend) {
    for case in kinds(&[Scramble::None, Scramble::Owen]) {
        let offsets: &[u64] = match case.width {
            Width::Bits32 => &[(1 << 31) - 50, (1 << 32) - 100],
            _ => &[(1 << 32) - 50, 1 << 32, (1 << 63) - 50, u64::MAX - 99],
        };
        offsets.iter().for_each(|&offset| Case { offset, ..case }.check(&backend.device));
    }
    for case in raw_kinds(Scramble::Lms) {
        let points = 70_001;
        let offset = (u64::MAX >> (64 - case.width.bits())) - (points as u64 - 1);
        Case { offset, points, misalignment: 3, ..case }.check(&backend.device);
    }
}

/// AVX-512 has its own walk for these maps, where the dimensions divide 64.
fn long_runs_in_registers(backend: &Backend) {
    let is_cheap = |case: &Case| {
        matches!(case.distribution, D::Raw | D::Uniform | D::UniformOpen) && case.size >= 4
    };
    // Coprime cycles, so that the three do not fall in step.
    let mut shapes = (0..7).cycle().zip((0..16).cycle()).zip((0..67).cycle());
    for case in kinds(&[Scramble::Lms]).into_iter().filter(is_cheap) {
        let last = u64::MAX >> (64 - case.width.bits());
        for place in (0..3).cycle().take(12) {
            let ((log_dimensions, misalignment), extra) = shapes.next().unwrap();
            let (dimensions, values) = match case.layout {
                Layout::PointMajor => (1 << log_dimensions, 4096 >> log_dimensions),
                _ => (2, 4096),
            };
            let points = values + extra;
            let offset = [extra as u64, last / 2 - 37, last - (points as u64 - 1)][place];
            Case { offset, misalignment, first_dimension: 9, ..case }
                .shaped(dimensions, points)
                .check(&backend.device);
        }
    }
}

fn long_runs_wrap_for_the_c_libraries(backend: &Backend) {
    for width in WIDTHS {
        let sobol = Sobol::builder(4).width(width).build().unwrap();
        let generator = Generator::new(&sobol, &backend.device).unwrap();
        let offset = (u64::MAX >> (64 - width.bits())) - 1000;
        let (mut expected, mut actual) = (vec![0u32; 12_000], vec![0u32; 12_000]);
        let (before, after) = expected.split_at_mut(4 * 1001);
        generator.fill_at(offset, D::Raw, before).unwrap();
        generator.fill_at(0, D::Raw, after).unwrap();
        let buffer = backend.device.is_gpu().then(|| backend.device.alloc::<u32>(12_000).unwrap());
        let target = match &buffer {
            // SAFETY: the memory is the device's, has room, and is read only after a wait.
            Some(buffer) => unsafe {
                Target::device_at(buffer.as_ptr().addr() as u64, 12_000, Dtype::U32)
            },
            None => Target::host(&mut actual),
        };
        generator.write_wrapping(offset, &D::Raw.into(), target).unwrap();
        assert!(buffer.map_or(actual, |buffer| buffer.to_vec().unwrap()) == expected);
    }
}

fn the_end_is_refused(backend: &Backend) {
    for width in WIDTHS {
        let sobol = Sobol::builder(1).width(width).build().unwrap();
        let mut generator = Generator::new(&sobol, &backend.device).unwrap();
        let (last, mut out) = (u64::MAX >> (64 - width.bits()), [7u32; 2]);
        generator.seek(last).unwrap();
        assert_eq!(generator.fill(D::Raw, &mut out).unwrap_err().kind(), ErrorKind::PastEnd);
        assert_eq!((out, generator.position()), ([7, 7], last.into()));
        generator.fill(D::Raw, &mut out[..1]).unwrap();
        assert_eq!(
            (out[0], generator.position()),
            ((width == Width::Bits32).into(), 1 << width.bits())
        );
        assert_eq!(generator.fill(D::Raw, &mut out[..1]).unwrap_err().kind(), ErrorKind::PastEnd);
    }
}

fn few_and_many_dimensions(backend: &Backend) {
    for case in raw_kinds(Scramble::Owen) {
        for (dimensions, points) in [(1, 5000), (3, 5000), (1000, 67), (21_201, 3)] {
            Case { offset: 1_000_003, ..case }.shaped(dimensions, points).check(&backend.device);
        }
    }
}

fn extreme_words_and_parameters(backend: &Backend) {
    // In dimension 0 the word is the Gray code reversed, so any word can be asked for.
    let index_of = |word: u64| (0..64).fold(0, |index, shift| index ^ word.reverse_bits() >> shift);
    for case in
        kinds(&[Scramble::None]).into_iter().filter(|case| case.layout == Layout::PointMajor)
    {
        let unit = 1 << (64 - case.width.bits());
        let lower = (1..case.width.bits())
            .step_by(3)
            .map(|bit| (unit << bit) - unit)
            .chain([0, (1 << 63) - unit]);
        for word in lower.flat_map(|word| [word, !word - (unit - 1)]) {
            Case { offset: index_of(word), ..case }.shaped(1, 1).check(&backend.device);
        }
        // Overflow, subnormals and underflow, in each type.
        for (mean, stddev) in
            [(0.0, 8.0), (0.0, 50.0), (0.0, 400.0), (-3e38, 3e38), (2.0, 0.0), (0.0, 1e-42)]
        {
            // A half cannot hold that median, and is refused.
            let mean = if case.size == 2 { f64::max(mean, -6e4) } else { mean };
            let distribution = match case.distribution {
                D::Normal { .. } => D::Normal { mean, stddev },
                D::LogNormal { .. } => D::LogNormal { mean, stddev },
                _ => continue,
            };
            Case { distribution, ..case }.shaped(2, 2048).check(&backend.device);
        }
    }
}

fn own_direction_numbers(backend: &Backend) {
    let ones = " 1".repeat(31);
    let text = format!("d s a m_i\n2 3 1 1 3 5\n3 1 0 1\n4 32 1234567890{ones} 4294967295\n");
    let (table, rows) = (text.parse().unwrap(), reference::rows(&text));
    for case in SCRAMBLES.into_iter().flat_map(raw_kinds) {
        let offset = (u64::MAX >> (64 - case.width.bits())) / 7;
        let case = Case { offset, ..case }.shaped(4, 300);
        case.assert_same(&case.run(&backend.device, &table), &case.reference(&rows));
    }
}

fn random_requests(backend: &Backend) {
    let config =
        Config { cases: 150, failure_persistence: None, max_shrink_iters: 50, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let kind = prop::sample::select(kinds(&SCRAMBLES));
    let requests = (kind, 0..20_000usize, 0.0..7f64, 1..60_000usize, any::<u64>(), 0..16usize);
    let result = runner.run(
        &requests,
        |(case, first_dimension, log_dimensions, values, offset, misalignment)| {
            let dimensions = log_dimensions.exp() as usize;
            let case = Case {
                first_dimension,
                misalignment,
                offset: offset >> (65 - case.width.bits()),
                ..case
            };
            case.shaped(dimensions, values / dimensions).check(&backend.device);
            Ok(())
        },
    );
    result.unwrap();
}

/// Small fills on one thread of the CPU, which other tests compare with the reference, are the
/// oracle.
fn check_large(case: Case, actual: &[u8]) {
    let one_thread = Device::cpu_with_threads(1.try_into().unwrap());
    let (rows, dimensions) =
        if case.layout == Layout::PointMajor { (1, case.dimensions) } else { (case.dimensions, 1) };
    for (row, actual) in actual.chunks(actual.len() / rows).enumerate() {
        let row = Case { first_dimension: row, dimensions, ..case };
        let mut generator = row.generator(&one_thread, &DirectionNumbers::default());
        generator.seek(case.offset).unwrap();
        for actual in actual.chunks((1 << 18) / dimensions * dimensions * case.size) {
            let piece = Case { points: actual.len() / case.size / dimensions, ..row };
            case.assert_same(actual, &piece.fill_host(&mut generator));
        }
    }
}

fn large_fills(backend: &Backend) {
    let shapes =
        [1, 3, 16, 100, 1000, 2049].into_iter().cycle().zip([0, 3, 0, 1, 2].into_iter().cycle());
    let mut cases = kinds(&[Scramble::Shift, Scramble::Owen]);
    // These kernels serve other parameters too, and Sobol64 but for 8-byte values.
    cases.retain(|case| {
        let is_repeat =
            matches!(case.distribution, D::UniformOpen | D::Poisson { lambda: ..400.0 });
        !is_repeat && (case.width == Width::Bits32 || case.size == 8)
    });
    // An odd one out keeps the shapes from falling in step with the kinds.
    let shapes = shapes.enumerate().filter(|(k, _)| k % 7 != 6).map(|(_, shape)| shape);
    for (case, (dimensions, misalignment)) in cases.into_iter().zip(shapes) {
        let case = Case { misalignment, offset: 77_777 * misalignment as u64, ..case }
            .shaped(dimensions, backend.large / case.size / dimensions + misalignment);
        check_large(case, &case.run(&backend.device, &DirectionNumbers::default()));
    }
}

fn large_host_fills(backend: &Backend) {
    for case in raw_kinds(Scramble::Shift).filter(|case| case.size >= 4) {
        // Several rows in a chunk of 32 MiB, and several chunks in a row.
        for case in [case.shaped(7, 5_600_008 / case.size), case.shaped(2, 34_400_000 / case.size)]
        {
            let mut generator = case.generator(&backend.device, &DirectionNumbers::default());
            check_large(case, &case.fill_host(&mut generator));
        }
    }
    // The CPU streams outputs of this size past its cache.
    let is_streamed =
        |case: &Case| case.distribution == D::Uniform && case.size >= 4 && !backend.device.is_gpu();
    for case in kinds(&[Scramble::Shift]).into_iter().filter(is_streamed) {
        for dimensions in [4, 5] {
            let case = Case { misalignment: 3, offset: 5, ..case }
                .shaped(dimensions, (33 << 20) / dimensions / case.size + 1);
            check_large(case, &case.run(&backend.device, &DirectionNumbers::default()));
        }
    }
}
