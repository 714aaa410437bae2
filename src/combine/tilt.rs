//! A change of variables for standard normals, which sends points to where an integrand matters.
//!
//! The first normals are each scaled, then all reflected in one mirror, then each shifted. A point's
//! weight is the normal density over the new one, so a weighted mean stays unbiased. Shifting one normal
//! by 3 gives the point `x` the weight `exp(4.5 - 3 x)`. kernels/combine/tilt.h has the GPU's side.

use bytemuck::{Pod, Zeroable};

use crate::{element::Real, math::exp::exp_f64};

/// One dimension's part: `x = scale * z + along * mirror + mean`. Mirrors `Turn` in that file.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Turn {
    pub scale: f64,
    pub mirror: f64,
    pub mean: f64,
    /// `along` is the sum of `pull * z`.
    pub pull: f64,
    /// The logarithm of the weight is the sum of `(square * z + linear) * z + constant`.
    pub square: f64,
    pub linear: f64,
    pub constant: f64,
}

#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Tilt {
    pub turns: Vec<Turn>,
}

impl Tilt {
    /// `mirror` is the mirror's unit normal, or all 0 for none.
    fn new(scales: &[f64], mirror: &[f64], means: &[f64]) -> Self {
        let across: f64 = mirror.iter().zip(means).map(|(v, mean)| v * mean).sum();
        let turn = |((&scale, &mirror), &mean): ((&f64, &f64), &f64)| Turn {
            scale,
            mirror,
            mean,
            pull: -2.0 * mirror * scale,
            square: (1.0 - scale * scale) / 2.0,
            linear: -scale * (mean - 2.0 * across * mirror),
            constant: libm::log(scale) - mean * mean / 2.0,
        };
        Self { turns: scales.iter().zip(mirror).zip(means).map(turn).collect() }
    }

    /// Scales and shifts each of the first normals by itself.
    pub fn each(scales: &[f64], means: &[f64]) -> Self {
        Self::new(scales, &vec![0.0; scales.len()], means)
    }

    /// Stretches the first normal, whose points are the most even, and turns it onto the unit vector
    /// `axis`. It then shifts the points along that.
    pub fn along(axis: &[f64], shift: f64, stretch: f64) -> Self {
        let (mut scales, mut mirror) = (vec![1.0; axis.len()], axis.to_vec());
        scales[0] = stretch;
        // Of the two mirrors that do it, this one leaves the other directions nearest to where they were.
        mirror[0] += 1f64.copysign(axis[0]);
        let length = mirror.iter().map(|x| x * x).sum::<f64>().sqrt();
        mirror.iter_mut().for_each(|x| *x = if axis.len() > 1 { *x / length } else { 0.0 });
        let mut tilt = Self::new(&scales, &mirror, &Vec::from_iter(axis.iter().map(|x| x * shift)));
        // The shift is along the first normal's image, so only rounding leaves the others in the weight.
        tilt.turns[1..].iter_mut().for_each(|turn| turn.linear = 0.0);
        tilt
    }

    /// The first normals, on which a weight depends.
    pub fn weighed_dimensions(&self) -> usize {
        self.turns.iter().rposition(|turn| turn.square != 0.0 || turn.linear != 0.0).unwrap_or(0)
            + 1
    }

    pub fn dimensions(&self) -> usize {
        self.turns.len()
    }

    pub fn is_turned(&self) -> bool {
        self.turns.iter().any(|turn| turn.mirror != 0.0)
    }

    /// Changes `normals` in place. They have a row of `points` for each of its dimensions.
    #[inline(always)]
    pub fn apply<T: Real>(&self, normals: &mut [T], points: usize) {
        let mut alongs = vec![0.0; points];
        for (turn, row) in self.turns.iter().zip(normals.chunks_exact(points)) {
            for (along, &z) in alongs.iter_mut().zip(row) {
                *along = turn.pull.mul_add(z.into(), *along);
            }
        }
        for (turn, row) in self.turns.iter().zip(normals.chunks_exact_mut(points)) {
            let (scale, mirror, mean) =
                (T::rounded(turn.scale), T::rounded(turn.mirror), T::rounded(turn.mean));
            for (z, &along) in row.iter_mut().zip(&alongs) {
                *z = z.fused(scale, T::rounded(along).fused(mirror, mean));
            }
        }
    }

    /// The weights of the points that `apply` makes of such `normals`.
    #[inline(always)]
    pub fn weigh<T: Real>(&self, normals: &[T], weights: &mut [f64]) {
        weights.fill(self.log_weight_at_origin());
        for (turn, row) in self.turns.iter().zip(normals.chunks_exact(weights.len())) {
            for (sum, &z) in weights.iter_mut().zip(row) {
                *sum = turn.square.mul_add(z.into(), turn.linear).mul_add(z.into(), *sum);
            }
        }
        weights.iter_mut().for_each(|weight| *weight = exp_f64(*weight));
    }

    pub fn log_weight_at_origin(&self) -> f64 {
        self.turns.iter().map(|turn| turn.constant).sum()
    }

    /// The weight that a point would have, if it were made at `x`.
    pub fn weight_at(&self, x: impl Fn(usize) -> f64) -> f64 {
        let turns = || self.turns.iter().enumerate();
        let across: f64 = turns().map(|(j, turn)| turn.mirror * (x(j) - turn.mean)).sum();
        let term = |(j, turn): (usize, &Turn)| {
            let z = (x(j) - turn.mean - 2.0 * across * turn.mirror) / turn.scale;
            (turn.square * z + turn.linear) * z + turn.constant
        };
        exp_f64(turns().map(term).sum())
    }
}
