//! Files on disk, which the front ends share and the languages never read for themselves.

#[cfg(feature = "gwdk")]
mod files;
#[cfg(feature = "gwdk")]
pub mod gwdk;
