//! Replaces a file atomically. The new content goes to an unnamed temporary file in the same
//! folder, which gets the original's permissions, is synced, and is then renamed over the original.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::access::Access;
use super::error::WriteError;
use crate::workspace::Root;

const BUFFER_BYTES: usize = 64 * 1024;

/// The new content of a file, being written. Dropping it leaves the file unchanged.
pub struct Replacement {
    /// Never a symbolic link, so that links to the file stay links.
    target: PathBuf,
    original: Metadata,
    /// It has no name until it is whole, so that a process that is killed leaves nothing behind.
    new: BufWriter<File>,
}

impl Replacement {
    /// Starts to replace a file. `original` is its metadata from before it was read.
    ///
    /// # Errors
    /// When the file may not be replaced, or its folder cannot be written.
    pub fn new(path: &Path, original: &Metadata) -> Result<Self, WriteError> {
        if !original.is_file() {
            return Err(WriteError::NotAFile);
        } else if original.permissions().readonly() {
            return Err(WriteError::ReadOnly);
        }
        let target =
            if path.is_symlink() { path.canonicalize()? } else { std::path::absolute(path)? };
        let folder = target.parent().unwrap_or(&target);
        let new = BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile_in(folder)?);
        Ok(Replacement { target, original: original.clone(), new })
    }

    /// Writes the first `bytes` of the old content.
    ///
    /// # Errors
    /// When they cannot be copied.
    pub fn copy_original(&mut self, bytes: u64) -> io::Result<()> {
        io::copy(&mut Root::default().open(&self.target)?.0.take(bytes), &mut self.new).map(drop)
    }

    /// Puts what was written in the file's place, with the owner, permissions and extended
    /// attributes that the file has now.
    ///
    /// # Errors
    /// When the file is no longer the one that was read, or any of those cannot be kept.
    pub fn commit(self) -> Result<(), WriteError> {
        let Replacement { target, original, new } = self;
        let unnamed = new.into_inner().map_err(io::IntoInnerError::into_error)?;
        let access = current_access(&target, &original)?;
        // Syncing is slow, so the file is looked at once more after it.
        let finish = |new: &File| {
            access.apply(new)?;
            sync(new)?;
            let is_same = current_access(&target, &original)? == access;
            if is_same { Ok(()) } else { Err(WriteError::Changed) }
        };
        finish(&unnamed)?;
        let folder = target.parent().unwrap_or(&target);
        let mut names = tempfile::Builder::new();
        let named = names
            .prefix(".plimsoll-")
            .suffix(".tmp")
            .make_in(folder, |path| link_or_copy(&unnamed, path))?;
        if let Some(copy) = named.as_file() {
            finish(copy)?;
        }
        named.persist(&target).map_err(|failure| failure.error)?;
        Ok(())
    }
}

/// The access of the file at `target`. It fails if the file has changed since `original`, or is
/// read-only.
fn current_access(target: &Path, original: &Metadata) -> Result<Access, WriteError> {
    let (file, now) = Root::default().open(target)?;
    // Not the inode's time, which changes when another hard link to the file is formatted.
    let version = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
    if version(&now) != version(original) {
        return Err(WriteError::Changed);
    }
    let access = Access::of(&file)?;
    if access.permissions.readonly() { Err(WriteError::ReadOnly) } else { Ok(access) }
}

/// Without this, a power cut soon after the rename could leave the file empty.
fn sync(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| match error.kind() {
        // The file system has no such operation.
        ErrorKind::Unsupported | ErrorKind::InvalidInput => Ok(()),
        _ => Err(error),
    })
}

/// Gives a file's content a name. Only Linux, on some file systems, can link the file itself.
/// Otherwise this returns a copy, which only this user can open.
fn link_or_copy(mut unnamed: &File, path: &Path) -> io::Result<Option<File>> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        let open = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(unnamed));
        if linkat(CWD, open, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(None);
        }
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut named = options.write(true).create_new(true).open(path)?;
    let copied = unnamed.rewind().and_then(|()| io::copy(&mut unnamed, &mut named));
    copied.inspect_err(|_| _ = std::fs::remove_file(path)).map(|_| Some(named))
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.new.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.new.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.jsonl");
        std::fs::write(&path, "1\n").unwrap();
        let mut replacement = Replacement::new(&path, &path.metadata().unwrap()).unwrap();
        replacement.write_all(b"new").unwrap();
        std::fs::write(&path, "1\n2\n").unwrap();
        assert!(matches!(replacement.commit(), Err(WriteError::Changed)));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "1\n2\n");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_file_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let mut deleted = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        deleted.write_all(b"new").unwrap();
        assert!(link_or_copy(&deleted, &folder.path().join("a")).unwrap().is_some());
        assert_eq!(std::fs::read_to_string(folder.path().join("a")).unwrap(), "new");
    }

    #[cfg(unix)]
    #[test]
    fn a_mode_that_changed_meanwhile_is_kept() {
        use std::os::unix::fs::PermissionsExt;
        for (mode, text) in [(0o600, "new"), (0o400, "old")] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("a.json");
            std::fs::write(&path, "old").unwrap();
            let mut replacement = Replacement::new(&path, &path.metadata().unwrap()).unwrap();
            replacement.write_all(b"new").unwrap();
            std::fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
            assert_eq!(replacement.commit().is_ok(), text == "new");
            assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
        }
    }
}
