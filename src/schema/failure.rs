//! Why a document was not checked against all of its schemas.

use crate::lang::DiagnosticCode;

/// The code of the diagnostic that says a check is incomplete.
pub const INCOMPLETE: DiagnosticCode = DiagnosticCode::Name("lsp_schema_incomplete");

/// Whether a diagnostic with this code means that something could not be checked, as opposed to an
/// error in the document.
pub fn is_unchecked(code: DiagnosticCode) -> bool {
    let DiagnosticCode::Number(number) = code else { return code == INCOMPLETE };
    number >= FailureKind::Unreadable as i32 || number == FailureKind::Unsupported as i32
}

/// The reason that a schema, or part of one, is not applied. The values are the diagnostic codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    /// It is still loading. This produces no diagnostic.
    Pending = 0,
    /// It needs a vocabulary that is not known.
    Unsupported = 769,
    /// It is missing or cannot be read.
    Unreadable = 65536,
    /// The trust policy does not allow loading it.
    Untrusted = 65538,
    /// It is not cached, and downloads are off.
    Offline = 65540,
    /// Its download failed.
    Download = 65541,
    /// It is over a limit.
    TooLarge = 65544,
    /// It contains an error, such as a `$ref` whose target does not exist.
    Malformed = 65545,
}

/// A failure to load or apply a schema, or part of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{message}")]
pub struct LoadFailure {
    /// The kind of reason.
    pub kind: FailureKind,
    /// The diagnostic's full text: which schema, what happened, and what to do.
    pub message: String,
}

impl LoadFailure {
    /// A failure that is reported with `message`.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        LoadFailure { kind, message: message.into() }
    }
}
