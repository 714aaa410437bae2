//! The order in which a path's values are made, and from what.
//!
//! A bridge over the steps 0 to 3 makes step 3, then 1 from that, then 0 and 2 from their
//! neighbours. Those are its ranks 0 to 3, and the best dimensions go to the first ranks.
//!
//! The nodes are listed depth first, as 3, 1, 0, 2, so that values are finished in the order of
//! time. Making step 0 finishes 0 and 1, and making step 2 finishes 2 and 3. A walk then needs only
//! the last finished value, and a short stack of those that wait.

use std::{collections::VecDeque, ops::Range};

use crate::element::Real;

/// One value of a path, from a normal and the values on either side that are known before it.
#[derive(Clone, Copy, PartialEq)]
pub struct Node {
    pub left_weight: f64,
    pub right_weight: f64,
    pub deviation: f64,
    pub step: usize,
    /// The neighbours' steps. A missing one counts as 0.
    pub left: Option<usize>,
    pub right: Option<usize>,
    pub rank: usize,
}

impl Node {
    fn after(left: Option<usize>, step: usize, times: &[f64]) -> Self {
        let elapsed = times[step] - left.map_or(0.0, |left| times[left]);
        Self {
            left_weight: 1.0,
            right_weight: 0.0,
            deviation: elapsed.sqrt(),
            step,
            left,
            right: None,
            rank: 0,
        }
    }

    fn between(left: Option<usize>, step: usize, right: usize, times: &[f64]) -> Self {
        let start = left.map_or(0.0, |left| times[left]);
        let before = times[step] - start;
        let gap = times[right] - start;
        let left_weight = (times[right] - times[step]) / gap;
        Self {
            left_weight,
            right_weight: before / gap,
            deviation: (before * left_weight).sqrt(),
            right: Some(right),
            ..Self::after(left, step, times)
        }
    }

    /// The function from the node's normal and its neighbours to its value.
    #[inline(always)]
    pub fn formula<T: Real>(&self) -> impl Fn(T, T, T) -> T + use<T> {
        let left_weight = T::rounded(self.left_weight);
        let right_weight = T::rounded(self.right_weight);
        let deviation = T::rounded(self.deviation);
        #[inline(always)]
        move |normal: T, left: T, right: T| {
            normal.fused(deviation, left.fused(left_weight, right * right_weight))
        }
    }
}

/// A running sum.
pub fn steps(times: &[f64]) -> Vec<Node> {
    let random = random_steps(times);
    let node = |step| Node::after(previous(step, &random), step, times);
    ranked(random.clone().map(node).collect(), times)
}

/// The end first, then ever finer midpoints. Gaps are halved by count and not by time, so that
/// paths move smoothly with the times.
pub fn bridge(times: &[f64]) -> Vec<Node> {
    let random = random_steps(times);
    let (mut nodes, mut gaps) = (Vec::new(), VecDeque::new());
    if let Some(last) = random.clone().next_back() {
        nodes.push(Node::after(None, last, times));
        gaps.push_back(random.start..last);
    }
    while let Some(gap) = gaps.pop_front() {
        if !gap.is_empty() {
            let step = gap.start + (gap.len() - 1) / 2;
            nodes.push(Node::between(previous(gap.start, &random), step, gap.end, times));
            gaps.extend([gap.start..step, step + 1..gap.end]);
        }
    }
    ranked(nodes, times)
}

/// The value at time 0 is 0, and needs no randomness.
fn random_steps(times: &[f64]) -> Range<usize> {
    usize::from(times[0] == 0.0)..times.len()
}

fn previous(step: usize, random: &Range<usize>) -> Option<usize> {
    (step > random.start).then(|| step - 1)
}

/// Ranks `nodes` in their order, with a time of 0 last, and lists them depth first.
fn ranked(mut nodes: Vec<Node>, times: &[f64]) -> Vec<Node> {
    let first_random = random_steps(times).start;
    nodes.extend((0..first_random).map(|step| Node::after(None, step, times)));
    nodes.iter_mut().enumerate().for_each(|(rank, node)| node.rank = rank);
    // By the start of a node's gap. Among equals the widest gap has the first rank, and stays first.
    nodes.sort_by_key(|node| node.left.map_or(first_random.min(node.step), |left| left + 1));
    nodes
}
