//! GPU memory that the package owns, and its export through DLPack.

use std::sync::Arc;

use dlpark::{
    Managed, ManagedTensorBase, OpaqueContext,
    ffi::{
        DLDataType, DLDataTypeCode, DLDevice, DLDeviceType, DLManagedTensor,
        DLManagedTensorVersioned,
    },
    metadata::Dynamic,
};
use pyo3::{IntoPyObjectExt, exceptions::PyBufferError, prelude::*};
use quasirand::DeviceBuffer;

use crate::{Device, Result};

/// Words of 8 bytes, so that a copy on the host is aligned for any type.
struct Memory(Option<DeviceBuffer<u64>>);

impl Drop for Memory {
    /// Freeing may take long, so other Python threads run meanwhile.
    fn drop(&mut self) {
        let buffer = self.0.take();
        Python::try_attach(|py| py.detach(|| drop(buffer)));
    }
}

#[pyclass(frozen)]
pub struct Buffer(Arc<Memory>);

/// A tensor in C order, in DLPack's numbers.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Description {
    device: (u32, i32),
    dtype: (u8, u8),
    shape: Vec<i64>,
    is_versioned: bool,
}

impl Buffer {
    fn buffer(&self) -> &DeviceBuffer<u64> {
        self.0.0.as_ref().expect("it is taken only when dropped")
    }
}

#[pymethods]
impl Buffer {
    #[new]
    fn new(py: Python, device: &Device, bytes: usize) -> Result<Self> {
        Ok(Self(Arc::new(Memory(Some(py.detach(|| device.0.alloc(bytes.div_ceil(8)))?)))))
    }

    /// The address, for the draw that first fills it.
    #[getter]
    fn address(&self) -> u64 {
        self.buffer().address_for_own_fill()
    }

    /// The address, for other libraries.
    fn lend(&self) -> usize {
        self.buffer().as_ptr().addr()
    }

    /// The memory itself or, if the tensor's device is the CPU, a copy.
    fn capsule<'py>(&self, py: Python<'py>, tensor: Description) -> Result<Bound<'py, PyAny>> {
        if DLDeviceType(tensor.device.0) != DLDeviceType::CPU {
            // SAFETY: the package describes the array that it made this buffer for.
            return Ok(unsafe { tensor.capsule(py, self.buffer().as_ptr(), self.0.clone()) }?);
        }
        let mut copy = Box::new(py.detach(|| self.buffer().to_vec())?);
        // SAFETY: as above, and moving the box leaves its values where they are.
        Ok(unsafe { tensor.capsule(py, copy.as_mut_ptr(), copy) }?)
    }
}

impl Description {
    /// # Safety
    /// `data` holds such a tensor while `owner` lives.
    unsafe fn capsule<'py>(
        &self,
        py: Python<'py>,
        data: *mut u64,
        owner: impl OpaqueContext,
    ) -> PyResult<Bound<'py, PyAny>> {
        // SAFETY: the caller vouches for both.
        unsafe {
            match self.is_versioned {
                true => {
                    self.managed::<DLManagedTensorVersioned>(data, owner)?.into_bound_py_any(py)
                }
                false => self.managed::<DLManagedTensor>(data, owner)?.into_bound_py_any(py),
            }
        }
    }

    /// # Safety
    /// As for `capsule`.
    unsafe fn managed<M: ManagedTensorBase>(
        &self,
        data: *mut u64,
        owner: impl OpaqueContext,
    ) -> PyResult<Managed<M>> {
        let Self { device: (kind, device_id), dtype: (code, bits), .. } = *self;
        let tensor = Dynamic::compact(&self.shape[..]).initialize_as::<M>(owner);
        let mut tensor = tensor.map_err(|cause| PyBufferError::new_err(cause.to_string()))?;
        tensor
            .set_data(data.cast())
            .set_device(DLDevice { device_type: DLDeviceType(kind), device_id })
            .set_dtype(DLDataType { code: DLDataTypeCode(code), bits, lanes: 1 });
        // SAFETY: the caller vouches for the data.
        Ok(unsafe { tensor.finish() })
    }
}
