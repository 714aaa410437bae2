//! GPU memory that the package owns, and its export as DLPack's `DLManagedTensor`.

use std::{
    ffi::{CStr, c_void},
    sync::Arc,
};

use pyo3::{ffi, prelude::*};
use quasirand::DeviceBuffer;

use crate::{Device, Result};

const UNUSED_CAPSULE: &CStr = c"dltensor";

#[pyclass(frozen)]
pub struct Buffer(Arc<DeviceBuffer<u8>>);

/// `DLManagedTensor` with its nested structs spelt out, followed by what it points to.
#[repr(C)]
struct Tensor {
    data: *mut u8,
    device: [i32; 2],
    axes: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
    manager: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Tensor),
    owned: (Arc<DeviceBuffer<u8>>, Vec<i64>, Vec<i64>),
}

unsafe extern "C" fn delete(tensor: *mut Tensor) {
    // SAFETY: it is the box from `capsule`, and DLPack's consumer calls this once.
    drop(unsafe { Box::from_raw(tensor) });
}

unsafe extern "C" fn delete_if_unused(capsule: *mut ffi::PyObject) {
    // SAFETY: Python passes our capsule. A consumer that took the tensor has renamed it.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, UNUSED_CAPSULE.as_ptr()) != 0 {
            delete(ffi::PyCapsule_GetPointer(capsule, UNUSED_CAPSULE.as_ptr()).cast());
        }
    }
}

#[pymethods]
impl Buffer {
    #[new]
    fn new(py: Python, device: &Device, bytes: usize) -> Result<Self> {
        Ok(Self(Arc::new(py.detach(|| device.0.alloc(bytes))?)))
    }

    #[getter]
    fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }

    /// `device` and `dtype` are in DLPack's numbers, and `strides` count values.
    fn capsule<'py>(
        &self,
        py: Python<'py>,
        device: [i32; 2],
        dtype: (u8, u8),
        shape: Vec<i64>,
        strides: Vec<i64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let tensor = Box::into_raw(Box::new(Tensor {
            data: self.0.as_ptr(),
            device,
            axes: shape.len() as i32,
            code: dtype.0,
            bits: dtype.1,
            lanes: 1,
            shape: shape.as_ptr(),
            strides: strides.as_ptr(),
            byte_offset: 0,
            manager: std::ptr::null_mut(),
            deleter: delete,
            owned: (self.0.clone(), shape, strides),
        }));
        // SAFETY: the name is static, and the capsule owns the tensor unless it was not made.
        unsafe {
            let capsule =
                ffi::PyCapsule_New(tensor.cast(), UNUSED_CAPSULE.as_ptr(), Some(delete_if_unused));
            Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete(tensor))
        }
    }
}
