//! Stage 3, the map: one word becomes one value. This is the machinery that distributions are made
//! of. It knows nothing of layouts.

// What every map is made of.
pub mod convert;
pub mod device_map;
pub mod format;
pub mod interface;
pub mod law;
pub mod of_normals;
pub mod parameters;
pub mod support;
pub mod writer;

// The maps that serve several distributions.
pub mod continuous;
pub mod list;
pub mod quantile;
pub mod steps;
