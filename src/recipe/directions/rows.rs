//! A sheet's lines as rows of whole numbers, without its titles, comments and labels.

use std::fmt::Display;

use super::number::{self, Fault};
use crate::sheet::{Line, Sheet};

/// Far more than any format needs, padding included.
const MAX_FIELDS: usize = 4096;

/// A line that holds more than a comment.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    line: usize,
    content: &'a str,
    /// Whether the first field is only a data frame's label for the row.
    is_labelled: bool,
}

/// The rows after any titles and column names.
pub fn rows(sheet: &Sheet) -> impl Iterator<Item = Row<'_>> + Clone {
    let mut rows = sheet
        .lines()
        .map(|Line { number: line, text }| {
            let content = text.split('#').next().unwrap_or_default();
            // LatNet Builder writes some of its header's comments as C++ does.
            let content = content.split_once("//").map_or(content, |(before, _)| before);
            Row { line, content, is_labelled: false }
        })
        .filter(|row| row.fields().next().is_some())
        .peekable();
    // pandas labels the rows from 0, and R from 1, in a column whose name is empty or missing. The
    // first row may then be `0,1`, which is no second header.
    let (mut has_unnamed_column, mut names) = (false, usize::MAX);
    while let Some(heading) =
        rows.next_if(|row| row.has_words() || (!has_unnamed_column && row.numbers_the_columns()))
    {
        (has_unnamed_column, names) = (heading.starts_with_empty_cell(), heading.cell_count());
    }
    let has_label = |(row, label): (Row, u128)| {
        let is_unnamed = has_unnamed_column || (row.cell_count() - 1 == names && names > 3);
        is_unnamed && !row.starts_with_empty_cell() && row.first() == Some(label)
    };
    // Joe and Kuo's rows, numbered from `0 0 0`, count from 0 themselves.
    let starts_with_zeros = rows.peek().is_some_and(|row| row.fields().all(|field| field == "0"));
    let is_labelled = [0, 1].into_iter().any(|first| rows.clone().zip(first..).all(has_label))
        && (has_unnamed_column || !starts_with_zeros);
    rows.map(move |row| Row { is_labelled, ..row })
}

/// The word of a first line such as `# dnet`.
pub fn format_name(sheet: &Sheet) -> Option<&str> {
    let first_line = sheet.lines().find(|line| fields(line.text).next().is_some())?.text;
    let (content, comment) = first_line.split_once('#')?;
    let mut words = fields(comment);
    words.next().filter(|_| words.next().is_none() && fields(content).next().is_none())
}

/// Leaves out the zeros that fill a short row of a rectangular array.
pub fn without_padding(numbers: &[u128]) -> &[u128] {
    &numbers[..numbers.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1)]
}

/// A cell may hold several, as where all the `m` values are one column of a spreadsheet.
fn fields(text: &str) -> impl Iterator<Item = &str> + Clone {
    let is_separator = |c: char| Line::is_blank(c) || matches!(c, ',' | ';' | '|' | '"');
    // NumPy and R write an empty cell as these.
    let is_empty = |field: &str| matches!(field, "" | "NA") || field.eq_ignore_ascii_case("nan");
    text.split(is_separator).filter(move |field| !is_empty(field))
}

impl Row<'_> {
    fn fields(&self) -> impl Iterator<Item = &str> {
        fields(self.content).skip(self.is_labelled.into())
    }

    /// Every field's value, or an error that names the line.
    pub fn numbers(&self) -> Result<Vec<u128>, String> {
        let number = |(index, field)| match number::parse(field) {
            _ if index == MAX_FIELDS => Err(self.error("the row has too many numbers")),
            parsed => parsed.map_err(|fault| self.error(fault.describe(field))),
        };
        self.fields().enumerate().map(number).collect()
    }

    pub fn first(&self) -> Option<u128> {
        number::parse(self.fields().next()?).ok()
    }

    /// The value of a row that holds one number above 0, as a header's rows do.
    pub fn lone_number(&self) -> Option<u128> {
        let is_alone = self.fields().skip(1).all(|field| number::parse(field) == Ok(0));
        self.first().filter(|&number| number != 0 && is_alone)
    }

    /// Whether it has too few numbers for a row of Joe and Kuo's.
    pub fn is_short(&self) -> bool {
        self.leading_numbers() < 3 || self.lone_number().is_some()
    }

    /// How many fields are numbers, before any that is not.
    fn leading_numbers(&self) -> usize {
        self.fields().take_while(|field| number::parse(field) != Err(Fault::NotWhole)).count()
    }

    /// Whether this is a title or the columns' names. After three numbers, a word is a mistake.
    pub fn has_words(&self) -> bool {
        self.leading_numbers() < self.fields().take(3).count()
    }

    /// Whether this is the `0,1,2,3` that pandas writes for columns with no names.
    fn numbers_the_columns(&self) -> bool {
        self.fields().count() > 1
            && self.fields().zip(0..).all(|(field, column)| number::parse(field) == Ok(column))
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        Line { number: self.line, text: self.content }.cells()
    }

    fn cell_count(&self) -> usize {
        self.cells().count()
    }

    fn starts_with_empty_cell(&self) -> bool {
        self.cells().next() == Some("")
    }

    pub fn error(&self, cause: impl Display) -> String {
        format!("line {}: {cause}", self.line)
    }
}
