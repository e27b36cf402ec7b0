//! Document text: the rope, positions in it, edits to it, and the URI that names it.
//!
//! Everything here counts in UTF-8 byte offsets, except [`Position`], which is what editors count in.

mod ambiguity;
mod batch;
mod builder;
mod damage;
mod edits;
mod escape;
mod position;
mod replaced;
mod rope;
pub(crate) mod scan;
#[cfg(test)]
mod tests;
mod uri;

pub(crate) use batch::Batch;
pub use builder::{Fragment, TextBuilder};
pub use damage::{Damage, Splice};
pub use edits::{Edit, EditError, Edits};
pub(crate) use escape::printable;
pub use escape::{clip, code_span, inert, markdown_text, snippet_text};
pub use position::{Encoding, Locator, Position};
pub use rope::{LineEnds, Text};
pub use uri::Uri;

/// A range of UTF-8 byte offsets in a text.
pub type Span = std::ops::Range<usize>;
