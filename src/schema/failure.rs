//! Why a document was not checked against all of its schemas.

use crate::lang::DiagnosticCode;

/// The code of the diagnostic which says that checking stopped short.
pub const INCOMPLETE: DiagnosticCode = DiagnosticCode::Name("lsp_schema_incomplete");

/// Whether a diagnostic with this code says that something could not be checked, and not that the
/// document is at fault.
pub fn is_unchecked(code: DiagnosticCode) -> bool {
    let DiagnosticCode::Number(number) = code else { return code == INCOMPLETE };
    number >= FailureKind::Unreadable as i32 || number == FailureKind::Unsupported as i32
}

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
