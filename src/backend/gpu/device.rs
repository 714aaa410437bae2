//! A GPU as a back end.

use std::sync::{Arc, OnceLock};

use super::{
    card::Card,
    device_table::DeviceTable,
    download::{Download, Launcher},
    fill::Fill,
    integrate::FusedKernel,
    paths::Paths,
    source::Kernel,
};
use crate::{
    backend::interface::{Backend, Fused, Fusion, Integrand, Job, LoadedTable},
    combine::joint,
    error::{Error, Result},
    recipe::{definition::Recipe, replicates::Replicates, scramble::Scramble},
    runtime::api::{Address, Stream},
    words::{table::Table, view::DeviceView},
};

impl Backend for Card {
    fn name(&self) -> String {
        format!("{}:{}", self.session.driver.vendor, self.session.id.device)
    }

    fn describe(&self) -> Result<String> {
        let session = &self.session;
        let (name, units) = (&session.name, session.limits.multiprocessors);
        let compiler = match session.try_compiler() {
            Ok(compiler) => compiler,
            Err(cause) if session.has_standard_kernel(&Kernel::Position.source()) => {
                format!("standard draws only, as {cause}")
            }
            Err(cause) => return Err(Error::new(cause.kind(), format!("{name}: {cause}"))),
        };
        let version = session.driver.version;
        Ok(format!("{name}, {units} multiprocessors, driver API {version}, {compiler}"))
    }

    fn synchronize(&self) -> Result<()> {
        self.session.wait_for_all()
    }

    fn load(self: Arc<Self>, table: &Arc<Table>) -> Result<Box<dyn LoadedTable>> {
        Ok(Box::new(GpuSequence {
            table: DeviceTable::new(&self, table)?,
            plain_table: OnceLock::new(),
        }))
    }
}

struct GpuSequence {
    table: DeviceTable,
    /// What a kernel makes the replicates of `lms` from, once they are asked for.
    plain_table: OnceLock<DeviceTable>,
}

impl GpuSequence {
    fn table_for(&self, replicates: Option<Replicates>) -> Result<&DeviceTable> {
        let lms = replicates.filter(|replicates| replicates.recipe.scramble == Scramble::Lms);
        let Some(Replicates { recipe, .. }) = lms else { return Ok(&self.table) };
        if let Some(table) = self.plain_table.get() {
            return Ok(table);
        }
        let plain = Table::of(&Recipe { scramble: Scramble::None, ..recipe.clone() });
        let table = DeviceTable::new(&self.table.card, &plain)?;
        Ok(self.plain_table.get_or_init(|| table))
    }

    /// Prepares the job's kernel, and runs `work` with the context current.
    ///
    /// # Safety
    /// `work` launches only into aligned memory for its job.
    unsafe fn with_kernel(
        &self,
        job: Job,
        work: impl FnOnce(Launcher) -> Result<()>,
    ) -> Result<()> {
        let _current = self.table.card.session.enter()?;
        let table = self.table_for(job.replicates)?;
        if job.joints.is_empty() {
            let fill = Fill::prepare(table, job)?;
            // SAFETY: the caller vouches for each launch.
            return work(&|job, out, stream| unsafe { fill.launch(job, out, stream) });
        }
        // Single inputs among joints are filled first, with whole points that the joints then write over.
        let has_singles = joint::singles(job.joints, table.host.dimensions).next().is_some();
        let fill = has_singles.then(|| Fill::prepare(table, job)).transpose()?;
        let joints = job.joints.iter().map(|joint| Paths::prepare(table, joint, job));
        let joints = joints.collect::<Result<Vec<_>>>()?;
        // SAFETY: the caller vouches for each launch.
        work(&|job, out, stream| unsafe {
            fill.iter().try_for_each(|fill| fill.launch(job, out, stream))?;
            joints.iter().try_for_each(|paths| paths.launch(job, out, stream))
        })
    }
}

impl LoadedTable for GpuSequence {
    fn prepare(&self, job: Job) -> Result<()> {
        // SAFETY: nothing is launched.
        unsafe { self.with_kernel(job, |_| Ok(())) }
    }

    fn fill_host(&self, job: Job, out: &mut [u8]) -> Result<()> {
        let session = &self.table.card.session;
        // SAFETY: each launch fits the staging buffer, which is ours until its copies end.
        unsafe {
            self.with_kernel(job, |launch| {
                session.with_staging(|staging| Download { session, launch, staging }.fill(job, out))
            })
        }
    }

    unsafe fn fill_device(&self, job: Job, out: Address, stream: Stream) -> Result<()> {
        // SAFETY: the caller vouches for `out`.
        unsafe { self.with_kernel(job, |launch| launch(job, out, stream)) }
    }

    unsafe fn fuse(&self, integrand: Option<Integrand>, fusion: Fusion) -> Result<Box<dyn Fused>> {
        let table = self.table_for(Some(fusion.replicates))?;
        // SAFETY: the caller vouches for the source.
        Ok(Box::new(unsafe { FusedKernel::new(table, integrand, fusion)? }))
    }

    fn lend_view(&self) -> Result<DeviceView> {
        self.table.rows.lend();
        Ok(self.table.view(self.table.card.nodes()?))
    }
}
