//! Integrals with error bars, from independent replicates.
//!
//! An integrator's `settings` are checked into an `integral`. Its `rounds` are cut into batches, each of
//! which is summed by itself: on the `host`, from GPU source, or by a front end, on any machine.
//! The sums are added in the batches' order, so where they were made changes no bit.

pub mod batch;
mod host;
pub mod integral;
pub mod integrator;
pub mod rounds;
pub mod settings;
