//! What the benchmarks share: the servers and documents to measure, and how to report figures.

pub mod cells;
pub mod flags;
pub mod server;
pub mod shapes;
pub mod timing;
