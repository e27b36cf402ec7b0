//! Files on disk and schemas from afar, which the front ends share and languages never read themselves.

pub(crate) mod editorconfig;
pub(crate) mod file_cache;
pub(crate) mod files;
pub mod gwdk;
pub(crate) mod names;
mod root;
pub mod schemas;
pub(crate) mod source;

pub use root::Root;
