//! The parts of XLA's foreign function interface that we use, from `xla/ffi/api/c_api.h`.
//! tests/python/test_jax.py checks them against jaxlib's copy, so this file imports only `std`.
//!
//! Structs grow only at their ends, so those that XLA makes stop here at the last field we need.

use std::ffi::{c_char, c_int, c_void};

pub const API_MAJOR: c_int = 0;
/// The newest minor version that these declarations have been checked against.
pub const NEWEST_MINOR: c_int = 4;

pub const EXTENSION_METADATA: c_int = 1;
pub const ERROR_CODE_INVALID_ARGUMENT: c_int = 3;
pub const ERROR_CODE_RESOURCE_EXHAUSTED: c_int = 8;
pub const ERROR_CODE_INTERNAL: c_int = 13;
pub const ATTR_TYPE_STRING: c_int = 4;
pub const DATA_TYPE_S32: c_int = 4;
pub const DATA_TYPE_S64: c_int = 5;
pub const DATA_TYPE_U32: c_int = 8;
pub const DATA_TYPE_U64: c_int = 9;
pub const TRAIT_FIT_FOR_GRAPHS: u32 = 1;

/// An `XLA_FFI_Error`, or null for success.
pub type Status = *mut c_void;
pub type Handler = unsafe extern "C" fn(*mut CallFrame) -> Status;

#[repr(C)]
pub struct Extension {
    pub struct_size: usize,
    pub r#type: c_int,
    pub next: *mut Extension,
}

#[repr(C)]
pub struct ApiVersion {
    pub struct_size: usize,
    pub extension_start: *mut Extension,
    pub major_version: c_int,
    pub minor_version: c_int,
}

#[repr(C)]
pub struct Metadata {
    pub struct_size: usize,
    pub api_version: ApiVersion,
    pub traits: u32,
}

#[repr(C)]
pub struct MetadataExtension {
    pub extension_base: Extension,
    pub metadata: *mut Metadata,
}

#[repr(C)]
pub struct ErrorCreateArgs {
    pub struct_size: usize,
    pub extension_start: *mut Extension,
    pub message: *const c_char,
    pub errc: c_int,
}

#[repr(C)]
pub struct StreamGetArgs {
    pub struct_size: usize,
    pub extension_start: *mut Extension,
    pub ctx: *mut c_void,
    pub stream: *mut c_void,
}

#[repr(C)]
pub struct Api {
    pub struct_size: usize,
    pub extension_start: *mut Extension,
    pub api_version: ApiVersion,
    pub internal_api: *const c_void,
    pub error_create: unsafe extern "C" fn(*mut ErrorCreateArgs) -> Status,
    _unused_functions: [usize; 3],
    pub stream_get: unsafe extern "C" fn(*mut StreamGetArgs) -> Status,
}

#[repr(C)]
pub struct Buffer {
    pub struct_size: usize,
    pub extension_start: *mut Extension,
    pub dtype: c_int,
    pub data: *mut c_void,
    pub rank: i64,
    pub dims: *const i64,
}

#[repr(C)]
pub struct ByteSpan {
    pub ptr: *const u8,
    pub len: usize,
}

/// A call's arguments, or its results. Either can only be buffers.
#[repr(C)]
pub struct Buffers {
    pub struct_size: usize,
    pub extension_start: *mut Extension,
    pub size: i64,
    pub types: *const c_int,
    pub buffers: *const *const Buffer,
}

#[repr(C)]
pub struct Attrs {
    pub struct_size: usize,
    pub extension_start: *mut Extension,
    pub size: i64,
    pub types: *const c_int,
    pub names: *const *const ByteSpan,
    pub attrs: *const *const c_void,
}

#[repr(C)]
pub struct CallFrame {
    pub struct_size: usize,
    pub extension_start: *mut Extension,
    pub api: *const Api,
    pub ctx: *mut c_void,
    pub stage: c_int,
    pub args: Buffers,
    pub rets: Buffers,
    pub attrs: Attrs,
}
