//! What the library keeps in one GPU context, for as long as that lives.

use std::{
    ffi::{c_int, c_void},
    ops::Deref,
    sync::{Arc, Mutex},
};

use super::{
    api::{Address, EVENT_DISABLE_TIMING, EVENT_RECORD_EXTERNAL, Handle, Stream},
    context::Context,
    driver::Driver,
    in_flight::InFlight,
    memory::{Allocation, Heap},
    modules::Modules,
    platform::ContextId,
    source::Source,
    vendor::Vendor,
};
use crate::{
    error::{Error, ErrorKind, Result},
    lock::lock,
};

/// Results reach the host through a device buffer of this size.
pub const STAGING_BYTES: usize = 32 << 20;

pub struct Session {
    context: Arc<Context>,
    heap: Arc<Heap>,
    in_flight: InFlight,
    modules: Modules,
    staging: Mutex<Option<Arc<Allocation>>>,
}

impl Deref for Session {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

/// The blocks that a kernel wants on two axes, which may be more than one launch can have.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub blocks: [u64; 2],
    pub threads: u32,
    /// The shared memory of a block, beyond what the kernel declares.
    pub shared_bytes: u32,
}

pub struct Launch<'a> {
    pub function: Handle,
    pub grid: Grid,
    pub stream: Stream,
    /// The memory of ours that the kernel reads.
    pub tables: &'a [&'a Arc<Allocation>],
    /// Whether the caller holds that for as long as it may launch the kernel again, in a graph too.
    pub is_held_by_caller: bool,
}

impl Session {
    /// The context that the vendor's runtime uses for a device.
    pub fn primary_context(vendor: Vendor, device: usize) -> Result<ContextId> {
        let driver = Driver::get(vendor)?;
        if device >= driver.devices {
            let last = driver.devices - 1;
            let message = format!("there is no {vendor}:{device}; the last is {vendor}:{last}");
            return Err(Error::unavailable(message));
        }
        let context = driver.platform.primary_context(device as c_int);
        context.map_err(|status| driver.error(status, "create a context"))
    }

    pub fn open(driver: &'static Driver, id: ContextId) -> Result<Self> {
        let context = Arc::new(Context::open(driver, id)?);
        Ok(Self {
            heap: Arc::new(Heap::new(&context)),
            in_flight: InFlight::new(&context),
            modules: Modules::default(),
            staging: Mutex::default(),
            context,
        })
    }

    /// The kernel's entry point. If it reads headers, it is compiled every time.
    pub fn build(&self, source: &Source) -> Result<Handle> {
        let build = if source.reads_headers() { Modules::build_uncached } else { Modules::build };
        build(&self.modules, self, source)
    }

    /// Lets a kernel's launches ask for so much shared memory.
    pub fn allow_shared_bytes(&self, function: Handle, bytes: usize) -> Result<()> {
        let _current = self.enter()?.relaxed()?;
        let allow = |_: &_| self.driver.platform.allow_shared_bytes(function, bytes as c_int);
        self.driver.call("give a kernel its shared memory", allow)
    }

    /// The compiler's name, once it has built a kernel that the card could load.
    pub fn try_compiler(&self) -> Result<String> {
        const PROBE: &str = r#"extern "C" __global__ void run(int* out) { *out = 1; }"#;
        let compiler = self.modules.compiler(self)?;
        self.build(&Source::new(vec![PROBE.into()])).map(|_| compiler.describe())
    }

    /// Whether the driver can run this kernel with no compiler.
    pub fn has_standard_kernel(&self, source: &Source) -> bool {
        self.driver.vendor == Vendor::Cuda && self.build(source).is_ok()
    }

    pub fn allocate(&self, bytes: usize) -> Result<Arc<Allocation>> {
        let _current = self.enter()?.relaxed()?;
        self.in_flight.release_finished()?;
        match self.heap.allocate(bytes) {
            // Memory that was dropped may be all that is lacking.
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.in_flight.wait_for_dropped()?;
                self.heap.free_spares();
                self.heap.free_after_wait(self.heap.take_quarantine());
                self.heap.allocate(bytes)
            }
            allocated => allocated,
        }
    }

    /// A copy of `bytes` that work on any stream may read at once.
    pub fn upload(&self, bytes: &[u8]) -> Result<Arc<Allocation>> {
        let _current = self.enter()?.relaxed()?;
        let copy = self.allocate(bytes.len())?;
        if !bytes.is_empty() {
            // SAFETY: both sides hold this many bytes, and the wait ends the copy within the borrow.
            let queued = self.driver.call("copy to the GPU", |api| unsafe {
                (api.copy_to_device)(copy.address(), bytes.as_ptr(), bytes.len(), self.stream)
            });
            queued.and(self.wait_for(self.stream))?;
        }
        Ok(copy)
    }

    /// Copies to the host after the work on the session's own stream, and waits for it. The
    /// context is current, in the relaxed capture mode.
    ///
    /// # Safety
    /// `source` holds `out.len()` bytes.
    pub unsafe fn download(&self, source: Address, out: &mut [u8]) -> Result<()> {
        // SAFETY: both sides hold this many bytes, and the wait ends the copy within the borrow.
        let queued = self.driver.call("copy from the GPU", |api| unsafe {
            (api.copy_to_host)(out.as_mut_ptr(), source, out.len(), self.stream)
        });
        queued.and(self.wait_for(self.stream))
    }

    /// Lends `STAGING_BYTES` of memory, for work on the session's own stream. The context is
    /// current meanwhile, in the relaxed capture mode.
    pub fn with_staging<R>(&self, work: impl FnOnce(Address) -> Result<R>) -> Result<R> {
        let _current = self.enter()?.relaxed()?;
        let mut staging = lock(&self.staging);
        let address = match &*staging {
            Some(staging) => staging.address(),
            None => staging.insert(self.allocate(STAGING_BYTES)?).address(),
        };
        work(address)
    }

    /// Queues a kernel, and keeps its tables until it has run. The context is current.
    ///
    /// A first axis that is too long takes several launches, so `job` makes each one's argument from
    /// the number of its first block. The third axis takes what the second cannot.
    ///
    /// # Safety
    /// `job` gives the kernel's one argument, and all else that it points to outlives the run.
    pub unsafe fn launch<J>(&self, launch: &Launch, job: impl Fn(u64) -> J) -> Result<()> {
        let Launch {
            function,
            grid: Grid { blocks: [first, second], threads, shared_bytes },
            stream,
            tables,
            is_held_by_caller,
        } = *launch;
        let is_capturing = !is_held_by_caller && self.is_capturing(stream)?;
        let z = second.div_ceil(self.limits.grid[1].into());
        let (y, z) = (second.div_ceil(z) as u32, z as u32);
        // HIP counts an axis's threads in 32 bits.
        let most = self.limits.grid[0].min(u32::MAX / threads);
        let queued = (0..first).step_by(most as usize).try_for_each(|first_block| {
            let (x, mut job) = ((first - first_block).min(most.into()) as u32, job(first_block));
            let mut arguments = [(&raw mut job).cast::<c_void>()];
            let (arguments, extra) = (arguments.as_mut_ptr(), std::ptr::null_mut());
            // SAFETY: the caller vouches for the job, which the driver copies before it returns.
            self.driver.call("launch a kernel", |api| unsafe {
                (api.launch)(
                    function,
                    x,
                    y,
                    z,
                    threads,
                    1,
                    1,
                    shared_bytes,
                    stream,
                    arguments,
                    extra,
                )
            })
        });
        if is_held_by_caller {
            // The last launch may outlast the caller's hold.
            tables.iter().for_each(|table| _ = table.lend());
            return queued;
        }
        if is_capturing {
            tables.iter().for_each(|table| table.keep_for_graph());
            return queued;
        }
        queued.and(self.in_flight.hold_tables(stream, tables))
    }

    /// Adds an event to the graph that `stream` records, which each launch of the graph records anew. An
    /// older HIP runtime has none such. The context is current.
    pub fn capture_event(&self, stream: Stream) -> Result<Option<Handle>> {
        let Some(record) = self.driver.api.event_record_with_flags else { return Ok(None) };
        let mut event = 0;
        // SAFETY: the pointer outlives the call, and the stream's maker vouched for it.
        unsafe {
            self.driver.call("create an event", |api| {
                (api.event_create)(&mut event, EVENT_DISABLE_TIMING)
            })?;
            self.driver
                .call("capture an event", |_| record(event, stream, EVENT_RECORD_EXTERNAL))?;
        }
        Ok(Some(event))
    }

    /// Waits until the launches of its graph have reached that event. The context is current.
    pub fn wait_for_replays(&self, event: Option<Handle>) -> Result<()> {
        let Some(event) = event else { return self.wait_for_all() };
        // SAFETY: the event is ours, and is never destroyed.
        self.driver.call("finish a graph's draw", |api| unsafe { (api.event_synchronize)(event) })
    }

    /// Keeps `buffer` until the fill just queued on `stream` has written it.
    pub fn hold_output(&self, stream: Stream, buffer: &Arc<Allocation>) -> Result<()> {
        let _current = self.enter()?;
        if self.is_capturing(stream)? {
            // The caller launches the graph, whenever it likes.
            buffer.lend();
            return Ok(());
        }
        self.in_flight.hold(stream, vec![buffer.clone()])
    }

    /// Waits for our fills of `buffer` or, if its address was lent, for the whole context.
    pub fn wait_for_writers(&self, buffer: &Arc<Allocation>) -> Result<()> {
        let _current = self.enter()?.relaxed()?;
        if buffer.is_lent() { self.wait_for_all() } else { self.in_flight.wait_for(buffer) }
    }

    /// Frees the memory that only finished launches hold.
    pub fn release_finished(&self) -> Result<()> {
        self.in_flight.release_finished()
    }

    /// Waits for everyone's work, so only a user's own request may lead here.
    pub fn wait_for_all(&self) -> Result<()> {
        let _current = self.enter()?.relaxed()?;
        // SAFETY: it takes no arguments.
        self.driver.call("finish the GPU's work", |api| unsafe { (api.synchronize)() })?;
        self.in_flight.release_finished()?;
        self.heap.free_after_wait(self.heap.take_quarantine());
        Ok(())
    }
}
