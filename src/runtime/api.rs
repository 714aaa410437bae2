//! The drivers' functions. CUDA's and HIP's take the same arguments, so one table serves both.
//! Statuses are integers, since newer drivers return codes that no binding's enum holds.

use std::ffi::{c_char, c_int, c_uint, c_void};

pub type Status = c_int;
/// A context, event, module or function.
pub type Handle = usize;

/// A stream that someone has vouched for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
#[doc(hidden)]
pub struct Stream(Handle);

impl Stream {
    /// The one that every context has.
    pub const DEFAULT: Self = Self(0);

    /// # Safety
    /// `handle` is 0, or a stream that lives while this is used, and only with its own context.
    pub unsafe fn new(handle: usize) -> Self {
        Self(handle)
    }

    pub fn handle(self) -> usize {
        self.0
    }
}

/// An address in device memory.
pub type Address = u64;
pub type HostFunction = unsafe extern "C" fn(*mut c_void);
pub type StreamCallback = unsafe extern "C" fn(Stream, Status, *mut c_void);

// Both vendors give these the same numbers.
pub const SUCCESS: Status = 0;
pub const OUT_OF_MEMORY: Status = 2;
pub const NO_DEVICE: Status = 100;
pub const NOT_READY: Status = 600;
pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const EVENT_RECORD_EXTERNAL: c_uint = 1;
pub const CAPTURE_MODE_RELAXED: c_int = 2;
pub const POINTER_BUFFER_ID: c_int = 7;
pub const POINTER_DEVICE_ORDINAL: c_int = 9;

pub fn succeeded(status: Status) -> Result<(), Status> {
    if status == SUCCESS { Ok(()) } else { Err(status) }
}

/// Declares a table of a library's functions, each as `field(arguments) -> result = name`.
///
/// Where the vendors share a table, the name is `cudaName | hipName`. The functions after
/// `optional` are missing from older libraries.
macro_rules! functions {
    ($table:ident {
        $($field:ident($($argument:ty),*) -> $result:ty = $($name:ident)|+;)*
    } $(optional {
        $($extra:ident($($extra_argument:ty),*) -> $extra_result:ty = $($extra_name:ident)|+;)*
    })?) => {
        pub struct $table {
            $(pub $field: unsafe extern "C" fn($($argument),*) -> $result,)*
            $($(pub $extra: Option<unsafe extern "C" fn($($extra_argument),*) -> $extra_result>,)*)?
        }

        impl $table {
            /// Each function's names, and the sizes of its result and arguments.
            #[cfg(test)]
            pub const SIGNATURES: &[(&[&str], &[usize])] = &[
                $((&[$(stringify!($name)),+], &[size_of::<$result>(), $(size_of::<$argument>()),*]),)*
                $($((
                    &[$(stringify!($extra_name)),+],
                    &[size_of::<$extra_result>(), $(size_of::<$extra_argument>()),*],
                ),)*)?
            ];

            /// # Safety
            /// `library` is the vendor's, so that its functions have the declared types.
            #[allow(clippy::missing_transmute_annotations, reason = "each field gives its type")]
            pub unsafe fn new(
                library: &$crate::runtime::library::Library,
                vendor: $crate::runtime::vendor::Vendor,
            ) -> $crate::error::Result<Self> {
                let name = |names: &[&'static str]| *names.get(vendor as usize).unwrap_or(&names[0]);
                let required = |name: &str| {
                    let message = || format!("the GPU's library lacks {name}; update it");
                    library.symbol(name).ok_or_else(|| $crate::error::Error::unavailable(message()))
                };
                // SAFETY: the caller vouches for the types.
                Ok(unsafe {
                    Self {
                        $($field: std::mem::transmute(required(name(&[$(stringify!($name)),+]))?),)*
                        $($($extra: library
                            .symbol(name(&[$(stringify!($extra_name)),+]))
                            .map(|address| std::mem::transmute(address)),)*)?
                    }
                })
            }
        }
    };
}
pub(super) use functions;

functions!(Api {
    init(c_uint) -> Status = cuInit | hipInit;
    driver_version(*mut c_int) -> Status = cuDriverGetVersion | hipRuntimeGetVersion;
    device_count(*mut c_int) -> Status = cuDeviceGetCount | hipGetDeviceCount;
    device_name(*mut c_char, c_int, c_int) -> Status = cuDeviceGetName | hipDeviceGetName;
    device_attribute(*mut c_int, c_int, c_int) -> Status
        = cuDeviceGetAttribute | hipDeviceGetAttribute;
    synchronize() -> Status = cuCtxSynchronize | hipDeviceSynchronize;

    allocate(*mut Address, usize) -> Status = cuMemAlloc_v2 | hipMalloc;
    free(Address) -> Status = cuMemFree_v2 | hipFree;
    pointer_attribute(*mut c_void, c_int, Address) -> Status
        = cuPointerGetAttribute | hipPointerGetAttribute;
    copy_to_device(Address, *const u8, usize, Stream) -> Status
        = cuMemcpyHtoDAsync_v2 | hipMemcpyHtoDAsync;
    copy_to_host(*mut u8, Address, usize, Stream) -> Status
        = cuMemcpyDtoHAsync_v2 | hipMemcpyDtoHAsync;

    stream_create(*mut Stream, c_uint) -> Status = cuStreamCreate | hipStreamCreateWithFlags;
    stream_synchronize(Stream) -> Status = cuStreamSynchronize | hipStreamSynchronize;
    stream_is_capturing(Stream, *mut c_int) -> Status = cuStreamIsCapturing | hipStreamIsCapturing;
    stream_add_callback(Stream, StreamCallback, *mut c_void, c_uint) -> Status
        = cuStreamAddCallback | hipStreamAddCallback;
    exchange_capture_mode(*mut c_int) -> Status
        = cuThreadExchangeStreamCaptureMode | hipThreadExchangeStreamCaptureMode;

    event_create(*mut Handle, c_uint) -> Status = cuEventCreate | hipEventCreateWithFlags;
    event_record(Handle, Stream) -> Status = cuEventRecord | hipEventRecord;
    event_query(Handle) -> Status = cuEventQuery | hipEventQuery;
    event_synchronize(Handle) -> Status = cuEventSynchronize | hipEventSynchronize;
    event_destroy(Handle) -> Status = cuEventDestroy_v2 | hipEventDestroy;

    module_load(*mut Handle, *const u8) -> Status = cuModuleLoadData | hipModuleLoadData;
    module_function(*mut Handle, Handle, *const c_char) -> Status
        = cuModuleGetFunction | hipModuleGetFunction;
    launch(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Stream,
        *mut *mut c_void, *mut *mut c_void
    ) -> Status = cuLaunchKernel | hipModuleLaunchKernel;
} optional {
    event_record_with_flags(Handle, Stream, c_uint) -> Status
        = cuEventRecordWithFlags | hipEventRecordWithFlags;
    allocate_async(*mut Address, usize, Stream) -> Status = cuMemAllocAsync | hipMallocAsync;
    free_async(Address, Stream) -> Status = cuMemFreeAsync | hipFreeAsync;
    launch_host_function(Stream, HostFunction, *mut c_void) -> Status
        = cuLaunchHostFunc | hipLaunchHostFunc;
});
