//! A document's URI. It keeps the client's spelling, but is compared in a normalised form.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Any string that a client uses to name a document.
///
/// Editors send `[`, spaces and accents unescaped, and spell one file in several ways, so nothing is
/// rejected and two spellings of one name are equal. Replies use the spelling that was given.
///
/// ```
/// use plimsoll::text::Uri;
///
/// assert_eq!(Uri::new("file:///c%3A/caf%C3%A9.json"), Uri::new("file:///C:/café.json"));
/// assert_eq!(Uri::new("file://localhost/a"), Uri::new("file:/a"));
/// assert_eq!(Uri::new("file:///a/caf%C3%A9.json").file_name(), "café.json");
/// ```
#[derive(Clone, Debug)]
pub struct Uri(Arc<Names>);

#[derive(Debug)]
struct Names {
    spelling: Box<str>,
    /// Decoded, with the scheme and any drive letter in lower case. Names need not be UTF-8.
    key: Box<[u8]>,
}

impl Uri {
    /// The longest name that a document can have.
    pub const MAX_BYTES: usize = 16 * 1024;

    /// A URI as a client spelled it.
    pub fn new(spelling: &str) -> Uri {
        let mut key: Vec<u8> = percent_decode_str(spelling).collect();
        let scheme = memchr::memchr(b':', &key).unwrap_or(0);
        key[..scheme].make_ascii_lowercase();
        if key.starts_with(b"file:/") && !key.starts_with(b"file://") {
            key.splice(scheme + 1..scheme + 1, *b"//");
        }
        if key.starts_with(b"file://localhost/") {
            key.drain("file://".len().."file://localhost".len());
        }
        if key.starts_with(b"file:///")
            && let [drive, b':', ..] = &mut key["file:///".len()..]
        {
            drive.make_ascii_lowercase();
        }
        Uri(Arc::new(Names { spelling: spelling.into(), key: key.into() }))
    }

    /// The `file:` URI of an absolute path.
    pub fn from_file_path(path: &Path) -> Uri {
        let mut bytes = path.as_os_str().as_encoded_bytes().to_vec();
        if cfg!(windows) {
            bytes.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
        }
        let path = bytes.strip_prefix(b"/").unwrap_or(&bytes);
        Uri::new(&format!("file:///{}", percent_encode(path, ESCAPED)))
    }

    /// The path of a `file:` URI that names no host.
    pub fn to_file_path(&self) -> Option<PathBuf> {
        let path = self.0.key.strip_prefix(b"file://")?;
        let relative =
            path.strip_prefix(b"/").filter(|rest| !matches!(rest, [b'/' | b'\\', ..]))?;
        let path = if cfg!(windows) { relative } else { path };
        #[cfg(unix)]
        let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path);
        #[cfg(not(unix))]
        let path = str::from_utf8(path).ok()?;
        Some(path.into())
    }

    /// The client's spelling.
    pub fn as_str(&self) -> &str {
        &self.0.spelling
    }

    /// The URI without its query or fragment, decoded: what file patterns are matched against.
    pub fn path(&self) -> String {
        let spelling = self.as_str();
        // A file's URI has no query or fragment, so there `?` and `#` are unescaped parts of a name.
        let is_file = self.0.key.starts_with(b"file:");
        let end = spelling.find(['?', '#']).filter(|_| !is_file).unwrap_or(spelling.len());
        percent_decode_str(&spelling[..end]).decode_utf8_lossy().into_owned()
    }

    /// The last part of [`Uri::path`].
    pub fn file_name(&self) -> String {
        self.path().rsplit(['/', '\\']).next().unwrap_or_default().to_owned()
    }
}

impl PartialEq for Uri {
    fn eq(&self, other: &Self) -> bool {
        self.0.key == other.0.key
    }
}

impl Eq for Uri {}

impl PartialOrd for Uri {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Uri {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.key.cmp(&other.0.key)
    }
}

impl Hash for Uri {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.key.hash(state);
    }
}

/// Short and on one line, for logs and messages.
impl std::fmt::Display for Uri {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&super::clip(self.as_str(), 256))
    }
}

impl Serialize for Uri {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Uri {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spelling = String::deserialize(deserializer)?;
        if spelling.len() > Uri::MAX_BYTES {
            return Err(serde::de::Error::custom("the URI is too long"));
        }
        Ok(Uri::new(&spelling))
    }
}
