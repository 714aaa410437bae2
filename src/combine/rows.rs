//! Follows a plan on the CPU, for many points at once. Each value of a point has a row, with a
//! lane for each point, so every step is a loop that the compiler vectorises.

use std::sync::Arc;

use super::{
    node::Node,
    plan::{Output, Plan},
    product::{Matrix, Scratch},
};
use crate::{element::Real, error::Result, simd::level::Level};

/// A plan's mixing and its rotation, laid out for the CPU.
struct Matrices<T> {
    mixing: Option<Matrix<T>>,
    rotation: Matrix<T>,
    /// The step of each rotated rank.
    leading: Vec<usize>,
}

impl Plan {
    /// One point's values, from its normals.
    pub fn build<T: Real>(&self, normals: &[T], values: &mut [T]) -> Result<()> {
        self.check(T::DTYPE, normals.len())?;
        self.check(T::DTYPE, values.len())?;
        let level = Level::best();
        level.run(
            #[inline(always)]
            || {
                let normal = |dimension: usize, row: &mut [T]| row[0] = normals[dimension];
                let rows = values.as_chunks_mut::<1>().0;
                self.combine(level, rows, &[T::zeroed()], &mut Scratch::default(), normal);
            },
        );
        Ok(())
    }

    /// Fills `rows`, which are as long as `zeros`. `normal` fills a row with a dimension's standard
    /// normals.
    #[inline(always)]
    pub fn combine<T: Real>(
        &self,
        level: Level,
        rows: &mut [impl AsMut<[T]>],
        zeros: &[T],
        scratch: &mut Scratch,
        mut normal: impl FnMut(usize, &mut [T]),
    ) {
        let (steps, sources, rotated) = (self.steps(), self.sources(), self.rotation.len());
        let matrices = (self.mixing.is_some() || rotated > 0).then(|| self.matrices::<T>());
        let mixing = matrices.as_ref().and_then(|matrices| matrices.mixing.as_ref());
        // Until its node has run, a row holds the node's input.
        let mut draw_inputs = |rank: usize, step: usize, rows: &mut [_], scratch: &mut Scratch| {
            for (source, &dimension) in
                self.dimensions[rank * sources..][..sources].iter().enumerate()
            {
                normal(dimension as usize, AsMut::as_mut(&mut rows[source * steps + step]));
            }
            if let Some(mixing) = mixing {
                mixing.multiply(level, rows, |factor| factor * steps + step, scratch);
            }
        };
        if let Some(Matrices { rotation, leading, .. }) =
            matrices.as_deref().filter(|_| rotated > 0)
        {
            for (rank, &step) in leading.iter().enumerate() {
                draw_inputs(rank, step, rows, scratch);
            }
            for path in rows.chunks_exact_mut(steps) {
                rotation.multiply(level, path, |rank| leading[rank], scratch);
            }
        }
        for node in &self.nodes {
            if node.rank >= rotated {
                draw_inputs(node.rank, node.step, rows, scratch);
            }
            // A multivariate normal's one node adds only 0, which goes in with the mean.
            if !matches!(self.output, Output::Shifted(_)) {
                for factor in 0..self.factors {
                    run_node(node, &mut rows[factor * steps..][..steps], zeros);
                }
            }
        }
        for (factor, path) in rows.chunks_exact_mut(steps).enumerate() {
            match &self.output {
                Output::Levels => {}
                Output::Increments => take_differences(path),
                Output::Shifted(means) => {
                    let mean = T::rounded(means[factor]) + T::zeroed();
                    path[0].as_mut().iter_mut().for_each(|value| *value = *value + mean);
                }
            }
        }
    }

    fn matrices<T: Real>(&self) -> Arc<Matrices<T>> {
        let make = || {
            let rotated = self.rotation.len();
            let mut leading = vec![0; rotated];
            for node in self.nodes.iter().filter(|node| node.rank < rotated) {
                leading[node.rank] = node.step;
            }
            let mixing = self.mixing.as_ref().map(|mixing| {
                Matrix::new(self.factors, self.sources(), |factor, source| {
                    mixing.sources[source][factor]
                })
            });
            let rotation = Matrix::new(rotated, rotated, |rank, input| self.rotation[rank][input]);
            Ok(Arc::new(Matrices { mixing, rotation, leading }))
        };
        self.copies.get_or_make(T::DTYPE, make).expect("they cannot fail")
    }
}

#[inline(always)]
fn run_node<T: Real>(node: &Node, path: &mut [impl AsMut<[T]>], zeros: &[T]) {
    let (earlier, rest) = path.split_at_mut(node.step);
    let (own, later) = rest.split_at_mut(1);
    let left = node.left.map_or(zeros, |left| earlier[left].as_mut());
    let right = node.right.map_or(zeros, |right| later[right - node.step - 1].as_mut());
    let formula = node.formula();
    for ((value, &left), &right) in own[0].as_mut().iter_mut().zip(left).zip(right) {
        *value = formula(*value, left, right);
    }
}

#[inline(always)]
fn take_differences<T: Real>(path: &mut [impl AsMut<[T]>]) {
    for step in (1..path.len()).rev() {
        let (earlier, rest) = path.split_at_mut(step);
        for (value, &before) in rest[0].as_mut().iter_mut().zip(&*earlier[step - 1].as_mut()) {
            *value = *value - before;
        }
    }
}
