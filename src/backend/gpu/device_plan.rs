//! A plan in a GPU's memory, laid out for one shape of kernel.

use std::sync::Arc;

use super::arguments::PlanView;
use crate::{
    constants::NODES_F32,
    element::Dtype,
    error::Result,
    map::format::Format,
    runtime::{memory::Allocation, session::Session},
};

/// The shared memory that kernels/combine/staged_nodes.h takes.
pub const STAGED_NODE_BYTES: usize = (NODES_F32 + 1) * 8;

/// The arrays and counts of `Plan` in kernels/combine/plan.h, in their order there.
pub struct PlanArrays {
    pub arrays: [Vec<u32>; 6],
    pub counts: [u32; 4],
}

#[derive(Clone)]
pub struct DevicePlan {
    pub view: PlanView,
    /// The memory behind the view, which each launch must hold.
    pub memory: Arc<Allocation>,
}

impl DevicePlan {
    pub fn new(session: &Session, PlanArrays { arrays, counts }: PlanArrays) -> Result<Self> {
        let mut words = Vec::<u32>::new();
        let offsets = arrays.map(|array| {
            // Each array starts on a multiple of 16 bytes.
            words.resize(words.len().next_multiple_of(4), 0);
            let offset = size_of_val(&words[..]) as u64;
            words.extend(array);
            offset
        });
        let memory = session.upload(bytemuck::cast_slice(&words))?;
        let arrays = offsets.map(|offset| memory.address() + offset);
        Ok(Self { view: PlanView { arrays, counts }, memory })
    }
}

/// Numbers in the format's type, as 32-bit words.
pub fn reals(numbers: impl IntoIterator<Item = f64>, format: Format) -> Vec<u32> {
    match format.dtype {
        Dtype::F32 => numbers.into_iter().map(|number| (number as f32).to_bits()).collect(),
        _ => numbers.into_iter().flat_map(bytemuck::cast::<f64, [u32; 2]>).collect(),
    }
}
