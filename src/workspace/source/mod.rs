//! Reads users' files as text, and writes them back in their original encoding.

#[cfg(feature = "cli")]
mod access;
mod batches;
mod charset;
mod error;
#[cfg(feature = "cli")]
mod replacement;

use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read};
use std::path::Path;

pub use batches::{Batch, Batches};
pub use charset::Charset;
pub(super) use charset::Decoder;
pub use error::ReadError;
#[cfg(feature = "cli")]
pub use {error::WriteError, replacement::Replacement};

use super::Root;
use crate::limits::Size;
use crate::text::{Text, TextBuilder};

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
    if let Some(size) = size.map(|size| size.saturating_sub(charset.bom().len() as u64))
        && matches!(charset, Charset::Utf8 | Charset::Utf8Bom)
        && size > max_bytes as u64
    {
        return Err(too_large(Some(Size(size))));
    }
    let mut text = TextBuilder::new(max_bytes);
    let mut len = 0;
    // Stop at the limit, or an endless pipe would be read for ever.
    while len <= max_bytes
        && let Some(bytes) = decoder.next()?
    {
        text.push(bytes);
        len += bytes.len();
    }
    Ok((text.finish().map_err(|_| too_large(None))?.into(), charset))
}
