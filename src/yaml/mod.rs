//! YAML 1.2, and the scalars of 1.1.
//!
//! `syntax` parses, and `lower` turns the text into JSON with a map back to the source. The shared
//! features of [`DataLanguage`] run on that JSON, and `language` gives it to them. The other modules are
//! the features that depend on YAML's own syntax.

mod anchors;
mod completion;
mod diagnostics;
mod digest;
mod fixes;
mod format;
#[doc(hidden)]
pub mod invariants;
mod language;
mod lower;
mod parsed;
mod reorder;
mod settings;
mod sort;
mod syntax;
#[cfg(test)]
mod tests;
mod write;

pub use self::language::{SORT_ACTION, Yaml, YamlFormat, parse_schema};
#[cfg(doc)]
use crate::assist::DataLanguage;
