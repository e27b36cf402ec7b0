//! Open documents and their budgets.
//!
//! An update is applied completely or not at all. When one is refused or dropped, the editor's text
//! differs from the store's. The stored snapshot is then *stale*, and ranged changes are ignored
//! until a full text arrives that fits the limits.

mod budget;
mod desync;
pub(crate) mod sync;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

pub use budget::{DocumentBudget, OverBudget};
pub(crate) use desync::DesyncReason;

use crate::lang::Document;
use crate::limits::Limits;
use crate::text::{ChangeSet, Encoding, Fragment, LineEnds, Position, Splice, Text, Uri};

/// One step of an update.
#[derive(Debug)]
pub struct Change {
    /// What is replaced, or `None` for everything.
    pub range: Option<(Position, Position)>,
    /// The new text, or only its length if it was over the document limit.
    pub text: Result<Fragment, usize>,
}

/// A document that the store holds.
#[derive(Clone, Debug)]
pub struct StoredDocument {
    /// The last valid snapshot.
    pub doc: Document,
    /// The editor's version number for that snapshot.
    pub version: Option<i64>,
    /// Whether the editor's text differs from it. No edit may be computed from a stale snapshot.
    pub is_stale: bool,
    /// A hash of the ranged changes that led to this version, to recognise them if they are sent
    /// twice.
    last_changes: Option<u64>,
}

/// The result of an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// The snapshot is now the editor's text.
    Applied,
    /// The document is not open, or it is out of sync and the update has no full text.
    Ignored,
    /// The update was refused, so the document is out of sync.
    Refused {
        /// Why.
        cause: UpdateError,
        /// Whether it was in sync until now, which means that the user has not been told yet.
        was_in_sync: bool,
    },
}

/// Why the store refused an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UpdateError {
    /// The new text does not fit.
    OverBudget(OverBudget),
    /// It is for an older version than the one held.
    OutOfOrder,
    /// More than [`Text::MAX_REPLACED`] of its characters could not be decoded.
    Undecodable,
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
    /// How the editor counts lines, for documents that are opened from now on.
    pub line_ends: LineEnds,
    budget: DocumentBudget,
    stored: HashMap<Uri, StoredDocument>,
    /// Documents that are open in the editor but were refused, oldest first, with their language
    /// ids.
    refused: VecDeque<(Uri, Arc<str>)>,
}

impl Store {
    /// The most refused documents that are remembered. One that is forgotten must be reopened.
    pub const MAX_REFUSED: usize = 1024;

    /// An empty store.
    pub fn new(limits: &Limits) -> Self {
        Store {
            line_ends: LineEnds::default(),
            budget: DocumentBudget::new(limits),
            stored: HashMap::new(),
            refused: VecDeque::new(),
        }
    }

    /// What is in use.
    pub fn budget(&self) -> &DocumentBudget {
        &self.budget
    }

    /// A stored document.
    pub fn get(&self, uri: &Uri) -> Option<&StoredDocument> {
        self.stored.get(uri)
    }

    /// Every stored document, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &StoredDocument> {
        self.stored.values()
    }

    /// Whether the editor has the document open with a text that the store lacks.
    pub fn is_desynced(&self, uri: &Uri) -> bool {
        self.get(uri).map_or_else(|| self.language_id(uri).is_some(), |stored| stored.is_stale)
    }

    /// Whether the store needs the document's full text to be certain that it matches the editor's.
    pub fn needs_full_text(&self, uri: &Uri) -> bool {
        self.is_desynced(uri) || self.get(uri).is_some_and(|stored| stored.doc.text.is_uncertain())
    }

    fn language_id(&self, uri: &Uri) -> Option<Arc<str>> {
        let refused = || self.refused.iter().find(|refused| refused.0 == *uri).map(|r| r.1.clone());
        self.get(uri).map(|stored| stored.doc.language_id.clone()).or_else(refused)
    }

    /// Opens a document, replacing any that has the same URI.
    pub fn open(
        &mut self,
        uri: &Uri,
        language_id: &str,
        version: Option<i64>,
        text: Result<Fragment, usize>,
    ) -> Update {
        let text = text.map(|text| Text::from(text).with_line_ends(self.line_ends));
        match self.check_text(uri, text) {
            Ok(text) => self.insert(Document::new(uri.clone(), language_id, text), version, None),
            Err(cause) => {
                Update::Refused { cause, was_in_sync: self.record_dropped_open(uri, language_id) }
            }
        }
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
        let current = self.get(uri).filter(|stored| !stored.is_stale).cloned();
        let refuse =
            |store: &mut Self, cause| Update::Refused { cause, was_in_sync: store.mark_stale(uri) };
        if current.as_ref().is_some_and(|stored| version.is_some() && version < stored.version) {
            return refuse(self, UpdateError::OutOfOrder);
        }
        let last_full = changes.iter().rposition(|change| change.range.is_none());
        changes.drain(..last_full.unwrap_or(0));
        let hash = last_full.is_none().then(|| hash(&changes));
        let is_new =
            |stored: &StoredDocument| (version, hash) != (stored.version, stored.last_changes);
        if last_full.is_none() && !current.as_ref().is_some_and(is_new) {
            return Update::Ignored;
        }
        // Some clients never increase the version. For them, the same change twice is two
        // keystrokes, and not a duplicate.
        let hash = hash.filter(|_| current.as_ref().is_some_and(|stored| stored.version < version));
        let base = current.map(|stored| stored.doc);

        let old = base.as_ref().map(|doc| doc.text.clone()).unwrap_or_default();
        let mut changed = ChangeSet::default();
        let text = apply(old, changes, (encoding, self.line_ends), &mut changed);
        let doc = match (self.check_text(uri, text), base) {
            (Ok(text), Some(base)) => base.edited(text, &changed),
            (Ok(text), None) => Document::new(uri.clone(), &language_id, text),
            (Err(cause), _) => return refuse(self, cause),
        };
        self.insert(doc, version, hash)
    }

    /// Checks that a document may have this text. `Err` holds the length of a text that was too
    /// long to keep.
    fn check_text(&self, uri: &Uri, text: Result<Text, usize>) -> Result<Text, UpdateError> {
        let len = text.as_ref().map_or_else(|len| *len, Text::len);
        self.budget.check(self.len(uri), len).map_err(UpdateError::OverBudget)?;
        text.ok().filter(|text| !text.has_too_many_replaced()).ok_or(UpdateError::Undecodable)
    }

    fn len(&self, uri: &Uri) -> Option<usize> {
        self.get(uri).map(|stored| stored.doc.text.len())
    }

    fn insert(&mut self, doc: Document, version: Option<i64>, last_changes: Option<u64>) -> Update {
        let uri = doc.uri.clone();
        self.budget.record(self.len(&uri), Some(doc.text.len()));
        let stored = StoredDocument { doc, version, is_stale: false, last_changes };
        if self.stored.insert(uri.clone(), stored).is_none() {
            self.refused.retain(|refused| refused.0 != uri);
        }
        Update::Applied
    }

    /// Records that a change was dropped. Returns whether the document was in sync until now.
    pub fn mark_stale(&mut self, uri: &Uri) -> bool {
        let stored = self.stored.get_mut(uri);
        stored.is_some_and(|stored| !std::mem::replace(&mut stored.is_stale, true))
    }

    /// Records that a `didOpen` was dropped. Returns whether the document has only now gone out of
    /// sync.
    pub fn record_dropped_open(&mut self, uri: &Uri, language_id: &str) -> bool {
        if self.language_id(uri).is_some() {
            return self.mark_stale(uri);
        }
        if self.refused.len() == Self::MAX_REFUSED {
            self.refused.pop_front();
        }
        self.refused.push_back((uri.clone(), language_id.into()));
        true
    }

    /// Removes a document, and returns it if it was stored.
    pub fn close(&mut self, uri: &Uri) -> Option<StoredDocument> {
        self.refused.retain(|refused| refused.0 != *uri);
        let stored = self.stored.remove(uri)?;
        self.budget.record(Some(stored.doc.text.len()), None);
        Some(stored)
    }
}

fn hash(changes: &[Change]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for Change { range, text } in changes {
        range.hash(&mut hasher);
        text.iter().flat_map(Fragment::chunks).for_each(|chunk| hasher.write(chunk.as_bytes()));
    }
    hasher.finish()
}

/// Applies `changes` and records them in `changed`. If one was too large to keep, the error is the
/// length that the text would have reached.
fn apply(
    mut text: Text,
    changes: Vec<Change>,
    (encoding, line_ends): (Encoding, LineEnds),
    changed: &mut ChangeSet,
) -> Result<Text, usize> {
    for change in changes {
        if text.has_too_many_replaced() {
            break;
        }
        let Some((from, to)) = change.range else {
            // Even when a client sends the whole text, usually only a little of it has changed.
            let new = Text::from(change.text?).with_line_ends(line_ends);
            changed.push(text.difference(&new));
            text = new;
            continue;
        };
        if text.is_ambiguous(from, encoding) || (to != from && text.is_ambiguous(to, encoding)) {
            text.mark_uncertain();
        }
        let span = text.offset(from.min(to), encoding)..text.offset(from.max(to), encoding);
        let new = change.text.map_err(|len| len.saturating_add(text.len() - span.len()))?;
        changed.push(Splice { start: span.start, removed: span.len(), inserted: new.len() });
        text.replace(span, &new);
    }
    Ok(text)
}
