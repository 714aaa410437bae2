//! A matrix times rows of values, in tiles that stay in registers.
//!
//! Each output is one chain of multiply-adds, from 0 and in the order of the inputs. So no tiling
//! changes a bit, and a GPU's sums are the same.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{dispatch, f32x16, f64x8, prelude::*};

use crate::{
    element::Real,
    simd::{
        level::Level,
        line::{LINE_BYTES, Line},
    },
};

/// The outputs of a tile. With its lines they take three quarters of the vector registers.
const PANEL: usize = 6;
/// The inputs whose lines stay in L1 while every panel passes over them.
const DEPTH: usize = 96;
/// A small matrix takes as many tiles at a time as have this much of L1, since each turn has its cost.
const TURN_BYTES: usize = 16 << 10;

pub struct Matrix<T> {
    inputs: usize,
    outputs: usize,
    /// For each run of `DEPTH` inputs, each panel's weights of those.
    weights: Vec<[T; PANEL]>,
}

/// Memory that a product works in, and that the next may use again.
#[derive(Default)]
pub struct Scratch(Vec<Line>);

impl<T: Real> Matrix<T> {
    /// `weight` takes an output and an input. There are no more inputs than outputs.
    pub fn new(outputs: usize, inputs: usize, weight: impl Fn(usize, usize) -> f64) -> Self {
        let mut weights = Vec::with_capacity(outputs.div_ceil(PANEL) * inputs);
        for first_input in (0..inputs).step_by(DEPTH) {
            for first in (0..outputs).step_by(PANEL) {
                weights.extend((first_input..inputs.min(first_input + DEPTH)).map(|input| {
                    std::array::from_fn(|k| match first + k < outputs {
                        true => T::rounded(weight(first + k, input)),
                        false => T::zeroed(),
                    })
                }));
            }
        }
        Self { inputs, outputs, weights }
    }

    /// Input `k` is `rows[place(k)]`, which output `k` then replaces. The rows are equally long.
    pub fn multiply(
        &self,
        level: Level,
        rows: &mut [impl AsMut<[T]>],
        place: impl Fn(usize) -> usize,
        Scratch(scratch): &mut Scratch,
    ) {
        let lanes = rows[0].as_mut().len();
        if lanes == 1 {
            scratch.resize(self.inputs.div_ceil(8), bytemuck::Zeroable::zeroed());
            return level.run(
                #[inline(always)]
                || self.multiply_one(rows, place, cast_slice_mut(scratch)),
            );
        }
        let lines = if level.has_line_registers() && lanes >= 4 * LINE_BYTES / size_of::<T>() {
            4
        } else {
            1
        };
        let (width, panels) = (lines * LINE_BYTES / size_of::<T>(), self.outputs.div_ceil(PANEL));
        let (tile_inputs, tile_sums) = (self.inputs * width, panels * PANEL * width);
        let tile_bytes = (tile_inputs + tile_sums) * size_of::<T>();
        let tiles = (TURN_BYTES / tile_bytes).clamp(1, lanes.div_ceil(width));
        scratch.resize(tiles * tile_bytes / LINE_BYTES, bytemuck::Zeroable::zeroed());
        let (inputs, sums) = cast_slice_mut::<_, T>(scratch).split_at_mut(tiles * tile_inputs);
        // Where a line of row `k` lies, in tiles of `height` rows.
        let spot = |height: usize, k: usize, line: usize| {
            let within = line & (lines - 1);
            (line - within) * height + k * lines + within
        };
        for start in (0..lanes).step_by(tiles * width) {
            let run = start..lanes.min(start + tiles * width);
            level.run(
                #[inline(always)]
                || {
                    for k in 0..self.inputs {
                        let (whole, rest) = bytes(&mut rows[place(k)].as_mut()[run.clone()]);
                        let room = bytes(inputs).0;
                        for (line, &own) in whole.iter().enumerate() {
                            room[spot(self.inputs, k, line)] = own;
                        }
                        if !rest.is_empty() {
                            room[spot(self.inputs, k, whole.len())][..rest.len()]
                                .copy_from_slice(rest);
                        }
                    }
                },
            );
            let weights = self.weights.as_flattened();
            macro_rules! sum {
                ($vector:ident, $lines:literal) => {
                    dispatch!(level.explicit(), simd => for tile in 0..run.len().div_ceil(width) {
                        let inputs = cast_slice(&inputs[tile * tile_inputs..][..tile_inputs]);
                        let sums = cast_slice_mut(&mut sums[tile * tile_sums..][..tile_sums]);
                        sum_tiles::<_, $vector<_>, $lines>(simd, cast_slice(weights), inputs, sums);
                    })
                };
            }
            match (size_of::<T>(), lines) {
                (4, 1) => sum!(f32x16, 1),
                (4, _) => sum!(f32x16, 4),
                (_, 1) => sum!(f64x8, 1),
                _ => sum!(f64x8, 4),
            }
            level.run(
                #[inline(always)]
                || {
                    for k in 0..self.outputs {
                        let (whole, rest) = bytes(&mut rows[place(k)].as_mut()[run.clone()]);
                        let made = bytes(sums).0;
                        for (line, own) in whole.iter_mut().enumerate() {
                            *own = made[spot(panels * PANEL, k, line)];
                        }
                        if !rest.is_empty() {
                            rest.copy_from_slice(
                                &made[spot(panels * PANEL, k, whole.len())][..rest.len()],
                            );
                        }
                    }
                },
            );
        }
    }

    /// One point has no lanes to share, so its vectors run along a panel.
    #[inline(always)]
    fn multiply_one(
        &self,
        rows: &mut [impl AsMut<[T]>],
        place: impl Fn(usize) -> usize,
        inputs: &mut [T],
    ) {
        let inputs = &mut inputs[..self.inputs];
        inputs.iter_mut().enumerate().for_each(|(k, input)| *input = rows[place(k)].as_mut()[0]);
        let panels = self.outputs.div_ceil(PANEL);
        for panel in 0..panels {
            let mut sums = [T::zeroed(); PANEL];
            for (number, inputs) in inputs.chunks(DEPTH).enumerate() {
                let weights = &self.weights[number * DEPTH * panels + panel * inputs.len()..];
                for (weights, &input) in weights.iter().zip(inputs) {
                    for k in 0..PANEL {
                        sums[k] = weights[k].fused(input, sums[k]);
                    }
                }
            }
            for (output, sum) in (panel * PANEL..self.outputs).zip(sums) {
                rows[place(output)].as_mut()[0] = sum;
            }
        }
    }
}

/// Its whole lines, which are copied with no call of memcpy, and the rest.
#[inline(always)]
fn bytes<T: Real>(values: &mut [T]) -> (&mut [[u8; LINE_BYTES]], &mut [u8]) {
    cast_slice_mut(values).as_chunks_mut()
}

/// `inputs` and `sums` have `LINES` vectors for each input and each output.
#[inline(always)]
fn sum_tiles<S: Simd, V: SimdFloat<S>, const LINES: usize>(
    simd: S,
    mut weights: &[V::Element],
    inputs: &[V::Element],
    sums: &mut [V::Element],
) {
    let lanes = LINE_BYTES / size_of::<V::Element>();
    let (width, zero) = (LINES * lanes, V::splat(simd, Default::default()));
    for (number, inputs) in inputs.chunks(DEPTH * width).enumerate() {
        for sums in sums.chunks_exact_mut(PANEL * width) {
            let mut tile = [[zero; LINES]; PANEL];
            if number > 0 {
                for k in 0..PANEL * LINES {
                    tile[k / LINES][k % LINES] = V::from_slice(simd, &sums[k * lanes..][..lanes]);
                }
            }
            let own;
            (own, weights) = weights.split_at(inputs.len() / width * PANEL);
            for (weights, input) in
                own.as_chunks::<PANEL>().0.iter().zip(inputs.chunks_exact(width))
            {
                let mut values = [zero; LINES];
                for line in 0..LINES {
                    values[line] = V::from_slice(simd, &input[line * lanes..][..lanes]);
                }
                for k in 0..PANEL {
                    let weight = V::splat(simd, weights[k]);
                    for line in 0..LINES {
                        tile[k][line] = weight.mul_add_precise(values[line], tile[k][line]);
                    }
                }
            }
            for k in 0..PANEL * LINES {
                tile[k / LINES][k % LINES].store_slice(&mut sums[k * lanes..][..lanes]);
            }
        }
    }
}
