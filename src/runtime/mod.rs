//! The GPU runtime: both vendors' drivers, their compilers, memory and streams. It knows nothing
//! of Sobol.

pub mod api;
pub mod compiler;
pub mod context;
mod cuda;
pub mod driver;
#[cfg(test)]
mod header_tests;
mod hip;
pub mod host_work;
mod in_flight;
mod kernel_cache;
mod library;
pub mod locate;
pub mod memory;
mod modules;
pub mod platform;
pub mod session;
pub mod source;
pub mod standard_kernels;
pub mod vendor;
