//! Document text: the rope, positions in it, edits to it, and the URI that names it.
//!
//! Everything here counts in UTF-8 byte offsets, except [`Position`], which is what editors count in.

mod ambiguity;
mod batch;
mod builder;
mod changes;
mod edits;
mod escape;
mod position;
mod replacements;
mod rope;
pub(crate) mod scan;
#[cfg(test)]
mod tests;
mod uri;

pub(crate) use batch::EditBatch;
pub use builder::{Fragment, TextBuilder};
pub use changes::{ChangeSet, Splice};
pub use edits::{Edit, EditError, Edits};
pub(crate) use escape::printable;
pub use escape::{break_links, clip, code_span, markdown_text, snippet_text};
pub use position::{Encoding, Locator, Position};
pub use rope::{LineEnds, Text};
pub use uri::Uri;

/// A range of UTF-8 byte offsets in a text.
pub type Span = std::ops::Range<usize>;
