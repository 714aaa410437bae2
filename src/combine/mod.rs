//! Stage 4, combining: a point's values become a path, by a plan that is plain data. It knows
//! nothing of back ends.

pub mod brownian;
mod cholesky;
pub mod copula;
mod covariance;
mod eigen;
pub mod joint;
pub mod multivariate_normal;
mod nearest;
pub mod node;
mod pca;
pub mod plan;
pub mod product;
mod rows;
mod steady;
pub mod tilt;
