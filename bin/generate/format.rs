//! The file formats.

use std::{io::Write, path::Path};

use clap::{Args, ValueEnum};
use quasirand::{Layout, Request};

use crate::{Result, dtype::Value};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FormatName {
    /// A line for each row, with floats that read back exactly
    Csv,
    /// NumPy's format
    Npy,
    /// Bare little-endian values
    Bin,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct FormatOptions {
    /// The file's format [default: from the extension (.csv, .tsv, .txt, .npy or .bin), or csv if there is none]
    #[arg(long)]
    format: Option<FormatName>,
    /// Start CSV with the columns' names: those of --column or --covariance, or else d0, d1, ... or, dim-major, p0, p1, ...
    #[arg(long)]
    header: bool,
    /// CSV's separator: one character, or "tab" [default: a comma, or for .tsv a tab]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter, allow_hyphen_values = true)]
    delimiter: Option<u8>,
}

fn parse_delimiter(text: &str) -> std::result::Result<u8, &'static str> {
    match *text.as_bytes() {
        _ if text == "tab" || text == "\\t" => Ok(b'\t'),
        [byte] if !byte.is_ascii_alphanumeric() && !b"+-.\"\r\n".contains(&byte) => Ok(byte),
        _ => Err(
            "use \"tab\", or one ASCII character that is no part of a number, a quote or a line end",
        ),
    }
}

#[derive(Clone, Copy)]
pub enum Format {
    Csv { delimiter: u8, header: bool },
    Npy,
    Bin,
}

impl FormatOptions {
    pub fn resolve(&self, output: Option<&Path>) -> Result<Format> {
        let extension =
            output.and_then(Path::extension).map(|text| text.to_string_lossy().to_lowercase());
        let name = match (self.format, extension.as_deref()) {
            (Some(name), _) => name,
            (None, None | Some("csv" | "tsv" | "txt")) => FormatName::Csv,
            (None, Some("npy")) => FormatName::Npy,
            (None, Some("bin")) => FormatName::Bin,
            (None, Some(other)) => {
                return Err(format!(
                    "the extension .{other} names no format; add --format csv, npy or bin"
                )
                .into());
            }
        };
        let usual = if extension.as_deref() == Some("tsv") { b'\t' } else { b',' };
        match name {
            FormatName::Csv => {
                Ok(Format::Csv { delimiter: self.delimiter.unwrap_or(usual), header: self.header })
            }
            _ if self.header || self.delimiter.is_some() => {
                Err("--header and --delimiter are for CSV only".into())
            }
            FormatName::Npy => Ok(Format::Npy),
            FormatName::Bin => Ok(Format::Bin),
        }
    }
}

impl Format {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Csv { .. })
    }

    pub fn write_header<T: Value>(
        self,
        array: &Request,
        first_dimension: usize,
        names: &[&str],
        mut write: impl FnMut(&[u8]) -> Result,
    ) -> Result {
        let (is_point_major, dimensions) =
            (array.layout == Layout::PointMajor, array.dimensions.len());
        let [rows, columns] =
            if is_point_major { [array.points, dimensions] } else { [dimensions, array.points] };
        let mut bytes = Vec::new();
        match self {
            Self::Npy => {
                // Version 1.0, with the values aligned to 128 bytes. Every shape fits in that.
                let (kind, size) = (T::KIND, size_of::<T>());
                let fields = format!(
                    "{{'descr': '<{kind}{size}', 'fortran_order': False, 'shape': ({rows}, {columns}), }}"
                );
                bytes.extend(b"\x93NUMPY\x01\x00\x76\x00");
                writeln!(bytes, "{fields:117}")?;
            }
            Self::Csv { delimiter, header: true } => {
                let (letter, first) = if is_point_major {
                    ('d', first_dimension as u64)
                } else {
                    ('p', array.offset)
                };
                for column in 0..columns {
                    match names.get(column).filter(|_| is_point_major) {
                        Some(name) => bytes.extend(text_field(name, delimiter).bytes()),
                        None => write!(bytes, "{letter}{}", first + column as u64)?,
                    }
                    bytes.push(if column + 1 == columns { b'\n' } else { delimiter });
                    if bytes.len() >= 1 << 16 {
                        write(&std::mem::take(&mut bytes))?;
                    }
                }
            }
            _ => {}
        }
        write(&bytes)
    }

    /// Makes a piece ready to write: as `text`, or else in `values` themselves.
    pub fn encode<T: Value>(
        self,
        array: &Request,
        piece: &Request,
        discrete_dimensions: &[bool],
        values: &mut [T],
        text: &mut Vec<u8>,
    ) {
        let Self::Csv { delimiter, .. } = self else {
            if cfg!(target_endian = "big") {
                bytemuck::cast_slice_mut::<_, u8>(values)
                    .chunks_mut(size_of::<T>())
                    .for_each(<[u8]>::reverse);
            }
            return;
        };
        let is_point_major = array.layout == Layout::PointMajor;
        let columns = if is_point_major { array.dimensions.len() } else { piece.points };
        let ends_rows =
            is_point_major || (piece.offset - array.offset) as usize + piece.points == array.points;
        text.clear();
        let discrete = &discrete_dimensions[piece.dimensions.clone()];
        for (row, values) in values.chunks(columns).enumerate() {
            for (column, value) in values.iter().enumerate() {
                match discrete[if is_point_major { column } else { row }] {
                    true => value.write_whole(text),
                    false => value.write_text(text),
                }
                text.push(delimiter);
            }
            if ends_rows {
                text.pop();
                text.push(b'\n');
            }
        }
    }
}

/// A name as a CSV field. A spreadsheet would run one that starts as a formula does, even in
/// quotes, so that gets an apostrophe first.
fn text_field(name: &str, delimiter: u8) -> String {
    let is_formula =
        name.starts_with(['\t', '\r']) || name.trim_start().starts_with(['=', '+', '-', '@']);
    let text = if is_formula { format!("'{name}") } else { name.into() };
    // A spreadsheet may split at any usual separator, whichever the file has.
    let needs_quotes = text.contains([char::from(delimiter), ',', ';', '\t', '"', '\r', '\n']);
    if needs_quotes || text.trim() != text {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
