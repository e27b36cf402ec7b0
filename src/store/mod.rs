//! Open documents and their budgets.
//!
//! An update applies whole or not at all. After one is refused or lost the editor's text differs
//! from ours, so the kept snapshot is stale until full text arrives that fits.

mod budget;
mod loss;
pub(crate) mod sync;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

pub use budget::{Budget, OverBudget};
pub(crate) use loss::Loss;

use crate::lang::Document;
use crate::limits::Limits;
use crate::text::{Damage, Encoding, Fragment, LineEnds, Position, Splice, Text, Uri};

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
    /// A hash of the ranged changes that raised its version, to know them if they come again.
    last_changes: Option<u64>,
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
        Store {
            line_ends: LineEnds::default(),
            budget: Budget::new(limits),
            held: HashMap::new(),
            refused: VecDeque::new(),
        }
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

    /// Whether only the document's full text can bring it surely into step with the editor.
    pub fn needs_full_text(&self, uri: &Uri) -> bool {
        self.is_out_of_step(uri) || self.get(uri).is_some_and(|held| held.doc.text.is_uncertain())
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
        let text = text.map(|text| Text::from(text).with_line_ends(self.line_ends));
        match self.admit(uri, text) {
            Ok(text) => self.hold(Document::new(uri.clone(), language_id, text), version, None),
            Err(cause) => Update::Refused { cause, is_news: self.lose_open(uri, language_id) },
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
        let current = self.get(uri).filter(|held| !held.is_stale).cloned();
        let refuse = |store: &mut Self, cause| Update::Refused { cause, is_news: store.lose(uri) };
        if current.as_ref().is_some_and(|held| version.is_some() && version < held.version) {
            return refuse(self, Cause::OutOfOrder);
        }
        let last_full = changes.iter().rposition(|change| change.range.is_none());
        changes.drain(..last_full.unwrap_or(0));
        let hash = last_full.is_none().then(|| hash(&changes));
        let is_new = |held: &Held| (version, hash) != (held.version, held.last_changes);
        if last_full.is_none() && !current.as_ref().is_some_and(is_new) {
            return Update::Ignored;
        }
        // Some clients never count versions, and their users too press a key twice.
        let hash = hash.filter(|_| current.as_ref().is_some_and(|held| held.version < version));
        let base = current.map(|held| held.doc);

        let (text, mut damage) = (base.as_ref().map(|doc| doc.text.clone()), Damage::default());
        let text =
            apply(text.unwrap_or_default(), changes, (encoding, self.line_ends), &mut damage);
        let doc = match (self.admit(uri, text), base) {
            (Ok(text), Some(base)) => base.edited(text, &damage),
            (Ok(text), None) => Document::new(uri.clone(), &language_id, text),
            (Err(cause), _) => return refuse(self, cause),
        };
        self.hold(doc, version, hash)
    }

    /// Checks that a document may have this text, of which only the length is known if it is too long.
    fn admit(&self, uri: &Uri, text: Result<Text, usize>) -> Result<Text, Cause> {
        let len = text.as_ref().map_or_else(|len| *len, Text::len);
        self.budget.check(self.len(uri), len).map_err(Cause::OverBudget)?;
        text.ok().filter(|text| !text.has_too_many_replaced()).ok_or(Cause::Undecodable)
    }

    fn len(&self, uri: &Uri) -> Option<usize> {
        self.get(uri).map(|held| held.doc.text.len())
    }

    fn hold(&mut self, doc: Document, version: Option<i64>, last_changes: Option<u64>) -> Update {
        let uri = doc.uri.clone();
        self.budget.record(self.len(&uri), Some(doc.text.len()));
        if self
            .held
            .insert(uri.clone(), Held { doc, version, is_stale: false, last_changes })
            .is_none()
        {
            self.refused.retain(|refused| refused.0 != uri);
        }
        Update::Applied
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

fn hash(changes: &[Change]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for Change { range, text } in changes {
        range.hash(&mut hasher);
        text.iter().flat_map(Fragment::chunks).for_each(|chunk| hasher.write(chunk.as_bytes()));
    }
    hasher.finish()
}

/// The text after `changes`, or the length that it reached with one that was too large to keep.
fn apply(
    mut text: Text,
    changes: Vec<Change>,
    (encoding, line_ends): (Encoding, LineEnds),
    damage: &mut Damage,
) -> Result<Text, usize> {
    for change in changes {
        if text.has_too_many_replaced() {
            break;
        }
        let Some((from, to)) = change.range else {
            // A client that sends all of the text has still only changed a little of it.
            let new = Text::from(change.text?).with_line_ends(line_ends);
            damage.push(text.difference(&new));
            text = new;
            continue;
        };
        if text.is_ambiguous(from, encoding) || (to != from && text.is_ambiguous(to, encoding)) {
            text.mark_uncertain();
        }
        let span = text.offset(from.min(to), encoding)..text.offset(from.max(to), encoding);
        let new = change.text.map_err(|len| len.saturating_add(text.len() - span.len()))?;
        damage.push(Splice { start: span.start, removed: span.len(), inserted: new.len() });
        text.replace(span, &new);
    }
    Ok(text)
}
