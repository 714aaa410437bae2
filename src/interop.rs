//! A device among its caller's own contexts, streams and memory, for the C libraries and the
//! Python package. None of it is part of the API.

use std::{path::PathBuf, sync::Arc};

use crate::{
    backend::gpu::card::Card,
    device::Device,
    error::{Error, Result},
    runtime::{api::Stream, driver::Driver, host_work, locate, memory::Allocation, vendor::Vendor},
};

#[doc(hidden)]
impl Device {
    /// Names the folders that a running Python imports from, where drivers and compilers may be.
    pub fn search_site_packages(folders: Vec<PathBuf>) {
        locate::set_site_packages(folders);
    }

    /// As [`Device::current_gpu`], with the vendor to take when nothing else decides.
    pub fn current_gpu_preferring(vendor: Vendor) -> Result<Self> {
        Self::of_either_vendor(vendor, Card::current)
    }

    /// The GPU whose stream this is, if the process uses one. It loads no driver, and sets up no
    /// context for the default stream.
    pub fn of_stream(preferred: Vendor, stream: Stream) -> Option<Self> {
        let has_stream = |driver: &Driver| {
            stream != Stream::DEFAULT || driver.platform.current_context().is_some()
        };
        let is_in_use =
            |vendor: Vendor| vendor.is_loaded() && Driver::get(vendor).is_ok_and(has_stream);
        Vendor::ALL
            .into_iter()
            .any(is_in_use)
            .then(|| Self::current_gpu_preferring(preferred).ok())?
    }

    /// The GPU whose memory holds `address`, among those of the drivers that the process has loaded.
    pub fn holding(address: u64) -> Result<Self> {
        let owner = Vendor::ALL
            .into_iter()
            .filter(|vendor| vendor.is_loaded())
            .find_map(|vendor| Some((vendor, Driver::get(vendor).ok()?.device_at(address)?)));
        let unknown = || Error::invalid(format!("no GPU's memory holds the address {address:#x}"));
        let (vendor, index) = owner.ok_or_else(unknown)?;
        Card::primary(vendor, index).map(Self::from_card)
    }

    /// Whether that is this one. It takes a fraction of the time.
    pub fn holds(&self, address: u64) -> bool {
        self.card().is_ok_and(|card| {
            card.session.driver.device_at(address) == Some(card.session.id.device as usize)
        })
    }

    /// Whether this GPU is alive, and no other context is current on this thread.
    pub fn is_current(&self) -> bool {
        self.card().is_ok_and(|card| {
            let current = card.session.driver.platform.current_context();
            card.session.is_alive() && current.is_none_or(|context| context == card.session.id)
        })
    }

    /// Copies bytes to new device memory.
    pub fn upload(&self, bytes: &[u8]) -> Result<Arc<Allocation>> {
        self.card()?.session.upload(bytes)
    }

    /// Copies finished bytes from device memory.
    ///
    /// # Safety
    /// `source` holds `out.len()` bytes on this GPU.
    pub unsafe fn download(&self, source: u64, out: &mut [u8]) -> Result<()> {
        let card = self.card()?;
        let _current = card.session.enter()?.relaxed()?;
        // SAFETY: the caller vouches for the source.
        unsafe { card.session.download(source, out) }
    }

    /// A stream on which there is no work but the library's.
    pub fn own_stream(&self) -> Result<Stream> {
        Ok(self.card()?.session.stream)
    }

    pub fn wait_for_stream(&self, stream: Stream) -> Result<()> {
        let card = self.card()?;
        let _current = card.session.enter()?.relaxed()?;
        card.session.wait_for(stream)
    }

    /// Runs `work`, which neither panics nor calls the driver, once the stream has reached it.
    pub fn enqueue(&self, stream: Stream, work: impl Fn() + Send + Sync + 'static) -> Result<()> {
        host_work::enqueue(&self.card()?.session, stream, work)
    }
}
