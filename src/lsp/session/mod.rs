//! The handlers that run on the loop. They may change the state, and must never block.

pub mod desync;
pub mod lifecycle;
pub mod publish;
pub mod settings;
pub mod status;
pub mod sync;
pub mod workspace;
