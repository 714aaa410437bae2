//! Draws whose offsets only the device knows.

use quasirand::{
    Brownian, Construction, Device, Distribution, Draw, Dtype, ErrorKind, Generator, Layout,
    Numbers, Scramble, Sobol, Starts, Target, Width,
};

use super::{Backend, guest::Caller};

const NORMAL: Distribution = Distribution::STANDARD_NORMAL;

fn bits(values: &[f32]) -> &[u32] {
    bytemuck::cast_slice(values)
}

pub fn each_replay_takes_the_next_points(Backend { device, .. }: &Backend) {
    let sobol = Sobol::new(6).unwrap().scrambled(Scramble::Owen, 1, 0);
    let paths = Brownian::new(&[0.5, 1.0, 2.0], 2, Construction::Bridge).unwrap();
    let draws = [(Draw::from(NORMAL), 333), (paths.into(), 70)];
    let caller = Caller::on(device);
    let stream = caller.new_stream();
    for layout in [Layout::PointMajor, Layout::DimensionMajor] {
        let on = |device| Generator::new(&sobol, device).unwrap().with_layout(layout);
        let (mut gpu, mut cpu) = (on(device), on(&Device::cpu()));
        // SAFETY: the stream is of this context, and is never destroyed.
        unsafe { gpu.set_stream(stream) };
        let mut buffers = draws.each_ref().map(|draw| device.alloc::<f32>(6 * draw.1).unwrap());
        let mut pure = device.alloc::<f32>(6).unwrap();
        let replay = caller.capture(stream, || {
            for ((draw, _), buffer) in draws.iter().zip(&mut buffers) {
                gpu.fill_device(draw, buffer).unwrap();
            }
            gpu.fill_device_at(9, NORMAL, &mut pure).unwrap();
        });
        assert_eq!(gpu.position(), 0);
        let (mut ours, mut theirs) = ([0f32; 12], [0f32; 12]);
        for seek in [None, None, Some(1 << 31), None] {
            replay();
            // Nothing has waited for the replay yet.
            gpu.fill(NORMAL, &mut ours).unwrap();
            for ((draw, _), buffer) in draws.iter().zip(&buffers) {
                let mut expected = vec![0f32; buffer.len()];
                cpu.fill(draw, &mut expected).unwrap();
                assert!(buffer.to_vec().unwrap() == expected, "{draw:?} {layout:?}");
            }
            cpu.fill(NORMAL, &mut theirs).unwrap();
            assert_eq!((ours, gpu.position()), (theirs, cpu.position()));
            assert!(gpu.fill(NORMAL, &mut [0u32; 6]).is_err());
            gpu.clone().fill(NORMAL, &mut ours).unwrap();
            for generator in [&mut gpu, &mut cpu] {
                seek.into_iter().for_each(|index| generator.seek(index).unwrap());
            }
        }
        cpu.fill_at(9, NORMAL, &mut theirs[..6]).unwrap();
        assert_eq!(pure.to_vec().unwrap(), theirs[..6]);
    }
}

pub fn a_replay_past_the_end_is_plain_and_then_an_error(Backend { device, .. }: &Backend) {
    let caller = Caller::on(device);
    let stream = caller.new_stream();
    for width in [Width::Bits32, Width::Bits64] {
        let sobol = Sobol::builder(3).width(width).build().unwrap();
        let (mut gpu, last) =
            (Generator::new(&sobol, device).unwrap(), u64::MAX >> (64 - width.bits()));
        // SAFETY: the stream is of this context, and is never destroyed.
        unsafe { gpu.set_stream(stream) };
        let (mut buffer, mut expected) =
            (device.alloc::<f32>(3 * 4096).unwrap(), vec![0f32; 3 * 4096]);
        let replay = caller.capture(stream, || gpu.fill_device(NORMAL, &mut buffer).unwrap());
        Generator::new(&sobol, &Device::cpu())
            .unwrap()
            .fill_at(last - 4095, NORMAL, &mut expected)
            .unwrap();
        gpu.seek(last - 4095).unwrap();
        replay();
        assert!(buffer.to_vec().unwrap() == expected && gpu.position() == 1 << width.bits());
        for start in [None, Some(last - 4094)] {
            start.into_iter().for_each(|index| gpu.seek(index).unwrap());
            replay();
            assert!(buffer.to_vec().unwrap().iter().all(|value| value.is_nan()));
            let error = gpu.fill(NORMAL, &mut [0f32; 3]).unwrap_err();
            assert!(error.kind() == ErrorKind::PastEnd && error.to_string().contains("replay"));
        }
        assert_eq!(gpu.position(), u128::from(last - 4094));
    }
}

/// As `vmap` asks. The last two starts are out of range.
pub fn one_launch_draws_from_many_starts(Backend { device, .. }: &Backend) {
    let starts = [(0, 3), (77, 0), (4095, 9), (1 << 31, 1), (-1, 0), (u32::MAX.into(), 0)];
    draw_from(device, &starts);
    // So many small draws have a kernel of their own.
    draw_from(device, &starts.repeat(6));
}

fn draw_from(device: &Device, starts: &[(i64, i32)]) {
    let (offsets, replicates): (Vec<_>, Vec<_>) = starts.iter().copied().unzip();
    let offsets = device.upload(bytemuck::cast_slice(&offsets)).unwrap();
    let replicates = device.upload(bytemuck::cast_slice(&replicates)).unwrap();
    let numbers = |address, words_each| Numbers { address, words_each, is_signed: true };
    let sobol = Sobol::new(5).unwrap().scrambled(Scramble::Owen, 1, 0);
    let paths = Brownian::new(&[1.0, 2.0, 3.0, 4.0, 5.0], 1, Construction::Bridge).unwrap();
    for (draw, points, count) in [
        (Draw::from(NORMAL), 2, None),
        (NORMAL.into(), 5000, None),
        (NORMAL.into(), 100, Some(2)),
        (paths.into(), 300, None),
    ] {
        for layout in [Layout::PointMajor, Layout::DimensionMajor] {
            let on = |sobol: &Sobol, device: &Device| {
                let generator = Generator::new(sobol, device).unwrap().with_layout(layout);
                count.map_or(generator.clone(), |count| generator.with_replicates(count).unwrap())
            };
            let len = 5 * points * count.unwrap_or(1);
            let buffer = device.alloc::<f32>(starts.len() * len).unwrap();
            let from = Starts {
                draws: starts.len(),
                offsets: numbers(offsets.lend(), 2),
                replicates: count.map(|_| numbers(replicates.lend(), 1)),
                is_held_by_caller: false,
            };
            // SAFETY: all the memory is the device's, and lives until the wait below.
            unsafe {
                let target =
                    Target::device_at(buffer.as_ptr().addr() as u64, buffer.len(), Dtype::F32);
                on(&sobol, device).write_from(&from, &draw, target).unwrap();
            }
            for (actual, &(offset, replicate)) in buffer.to_vec().unwrap().chunks(len).zip(starts) {
                let own = sobol.with_replicate(count.map_or(0, |_| replicate as u64));
                let mut expected = vec![f32::from_bits(u32::MAX); len];
                let _ = on(&own, &Device::cpu()).fill_at(offset as u64, &draw, &mut expected);
                assert!(bits(actual) == bits(&expected), "{draw:?} {layout:?} from {offset}");
            }
        }
    }
}
