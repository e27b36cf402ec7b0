//! The table of methods, and the ways in which a handler is run.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::features::{
    actions, completion, custom, decorations, format, hover, navigation, outline, rename, tokens,
    validate,
};
use super::jobs::{Purpose, survive};
use super::lifecycle::{self, Phase};
use super::snapshot::{Handled, Reply, Snapshot};
use super::state::State;
use super::sync::{self, Named};
use super::workers::Lane;
use super::{diagnostics, refusals, settings, status, workspace};
use crate::lang::{Context, Event, Failure, Feature};
use crate::limits::Cancelled;
use crate::rpc::{Body, Id, Message, Outgoing, Params, Refusal, ResponseError};
use crate::store::sync::DID_CLOSE;
use crate::text::{Uri, clip};

fn request(call: Call<'_>, method: &str) -> Handled<()> {
    match method {
        "initialize" => call.on_state(lifecycle::initialize),
        "shutdown" => call.later(lifecycle::shutdown),
        "plimsoll/status" => call.on_state(status::status),
        "textDocument/diagnostic" => call.on_current(diagnostics::pull, diagnostics::no_report()),
        "textDocument/documentSymbol" => call.on_snapshot(outline::symbols),
        "textDocument/foldingRange" => call.on_snapshot(outline::folds),
        "textDocument/selectionRange" => call.quick().on_snapshot(outline::selections),
        "textDocument/hover" => call.quick().on_snapshot(hover::hover),
        "textDocument/completion" => call.quick().on_current(completion::completions, ()),
        "textDocument/definition" => call.quick().on_snapshot(navigation::definitions),
        "textDocument/references" => call.on_snapshot(navigation::references),
        "workspace/symbol" => navigation::workspace_symbols(call),
        "textDocument/prepareRename" => call.quick().on_current(rename::prepare, ()),
        "textDocument/rename" => rename::rename(call),
        "textDocument/semanticTokens/full" => call.on_snapshot(tokens::tokens),
        "textDocument/semanticTokens/range" => call.on_snapshot(tokens::tokens),
        "textDocument/documentColor" => call.on_current(decorations::colors, [(); 0]),
        "textDocument/colorPresentation" => {
            call.quick().on_current(decorations::presentations, [(); 0])
        }
        "textDocument/documentLink" => call.on_snapshot(decorations::links),
        "textDocument/formatting" => call.on_current(format::document, ()),
        "textDocument/rangeFormatting" => call.on_current(format::range, ()),
        "textDocument/codeAction" => call.quick().on_current(actions::list, ()),
        "codeAction/resolve" => actions::resolve(call),
        "workspace/executeCommand" if call.state.client.needs_commands() => {
            call.on_state(actions::execute)
        }
        "plimsoll/path" => call.quick().on_snapshot(hover::path),
        "json/validate" => validate::one(call),
        "json/validateAll" => validate::all(call),
        "json/validateContent" => validate::content(call),
        "json/sort" => call.on_current(actions::sort, [(); 0]),
        _ => custom::request(call, method),
    }
}

type Notification = fn(&mut State, Params) -> Result<(), Refusal>;

pub fn notification(method: &str) -> Option<Notification> {
    Some(match method {
        "initialized" => lifecycle::initialized,
        "exit" | "$/setTrace" => |_, _| Ok(()),
        "$/cancelRequest" => cancel,
        "workspace/didChangeConfiguration" => settings::change,
        "workspace/didChangeWorkspaceFolders" => workspace::change_folders,
        workspace::FILES_CHANGED => workspace::change_files,
        sync::DID_OPEN => sync::open,
        sync::DID_CHANGE => sync::change,
        sync::DID_SAVE => sync::save,
        DID_CLOSE => sync::close,
        _ => return None,
    })
}

pub fn message(state: &mut State, message: Message) {
    let Message { size, envelope, body, skipped_text_bytes } = message;
    let method = envelope.method.as_deref().unwrap_or_default();
    log::debug!("received {} ({size} bytes)", clip(method, 64));
    match body {
        Ok(Body::Request(id, params)) => {
            let handled = survive(|| {
                state.lifecycle.admit(method)?;
                request(Call { state, id: id.clone(), params, is_quick: false }, method)
            });
            match handled {
                Ok(()) => state.jobs.pin_params(&id, size as usize),
                Err(error) => fail(state, Some(&id), &error),
            }
        }
        Ok(Body::Notification(_)) if method == "exit" => state.lifecycle.has_exited = true,
        Ok(Body::Notification(params)) => {
            let is_heard = state.lifecycle.phase == Phase::Running || method == "$/cancelRequest";
            let handle = || match notification(method) {
                _ if !is_heard => Ok(()),
                Some(handler) => handler(state, params),
                None => forward(state, method, &params),
            };
            match survive(|| Ok(handle())) {
                Ok(Ok(())) => {}
                Ok(Err(refusal)) => refusals::message(state, &envelope, refusal, None),
                Err(_) => refusals::panicked(state, &envelope),
            }
        }
        Ok(Body::Response(result)) => {
            let result = result.ok_or_else(|| "the editor could not supply it".into());
            response(state, envelope.id.as_ref(), result);
        }
        Err(refusal) => refusals::message(state, &envelope, refusal, skipped_text_bytes),
    }
}

/// Passes the client's response, or why there is none, to whoever made the request.
pub fn response(state: &mut State, id: Option<&Id>, result: Result<Params, String>) {
    if id.is_some_and(|id| state.settings.awaits(id)) {
        settings::answer(state, result.ok());
    } else {
        state.questions.answer(id, result);
    }
}

/// Answers a request with an error.
pub fn fail(state: &mut State, id: Option<&Id>, error: &ResponseError) {
    if let Some(code) = error.refusal_code() {
        state.refusals.count(code);
    }
    state.outbox.error(id, error);
}

/// Passes on a notification that a language listens for.
fn forward(state: &State, method: &str, params: &Params) -> Result<(), Refusal> {
    if state
        .languages
        .features()
        .any(|f| matches!(f, Feature::Notification(name) if name == method))
    {
        state.languages.notice(Event::Notification { method, params: &params.value()? });
    }
    Ok(())
}

fn cancel(state: &mut State, params: Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Cancel {
        id: Id,
    }
    let Cancel { id } = params.parse()?;
    if state.jobs.cancel(&Purpose::Request(id.clone())) {
        state.outbox.error(Some(&id), &Failure::from(Cancelled).into());
    }
    Ok(())
}

/// A request on its way to a handler.
pub struct Call<'a> {
    pub state: &'a mut State,
    pub id: Id,
    pub params: Params,
    is_quick: bool,
}

impl Call<'_> {
    /// For a handler that looks at one place, and so should not wait behind those that read it all.
    fn quick(self) -> Self {
        Call { is_quick: true, ..self }
    }

    /// For a handler that may change the state, and so runs on the loop.
    fn on_state<R: Serialize>(
        self,
        handler: fn(&mut State, &Params) -> Result<R, Refusal>,
    ) -> Handled<()> {
        let result = handler(self.state, &self.params)?;
        self.state.outbox.result(&self.id, result);
        Ok(())
    }

    /// For a handler that arranges its own answer.
    fn later(self, handler: fn(&mut State, Id)) -> Handled<()> {
        handler(self.state, self.id);
        Ok(())
    }

    /// For a handler that only reads, so that a stale snapshot will do.
    fn on_snapshot<P, R>(self, handler: fn(&Snapshot, P) -> Handled<R>) -> Handled<()>
    where
        P: DeserializeOwned + 'static,
        R: Reply + 'static,
    {
        let snapshot = Snapshot::of(self.state, &self.document()?);
        self.spawn(snapshot, handler, ())
    }

    /// For a handler that needs the editor's own text. Without that, the answer is `otherwise`.
    fn on_current<P, R>(
        self,
        handler: fn(&Snapshot, P) -> Handled<R>,
        otherwise: impl Serialize,
    ) -> Handled<()>
    where
        P: DeserializeOwned + 'static,
        R: Reply + 'static,
    {
        let snapshot = Snapshot::current(self.state, &self.document()?);
        self.spawn(snapshot, handler, otherwise)
    }

    /// For work that is about no one document. It gives the result, and any line for the editor's log.
    ///
    /// Parameters that are decoded whole can take many times their size, so they wait as text.
    pub fn on_worker<R: Serialize>(
        self,
        lane: Lane,
        mut work: impl FnMut(&Params, &Context) -> Handled<(R, Option<String>)> + Send + 'static,
    ) -> Handled<()> {
        let Call { state, id, params, .. } = self;
        state.jobs.spawn(Purpose::Request(id.clone()), None, lane, move |cx| {
            let (result, note) = work(&params, cx)?;
            Ok((Outgoing::result(&id, result, cx.limits.max_reply_bytes)?, note))
        });
        Ok(())
    }

    pub fn document(&self) -> Result<Uri, Refusal> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Target {
            text_document: Option<Named>,
            uri: Option<Uri>,
        }
        let Target { text_document, uri } = self.params.parse()?;
        text_document.map(|named| named.uri).or(uri).ok_or(Refusal::WrongParams)
    }

    /// Runs a handler on a worker, or with no snapshot answers `otherwise` at once.
    pub fn spawn<P, R>(
        self,
        snapshot: Option<Snapshot>,
        handler: fn(&Snapshot, P) -> Handled<R>,
        otherwise: impl Serialize,
    ) -> Handled<()>
    where
        P: DeserializeOwned + 'static,
        R: Reply + 'static,
    {
        let Call { state, id, params, is_quick } = self;
        match snapshot {
            Some(mut snapshot) => {
                snapshot.is_about_one_place = is_quick;
                snapshot.answer(state, id, move |snapshot| handler(snapshot, params.parse()?));
            }
            None => {
                params.parse::<P>()?;
                state.outbox.result(&id, otherwise);
            }
        }
        Ok(())
    }
}
