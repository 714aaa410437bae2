//! Tables of direction numbers: the built-in one, and users' own in the published formats.

mod definition;
mod dnet;
mod format;
mod hashed;
mod joe_kuo;
mod number;
mod record;
mod rows;
mod sobol;

use std::{fmt, path::Path, str::FromStr, sync::Arc};

use crate::{
    error::{Error, Result},
    sheet::Sheet,
};
use definition::Definition;
pub(crate) use hashed::{MAX_DIMENSIONS, expand as hashed_vectors};
use record::Record;

/// A table of direction numbers. The default is Joe and Kuo's `new-joe-kuo-6.21201`, and after its 21,201
/// dimensions it has hashed ones, up to 2^20 in all.
///
/// Your own table is text in one of three formats, with up to 100,000 dimensions in up to 64 MiB:
///
/// - Joe and Kuo's: rows of `d s a m_1 .. m_s` from `d = 2` on, since the first dimension needs none.
/// - `sobol`, from LDData or LatNet Builder: rows of `m_1 .. m_s` for Joe and Kuo's polynomials.
/// - `dnet`, from the same: generating matrices of `k` columns. The sequence ends after 2^k points.
///
/// ```
/// use quasirand::{DirectionNumbers, Sobol};
/// let table: DirectionNumbers = "d s a m_i\n2 1 0 1\n3 2 1 1 1".parse()?;
/// let sobol = Sobol::builder(3).direction_numbers(&table).build()?;
/// # Ok::<(), quasirand::Error>(())
/// ```
#[derive(Clone)]
pub struct DirectionNumbers {
    definition: Arc<Definition>,
}

#[inline]
fn built_in() -> &'static [Record] {
    static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sobol32.bin"));
    BYTES.as_chunks().0
}

/// The little-endian Sobol32 vectors of one of Joe and Kuo's dimensions, with which its record ends.
#[inline]
pub fn built_in_vectors(dimension: usize) -> Option<&'static [[u8; 4]; 32]> {
    built_in().get(dimension)?.as_chunks().0.last_chunk()
}

impl DirectionNumbers {
    /// Reads a table from a text file. An error gives the line of a wrong row.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let table = Sheet::open(path).and_then(|sheet| Self::from_sheet(&sheet, false));
        table.map_err(|cause| cause.about(format_args!("direction numbers in {}", path.display())))
    }

    /// `was_stored` says that the sheet comes from a pickle.
    #[doc(hidden)]
    pub fn from_sheet(sheet: &Sheet, was_stored: bool) -> Result<Self> {
        let definition = format::parse(sheet, was_stored).map_err(Error::invalid)?;
        Ok(Self { definition: Arc::new(definition) })
    }

    /// How many dimensions the table defines.
    pub fn dimensions(&self) -> usize {
        match &*self.definition {
            Definition::BuiltIn => MAX_DIMENSIONS,
            Definition::Sobol(records) => records.len(),
            Definition::Net(net) => net.vectors.len() / net.columns,
        }
    }

    pub(crate) fn is_built_in(&self) -> bool {
        matches!(*self.definition, Definition::BuiltIn)
    }

    /// The table defines 2^this points, if the words are wide enough.
    pub(crate) fn log_points(&self) -> u32 {
        match &*self.definition {
            Definition::BuiltIn | Definition::Sobol(_) => 64,
            Definition::Net(net) => net.columns as u32,
        }
    }

    /// Fills 32 or 64 zeroed `vectors`. Those past a net's last column stay 0.
    pub(crate) fn expand(&self, dimension: usize, vectors: &mut [u64]) {
        match &*self.definition {
            Definition::BuiltIn => match built_in().get(dimension) {
                Some(record) => record::expand(record, vectors),
                None => hashed::expand(dimension, vectors),
            },
            Definition::Sobol(records) => record::expand(&records[dimension], vectors),
            Definition::Net(net) => {
                let matrix = &net.vectors[dimension * net.columns..][..net.columns];
                vectors.iter_mut().zip(matrix).for_each(|(vector, &column)| *vector = column);
            }
        }
    }
}

impl Default for DirectionNumbers {
    fn default() -> Self {
        Self { definition: Arc::new(Definition::BuiltIn) }
    }
}

impl FromStr for DirectionNumbers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_sheet(&Sheet::new(text.as_bytes())?, false)
    }
}

impl fmt::Debug for DirectionNumbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DirectionNumbers").field("dimensions", &self.dimensions()).finish()
    }
}
