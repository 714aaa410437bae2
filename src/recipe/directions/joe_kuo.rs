//! Joe and Kuo's format: a row of `d s a m_1 .. m_s` for each dimension after the first.

use super::{
    record::{self, MAX_DIMENSIONS, Polynomial, Record},
    rows::{Row, without_padding},
};

/// Gives a record for each dimension, the implied first included. It passes over a header, which
/// `check_header` is for.
pub fn parse<'a>(rows: impl Iterator<Item = Row<'a>>) -> Result<Vec<Record>, String> {
    let mut rows = rows.skip_while(Row::is_short).peekable();
    // A table that is numbered from 0 gives the first dimension a row of zeros.
    let is_zeros = |row: &Row| row.numbers().is_ok_and(|row| without_padding(&row).is_empty());
    let first_d = if rows.next_if(is_zeros).is_some() { 1 } else { 2 };

    let mut records = vec![record::first()];
    for (row, d) in rows.zip(first_d..) {
        if records.len() == MAX_DIMENSIONS {
            let cause = format!("a table may define at most {MAX_DIMENSIONS} dimensions");
            return Err(row.error(cause));
        }
        records.push(parse_row(&row.numbers()?, d).map_err(|cause| row.error(cause))?);
    }
    if records.len() == 1 {
        return Err("no rows of the form `d s a m_1 .. m_s`, nor a `dnet` or `sobol` table, were \
                    found; the file must be UTF-8 text, or UTF-16 with a byte-order mark"
            .into());
    }
    Ok(records)
}

/// The one number that may stand above the rows is that of the dimensions which they define. Any
/// other may belong to a format in which the rows mean something else.
pub fn check_header<'a>(rows: impl Iterator<Item = Row<'a>>, defined: usize) -> Result<(), String> {
    let mut header = rows.take_while(Row::is_short).filter(|row| !row.has_words()).peekable();
    header.next_if(|row| row.lone_number() == Some(defined as u128));
    header.next().map_or(Ok(()), |row| {
        Err(row.error(format!(
            "no format explains this line above Joe and Kuo's rows, which define {defined} \
             dimensions; if it is only a note, start it with `#`"
        )))
    })
}

fn parse_row(numbers: &[u128], expected_d: u128) -> Result<Record, String> {
    let &[d, s, a, ref initial @ ..] = numbers else {
        return Err("a row needs the columns `d s a m_1 .. m_s`".into());
    };
    if d == 0 {
        return Err("d is 0; if that is a data frame's index, save the table without it".into());
    }
    if d != expected_d {
        return Err(format!(
            "d is {d}, but {expected_d} comes next (the first column counts up from d = 2, or \
             from a row `0 0 0`)"
        ));
    }
    if !(1..=32).contains(&s) {
        return Err(format!("the degree s is {s}, but must be 1 to 32"));
    }
    if a >> (s - 1) != 0 {
        return Err(format!("a is {a}, but must be below 2^{} for degree {s}", s - 1));
    }
    record::new(Polynomial { degree: s as usize, coefficients: a as u32 }, without_padding(initial))
}
