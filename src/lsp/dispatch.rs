//! The table of methods, and the routing of each message to its handler.

use serde::Deserialize;

use super::features::diagnostics::FullReport;
use super::features::{
    actions, completion, custom, decorations, diagnostics, format, hover, navigation, outline,
    rename, tokens,
};
use super::request::{HandlerResult, IncomingRequest};
use super::session::{desync, lifecycle, settings, status, sync, workspace};
use super::state::jobs::{JobKey, catch_panic};
use super::state::{State, lifecycle::Phase};
use crate::lang::{Event, Failure, Feature};
use crate::limits::Cancelled;
use crate::rpc::{Body, Envelope, Id, Message, Params, Refusal};
use crate::store::sync::{DID_CHANGE, DID_CLOSE, DID_OPEN, DID_SAVE};
use crate::text::clip;

fn handle_request(request: IncomingRequest<'_>, method: &str) -> HandlerResult<()> {
    match method {
        "initialize" => request.on_state(lifecycle::initialize),
        "shutdown" => lifecycle::shutdown(request),
        "plimsoll/status" => request.on_state(status::status),
        "textDocument/diagnostic" => request.on_current(diagnostics::pull, FullReport::default()),
        "textDocument/documentSymbol" => request.on_snapshot(outline::symbols),
        "textDocument/foldingRange" => request.on_snapshot(outline::folds),
        "textDocument/selectionRange" => request.local().on_snapshot(outline::selections),
        "textDocument/hover" => request.local().on_snapshot(hover::hover),
        "textDocument/completion" => request.local().on_current(completion::completions, ()),
        "textDocument/definition" => request.local().on_snapshot(navigation::definitions),
        "textDocument/references" => request.on_snapshot(navigation::references),
        "workspace/symbol" => navigation::workspace_symbols(request),
        "textDocument/prepareRename" => request.local().on_current(rename::prepare, ()),
        "textDocument/rename" => rename::rename(request),
        "textDocument/semanticTokens/full" => request.on_snapshot(tokens::tokens),
        "textDocument/semanticTokens/range" => request.on_snapshot(tokens::tokens),
        "textDocument/documentColor" => request.on_current(decorations::colors, [(); 0]),
        "textDocument/colorPresentation" => {
            request.local().on_current(decorations::presentations, [(); 0])
        }
        "textDocument/documentLink" => request.on_snapshot(decorations::links),
        "textDocument/formatting" => request.on_current(format::document, ()),
        "textDocument/rangeFormatting" => request.on_current(format::range, ()),
        "textDocument/codeAction" => request.local().on_current(actions::list, ()),
        "codeAction/resolve" => actions::resolve(request),
        "workspace/executeCommand" if request.state.client.needs_commands() => {
            request.on_state(actions::execute)
        }
        "plimsoll/path" => request.local().on_snapshot(hover::path),
        _ => custom::request(request, method),
    }
}

type NotificationHandler = fn(&mut State, Params) -> Result<(), Refusal>;

fn notification(method: &str) -> Option<NotificationHandler> {
    Some(match method {
        "initialized" => lifecycle::initialized,
        "exit" | "$/setTrace" => |_, _| Ok(()),
        "$/cancelRequest" => cancel,
        "workspace/didChangeConfiguration" => settings::change,
        "workspace/didChangeWorkspaceFolders" => workspace::change_folders,
        workspace::FILES_CHANGED => workspace::change_files,
        DID_OPEN => sync::open,
        DID_CHANGE => sync::change,
        DID_SAVE => sync::save,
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
            let handled = catch_panic(|| {
                state.lifecycle.check_allowed(method)?;
                let id = id.clone();
                handle_request(IncomingRequest { state, id, params, is_local: false }, method)
            });
            match handled {
                Ok(()) => state.jobs.pin_params(&id, size as usize),
                Err(error) => state.fail(Some(&id), &error),
            }
        }
        Ok(Body::Notification(_)) if method == "exit" => state.lifecycle.has_exited = true,
        Ok(Body::Notification(params)) => {
            let is_allowed = state.lifecycle.phase == Phase::Running || method == "$/cancelRequest";
            let handle = || match notification(method) {
                _ if !is_allowed => Ok(()),
                Some(handler) => handler(state, params),
                None => forward(state, method, &params),
            };
            match catch_panic(|| Ok(handle())) {
                Ok(Ok(())) => {}
                Ok(Err(refusal)) => refuse(state, &envelope, refusal, None),
                Err(_) => desync::handler_panicked(state, &envelope),
            }
        }
        Ok(Body::Response(result)) => {
            let result = result.ok_or_else(|| "the editor could not supply it".into());
            response(state, envelope.id.as_ref(), result);
        }
        Err(refusal) => refuse(state, &envelope, refusal, skipped_text_bytes),
    }
}

/// Passes the client's response, or the reason that it is unusable, to whoever made the request.
fn response(state: &mut State, id: Option<&Id>, result: Result<Params, String>) {
    if id.is_some() && id == state.settings.request.as_ref() {
        settings::answer(state, result.ok());
    } else {
        state.client_requests.answer(id, result);
    }
}

/// Handles a message that was dropped. `text_bytes` is the size of the document text in it, if known.
fn refuse(state: &mut State, envelope: &Envelope, refusal: Refusal, text_bytes: Option<usize>) {
    log::warn!("{}: a message {refusal}", refusal.code());
    // Broken JSON may have lost its id, so only a method that never has one marks a notification.
    let never_has_id = |method: &str| method.starts_with("$/") || notification(method).is_some();
    let is_notification = envelope.is_notification()
        && (refusal != Refusal::NotJson || envelope.method.as_deref().is_some_and(never_has_id));
    // A malformed response must not get an error with its id. The client would take that error for
    // the answer to its own request with the same id.
    let is_ours = refusal == Refusal::NotRpc
        && envelope.answered_id().is_some_and(|id| state.outbox.has_issued(id));
    let is_response = envelope.is_response() || is_ours;
    if is_response {
        response(state, envelope.id.as_ref(), Err(format!("the editor's reply {refusal}")));
    }
    if is_notification || is_response {
        state.count_refusal(refusal.code());
    } else {
        state.fail(envelope.id.as_ref(), &refusal.into());
    }
    desync::message_dropped(state, envelope, refusal, text_bytes);
}

/// Passes on a notification that a language listens for.
fn forward(state: &State, method: &str, params: &Params) -> Result<(), Refusal> {
    let is_wanted = |feature| matches!(feature, Feature::Notification(name) if name == method);
    if state.languages.features().any(is_wanted) {
        state.languages.notice(Event::Notification { method, params: &params.value()? });
    }
    Ok(())
}

fn cancel(state: &mut State, params: Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct CancelParams {
        id: Id,
    }
    let CancelParams { id } = params.parse()?;
    if state.jobs.cancel(&JobKey::Request(id.clone())) {
        state.outbox.error(Some(&id), &Failure::from(Cancelled).into());
    }
    Ok(())
}
