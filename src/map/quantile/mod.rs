//! One mechanism for continuous distributions: a quantile function, tabulated in polynomial pieces.

pub mod evaluate;
pub mod fit;
pub mod function;
pub mod log_concave;
pub mod pieces;
pub mod polynomial;
mod probes;
