//! The kernels of graphs and of JAX, whose first point is a number in the GPU's memory.

use quasirand::{
    Device, Distribution, Draw, Dtype, Generator, Layout, Numbers, Position, Scramble, Sobol,
    Starts, Target,
};

use super::{Check, same_bits};
use crate::Result;

const DIMENSIONS: usize = 5;

pub fn checks(gpu: &Device) -> Vec<Check<'_>> {
    let mut checks: Vec<Check> = vec![("a position on the GPU".into(), Box::new(|| position(gpu)))];
    for layout in [Layout::PointMajor, Layout::DimensionMajor] {
        // Many short runs have a kernel of their own.
        for (draws, points) in [(2, 3000), (64, 2)] {
            let name = format!("{draws} runs of {points} points, {layout:?}");
            checks.push((name, Box::new(move || runs(gpu, layout, draws, points))));
        }
    }
    checks
}

fn generator(device: &Device) -> Result<Generator> {
    Ok(Generator::new(&Sobol::new(DIMENSIONS)?.scrambled(Scramble::Owen, 1, 0), device)?)
}

/// Checks that `write` fills equal parts of a buffer with the points from these offsets.
fn compare(
    gpu: &Device,
    layout: Layout,
    (offsets, points): (&[u32], usize),
    write: impl FnOnce(&Generator, &Draw, Target) -> quasirand::Result<()>,
) -> Result {
    let draw = Draw::from(Distribution::STANDARD_NORMAL);
    let buffer = gpu.alloc::<f32>(offsets.len() * points * DIMENSIONS)?;
    // SAFETY: it is the buffer's own memory, which is read only after a wait.
    let target =
        unsafe { Target::device_at(buffer.as_ptr().addr() as u64, buffer.len(), Dtype::F32) };
    write(&generator(gpu)?.with_layout(layout), &draw, target)?;
    let (mut expected, cpu) =
        (vec![0f32; buffer.len()], generator(&Device::cpu())?.with_layout(layout));
    for (part, &offset) in expected.chunks_mut(points * DIMENSIONS).zip(offsets) {
        cpu.fill_at(offset.into(), &draw, part)?;
    }
    same_bits(&buffer.to_vec()?, &expected, 0)
}

fn runs(gpu: &Device, layout: Layout, draws: usize, points: usize) -> Result {
    let offsets = Vec::from_iter((0..draws as u32).map(|draw| 1_000_003 * draw));
    let uploaded = gpu.upload(bytemuck::cast_slice(&offsets))?;
    let numbers = Numbers { address: uploaded.lend(), words_each: 1, is_signed: false };
    let starts = Starts { draws, offsets: numbers, replicates: None, is_held_by_caller: false };
    // SAFETY: the offsets are on the GPU until the values have been read.
    compare(gpu, layout, (&offsets, points), |generator, draw, target| unsafe {
        generator.write_from(&starts, draw, target)
    })
}

/// A graph's replay moves it with the same kernel.
fn position(gpu: &Device) -> Result {
    const FAR: u128 = (1 << 32) - 100;
    let (generator, sobol) = (generator(gpu)?, Sobol::new(DIMENSIONS)?);
    let mut position = generator.on_its_gpu(&Position::default())?;
    position.seek(FAR)?;
    let seen = (position.take(&sobol, 60)?, position.take(&sobol, 60).is_err(), position.peek());
    if seen == (FAR, true, FAR + 60) {
        Ok(())
    } else {
        Err(format!("it went wrong: {seen:?}").into())
    }
}
