//! JSON, JSONC and JSON Lines.
//!
//! `syntax` is the parser, and `index` stores just enough of its state to resume parsing at any
//! block. `language` passes the values to [`DataLanguage`], which implements the features that all
//! data formats share. The other modules are the features that depend on JSON's own syntax.

mod completion;
mod diagnostics;
mod folds;
mod format;
mod index;
mod language;
mod lowered;
mod members;
mod selection;
mod settings;
mod sort;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;
mod unclosed;

pub(crate) use self::completion::Insert;
pub(crate) use self::format::is_spaced;
pub(crate) use self::index::ParseCache;
pub use self::language::{Json, JsonFormat, SORT_ACTION, parse_schema};
pub(crate) use self::lowered::{LoweredIndex, parse_lowered};
pub(crate) use self::sort::compare_keys;
#[cfg(doc)]
use crate::assist::DataLanguage;
