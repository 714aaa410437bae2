//! What the CPU and a GPU both do.

use std::{any::Any, panic::RefUnwindSafe, sync::Arc};

use crate::{
    combine::{joint::Joint, tilt::Tilt},
    error::{Error, Result},
    map::{
        format::Format,
        interface::{Map, SharedMap},
    },
    recipe::{replicates::Replicates, scramble::Scramble},
    runtime::api::{Address, Stream},
    sink::{
        batch::{Batch, Evaluated},
        request::{Layout, Request},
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
#[derive(Clone)]
pub struct Stages {
    pub format: Format,
    /// In a joint's dimensions it is the standard normal.
    pub map: SharedMap,
    pub joints: Vec<Joint>,
}

/// A change of a draw's first normals. A single input there is its quantile at such a normal's probability.
#[derive(Clone, Copy)]
pub struct Tilted<'a> {
    pub tilt: &'a Tilt,
    /// Those inputs' map, whose tables may reach further into the tails than the words do.
    pub map: &'a dyn Map,
}

/// The fused kernel keeps a kilobyte or two for each dimension.
pub const MAX_FUSED_DIMENSIONS: usize = 1 << 16;

/// An integrand that is given as a kernel's source.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Integrand<'a> {
    pub source: &'a str,
    pub parameters: &'a [f64],
    /// With none, it returns its one value.
    pub outputs: Option<usize>,
}

/// The points that are compiled together with an integrand.
pub struct Fusion<'a> {
    pub stages: Stages,
    pub replicates: Replicates<'a>,
    /// So many more follow those.
    pub pilot_replicates: usize,
    /// The first dimensions, which a batch may tilt.
    pub tunable: usize,
    /// Builds what [`Tilted`] has as its map.
    pub far_map: Box<dyn Fn() -> Result<SharedMap> + Send + Sync>,
}

/// Device memory for a batch's rows.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Stored {
    pub coordinates: Address,
    pub layout: Layout,
    /// An f64 for each row.
    pub weights: Address,
    pub stream: Stream,
}

/// A kernel that makes an integral's points. A batch has fewer than 2^32, and starts at a multiple of 256.
#[doc(hidden)]
pub trait Fused: Send + Sync {
    /// For one that has an integrand.
    fn sum(&self, batch: &Batch) -> Result<Evaluated>;

    /// For one that has none: queues the writing of the points and their weights.
    ///
    /// # Safety
    /// The memory has room for the batch, until the stream has written it.
    unsafe fn store(&self, batch: &Batch, out: Stored) -> Result<()>;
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
    pub joints: &'a [Joint],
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
    unsafe fn fuse(&self, _: Option<Integrand>, _: Fusion) -> Result<Box<dyn Fused>> {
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
