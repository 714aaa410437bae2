//! The CPU back end. `walk` makes words in a buffer that stays in L1, and `mapper` turns them into
//! values. For the cheapest maps, a window keeps the words in registers.

mod columns;
pub mod cores;
mod device;
mod fill;
mod mapper;
mod row_buffer;
pub mod tiles;
mod walk;
