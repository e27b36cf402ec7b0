//! A bounded language server.

pub mod lang;
pub mod limits;
pub mod text;
