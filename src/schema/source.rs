//! Where schemas come from: what the language asks of whoever reads and downloads them.

use std::sync::Arc;

use serde_json::Value;

use super::{SchemaFile, Schemas};
use crate::lang::{Context, DiagnosticCode, Document, Event, Feature, Result};
use crate::text::Uri;

/// The code of the diagnostic which says that checking stopped short.
pub const INCOMPLETE: DiagnosticCode = DiagnosticCode::Name("lsp_schema_incomplete");

/// Whether a diagnostic with this code says that something could not be checked, and not that the
/// document is at fault.
pub fn is_unchecked(code: DiagnosticCode) -> bool {
    let DiagnosticCode::Number(number) = code else { return code == INCOMPLETE };
    number >= FailureKind::Unreadable as i32 || number == FailureKind::Unsupported as i32
}

/// Finds the schemas of documents. The language forwards its events and own requests to it.
#[allow(unused_variables, reason = "the names document the defaults' parameters")]
pub trait SchemaSource: Send + Sync {
    /// The schemas that apply to a document, whose own `$schema` is `declared`.
    ///
    /// It runs on a worker and may block. Verdicts are kept for as long as it gives the same `Arc`.
    ///
    /// # Errors
    /// If the work is cancelled.
    fn schemas(
        &self,
        doc: &Document,
        declared: Option<&str>,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>>;

    /// What it adds to the language's features. It is asked once.
    fn features(&self) -> &[Feature] {
        &[]
    }

    /// Hears of something that happened in the editor.
    fn notice(&self, event: Event<'_>) {}

    /// Answers a method that it listed in [`SchemaSource::features`].
    ///
    /// # Errors
    /// If the work is cancelled or declined.
    fn request(
        &self,
        method: &str,
        params: &Value,
        open: &[Document],
        cx: &Context,
    ) -> Result<Value> {
        Ok(Value::Null)
    }
}

/// The same schemas for every document.
impl SchemaSource for Arc<Schemas> {
    fn schemas(&self, _: &Document, _: Option<&str>, _: &Context) -> Result<Option<Arc<Schemas>>> {
        Ok(Some(self.clone()))
    }
}

/// A file that [`Schemas::compile`] needs.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// Its absolute URI, with no fragment.
    pub uri: Uri,
    /// The reference as written, less its fragment.
    pub written: String,
    /// The file that refers to it. A root has none.
    pub referrer: Option<Arc<SchemaFile>>,
}

/// The answer to a [`Wanted`]. References in a file with no `$id` start from the file's own URI.
pub type Fetched = Result<Arc<SchemaFile>, LoadFailure>;

/// Why a schema, or a part of one, does not apply. The values are the diagnostics' codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    /// It is still on its way. This raises no diagnostic.
    Pending = 0,
    /// It needs a vocabulary that is not known.
    Unsupported = 769,
    /// It is missing or cannot be read.
    Unreadable = 65536,
    /// The rules of trust forbid it.
    Untrusted = 65538,
    /// It is not cached, and downloads are off.
    Offline = 65540,
    /// Its download failed.
    Download = 65541,
    /// It is over a limit.
    TooLarge = 65544,
    /// It has a fault of its own, such as a `$ref` to nothing.
    Malformed = 65545,
}

/// Why a schema, or a part of one, does not apply.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{message}")]
pub struct LoadFailure {
    /// The kind of reason.
    pub kind: FailureKind,
    /// The whole of the diagnostic's text: which schema, what happened, and what to do.
    pub message: String,
}

impl LoadFailure {
    /// A failure that is reported with `message`.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        LoadFailure { kind, message: message.into() }
    }
}
