//! Schema files on this machine: the editor's text if a file is open, and otherwise the file on
//! disk.
//!
//! Whatever is built from a file holds its [`FileVersion`]. The version becomes stale when the file
//! is edited, opened, closed or changed on disk, which tells the holder to rebuild.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Once, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use url::Url;

use super::error::LoadError;
use super::parse::parse_any_schema;
use super::prune::prune_if_full;
use super::snapshot::FileSnapshot;
use super::{address, trust};
use crate::lang::Host;
use crate::schema::SchemaFile;
use crate::text::{Text, Uri};
use crate::workspace::{Root, files};

/// How often the files in use are looked at. Not every editor watches files for a server.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub fn parse(uri: Uri, bytes: &[u8]) -> Result<Arc<SchemaFile>, LoadError> {
    Ok(Arc::new(parse_any_schema(uri, files::decode(bytes).map_err(LoadError::NotText)?)))
}

/// One version of a file, which may be missing. The file is watched while anyone holds its version.
pub struct FileVersion {
    uri: Uri,
    /// The owner of the editor's text. A version can outlive that text, so it keeps no copy.
    local: Weak<LocalFiles>,
    is_stale: AtomicBool,
    snapshot: OnceLock<FileSnapshot>,
    /// Weak, because the compiled sets own the file and count it against their budget.
    file: Mutex<Weak<SchemaFile>>,
    id: OnceLock<Option<Url>>,
}

impl FileVersion {
    /// The file, unless it is outside `root`.
    pub fn read(&self, root: &Root, max_bytes: usize) -> Result<Arc<SchemaFile>, LoadError> {
        let mut held = self.file.lock();
        if let Some(file) = held.upgrade() {
            return Ok(file);
        }
        let open =
            self.local.upgrade().and_then(|local| local.table.lock().open.get(&self.uri).cloned());
        let file = match (open, self.uri.to_file_path()) {
            (Some(text), _) if text.len() > max_bytes => Err(LoadError::too_large(max_bytes)),
            (Some(text), _) => Ok(Arc::new(parse_any_schema(self.uri.clone(), text))),
            (None, Some(path)) => {
                let (snapshot, bytes) = FileSnapshot::read(path, root, max_bytes);
                self.snapshot.get_or_init(|| snapshot);
                parse(self.uri.clone(), &bytes?)
            }
            (None, None) => Err(LoadError::Missing),
        }?;
        *held = Arc::downgrade(&file);
        Ok(file)
    }

    /// Whether the file's `$id` is `url`, which is in its canonical form.
    pub fn has_id(&self, url: &Url, root: &Root, max_bytes: usize) -> bool {
        let read = || id_of(&*self.read(root, max_bytes).ok()?);
        self.id.get_or_init(read).as_ref() == Some(url)
    }
}

/// A schema's `$id` in its canonical form, if it is absolute.
pub fn id_of(file: &SchemaFile) -> Option<Url> {
    Some(trust::canonical(&address::absolute(file.id()?)?))
}

#[derive(Default)]
struct FileTable {
    open: HashMap<Uri, Text>,
    versions: HashMap<Uri, Weak<FileVersion>>,
}

pub struct LocalFiles {
    table: Mutex<FileTable>,
    pub host: OnceLock<Host>,
    polling: Once,
    looks_once: bool,
}

impl LocalFiles {
    pub fn new(looks_once: bool) -> Arc<Self> {
        Arc::new(LocalFiles {
            table: Mutex::default(),
            host: OnceLock::new(),
            polling: Once::new(),
            looks_once,
        })
    }

    /// The present version of a file.
    pub fn version(self: &Arc<Self>, uri: &Uri) -> Arc<FileVersion> {
        self.check(uri);
        if self.host.get().is_some() {
            self.polling.call_once(|| self.poll());
        }
        let mut table = self.table.lock();
        let held = table.versions.get(uri).and_then(Weak::upgrade);
        held.filter(|version| !version.is_stale.load(SeqCst)).unwrap_or_else(|| {
            let version = Arc::new(FileVersion {
                uri: uri.clone(),
                local: Arc::downgrade(self),
                is_stale: AtomicBool::new(false),
                snapshot: OnceLock::new(),
                file: Mutex::default(),
                id: OnceLock::new(),
            });
            prune_if_full(&mut table.versions, |version| version.strong_count() > 0);
            table.versions.insert(uri.clone(), Arc::downgrade(&version));
            version
        })
    }

    /// Whether a version is still current. This reads the file's metadata.
    pub fn is_current(&self, version: &FileVersion) -> bool {
        let snapshot =
            version.snapshot.get().filter(|_| !self.looks_once && !version.is_stale.load(SeqCst));
        if snapshot.is_some_and(|snapshot| !snapshot.is_current()) {
            self.mark_stale(version);
        }
        !version.is_stale.load(SeqCst)
    }

    fn mark_stale(&self, version: &FileVersion) {
        if !version.is_stale.swap(true, SeqCst) {
            self.refresh();
        }
    }

    /// Tells the editor, if there is one, that diagnostics may have changed.
    pub fn refresh(&self) {
        let host = self.host.get().filter(|_| !self.table.lock().open.is_empty());
        host.into_iter().for_each(Host::refresh_diagnostics);
    }

    /// Looks at a file that may have changed on disk, if it is in use.
    pub fn check(&self, uri: &Uri) {
        let held = self.table.lock().versions.get(uri).and_then(Weak::upgrade);
        if let Some(version) = held {
            self.is_current(&version);
        }
    }

    pub fn is_open(&self, uri: &Uri) -> bool {
        self.table.lock().open.contains_key(uri)
    }

    /// Records the editor's text for a document. `None` means that the file on disk applies.
    pub fn set_open(&self, uri: &Uri, text: Option<&Text>) {
        let mut table = self.table.lock();
        match text {
            Some(text) => table.open.insert(uri.clone(), text.clone()),
            None => table.open.remove(uri),
        };
        let stale = table.versions.remove(uri);
        drop(table);
        if let Some(version) = stale.as_ref().and_then(Weak::upgrade) {
            self.mark_stale(&version);
        }
    }

    fn poll(self: &Arc<Self>) {
        let weak = Arc::downgrade(self);
        let watch = move || {
            std::thread::sleep(POLL_INTERVAL);
            let local = weak.upgrade()?;
            let all =
                Vec::from_iter(local.table.lock().versions.values().filter_map(Weak::upgrade));
            all.iter().for_each(|version| _ = local.is_current(version));
            Some(())
        };
        let thread = std::thread::Builder::new().name("schema watcher".into());
        // Without it, a change is still noticed the next time that the file is needed.
        drop(thread.spawn(move || while watch().is_some() {}));
    }
}
