//! Memory to fill, with a type that is chosen at run time.

use crate::{
    element::{Dtype, Element},
    error::{Error, Result},
    runtime::api::Address,
};

#[doc(hidden)]
pub struct Target<'a> {
    pub(crate) dtype: Dtype,
    pub(crate) len: usize,
    pub(crate) memory: Memory<'a>,
}

pub enum Memory<'a> {
    /// Aligned, and exactly as long as the values.
    Host(&'a mut [u8]),
    /// It may be written until the generator's stream has filled it.
    Device(Address),
    /// Nothing is written, but what a fill needs is made ready.
    None,
}

impl<'a> Target<'a> {
    pub fn host<T: Element>(out: &'a mut [T]) -> Self {
        Self {
            dtype: T::DTYPE,
            len: out.len(),
            memory: Memory::Host(bytemuck::cast_slice_mut(out)),
        }
    }

    /// That of device memory, if it is aligned.
    pub(crate) fn address(&self) -> Result<Address> {
        let address = if let Memory::Device(address) = self.memory { address } else { 0 };
        if address == 0 || !address.is_multiple_of(self.dtype.size() as u64) {
            return Err(Error::invalid(format!(
                "{address:#x} is no aligned address for {}",
                self.dtype
            )));
        }
        Ok(address)
    }

    pub fn none(dtype: Dtype) -> Self {
        Self { dtype, len: 0, memory: Memory::None }
    }

    /// # Safety
    /// `address` is aligned host memory for `len` values, which nothing else uses for `'a`.
    pub unsafe fn host_at(address: *mut u8, len: usize, dtype: Dtype) -> Self {
        // SAFETY: the caller vouches for the memory. An empty array may have no address.
        let out = (len > 0)
            .then(|| unsafe { std::slice::from_raw_parts_mut(address, len * dtype.size()) });
        Self { dtype, len, memory: Memory::Host(out.unwrap_or_default()) }
    }

    /// # Safety
    /// The generator's device may write `len` values at `address`, until its stream has done so.
    pub unsafe fn device_at(address: Address, len: usize, dtype: Dtype) -> Self {
        Self { dtype, len, memory: Memory::Device(address) }
    }
}
