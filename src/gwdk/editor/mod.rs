//! The editor's requests, answered from a file's analysis and the project around it.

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
