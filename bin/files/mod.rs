//! The files of numbers that the program reads. A line is never skipped if it could be a lost value.

mod cell;
pub mod covariance;
mod grid;
pub mod times;

use std::{fmt::Display, path::Path};

use quasirand::Sheet;

/// What is wrong with a file.
type Result<T> = std::result::Result<T, String>;

fn read<T>(path: &Path, parse: impl FnOnce(&Sheet) -> Result<T>) -> crate::Result<T> {
    let read = Sheet::open(path).map_err(|cause| cause.to_string()).and_then(|sheet| parse(&sheet));
    Ok(read.map_err(|cause| in_file(path, cause))?)
}

/// A message that starts with the file that it is about.
pub fn in_file(path: &Path, message: impl Display) -> String {
    format!("{}: {message}", path.display())
}
