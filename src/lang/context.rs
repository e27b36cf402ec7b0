//! What a piece of work runs under.

use std::sync::Arc;
use std::time::Instant;

use super::deferral::Deferral;
use crate::limits::{Cancel, Limits};

/// What one piece of work runs under.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The limits.
    pub limits: Arc<Limits>,
    /// Long work checks this now and then.
    pub cancel: Cancel,
    /// When it was asked for, if by an editor. What was looked up since then is fresh enough for it.
    pub asked_at: Option<Instant>,
    /// How to wait without holding the thread, if the caller can run the work again. The server can.
    pub deferral: Option<Arc<Deferral>>,
}
