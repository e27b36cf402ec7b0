//! Files on this machine, as the editor has them if they are open and as the disk does if not.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Once, OnceLock, Weak};
use std::time::Duration;

use url::Url;

use super::disk::Seen;
use super::failure::LoadError;
use super::{address, lock, make_room, trust};
use crate::lang::Host;
use crate::schema::SchemaFile;
use crate::text::{Text, Uri};
use crate::workspace::{Root, files};

/// How often the files in use are looked at. Not every editor watches files for a server.
const POLL: Duration = Duration::from_secs(1);

pub fn parse(uri: Uri, bytes: &[u8]) -> Result<Arc<SchemaFile>, LoadError> {
    Ok(Arc::new(SchemaFile::parse(uri, files::decode(bytes).map_err(LoadError::NotText)?)))
}

/// One version of a file, or of the lack of it. It is watched for as long as anyone holds it.
pub struct Version {
    uri: Uri,
    /// It has the editor's text. A version may outlive that, so it keeps none of its own.
    local: Weak<Local>,
    has_ended: AtomicBool,
    seen: OnceLock<Seen>,
    /// Those who use the file keep it, so that their budget covers it.
    file: Mutex<Weak<SchemaFile>>,
    id: OnceLock<Option<Url>>,
}

impl Version {
    /// The file, unless it is outside `root`.
    pub fn read(&self, root: &Root, max_bytes: usize) -> Result<Arc<SchemaFile>, LoadError> {
        let mut held = lock(&self.file);
        if let Some(file) = held.upgrade() {
            return Ok(file);
        }
        let open =
            self.local.upgrade().and_then(|local| lock(&local.table).open.get(&self.uri).cloned());
        let file = match (open, self.uri.to_file_path()) {
            (Some(text), _) if text.len() > max_bytes => Err(LoadError::too_large(max_bytes)),
            (Some(text), _) => Ok(Arc::new(SchemaFile::parse(self.uri.clone(), text))),
            (None, Some(path)) => {
                let (seen, bytes) = Seen::read(path, root, max_bytes);
                self.seen.get_or_init(|| seen);
                parse(self.uri.clone(), &bytes?)
            }
            (None, None) => Err(LoadError::Missing),
        }?;
        *held = Arc::downgrade(&file);
        Ok(file)
    }

    /// Whether the file's `$id` is `url`, which is in its canonical form.
    pub fn is_identified(&self, url: &Url, root: &Root, max_bytes: usize) -> bool {
        let read = || id_of(&*self.read(root, max_bytes).ok()?);
        self.id.get_or_init(read).as_ref() == Some(url)
    }
}

/// A schema's `$id` in its canonical form, if it is absolute.
pub fn id_of(file: &SchemaFile) -> Option<Url> {
    Some(trust::canonical(&address::absolute(file.id()?)?))
}

#[derive(Default)]
struct Table {
    open: HashMap<Uri, Text>,
    versions: HashMap<Uri, Weak<Version>>,
}

pub struct Local {
    table: Mutex<Table>,
    pub host: OnceLock<Host>,
    polling: Once,
    looks_once: bool,
}

impl Local {
    pub fn new(looks_once: bool) -> Arc<Self> {
        Arc::new(Local {
            table: Mutex::default(),
            host: OnceLock::new(),
            polling: Once::new(),
            looks_once,
        })
    }

    /// The present version of a file.
    pub fn version(self: &Arc<Self>, uri: &Uri) -> Arc<Version> {
        self.check(uri);
        if self.host.get().is_some() {
            self.polling.call_once(|| self.poll());
        }
        let mut table = lock(&self.table);
        let held = table.versions.get(uri).and_then(Weak::upgrade);
        held.filter(|version| !version.has_ended.load(SeqCst)).unwrap_or_else(|| {
            let version = Arc::new(Version {
                uri: uri.clone(),
                local: Arc::downgrade(self),
                has_ended: AtomicBool::new(false),
                seen: OnceLock::new(),
                file: Mutex::default(),
                id: OnceLock::new(),
            });
            make_room(&mut table.versions, |version| version.strong_count() > 0);
            table.versions.insert(uri.clone(), Arc::downgrade(&version));
            version
        })
    }

    /// Whether a version is still the present one. It costs a look at the file's metadata.
    pub fn holds(&self, version: &Version) -> bool {
        let seen =
            version.seen.get().filter(|_| !self.looks_once && !version.has_ended.load(SeqCst));
        if seen.is_some_and(|seen| !seen.holds()) {
            self.end(version);
        }
        !version.has_ended.load(SeqCst)
    }

    fn end(&self, version: &Version) {
        if !version.has_ended.swap(true, SeqCst) {
            self.refresh();
        }
    }

    /// Tells the editor, if there is one, that diagnostics may have changed.
    pub fn refresh(&self) {
        let host = self.host.get().filter(|_| !lock(&self.table).open.is_empty());
        host.into_iter().for_each(Host::refresh_diagnostics);
    }

    /// Looks at a file that may have changed on disk, if it is in use.
    pub fn check(&self, uri: &Uri) {
        let held = lock(&self.table).versions.get(uri).and_then(Weak::upgrade);
        if let Some(version) = held {
            self.holds(&version);
        }
    }

    pub fn is_open(&self, uri: &Uri) -> bool {
        lock(&self.table).open.contains_key(uri)
    }

    /// Notes the editor's text of a document, or that there is none to go by.
    pub fn set_open(&self, uri: &Uri, text: Option<&Text>) {
        let mut table = lock(&self.table);
        match text {
            Some(text) => table.open.insert(uri.clone(), text.clone()),
            None => table.open.remove(uri),
        };
        let ended = table.versions.remove(uri);
        drop(table);
        if let Some(version) = ended.as_ref().and_then(Weak::upgrade) {
            self.end(&version);
        }
    }

    fn poll(self: &Arc<Self>) {
        let weak = Arc::downgrade(self);
        let watch = move || {
            std::thread::sleep(POLL);
            let local = weak.upgrade()?;
            let all =
                Vec::from_iter(lock(&local.table).versions.values().filter_map(Weak::upgrade));
            all.iter().for_each(|version| _ = local.holds(version));
            Some(())
        };
        let thread = std::thread::Builder::new().name("schema watcher".into());
        // Without it, a change is still noticed the next time that the file is needed.
        drop(thread.spawn(move || while watch().is_some() {}));
    }
}
