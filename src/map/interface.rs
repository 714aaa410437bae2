//! What a distribution gives the back ends: a loop for the CPU, and a function for the GPU.

use std::{panic::RefUnwindSafe, sync::Arc};

use super::{
    device_map::{DeviceMap, Kinds, Lookup},
    writer::{Words, Writer},
};
use crate::{element::Dtype, words::window::Window};

/// A map from words to values, checked against a [`Format`](super::format::Format).
pub trait Map: Send + Sync + RefUnwindSafe {
    /// The type that `apply` writes. The back end converts it to the type that was asked for.
    fn output(&self) -> Dtype;

    /// Fills `out` with the values of the first words.
    fn apply(&self, writer: Writer, words: Words, out: &mut [u8]);

    /// Replaces standard normals, of the type that it computes in, by the values at their probabilities.
    /// A discrete map gives false, and is then given the nearest words.
    fn apply_to_normals(&self, _: Writer, _values: &mut [u8]) -> bool {
        false
    }

    fn as_cheap(&self) -> Option<&dyn CheapMap> {
        None
    }

    /// Whether `apply` is fast on the words of whole points, though each dimension has its own map.
    fn suits_whole_points(&self) -> bool {
        false
    }

    /// Its parts, if each dimension has a map of its own.
    fn columns(&self) -> Option<&Columns> {
        None
    }

    fn on_device(&self) -> DeviceMap<'_>;
}

impl dyn Map + '_ {
    /// The map of one dimension.
    pub fn of(&self, dimension: usize) -> &dyn Map {
        self.columns().map_or(self, |list| &*list.maps[dimension])
    }
}

pub type SharedMap = Arc<dyn Map>;

/// A map for each dimension.
pub struct Columns {
    pub maps: Vec<SharedMap>,
    pub kinds: Kinds,
    /// For a GPU, each one's `Column` of kernels/map/list.h.
    pub records: Lookup,
}

/// A map of 32-bit words that is bound by its stores, and so gains from words in registers.
pub trait CheapMap {
    fn apply_to_window(&self, writer: Writer, window: &Window, out: &mut [u8]);
}
