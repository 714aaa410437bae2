//! The published formats of tables, and the forms in which NumPy and pandas save them.

use quasirand::{
    Device, DirectionNumbers, Distribution, ErrorKind, Generator, Scramble, Sobol, Width,
};

const JOE_KUO: &str = "2 1 0 1\n3 2 1 1 1\n4 3 1 1 3 7\n";
const M_VALUES: &str = "1\n1 1\n1 3 7\n";
/// Two matrices of three columns and four digits. Neither is triangular.
const MATRICES: &str = "9 6 3\n15 4 10\n";

fn sequence(text: &str, width: Width) -> Sobol {
    let table: DirectionNumbers = text.parse().unwrap_or_else(|error| panic!("{text}: {error}"));
    Sobol::builder(table.dimensions()).direction_numbers(&table).width(width).build().unwrap()
}

fn points(text: &str) -> Vec<Vec<f64>> {
    sequence(text, Width::Bits32).points().take(64).collect()
}

fn assert_refused(text: &str, cause: &str) {
    let error = text.parse::<DirectionNumbers>().expect_err(text);
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert!(error.to_string().contains(cause), "{text}: {error}");
}

fn words(sobol: &Sobol, offset: u64, points: usize) -> quasirand::Result<Vec<u64>> {
    let mut words = vec![0; points * sobol.dimensions()];
    Generator::new(sobol, &Device::cpu())?.fill_at(offset, Distribution::Raw, &mut words)?;
    Ok(words)
}

#[test]
fn every_spelling_of_a_sobol_table_gives_its_points() {
    assert_eq!(points(JOE_KUO)[4], [0.375, 0.375, 0.625, 0.125]);
    for text in [
        format!("# sobol\n{M_VALUES}"),
        format!("4 # dimensions\n{M_VALUES}"),
        format!("# sobol\n4\n{M_VALUES}"),
        format!("4 # dimensions\n{JOE_KUO}"),
        format!("# sobol\n{JOE_KUO}"),
        format!("# dnet\n{JOE_KUO}"),
        format!("4\nd s a m_i\n{JOE_KUO}"),
        format!("\"A stray quote\n{JOE_KUO}"),
        "\"\",\"d\",\"s\",\"a\",\"m1\",\"m2\",\"m3\"\n\"1\",2,1,0,1,NA,NA\n\"2\",3,2,1,1,1,NA\n\"3\",4,3,1,1,3,7".into(),
        "d s a m1 m2 m3\n1 2 1 0 1 NA NA\n2 3 2 1 1 1 NA\n3 4 3 1 1 3 7".into(),
        "d,s,a,m\n2,1,0,1\n3,2,1,\"1, 1\"\n4,3,1,1 3 7".into(),
        M_VALUES.into(),
        ",0,1,2\n0,1,,\n1,1,1.0,\n2,1,3.0,7.0".into(),
        "0,1,2\n1,0,0\n1,1,0\n1,3,7".into(),
        "d s a m_i\n0 0 0 # identity\n1 1 0 1\n2 2 1 1 1\n3 3 1 1 3 7".into(),
        "0,1,2,3,4,5\n0,0,0,0,0,0\n1,1,0,1,0,0\n2,2,1,1,1,0\n3,3,1,1,3,7".into(),
        "0,1,2,3,4,5\n2,1,0,1,0,0\n3,2,1,1,1,0\n4,3,1,1,3,7".into(),
        ",0,1,2,3,4,5\n0,2,1,0,1,,\n1,3,2,1,1,1.0,\n2,4,3,1,1,3.0,7.0".into(),
        ",s,a,m\n2,1,0,1\n3,2,1,1,1\n4,3,1,1,3,7".into(),
        "2.000000000000000000e+00 1e0 0.0e+00 1.00 nan\n3 2 1 1 1 nan\n4 3 1 1 3 0.7E1".into(),
    ] {
        assert_eq!(points(&text), points(JOE_KUO), "{text}");
    }
}

#[test]
fn a_sobol_file_takes_all_of_joe_and_kuos_polynomials() {
    let rows = include_str!("../sobol_tables/new-joe-kuo-6.21201").lines();
    let rows = rows.map(|row| row.split_whitespace().collect::<Vec<_>>());
    let text: String =
        rows.filter(|row| row[0] != "d").map(|row| row[3..].join(" ") + "\n").collect();
    let far = |sobol: Sobol| sobol.points().nth(0x5555_5555);
    assert!(far(sequence(&text, Width::Bits32)) == far(Sobol::new(21_201).unwrap()));
    assert_refused(&(text + "1"), "line 21201: Joe and Kuo's polynomials end");
}

#[test]
fn a_net_has_the_points_of_its_matrices_and_no_more() {
    let sixteenths = [[0, 0], [9, 15], [15, 11], [6, 4], [5, 14], [12, 1], [10, 5], [3, 10]];
    let expected = sixteenths.map(|point| point.map(|x| f64::from(x) / 16.0));
    for header in ["# dnet\n2\n2\n3\n4", "2\n2\n8\n4", "2\n2\n2^3\n4", "2\n3\n4", "# dnet\n2\n3\n4"]
    {
        assert_eq!(points(&format!("{header}\n{MATRICES}")), expected, "{header}");
    }
    assert_eq!(points("2\n1\n2\n1\n3"), [[0.0, 0.0], [0.25, 0.75]]);

    let net = sequence(&format!("2\n3\n4\n{MATRICES}"), Width::Bits64);
    for net in [net.scrambled(Scramble::Owen, 1, 0), net] {
        assert_eq!(words(&net, 0, 8).unwrap()[14..], words(&net, 7, 1).unwrap());
        let error = words(&net, 7, 2).unwrap_err();
        assert!(error.kind() == ErrorKind::PastEnd && error.to_string().contains("2^3 points"));
        assert_eq!(net.check_range(7, 2), Err(error));
    }
}

/// One dimension with 64 dense columns of 64 digits.
fn dense_net(width: Width) -> Sobol {
    let columns = (1..=64u64).map(|k| format!("{} ", k.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    sequence(&format!("2\n1\n{}\n64\n{}", 1u128 << 64, columns.collect::<String>()), width)
}

#[test]
fn a_scramble_does_to_a_nets_word_what_it_does_to_sobols() {
    // Dimension 0 of Sobol64 takes every word once, at the index whose Gray code is its reverse.
    let index_of = |word: u64| (0..64).fold(0, |index, k| index ^ word.reverse_bits() >> k);
    let (net, narrow) = (dense_net(Width::Bits64), dense_net(Width::Bits32));
    assert_eq!(words(&net, 1, 1).unwrap(), [0x9e37_79b9_7f4a_7c15]);
    for scramble in [Scramble::None, Scramble::Shift, Scramble::Lms, Scramble::Owen] {
        let sobol =
            Sobol::builder(1).width(Width::Bits64).scramble(scramble, 5, 2).build().unwrap();
        for index in [1, 2, 77, 0xdead_beef, u64::MAX] {
            let plain = words(&net, index, 1).unwrap()[0];
            let word = words(&net.scrambled(scramble, 5, 2), index, 1).unwrap()[0];
            assert_eq!([word], *words(&sobol, index_of(plain), 1).unwrap(), "{scramble:?}");
            if let Some(point) = narrow.scrambled(scramble, 5, 2).points().nth(index as usize) {
                assert_eq!(point[0] * 2f64.powi(32), (word >> 32) as f64, "{scramble:?}");
            }
        }
    }
}

#[test]
fn interlaced_nets_are_refused_by_name() {
    let matrices = format!("3\n4\n{MATRICES}{MATRICES}");
    for body in [JOE_KUO, M_VALUES, &matrices] {
        for header in [
            "2\n2\n4",
            "4\n2\n4",
            "2\n2 // factor\n4 // components",
            "# sobol\n2\n2\n4",
            "# dnet\n2\n2\n4",
        ] {
            assert_refused(&format!("{header}\n{body}"), "interlaced");
        }
    }
    // Here the same header is 2 dimensions, 2 columns and 4 digits.
    assert_eq!(points("2\n2\n4\n8 4\n8 12")[2], [0.75, 0.25]);
}

#[test]
fn a_first_line_settles_an_ambiguous_file() {
    let either = "1\n4\n2\n2 1 0 1";
    assert_refused(either, "`# dnet` or `# soboljk`");
    assert_eq!(points(&format!("# dnet\n{either}"))[2], [0.75]);
    assert_refused(&format!("# soboljk\n{either}"), "line 2: no format explains");
    assert_eq!(points("# soboljk\n2\n2 1 0 1")[2], [0.75, 0.25]);
    assert_refused("1", "`# sobol`");
    assert_eq!(points("# sobol\n1")[2], [0.75, 0.25]);
}

#[test]
fn a_wrong_file_gives_its_line_and_cause() {
    for (text, cause) in [
        ("3\n1\n2\n4\n9 6", "line 1: the base is 3"),
        ("3\n3\n4\n9 6 3", "line 1: 3 dimensions are stated, but 1"),
        ("1\n3\n4\n9 6 3\n9 6 3", "line 5: the 1 stated dimensions end"),
        ("2\n3\n4\n9 6 3\n9 6", "line 5: the matrix has 2 columns"),
        ("1\n5\n4\n9 6 3", "line 4: the matrix has 3 columns, but the size is 5"),
        ("1\n3\n4\n9 6 16", "line 4: 16 has more than"),
        ("1\n3\n65\n9 6 3", "line 3: the number of digits is 65"),
        ("100001\n3\n4\n9 6 3", "at most 100000"),
        ("1\n2\n31\n1.07374e+09 1", "line 4: `1.07374e+09` may have lost digits"),
        ("1\n2\n64\n1 1.152921504606846976e+18", "may have lost digits"),
        ("# dnet\n9 6 3", "line 2: the header needs"),
        ("5\n1\n1 1", "line 1: 5 dimensions are stated, but 3"),
        ("# sobol\n1\n1 1 1", "line 3: degree 2 needs 2 values"),
        ("1\n1 2", "line 2: m_2 is 2"),
        ("0 0 0\n2 1 0 1", "line 2: d is 2, but 1 comes next"),
        ("0,2,1,0,1", "line 1: d is 0; if that is a data frame's index"),
        ("1\n3\n3\n16\n2 1 0 1\n3 2 1 1 3", "line 1: no format explains"),
        ("title\n\n21201\nd s a m_i\n2 1 0 1", "line 3: no format explains"),
        ("2\n2008 6\n2 1 0 1", "line 2: no format explains"),
        ("1 1 0 1\n2 2 1 1 1", "line 1: d is 1"),
        ("2 1 0 1 0 1", "line 1: degree 1 needs 1 values"),
        ("2 1 0 1.5e0", "line 1: `1.5e0` is not a whole number"),
    ] {
        assert_refused(text, cause);
    }
}

fn from_file(bytes: &[u8]) -> quasirand::Result<DirectionNumbers> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    DirectionNumbers::from_file(&file)
}

#[test]
fn utf16_is_read_by_its_mark() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes = Vec::from_iter(format!("\u{feff}{JOE_KUO}").encode_utf16().flat_map(order));
        assert_eq!(from_file(&bytes).unwrap().dimensions(), 4);
    }
}

#[test]
fn a_byte_that_is_not_utf8_matters_only_in_a_number() {
    let table = from_file(b"# Montr\xe9al\n2 1 0 1 # \xff\n").unwrap();
    assert_eq!(table.dimensions(), 2);
    let error = from_file(b"2 1 0 1\n3 2 1 1 \xe93").unwrap_err();
    assert!(error.to_string().contains("line 2: "), "{error}");
}

#[test]
fn too_many_dimensions_name_the_limit() {
    assert!(Sobol::new((1 << 20) + 1).unwrap_err().to_string().contains("1048576"));
}
