//! TOML, on the `toml` crate's parser.
//!
//! `lower` turns the text into JSON with a map back to the source, and `language` gives that to the
//! shared features of [`DataLanguage`]. Each version is parsed whole. There is no formatter.

mod language;
mod lower;

pub use self::language::{Toml, TomlFormat};
#[cfg(doc)]
use crate::assist::DataLanguage;
