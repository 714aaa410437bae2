//! Text files of cells, as editors, spreadsheets and data frames save them. Direction numbers, times
//! and covariances are all read through this.

use std::{fs::File, io::Read, path::Path};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, ErrorKind, Result};

/// Room for the largest table of direction numbers, and for the largest covariance with every digit.
const MAX_BYTES: usize = 64 << 20;
/// Room for a row of the most times, with its labels.
const MAX_CELLS: usize = (1 << 20) + 16;
/// The first wins a tie, so `0,04;0,03` is two numbers with decimal commas.
const SEPARATORS: [char; 5] = [';', '\t', '|', ' ', ','];
/// The lines that the separator is told from.
const SAMPLE_LINES: usize = 256;
/// ASCII's unit separator, which parts the cells of a line that has been read.
const BETWEEN_CELLS: char = '\x1f';

/// A file's cells. They stay one text, with a line for each of the file's, so that a large file
/// takes no more memory than its size.
#[doc(hidden)]
pub struct Sheet {
    text: String,
    pub separator: char,
}

/// A line of a sheet, or the start of one.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    pub text: &'a str,
}

impl Sheet {
    pub fn open(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::new(ErrorKind::Io, cause.to_string()))?;
        Self::new(&bytes)
    }

    /// Bytes that are not text do no harm in a comment or a title.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            return Err(Error::invalid(format!("a file may take at most {} MiB", MAX_BYTES >> 20)));
        }
        let mut text = String::with_capacity(bytes.len());
        DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(bytes)
            .read_to_string(&mut text)
            .map_err(|cause| Error::invalid(cause.to_string()))?;
        // The `csv` crate counts only these line ends.
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
            text = text.replace('\r', "\n");
        }
        if text.contains('"') && text.contains('#') {
            text = text.split_inclusive('\n').map(without_quotes_in_comment).collect();
        }
        let separator = separator_of(&text);
        let is_too_long =
            |line: &str| line.len() > MAX_CELLS && line.matches(separator).nth(MAX_CELLS).is_some();
        if let Some(index) = text.lines().position(is_too_long) {
            return Err(Error::invalid(format!("line {} has over 2^20 cells", index + 1)));
        }
        let text = unquoted(&text, separator).map_err(|cause| Error::invalid(cause.to_string()))?;
        Ok(Self { text, separator })
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> + Clone {
        self.text.lines().zip(1..).map(|(text, number)| Line { number, text })
    }
}

impl<'a> Line<'a> {
    /// With any spaces around them.
    pub fn cells(self) -> impl Iterator<Item = &'a str> + Clone {
        self.text.split(BETWEEN_CELLS)
    }

    /// Whether a character parts cells or words, or cannot be seen.
    pub fn is_blank(c: char) -> bool {
        c.is_whitespace()
            || matches!(c, BETWEEN_CELLS | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
    }
}

/// A quote in a comment, as in `# 3" pipe`, must not open a cell that takes in the next lines.
fn without_quotes_in_comment(line: &str) -> String {
    let is_comment = |&at: &usize| {
        let (before, rest) = (&line[..at], &line[at + 1..]);
        let follows_a_value =
            before.ends_with(Line::is_blank) && !rest.starts_with(char::is_numeric);
        (at == 0 || follows_a_value) && before.matches('"').count().is_multiple_of(2)
    };
    let start = line.match_indices('#').map(|(at, _)| at).find(is_comment).unwrap_or(line.len());
    line[..start].to_owned() + &line[start..].replace('"', "'")
}

/// The separator that finds the most numbers.
fn separator_of(text: &str) -> char {
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("# "));
    let lines = Vec::from_iter(lines.take(SAMPLE_LINES));
    let is_number = |cell: &&str| {
        // Percentages count, so that their table is split into cells and the error can name one.
        let cell = cell.trim_matches(|c| matches!(c, '"' | '%') || Line::is_blank(c));
        !cell.ends_with(',') && cell.replacen(',', ".", 1).parse::<f64>().is_ok()
    };
    let numbers = |separator| {
        lines.iter().flat_map(|line| line.split(separator).take(64)).filter(is_number).count()
    };
    // Any title has spaces, so they count only if the last line has them too.
    let has_spaces = lines.last().is_some_and(|line| line.trim().contains(' '));
    let candidates = SEPARATORS.into_iter().filter(|&separator| separator != ' ' || has_spaces);
    candidates.rev().max_by_key(|&separator| numbers(separator)).unwrap_or(',')
}

/// Each record on the line where it starts, with its cells out of their quotes.
fn unquoted(text: &str, separator: char) -> csv::Result<String> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator as u8)
        .has_headers(false)
        .flexible(true)
        // A stray quote would swallow the rest of the file.
        .quoting(text.matches('"').count().is_multiple_of(2))
        .from_reader(text.as_bytes());
    let (mut lines, mut record, mut done) =
        (String::with_capacity(text.len()), csv::StringRecord::new(), 0);
    while reader.read_record(&mut record)? {
        let source = &text[done..reader.position().byte() as usize];
        let after_blanks = source.trim_start_matches('\n');
        lines += &source[..source.len() - after_blanks.len()];
        // A run of spaces is one separator.
        let cells = record.iter().filter(|cell| separator != ' ' || !cell.is_empty());
        for (column, cell) in cells.enumerate() {
            if column > 0 {
                lines.push(BETWEEN_CELLS);
            }
            lines.extend(cell.chars().map(|c| if c == '\n' { ' ' } else { c }));
        }
        // This is how pandas tells a lost value from an empty line.
        if after_blanks.trim_end() == "\"\"" {
            lines += "\"\"";
        }
        lines.extend(after_blanks.matches('\n'));
        done += source.len();
    }
    Ok(lines)
}
