//! NVIDIA's driver.

use std::ffi::{CStr, c_char, c_int};

use super::{
    api::{Handle, Status, functions, succeeded},
    platform::{Attributes, ContextId, Platform},
};

pub const ATTRIBUTES: Attributes =
    Attributes { multiprocessors: 16, grid: [5, 6], capability: [75, 76], memory_pools: 115 };
pub const MOST_LAUNCH_BYTES: c_int = 8;

functions!(Cuda {
    error_name(Status, *mut *const c_char) -> Status = cuGetErrorName;
    retain_primary(*mut Handle, c_int) -> Status = cuDevicePrimaryCtxRetain;
    current(*mut Handle) -> Status = cuCtxGetCurrent;
    current_device(*mut c_int) -> Status = cuCtxGetDevice;
    push(Handle) -> Status = cuCtxPushCurrent_v2;
    pop(*mut Handle) -> Status = cuCtxPopCurrent_v2;
    set_function_attribute(Handle, c_int, c_int) -> Status = cuFuncSetAttribute;
});

impl Platform for Cuda {
    fn attributes(&self) -> &'static Attributes {
        &ATTRIBUTES
    }

    fn architecture(&self, _device: c_int, [major, minor]: [u32; 2]) -> Result<String, Status> {
        Ok(format!("sm_{major}{minor}"))
    }

    fn allow_shared_bytes(&self, function: Handle, bytes: c_int) -> Status {
        // SAFETY: it takes only numbers, and the function is one of ours, which are never unloaded.
        unsafe { (self.set_function_attribute)(function, MOST_LAUNCH_BYTES, bytes) }
    }

    fn error_name(&self, status: Status) -> Option<&'static CStr> {
        let mut name = std::ptr::null();
        // SAFETY: on success the driver points `name` at a static string.
        unsafe { ((self.error_name)(status, &mut name) == 0).then(|| CStr::from_ptr(name)) }
    }

    fn primary_context(&self, device: c_int) -> Result<ContextId, Status> {
        let mut handle = 0;
        // SAFETY: the pointer outlives the call. The context is never released, so that its
        // kernels stay loaded for the next generator.
        succeeded(unsafe { (self.retain_primary)(&mut handle, device) })?;
        Ok(ContextId { device, handle })
    }

    fn current_context(&self) -> Option<ContextId> {
        let (mut handle, mut device) = (0, 0);
        // SAFETY: both pointers outlive the calls.
        let is_live = unsafe {
            (self.current)(&mut handle) == 0
                && handle != 0
                && (self.current_device)(&mut device) == 0
        };
        is_live.then_some(ContextId { device, handle })
    }

    fn enter(&self, context: ContextId) -> Result<Option<c_int>, Status> {
        let mut current = 0;
        // SAFETY: the pointer outlives the call.
        succeeded(unsafe { (self.current)(&mut current) })?;
        if current == context.handle {
            return Ok(None);
        }
        // SAFETY: the caller has checked that the context is alive.
        succeeded(unsafe { (self.push)(context.handle) }).map(|()| Some(0))
    }

    fn leave(&self, _previous: c_int) -> Status {
        // SAFETY: this undoes `enter`'s push, and the pointer outlives the call.
        unsafe { (self.pop)(&mut 0) }
    }
}
