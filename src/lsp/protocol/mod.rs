//! The protocol's side of things: what the client and the server can do, and how values are sent.

pub mod capabilities;
pub mod client;
pub mod convert;
