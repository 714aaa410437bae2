//! A map on a GPU: its code, and its parameters and tables in that one's memory.

use std::{collections::BTreeSet, sync::Arc};

use super::{arguments::MapSource, card::Card, staged::Staging};
use crate::{
    error::Result,
    map::{
        device_map::{DeviceFunction, DeviceMap, Kinds, kernel_file},
        interface::{Columns, Map},
    },
    runtime::memory::Allocation,
};

/// What a kernel is specialised on, of a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MapCode {
    pub function: &'static DeviceFunction,
    /// The functions of a list's dimensions. Any other map has none.
    pub listed: Kinds,
}

impl MapCode {
    pub fn of(map: &dyn Map) -> Self {
        Self {
            function: map.on_device().function,
            listed: map.columns().map(|list| list.kinds).unwrap_or_default(),
        }
    }

    pub fn is_list(&self) -> bool {
        self.listed != Kinds::default()
    }

    pub fn functions(self) -> impl Iterator<Item = &'static DeviceFunction> {
        self.listed.iter().chain([self.function])
    }

    /// The struct that maps, as C++ names it.
    pub fn name(&self) -> String {
        let listed = Vec::from_iter(self.listed.iter().map(|kind| kind.name)).join(", ");
        if self.is_list() {
            format!("{}<{listed}>", self.function.name)
        } else {
            self.function.name.into()
        }
    }

    /// The files of these maps, each once, after those that they include.
    pub fn files(maps: impl IntoIterator<Item = Self>) -> Vec<&'static str> {
        let shared = [
            kernel_file!("map/map.h"),
            kernel_file!("map/tail.h"),
            kernel_file!("map/value.h"),
            kernel_file!("map/list.h"),
            kernel_file!("map/of_normal.h"),
        ];
        let own =
            BTreeSet::from_iter(maps.into_iter().flat_map(Self::functions).map(|kind| kind.source));
        shared.into_iter().chain(own).collect()
    }
}

#[derive(Clone, Default)]
pub struct UploadedMap {
    pub source: MapSource,
    /// The memory behind its addresses, which each launch must hold.
    pub memory: [Option<Arc<Allocation>>; 2],
}

impl UploadedMap {
    /// For a kernel that reads its table where it lies. With no map it is empty.
    pub fn unstaged(card: &Card, map: Option<&dyn Map>) -> Result<Self> {
        map.map_or(Ok(Self::default()), |map| {
            Self::new(card, &map.on_device(), map.columns(), Staging::default())
        })
    }

    #[inline]
    pub fn new(
        card: &Card,
        map: &DeviceMap,
        list: Option<&Columns>,
        staging: Staging,
    ) -> Result<Self> {
        let table = map.lookup.map(|lookup| card.upload_lookup(lookup)).transpose()?;
        let records = list.map(|list| card.upload_lookup(&list.records)).transpose()?;
        let lookup = map.lookup.zip(table.as_ref());
        let source = MapSource {
            parameters: map.parameters,
            lookup: lookup
                .map(|(lookup, copy)| staging.source(lookup, copy.address()))
                .unwrap_or_default(),
            columns: records.as_ref().map_or(0, |records| records.address()),
        };
        Ok(Self { source, memory: [table, records] })
    }
}
