//! A bounded language server.

pub mod lang;
pub mod limits;
pub mod rpc;
pub mod store;
pub mod text;
