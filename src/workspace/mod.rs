//! Files on disk and schemas from afar, which the front ends share and languages never read themselves.

pub(crate) mod check;
pub(crate) mod editorconfig;
pub(crate) mod files;
pub(crate) mod format;
pub mod gwdk;
pub(crate) mod names;
mod root;
pub mod schemas;
pub(crate) mod shelf;
pub(crate) mod source;

pub use root::Root;
