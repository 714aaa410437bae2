//! What the CPU and a GPU both do.

use std::{any::Any, ops::Range, panic::RefUnwindSafe, sync::Arc};

use crate::{
    combine::plan::Plan,
    error::{Error, Result},
    map::{
        format::Format,
        interface::{Map, SharedMap},
    },
    recipe::{replicates::Replicates, scramble::Scramble},
    runtime::api::{Address, Stream},
    sink::{
        request::Request,
        sum::{NonFinite, Sum},
    },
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

/// A draw that has been checked against a type and a sequence.
pub struct Stages<'a> {
    pub format: Format,
    pub map: SharedMap,
    pub combine: Option<&'a Plan>,
}

/// An integrand that is given as a kernel's source.
#[derive(Clone, Copy)]
pub struct Integrand<'a> {
    pub source: &'a str,
    pub parameters: &'a [f64],
    /// With none, it returns its one value.
    pub outputs: Option<usize>,
}

/// An integrand that has been compiled together with its points.
pub trait Fused: Send + Sync {
    /// The sums at `points`, by replicate and then by output. They are fewer than 2^32, and start
    /// at a whole tile.
    fn sum(&self, points: Range<u64>) -> Result<std::result::Result<Vec<Sum>, NonFinite>>;
}

/// An integer in memory for each of several draws, in words of 32 bits with the lowest first.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Numbers {
    pub address: Address,
    pub words_each: u32,
    pub is_signed: bool,
}

/// Where draws start, which a kernel reads when it runs. One that is out of range gets all bits set.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Starts {
    pub draws: usize,
    pub offsets: Numbers,
    /// In place of the sequence's own.
    pub replicates: Option<Numbers>,
    /// Whether the caller holds the sequence and the draw for as long as it may launch the fill again.
    pub is_held_by_caller: bool,
}

/// One checked draw, by its stages. The words are the sequence's.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub map: &'a dyn Map,
    pub format: Format,
    pub combine: Option<&'a Plan>,
    pub request: &'a Request,
    /// If given, the request is filled for each of these, one after another.
    pub replicates: Option<Replicates<'a>>,
    /// If given, all that is done for each of these, in place of the request's offset.
    pub starts: Option<&'a Starts>,
}

impl Job<'_> {
    /// How many times the request is filled.
    pub fn parts(&self) -> usize {
        self.replicates.map_or(1, |replicates| replicates.count)
            * self.starts.map_or(1, |starts| starts.draws)
    }

    /// None if only the device knows it.
    pub fn known_offset(&self) -> Option<u64> {
        self.starts.is_none().then_some(self.request.offset)
    }

    pub fn is_held_by_caller(&self) -> bool {
        self.starts.is_some_and(|starts| starts.is_held_by_caller)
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
    /// `out` is aligned device memory for the job's values.
    unsafe fn fill_device(&self, _job: Job, _out: Address, _stream: Stream) -> Result<()> {
        Err(needs_gpu())
    }

    /// Compiles an integrand with a draw of these replicates.
    ///
    /// # Safety
    /// The source reads nothing past its parameters, and touches no other memory.
    unsafe fn fuse(&self, _: Integrand, _: &Stages, _: Replicates) -> Result<Box<dyn Fused>> {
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
