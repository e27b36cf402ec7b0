//! The error type of `check` and `fmt`.

/// Why a command could not run, or a segment could not be processed, as a message for the user.
///
/// It does not implement `Error`, so that every type that does can be converted to it with `?`.
pub struct RunError(pub String);

impl<E: std::error::Error> From<E> for RunError {
    fn from(error: E) -> Self {
        RunError(error.to_string())
    }
}
