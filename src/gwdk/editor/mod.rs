//! The editor features for `.gwdk` files.
//!
//! Features that need both a file's analysis and its project, such as hover and renaming, use
//! [`Query`]. Outlines, folds and semantic tokens need only the file. [`TreeReport`] combines the
//! open files into the answer to `gowdk/tree`.

mod actions;
mod completion;
mod go;
mod hover;
mod navigation;
mod outline;
mod query;
mod rename;
mod tokens;
mod tree_report;

pub(super) use outline::{folds, outline, search};
pub(super) use query::{GoSources, Query};
pub(super) use tokens::tokens;
pub(super) use tree_report::TreeReport;
