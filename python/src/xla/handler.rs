//! The functions that XLA calls. They unpack its call frame, and pack our errors.

use std::{
    ffi::{CString, c_int},
    panic::{AssertUnwindSafe, catch_unwind},
    ptr::null_mut,
    slice,
};

use quasirand::{ErrorKind, Numbers};

use super::{
    api::{self, Api, ApiVersion, Buffer, ByteSpan, CallFrame, MetadataExtension, Status},
    subnormals::with_subnormals,
};

/// What one call of a compiled draw asks for. The addresses are on the device that runs it.
pub struct Call<'a> {
    /// Names the draw.
    pub key: &'a [u8],
    /// The offsets, and then the replicates if those are traced. Under `vmap` each has several numbers.
    pub starts: [Option<Numbers>; 2],
    /// The address of the result, and its length in values.
    pub out: usize,
    pub len: usize,
    /// The result's axes.
    pub rank: usize,
    /// XLA's stream, on a GPU.
    pub stream: Option<usize>,
}

pub struct Failure {
    code: c_int,
    message: String,
}

impl Failure {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self { code: api::ERROR_CODE_INVALID_ARGUMENT, message: message.into() }
    }
}

impl From<quasirand::Error> for Failure {
    fn from(error: quasirand::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::PastEnd => api::ERROR_CODE_INVALID_ARGUMENT,
            ErrorKind::OutOfMemory => api::ERROR_CODE_RESOURCE_EXHAUSTED,
            _ => api::ERROR_CODE_INTERNAL,
        };
        Self { code, message: error.to_string() }
    }
}

/// # Safety
/// `frame` is XLA's, from its GPU back end if `ON_GPU`, and else from its CPU back end.
pub unsafe extern "C" fn handle<const ON_GPU: bool>(frame: *mut CallFrame) -> Status {
    // SAFETY: XLA keeps the frame, and all that it points to, until we return.
    let (frame, api) = unsafe { (&*frame, &*(*frame).api) };
    // SAFETY: as above, and an extension's type says which struct it starts.
    unsafe {
        let extension = frame.extension_start;
        if !extension.is_null() && (*extension).r#type == api::EXTENSION_METADATA {
            describe(api, &mut *(*extension.cast::<MetadataExtension>()).metadata);
            return null_mut();
        }
    }

    let mut stream = None;
    if ON_GPU {
        let mut arguments = api::StreamGetArgs {
            struct_size: size_of::<api::StreamGetArgs>(),
            extension_start: null_mut(),
            ctx: frame.ctx,
            stream: null_mut(),
        };
        // SAFETY: the context is this call's, and the arguments outlive the call.
        let status = unsafe { (api.stream_get)(&mut arguments) };
        if !status.is_null() {
            return status;
        }
        stream = Some(arguments.stream.addr());
    }

    // SAFETY: the frame is XLA's, so its buffers are this call's, on the stream's device.
    let run = || with_subnormals(|| unsafe { super::run(&unpack(frame, stream)?) });
    // A panic that reached XLA would abort the process.
    let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        Err(Failure { code: api::ERROR_CODE_INTERNAL, message: "a draw panicked".into() })
    });
    outcome.map_or_else(|failure| error(api, &failure), |()| null_mut())
}

/// Answers XLA's question, at registration, of what kind of handler this is.
fn describe(api: &Api, metadata: &mut api::Metadata) {
    metadata.api_version = ApiVersion {
        struct_size: size_of::<ApiVersion>(),
        extension_start: null_mut(),
        major_version: api::API_MAJOR,
        // XLA refuses a handler that is newer than itself, and we use only its oldest parts.
        minor_version: api.api_version.minor_version.min(api::NEWEST_MINOR),
    };
    // The kernel reads the offset, so a graph's replay draws anew.
    metadata.traits = api::TRAIT_FIT_FOR_GRAPHS;
}

/// # Safety
/// `frame` is XLA's.
unsafe fn unpack(frame: &CallFrame, stream: Option<usize>) -> Result<Call<'_>, Failure> {
    let malformed = || Failure::invalid("this call was not made by quasirand.jax");
    if !matches!([frame.args.size, frame.rets.size, frame.attrs.size], [1 | 2, 1, 1]) {
        return Err(malformed());
    }
    // SAFETY: the lists have those lengths, and an attribute of this type is a span of bytes.
    unsafe {
        let (out, mut starts) = (&**frame.rets.buffers, [None; 2]);
        for (k, start) in starts.iter_mut().enumerate().take(frame.args.size as usize) {
            let buffer = &**frame.args.buffers.add(k);
            let (words, is_signed) = match buffer.dtype {
                api::DATA_TYPE_S32 => (1, true),
                api::DATA_TYPE_S64 => (2, true),
                api::DATA_TYPE_U32 => (1, false),
                api::DATA_TYPE_U64 => (2, false),
                _ => return Err(malformed()),
            };
            // The last axis has one number's parts, since JAX may have no integers of 64 bits.
            let words_each = words * axes(buffer).last().ok_or_else(malformed)? as u32;
            *start = Some(Numbers {
                address: buffer.data.expose_provenance() as u64,
                words_each,
                is_signed,
            });
        }
        if *frame.attrs.types != api::ATTR_TYPE_STRING {
            return Err(malformed());
        }
        let key = &*(*frame.attrs.attrs).cast::<ByteSpan>();
        Ok(Call {
            key: if key.len == 0 { &[] } else { slice::from_raw_parts(key.ptr, key.len) },
            starts,
            out: out.data.expose_provenance(),
            len: axes(out).product(),
            rank: out.rank as usize,
            stream,
        })
    }
}

/// # Safety
/// `buffer` is XLA's.
unsafe fn axes(buffer: &Buffer) -> impl Iterator<Item = usize> {
    // SAFETY: there is a length for each axis.
    (0..buffer.rank as usize).map(|axis| unsafe { *buffer.dims.add(axis) } as usize)
}

fn error(api: &Api, failure: &Failure) -> Status {
    let text = format!("quasirand: {}", failure.message.replace('\0', ""));
    let message = CString::new(text).unwrap_or_default();
    let mut arguments = api::ErrorCreateArgs {
        struct_size: size_of::<api::ErrorCreateArgs>(),
        extension_start: null_mut(),
        message: message.as_ptr(),
        errc: failure.code,
    };
    // SAFETY: XLA copies the message before it returns.
    unsafe { (api.error_create)(&mut arguments) }
}
