//! A user's file as a document's text, and back: however it was saved, it is saved so again.

#[cfg(feature = "cli")]
mod access;
mod batches;
mod charset;
#[cfg(feature = "cli")]
mod replacement;

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

pub use batches::{Batch, Batches};
pub use charset::Charset;
use charset::Decoder;
#[cfg(feature = "cli")]
pub use replacement::{Replacement, WriteError};

use super::Root;
use crate::limits::Size;
use crate::text::{Text, TextBuilder};

/// Why a file has no text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// It is not there.
    #[error("There is no such file or folder.")]
    Missing,
    /// It is a folder, a pipe or a device.
    #[error("It is not a regular file.")]
    NotAFile,
    /// It is not within the root.
    #[error("It is outside the folder that plimsoll may read (--root).")]
    OutsideRoot,
    /// The system refused, in these words.
    #[error("It cannot be read: {0}.")]
    Unreadable(String),
    /// It starts with bytes that no text starts with.
    #[error(
        "It is not UTF-8 text. It may be compressed, or UTF-32, or UTF-16 without a byte-order \
         mark: save it as UTF-8."
    )]
    NotText,
    /// It is over the document limit.
    #[error(
        "It is {}over the {limit} limit for one document. \
         To raise the limit, use --max-document-bytes.",
        size.map(|size| size.beside(*limit) + ", ").unwrap_or_default()
    )]
    TooLarge {
        /// Its size, if that is known without reading it all.
        size: Option<Size>,
        /// That limit.
        limit: Size,
    },
    /// The line after the last batch is over the document limit.
    #[error(
        "This line is over the {0} limit for one value, and reading stopped here. \
         To raise the limit, use --max-document-bytes."
    )]
    LineTooLong(Size),
}

impl From<&io::Error> for ReadError {
    fn from(error: &io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => ReadError::Missing,
            _ => ReadError::Unreadable(error.to_string()),
        }
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        ReadError::from(&error)
    }
}

/// Opens a regular file in `root`.
///
/// # Errors
/// When it is outside, is no regular file, or cannot be opened.
pub fn open(path: &Path, root: &Root) -> Result<(File, Metadata), ReadError> {
    root.open(path).map_err(|error| match error.kind() {
        Root::OUTSIDE => ReadError::OutsideRoot,
        ErrorKind::InvalidInput => ReadError::NotAFile,
        _ => error.into(),
    })
}

/// Reads a whole file of at most `max_bytes` in UTF-8. `size` is its length on disk, if it has one.
///
/// The text has no byte-order mark. [`Text::first_replaced`] finds what could not be decoded.
///
/// # Errors
/// When it cannot be read, is not text, or is too large.
pub fn read(
    file: impl Read,
    size: Option<u64>,
    max_bytes: usize,
) -> Result<(Text, Charset), ReadError> {
    let too_large = |size| ReadError::TooLarge { size, limit: Size::of(max_bytes) };
    let mut decoder = Decoder::new(file, size)?;
    let charset = decoder.charset();
    if let Some(size) = size.map(|size| size.saturating_sub(charset.mark().len() as u64))
        && matches!(charset, Charset::Utf8 | Charset::Utf8Marked)
        && size > max_bytes as u64
    {
        return Err(too_large(Some(Size(size))));
    }
    let (mut text, mut len) = (TextBuilder::new(max_bytes), 0);
    // The builder would count for ever what an endless pipe sends.
    while len <= max_bytes
        && let Some(bytes) = decoder.next()?
    {
        text.push(bytes);
        len += bytes.len();
    }
    Ok((text.finish().map_err(|_| too_large(None))?.into(), charset))
}
