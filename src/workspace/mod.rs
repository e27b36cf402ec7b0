//! Files on disk and schemas from afar, which the front ends share and languages never read themselves.

#[cfg(feature = "mcp")]
pub(crate) mod check;
#[cfg(feature = "mcp")]
pub(crate) mod editorconfig;
#[cfg(any(feature = "gwdk", feature = "schemas"))]
pub(crate) mod files;
#[cfg(feature = "mcp")]
pub(crate) mod format;
#[cfg(feature = "gwdk")]
pub mod gwdk;
#[cfg(feature = "http-client")]
pub(crate) mod http;
#[cfg(feature = "mcp")]
pub(crate) mod names;
#[cfg(any(feature = "gwdk", feature = "schemas"))]
mod root;
#[cfg(feature = "schemas")]
pub mod schemas;
#[cfg(feature = "mcp")]
pub(crate) mod shelf;
#[cfg(any(feature = "gwdk", feature = "schemas"))]
pub(crate) mod source;

#[cfg(any(feature = "gwdk", feature = "schemas"))]
pub use root::Root;
