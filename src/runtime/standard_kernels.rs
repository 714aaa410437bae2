//! The kernels of the standard draws as PTX, which NVIDIA's driver compiles with no toolkit.
//!
//! `tools/make-ptx` writes the file. It has two Zstandard frames: a line for each kernel with the
//! fingerprint of its source, and then the kernels in that order, each ending in NUL.

use std::io::{BufRead, BufReader};

use ruzstd::decoding::StreamingDecoder;

use super::source::Source;

#[cfg(any(target_os = "linux", windows))]
const FILE: &[u8] = include_bytes!("standard_kernels.zst");
#[cfg(not(any(target_os = "linux", windows)))]
const FILE: &[u8] = &[];

/// The PTX of this source, with its NUL, if it is a standard kernel.
pub fn find(source: &Source) -> Option<Vec<u8>> {
    let mut file = FILE;
    let key = key(source);
    let index = keys(&mut file)?.iter().position(|known| *known == key)?;
    let mut ptx = BufReader::new(StreamingDecoder::new(file).ok()?).split(0).nth(index)?.ok()?;
    ptx.push(0);
    Some(ptx)
}

pub fn key(source: &Source) -> String {
    format!("{:016x}", source.fingerprint())
}

/// Reads the first frame.
fn keys(file: &mut &[u8]) -> Option<Vec<String>> {
    BufReader::new(StreamingDecoder::new(file).ok()?).lines().map(Result::ok).collect()
}

#[cfg(all(test, any(target_os = "linux", windows)))]
pub fn all_keys() -> Vec<String> {
    keys(&mut { FILE }).unwrap_or_default()
}
