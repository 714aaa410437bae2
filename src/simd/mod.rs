//! The processor's vector instructions. Nothing here knows of Sobol.

pub mod level;
pub mod line;
#[cfg(target_arch = "x86_64")]
pub mod pairs;
pub mod stream;
pub mod transpose;
