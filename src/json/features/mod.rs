//! What the editor asks of a JSON document, a file for each.

pub mod colors;
pub mod completion;
pub mod describe;
pub mod diagnostics;
pub mod folds;
pub mod format;
pub mod hover;
pub mod outline;
pub mod references;
mod search;
pub mod selection;
pub mod sort;
mod unclosed;

use super::syntax::Type;

/// How many items a container has, in words.
pub fn count(kind: Type, items: usize) -> String {
    let noun = if kind == Type::Object { "key" } else { "item" };
    format!("{items} {noun}{}", if items == 1 { "" } else { "s" })
}
