//! Tells which format a table's text is in.
//!
//! Most files do not say, but their header does: the rows at the top that hold one number each.
//!
//! | format | header |
//! | --- | --- |
//! | Joe and Kuo's | none, or the dimensions |
//! | `sobol` | perhaps the dimensions, and then the first row of values, which is `1` |
//! | `dnet` | perhaps the base, and then the dimensions, the size and the digits |

use super::{
    definition::Definition,
    dnet::{self, Dialect, Net},
    joe_kuo,
    rows::{Row, format_name, rows},
    sobol,
};
use crate::sheet::Sheet;

/// An interlaced `dnet` file has the longest header.
const LONGEST_HEADER: usize = 5;

/// The first releases passed over any numbers above Joe and Kuo's rows. A table that `was_stored`
/// in a pickle must still open, so it keeps that reading.
pub fn parse(sheet: &Sheet, was_stored: bool) -> Result<Definition, String> {
    let is_named = |name| format_name(sheet).is_some_and(|word| word.eq_ignore_ascii_case(name));
    let rows = rows(sheet);
    let header: Vec<u128> =
        rows.clone().map_while(|row| row.lone_number()).take(LONGEST_HEADER).collect();
    let as_joe_kuo = joe_kuo::parse(rows.clone());
    let Some(first_row) = rows.clone().next() else { return as_joe_kuo.map(Definition::Sobol) };
    let ambiguous = |readings: &str| Err(first_row.error(format!("this could be {readings}")));

    let mut net_error = None;
    if is_named("dnet") || (header.len() >= 3 && !is_named("sobol") && !is_named("soboljk")) {
        match parse_net(rows.clone(), header.len()) {
            Ok(_) if as_joe_kuo.is_ok() && !is_named("dnet") => {
                return ambiguous(
                    "a `dnet` file or Joe and Kuo's format; make the first line `# dnet` or \
                     `# soboljk`",
                );
            }
            Ok(net) => return Ok(Definition::Net(net)),
            Err(error) => net_error = Some(error),
        }
    }
    if let Some(factor) = interlacing_factor(&header, as_joe_kuo.is_ok()) {
        return Err(first_row.error(format!(
            "this is an interlaced LatNet Builder net, of factor {factor}, whose rows are \
             components and not dimensions; use a `dnet` file of the matrices after interlacing"
        )));
    }
    // Valid rows of Joe and Kuo's are never valid `m` values, so a comment `# sobol` above them
    // is only a title.
    if as_joe_kuo.is_ok() || is_named("soboljk") {
        let records = as_joe_kuo?;
        if !was_stored {
            joe_kuo::check_header(rows, records.len())?;
        }
        return Ok(Definition::Sobol(records));
    }
    if let Some(error) = net_error {
        return Err(format!("{error} (read as a `dnet` file)"));
    }
    if header == [1] && rows.clone().count() == 1 && !is_named("sobol") {
        return ambiguous("a number of dimensions or a `sobol` row; make the first line `# sobol`");
    }
    // Every row of `m` values starts with 1.
    let has_m_values = !header.is_empty()
        && rows.clone().nth(1).is_some_and(|second_row| second_row.first() == Some(1));
    if is_named("sobol") || has_m_values {
        let records =
            sobol::parse(rows).map_err(|error| format!("{error} (read as a `sobol` file)"));
        return records.map(Definition::Sobol);
    }
    as_joe_kuo.map(Definition::Sobol)
}

fn parse_net<'a>(
    rows: impl Iterator<Item = Row<'a>> + Clone,
    header_rows: usize,
) -> Result<Net, String> {
    let as_latnet = || dnet::parse(rows.clone(), Dialect::LatNet);
    if header_rows <= 3 {
        return as_latnet();
    }
    // A matrix of one column looks like one more row of the header.
    dnet::parse(rows.clone(), Dialect::LdData).or_else(|error| as_latnet().map_err(|_| error))
}

/// LatNet Builder follows the dimensions with the factor and the number of components.
fn interlacing_factor(header: &[u128], has_joe_kuo_rows: bool) -> Option<u128> {
    let &[dimensions, factor, components, ref rest @ ..] = header else { return None };
    let is_known_format = match rest {
        [] => has_joe_kuo_rows,
        [first_m_value] => *first_m_value == 1,
        _size_and_digits => true,
    };
    // Whichever of the two the first number counts, the rows are components.
    let is_consistent = components.is_multiple_of(factor)
        && [components / factor, components].contains(&dimensions);
    (is_known_format && factor > 1 && is_consistent).then_some(factor)
}
