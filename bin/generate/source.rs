//! Gives the values of any piece of the array.

use std::{fs::File, ops::Range, path::Path, sync::Mutex};

use quasirand::{Generator, Layout, Request};

use crate::{
    Result,
    dtype::Value,
    sequence::Selection,
    sink::check_room,
    system::{free_bytes, read_at, write_at},
};

const SPOOL_PIECE_BYTES: usize = 32 << 20;

pub struct Source<'a> {
    sequence: &'a Selection,
    array: &'a Request,
    values: Values,
}

enum Values {
    /// Pieces hold whole points, so one generator serves them all.
    Points(Generator),
    /// Each band of dimensions has its own generator. On a GPU, bands of a list have different
    /// kernels, and each compilation takes memory, so the workers take turns at preparing them.
    Bands { preparing: Mutex<()> },
    /// Paths are made whole but written a step at a time, so they wait in a file with no name.
    Spooled(File),
}

impl<'a> Source<'a> {
    /// A spool goes in `folder`, or else in the system's temporary one.
    pub fn new<T: Value>(
        sequence: &'a Selection,
        array: &'a Request,
        folder: Option<&Path>,
        on_spooled: impl FnMut(usize),
    ) -> Result<Self> {
        let values = if array.layout == Layout::PointMajor {
            let generator = sequence.generator(array.dimensions.clone())?;
            // Or else every worker would build its own copy of the paths' table at once.
            generator.prepare::<T>(&sequence.draw)?;
            Values::Points(generator)
        } else if sequence.draw.marginals().is_none() {
            Values::Spooled(spool::<T>(sequence, array, folder, on_spooled)?)
        } else {
            Values::Bands { preparing: Mutex::default() }
        };
        Ok(Self { sequence, array, values })
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { source: self, band: None }
    }
}

fn spool<T: Value>(
    sequence: &Selection,
    array: &Request,
    folder: Option<&Path>,
    mut on_spooled: impl FnMut(usize),
) -> Result<File> {
    // Beside the output, the disk must hold both.
    let copies = if folder.is_some() { 2 } else { 1 };
    let folder = folder.map_or_else(std::env::temp_dir, Path::to_owned);
    let failed =
        |cause| format!("cannot hold dimension-major paths in {}: {cause}", folder.display());
    let file = tempfile::tempfile_in(&folder).map_err(failed)?;
    let what = format!("holding dimension-major paths in {}", folder.display());
    check_room(&what, (array.values() * size_of::<T>()) as u128 * copies, free_bytes(&file))?;

    let generator = sequence.generator(array.dimensions.clone())?.with_layout(array.layout);
    let mut values = Vec::new();
    for piece in array.in_layout(Layout::PointMajor).pieces(SPOOL_PIECE_BYTES / size_of::<T>()) {
        values.resize(piece.values(), T::zeroed());
        generator.fill_at(piece.offset, &sequence.draw, &mut values)?;
        for (row, step) in values.chunks(piece.points).zip(0..) {
            write_at(&file, bytemuck::cast_slice(row), spool_position::<T>(array, step, &piece))
                .map_err(failed)?;
        }
        on_spooled(values.len());
    }
    Ok(file)
}

fn spool_position<T>(array: &Request, step: usize, piece: &Request) -> u64 {
    ((step * array.points) as u64 + (piece.offset - array.offset)) * size_of::<T>() as u64
}

/// One thread's access to a source.
pub struct Reader<'a> {
    source: &'a Source<'a>,
    band: Option<(Range<usize>, Generator)>,
}

impl Reader<'_> {
    pub fn fill<T: Value>(&mut self, piece: &Request, out: &mut Vec<T>) -> Result {
        let Source { sequence, array, values } = self.source;
        out.resize(piece.values(), T::zeroed());
        let part = sequence.draw.part(piece.dimensions.clone());
        let generator = match (values, &mut self.band) {
            (Values::Spooled(file), _) => {
                let position = spool_position::<T>(array, piece.dimensions.start, piece);
                let read = read_at(file, bytemuck::cast_slice_mut(out), position);
                return Ok(read.map_err(|cause| format!("cannot read the paths back: {cause}"))?);
            }
            (Values::Points(generator), _) => generator,
            (Values::Bands { .. }, Some((band, generator))) if *band == piece.dimensions => {
                generator
            }
            (Values::Bands { preparing }, band) => {
                let generator =
                    sequence.generator(piece.dimensions.clone())?.with_layout(array.layout);
                if sequence.device.is_gpu() {
                    let _turn = preparing.lock();
                    generator.prepare::<T>(&part)?;
                }
                &band.insert((piece.dimensions.clone(), generator)).1
            }
        };
        Ok(generator.fill_at(piece.offset, &part, out)?)
    }
}
