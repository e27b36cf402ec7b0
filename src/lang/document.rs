//! One version of a document, and the analysis that its versions share.
//!
//! All versions share a log of recent edits and the newest analysis of each type. A version that
//! needs an analysis is given that one, with the changes between the two texts, so that it can
//! update the analysis instead of starting again.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::file_type::FileType;
use crate::text::{ChangeSet, Splice, Text, Uri};

/// The most edits that the log keeps. An analysis that is further behind is rebuilt from scratch.
const MAX_LOG: usize = 1024;

/// A snapshot of a document. It never changes, and is cheap to clone.
#[derive(Clone)]
pub struct Document {
    /// Its name.
    pub uri: Uri,
    /// The editor's name for its language.
    pub language_id: Arc<str>,
    /// Its language, as decided from both the language id and the file name.
    pub file_type: FileType,
    /// Its text.
    pub text: Text,
    /// How many splices lie between the first text and this one.
    revision: u64,
    history: Arc<Mutex<History>>,
}

/// The analysis of another version of a document, and how the text differs from that version.
pub type Previous<'a, T> = Option<(&'a T, &'a ChangeSet)>;

/// The newest analysis of one type, with the revision that it describes.
type Slot = Mutex<Option<(u64, Arc<dyn Any + Send + Sync>)>>;

#[derive(Default)]
struct History {
    /// The latest splices. The last one led to revision `newest`.
    log: VecDeque<Splice>,
    newest: u64,
    slots: Vec<(TypeId, Arc<Slot>)>,
    has_analysis: bool,
    /// Whether analyses are no longer kept.
    is_retired: bool,
}

impl History {
    fn changes(&self, from: u64, to: u64) -> Option<ChangeSet> {
        let index = |revision: u64| self.log.len().checked_sub((self.newest - revision) as usize);
        let (from, to) = (index(from)?, index(to)?);
        Some(if from <= to {
            self.log.range(from..to).copied().collect()
        } else {
            self.log.range(to..from).rev().map(|splice| splice.inverse()).collect()
        })
    }
}

impl Document {
    /// A document with no earlier versions.
    pub fn new(uri: Uri, language_id: &str, text: Text) -> Self {
        let file_type = FileType::of(&uri, language_id);
        Document { language_id: language_id.into(), ..Document::of_type(uri, file_type, text) }
    }

    /// A document that does not come from an editor, and so is given a file type instead of a
    /// language id.
    pub fn of_type(uri: Uri, file_type: FileType, text: Text) -> Self {
        let file_type = file_type.refined(&uri, &text);
        let language_id = file_type.id().into();
        Document { uri, language_id, file_type, text, revision: 0, history: Arc::default() }
    }

    /// The next version, whose `text` differs from this one's by `changes`.
    #[must_use]
    pub fn edited(&self, text: Text, changes: &ChangeSet) -> Self {
        let mut history = self.history.lock();
        if history.newest != self.revision {
            return Document { text, revision: 0, history: Arc::default(), ..self.clone() };
        }
        history.log.extend(changes.splices());
        history.newest += changes.splices().len() as u64;
        let excess = history.log.len().saturating_sub(MAX_LOG);
        history.log.drain(..excess);
        Document { text, revision: history.newest, ..self.clone() }
    }

    /// This version's analysis of type `T`, which `build` makes unless it is already there.
    ///
    /// `build` is given the analysis of a nearby version when there is one, and may reuse what the
    /// edits left alone. One thread builds at a time, and the others wait for it.
    ///
    /// ```
    /// use plimsoll::lang::{Document, Failure};
    /// use plimsoll::text::Uri;
    ///
    /// struct Words(usize);
    /// let doc = Document::new(Uri::new("untitled:1"), "text", "one two".into());
    /// let count = || Words(doc.text.to_string().split(' ').count());
    /// assert_eq!(doc.analysis(|_| Ok::<_, Failure>(count()))?.0, 2);
    /// # Ok::<(), Failure>(())
    /// ```
    ///
    /// # Errors
    /// Whatever `build` fails with.
    pub fn analysis<T: Send + Sync + 'static, E>(
        &self,
        build: impl FnOnce(Previous<'_, T>) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let slot = self.slot(TypeId::of::<T>());
        let mut slot = slot.lock();
        let held = slot.clone().and_then(|(at, any)| Some((at, any.downcast::<T>().ok()?)));
        let built = Arc::new(match &held {
            Some((at, analysis)) if *at == self.revision => return Ok(analysis.clone()),
            Some((at, analysis)) => {
                let changes = self.history.lock().changes(*at, self.revision);
                build(changes.as_ref().map(|changes| (&**analysis, changes)))?
            }
            None => build(None)?,
        });
        if held.is_none_or(|(at, _)| at < self.revision) {
            *slot = Some((self.revision, built.clone()));
            let history = &mut self.history.lock();
            history.has_analysis = !history.is_retired;
        }
        Ok(built)
    }

    /// Whether this version or a nearby one has an analysis. It never waits for one.
    pub(crate) fn has_been_analysed(&self) -> bool {
        self.history.lock().has_analysis
    }

    /// Stops keeping analyses, unless `successor` shares them. An analysis can be many times the
    /// size of its text, and only the text is counted against the limits for snapshots that are
    /// waiting for a worker.
    pub(crate) fn retire(&self, successor: Option<&Document>) {
        if successor.is_none_or(|next| !Arc::ptr_eq(&next.history, &self.history)) {
            let history = &mut self.history.lock();
            (history.slots, history.has_analysis, history.is_retired) = (Vec::new(), false, true);
        }
    }

    fn slot(&self, id: TypeId) -> Arc<Slot> {
        let History { slots, is_retired, .. } = &mut *self.history.lock();
        if *is_retired {
            return Arc::default();
        }
        let index = slots.iter().position(|slot| slot.0 == id).unwrap_or_else(|| {
            slots.push((id, Arc::default()));
            slots.len() - 1
        });
        slots[index].1.clone()
    }
}

impl std::fmt::Debug for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Document({}, {:?})", self.uri, self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_keeps_its_analysis_only_while_an_open_document_shares_it() {
        let doc = Document::new(Uri::new("untitled:1"), "text", "a".into());
        let analysis = || Arc::downgrade(&doc.analysis(|_| Ok::<_, ()>(1)).unwrap());
        let first = analysis();
        doc.retire(Some(&doc.edited("a".into(), &ChangeSet::default())));
        assert_eq!(first.strong_count(), 1);
        doc.retire(None);
        assert_eq!((first.strong_count(), analysis().strong_count()), (0, 0));
    }
}
