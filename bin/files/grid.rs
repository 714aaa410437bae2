//! A sheet's rows, parted into those of numbers and the text above and below them.

use quasirand::{Line, Sheet, excerpt};

use super::{Result, cell};

/// Room for titles, names and labels, beside the numbers.
const SPARE_CELLS: usize = 1 << 13;

pub struct Row<'a> {
    pub line: usize,
    /// Without the spaces around them.
    pub cells: Vec<&'a str>,
    /// Whether it is two runs of digits with only a comma between, which may be one number.
    pub may_be_decimal: bool,
}

pub struct Grid<'a> {
    pub above: Vec<Row<'a>>,
    /// From the first row with a number to the last. It is not empty.
    pub body: Vec<Row<'a>>,
    pub below: Vec<Row<'a>>,
}

impl<'a> Row<'a> {
    /// Empty past the row's end.
    pub fn cell(&self, column: usize) -> &'a str {
        self.cells.get(column).copied().unwrap_or_default()
    }

    /// Up to its last cell that is not empty.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    pub fn number(&self, column: usize) -> Result<f64> {
        cell::number(self.cell(column)).ok_or_else(|| self.refuse(column))
    }

    /// The error for a cell that should be a number.
    pub fn refuse(&self, column: usize) -> String {
        match self.cell(column) {
            "" | "\"\"" => {
                format!("line {} has an empty cell, in column {}", self.line, column + 1)
            }
            cell if cell.starts_with('#') => format!(
                "line {}: {} is no number; a comment starts with `#` and a space",
                self.line,
                excerpt(cell)
            ),
            cell => format!("line {}: {} is no number", self.line, excerpt(cell)),
        }
    }

    fn has_number(&self) -> bool {
        self.filled().any(|cell| cell::number(cell).is_some())
    }
}

impl<'a> Grid<'a> {
    /// Gives up, with the error `too_many`, if there are clearly more than so many rows or cells.
    pub fn new(
        sheet: &'a Sheet,
        most_rows: usize,
        most_cells: usize,
        too_many: &str,
    ) -> Result<Self> {
        let lines = sheet
            .lines()
            .map(without_comment)
            .filter(|line| !line.text.chars().all(Line::is_blank));
        let cells: usize = lines.clone().map(|line| line.cells().count()).sum();
        if cells > most_cells + SPARE_CELLS || lines.clone().count() > most_rows + SPARE_CELLS {
            return Err(too_many.into());
        }
        let mut rows = Vec::new();
        for line in lines {
            let is_digits =
                |cell: &str| !cell.is_empty() && cell.bytes().all(|b| b.is_ascii_digit());
            let cells = Vec::from_iter(line.cells().map(trimmed));
            let may_be_decimal = sheet.separator == ','
                && cells.len() == 2
                && line.cells().all(|cell| is_digits(cell.trim_end()));
            rows.push(Row { line: line.number, cells, may_be_decimal });
        }
        let Some(last) = rows.iter().rposition(Row::has_number) else {
            let lost = rows.iter().find(|row| row.filled().last().is_none_or(cell::may_be_a_value));
            return Err(
                lost.map_or("it holds no numbers".into(), |row| row.refuse(row.width().max(1) - 1))
            );
        };
        let below = rows.split_off(last + 1);
        // A title such as `Fixings 2027` has fewer or more cells than the table.
        let width = rows[last].width();
        let is_text = |row: &&Row| {
            let has_title = row.filled().next().is_some_and(|first| !cell::may_be_a_value(first));
            let has_fraction = row.filled().filter_map(cell::number).any(|x| x.fract() != 0.0);
            !row.has_number()
                || (has_title
                    && !has_fraction
                    && row.width() != width
                    && row.width() + 1 != width.max(3))
        };
        let body = rows.split_off(rows.iter().take_while(is_text).count());
        let mut grid = Self { above: rows, body, below };
        grid.check_commas()?;
        grid.drop_margin();
        grid.drop_notes();
        Ok(grid)
    }

    /// The columns' names: the nearest row above with several cells, and as many as the numbers'
    /// rows. R leaves out the one over its labels.
    pub fn names(&self) -> Option<&Row<'a>> {
        let count = self.body[0].cells.len();
        let row = self.above.iter().rfind(|row| row.filled().count() > 1)?;
        (count - 1..=count).contains(&row.cells.len()).then_some(row)
    }

    /// The columns that have a number or a name.
    pub fn width(&self) -> usize {
        self.body.iter().chain(self.names()).map(Row::width).max().unwrap_or(0)
    }

    /// A comma in a number is a decimal one, unless the file says otherwise or does not say.
    fn check_commas(&self) -> Result<()> {
        let cells = self.body.iter().flat_map(|row| row.filled().map(move |cell| (row.line, cell)));
        let with = |mark| {
            cells
                .clone()
                .filter(move |(_, cell)| cell.contains(mark) && cell::number(cell).is_some())
        };
        let Some((line, first)) = with(',').next() else { return Ok(()) };
        if with('.').next().is_none() && !with(',').all(|(_, cell)| cell::may_have_thousands(cell))
        {
            return Ok(());
        }
        Err(format!(
            "line {line}: the comma in {} may part thousands; write decimals with a point",
            excerpt(first)
        ))
    }

    /// Leaves out columns on the right that have words in every row.
    fn drop_notes(&mut self) {
        let is_note = |cell: &str| {
            cell.contains(char::is_alphabetic)
                && !cell::is_missing(cell)
                && !cell::is_unit(cell)
                && cell::number(cell).is_none()
        };
        let is_of_notes = |&column: &usize| self.body.iter().all(|row| is_note(row.cell(column)));
        let notes = (0..self.width()).rev().take_while(is_of_notes).last();
        if let Some(first) = notes.filter(|_| self.body.len() > 1) {
            self.above.iter_mut().chain(&mut self.body).for_each(|row| row.cells.truncate(first));
        }
    }

    /// Leaves out empty columns on the left.
    fn drop_margin(&mut self) {
        let empty = |row: &Row| row.cells.iter().take_while(|cell| cell.is_empty()).count();
        let margin = self.body.iter().chain(self.names()).map(empty).min().unwrap_or(0);
        for row in self.above.iter_mut().chain(&mut self.body).chain(&mut self.below) {
            row.cells.drain(..margin.min(row.cells.len()));
        }
    }
}

fn trimmed(cell: &str) -> &str {
    match cell.trim_matches(Line::is_blank) {
        "\"\"" => "\"\"",
        cell => cell.trim_matches('"').trim_matches(Line::is_blank),
    }
}

/// A `#` that starts a word starts a comment, except in `#N/A` and in `Fund #1`.
fn without_comment(line: Line) -> Line {
    let is_comment = |&(at, _): &(usize, &str)| {
        let (before, rest) = line.text.split_at(at);
        let word = rest.split(Line::is_blank).next().unwrap_or_default();
        let is_numbering =
            before.ends_with(Line::is_blank) && word[1..].starts_with(char::is_numeric);
        before.chars().next_back().is_none_or(Line::is_blank)
            && !cell::is_spreadsheet_error(word)
            && !is_numbering
    };
    let end = line.text.match_indices('#').find(is_comment).map_or(line.text.len(), |(at, _)| at);
    Line { text: &line.text[..end], ..line }
}
