//! What a fill kernel is specialised on. Everything else is an argument.

use super::{hardware::Hardware, map_code::MapCode, staged::Staging};
use crate::{
    map::{
        device_map::{Cost, DeviceFunction, DeviceMap, Kinds, Lookup},
        format::Format,
    },
    sink::request::Layout,
};

/// L1 holds a smaller table well enough.
const LEAST_STAGED_BYTES: usize = 4 << 10;
const MOST_STAGED_BYTES: usize = 16 << 10;
/// The pieces that most words need: all but one in 65,536 for f32, and one in 256 for f64.
const STAGED_PIECES_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FillKernel {
    pub layout: Layout,
    pub format: Format,
    pub function: &'static DeviceFunction,
    /// The functions of a list's dimensions. Any other map has none.
    pub listed: Kinds,
    pub owen: bool,
    pub staging: Staging,
    /// Whether it is kernels/sink/short_runs.cu.
    pub has_short_runs: bool,
    /// Whether its bands must leave shared memory for a second block.
    pub is_lean: bool,
}

impl FillKernel {
    /// The kernel of one map for all dimensions.
    pub fn new(layout: Layout, format: Format, map: &DeviceMap, owen: bool) -> Self {
        let (are_pieces, size) = (map.function.cost == Cost::Pieces, format.dtype.size());
        let gains = |lookup: &&Lookup| match layout {
            _ if are_pieces && size == 8 => true,
            _ if size != 4 || lookup.bytes() < LEAST_STAGED_BYTES => false,
            _ if are_pieces => true,
            // Its bands leave too little of L1 to cache a table.
            Layout::PointMajor => true,
            // Without a scramble, a warp's reads fall in few cache lines.
            Layout::DimensionMajor => owen && lookup.bytes() <= MOST_STAGED_BYTES,
        };
        let room = if are_pieces { STAGED_PIECES_BYTES } else { MOST_STAGED_BYTES };
        let staging = map.lookup.filter(gains).map(|lookup| Staging::new(lookup, room));
        let staging = Staging { is_padded: are_pieces && size == 8, ..staging.unwrap_or_default() };
        let (function, listed) = (map.function, Kinds::default());
        Self {
            layout,
            format,
            function,
            listed,
            owen,
            staging,
            has_short_runs: false,
            is_lean: false,
        }
    }

    pub fn fitted(self, hardware: Hardware) -> Self {
        match hardware.is_short_of_shared_memory && self.layout == Layout::PointMajor {
            true => Self { is_lean: true, staging: Staging::default(), ..self },
            false => self,
        }
    }

    /// This kernel for many small parts.
    pub fn in_short_runs(self) -> Self {
        Self { has_short_runs: true, staging: Staging::default(), ..self }
    }

    /// This kernel for a list. Its tables have no one busiest part, so it stages all or nothing.
    pub fn listing(self, listed: Kinds) -> Self {
        let staging = if self.staging.is_whole { self.staging } else { Staging::default() };
        Self { listed, staging, ..self }
    }

    /// Whether its warps need kernels/sink/regroup.h. Smaller values leave no shared memory for that.
    pub fn is_regrouped(&self) -> bool {
        let has_many_maps = self.listed.iter().nth(1).is_some();
        self.layout == Layout::PointMajor && has_many_maps && self.value_bytes() >= 4
    }

    pub fn cost(&self) -> Cost {
        self.listed.iter().map(|function| function.cost).fold(self.function.cost, Cost::max)
    }

    pub fn code(&self) -> MapCode {
        MapCode { function: self.function, listed: self.listed }
    }

    pub fn value_bytes(&self) -> usize {
        self.format.dtype.size()
    }

    /// The leading bytes of a word that the map reads.
    pub fn kept_bytes(&self) -> usize {
        let word_bytes = self.format.word_bits() as usize / 8;
        if self.cost() == Cost::Trivial { self.value_bytes().min(word_bytes) } else { word_bytes }
    }
}
