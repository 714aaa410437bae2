//! How a point's standard normals become its values.
//!
//! A point holds each factor's path in turn. Every device does the same sums in the same order:
//!
//! 1. Each rank of each source has a dimension, and so a normal.
//! 2. With a mixing, a factor's input of a rank is a weighted sum of the sources' normals.
//!    Without one, each factor is its own source.
//! 3. With a rotation, the inputs of the first ranks are replaced by weighted sums of them.
//! 4. Each node makes a value from its input and its neighbours.
//! 5. The output is that value, its increment, or the value plus a mean.
//!
//! A multivariate normal is a path of one step, at time 1.

use std::{fmt, hash::Hash, sync::Arc};

use super::{covariance::Mixing, node::Node};
use crate::{
    cache::{self, Key, cached},
    element::Dtype,
    error::{Error, Result},
    memo::Memo,
};

#[derive(Clone)]
pub struct Plan {
    /// Of all that it was made from.
    pub key: Key,
    /// Its copy for each kernel on a GPU, and for each type on the CPU.
    pub copies: Memo,
    /// One factor's, depth first.
    pub nodes: Vec<Node>,
    pub factors: usize,
    /// The dimension of each rank's sources, rank by rank.
    pub dimensions: Vec<u32>,
    pub mixing: Option<Arc<Mixing>>,
    /// For each of the first ranks, the weight of each of those ranks' inputs.
    pub rotation: Vec<Vec<f64>>,
    pub output: Output,
    /// The largest time, variance or mean, which must fit the type.
    pub magnitude: f64,
}

#[derive(Clone, PartialEq)]
pub enum Output {
    Levels,
    Increments,
    /// A mean for each factor.
    Shifted(Vec<f64>),
}

impl Plan {
    /// The sources take turns, so each gets early dimensions for its coarse features.
    pub fn new(
        nodes: Vec<Node>,
        factors: usize,
        mixing: Option<Arc<Mixing>>,
        horizon: f64,
    ) -> Self {
        let variance = mixing.as_ref().map_or(1.0, |mixing| mixing.variances()[0]);
        let sources = mixing.as_ref().map_or(factors, |mixing| mixing.sources.len());
        Self {
            key: 0,
            copies: Memo::default(),
            dimensions: (0..(nodes.len() * sources) as u32).collect(),
            nodes,
            factors,
            mixing,
            rotation: Vec::new(),
            output: Output::Levels,
            magnitude: horizon.max(variance).max(horizon * variance),
        }
    }

    /// The plan that `inputs` define, which `make` builds unless it is in the cache.
    pub fn of(inputs: impl Hash, make: impl FnOnce() -> Result<Self>) -> Result<Arc<Self>> {
        let key = cache::key(inputs);
        cached(key, || {
            let plan = Self { key, ..make()? };
            let bytes = plan.bytes();
            Ok((Arc::new(plan), bytes))
        })
    }

    pub fn bytes(&self) -> usize {
        let mixing = self.mixing.as_ref().map_or(0, |mixing| mixing.bytes());
        size_of_val(&self.nodes[..]) + size_of_val(&self.dimensions[..]) + mixing
    }

    pub fn steps(&self) -> usize {
        self.nodes.len()
    }

    pub fn sources(&self) -> usize {
        self.dimensions.len() / self.steps()
    }

    /// The values in a point, which its sequence must have as many dimensions as.
    pub fn values(&self) -> usize {
        self.steps() * self.factors
    }

    /// What is added to a factor's values.
    pub fn mean(&self, factor: usize) -> f64 {
        match &self.output {
            Output::Shifted(means) => means.get(factor).copied().unwrap_or(0.0),
            Output::Levels | Output::Increments => 0.0,
        }
    }

    pub fn check(&self, dtype: Dtype, dimensions: usize) -> Result<()> {
        let (steps, factors, needed) = (self.steps(), self.factors, self.values());
        let is_path = !matches!(self.output, Output::Shifted(_));
        let problem = if !matches!(dtype, Dtype::F32 | Dtype::F64) {
            let name = if is_path { "Brownian paths" } else { "multivariate normals and copulas" };
            format!("{name} are f32 or f64, not {dtype}")
        } else if dimensions != needed && is_path {
            format!(
                "{factors} factor(s) at {steps} times need {needed} dimensions, not {dimensions}"
            )
        } else if dimensions != needed {
            format!("a mean of {needed} values needs as many dimensions, not {dimensions}")
        } else if dtype == Dtype::F32 && self.magnitude > f32::MAX.into() {
            let names = if is_path { "times or variances" } else { "means or variances" };
            format!("the {names} are too large for f32; use f64")
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} factors of {} steps", self.factors, self.steps())
    }
}
