//! The context that is passed to each piece of work.

use std::sync::Arc;
use std::time::Instant;

use super::deferral::Deferral;
use crate::limits::{Cancel, Limits};

/// The limits, cancellation flag and timing of one piece of work.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The limits.
    pub limits: Arc<Limits>,
    /// Long-running work checks this regularly.
    pub cancel: Cancel,
    /// When the editor requested the work, if one did. Anything looked up since then is fresh
    /// enough to reuse.
    pub asked_at: Option<Instant>,
    /// Lets the work wait without holding its thread. It is present if the caller can run the work
    /// again, as the server can.
    pub deferral: Option<Arc<Deferral>>,
}
