//! What the front ends share that touches the outside: files on disk, and schemas.

#[cfg(feature = "schemas")]
pub mod http;
#[cfg(feature = "schemas")]
pub mod schemas;
