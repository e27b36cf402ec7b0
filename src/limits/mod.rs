//! The load lines: every limit, the sink that stops at one, and cancellation.

mod cancel;
mod capped;
mod lock;
mod meter;
mod size;

use std::time::Duration;

pub use cancel::{Cancel, Cancelled};
pub use capped::Capped;
pub(crate) use lock::lock;
pub use meter::{Charge, Meter};
pub use size::{Size, SizeError};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const DOCUMENT_BYTES: usize = 128 * MIB;

/// The stack that a thread needs to run a language's work. Only the pages touched are ever resident.
pub const STACK_BYTES: usize = 16 * MIB;

/// How many threads share a job that is worth splitting into at most `parts`.
pub fn threads_for(parts: usize) -> usize {
    const MAX_THREADS: usize = 8;
    // Asking the system takes longer than a small job.
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    if parts > 1 { parts.min(MAX_THREADS).min(cores()) } else { 1 }
}

/// What a limit measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// UTF-8 bytes.
    Bytes,
    /// A number of things.
    Count,
    /// A time, which [`Limit::get`] and [`Limit::set`] count in milliseconds.
    Time,
}

/// One field of [`Limits`], for code that treats them all alike: flags, status reports and docs.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The command-line flag, without its dashes.
    pub flag: &'static str,
    /// A sentence on what it bounds.
    pub about: &'static str,
    /// What it measures.
    pub unit: Unit,
    /// Reads the field.
    pub get: fn(&Limits) -> u64,
    /// Writes the field.
    pub set: fn(&mut Limits, u64),
}

/// A field's type, as the plain number that [`Limit`] deals in.
trait Amount {
    fn to_number(self) -> u64;
    fn from_number(number: u64) -> Self;
}

impl Amount for u64 {
    fn to_number(self) -> u64 {
        self
    }
    fn from_number(number: u64) -> Self {
        number
    }
}

impl Amount for usize {
    fn to_number(self) -> u64 {
        self as u64
    }
    fn from_number(number: u64) -> Self {
        usize::try_from(number).unwrap_or(usize::MAX)
    }
}

impl Amount for Duration {
    fn to_number(self) -> u64 {
        u64::try_from(self.as_millis()).unwrap_or(u64::MAX)
    }
    fn from_number(number: u64) -> Self {
        Duration::from_millis(number)
    }
}

macro_rules! limits {
    ($($(#[doc = $about:literal])+ $field:ident: $type:ty = $default:expr, $unit:ident, $flag:literal;)*) => {
        /// Every limit on what input can grow. A value at a limit passes, and one more does not.
        ///
        /// Any mix of values is allowed, and the tighter limit binds first.
        ///
        /// ```
        /// use plimsoll::limits::Limits;
        ///
        /// let limits = Limits { max_open_documents: 8, ..Limits::default().with_document_bytes(1 << 20) };
        /// assert_eq!(limits.max_message_bytes, 3 << 20);
        /// ```
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Limits {
            $($(#[doc = $about])+ pub $field: $type,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Limits { $($field: $default,)* }
            }
        }

        impl Limits {
            /// Every field. One that others are derived from comes before them.
            pub const ALL: &[Limit] = &[$(Limit {
                flag: $flag,
                about: concat!($($about),+).trim_ascii(),
                unit: Unit::$unit,
                get: |limits| limits.$field.to_number(),
                set: |limits, number| limits.$field = Amount::from_number(number),
            },)*];
        }
    };
}

limits! {
    /// The text of one document.
    max_document_bytes: usize = DOCUMENT_BYTES, Bytes, "max-document-bytes";
    /// The text of all open documents together.
    max_open_document_bytes: usize = 512 * MIB, Bytes, "max-open-document-bytes";
    /// Documents open at once.
    max_open_documents: usize = 1024, Count, "max-open-documents";
    /// Nesting inside a document.
    max_document_depth: usize = 1024, Count, "max-document-depth";
    /// The body of one incoming message. By default, twice the document limit plus 1 MiB.
    max_message_bytes: usize = message_bytes_for(DOCUMENT_BYTES), Bytes, "max-message-bytes";
    /// The largest oversized message that is skipped; a larger one ends the server.
    max_discard_bytes: u64 = 4 << 30, Bytes, "max-discard-bytes";
    /// Nesting inside a message.
    max_message_depth: usize = 128, Count, "max-message-depth";
    /// JSON values in a message.
    max_message_values: usize = 500_000, Count, "max-message-values";
    /// One header line, without its line ending.
    max_header_line_bytes: usize = 8 * KIB, Bytes, "max-header-line-bytes";
    /// All the headers of a message, with their line endings.
    max_header_bytes: usize = 64 * KIB, Bytes, "max-header-bytes";
    /// Header lines in a message.
    max_header_count: usize = 64, Count, "max-header-count";
    /// The time from a message's first byte to its last.
    frame_timeout: Duration = Duration::from_secs(120), Time, "frame-timeout";
    /// The body of one reply. By default, the message limit.
    max_reply_bytes: usize = message_bytes_for(DOCUMENT_BYTES), Bytes, "max-reply-bytes";
    /// Messages waiting in each direction; past it, reading pauses.
    max_queue_bytes: usize = 4 * MIB, Bytes, "max-queue-bytes";
    /// Requests in progress; past it, reading pauses.
    max_pending_requests: usize = 256, Count, "max-pending-requests";
    /// Diagnostics for one document.
    max_diagnostics: usize = 1000, Count, "max-diagnostics";
    /// Symbols, folds, colours or other items in one reply.
    max_results: usize = 5000, Count, "max-results";
    /// Edits in one reply; past it, edits are merged.
    max_edits: usize = 1000, Count, "max-edits";
    /// The text of one schema, or of the catalog.
    max_schema_bytes: usize = 16 * MIB, Bytes, "max-schema-bytes";
    /// The text of all loaded schemas together.
    max_loaded_schema_bytes: usize = 64 * MIB, Bytes, "max-loaded-schema-bytes";
    /// Downloaded schemas kept on disk.
    max_schema_cache_bytes: u64 = 128 << 20, Bytes, "max-schema-cache-bytes";
    /// The time for one schema to arrive.
    schema_timeout: Duration = Duration::from_secs(30), Time, "schema-timeout";
    /// Steps of schema checking for each byte of a document.
    max_schema_steps: usize = 64, Count, "max-schema-steps";
    /// Semantic tokens in one reply.
    max_tokens: usize = 1_000_000, Count, "max-tokens";
    /// The text of one `.gwdk` file, or of a Go file that is read for one.
    max_gwdk_bytes: usize = 16 * MIB, Bytes, "max-gwdk-bytes";
    /// Files on disk in the project index.
    max_index_files: usize = 20_000, Count, "max-index-files";
    /// The text of the files on disk in the project index.
    max_index_bytes: usize = 64 * MIB, Bytes, "max-index-bytes";
    /// Files and folders of any kind that one walk for the project index looks at.
    max_index_entries: usize = 500_000, Count, "max-index-entries";
    /// Nodes in one `gowdk/tree` reply.
    max_tree_nodes: usize = 20_000, Count, "max-tree-nodes";
}

/// Escapes can double a document's size on the wire.
const fn message_bytes_for(document_bytes: usize) -> usize {
    document_bytes.saturating_mul(2).saturating_add(MIB)
}

impl Limits {
    /// Sets the document limit, and the message and reply limits that follow from it.
    #[must_use]
    pub fn with_document_bytes(self, bytes: usize) -> Self {
        Limits { max_document_bytes: bytes, ..self }.with_message_bytes(message_bytes_for(bytes))
    }

    /// Sets the message limit, and the reply limit that follows from it.
    #[must_use]
    pub fn with_message_bytes(self, bytes: usize) -> Self {
        Limits { max_message_bytes: bytes, max_reply_bytes: bytes, ..self }
    }
}
