//! Replacing a file in one step, so that nobody ever sees a part of the new text.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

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
    new: BufWriter<NamedTempFile>,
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
        let new =
            tempfile::Builder::new().prefix(".plimsoll-").suffix(".tmp").tempfile_in(folder)?;
        let new = BufWriter::with_capacity(BUFFER_BYTES, new);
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
        let new = self.new.into_inner().map_err(io::IntoInnerError::into_error)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away. Anyone else keeps its group, if they are in it.
            let (owner, group) = (Some(self.original.uid()), Some(self.original.gid()));
            let _ = fchown(&new, owner, group).or_else(|_| fchown(&new, None, group));
        }
        new.as_file().set_permissions(self.original.permissions())?;
        let version = |about: &Metadata| (about.len(), about.modified().ok());
        if version(&self.target.metadata()?) != version(&self.original) {
            return Err(WriteError::Changed);
        }
        new.persist(&self.target).map_err(|failure| failure.error)?;
        Ok(())
    }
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
}
