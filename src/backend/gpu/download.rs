//! Fills host memory from a GPU, through its staging buffer, a piece at a time.

use crate::{
    backend::interface::Job,
    error::Result,
    interrupt,
    runtime::{
        api::{Address, Stream},
        session::{STAGING_BYTES, Session},
    },
    sink::request::Layout,
};

/// Queues a job, at an address and on a stream that its caller vouches for.
pub type Launcher<'a> = &'a dyn Fn(Job, Address, Stream) -> Result<()>;

pub struct Download<'a> {
    pub session: &'a Session,
    pub launch: Launcher<'a>,
    /// The session's staging buffer, while it is ours.
    pub staging: Address,
}

impl Download<'_> {
    pub fn fill(&self, job: Job, out: &mut [u8]) -> Result<()> {
        let Some(replicates) = job.replicates else { return self.fill_in_pieces(job, out) };
        let bytes = out.len() / replicates.count;
        let at_once = (STAGING_BYTES / bytes).max(1);
        for (out, first) in out.chunks_mut(at_once * bytes).zip((0..).step_by(at_once)) {
            let job =
                Job { replicates: Some(replicates.part(first..first + out.len() / bytes)), ..job };
            if bytes > STAGING_BYTES {
                self.fill_in_pieces(job, out)?;
            } else {
                self.copy(job, [out])?;
            }
        }
        Ok(())
    }

    /// Fills a job of one replicate.
    fn fill_in_pieces(&self, job: Job, out: &mut [u8]) -> Result<()> {
        let (request, size) = (job.request, job.format.dtype.size());
        // A path is made whole, so a dimension-major piece of paths is a part of every row.
        let is_in_rows = !job.joints.is_empty() && request.layout == Layout::DimensionMajor;
        let (rows, cut) = match is_in_rows {
            true => (request.dimensions.len(), Layout::PointMajor),
            false => (1, request.layout),
        };
        let (row_bytes, mut done) = (out.len() / rows, 0);
        for piece in request.in_layout(cut).pieces(STAGING_BYTES / size) {
            let bytes = piece.values() * size / rows;
            let parts = out.chunks_exact_mut(row_bytes).map(|row| &mut row[done..][..bytes]);
            self.copy(Job { request: &piece.in_layout(request.layout), ..job }, parts)?;
            done += bytes;
        }
        Ok(())
    }

    /// Launches a job that fits the staging buffer, and deals its values out to `parts` in order.
    fn copy<'a>(&self, job: Job, parts: impl IntoIterator<Item = &'a mut [u8]>) -> Result<()> {
        (self.launch)(job, self.staging, self.session.stream)?;
        let mut address = self.staging;
        for part in parts {
            // SAFETY: the launch wrote as many bytes as the parts hold.
            unsafe { self.session.download(address, part)? };
            address += part.len() as u64;
        }
        interrupt::check()
    }
}
