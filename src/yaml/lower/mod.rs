//! Lowers YAML to compact JSON Lines, one line for each document, with a map back to the source.
//!
//! The source is cut into chunks of about 16 KiB. Each records the parser's state at its start and the
//! length of its JSON. After an edit, chunks are lowered again until the state is what it was, and the
//! differences are spliced into the JSON. A chunk's source map is made on demand and never stored.
//!
//! No chunk ends inside a node of up to 64 KiB, so anchors and merges are resolved within one chunk.
//! Aliases are expanded under a budget. A value that cannot be known, such as one with a custom tag, a
//! syntax error or no budget left, is written as `?`, which schemas do not judge.

mod anchors;
mod chunk;
mod hint;
mod locate;
mod lowered;
mod map;
mod merge;
mod options;
mod resolve;
mod writer;

pub(crate) use hint::SchemaHint;
pub(crate) use locate::SourceLookup;
pub(crate) use lowered::Lowered;
pub(crate) use options::{CustomTag, Options};
pub(crate) use resolve::{Spelling, is_string, push_string};
