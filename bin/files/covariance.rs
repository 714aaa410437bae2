//! `--covariance` and `--correlation`: a square table, whose rows and columns may have names.

use std::{collections::HashSet, path::Path};

use quasirand::{Line, MultivariateNormal, Sheet, excerpt};

use super::{
    Result, cell,
    grid::{Grid, Row},
    in_file,
};

const MOST_ROWS: usize = MultivariateNormal::MAX_VARIABLES;

pub struct Square {
    /// In the order of its columns.
    pub rows: Vec<Vec<f64>>,
    /// Those of its columns, or else of its rows. Numbers that only count them are no names.
    pub names: Option<Vec<String>>,
    /// Those of its rows.
    pub labels: Option<Vec<String>>,
    /// The number of its first row's line.
    first_line: usize,
    /// The words of each line before that.
    pub above: Vec<Vec<String>>,
}

impl Square {
    /// Its rows, if they are a covariance. The library keeps the factor that this finds.
    pub fn as_covariance(&self, file: &Path) -> Result<&[Vec<f64>]> {
        let normal = MultivariateNormal::new(&vec![0.0; self.rows.len()], &self.rows);
        normal.map(|_| &self.rows[..]).map_err(|refusal| in_file(file, self.explain(&refusal)))
    }

    /// The library's refusal of this matrix, with the file's names for the entries that it counts.
    pub fn explain(&self, refusal: &quasirand::Error) -> String {
        let text = refusal.to_string();
        let named = |piece: &str| {
            let (index, rest) = piece.split_once(']')?;
            let name = self.names.as_ref()?.get(index.parse::<usize>().ok()?)?;
            Some(format!("{}]{rest}", excerpt(name)))
        };
        let pieces = text.split('[').map(|piece| named(piece).unwrap_or_else(|| piece.into()));
        let is_counted = self.names.is_none() && text.contains('[');
        let counting = if is_counted { "; rows and columns count from 0" } else { "" };
        Vec::from_iter(pieces).join("[") + counting
    }
}

pub fn read(path: &Path) -> crate::Result<Square> {
    const MOST_ABOVE: usize = 100;
    super::read(path, |sheet| {
        let square = parse(sheet)?;
        let words = |line: Line| {
            Vec::from_iter(
                line.text
                    .split(|c| Line::is_blank(c) || matches!(c, '#' | ',' | ';'))
                    .map(String::from),
            )
        };
        let above =
            sheet.lines().take((square.first_line - 1).min(MOST_ABOVE)).map(words).collect();
        Ok(Square { above, ..square })
    })
}

fn parse(sheet: &Sheet) -> Result<Square> {
    let too_many = format!("the matrix may have at most {MOST_ROWS} rows");
    let grid = Grid::new(sheet, MOST_ROWS, MOST_ROWS * MOST_ROWS, &too_many)?;
    let (first, rest) = (&grid.body[0], &grid.body[1..]);
    let width = grid.width();
    let as_numbers = square(grid.names(), &grid.body, width);
    // Only the table's shape tells whether a first row such as `0,1` or `,7203,6758` holds names.
    if as_numbers.is_ok()
        || rest.is_empty()
        || grid.names().is_some()
        || !may_be_names(first, rest.len())
    {
        // A row of lost values would be taken for text, and the rest would then not be square.
        let is_lost = |row: &&Row| row.width() == width && cell::is_missing(row.cell(width - 1));
        let lost = grid.above.iter().chain(&grid.below).find(is_lost);
        return match lost {
            Some(row)
                if row.filled().skip(1).all(cell::is_missing)
                    && (width > 1 || as_numbers.is_err()) =>
            {
                Err(row.refuse(width - 1))
            }
            _ => as_numbers,
        };
    }
    square(Some(first), rest, width)
}

/// Whether it ends in `count` different names. A number is one if it is whole, or after a word: a
/// symmetric table whose first cell is lost would otherwise pass for one with names.
fn may_be_names(row: &Row, count: usize) -> bool {
    let Some((corner, names)) =
        row.width().checked_sub(count).map(|at| row.cells[..row.width()].split_at(at))
    else {
        return false;
    };
    let is_word = |cell: &&str| !cell.is_empty() && !cell::may_be_a_value(cell);
    let is_name = |cell: &&str| {
        !cell.is_empty() && (cell::number(cell).is_none() || cell.parse::<u64>().is_ok())
    };
    HashSet::<_>::from_iter(names).len() == count
        && corner.iter().all(|cell| cell.is_empty() || is_word(cell))
        && (corner.last().is_some_and(is_word) || corner.len() < 2 && names.iter().all(is_name))
}

/// The last columns of `rows`, one for each. Any before those must hold labels.
fn square(header: Option<&Row>, rows: &[Row], width: usize) -> Result<Square> {
    let size = rows.len();
    let not_square = |row: &Row| {
        let count = row.filled().filter(|cell| cell::number(cell).is_some()).count();
        if count == size {
            return format!("line {}: a label stands among the numbers", row.line);
        }
        format!("it is not square: it has {size} rows, but line {} has {count} numbers", row.line)
    };
    if let Some(row) = rows.iter().find(|row| row.width() < width.max(size)) {
        let is_cut_short = row.cells.len() < width || width < size && row.width() == width;
        return Err(if is_cut_short { not_square(row) } else { row.refuse(row.width()) });
    }
    let labels = width.checked_sub(size).ok_or_else(|| not_square(&rows[0]))?;
    let names = header.and_then(|row| row.cells.get(row.width().checked_sub(size)?..row.width()));
    let mut order = Vec::from_iter(0..size);
    for column in 0..labels {
        let cells = Vec::from_iter(rows.iter().map(|row| row.cell(column)));
        let row_of = |name| cells.iter().position(|cell| cell == name);
        let matched = names.and_then(|names| names.iter().map(row_of).collect::<Option<Vec<_>>>());
        if let Some(row) = rows.iter().find(|row| row.cell(column).is_empty()) {
            return Err(row.refuse(column));
        } else if let Some(matched) =
            matched.filter(|rows| HashSet::<_>::from_iter(rows).len() == size)
        {
            order = matched;
        } else if !cell::count_up(cells.iter().copied()) || (size == 1 && header.is_none()) {
            if let Some(row) = rows.iter().find(|row| cell::number(row.cell(column)).is_some()) {
                return Err(not_square(row));
            }
            check_order(&cells, names.unwrap_or_default(), rows)?;
        }
    }
    let numbers =
        move |&row: &usize| (labels..width).map(|column| rows[row].number(column)).collect();
    let named = |cells: Vec<&str>| {
        (!cell::count_up(cells.iter().copied()))
            .then(|| cells.into_iter().map(String::from).collect())
    };
    let labels = (0..labels)
        .rev()
        .find_map(|column| named(order.iter().map(|&row| rows[row].cell(column)).collect()));
    Ok(Square {
        rows: order.iter().map(numbers).collect::<Result<_>>()?,
        names: names.and_then(|names| named(names.into())).or_else(|| labels.clone()),
        labels,
        first_line: rows[0].line,
        above: Vec::new(),
    })
}

/// Rows whose labels are not all the columns' names stay in their order. So none may bear the name
/// of another column.
fn check_order(labels: &[&str], names: &[&str], rows: &[Row]) -> Result<()> {
    let is_misplaced = |&k: &usize| {
        let is_label = |name: &&str| name.eq_ignore_ascii_case(labels[k]);
        !is_label(&names[k]) && names.iter().any(is_label)
    };
    (0..names.len()).find(is_misplaced).map_or(Ok(()), |k| {
        let (label, name) = (excerpt(labels[k]), excerpt(names[k]));
        Err(format!(
            "line {}: the rows' names differ from the columns': this one is {label}, where its \
             column is {name}",
            rows[k].line
        ))
    })
}
