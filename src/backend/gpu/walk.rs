//! What kernels/combine/walk.h is specialised on, and a plan as it reads one. Times and covariances are
//! only its data.

use std::fmt::Write;

use super::{
    device_plan::{PlanArrays, reals},
    hardware::Hardware,
    map_code::MapCode,
};
use crate::{
    combine::{
        joint::Joint,
        node::Node,
        plan::{Output, Plan},
    },
    map::format::Format,
};

/// The most factors that one thread mixes by itself.
const MOST_OWN_FACTORS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub threads: usize,
    /// Those of a block, and the normals that it draws for a node.
    pub factors: usize,
    pub sources: usize,
    /// A thread's values of a node.
    pub width: usize,
    /// Whether those are too many for registers. A leaf then has one step.
    pub is_wide: bool,
    /// The steps of a leaf.
    pub leaf: usize,
    /// The most nodes that wait in memory. A running sum has none.
    pub depth: usize,
    /// The plan's rotated ranks, padded to whole vectors, and how many are drawn together.
    pub rotated: usize,
    pub leading_batch: usize,
    /// A bit for each of a leaf's nodes that is rotated, and whether any node above the leaves is not.
    pub rotated_in_leaf: usize,
    pub draws_above: bool,
    /// Whether a block copies the rotation to shared memory.
    pub stages_rotation: bool,
    pub is_one_step: bool,
    pub is_mixed: bool,
    /// Whether a bridge's first time is 0, which needs no node.
    pub starts_at_zero: bool,
    pub increments: bool,
    pub has_means: bool,
    pub then: Option<MapCode>,
}

/// A node as the walk meets it.
struct Met<'a> {
    /// `None` only pads.
    node: Option<&'a Node>,
    /// Its place in its leaf, unless it lies above those.
    place: Option<usize>,
}

impl Shape {
    /// For one point of all the factors, with leaves of up to `most_leaf` steps.
    pub fn new(joint: &Joint, most_leaf: usize) -> Self {
        let plan = &*joint.plan;
        let has_zero = plan.nodes[0].rank != 0;
        // A bridge starts with a later step than its first.
        let first = usize::from(has_zero);
        let is_bridge = !plan.rotation.is_empty() || plan.nodes[first].step > first;
        let starts_at_zero = is_bridge && has_zero;
        // A gap at a level has at most this many nodes in it.
        let inside = |level: usize| (plan.steps() - 1 - usize::from(starts_at_zero)) >> level;
        let rotated = Self::rotated(plan);
        let with_leaves_at = |level| Self {
            threads: 0,
            factors: plan.factors,
            sources: plan.sources(),
            width: plan.factors,
            is_wide: false,
            leaf: if is_bridge {
                inside(level) + 1
            } else {
                most_leaf.min(1 << plan.steps().ilog2())
            },
            depth: if is_bridge { level + 1 } else { 0 },
            rotated,
            leading_batch: 1 << most_leaf.ilog2().min(rotated.max(1).trailing_zeros()),
            rotated_in_leaf: 0,
            draws_above: true,
            stages_rotation: false,
            is_one_step: plan.steps() == 1,
            is_mixed: plan.mixing.is_some(),
            starts_at_zero,
            increments: plan.output == Output::Increments,
            has_means: matches!(plan.output, Output::Shifted(_)),
            then: joint.then.as_deref().map(MapCode::of),
        };
        let mut levels = (0..).filter(|&level| inside(level) < most_leaf);
        levels
            .find_map(|level| with_leaves_at(level).placing_rotated(plan))
            .expect("leaves of one step have no nodes")
    }

    /// `None` unless every leaf has its rotated nodes in the same places.
    fn placing_rotated(mut self, plan: &Plan) -> Option<Self> {
        if self.rotated == 0 {
            return Some(self);
        }
        let mut drawn = 0;
        self.draws_above = false;
        for Met { node, place } in self.nodes(plan).0 {
            match (node.map(|node| node.rank < self.rotated), place) {
                (Some(true), Some(place)) => self.rotated_in_leaf |= 1 << place,
                (Some(false), Some(place)) => drawn |= 1 << place,
                (Some(false), None) => self.draws_above = true,
                _ => {}
            }
        }
        (self.rotated_in_leaf & drawn == 0).then_some(self)
    }

    /// The bytes of the rotation in shared memory.
    pub fn staged_bytes(&self, format: Format) -> usize {
        usize::from(self.stages_rotation) * self.rotated.pow(2) * format.dtype.size()
    }

    /// The most nodes whose inputs it draws at once.
    pub fn most_drawn(&self) -> usize {
        let in_leaf =
            self.leaf - usize::from(self.depth > 0) - self.rotated_in_leaf.count_ones() as usize;
        in_leaf.max(self.leading_batch)
    }

    pub fn rotated(plan: &Plan) -> usize {
        plan.rotation.len().next_multiple_of(4)
    }

    /// Whether one thread has the registers for all of a point's factors.
    pub fn fits_a_thread(plan: &Plan, format: Format, hardware: Hardware) -> bool {
        // AMD's compiler spills sooner.
        let registers = if hardware.is_short_of_shared_memory { 80 } else { 160 };
        plan.factors <= MOST_OWN_FACTORS
            && plan.factors * Self::rotated(plan) * format.dtype.size() / 4 <= registers
    }

    /// A leaf long enough to hide the wait for its tables, whose values still fit in registers.
    pub fn most_leaf(width: usize) -> usize {
        1 << (16 / width).clamp(4, 8).ilog2()
    }

    /// Its C++ struct, with `more` numbers.
    pub fn definition(&self, name: &str, more: &[(&str, usize)]) -> String {
        let numbers = [
            ("threads", self.threads),
            ("factors", self.factors),
            ("sources", self.sources),
            ("width", self.width),
            ("is_wide", self.is_wide.into()),
            ("leaf", self.leaf),
            ("depth", self.depth),
            ("rotated", self.rotated),
            ("leading_batch", self.leading_batch),
            ("rotated_in_leaf", self.rotated_in_leaf),
            ("draws_above", self.draws_above.into()),
            ("stages_rotation", self.stages_rotation.into()),
            ("is_one_step", self.is_one_step.into()),
            ("is_mixed", self.is_mixed.into()),
            ("starts_at_zero", self.starts_at_zero.into()),
            ("increments", self.increments.into()),
            ("has_means", self.has_means.into()),
            ("has_then", self.then.is_some().into()),
            ("is_then_a_list", self.then.is_some_and(|then| then.is_list()).into()),
        ];
        let mut text = format!("struct {name} {{\n");
        for (name, value) in numbers.iter().chain(more) {
            _ = writeln!(text, "    static constexpr int {name} = {value};");
        }
        let then = self.then.map_or("void".into(), |then| then.name());
        text + &format!("    typedef {then} Then;\n}};\n")
    }

    /// The nodes as the walk meets them, with the leaves' headers.
    fn nodes<'a>(&self, plan: &'a Plan) -> (Vec<Met<'a>>, Vec<u32>) {
        let mut rest = plan.nodes[self.starts_at_zero.into()..].iter();
        if self.depth == 0 {
            let count = plan.steps().div_ceil(self.leaf);
            let met = |k| Met { node: rest.next(), place: Some(k % self.leaf) };
            return ((0..count * self.leaf).map(met).collect(), vec![0; count]);
        }
        let (mut nodes, mut leaves, mut above) =
            (vec![Met { node: rest.next(), place: None }], Vec::new(), 1);
        // Each gap's count of nodes, and its level.
        let mut gaps = vec![(rest.len(), 1)];
        while let Some((count, level)) = gaps.pop() {
            if count > 0 && level < self.depth {
                nodes.push(Met { node: rest.next(), place: None });
                above += 1;
                gaps.extend([(count / 2, level + 1), ((count - 1) / 2, level + 1)]);
                continue;
            }
            let is_short = count + 1 < self.leaf;
            let missing = is_short.then(|| missing_node(self.leaf - 1));
            nodes.extend((0..self.leaf - 1).map(|k| Met {
                node: if Some(k) == missing { None } else { rest.next() },
                place: Some(k),
            }));
            leaves.push(2 * std::mem::take(&mut above) + u32::from(is_short));
        }
        (nodes, leaves)
    }

    /// The plan's dimensions as the walk draws them, for its sources from `first` on. Padding draws dimension 0.
    pub fn draws(&self, plan: &Plan, first: usize) -> Vec<u32> {
        let leading = (0..self.rotated).map(|rank| (rank < plan.steps()).then_some(rank));
        let is_drawn = |met: &Met| match met.place {
            Some(place) => self.rotated_in_leaf >> place & 1 == 0,
            None => met.node.is_some_and(|node| node.rank >= self.rotated),
        };
        let met = self.nodes(plan).0.into_iter().filter(is_drawn);
        let ranks = leading.chain(met.map(|met| met.node.map(|node| node.rank)));
        let of_rank = |rank: Option<usize>| {
            let all = rank.map_or(&[][..], |rank| {
                &plan.dimensions[rank * plan.sources()..][..plan.sources()]
            });
            (first..first + self.sources).map(|source| all.get(source).copied().unwrap_or(0))
        };
        ranks.flat_map(of_rank).collect()
    }

    /// The mixing's entries as a thread with all the factors reads them, by factor and source.
    pub fn own_mixing(&self, format: Format) -> Vec<(usize, usize)> {
        let lanes = 16 / format.dtype.size();
        let row = if self.sources <= lanes / 2 {
            self.sources
        } else {
            self.sources.next_multiple_of(lanes)
        };
        (0..self.factors * row).map(|k| (k / row, k % row)).collect()
    }

    /// The kernel's `Plan`. `mixing` lists the entries to lay out, and `draws` is the length of a block's list.
    pub fn arrays(
        &self,
        plan: &Plan,
        format: Format,
        mixing: &[(usize, usize)],
        dimensions: Vec<u32>,
        draws: usize,
    ) -> PlanArrays {
        let (nodes, leaves) = self.nodes(plan);
        let words = nodes.into_iter().flat_map(|Met { node, .. }| {
            let weights = node.map_or([0.0; 4], |node| {
                [node.left_weight, node.right_weight, node.deviation, 0.0]
            });
            let mut words = reals(weights, format);
            let fourth = words.len() / 4 * 3;
            words[fourth] = node.map_or(0, |node| node.rank as u32);
            words
        });
        // A weight of 0 leaves a sum as it is, so padding changes no value.
        let padded = |rows: &[Vec<f64>], row: usize, column: usize| {
            rows.get(row).and_then(|row| row.get(column)).copied().unwrap_or(0.0)
        };
        let mixing = plan.mixing.iter().flat_map(|of| {
            mixing.iter().map(|&(factor, source)| padded(&of.sources, source, factor))
        });
        let rotation = (0..self.rotated.pow(2))
            .map(|k| padded(&plan.rotation, k / self.rotated, k % self.rotated));
        let means = (0..plan.factors).filter(|_| self.has_means).map(|factor| plan.mean(factor));
        PlanArrays {
            counts: [plan.steps(), plan.factors, leaves.len(), draws].map(|count| count as u32),
            arrays: [
                words.collect(),
                leaves,
                dimensions,
                reals(mixing, format),
                reals(rotation, format),
                reals(means, format),
            ],
        }
    }
}

/// Which of a gap's `count` nodes, depth first, it would lack with one fewer.
fn missing_node(count: usize) -> usize {
    match count {
        1 => 0,
        _ if count % 2 == 1 => 1 + missing_node(count / 2),
        _ => count / 2 + missing_node(count / 2),
    }
}
