//! Builds the map of a list, within a limit on its tables.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::marginal::{Form, Marginal};
use crate::{
    cache::{self, Key, cached},
    error::{Error, Result},
    interrupt,
    map::{format::Format, interface::SharedMap, list::List},
};

/// The most that the tables of one list may take.
const MAX_TABLE_BYTES: usize = 256 << 20;
/// About what a dimension takes without its table.
pub const ENTRY_BYTES: usize = 256;

/// A distribution for each dimension.
pub struct Each {
    pub entries: Vec<Marginal>,
    /// Of each one's form, and of them all.
    keys: Vec<Key>,
    pub key: Key,
}

impl Each {
    pub fn new(entries: Vec<Marginal>) -> Self {
        let keys = Vec::from_iter(entries.iter().map(|entry| entry.form.key()));
        Self { key: cache::key(&keys), entries, keys }
    }

    pub fn map(&self, format: Format) -> Result<SharedMap> {
        if self.entries.iter().any(|entry| matches!(entry.form, Form::Custom(_))) {
            return Ok(self.build(format)?.0);
        }
        cached((self.key, format), || self.build(format))
    }

    /// The map, and its bytes.
    pub fn build(&self, format: Format) -> Result<(SharedMap, usize)> {
        let mut seen = HashSet::new();
        let distinct = self.entries.iter().zip(&self.keys).enumerate();
        let distinct = Vec::from_iter(distinct.filter(|(_, (_, key))| seen.insert(**key)));
        // Most lists that are too large are refused here, before any table is built.
        let mut least_bytes = 0;
        for &(dimension, (entry, _)) in &distinct {
            least_bytes += entry.law.least_table_bytes(format);
            check_room(dimension, least_bytes)?;
        }

        let (mut maps, mut tables, mut bytes) = (HashMap::new(), HashSet::new(), 0);
        for (dimension, (entry, key)) in distinct {
            interrupt::check()?;
            let map = entry.map(format).map_err(|error| in_dimension(dimension, error))?;
            if let Some(table) = map.on_device().lookup
                && tables.insert(std::ptr::from_ref(table))
            {
                bytes += table.bytes();
                check_room(dimension, bytes)?;
            }
            maps.insert(key, map);
        }
        if maps.len() == 1 {
            return Ok((maps[&self.keys[0]].clone(), bytes));
        }
        let maps = self.keys.iter().map(|key| maps[key].clone()).collect();
        Ok((Arc::new(List::new(maps, format.dtype)), bytes + ENTRY_BYTES * self.keys.len()))
    }
}

fn check_room(dimension: usize, bytes: usize) -> Result<()> {
    if bytes <= MAX_TABLE_BYTES {
        return Ok(());
    }
    let cause = format!(
        "the tables of the distributions so far pass the limit of {} MiB; use fewer different \
         ones, or draw the dimensions in parts",
        MAX_TABLE_BYTES >> 20
    );
    Err(in_dimension(dimension, Error::invalid(cause)))
}

pub fn in_dimension(dimension: usize, error: Error) -> Error {
    error.about(format_args!("dimension {dimension}"))
}
