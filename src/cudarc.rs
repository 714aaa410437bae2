//! Safe fills of cudarc's memory.

use std::sync::Arc;

use ::cudarc::driver::{CudaContext, CudaStream, DevicePtrMut};

use crate::{
    backend::gpu::card::Card,
    device::Device,
    draw::Draw,
    element::Element,
    error::{Error, Result},
    generator::Generator,
    runtime::{api::Stream, driver::Driver, platform::ContextId, vendor::Vendor},
    target::Target,
};

fn id_of(context: &CudaContext) -> ContextId {
    ContextId { device: context.cu_device(), handle: context.cu_ctx().addr() }
}

impl Device {
    /// The GPU of one of cudarc's contexts. It needs the feature `cudarc`.
    pub fn from_cudarc(context: &CudaContext) -> Result<Self> {
        Card::of(Driver::get(Vendor::Cuda)?, id_of(context)).map(Self::from_card)
    }
}

impl Generator {
    /// Queues a fill of a `CudaSlice`, or of a view of one, with the next points. cudarc orders
    /// it with the slice's uses on other streams. It needs the feature `cudarc`.
    pub fn fill_cudarc<T: Element>(
        &mut self,
        stream: &Arc<CudaStream>,
        draw: impl Into<Draw>,
        out: &mut impl DevicePtrMut<T>,
    ) -> Result<()> {
        self.at_start()
            .with_slice(stream, out, |stream, target| self.write_next(stream, &draw.into(), target))
    }

    /// As [`fill_cudarc`](Self::fill_cudarc), with the points from `offset` on.
    pub fn fill_cudarc_at<T: Element>(
        &self,
        offset: u64,
        stream: &Arc<CudaStream>,
        draw: impl Into<Draw>,
        out: &mut impl DevicePtrMut<T>,
    ) -> Result<()> {
        self.with_slice(stream, out, |stream, target| {
            self.at_start().with_stream(stream).write_at(offset.into(), &draw.into(), target)
        })
    }

    fn with_slice<T: Element>(
        &self,
        stream: &Arc<CudaStream>,
        out: &mut impl DevicePtrMut<T>,
        fill: impl FnOnce(Stream, Target) -> Result<()>,
    ) -> Result<()> {
        let card = self.shared.device.card()?;
        let session = &card.session;
        for (what, context) in [("stream", stream.context()), ("slice", out.stream().context())] {
            if session.driver.vendor != Vendor::Cuda || session.id != id_of(context) {
                let message = format!("the {what} is on another GPU or context than the generator");
                return Err(Error::invalid(message));
            }
        }
        let len = out.len();
        // When the guard drops, cudarc records that the stream has written the slice.
        let (address, _guard) = out.device_ptr_mut(stream);
        // SAFETY: both are of this context, and cudarc frees the slice only after that record.
        let (stream, target) = unsafe {
            (Stream::new(stream.cu_stream().addr()), Target::device_at(address, len, T::DTYPE))
        };
        fill(stream, target)
    }
}
