//! Files on disk and schemas from afar, which the front ends share and languages never read themselves.

#[cfg(feature = "mcp")]
pub mod check;
#[cfg(feature = "mcp")]
pub mod editorconfig;
#[cfg(any(feature = "gwdk", feature = "schemas"))]
mod files;
#[cfg(feature = "mcp")]
pub mod format;
#[cfg(feature = "gwdk")]
pub mod gwdk;
#[cfg(any(feature = "schemas", feature = "guard"))]
pub mod http;
#[cfg(feature = "mcp")]
pub mod names;
#[cfg(any(feature = "gwdk", feature = "schemas"))]
mod root;
#[cfg(feature = "schemas")]
pub mod schemas;
#[cfg(feature = "mcp")]
pub mod shelf;
#[cfg(feature = "mcp")]
pub mod source;

#[cfg(any(feature = "gwdk", feature = "schemas"))]
pub use root::Root;
