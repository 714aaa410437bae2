//! A map's parameters and tables in a GPU's memory.

use std::sync::Arc;

use super::{arguments::MapSource, card::Card, staged::Staging};
use crate::{
    error::Result,
    map::{
        device_map::DeviceMap,
        interface::{Columns, Map},
    },
    runtime::memory::Allocation,
};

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
