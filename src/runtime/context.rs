//! One GPU context of the process, in which we are a guest.

use std::{ffi::c_int, marker::PhantomData};

use super::{
    api::{
        Address, Api, CAPTURE_MODE_RELAXED, POINTER_BUFFER_ID, STREAM_NON_BLOCKING, Status, Stream,
    },
    driver::Driver,
    platform::ContextId,
};
use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub multiprocessors: u32,
    /// The most blocks on a grid's first two axes.
    pub grid: [u32; 2],
}

pub struct Context {
    pub driver: &'static Driver,
    pub id: ContextId,
    pub name: String,
    /// What the compiler calls the card.
    pub architecture: String,
    pub limits: Limits,
    /// Whether memory can be freed in a stream's order.
    pub has_memory_pools: bool,
    /// For the library's own work. It waits for no other stream.
    pub stream: Stream,
    /// The driver never gives an allocation's identity to another, so this one's tells whether
    /// the context has been reset or destroyed.
    sentinel: Address,
    sentinel_identity: u64,
}

impl Context {
    pub fn open(driver: &'static Driver, id: ContextId) -> Result<Self> {
        let _current = Current::enter(driver, id)?.relaxed()?;
        let numbers = driver.platform.attributes();
        let attribute = |number| driver.attribute(id.device, number);
        let capability = [attribute(numbers.capability[0])?, attribute(numbers.capability[1])?];
        let architecture = driver.platform.architecture(id.device, capability);
        let mut sentinel = 0;
        // SAFETY: the pointer outlives the call.
        driver.call("allocate memory", |api| unsafe { (api.allocate)(&mut sentinel, 1) })?;
        Ok(Self {
            driver,
            id,
            name: driver.device_name(id.device)?,
            architecture: architecture.map_err(|status| driver.error(status, "name the GPU"))?,
            limits: Limits {
                multiprocessors: attribute(numbers.multiprocessors)?,
                grid: [attribute(numbers.grid[0])?, attribute(numbers.grid[1])?],
            },
            has_memory_pools: attribute(numbers.memory_pools) == Ok(1),
            stream: new_stream(driver)?,
            sentinel,
            sentinel_identity: identity(driver, sentinel)
                .map_err(|status| driver.error(status, "identify an allocation"))?,
        })
    }

    pub fn is_alive(&self) -> bool {
        identity(self.driver, self.sentinel) == Ok(self.sentinel_identity)
    }

    /// Makes the context current on this thread until the guard drops.
    #[inline]
    pub fn enter(&self) -> Result<Current> {
        if !self.is_alive() {
            return Err(Error::new(
                ErrorKind::Driver,
                "the GPU's context has failed, or was reset or destroyed; open the device again",
            ));
        }
        Current::enter(self.driver, self.id)
    }

    /// Whether `stream` records into a graph. The context is current.
    pub fn is_capturing(&self, stream: Stream) -> Result<bool> {
        let mut state = 0;
        // SAFETY: the stream's maker vouched for it, and the pointer outlives the call.
        self.driver.call("query the stream", |api| unsafe {
            (api.stream_is_capturing)(stream, &mut state)
        })?;
        Ok(state != 0)
    }

    /// The context is current.
    pub fn wait_for(&self, stream: Stream) -> Result<()> {
        // SAFETY: the stream's maker vouched for it.
        let wait = |api: &Api| unsafe { (api.stream_synchronize)(stream) };
        self.driver.call("finish the stream's work", wait)
    }
}

/// A stream that does not wait for the default one. A context is current.
pub fn new_stream(driver: &Driver) -> Result<Stream> {
    let mut stream = Stream::DEFAULT;
    // SAFETY: the pointer outlives the call.
    driver.call("create a stream", |api| unsafe {
        (api.stream_create)(&mut stream, STREAM_NON_BLOCKING)
    })?;
    Ok(stream)
}

fn identity(driver: &Driver, allocation: Address) -> std::result::Result<u64, Status> {
    let mut identity = 0u64;
    let out = (&raw mut identity).cast();
    // SAFETY: the attribute takes at most 8 bytes, and any address may be asked about.
    driver.attempt(|api| unsafe { (api.pointer_attribute)(out, POINTER_BUFFER_ID, allocation) })?;
    Ok(identity)
}

/// Restores the thread's context and capture mode when dropped.
pub struct Current {
    driver: &'static Driver,
    previous: Option<c_int>,
    capture_mode: Option<c_int>,
    this_thread_only: PhantomData<*const ()>,
}

impl Current {
    #[inline]
    fn enter(driver: &'static Driver, context: ContextId) -> Result<Self> {
        let previous = driver.platform.enter(context);
        let previous = previous.map_err(|status| driver.error(status, "enter the context"))?;
        Ok(Self { driver, previous, capture_mode: None, this_thread_only: PhantomData })
    }

    /// Allows allocations, copies and queries while some stream is being captured into a graph.
    /// In the driver's usual mode, any of them would end another thread's capture.
    pub fn relaxed(mut self) -> Result<Self> {
        let mut mode = CAPTURE_MODE_RELAXED;
        // SAFETY: the pointer outlives the call.
        let exchange = |api: &Api| unsafe { (api.exchange_capture_mode)(&mut mode) };
        self.driver.call("set the capture mode", exchange)?;
        self.capture_mode = Some(mode);
        Ok(self)
    }
}

impl Drop for Current {
    // These fail only if the context is lost, which the next call reports.
    fn drop(&mut self) {
        if let Some(mut mode) = self.capture_mode {
            // SAFETY: the pointer outlives the call.
            let _ = self.driver.attempt(|api| unsafe { (api.exchange_capture_mode)(&mut mode) });
        }
        if let Some(previous) = self.previous {
            self.driver.platform.leave(previous);
        }
    }
}
