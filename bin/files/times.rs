//! `--times`: one row or one column of numbers.

use std::path::Path;

use quasirand::Sheet;

use super::{
    Result, cell,
    grid::{Grid, Row},
};

/// A time's row may have an index and a label too.
const CELLS_OF_A_TIME: usize = 4;

/// Refuses more than `most`, before it has read many more.
pub fn read(path: &Path, most: usize) -> crate::Result<Vec<f64>> {
    super::read(path, |sheet| parse(sheet, most))
}

fn parse(sheet: &Sheet, most: usize) -> Result<Vec<f64>> {
    let too_many = format!("it has more than {most} times, and each takes a dimension");
    let grid = Grid::new(sheet, most, most * CELLS_OF_A_TIME, &too_many)?;
    if let Some(row) = grid.below.first() {
        let cause = row.refuse(grid.width() - 1);
        return Err(format!("{cause}; if the line is only a note, start it with `#`"));
    }
    let has_two_names = grid.above.last().is_some_and(|row| row.cells.len() == 2);
    let may_be_decimals = grid.body.iter().any(|row| row.may_be_decimal)
        && grid.body.iter().all(|row| row.may_be_decimal || row.cells.len() == 1);
    let times = match &grid.body[..] {
        _ if may_be_decimals && !has_two_names => with_decimal_commas(&grid),
        [row] => in_a_row(&grid, row, false),
        [names, row] if numbers_the_columns(names) => in_a_row(&grid, row, true),
        _ => in_a_column(&grid),
    }?;
    if times.len() > most { Err(too_many) } else { Ok(times) }
}

/// pandas's header for a row whose columns have no names.
fn numbers_the_columns(row: &Row) -> bool {
    row.filled().count() > 1 && row.filled().next() == Some("0") && cell::count_up(row.filled())
}

/// Whether the row starts with pandas's or R's label for it, under no name.
fn is_indexed(names: Option<&Row>, row: &Row) -> bool {
    names.is_some_and(|names| names.cell(0).is_empty() || names.cells.len() + 1 == row.cells.len())
        && row.cell(0).parse::<u64>().is_ok()
}

fn in_a_row(grid: &Grid, row: &Row, is_under_numbers: bool) -> Result<Vec<f64>> {
    let names = if is_under_numbers { grid.body.first() } else { grid.above.last() };
    // A title has one cell, and is no header of a longer row.
    let is_header = |names: &&Row| is_under_numbers || names.cells.len() > 1;
    let is_named = !row.cell(0).is_empty() && !cell::may_be_a_value(row.cell(0));
    let first =
        usize::from(row.width() > 1 && (is_named || is_indexed(names.filter(is_header), row)));
    // Names over a row may be anything, such as `3M,6M,1Y`. One cell may be a column's lost value.
    if row.width() == first + 1 {
        check_above(grid, first)?;
    }
    (first..grid.width()).map(|column| row.number(column)).collect()
}

fn in_a_column(grid: &Grid) -> Result<Vec<f64>> {
    let column = grid.width() - 1;
    // pandas calls a column with no name 0.
    let has_header =
        column > 0 && grid.body[0].cell(0).is_empty() && grid.body[0].cell(column) == "0";
    let rows = &grid.body[usize::from(has_header)..];
    let times = rows.iter().map(|row| row.number(column)).collect::<Result<_>>()?;
    let over_an_index =
        grid.above.last().filter(|row| row.cell(0).is_empty() && row.width() == column + 1);
    for label in 0..column {
        let cells = rows.iter().map(|row| row.cell(label));
        let names = if has_header { grid.body.first() } else { grid.names().or(over_an_index) };
        // R leaves out the name over its index, and pandas leaves it empty.
        let name =
            names.map(|names| if names.cells.len() > column { names.cell(label) } else { "" });
        let is_index = match name {
            Some("") => cells.clone().all(|cell| cell.parse::<u64>().is_ok()),
            Some(name)
                if names_times(name)
                    || !names.is_some_and(|names| names_times(names.cell(column))) =>
            {
                false
            }
            _ => cell::count_up(cells.clone()),
        };
        if !is_index && cells.clone().any(|cell| cell::number(cell).is_some()) {
            return Err("it holds a table, where one row or one column of times is wanted".into());
        }
    }
    let is_total = |cell: &str| ["total", "sum"].iter().any(|word| cell.eq_ignore_ascii_case(word));
    if let Some(row) = rows.iter().find(|row| row.filled().any(is_total)) {
        return Err(format!("line {} is a total, and no time; remove it", row.line));
    }
    if !has_header {
        check_above(grid, column)?;
    }
    Ok(times)
}

/// A column such as `0,25`, `0,5`, `1`, whose commas were taken for separators.
fn with_decimal_commas(grid: &Grid) -> Result<Vec<f64>> {
    let joined = Vec::from_iter(grid.body.iter().map(|row| row.cells.join(",")));
    let may_be_pairs = grid.body.iter().all(|row| row.may_be_decimal)
        && (joined.len() == 1 || cell::count_up(grid.body.iter().map(|row| row.cell(0))));
    let with_commas = || joined.iter().filter(|cell| cell.contains(','));
    let whole = grid.body.iter().flat_map(Row::filled).filter_map(cell::number);
    if may_be_pairs
        || whole.is_sorted()
        || with_commas().all(|cell| cell::may_have_thousands(cell))
        || joined.iter().any(|cell| cell.contains('.'))
    {
        let row = grid.body.iter().find(|row| row.may_be_decimal).unwrap_or(&grid.body[0]);
        return Err(format!(
            "line {}: the comma in `{}` may or may not be a decimal one; write each time on a \
             line of its own, and decimals with a point",
            row.line,
            row.cells.join(",")
        ));
    }
    check_above(grid, 0)?;
    let number = |(row, cell): (&Row, &String)| cell::number(cell).ok_or_else(|| row.refuse(0));
    grid.body.iter().zip(&joined).map(number).collect()
}

/// Refuses text above a column that may be one of its times.
fn check_above(grid: &Grid, column: usize) -> Result<()> {
    let is_name = |row: &Row| {
        row.width() > column + 1
            || !(row.cell(column).is_empty() || cell::may_be_a_value(row.cell(column)))
    };
    let (titles, under_name) =
        grid.above.split_at(grid.above.iter().rposition(is_name).map_or(0, |at| at + 1));
    // A title in a row's label has no separator after it.
    let is_lost = |row: &&Row| row.cells.len() > column || !titles.is_empty();
    let is_error = |row: &&Row| cell::is_spreadsheet_error(row.cell(column));
    let lost = titles.iter().find(is_error).or(under_name.iter().find(is_lost));
    // `time` and then `pending` is a name and a lost value, but `Schedule` and then `time` is not.
    let second_name = match titles {
        [.., first, second]
            if first.line + 1 == second.line && !names_times(second.cell(column)) =>
        {
            let is_one_word = first.width() == column + 1 && !first.cell(column).contains(' ');
            (is_one_word || names_times(first.cell(column))).then_some(second)
        }
        _ => None,
    };
    lost.or(second_name).map_or(Ok(()), |row| Err(row.refuse(column)))
}

fn names_times(cell: &str) -> bool {
    let cell = cell.to_lowercase();
    cell == "t"
        || ["time", "year", "tenor", "maturit", "expir", "zeit"]
            .iter()
            .any(|word| cell.contains(word))
}
