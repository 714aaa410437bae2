//! A table on a GPU, as kernels take it.

use super::table::Table;
use crate::runtime::api::Address;

/// A sequence as your own kernel takes it: pass it by value for a `quasirand_view` argument.
///
/// It is valid while the [`Generator`](crate::Generator) that gave it, or a clone, lives.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DeviceView {
    pub(crate) table: Address,
    pub(crate) nodes: Address,
    pub(crate) dimensions: u32,
    pub(crate) bits: u32,
    pub(crate) owen: u32,
    /// The header calls it `reserved`.
    pub(crate) version: u32,
}

/// Mirrors `QUASIRAND_VIEW_VERSION` in kernels/quasirand/view.h, which says what may change.
const VIEW_VERSION: u32 = 1;

impl DeviceView {
    /// `rows` is the address of the table's rows, and `nodes` that of the normal quantile's.
    pub(crate) fn new(table: &Table, rows: Address, nodes: Address) -> Self {
        Self {
            table: rows,
            nodes,
            dimensions: table.dimensions as u32,
            bits: table.width.bits(),
            owen: table.owen.into(),
            version: VIEW_VERSION,
        }
    }
}
