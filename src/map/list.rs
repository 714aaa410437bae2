//! A map for each dimension. kernels/map/list.h has the GPU's side.

use std::{collections::HashMap, sync::OnceLock};

use bytemuck::{Pod, Zeroable};

use super::{
    convert::apply_as,
    device_map::{Cost, DeviceFunction, DeviceMap, Kinds, Lookup},
    interface::{Columns, Map, SharedMap},
    writer::{Words, Writer},
};
use crate::element::Dtype;

/// Tables start on a multiple of this, which is the largest entry that a kernel reads at once.
const ALIGNMENT_WORDS: usize = 2;

/// Every kernel with a map has the struct's source. Its arguments and its cost are those of the kinds.
static FUNCTION: DeviceFunction = DeviceFunction { name: "List", source: "", cost: Cost::Trivial };

/// Mirrors `Column` in kernels/map/list.h.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    pub parameters: [u64; 4],
    pub kind: u32,
    pub first_byte: u32,
}

pub struct List {
    dtype: Dtype,
    columns: Columns,
    /// For each different table, in the order of the records' offsets, a dimension that has it.
    tables: Vec<usize>,
    /// All of them end to end, made when a GPU first asks.
    joined: OnceLock<Lookup>,
}

impl List {
    /// The maps were checked against `dtype`, and their tables take less than 4 GiB.
    pub fn new(maps: Vec<SharedMap>, dtype: Dtype) -> Self {
        let on_device: Vec<DeviceMap> = maps.iter().map(|map| map.on_device()).collect();
        let kinds = Kinds::new(on_device.iter().map(|map| map.function));
        let (mut tables, mut first_bytes, mut words) = (Vec::new(), HashMap::new(), 0);
        let mut place = |dimension: usize, table: &Lookup| {
            *first_bytes.entry(std::ptr::from_ref(table)).or_insert_with(|| {
                let first_byte = (words * size_of::<u64>()) as u32;
                words += table.words.len().next_multiple_of(ALIGNMENT_WORDS);
                tables.push(dimension);
                first_byte
            })
        };
        let record = |(dimension, map): (usize, DeviceMap)| Record {
            parameters: map.parameters,
            kind: kinds.iter().take_while(|&kind| kind != map.function).count() as u32,
            first_byte: map.lookup.map_or(0, |table| place(dimension, table)),
        };
        let records: Vec<Record> = on_device.into_iter().enumerate().map(record).collect();
        let records = Lookup::new(bytemuck::pod_collect_to_vec(&records), 0);
        Self { dtype, columns: Columns { maps, kinds, records }, tables, joined: OnceLock::new() }
    }

    fn tables(&self) -> impl Iterator<Item = &Lookup> {
        self.tables.iter().filter_map(|&dimension| self.columns.maps[dimension].on_device().lookup)
    }

    fn joined_tables(&self) -> Lookup {
        let mut words = Vec::new();
        for table in self.tables() {
            words.extend_from_slice(&table.words);
            words.resize(words.len().next_multiple_of(ALIGNMENT_WORDS), 0);
        }
        Lookup::new(words, 0)
    }
}

impl Map for List {
    fn output(&self) -> Dtype {
        self.dtype
    }

    /// The words are of whole points. It takes them one by one, which suits only a few.
    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]) {
        let writer = Writer { is_streaming: false, ..writer };
        let values = out.chunks_exact_mut(self.dtype.size()).zip(self.columns.maps.iter().cycle());
        for (index, (out, map)) in values.enumerate() {
            apply_as(&**map, self.dtype, writer, words.part(index, 1), out);
        }
    }

    fn columns(&self) -> Option<&Columns> {
        Some(&self.columns)
    }

    fn on_device(&self) -> DeviceMap<'_> {
        // A forked child could find this locked, but it could not use its parent's GPU either.
        let lookup = match self.tables.len() {
            0 | 1 => self.tables().next(),
            _ => Some(self.joined.get_or_init(|| self.joined_tables())),
        };
        DeviceMap { function: &FUNCTION, parameters: [0; 4], lookup }
    }
}
