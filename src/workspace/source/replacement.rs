//! Replacing a file in one step, so that nobody ever sees a part of the new text.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

const BUFFER_BYTES: usize = 64 * 1024;

/// Why a file was left as it was.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// It is a pipe or a device.
    #[error("It is not a regular file, so it cannot be replaced.")]
    NotAFile,
    /// Its permissions let nobody write.
    #[error("It is read-only.")]
    ReadOnly,
    /// Somebody else wrote to it meanwhile.
    #[error("It changed after it was read.")]
    Changed,
    /// The system refused.
    #[error("It cannot be written: {}.", .0.kind())]
    Io(#[from] io::Error),
}

/// A file's next content, beside it. Dropping it leaves the file as it was.
pub struct Replacement {
    /// Never a symbolic link, so that links to the file stay links.
    target: PathBuf,
    original: Metadata,
    /// It has no name until it is whole, so that a process that is killed leaves nothing behind.
    new: BufWriter<File>,
}

impl Replacement {
    /// Starts to replace the file that was `original` before it was read.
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
    pub fn keep(&mut self, bytes: u64) -> io::Result<()> {
        io::copy(&mut File::open(&self.target)?.take(bytes), &mut self.new).map(drop)
    }

    /// Puts what was written in the file's place, with the file's owner and permissions.
    ///
    /// # Errors
    /// When the file is no longer the one that was read, or cannot be replaced.
    pub fn commit(self) -> Result<(), WriteError> {
        let unnamed = self.new.into_inner().map_err(io::IntoInnerError::into_error)?;
        let folder = self.target.parent().unwrap_or(&self.target);
        let mut names = tempfile::Builder::new();
        let new = names
            .prefix(".plimsoll-")
            .suffix(".tmp")
            .make_in(folder, |path| name(&unnamed, path))?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away. Anyone else keeps its group, if they are in it.
            let (owner, group) = (Some(self.original.uid()), Some(self.original.gid()));
            let _ = fchown(&new, owner, group).or_else(|_| fchown(&new, None, group));
        }
        new.as_file().set_permissions(self.original.permissions())?;
        // Not the inode's time, which changes when another hard link to the file is formatted.
        let version = |about: &Metadata| (about.len(), about.modified().ok());
        if version(&self.target.metadata()?) != version(&self.original) {
            return Err(WriteError::Changed);
        }
        new.persist(&self.target).map_err(|failure| failure.error)?;
        Ok(())
    }
}

/// Gives a file's content a name. Only Linux, on some file systems, can do that without a copy.
fn name(mut unnamed: &File, path: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        let open = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(unnamed));
        if linkat(CWD, open, CWD, path, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return unnamed.try_clone();
        }
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut named = options.write(true).create_new(true).open(path)?;
    let copied = unnamed.rewind().and_then(|()| io::copy(&mut unnamed, &mut named));
    copied.inspect_err(|_| _ = std::fs::remove_file(path)).map(|_| named)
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
        name(&deleted, &folder.path().join("a")).unwrap();
        assert_eq!(std::fs::read_to_string(folder.path().join("a")).unwrap(), "new");
    }
}
