//! The ways to run a request's handler: on the loop, or on a worker with or without a snapshot.

mod snapshot;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use snapshot::IntoResponse;
pub use snapshot::{EditsResponse, HandlerResult, NoParams, Snapshot};

use super::state::{State, jobs::JobKey, workers::Priority};
use crate::lang::Context;
use crate::rpc::{Id, Outgoing, Params, Refusal};
use crate::store::sync::DocumentId;
use crate::text::Uri;

/// A request on its way to a handler.
pub struct IncomingRequest<'a> {
    pub state: &'a mut State,
    pub id: Id,
    pub params: Params,
    /// See [`IncomingRequest::local`].
    pub is_local: bool,
}

impl IncomingRequest<'_> {
    /// Marks a request that looks at one position, so that it does not wait behind those that read
    /// a whole document.
    pub fn local(self) -> Self {
        IncomingRequest { is_local: true, ..self }
    }

    /// Runs a handler on the loop, where it may change the state.
    pub fn on_state<R: Serialize>(
        self,
        handler: fn(&mut State, &Params) -> Result<R, Refusal>,
    ) -> HandlerResult<()> {
        let result = handler(self.state, &self.params)?;
        self.state.outbox.result(&self.id, result);
        Ok(())
    }

    /// Runs a handler that only reads, and so can use a stale snapshot.
    pub fn on_snapshot<P: DeserializeOwned + 'static, R: IntoResponse + 'static>(
        self,
        handler: fn(&Snapshot, P) -> HandlerResult<R>,
    ) -> HandlerResult<()> {
        let snapshot = Snapshot::of(self.state, &self.document()?);
        self.spawn(snapshot, handler, ())
    }

    /// Runs a handler that needs the editor's current text. If the server lacks that text, the
    /// response is `otherwise`.
    pub fn on_current<P: DeserializeOwned + 'static, R: IntoResponse + 'static>(
        self,
        handler: fn(&Snapshot, P) -> HandlerResult<R>,
        otherwise: impl Serialize,
    ) -> HandlerResult<()> {
        let snapshot = Snapshot::current(self.state, &self.document()?);
        self.spawn(snapshot, handler, otherwise)
    }

    /// Runs work that is not about one document. It returns the result and an optional line for the
    /// editor's log.
    ///
    /// Decoded parameters can take many times the size of their text, so the worker decodes them.
    pub fn on_worker<R: Serialize>(
        self,
        priority: Priority,
        mut work: impl FnMut(&Params, &Context) -> HandlerResult<(R, Option<String>)> + Send + 'static,
    ) -> HandlerResult<()> {
        let IncomingRequest { state, id, params, .. } = self;
        state.jobs.spawn(JobKey::Request(id.clone()), None, priority, move |cx| {
            let (result, log_line) = work(&params, cx)?;
            Ok((Outgoing::result(&id, result, cx.limits.max_reply_bytes)?, log_line))
        });
        Ok(())
    }

    /// The document that the parameters name.
    pub fn document(&self) -> Result<Uri, Refusal> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct DocumentParams {
            text_document: Option<DocumentId>,
            uri: Option<Uri>,
        }
        let DocumentParams { text_document, uri } = self.params.parse()?;
        text_document.map(|document| document.uri).or(uri).ok_or(Refusal::WrongParams)
    }

    /// Runs a handler on a worker. If there is no snapshot, it responds with `otherwise` at once.
    pub fn spawn<P: DeserializeOwned + 'static, R: IntoResponse + 'static>(
        self,
        snapshot: Option<Snapshot>,
        handler: impl Fn(&Snapshot, P) -> HandlerResult<R> + Send + 'static,
        otherwise: impl Serialize,
    ) -> HandlerResult<()> {
        let IncomingRequest { state, id, params, is_local } = self;
        if let Some(mut snapshot) = snapshot {
            snapshot.is_local = is_local;
            snapshot.answer(state, id, move |snapshot| handler(snapshot, params.parse()?));
        } else {
            params.parse::<P>()?;
            state.outbox.result(&id, otherwise);
        }
        Ok(())
    }
}
