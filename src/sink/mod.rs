//! Stage 5, the sink: values are stored in a layout, or summed. It does not know which map fed it.

pub mod batch;
pub mod estimate;
mod median;
pub mod request;
pub mod statistic;
mod student;
pub mod sum;
