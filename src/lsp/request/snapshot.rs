//! What a handler on a worker is given: one version of a document, its language and the client.

use std::cell::Cell;
use std::sync::Arc;

use lsp_types::TextEdit;
use serde::Serialize;

use crate::lang::{Context, Document, Language, Result};
use crate::limits::Capped;
use crate::lsp::protocol::{client::Client, convert::Ranges};
use crate::lsp::state::{State, jobs::JobKey, workers::Priority};
use crate::rpc::{Id, Outgoing, ResponseError};
use crate::text::{Edits, Uri};

pub type HandlerResult<T> = Result<T, ResponseError>;

/// A handler's result, which can be serialised as a response of at most `limit` bytes.
pub trait IntoResponse {
    fn into_response(self, id: &Id, limit: usize) -> HandlerResult<Outgoing>;
}

impl<T: Serialize> IntoResponse for T {
    fn into_response(self, id: &Id, limit: usize) -> HandlerResult<Outgoing> {
        Outgoing::result(id, self, limit)
    }
}

/// Edits that may hold a whole document's new text. The response takes that text without copying
/// it.
pub struct EditsResponse(pub Vec<TextEdit>);

impl IntoResponse for EditsResponse {
    fn into_response(self, id: &Id, limit: usize) -> HandlerResult<Outgoing> {
        Outgoing::edits(id, self.0, limit)
    }
}

/// For a handler that needs no parameter but the document.
#[derive(serde::Deserialize)]
pub struct NoParams {}

pub struct Snapshot {
    pub doc: Document,
    pub version: Option<i64>,
    pub language: Arc<dyn Language>,
    pub client: Arc<Client>,
    pub cx: Context,
    /// Whether the handler looks at one position, and not at the whole document.
    pub is_local: bool,
    log_line: Cell<Option<String>>,
}

impl Snapshot {
    /// The last valid snapshot of a document that some language claims.
    pub fn of(state: &State, uri: &Uri) -> Option<Snapshot> {
        let stored = state.store.get(uri)?;
        Snapshot::new(state, stored.doc.clone(), stored.version)
    }

    /// A snapshot of any document that some language claims.
    pub fn new(state: &State, doc: Document, version: Option<i64>) -> Option<Snapshot> {
        Some(Snapshot {
            language: state.languages.of(&doc)?.clone(),
            doc,
            version,
            client: state.client.clone(),
            cx: Context {
                limits: state.limits.clone(),
                cancel: Default::default(),
                asked_at: None,
                deferral: None,
            },
            is_local: false,
            log_line: Cell::default(),
        })
    }

    /// A snapshot of an open document, unless it is stale.
    pub fn current(state: &State, uri: &Uri) -> Option<Snapshot> {
        Snapshot::of(state, uri).filter(|_| !state.store.is_desynced(uri))
    }

    /// Makes a job of `work`, which runs again each time that it is deferred.
    pub fn spawn(
        mut self,
        state: &mut State,
        key: JobKey,
        work: impl Fn(&Snapshot) -> HandlerResult<Outgoing> + Send + 'static,
    ) {
        let priority = Priority::of(&self.doc, self.is_local);
        state.jobs.spawn(key, Some(self.doc.uri.clone()), priority, move |cx| {
            self.cx = cx.clone();
            self.log_line.set(None);
            Ok((work(&self)?, self.log_line.take()))
        });
    }

    /// Answers a request with what `handler` makes of this snapshot, on a worker.
    pub fn answer<R: IntoResponse>(
        self,
        state: &mut State,
        id: Id,
        handler: impl Fn(&Snapshot) -> HandlerResult<R> + Send + 'static,
    ) {
        self.spawn(state, JobKey::Request(id.clone()), move |snapshot| {
            handler(snapshot)?.into_response(&id, snapshot.cx.limits.max_reply_bytes)
        });
    }

    pub fn ranges(&self) -> Ranges<'_> {
        Ranges::new(&self.doc.text, self.client.encoding)
    }

    /// Collects a list within `--max-results`, and notes in the editor's log if it was truncated.
    /// `what` names the items in that note.
    pub fn list<T>(
        &self,
        what: &str,
        fill: impl FnOnce(&mut Capped<T>) -> Result<()>,
    ) -> HandlerResult<Capped<T>> {
        self.list_with_limit(what, (self.cx.limits.max_results, "--max-results"), fill)
    }

    /// The same, for a list with a limit and a flag of its own.
    pub fn list_with_limit<T>(
        &self,
        what: &str,
        (cap, flag): (usize, &str),
        fill: impl FnOnce(&mut Capped<T>) -> Result<()>,
    ) -> HandlerResult<Capped<T>> {
        let mut list = Capped::new(cap);
        fill(&mut list)?;
        if list.is_cut() {
            let uri = &self.doc.uri;
            let len = list.items().len();
            let remedy = match len < cap {
                true => {
                    "That limit is a setting of the editor's, or one on the list's cost.".into()
                }
                false => format!("To raise the limit, start plimsoll with {flag}."),
            };
            self.log_line.set(Some(format!(
                "{uri} has more {what} than the limit, so the list is cut short at {len}. {remedy}"
            )));
        }
        Ok(list)
    }

    /// Collects edits, merged to fit the limits.
    pub fn edits(
        &self,
        fill: impl FnOnce(&mut Edits<'_>) -> Result<()>,
    ) -> HandlerResult<Vec<TextEdit>> {
        let mut edits = Edits::new(&self.doc.text, &self.cx.limits);
        fill(&mut edits)?;
        Ok(self.ranges().edits(edits.into_vec(), &self.cx.limits)?)
    }
}
