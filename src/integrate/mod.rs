//! Integrals with error bars, from independent replicates.
//!
//! An integrator's `settings` are checked into an `integral`. A `pilot` may learn a change of variables for it,
//! from a few `look`s at the integrand. Its `rounds` are then `cut` into batches, each of which is summed
//! by itself: on the `host`, from GPU source, or by a front end, on any machine. The sums are added in
//! the batches' order, so where they were made changes no bit.

mod axis;
pub mod cut;
mod floor;
mod host;
mod independence;
pub mod integral;
pub mod integrator;
mod look;
mod pilot;
mod probe;
mod proposal;
mod resolution;
pub mod rounds;
pub mod settings;
mod vectors;
