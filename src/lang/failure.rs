//! Why a language gave no answer.

use crate::limits::Cancelled;
use crate::text::EditError;

/// Why a language gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The work was cancelled.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    /// The work waits for something, and will be run again. See [`Deferral::defer`](super::Deferral::defer).
    #[error("The request is waiting, and will be run again.")]
    Deferred,
    /// The edits cannot be sent.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// The language declined. The text is for the user, and is never logged.
    #[error("{0}")]
    Declined(String),
}

/// A language's answer, or why there is none.
pub type Result<T, E = Failure> = std::result::Result<T, E>;
