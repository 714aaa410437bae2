//! The distributions, one to a module.

pub mod beta;
pub mod binomial;
pub mod categorical;
pub mod custom;
pub mod exponential;
pub mod gamma;
pub mod gumbel;
pub mod integers;
pub mod interval;
pub mod listed;
pub mod log_normal;
pub mod log_uniform;
pub mod normal;
pub mod poisson;
pub mod raw;
pub mod student_t;
pub mod triangular;
pub mod truncated_normal;
pub mod uniform;
pub mod vendor;
pub mod weibull;
