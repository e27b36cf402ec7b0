//! Open documents and their budgets.
//!
//! An update applies whole or not at all. After one is refused or lost the editor's text differs
//! from ours, so the kept snapshot is stale until full text arrives that fits.

mod budget;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

pub use budget::{Budget, OverBudget};

use crate::lang::Document;
use crate::limits::Limits;
use crate::text::{Damage, Encoding, Fragment, Position, Splice, Text, Uri};

/// One step of an update.
#[derive(Debug)]
pub struct Change {
    /// What is replaced, or `None` for everything.
    pub range: Option<(Position, Position)>,
    /// The new text, or its length if that alone was over the document limit.
    pub text: Result<Fragment, usize>,
}

/// A document that the store holds.
#[derive(Clone, Debug)]
pub struct Held {
    /// The last valid snapshot.
    pub doc: Document,
    /// The editor's number for that snapshot.
    pub version: Option<i64>,
    /// Whether the editor's text has moved on from it. No edit may then be computed from it.
    pub is_stale: bool,
}

/// What became of an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// The snapshot is now the editor's text.
    Applied,
    /// The document is not open, or it is out of step and the update has no full text.
    Ignored,
    /// The document is out of step.
    Refused {
        /// Why.
        cause: Cause,
        /// Whether it was in step until now, so that the user has yet to be told.
        is_news: bool,
    },
}

/// Why the store refused an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The new text does not fit.
    OverBudget(OverBudget),
    /// Its ranges are for an older version than the one held.
    OutOfOrder,
}

/// The documents that the editor has open.
///
/// ```
/// use plimsoll::limits::Limits;
/// use plimsoll::store::{Store, Update};
/// use plimsoll::text::Uri;
///
/// let mut store = Store::new(&Limits::default().with_document_bytes(4));
/// let uri = Uri::new("untitled:1");
/// assert_eq!(store.open(&uri, "json", Some(1), Ok("[1]".into())), Update::Applied);
/// assert_ne!(store.open(&uri, "json", Some(2), Ok("[1,2]".into())), Update::Applied);
/// assert!(store.get(&uri).unwrap().is_stale);
/// assert_eq!(store.budget().bytes(), 3);
/// ```
#[derive(Debug)]
pub struct Store {
    budget: Budget,
    held: HashMap<Uri, Held>,
    /// Documents that are open in the editor and were never held, oldest first, with their language.
    refused: VecDeque<(Uri, Arc<str>)>,
}

impl Store {
    /// The most refused documents that are remembered. One that is forgotten must be reopened.
    pub const MAX_REFUSED: usize = 1024;

    /// An empty store.
    pub fn new(limits: &Limits) -> Self {
        Store { budget: Budget::new(limits), held: HashMap::new(), refused: VecDeque::new() }
    }

    /// What is in use.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// A held document.
    pub fn get(&self, uri: &Uri) -> Option<&Held> {
        self.held.get(uri)
    }

    /// Every held document, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &Held> {
        self.held.values()
    }

    /// Whether the editor has the document open with text that is not held.
    pub fn is_out_of_step(&self, uri: &Uri) -> bool {
        self.get(uri).map_or_else(|| self.language_id(uri).is_some(), |held| held.is_stale)
    }

    fn language_id(&self, uri: &Uri) -> Option<Arc<str>> {
        let refused = || self.refused.iter().find(|refused| refused.0 == *uri).map(|r| r.1.clone());
        self.get(uri).map(|held| held.doc.language_id.clone()).or_else(refused)
    }

    /// Opens a document, in the place of any that has its name.
    pub fn open(
        &mut self,
        uri: &Uri,
        language_id: &str,
        version: Option<i64>,
        text: Result<Fragment, usize>,
    ) -> Update {
        let doc = text.map(|text| Document::new(uri.clone(), language_id, text.into()));
        let len = doc.as_ref().map_or_else(|len| *len, |doc| doc.text.len());
        let update = self.commit(uri, version, len, || doc.ok());
        update.unwrap_or_else(|over| Update::Refused {
            cause: Cause::OverBudget(over),
            is_news: self.lose_open(uri, language_id),
        })
    }

    /// Applies changes in order, all of them or none.
    pub fn change(
        &mut self,
        uri: &Uri,
        version: Option<i64>,
        mut changes: Vec<Change>,
        encoding: Encoding,
    ) -> Update {
        let Some(language_id) = self.language_id(uri) else { return Update::Ignored };
        let held = self.get(uri).cloned();
        let last_full = changes.iter().rposition(|change| change.range.is_none());
        let base = match (last_full, &held) {
            (Some(at), _) => {
                changes.drain(..at);
                None
            }
            (None, Some(held)) if !held.is_stale => Some(held),
            (None, _) => return Update::Ignored,
        };
        let refuse = |store: &mut Self, cause| Update::Refused { cause, is_news: store.lose(uri) };
        if base.is_some_and(|base| version.is_some() && version < base.version) {
            return refuse(self, Cause::OutOfOrder);
        }

        let text = base.map(|base| base.doc.text.clone()).unwrap_or_default();
        let edited = apply(text, changes, encoding);
        let len = edited.as_ref().map_or_else(|len| *len, |(text, _)| text.len());
        let version = version.or(held.as_ref().and_then(|held| held.version));
        let update = self.commit(uri, version, len, || {
            let (text, damage) = edited.ok()?;
            Some(match base {
                Some(base) => base.doc.edited(text, &damage),
                None => Document::new(uri.clone(), &language_id, text),
            })
        });
        update.unwrap_or_else(|over| refuse(self, Cause::OverBudget(over)))
    }

    /// Holds the document that `make` gives, if `len` bytes fit. It has one whenever they do.
    fn commit(
        &mut self,
        uri: &Uri,
        version: Option<i64>,
        len: usize,
        make: impl FnOnce() -> Option<Document>,
    ) -> Result<Update, OverBudget> {
        let old = self.get(uri).map(|held| held.doc.text.len());
        self.budget.check(old, len)?;
        let Some(doc) = make() else { return Ok(Update::Ignored) };
        self.budget.record(old, Some(len));
        if self.held.insert(uri.clone(), Held { doc, version, is_stale: false }).is_none() {
            self.refused.retain(|refused| refused.0 != *uri);
        }
        Ok(Update::Applied)
    }

    /// Records that a change never arrived. Returns whether the document was in step until now.
    pub fn lose(&mut self, uri: &Uri) -> bool {
        self.held.get_mut(uri).is_some_and(|held| !std::mem::replace(&mut held.is_stale, true))
    }

    /// Records that an open never arrived. Returns whether that is news.
    pub fn lose_open(&mut self, uri: &Uri, language_id: &str) -> bool {
        if self.language_id(uri).is_some() {
            return self.lose(uri);
        }
        if self.refused.len() == Self::MAX_REFUSED {
            self.refused.pop_front();
        }
        self.refused.push_back((uri.clone(), language_id.into()));
        true
    }

    /// Forgets a document, and gives it if it was held.
    pub fn close(&mut self, uri: &Uri) -> Option<Held> {
        self.refused.retain(|refused| refused.0 != *uri);
        let held = self.held.remove(uri)?;
        self.budget.record(Some(held.doc.text.len()), None);
        Some(held)
    }
}

/// The text after `changes`, or the length that it reached with one that was too large to keep.
fn apply(
    mut text: Text,
    changes: Vec<Change>,
    encoding: Encoding,
) -> Result<(Text, Damage), usize> {
    let mut damage = Damage::default();
    for change in changes {
        let Some((from, to)) = change.range else {
            text = change.text?.into();
            continue;
        };
        let span = text.offset(from.min(to), encoding)..text.offset(from.max(to), encoding);
        let new = change.text.map_err(|len| len.saturating_add(text.len() - span.len()))?;
        damage.push(Splice { start: span.start, removed: span.len(), inserted: new.len() });
        text.replace(span, &new);
    }
    Ok((text, damage))
}
