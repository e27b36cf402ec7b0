//! The errors of reading and replacing a file.

use std::io::{self, ErrorKind};

use crate::limits::Size;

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
    /// Any other error from the system, with its message.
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
    /// A line of a streamed file is over the document limit.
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

/// Why a file was left as it was.
#[cfg(feature = "cli")]
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// It is a pipe or a device.
    #[error("It is not a regular file, so it cannot be replaced.")]
    NotAFile,
    /// Its permissions let nobody write.
    #[error("It is read-only.")]
    ReadOnly,
    /// Somebody else wrote to it meanwhile, or changed its permissions at the last moment.
    #[error("It changed after it was read.")]
    Changed,
    /// Only root can give a file to another user, or to a group that its owner is not in.
    #[error("It belongs to another user or group, and a new file cannot be given to them.")]
    Owner,
    /// An ACL or another extended attribute cannot be carried over.
    #[error("Its extended attribute {name} cannot be kept: {cause}.")]
    Attribute {
        /// Such as `system.posix_acl_access`.
        name: String,
        /// Why the system refused.
        cause: ErrorKind,
    },
    /// The system refused.
    #[error("It cannot be written: {}.", .0.kind())]
    Io(#[from] io::Error),
}
