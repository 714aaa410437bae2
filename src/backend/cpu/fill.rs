//! Shares a fill of one value for each word among threads.

use super::{
    columns,
    cores::{Cpu, VALUES_PER_THREAD},
    mapper::Mapper,
    walk,
};
use crate::{
    backend::interface::Job,
    error::Result,
    interrupt,
    sink::request::{Layout, Request},
    threads,
    words::table::Table,
};

pub fn fill(cpu: Cpu, table: &Table, job: Job, out: &mut [u8]) -> Result<()> {
    let mapper = Mapper::new(cpu.level, job.map, job.format, out.len());
    let fill_piece = |piece: &Request, out: &mut [u8]| {
        let has_whole_points = piece.layout == Layout::PointMajor && table.dimensions > 1;
        let is_direct = has_whole_points && job.map.suits_whole_points();
        match (!is_direct).then(|| job.map.columns()).flatten() {
            Some(list) => columns::fill(cpu.level, table, job, &list.maps, piece, out),
            None => walk::fill(table, piece, &mapper, out),
        }
    };
    if job.request.values() <= VALUES_PER_THREAD {
        fill_piece(job.request, out);
        return Ok(());
    }
    let (mut rest, size) = (out, job.format.dtype.size());
    let tasks = job.request.pieces(VALUES_PER_THREAD).map_while(|piece| {
        let out = rest.split_off_mut(..piece.values() * size)?;
        Some((piece, out))
    });
    let threads = cpu.threads_for(job.request.values());
    threads::for_each(threads, tasks, interrupt::check, |(piece, out)| fill_piece(&piece, out))
}
