//! Sobol quasi-random numbers, with the same bits on NVIDIA GPUs, AMD GPUs and every CPU.
//!
//! A [`Sobol`] says which points, a [`Device`] where they are made, and a [`Generator`] writes
//! them as a [`Distribution`], as [`Marginals`] or as [`Brownian`] paths. An [`Integrator`] gives a
//! mean with an error bar.
//!
//! ```
//! use quasirand::{Device, Distribution, Generator, Scramble, Sobol};
//!
//! let sobol = Sobol::new(128)?.scrambled(Scramble::Owen, 7, 0);
//! let mut normals = vec![0f32; 128 * 1024];
//! Generator::new(&sobol, &Device::cpu())?.fill(Distribution::STANDARD_NORMAL, &mut normals)?;
//!
//! match Device::gpu(0) {
//!     Ok(gpu) => {
//!         let mut buffer = gpu.alloc::<f32>(128 * 1024)?;
//!         Generator::new(&sobol, &gpu)?.fill_device(Distribution::STANDARD_NORMAL, &mut buffer)?;
//!         assert_eq!(buffer.to_vec()?, normals);
//!     }
//!     Err(why) => println!("{why}"),
//! }
//! # Ok::<(), quasirand::Error>(())
//! ```

// A module imports only from those in its own group or above. docs/architecture.md explains them.

// Foundations, which know nothing of Sobol.
mod cache;
mod constants;
mod element;
mod error;
mod interrupt;
mod lock;
mod math;
mod memo;
mod runtime;
mod sheet;
mod simd;
mod system;
mod threads;

// The stages of every draw: recipe, words, map, combine and sink.
mod combine;
mod distributions;
mod map;
mod marginals;
mod recipe;
mod sink;
mod words;

// The stages on a device.
mod backend;

// What users hold.
mod buffer;
#[cfg(feature = "cudarc")]
mod cudarc;
mod device;
mod draw;
mod generator;
mod integrate;
mod interop;
mod position;
pub mod sampler;
mod sobol;
mod target;

pub use backend::gpu::source::device_header;
pub use buffer::DeviceBuffer;
pub use combine::{
    brownian::{Brownian, Construction},
    copula::Copula,
    multivariate_normal::MultivariateNormal,
};
pub use device::Device;
pub use draw::Draw;
pub use element::{Element, Real};
pub use error::{Error, ErrorKind, Result};
pub use generator::Generator;
pub use half::{bf16, f16};
pub use integrate::{integrator::Integrator, rounds::Progress, settings::Coordinates};
pub use marginals::{distribution::Distribution, list::Marginals};
pub use recipe::{directions::DirectionNumbers, scramble::Scramble, width::Width};
pub use sink::{
    estimate::{Estimate, Estimates, Stop, Tuning},
    request::Layout,
    statistic::Method,
};
pub use sobol::{Sobol, SobolBuilder};
pub use words::{points::Points, view::DeviceView};

// For this project's own front ends. Like every hidden item, these are no part of the API.
#[doc(hidden)]
pub use {
    backend::interface::{Fused, Integrand, Numbers, Starts, Stored},
    cache::cached,
    combine::tilt::Tilt,
    distributions::{
        poisson::{check_lambda, masses as poisson_masses},
        vendor::VendorDistribution,
    },
    element::Dtype,
    error::excerpt,
    integrate::{cut::Evaluator, integral::Integral, rounds::Rounds},
    interrupt::interruptibly,
    position::Position,
    runtime::{api::Stream, memory::Allocation, vendor::Vendor},
    sheet::{Line, Sheet},
    sink::{
        batch::{Batch, Evaluated, Tuned},
        request::Request,
        sum::{NonFinite, Sum},
    },
    target::Target,
};

/// Runs the manual's Rust examples.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/rust.md")]
#[doc = include_str!("../docs/integration.md")]
#[doc = include_str!("../docs/recipes.md")]
#[doc = include_str!("../docs/paths.md")]
#[doc = include_str!("../docs/distributions.md")]
struct Manual;
