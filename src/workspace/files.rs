//! Reading a file that somebody else controls, and telling whether it has changed since.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// A file's text, as an editor would show it.
pub struct FileText {
    /// Without a byte-order mark, and with U+FFFD for bytes that are not UTF-8.
    pub text: String,
    /// Whether no byte was replaced.
    pub is_exact: bool,
}

/// Reads a regular file of at most `max_bytes`.
pub fn read(path: &Path, max_bytes: usize) -> io::Result<FileText> {
    // Opening a pipe or a device could block for ever.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(ErrorKind::InvalidInput.into());
    } else if metadata.len() > max_bytes as u64 {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes {
        return Err(ErrorKind::FileTooLarge.into());
    }
    if bytes.starts_with("\u{FEFF}".as_bytes()) {
        bytes.drain(.."\u{FEFF}".len());
    }
    Ok(match String::from_utf8(bytes) {
        Ok(text) => FileText { text, is_exact: true },
        Err(error) => FileText {
            text: String::from_utf8_lossy(error.as_bytes()).into_owned(),
            is_exact: false,
        },
    })
}

/// What a file's metadata says of its version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    bytes: u64,
    /// `None` if the file is so new that another write could still get the same time.
    modified: Option<SystemTime>,
    /// These catch a replacement that keeps the time.
    inode: (u64, i64, i64),
}

impl Stamp {
    /// File systems keep time in ticks of up to about this length.
    pub const TICK: Duration = Duration::from_millis(20);

    pub fn of(metadata: &Metadata) -> Stamp {
        let is_settled = |time: &SystemTime| !time.elapsed().is_ok_and(|age| age < Stamp::TICK);
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = Default::default();
        Stamp {
            bytes: metadata.len(),
            modified: metadata.modified().ok().filter(is_settled),
            inode,
        }
    }

    /// Whether a file that was read with this stamp is surely the same now.
    pub fn holds(self, now: Stamp) -> bool {
        self.modified.is_some() && self == now
    }
}
