//! The events that the server sends to a language, and the handle through which a language calls
//! back.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Document;
use crate::limits::Limits;
use crate::text::Uri;

/// Something that happened in the editor. Every language receives every event, whichever language
/// claims the document, and receives it before any request that follows from it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The server has started. This comes first, and once.
    Started(&'a Host),
    /// The options that the editor started the server with.
    Options(&'a Value),
    /// All of the user's settings, for all languages.
    Settings(&'a Value),
    /// The workspace's folders, all of them.
    Folders(&'a [Uri]),
    /// A document was opened. From now on the editor's text counts, and not the file's.
    Opened(&'a Document),
    /// A document has new text. If it was stale, it no longer is.
    Changed(&'a Document),
    /// An open or a change was refused, so the editor holds text that the server lacks.
    Stale(&'a Uri),
    /// A document was written to its file.
    Saved(&'a Uri),
    /// A document was closed.
    Closed(&'a Uri),
    /// Files that match a [`Feature::Watch`](super::Feature::Watch) were created, changed or
    /// deleted. Not every editor reports this.
    FilesChanged(&'a [Uri]),
    /// A [`Feature::Notification`](super::Feature::Notification) of some language.
    Notification {
        /// Its method.
        method: &'a str,
        /// Its parameters.
        params: &'a Value,
    },
}

/// A language's handle on the server, for work that it does outside any request.
#[derive(Clone)]
pub struct Host {
    limits: Arc<Limits>,
    refresh: Arc<dyn Fn() + Send + Sync>,
    resume: Arc<dyn Fn() + Send + Sync>,
    ask: Option<Arc<Ask>>,
    notify: Arc<Notify>,
}

type Notify = dyn Fn(&str, Value) + Send + Sync;
type Ask = dyn Fn(&str, Value, Duration) -> Result<Value, String> + Send + Sync;

impl Host {
    /// A host whose [`Host::refresh_diagnostics`] calls `refresh`, which must not block.
    pub fn new(limits: Arc<Limits>, refresh: impl Fn() + Send + Sync + 'static) -> Self {
        Host {
            limits,
            refresh: Arc::new(refresh),
            resume: Arc::new(|| {}),
            ask: None,
            notify: Arc::new(|_, _| {}),
        }
    }

    /// The same host, whose [`Host::resume`] calls `resume`, which must not block.
    #[must_use]
    pub fn with_resume(self, resume: impl Fn() + Send + Sync + 'static) -> Self {
        Host { resume: Arc::new(resume), ..self }
    }

    /// The same host with an editor behind it, which [`Host::ask`] reaches through `ask`.
    #[must_use]
    pub fn with_editor(
        self,
        ask: impl Fn(&str, Value, Duration) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        Host { ask: Some(Arc::new(ask)), ..self }
    }

    /// The same host, whose [`Host::notify`] calls `notify`.
    #[must_use]
    pub fn with_notifier(self, notify: impl Fn(&str, Value) + Send + Sync + 'static) -> Self {
        Host { notify: Arc::new(notify), ..self }
    }

    /// Sends the editor a notification, without waiting.
    pub fn notify(&self, method: &str, params: Value) {
        (self.notify)(method, params);
    }

    /// Makes a request of the editor and waits for its result. Call it from a thread of your own,
    /// and [defer](super::Deferral) the work that needs the result.
    ///
    /// # Errors
    /// With the reason, as a clause, when there is no result within `timeout`.
    pub fn ask(&self, method: &str, params: Value, timeout: Duration) -> Result<Value, String> {
        self.ask.as_ref().ok_or("there is no editor to ask")?(method, params, timeout)
    }

    /// The server's limits.
    pub fn limits(&self) -> &Arc<Limits> {
        &self.limits
    }

    /// Tells the server that the diagnostics of this language's open documents may have changed,
    /// although their text has not. Any thread may call it, and calls that come close together
    /// count as one.
    pub fn refresh_diagnostics(&self) {
        (self.refresh)();
    }

    /// Tells the server that something which [deferred](super::Deferral) work is waiting for may
    /// have arrived. Any thread may call it.
    pub fn resume(&self) {
        (self.resume)();
    }
}

impl std::fmt::Debug for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Host").finish_non_exhaustive()
    }
}
