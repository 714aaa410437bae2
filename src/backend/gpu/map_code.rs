//! The source of a map on a GPU.

use std::collections::BTreeSet;

use crate::map::{
    device_map::{DeviceFunction, Kinds, kernel_file},
    interface::Map,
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
