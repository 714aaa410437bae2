//! `normal(mean, stddev)`: `fma(z, stddev, mean)`, where `z` is the word's standard normal quantile.
//!
//! `normal(100, 15)` turns `u = 3/4`, whose `z` is 0.674, into 110.1.

use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice_mut;
use fearless_simd::{dispatch, f64x2, f64x8, prelude::*};

use crate::{
    element::Dtype,
    error::{Error, Result},
    map::{
        device_map::{Cost, DeviceFunction, DeviceMap, Lookup, kernel_file},
        format::Format,
        interface::{Map, SharedMap},
        of_normals::in_place,
        writer::{BATCH, Words, Writer, gather},
    },
    math::normal::{
        FIRST_NODE_F32, FIRST_NODE_F64, NODES, locate_f32, locate_f64, step_f32, step_f64,
    },
};

static FUNCTION: DeviceFunction = DeviceFunction {
    name: "Normal",
    source: kernel_file!("distributions/normal.h"),
    cost: Cost::Polynomial,
};

pub struct Normal {
    format: Format,
    pub mean: f64,
    pub stddev: f64,
}

pub fn map(format: Format, mean: f64, stddev: f64) -> Result<SharedMap> {
    Ok(Arc::new(Normal::new(format, "normal", mean, stddev)?))
}

/// Our own distributions refuse a negative `stddev`, which the vendors' take.
pub fn check_stddev(stddev: f64) -> Result<f64> {
    if stddev < 0.0 {
        return Err(Error::invalid(format!("stddev must be 0 or more, not {stddev:?}")));
    }
    Ok(stddev)
}

impl Normal {
    pub fn standard(format: Format) -> Self {
        Self { format, mean: 0.0, stddev: 1.0 }
    }

    /// Errors name the distribution `name`.
    pub fn new(format: Format, name: &str, mean: f64, stddev: f64) -> Result<Self> {
        format.precision(name)?;
        format.check_finite("mean", mean)?;
        format.check_finite("stddev", stddev)?;
        Ok(Self { format, mean, stddev })
    }
}

impl Map for Normal {
    fn output(&self) -> Dtype {
        self.format.real()
    }

    fn apply(&self, Writer { level, .. }: Writer, Words { high, low }: Words, out: &mut [u8]) {
        let Self { mean, stddev, .. } = *self;
        if self.output() == Dtype::F64 {
            let out = cast_slice_mut(out);
            return dispatch!(level.explicit(), simd => normals_f64(simd, high, low, mean, stddev, out));
        }
        #[cfg(target_arch = "x86_64")]
        if let crate::simd::level::Level::Avx512(simd) = level {
            return level.run(
                #[inline(always)]
                || in_registers(simd, high, mean as f32, stddev as f32, cast_slice_mut(out)),
            );
        }
        level.run(
            #[inline(always)]
            || normals_f32(high, mean as f32, stddev as f32, cast_slice_mut(out)),
        );
    }

    fn apply_to_normals(&self, writer: Writer, values: &mut [u8]) -> bool {
        let Self { mean, stddev, .. } = *self;
        in_place!(writer, self.output(), values, |z: T| z.mul_add(stddev as T, mean as T));
        true
    }

    fn on_device(&self) -> DeviceMap<'_> {
        let parameters = [self.stddev, self.mean, 0.0, 0.0].map(|x| self.format.real_parameter(x));
        DeviceMap { function: &FUNCTION, parameters, lookup: Some(nodes(self.output())) }
    }
}

fn nodes(real: Dtype) -> &'static Lookup {
    static LOOKUPS: [OnceLock<Lookup>; 2] = [const { OnceLock::new() }; 2];
    let (kept, bytes) = match real {
        Dtype::F64 => (&LOOKUPS[0], bytemuck::cast_slice::<_, u8>(&NODES.double)),
        _ => (&LOOKUPS[1], bytemuck::cast_slice(&NODES.single)),
    };
    // Half of all words lie in the last octave, beside the centre.
    let copy = || Lookup::new(bytemuck::pod_collect_to_vec(bytes), bytes.len() - 1);
    // A forked child could find this locked, but it could not use its parent's GPU either.
    kept.get_or_init(copy)
}

/// A stack buffer whose vectors do not straddle cache lines.
#[repr(align(64))]
struct Batch<T>([T; BATCH]);

/// In three loops, so that the first and the last are vectorised around the table reads.
#[inline(always)]
fn normals_f32(words: &[u32], mean: f32, stddev: f32, out: &mut [f32]) {
    let (mut indices, mut nodes) = ([0; BATCH], [[0.0; 2]; BATCH]);
    for (out, words) in out.chunks_mut(BATCH).zip(words.chunks(BATCH)) {
        for ((distance, index), &word) in out.iter_mut().zip(&mut indices).zip(words) {
            let (number, own) = locate_f32(word);
            (*index, *distance) = (number - FIRST_NODE_F32, own);
        }
        // SAFETY: the nodes reach from the first word's position to the centre.
        unsafe { gather(&NODES.single, &indices[..out.len()], &mut nodes) };
        for ((value, &word), &node) in out.iter_mut().zip(words).zip(&nodes) {
            *value = step_f32(word, node, *value).mul_add(stddev, mean);
        }
    }
}

/// The same values, with the nodes loaded straight into vectors.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn in_registers(
    simd: fearless_simd::Avx512,
    words: &[u32],
    mean: f32,
    stddev: f32,
    out: &mut [f32],
) {
    use fearless_simd::{f32x16, u32x16};

    use crate::{math::normal::steps_f32, simd::pairs::Pairs};

    let (Batch(numbers), Batch(distances)) = &mut (Batch([0; _]), Batch([0.0; _]));
    let table = Pairs::new(simd, &NODES.single, FIRST_NODE_F32);
    let (whole, rest) = out.split_at_mut(out.len() / 16 * 16);
    for (out, words) in whole.chunks_mut(BATCH).zip(words.chunks(BATCH)) {
        for ((number, distance), &word) in numbers.iter_mut().zip(&mut *distances).zip(words) {
            (*number, *distance) = locate_f32(word);
        }
        let located = numbers.as_chunks().0.iter().zip(distances.as_chunks().0);
        let groups = out.as_chunks_mut().0.iter_mut().zip(words.as_chunks().0);
        for ((out, words), (numbers, distances)) in groups.zip(located) {
            // SAFETY: the nodes reach from the first word's position to the centre.
            let nodes = unsafe { table.load(numbers) };
            let distances = f32x16::load_array_ref(simd, distances);
            let z = steps_f32(u32x16::load_array_ref(simd, words), nodes, distances);
            z.mul_add_precise(stddev, mean).store_array(out);
        }
    }
    for (value, &word) in rest.iter_mut().zip(&words[whole.len()..]) {
        let (number, distance) = locate_f32(word);
        let node = NODES.single[(number - FIRST_NODE_F32) as usize];
        *value = step_f32(word, node, distance).mul_add(stddev, mean);
    }
}

#[inline(always)]
fn normals_f64<S: Simd>(
    simd: S,
    high: &[u32],
    low: &[u32],
    mean: f64,
    stddev: f64,
    out: &mut [f64],
) {
    let (Batch(offsets), Batch(distances), Batch(scales)) =
        &mut (Batch([2 * FIRST_NODE_F64; _]), Batch([0.0; _]), Batch([0.0; _]));
    let mut lows = low.chunks(BATCH);
    for (out, high) in out.chunks_mut(BATCH).zip(high.chunks(BATCH)) {
        let lanes = offsets.iter_mut().zip(&mut *distances).zip(&mut *scales).zip(high);
        // Turning the sign of the factor gives the same product as turning the quantile's.
        let locate = |high: u32, low| {
            let (number, distance) = locate_f64(high, low);
            let sign = f64::from(high as i32).to_bits() & 1 << 63;
            (2 * number, distance, f64::from_bits(stddev.to_bits() ^ sign))
        };
        if let Some(low) = lows.next() {
            for ((((offset, distance), scale), &high), &low) in lanes.zip(low) {
                (*offset, *distance, *scale) = locate(high, Some(low));
            }
        } else {
            for (((offset, distance), scale), &high) in lanes {
                (*offset, *distance, *scale) = locate(high, None);
            }
        }
        let inputs = offsets
            .as_chunks::<16>()
            .0
            .iter()
            .zip(distances.as_chunks::<16>().0)
            .zip(scales.as_chunks::<16>().0);
        for (out, ((offsets, distances), scales)) in out.chunks_mut(16).zip(inputs) {
            let (mut z, mut h) = ([f64x8::splat(simd, 0.0); 2], [f64x8::splat(simd, 0.0); 2]);
            for k in 0..2 {
                // SAFETY: the nodes reach from the first word's position to the centre, and spare
                // lanes hold the first offset or an earlier word's.
                let (node, slope) = unsafe {
                    four_nodes(simd, &offsets[8 * k..][..4])
                        .deinterleave(four_nodes(simd, &offsets[8 * k + 4..][..4]))
                };
                (z[k], h[k]) =
                    (node, slope * f64x8::load_array_ref(simd, &distances.as_chunks().0[k]));
            }
            let z = step_f64(simd, z, h);
            let mut values = [0.0; 16];
            for (k, z) in z.into_iter().enumerate() {
                z.mul_add_precise(f64x8::load_array_ref(simd, &scales.as_chunks().0[k]), mean)
                    .store_array(&mut values.as_chunks_mut().0[k]);
            }
            match out.first_chunk_mut() {
                Some(whole) => *whole = values,
                // A copy, which keeps `values` in registers for the whole groups.
                None => out.copy_from_slice(&std::hint::black_box(values)[..out.len()]),
            }
        }
    }
}

/// # Safety
/// Each offset is twice a node's number.
#[inline(always)]
unsafe fn four_nodes<S: Simd>(simd: S, offsets: &[u64]) -> f64x8<S> {
    let origin = NODES.double.as_ptr().wrapping_sub(FIRST_NODE_F64 as usize).cast::<f64>();
    // SAFETY: the caller vouches for the offsets.
    let pair = |lane: usize| unsafe {
        origin.wrapping_add(offsets[lane] as usize).cast::<[f64; 2]>().read()
    };
    let low = f64x2::load_array(simd, pair(0)).combine(f64x2::load_array(simd, pair(1)));
    low.combine(f64x2::load_array(simd, pair(2)).combine(f64x2::load_array(simd, pair(3))))
}
