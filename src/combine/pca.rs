//! Principal components, at little more than a bridge's cost.
//!
//! A bridge's first ranks hold nearly all of a path's variance. Rotating independent normals leaves
//! them independent, so those ranks' inputs can be rotated until each adds a shape that is
//! orthogonal to the others'. The shapes are then close to the leading eigenvectors, and the
//! covariance is still exact. Up to as many steps as are rotated, they are the eigenvectors.

use super::{
    eigen::{orthogonalise, squared_length},
    node::Node,
    plan::Plan,
};
use crate::error::Result;

/// More bring the error of an Asian call no closer to that of the exact decomposition.
const ROTATED_RANKS: usize = 32;
/// Several factors share the best dimensions, so each needs fewer.
const ROTATED_RANKS_OF_SEVERAL: usize = 16;

/// Rotates the first ranks of a bridge, and gives out the dimensions by falling variance.
pub fn rotate(plan: &mut Plan, times: &[f64]) -> Result<()> {
    let steps = plan.steps();
    let rotated =
        steps.min(if plan.factors == 1 { ROTATED_RANKS } else { ROTATED_RANKS_OF_SEVERAL });
    let mut nodes: Vec<&Node> = plan.nodes.iter().collect();
    nodes.sort_by_key(|node| node.rank);

    // Each shape is followed by its weights of the bridge's ranks.
    let mut components = vec![vec![0.0; steps + rotated]; rotated];
    for (component, node) in components.iter_mut().zip(&nodes) {
        shape(node, times).for_each(|(step, height)| component[step] = height);
        component[steps + node.rank] = 1.0;
    }
    orthogonalise(&mut components, steps)?;

    let of_component = components.iter().map(|component| squared_length(&component[..steps]));
    let of_node = |node: &&Node| shape(node, times).map(|(_, height)| height * height).sum();
    let of_ranks = of_component.chain(nodes[rotated..].iter().map(of_node));
    let of_sources =
        plan.mixing.as_ref().map_or(vec![1.0; plan.factors], |mixing| mixing.variances());
    let (of_ranks, of_sources) = (octaves(&Vec::from_iter(of_ranks)), octaves(&of_sources));
    let mut order = Vec::from_iter(0..plan.dimensions.len());
    order.sort_by_key(|input| {
        of_ranks[input / of_sources.len()] + of_sources[input % of_sources.len()]
    });
    for (dimension, input) in order.into_iter().enumerate() {
        plan.dimensions[input] = dimension as u32;
    }
    let weights_of = |rank| components.iter().map(|component| component[steps + rank]).collect();
    plan.rotation = (0..rotated).map(weights_of).collect();
    Ok(())
}

/// How many times each variance must be doubled to reach the first, to the nearest count. In an exact
/// order, the least bump would swap the dimensions of equal variances. These counts change only at
/// irrational ratios, and equal ones keep their order.
fn octaves(variances: &[f64]) -> Vec<i32> {
    let octaves = |variance: &f64| libm::log2(variances[0] / variance).round().min(1e4) as i32;
    variances.iter().map(octaves).collect()
}

/// What an input of 1 adds to the path, by step: a tent over the node's gap. Times count in units of
/// the last, so that no square overflows.
fn shape(node: &Node, times: &[f64]) -> impl Iterator<Item = (usize, f64)> {
    let peak = node.deviation / times[times.len() - 1].max(f64::MIN_POSITIVE).sqrt();
    let start = node.left.map_or(0.0, |left| times[left]);
    let gap = node.left.map_or(0, |left| left + 1)..node.right.unwrap_or(node.step + 1);
    gap.map(move |step| {
        let foot = node.right.filter(|_| step > node.step).map_or(start, |right| times[right]);
        let share =
            if step == node.step { 1.0 } else { (times[step] - foot) / (times[node.step] - foot) };
        (step, peak * share)
    })
}
