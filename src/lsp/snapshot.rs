//! What a handler on a worker is given: one version of a document, its language and the client.

use std::cell::Cell;
use std::sync::Arc;

use serde::Serialize;

use super::client::Client;
use super::convert::{Ranges, TextEdit};
use super::jobs::Purpose;
use super::state::State;
use super::workers::Lane;
use crate::lang::{Context, Document, Language, Result};
use crate::limits::Capped;
use crate::rpc::{Id, Outgoing, ResponseError};
use crate::text::{Edits, Uri};

pub type Handled<T> = Result<T, ResponseError>;

/// What a handler gives.
pub trait Reply {
    fn to(self, id: &Id, limit: usize) -> Handled<Outgoing>;
}

impl<T: Serialize> Reply for T {
    fn to(self, id: &Id, limit: usize) -> Handled<Outgoing> {
        Outgoing::result(id, self, limit)
    }
}

/// Edits that may hold a whole document's new text, which is then not copied.
pub struct Rewrite(pub Vec<TextEdit>);

impl Reply for Rewrite {
    fn to(self, id: &Id, limit: usize) -> Handled<Outgoing> {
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
    /// Whether the handler looks at one place, and not at the whole document.
    pub is_about_one_place: bool,
    note: Cell<Option<String>>,
}

impl Snapshot {
    /// The last valid snapshot of a document that some language claims.
    pub fn of(state: &State, uri: &Uri) -> Option<Snapshot> {
        let held = state.store.get(uri)?;
        Snapshot::new(state, held.doc.clone(), held.version)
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
            is_about_one_place: false,
            note: Cell::default(),
        })
    }

    /// The same, unless it is stale.
    pub fn current(state: &State, uri: &Uri) -> Option<Snapshot> {
        Snapshot::of(state, uri).filter(|_| !state.store.is_out_of_step(uri))
    }

    /// Makes a job of `work`, which runs again each time that it is deferred.
    pub fn spawn(
        mut self,
        state: &mut State,
        purpose: Purpose,
        work: impl Fn(&Snapshot) -> Handled<Outgoing> + Send + 'static,
    ) {
        let lane = Lane::of(&self.doc, self.is_about_one_place);
        state.jobs.spawn(purpose, Some(self.doc.uri.clone()), lane, move |cx| {
            self.cx = cx.clone();
            self.note.set(None);
            Ok((work(&self)?, self.note.take()))
        });
    }

    /// Answers a request with what `handler` makes of this snapshot, on a worker.
    pub fn answer<R: Reply>(
        self,
        state: &mut State,
        id: Id,
        handler: impl Fn(&Snapshot) -> Handled<R> + Send + 'static,
    ) {
        self.spawn(state, Purpose::Request(id.clone()), move |snapshot| {
            handler(snapshot)?.to(&id, snapshot.cx.limits.max_reply_bytes)
        });
    }

    pub fn ranges(&self) -> Ranges<'_> {
        Ranges::new(&self.doc.text, self.client.encoding)
    }

    /// Collects at most `cap` of `what`, and says so in the editor's log if there are more.
    pub fn list<T>(
        &self,
        what: &str,
        cap: usize,
        fill: impl FnOnce(&mut Capped<T>) -> Result<()>,
    ) -> Handled<Capped<T>> {
        self.list_to(what, (self.cx.limits.max_results, "--max-results"), |list| {
            list.narrow(Some(cap));
            fill(list)
        })
    }

    /// The same, for a list with a limit and a flag of its own.
    pub fn list_to<T>(
        &self,
        what: &str,
        (cap, flag): (usize, &str),
        fill: impl FnOnce(&mut Capped<T>) -> Result<()>,
    ) -> Handled<Capped<T>> {
        let mut list = Capped::new(cap);
        fill(&mut list)?;
        if list.is_cut() {
            let (uri, len) = (&self.doc.uri, list.items().len());
            let remedy = match len < cap {
                true => {
                    "That limit is a setting of the editor's, or one on the list's cost.".into()
                }
                false => format!("To raise the limit, start plimsoll with {flag}."),
            };
            self.note.set(Some(format!(
                "{uri} has more {what} than the limit, so the list is cut short at {len}. {remedy}"
            )));
        }
        Ok(list)
    }

    /// Collects edits, merged to fit the limits.
    pub fn edits(&self, fill: impl FnOnce(&mut Edits<'_>) -> Result<()>) -> Handled<Vec<TextEdit>> {
        let mut edits = Edits::new(&self.doc.text, &self.cx.limits);
        fill(&mut edits)?;
        Ok(self.ranges().edits(edits.into_vec(), &self.cx.limits)?)
    }
}
