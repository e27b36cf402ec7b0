//! Records a file's state when it is read, to tell later whether it has changed.
//!
//! Metadata is usually enough. A file that was modified just before it was read could change again
//! without a new timestamp, so its content is hashed and compared too.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use siphasher::sip::SipHasher13;

use super::error::LoadError;
use crate::workspace::Root;
use crate::workspace::files::{self, Stamp};

/// SipHash-1-3 with a key of zero. It names and checks the cache's entries, so it must not change.
pub fn hash(bytes: &[u8]) -> u64 {
    SipHasher13::new_with_keys(0, 0).hash(bytes)
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().filter(Metadata::is_file).as_ref().map(Stamp::of)
}

/// The state of a file, which may be missing, at the time that it was read.
#[derive(Debug)]
pub struct FileSnapshot {
    path: PathBuf,
    root: Root,
    stamp: Option<Stamp>,
    /// The length and hash of a recently modified file. Treating it as changed would recompute
    /// every diagnostic.
    content: Option<(usize, u64)>,
    is_confirmed: AtomicBool,
}

impl FileSnapshot {
    /// Stamps a file and then reads it, so that no change falls between the two.
    pub fn read(
        path: PathBuf,
        root: &Root,
        max_bytes: usize,
    ) -> (FileSnapshot, Result<Vec<u8>, LoadError>) {
        let stamp = stamp(&path);
        let bytes = files::read(&path, root, max_bytes).map_err(|error| match error.kind() {
            Root::OUTSIDE => LoadError::OutsideRoot,
            ErrorKind::NotFound | ErrorKind::NotADirectory => LoadError::Missing,
            ErrorKind::InvalidInput => LoadError::NotAFile,
            ErrorKind::FileTooLarge => LoadError::too_large(max_bytes),
            kind => LoadError::Unreadable(kind),
        });
        let recent = bytes.as_deref().ok().filter(|_| stamp.is_some_and(|it| it.is_recent));
        let content = recent.map(|bytes| (bytes.len(), hash(bytes)));
        (
            FileSnapshot {
                path,
                root: root.clone(),
                stamp,
                content,
                is_confirmed: AtomicBool::new(false),
            },
            bytes,
        )
    }

    pub fn is_current(&self) -> bool {
        let (then, now) = match (self.stamp, stamp(&self.path)) {
            (Some(then), Some(now)) => (then, now),
            (then, now) => return then.is_none() && now.is_none(),
        };
        let unverified =
            self.content.filter(|_| !then.is_unchanged(now) && !self.is_confirmed.load(Relaxed));
        then.matches(now)
            && unverified.is_none_or(|(len, content)| {
                let is_same =
                    files::read(&self.path, &self.root, len).is_ok_and(|it| hash(&it) == content);
                self.is_confirmed.store(is_same && !now.is_recent, Relaxed);
                is_same
            })
    }
}
