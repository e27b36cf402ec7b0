//! Files that were read lately, kept with their indexes for as long as the store's budgets allow.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::Root;
use super::files::Stamp;
use super::source::{self, Charset, ReadError};
use crate::lang::{Context, Document, FileType};
use crate::limits::{Cancel, Cancelled, Limits};
use crate::store::{DocumentBudget, OverBudget};
use crate::text::Uri;

/// How often a reader that waits for room looks again.
const PAUSE: Duration = Duration::from_millis(10);
/// A file this large is worth a moment's wait, so that its stamp will tell a later change.
const SETTLED_BYTES: u64 = 256 * 1024;

/// Why a file cannot be had.
#[derive(Debug, thiserror::Error)]
pub enum CacheError {
    /// It has no text.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// It does not fit even alone.
    #[error("It {}. To raise the limit, start plimsoll with {}.", .0, .0.flag())]
    OverBudget(#[from] OverBudget),
    /// The work was cancelled.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Whoever reads the file holds the lock, and others who want it wait.
type Content = Mutex<Option<(Document, Charset)>>;

struct Entry {
    uri: Uri,
    file_type: FileType,
    stamp: Stamp,
    bytes: usize,
    content: Arc<Content>,
}

struct Entries {
    budget: DocumentBudget,
    /// The least recently used first.
    all: Vec<Entry>,
}

/// Documents from disk. One that is in use is never dropped, so the budgets cover those too.
pub struct FileCache {
    root: Root,
    entries: Mutex<Entries>,
}

/// A document, which counts as in use until this is dropped.
pub struct CachedDocument {
    /// The document.
    pub doc: Document,
    /// How its file is encoded.
    pub charset: Charset,
    _content: Option<Arc<Content>>,
}

impl From<Document> for CachedDocument {
    /// A document that comes from no file.
    fn from(doc: Document) -> CachedDocument {
        CachedDocument { doc, charset: Charset::Utf8, _content: None }
    }
}

impl Entries {
    /// Drops the first entry that is `unwanted` and not in use. Returns whether there was one.
    fn drop_one(&mut self, unwanted: impl Fn(&Entry) -> bool) -> bool {
        let at = self.all.iter().position(|it| Arc::strong_count(&it.content) == 1 && unwanted(it));
        at.map(|at| self.budget.record(Some(self.all.remove(at).bytes), None)).is_some()
    }

    /// Counts a text of `new` bytes, in the place of one of `old` if given.
    fn charge(&mut self, old: Option<usize>, new: usize) -> Result<(), OverBudget> {
        while let Err(over) = self.budget.check(old, new) {
            if !self.drop_one(|_| true) {
                return Err(over);
            }
        }
        self.budget.record(old, Some(new));
        Ok(())
    }

    /// The content for a file, which is `wanted`'s own unless an entry for it is there already.
    fn find_or_add(&mut self, wanted: &Entry) -> Result<Arc<Content>, OverBudget> {
        let is_file = |it: &Entry| it.uri == wanted.uri && it.file_type == wanted.file_type;
        while self.drop_one(|it| is_file(it) && !it.stamp.is_unchanged(wanted.stamp)) {}
        let entry =
            match self.all.iter().position(|it| is_file(it) && it.stamp.is_unchanged(wanted.stamp))
            {
                Some(at) => self.all.remove(at),
                None => {
                    self.charge(None, wanted.bytes)?;
                    Entry { uri: wanted.uri.clone(), content: Arc::default(), ..*wanted }
                }
            };
        let content = entry.content.clone();
        self.all.push(entry);
        Ok(content)
    }

    /// Corrects the count for a text that turned out to be of another size than its file.
    fn resize(&mut self, content: &Arc<Content>, bytes: usize) -> Result<(), OverBudget> {
        let is_it = |entry: &Entry| Arc::ptr_eq(&entry.content, content);
        self.charge(self.all.iter().find(|it| is_it(it)).map(|it| it.bytes), bytes)?;
        self.all.iter_mut().filter(|it| is_it(it)).for_each(|it| it.bytes = bytes);
        Ok(())
    }
}

struct Cancellable<'a>(File, &'a Cancel);

impl Read for Cancellable<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.1.check().map_err(io::Error::other)?;
        self.0.read(bytes)
    }
}

impl FileCache {
    /// An empty cache, for files in `root`.
    pub fn new(root: Root, limits: &Limits) -> Self {
        FileCache {
            root,
            entries: Mutex::new(Entries { budget: DocumentBudget::new(limits), all: Vec::new() }),
        }
    }

    /// The file as it is now. It is read only if it has changed, and waits its turn for room.
    ///
    /// # Errors
    /// If it cannot be read or cannot fit, or the work is cancelled.
    pub fn get(
        &self,
        path: &Path,
        file_type: FileType,
        cx: &Context,
    ) -> Result<CachedDocument, CacheError> {
        let (file, mut about) = source::open(path, &self.root)?;
        if about.len() >= SETTLED_BYTES && !Stamp::of(&about).is_unchanged(Stamp::of(&about)) {
            std::thread::sleep(Stamp::TICK);
            about = file.metadata().map_err(ReadError::from)?;
        }
        let (uri, limit) = (Uri::from_file_path(path), cx.limits.max_document_bytes);
        // A file that is about to be refused is no reason to drop others.
        let bytes = usize::try_from(about.len()).ok().filter(|&bytes| bytes <= limit).unwrap_or(0);
        let stamp = Stamp::of(&about);
        let wanted = Entry { uri: uri.clone(), file_type, stamp, bytes, content: Arc::default() };
        DocumentBudget::new(&cx.limits).check(None, bytes)?;
        let content = loop {
            if let Ok(content) = self.entries.lock().find_or_add(&wanted) {
                break content;
            }
            cx.cancel.check()?;
            std::thread::sleep(PAUSE);
        };
        let mut held = content.lock();
        let (doc, charset) = match held.clone() {
            Some(read) => read,
            None => {
                let read = source::read(Cancellable(file, &cx.cancel), Some(about.len()), limit);
                let (text, charset) = cx.cancel.check().map(|()| read)??;
                self.entries.lock().resize(&content, text.len())?;
                held.insert((Document::of_type(uri, file_type, text), charset)).clone()
            }
        };
        drop(held);
        Ok(CachedDocument { doc, charset, _content: Some(content) })
    }
}
