//! A map as a GPU takes it. kernels/map/map.h has the other side.

use std::{
    collections::BTreeMap,
    fmt,
    hash::{Hash, Hasher},
};

use crate::memo::Memo;

/// The text of a file in kernels/.
macro_rules! kernel_file {
    ($path:expr) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $path))
    };
}
pub(crate) use kernel_file;

pub struct DeviceMap<'a> {
    pub function: &'static DeviceFunction,
    /// These reach the kernel as arguments, so new ones need no compilation.
    pub parameters: [u64; 4],
    pub lookup: Option<&'a Lookup>,
}

/// A struct with a `map` function, which a kernel is specialised on.
pub struct DeviceFunction {
    /// The struct's name, which no other has.
    pub name: &'static str,
    pub source: &'static str,
    pub cost: Cost,
}

/// The work for each value, which decides the size of a kernel's tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// A shift and a conversion. It reads no more bytes of a word than a value has.
    Trivial,
    /// A table read and a comparison.
    Lookup,
    /// A table read and a polynomial.
    Polynomial,
    /// That, and an exponential.
    Exponential,
    /// A read of a whole polynomial, from a table whose busiest part is best in shared memory.
    Pieces,
}

/// The different functions of a list of maps, in the order of their names.
#[derive(Clone, Copy, Default, Eq)]
pub struct Kinds([Option<&'static DeviceFunction>; Self::ROOM]);

impl Kinds {
    /// More than there are device functions.
    const ROOM: usize = 16;

    pub fn new(functions: impl Iterator<Item = &'static DeviceFunction>) -> Self {
        let by_name = BTreeMap::from_iter(functions.map(|function| (function.name, function)));
        assert!(by_name.len() <= Self::ROOM, "a new device function needs more room");
        let mut functions = by_name.into_values();
        Self(std::array::from_fn(|_| functions.next()))
    }

    pub fn iter(self) -> impl Iterator<Item = &'static DeviceFunction> {
        self.0.into_iter().map_while(|function| function)
    }
}

// Every launch compares these, and most have none. The derived code would visit all the empty room.
impl PartialEq for Kinds {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map_while(Option::as_ref).eq(other.0.iter().map_while(Option::as_ref))
    }
}

impl Hash for Kinds {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.iter().for_each(|function| function.hash(state));
    }
}

/// A table that a device function reads.
pub struct Lookup {
    pub words: Vec<u64>,
    /// The offset of the byte that is read most. Kernels keep those around it closest at hand.
    pub busiest_byte: usize,
    /// Its copy on each GPU.
    pub copies: Memo,
}

impl Lookup {
    pub fn new(words: Vec<u64>, busiest_byte: usize) -> Self {
        Self { words, busiest_byte, copies: Memo::default() }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }
}

impl PartialEq for DeviceFunction {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.name == other.name
    }
}

impl Eq for DeviceFunction {}

impl Hash for DeviceFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for DeviceFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
