//! Users' own tables of direction numbers.

use proptest::{prelude::*, test_runner::RngSeed};
use quasirand::{DirectionNumbers, ErrorKind, Sobol, Width};

const JOE_KUO: &str = include_str!("../sobol_tables/new-joe-kuo-6.21201");

/// A few points that between them use every direction vector.
fn points(table: &DirectionNumbers) -> Vec<Vec<f64>> {
    let sobol = Sobol::builder(table.dimensions().min(21_201))
        .direction_numbers(table)
        .width(Width::Bits64)
        .build()
        .unwrap();
    [1, 0x5555_5555, 0x1234_5678_9abc].map(|index| sobol.points().nth(index).unwrap()).into()
}

fn refusal(text: &str) -> String {
    let error = text.parse::<DirectionNumbers>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    error.to_string()
}

#[test]
fn the_published_text_is_the_built_in_table() {
    let table: DirectionNumbers = JOE_KUO.parse().unwrap();
    assert_eq!(table.dimensions(), 21_201);
    assert!(points(&table) == points(&DirectionNumbers::default()));
}

#[test]
fn a_wrong_row_gives_its_line_and_cause() {
    for (row, cause) in [
        ("3 2 1 1 2", "m_2 is 2, but must be odd"),
        ("3 2 1 1 5", "below 2^2"),
        ("3 2 1 1", "needs 2 values"),
        ("3 2 1 1 3 1", "needs 2 values"),
        ("4 2 1 1 3", "3 comes next"),
        ("2 1 0 1", "3 comes next"),
        ("3 2 2 1 3", "a is 2"),
        ("3 0 0", "1 to 32"),
        ("3 33 0 1", "1 to 32"),
        ("3 2", "columns"),
        ("3 2 1 1 -3", "`-3`"),
        ("3 2 1 1 1.001", "`1.001`"),
        ("total", "`total`"),
    ] {
        for end in ["\n", "\r\n", "\r"] {
            let message = refusal(&["d s a m_i", "", "2 1 0 1", row].join(end));
            assert!(message.starts_with("line 4: ") && message.contains(cause), "{message}");
        }
    }
    assert!(refusal("").contains("no rows") && refusal("d s a m_i\n").contains("no rows"));
}

#[test]
fn limits_are_refused() {
    let rows = |last: usize| (2..=last).map(|d| format!("{d} 1 0 1\n")).collect::<String>();
    assert_eq!(rows(100_000).parse::<DirectionNumbers>().unwrap().dimensions(), 100_000);
    assert!(refusal(&rows(100_001)).contains("at most 100000"));
    if cfg!(unix) {
        assert!(
            DirectionNumbers::from_file("/dev/zero").unwrap_err().to_string().contains("64 MiB")
        );
    }
}

#[test]
fn a_files_errors_name_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"\xff\xfe2\0").unwrap();
    let message = DirectionNumbers::from_file(&file).unwrap_err().to_string();
    assert!(message.contains("UTF-8") && message.contains(file.path().to_str().unwrap()));
    assert_eq!(DirectionNumbers::from_file("no such file").unwrap_err().kind(), ErrorKind::Io);
}

fn rows() -> impl Strategy<Value = Vec<Vec<u64>>> {
    let row = (1..=32u64, any::<[u64; 32]>(), any::<u64>());
    prop::collection::vec(row, 1..8).prop_map(|rows| {
        let valid = |((s, m, a), d): ((u64, [u64; 32], u64), u64)| {
            [d, s, a % (1 << (s - 1))]
                .into_iter()
                .chain((1..=s).map(|i| (m[i as usize - 1] % (1 << i)) | 1))
                .collect()
        };
        rows.into_iter().zip(2..).map(valid).collect()
    })
}

fn text(rows: &[Vec<u64>], separator: &str, end: &str) -> String {
    rows.iter()
        .map(|row| row.iter().map(u64::to_string).collect::<Vec<_>>().join(separator) + end)
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_way_of_saving_gives_the_same_points(
        rows in rows(),
        start in prop::sample::select(&["", "\u{feff}", "d s a m_i\n", "\u{feff}\"d\",\"s\",\"a\"\r\n", "2008 table, D6\n\nd;s;a\n", "# 1 2 3\n"]),
        separator in prop::sample::select(&[" ", "\t", ",", ", ", ";", "   ", ".0,", "\u{a0}"]),
        end in prop::sample::select(&["\n", "\r\n", "\r", " \n\n", ",,,\n,,,\n", " # note\n"]),
    ) {
        let saved: DirectionNumbers = (start.to_owned() + text(&rows, separator, end).trim_end_matches('\n')).parse()?;
        prop_assert_eq!(saved.dimensions(), rows.len() + 1);
        prop_assert_eq!(points(&saved), points(&text(&rows, " ", "\n").parse()?));
    }

    #[test]
    fn a_spoilt_number_is_found(mut rows in rows(), row: prop::sample::Index, column: prop::sample::Index, is_even: bool) {
        let line = row.index(rows.len());
        let column = column.index(rows[line].len());
        rows[line][column] += if is_even && column > 2 { 1 } else { 1 << 32 };
        let expected = format!("line {}: ", line + 1);
        prop_assert!(refusal(&text(&rows, " ", "\n")).starts_with(&expected));
    }

    #[test]
    fn any_text_parses_or_names_a_cause(text in "([0-4 ,\n\r]{0,30}|[0-9]{18,22}|\\PC){0,6}") {
        match text.parse::<DirectionNumbers>() {
            Ok(table) => prop_assert!(points(&table).concat().iter().all(|x| (0.0..1.0).contains(x))),
            Err(error) => prop_assert!(error.to_string().starts_with("line ") || error.to_string().contains("no rows")),
        }
    }
}
