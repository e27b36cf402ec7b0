//! What a request about one document is answered from.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::gwdk::analysis::Analysis;
use crate::gwdk::names::Mention;
use crate::gwdk::project::{Disk, NameKey, Project};
use crate::lang::{Context, Event};
use crate::text::{Text, Uri};

/// The Go documents that the editor has open.
#[derive(Default)]
pub struct GoSources(pub(super) Mutex<BTreeMap<Uri, Text>>);

impl GoSources {
    pub fn notice(&self, event: Event<'_>) {
        let mut open = self.0.lock();
        match event {
            Event::Opened(doc) | Event::Changed(doc) if doc.uri.path().ends_with(".go") => {
                open.insert(doc.uri.clone(), doc.text.clone());
            }
            Event::Closed(uri) => drop(open.remove(uri)),
            _ => {}
        }
    }
}

/// What a request about one document is answered from.
pub struct Query<'a> {
    pub analysis: &'a Analysis,
    pub project: &'a Project<'a>,
    pub go: &'a GoSources,
    pub disk: Option<&'a dyn Disk>,
    pub cx: &'a Context,
}

impl<'a> Query<'a> {
    pub(super) fn source(&self) -> &'a str {
        &self.analysis.file.source
    }

    /// The name under the cursor, and what it means.
    pub(super) fn subject(&self, offset: usize) -> Option<(&'a Mention, NameKey<'a>)> {
        let mention = self.project.own.mention_at(offset)?;
        Some((mention, self.project.own.key(mention)?))
    }
}
