//! Every limit, and the means of staying within one: capped lists, byte meters and cancellation.

mod cancel;
mod capped;
#[cfg(feature = "guard")]
pub mod guard;
#[cfg(feature = "mcp")]
pub mod mcp;
mod meter;
#[cfg(any(feature = "gwdk", feature = "json"))]
pub(crate) mod parallel;
mod size;
mod table;

use std::time::Duration;

pub use cancel::{Cancel, Cancelled};
pub use capped::Capped;
pub(crate) use meter::{Charge, Meter};
pub use size::{Size, SizeError};
use table::limits;
pub use table::{Limit, Unit};

/// The stack that a thread needs to run a language's work. Only the pages touched are ever resident.
pub const STACK_BYTES: usize = 16 * MIB;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const DOCUMENT_BYTES: usize = 128 * MIB;

/// About the most memory that a compiled glob takes.
pub(crate) fn glob_bytes(glob: &str) -> usize {
    16 * KIB + 768 * glob.len()
}

limits! {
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
    pub struct Limits;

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
    /// Nesting inside the arguments of an MCP tool.
    max_argument_depth: usize = 32, Count, "max-argument-depth";
    /// Keys, at any depth, in the arguments of an MCP tool.
    max_argument_keys: usize = 10_000, Count, "max-argument-keys";
    /// An MCP tool's name, or one string or key in its arguments. By default, half the message limit.
    max_argument_string_bytes: usize = message_bytes_for(DOCUMENT_BYTES) / 2, Bytes, "max-argument-string-bytes";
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
    /// The text of all open `.gwdk` files that are analysed.
    max_open_gwdk_bytes: usize = 32 * MIB, Bytes, "max-open-gwdk-bytes";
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

    /// Sets the message limit, and the reply and string limits that follow from it.
    #[must_use]
    pub fn with_message_bytes(self, bytes: usize) -> Self {
        Limits {
            max_message_bytes: bytes,
            max_reply_bytes: bytes,
            max_argument_string_bytes: bytes / 2,
            ..self
        }
    }
}
