//! The CUDA and HIP back ends: one kernel source and one launch plan, over either driver.

pub mod api;
mod cache;
pub mod compiler;
mod cuda;
pub mod driver;
pub mod fill;
mod hip;
pub mod integrate;
mod library;
pub mod locate;
pub mod memory;
pub mod paths;
mod plan;
pub mod session;
pub mod source;
#[cfg(test)]
mod tests;
