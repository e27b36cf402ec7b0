//! Reads untrusted files within a size limit, and detects whether they have changed since.

use std::fs::Metadata;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Root;
use super::source::{self, Decoder, ReadError};
use crate::text::Text;

/// The bytes of a regular file of at most `max_bytes`.
///
/// It fails as [`Root::open`] does for a pipe or a device, and outside `root`.
pub fn read(path: &Path, root: &Root, max_bytes: usize) -> io::Result<Vec<u8>> {
    let (file, metadata) = root.open(path)?;
    if metadata.len() > max_bytes as u64 {
        return Err(ErrorKind::FileTooLarge.into());
    }
    // Read only the reported length: files in /proc claim to be regular and empty, and some never
    // end.
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Decodes bytes that are already within a size limit, as `check` decodes a file.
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

/// Reads a file as [`read`] does, and decodes it to a string.
pub fn read_text(path: &Path, root: &Root, max_bytes: usize) -> io::Result<FileText> {
    let bytes = read(path, root, max_bytes)?;
    let decoder = Decoder::new(&bytes[..], Some(bytes.len() as u64));
    let mut decoder = decoder.map_err(|_| ErrorKind::InvalidData)?;
    let mut utf8 = Vec::with_capacity(bytes.len());
    while let Some(chunk) = decoder.next()? {
        utf8.extend_from_slice(chunk);
    }
    let text = String::from_utf8(utf8);
    let is_exact = text.is_ok();
    // Invalid bytes must be replaced exactly as in an open document, or positions would differ.
    let text = text.unwrap_or_else(|_| decode(&bytes).unwrap_or_default().to_string());
    Ok(FileText { text, is_exact })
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

    /// Whether the metadata is the same. A recently modified file may have changed even so.
    pub fn matches(self, now: Stamp) -> bool {
        (self.bytes, self.modified, self.inode) == (now.bytes, now.modified, now.inode)
    }

    /// Whether a file that was read with this stamp is surely the same now.
    pub fn is_unchanged(self, now: Stamp) -> bool {
        !self.is_recent && self.matches(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn read_text_gives_the_text_that_a_document_would_have() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (bytes, is_exact) in [
            (&b"\xEF\xBB\xBFa\xC3\xA9"[..], true),
            (b"\xFF\xFEa\0\xE9\0", true),
            (b"a\xE2\x82b\xED\xA0\x80", false),
        ] {
            std::fs::write(&file, bytes).unwrap();
            let read = read_text(file.path(), &Root::default(), 100).unwrap();
            assert_eq!((read.text, read.is_exact), (decode(bytes).unwrap().to_string(), is_exact));
        }
    }
}
