//! What the CPU and a GPU both do.

use std::{any::Any, panic::RefUnwindSafe, sync::Arc};

use crate::{
    combine::plan::Plan,
    error::{Error, Result},
    map::{format::Format, interface::Map},
    recipe::{replicates::Replicates, scramble::Scramble},
    runtime::api::{Address, Handle},
    sink::request::Request,
    words::{table::Table, view::DeviceView},
};

/// A device.
pub trait Backend: Any + Send + Sync + RefUnwindSafe {
    /// The name that parses back.
    fn name(&self) -> String;

    /// The hardware in words.
    fn describe(&self) -> Result<String>;

    fn synchronize(&self) -> Result<()>;

    fn load(self: Arc<Self>, table: &Arc<Table>) -> Result<Box<dyn LoadedTable>>;
}

/// One checked draw, by its stages. The words are the sequence's.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub map: &'a dyn Map,
    pub format: Format,
    pub combine: Option<&'a Arc<Plan>>,
    pub request: &'a Request,
    /// If given, the request is filled for each of these, one after another.
    pub replicates: Option<Replicates<'a>>,
}

impl Job<'_> {
    /// How many times the request is filled.
    pub fn replicate_count(&self) -> usize {
        self.replicates.map_or(1, |replicates| replicates.count)
    }

    /// The scramble of its replicates, if it has any.
    pub fn replicated_scramble(&self) -> Option<Scramble> {
        self.replicates.map(|replicates| replicates.recipe.scramble)
    }
}

/// A sequence on a device. The fills take a request of at least one point.
pub trait LoadedTable: Send + Sync + RefUnwindSafe {
    /// Compiles and uploads what a fill of this job would.
    fn prepare(&self, job: Job) -> Result<()>;

    /// `out` is aligned, and holds exactly the job's values.
    fn fill_host(&self, job: Job, out: &mut [u8]) -> Result<()>;

    /// Queues a fill.
    ///
    /// # Safety
    /// `out` is aligned device memory for the job's values, and `stream` is of this device.
    unsafe fn fill_device(&self, _job: Job, _out: Address, _stream: Handle) -> Result<()> {
        Err(needs_gpu())
    }

    /// The view, for the user's own kernels.
    fn lend_view(&self) -> Result<DeviceView> {
        Err(needs_gpu())
    }
}

pub fn needs_gpu() -> Error {
    Error::invalid("this needs a GPU, but the device is the CPU")
}
