//! The CPU as a back end.

use std::{num::NonZero, sync::Arc};

use super::{
    cores::{Cpu, VALUES_PER_THREAD},
    fill, tiles,
};
use crate::{
    backend::interface::{Backend, Job, LoadedTable},
    error::Result,
    interrupt,
    recipe::replicates::Replicates,
    threads,
    words::table::Table,
};

impl Backend for Cpu {
    fn name(&self) -> String {
        "cpu".into()
    }

    fn describe(&self) -> Result<String> {
        Ok(format!("{}, {} threads", self.level.name(), self.threads()))
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn load(self: Arc<Self>, table: &Arc<Table>) -> Result<Box<dyn LoadedTable>> {
        Ok(Box::new(CpuSequence { cpu: *self, table: table.clone() }))
    }
}

struct CpuSequence {
    cpu: Cpu,
    table: Arc<Table>,
}

impl LoadedTable for CpuSequence {
    fn prepare(&self, _: Job) -> Result<()> {
        Ok(())
    }

    fn fill_host(&self, job: Job, out: &mut [u8]) -> Result<()> {
        match job.replicates {
            None => fill_one(self.cpu, &self.table, job, out),
            Some(replicates) => self.fill_replicates(job, replicates, out),
        }
    }
}

impl CpuSequence {
    /// Threads share each large replicate, or else take several small ones at a time.
    fn fill_replicates(&self, job: Job, replicates: Replicates, out: &mut [u8]) -> Result<()> {
        let (values, bytes) = (job.request.values(), out.len() / replicates.count);
        let fill_each = |cpu, replicates: Replicates, out: &mut [u8]| {
            replicates.recipes().zip(out.chunks_exact_mut(bytes)).try_for_each(|(recipe, out)| {
                fill_one(cpu, &self.table.rekeyed(&recipe), job, out)?;
                interrupt::check()
            })
        };
        if self.cpu.threads_for(values) > 1 {
            return fill_each(self.cpu, replicates, out);
        }
        let threads = self.cpu.threads_for(values * replicates.count);
        let (per_task, alone) =
            (VALUES_PER_THREAD.div_ceil(values), Cpu { threads: NonZero::new(1), ..self.cpu });
        let tasks = out.chunks_mut(per_task * bytes).zip((0..).step_by(per_task));
        threads::for_each(threads, tasks, interrupt::check, |(out, first)| {
            // Only an interrupt fails, and the check that follows finds it again.
            let _ = fill_each(alone, replicates.part(first..first + out.len() / bytes), out);
        })
    }
}

fn fill_one(cpu: Cpu, table: &Table, job: Job, out: &mut [u8]) -> Result<()> {
    match job.joints {
        [] => fill::fill(cpu, table, job, out),
        _ => tiles::fill(cpu, table, job, None, out),
    }
}
