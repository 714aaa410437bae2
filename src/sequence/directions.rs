use std::{borrow::Cow, fmt, fs::File, io::Read, path::Path, str::FromStr, sync::Arc};

use super::joe_kuo::{self, RECORD_BYTES};
use crate::{Error, ErrorKind, Result};

static BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sobol32.bin"));

/// More than the longest rows of the largest table need.
const MAX_BYTES: usize = 64 << 20;

/// A table of direction numbers. The default is Joe and Kuo's `new-joe-kuo-6.21201`.
///
/// Your own table is text in their format: rows of `d s a m_1 .. m_s` from `d = 2` on, since the
/// first dimension needs none. It may define up to 100,000 dimensions in up to 64 MiB.
///
/// ```
/// use quasirand::{DirectionNumbers, Sobol};
/// let table: DirectionNumbers = "d s a m_i\n2 1 0 1\n3 2 1 1 1".parse()?;
/// let sobol = Sobol::builder(3).direction_numbers(&table).build()?;
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone)]
pub struct DirectionNumbers {
    records: Arc<Cow<'static, [u8]>>,
}

impl DirectionNumbers {
    /// Reads a table from a UTF-8 file. An error gives the line of a wrong row.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let in_file = |kind, cause: &dyn fmt::Display| {
            Error::new(kind, format!("direction numbers in {}: {cause}", path.display()))
        };
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| in_file(ErrorKind::Io, &cause))?;
        let table = match str::from_utf8(&bytes) {
            _ if bytes.len() > MAX_BYTES => Err(too_large()),
            Ok(text) => text.parse(),
            Err(cause) => Err(Error::invalid(format!("{cause}; save the file as UTF-8 text"))),
        };
        table.map_err(|cause| in_file(cause.kind(), &cause))
    }

    /// How many dimensions the table defines.
    pub fn dimensions(&self) -> usize {
        self.records.len() / RECORD_BYTES
    }

    pub(super) fn is_built_in(&self) -> bool {
        matches!(*self.records, Cow::Borrowed(_))
    }

    pub(super) fn expand(&self, dimension: usize, vectors: &mut [u64]) {
        joe_kuo::expand(&self.records.as_chunks().0[dimension], vectors);
    }
}

fn too_large() -> Error {
    Error::invalid(format!("a table may take at most {} MiB", MAX_BYTES >> 20))
}

impl Default for DirectionNumbers {
    fn default() -> Self {
        Self { records: Arc::new(Cow::Borrowed(BUILT_IN)) }
    }
}

impl FromStr for DirectionNumbers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(too_large());
        }
        let records = joe_kuo::parse(text).map_err(Error::invalid)?;
        Ok(Self { records: Arc::new(Cow::Owned(records)) })
    }
}

impl fmt::Debug for DirectionNumbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DirectionNumbers").field("dimensions", &self.dimensions()).finish()
    }
}
