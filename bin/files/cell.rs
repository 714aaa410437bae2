//! What one cell of a sheet may be: a number, a name, or what is left of a lost value.

/// What stands in for a lost value, besides a spreadsheet's errors.
const MISSING: [&str; 13] = [
    "\"\"", "n/a", "na", "n.a.", "<na>", "nan", "nat", "inf", "infinity", "null", "none",
    "missing", "tbd",
];

/// A finite number, with a decimal point or a decimal comma.
pub fn number(cell: &str) -> Option<f64> {
    let plain = || cell.replacen(',', ".", 1).replace('\u{2212}', "-").parse();
    cell.parse().or_else(|_| plain()).ok().filter(|number: &f64| number.is_finite())
}

/// Whether its comma may part thousands, as in `1,250`, but not in `0,125` or `1,25`.
pub fn may_have_thousands(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+']).split_once(',').is_some_and(|(before, after)| {
        (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    })
}

pub fn is_missing(cell: &str) -> bool {
    is_spreadsheet_error(cell)
        || cell.starts_with("Err:")
        || matches!(cell, "-" | "\u{2013}" | "\u{2014}")
        || MISSING
            .iter()
            .any(|marker| cell.trim_start_matches(['-', '+']).eq_ignore_ascii_case(marker))
}

/// Such as `#N/A`, `#SPILL!`, the German `#NV`, or the `###` of a narrow column.
pub fn is_spreadsheet_error(word: &str) -> bool {
    let Some(rest) = word.strip_prefix('#') else { return false };
    let rest = rest.trim_start_matches(['¡', '¿']);
    let is_capitals = rest.starts_with(char::is_alphabetic) && !rest.contains(char::is_lowercase);
    let is_short = rest.starts_with('N') && rest.len() <= 3 && !rest.contains('=');
    (is_capitals && (is_short || rest.ends_with(['!', '?']) || rest.contains(['_', '/'])))
        || rest.eq_ignore_ascii_case("error")
        || ((2..24).contains(&rest.len()) && rest.bytes().all(|byte| byte == b'#'))
}

/// Whether text where a number could stand may have been meant as one: `#N/A`, `-`, `1Y`, `O.25`,
/// `about 3`. A year, as in `Fixings 2027`, is part of a title.
pub fn may_be_a_value(cell: &str) -> bool {
    let mistyped = cell.replace(['O', 'o'], "0").replace(['I', 'l'], "1");
    let has_fraction = cell.split('.').skip(1).any(|part| part.starts_with(char::is_numeric));
    let is_one_word = !cell.contains(' ');
    let is_amount = |word: &str| number(word).is_some_and(|x| !(1900.0..2200.0).contains(&x));
    let ends_in_a_fraction =
        cell.rsplit(' ').next().and_then(number).is_some_and(|x| x.fract() != 0.0);
    let is_numbered_name = ["Column ", "Unnamed: ", "time."]
        .iter()
        .any(|name| cell.strip_prefix(name).is_some_and(|rest| rest.parse::<u32>().is_ok()));
    !cell.is_empty()
        && !is_numbered_name
        && (ends_in_a_fraction
            || is_missing(cell)
            || !cell.contains(char::is_alphabetic)
            || cell.starts_with(char::is_numeric)
            || (is_one_word && has_fraction)
            || (cell.split(' ').count() == 2 && cell.split(' ').any(is_amount))
            || (cell.contains(char::is_numeric) && number(&mistyped).is_some()))
}

/// Whether it gives the number before it another meaning than its neighbours', as in `1 week`.
pub fn is_unit(cell: &str) -> bool {
    let word = cell.to_lowercase();
    ["d", "w", "m", "day", "week", "month", "hour"]
        .contains(&word.strip_suffix('s').unwrap_or(&word))
}

/// Whether they are 0, 1, 2 and so on, as pandas numbers rows and columns, or from 1, as R does.
pub fn count_up<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let count_from =
        |first: usize| cells.clone().zip(first..).all(|(cell, k)| cell.parse() == Ok(k));
    count_from(0) || count_from(1)
}
