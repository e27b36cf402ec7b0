//! Files on disk and schemas from afar, which the front ends share and languages never read themselves.

#[cfg(any(feature = "gwdk", feature = "schemas"))]
mod files;
#[cfg(feature = "gwdk")]
pub mod gwdk;
#[cfg(any(feature = "schemas", feature = "guard"))]
pub mod http;
#[cfg(any(feature = "gwdk", feature = "schemas"))]
mod root;
#[cfg(feature = "schemas")]
pub mod schemas;
#[cfg(feature = "cli")]
pub mod source;

#[cfg(any(feature = "gwdk", feature = "schemas"))]
pub use root::Root;
