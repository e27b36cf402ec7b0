//! Reading a file that somebody else controls, and telling whether it has changed since.

use std::fs::Metadata;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Root;
use super::source::{self, ReadError};
use crate::text::Text;

/// The bytes of a regular file of at most `max_bytes`.
///
/// It fails as [`Root::open`] does for a pipe or a device, and outside `root`.
pub fn read(path: &Path, root: &Root, max_bytes: usize) -> io::Result<Vec<u8>> {
    let (file, metadata) = root.open(path)?;
    if metadata.len() > max_bytes as u64 {
        return Err(ErrorKind::FileTooLarge.into());
    }
    // The kernel's own files pass for regular and empty, and reading some of them never ends.
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text of bytes that have passed a limit already, as `check` would read them.
pub fn decode(bytes: &[u8]) -> Result<Text, ReadError> {
    Ok(source::read(bytes, Some(bytes.len() as u64), usize::MAX)?.0)
}

/// A file's text, as an editor would show it.
pub struct FileText {
    /// Without a byte-order mark, and with U+FFFD for bytes that could not be decoded.
    pub text: String,
    /// Whether no byte was replaced.
    pub is_exact: bool,
}

/// [`read`], and then [`decode`].
pub fn read_text(path: &Path, root: &Root, max_bytes: usize) -> io::Result<FileText> {
    let text = decode(&read(path, root, max_bytes)?).map_err(|_| ErrorKind::InvalidData)?;
    Ok(FileText { is_exact: text.first_replaced(0..text.len()).is_none(), text: text.to_string() })
}

/// What a file's metadata says of its version.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    bytes: u64,
    modified: Option<SystemTime>,
    /// These catch a replacement that keeps the time, and a change of permissions.
    inode: (u64, i64, i64),
    /// Whether the file was so new that another write could still get the same time.
    pub is_recent: bool,
}

impl Stamp {
    /// File systems keep time in ticks of up to about this length.
    pub const TICK: Duration = Duration::from_millis(50);

    pub fn of(metadata: &Metadata) -> Stamp {
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = Default::default();
        let modified = metadata.modified().ok();
        let is_recent = modified.is_none_or(|at| at.elapsed().is_ok_and(|age| age < Stamp::TICK));
        Stamp { bytes: metadata.len(), modified, inode, is_recent }
    }

    /// Whether the metadata is the same, which proves nothing of a recent file.
    pub fn matches(self, now: Stamp) -> bool {
        (self.bytes, self.modified, self.inode) == (now.bytes, now.modified, now.inode)
    }

    /// Whether a file that was read with this stamp is surely the same now.
    pub fn holds(self, now: Stamp) -> bool {
        !self.is_recent && self.matches(now)
    }
}
