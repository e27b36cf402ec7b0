//! The editor's requests, answered from a file's analysis and the project around it.

mod actions;
mod completion;
mod go;
mod hover;
mod navigation;
mod outline;
mod rename;
mod tokens;
mod tree;

pub(super) use go::GoSources;
pub(super) use outline::{folds, outline, search};
pub(super) use tokens::tokens;
pub(super) use tree::Tree;

use super::analysis::Analysis;
use super::names::Mention;
use super::project::{Disk, Key, Project};
use crate::lang::Context;

/// What a request about one document is answered from.
pub(super) struct Request<'a> {
    pub analysis: &'a Analysis,
    pub project: &'a Project<'a>,
    pub go: &'a GoSources,
    pub disk: Option<&'a dyn Disk>,
    pub cx: &'a Context,
}

impl<'a> Request<'a> {
    fn source(&self) -> &'a str {
        &self.analysis.file.source
    }

    /// The name under the cursor, and what it means.
    fn subject(&self, offset: usize) -> Option<(&'a Mention, Key<'a>)> {
        let mention = self.project.own.mention_at(offset)?;
        Some((mention, self.project.own.key(mention)?))
    }
}
