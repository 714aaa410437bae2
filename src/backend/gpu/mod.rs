//! The CUDA and HIP back ends: one kernel source and one launch plan, over either driver.

mod arguments;
pub mod card;
mod device;
mod device_map;
mod device_plan;
mod device_table;
mod download;
mod fill;
mod fill_kernel;
mod hardware;
mod integrate;
mod integrate_kernel;
mod map_code;
mod mixer;
mod own_normals;
mod path_kernel;
mod paths;
pub mod position;
pub mod source;
mod staged;
#[cfg(all(test, any(target_os = "linux", windows)))]
mod standard_tests;
#[cfg(test)]
mod tests;
mod tiling;
mod walk;
