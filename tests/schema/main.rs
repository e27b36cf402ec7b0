//! Validation against JSON Schema, mostly through the library.

#![cfg(feature = "cli")]

mod checker;
mod differential;
mod fixes;
mod generate;
mod hostile;
mod incremental;
mod long_lists;
mod messages;
mod official;
mod patterns;
mod protocol;
mod store;
