//! How users name distributions: one for all dimensions, or one for each.

mod constructors;
pub mod distribution;
pub mod list;
mod marginal;
