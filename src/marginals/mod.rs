//! How users name distributions: one for all dimensions, or one for each.

mod arrays;
mod constructors;
pub mod distribution;
mod each;
pub mod list;
pub mod marginal;
