//! Downloads kept on disk. Any number of processes may share the folder.
//!
//! An entry is one file: a line of JSON, and then the content. It is written by renaming a
//! temporary file, so a reader sees all of it or none. Its modification time is when the server
//! last confirmed it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use url::Url;

use super::snapshot;
use crate::http::Validators;
use crate::workspace::{Root, files};

/// Only files that are named so are ever deleted, since the user chooses the folder.
const EXTENSION: &str = ".plimsoll-schema";
/// Room for the addresses and the validators.
const MAX_HEAD_BYTES: usize = 256 << 10;
/// An entry costs at least a block of the disk, which bounds their number too.
const MIN_ENTRY_BYTES: u64 = 4096;

/// The usual folder for the cache, if the user has a home.
pub fn default_cache_folder() -> Option<PathBuf> {
    let base = etcetera::choose_base_strategy().ok()?;
    Some(base.cache_dir().join(env!("CARGO_PKG_NAME")).join("schemas"))
}

/// What is known of a download besides its content.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EntryMetadata {
    /// Where it was found, after redirects.
    pub location: String,
    pub validators: Validators,
    pub fresh_for: Duration,
}

#[derive(Serialize, Deserialize)]
struct EntryHeader {
    key: u64,
    /// A hash of the content.
    sum: u64,
    head: EntryMetadata,
}

pub struct CacheEntry {
    pub head: EntryMetadata,
    pub body: Vec<u8>,
    pub age: Duration,
}

/// A cache entry failed its checksum. The next download replaces it.
#[derive(Debug, thiserror::Error)]
#[error("{} in the schema cache is damaged, so it is not used", .0.display())]
pub struct CorruptEntry(PathBuf);

#[derive(Clone, Debug)]
pub struct DiskCache(pub PathBuf);

/// Addresses can hold passwords, so entries are told apart by two hashes and not by the text.
fn hash(salt: u8, url: &Url) -> u64 {
    snapshot::hash(format!("{salt}{url}").as_bytes())
}

impl DiskCache {
    fn path(&self, url: &Url) -> PathBuf {
        self.0.join(format!("{:016x}{EXTENSION}", hash(0, url)))
    }

    /// The entry for `url`, unless it is missing, unreadable or over `max_bytes`.
    pub fn get(&self, url: &Url, max_bytes: usize) -> Result<Option<CacheEntry>, CorruptEntry> {
        let path = self.path(url);
        let Ok(mut body) =
            files::read(&path, &Root::default(), max_bytes.saturating_add(MAX_HEAD_BYTES))
        else {
            return Ok(None);
        };
        let line = memchr::memchr(b'\n', &body).and_then(|end| {
            serde_json::from_slice::<EntryHeader>(body.drain(..=end).as_slice()).ok()
        });
        let is_valid =
            |line: &EntryHeader| (line.key, line.sum) == (hash(1, url), snapshot::hash(&body));
        let Some(EntryHeader { head, .. }) = line.filter(is_valid) else {
            return Err(CorruptEntry(path));
        };
        let checked = path.metadata().and_then(|metadata| metadata.modified()).ok();
        let age = checked.and_then(|time| time.elapsed().ok()).unwrap_or(Duration::MAX);
        Ok((body.len() <= max_bytes).then_some(CacheEntry { head, body, age }))
    }

    /// Stores an entry, and deletes those longest unchecked until all fit in `max_bytes`.
    pub fn put(
        &self,
        url: &Url,
        head: &EntryMetadata,
        body: &[u8],
        max_bytes: u64,
    ) -> io::Result<()> {
        let line = EntryHeader { key: hash(1, url), sum: snapshot::hash(body), head: head.clone() };
        let line = serde_json::to_string(&line)? + "\n";
        if MIN_ENTRY_BYTES.max((line.len() + body.len()) as u64) > max_bytes {
            // The new content does not fit, but the old copy is out of date and must still be
            // removed.
            self.remove(url)?;
            return self.trim(max_bytes);
        }
        fs::create_dir_all(&self.0).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => io::ErrorKind::NotADirectory.into(),
            _ => error,
        })?;
        // The temporary file has the extension too, so one that a crash leaves behind is eventually
        // evicted.
        let mut file = tempfile::Builder::new().suffix(EXTENSION).tempfile_in(&self.0)?;
        file.write_all(line.as_bytes())?;
        file.write_all(body)?;
        file.persist(self.path(url))?;
        self.trim(max_bytes)
    }

    /// Notes that the server still has the same content.
    pub fn touch(&self, url: &Url) -> io::Result<()> {
        File::options().write(true).open(self.path(url))?.set_modified(SystemTime::now())
    }

    /// Deletes the entry for `url`, if there is one.
    pub fn remove(&self, url: &Url) -> io::Result<()> {
        remove(&self.path(url))
    }

    pub fn trim(&self, max_bytes: u64) -> io::Result<()> {
        let listing = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            listing => listing?.flatten(),
        };
        let mut entries: Vec<_> = listing
            .filter(|entry| entry.file_name().as_encoded_bytes().ends_with(EXTENSION.as_bytes()))
            .filter_map(|entry| {
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len().max(MIN_ENTRY_BYTES), entry.path()))
            })
            .collect();
        entries.sort();
        let mut total = 0;
        for (_, bytes, path) in entries.iter().rev() {
            total += bytes;
            if total > max_bytes {
                remove(path)?;
            }
        }
        Ok(())
    }
}

/// Deletes a file. It is no error if another process has already deleted it.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
