//! What the vendors do differently.

use std::{
    ffi::{CStr, c_int},
    panic::RefUnwindSafe,
};

use super::api::{Handle, SUCCESS, Status};

/// Where work runs. HIP has no contexts but its devices, and leaves `handle` 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContextId {
    pub device: c_int,
    pub handle: Handle,
}

/// A vendor's numbers for the device attributes that we ask about.
pub struct Attributes {
    pub multiprocessors: c_int,
    pub grid: [c_int; 2],
    pub capability: [c_int; 2],
    pub memory_pools: c_int,
}

pub trait Platform: Send + Sync + RefUnwindSafe {
    fn attributes(&self) -> &'static Attributes;

    fn error_name(&self, status: Status) -> Option<&'static CStr>;

    /// Makes one call of the driver, and leaves no trace of its failure for the caller's checks.
    /// Only HIP keeps such a trace, so `Driver::attempt` skips this for CUDA.
    fn discreetly(&self, call: &mut dyn FnMut() -> Status) -> Status {
        call()
    }

    /// Lets a kernel's launches set aside so much shared memory. HIP's need no leave.
    fn allow_shared_bytes(&self, _function: Handle, _bytes: c_int) -> Status {
        SUCCESS
    }

    /// The name that the compiler knows a device by, such as `sm_90` or `gfx90a:xnack-`.
    fn architecture(&self, device: c_int, capability: [u32; 2]) -> Result<String, Status>;

    /// The context that the vendor's runtime uses for a device.
    fn primary_context(&self, device: c_int) -> Result<ContextId, Status>;

    /// The calling thread's context, if it has a live one.
    fn current_context(&self) -> Option<ContextId>;

    /// Makes `context` current, and returns what `leave` needs if that was a change.
    fn enter(&self, context: ContextId) -> Result<Option<c_int>, Status>;

    fn leave(&self, previous: c_int) -> Status;
}
