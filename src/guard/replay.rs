//! Changing servers under a client that stays connected.
//!
//! [`clean_up`] runs once the failed server's output has ended, and removes that server's traces from the
//! client. [`run`] then brings the new server to the state that the client believes it to be in, and
//! passes on the messages that waited in the backlog.

use std::time::Instant;

use log::Level;
use lsp_types::MessageType;
use lsp_types::error_codes::CONTENT_MODIFIED;
use serde_json::json;
use serde_json::value::RawValue;

use super::error::{Error, Side};
use super::handshake::INITIALIZE;
use super::inspect;
use super::interception::{request, show_message};
use super::relay::{Event, Relay};
use super::restart::{REPLAYED_INITIALIZE, Restart};
use crate::rpc::{Outgoing, Protocol, ResponseError};
use crate::store::sync::DID_OPEN;
use crate::text::Uri;

const PULL_DIAGNOSTICS: &str = "textDocument/diagnostic";

/// The results that an editor keeps until it is asked to fetch them again: the server's capability, the
/// editor's, and the name in the request.
const REFRESHED: [(&str, &str, &str); 5] = [
    ("diagnosticProvider", "diagnostics", "diagnostic"),
    ("semanticTokensProvider", "semanticTokens", "semanticTokens"),
    ("inlayHintProvider", "inlayHint", "inlayHint"),
    ("codeLensProvider", "codeLens", "codeLens"),
    ("foldingRangeProvider", "foldingRange", "foldingRange"),
];

/// Tells the user of the restart, fails the requests in flight, and undoes what the old server set up.
pub fn clean_up(relay: &Relay, restart: &Restart, cause: &Error) {
    let filter = &relay.filter;
    let is_lsp = relay.options().protocol == Protocol::Lsp;
    let notice = format!("plimsoll is restarting the server. {cause}");
    filter.logger.log(Level::Warn, format!("{}: {notice}", cause.code()));

    let turn = relay.detach_server();
    let mut state = restart.lock();
    state.generation += 1;
    state.initialize_answer = None;
    let initialize = state.client.initialize.as_ref();
    // An editor takes no message before it has sent `initialize`.
    let is_shown = is_lsp && initialize.is_some();
    // If `initialize` failed the client would give up, and the new server can answer it just as well.
    let kept = initialize.filter(|it| it.answer.is_none()).map(|it| it.id.clone());
    let generation = state.generation;
    let undone = state.effects.undo(generation);
    let blamed = state.suspects.on_failure(cause.is_kill());
    drop(state);

    let mut messages = Vec::new();
    messages.extend(show_message(MessageType::WARNING, &notice).filter(|_| is_shown));
    let text = format!("{notice} This request is not sent again, as it may have run.");
    let mut error =
        ResponseError::internal("guard_server_restarted", text, json!({ "cause": cause.code() }));
    if is_lsp {
        // Editors take this code to mean that they should ask again, and do not show it.
        error.code = CONTENT_MODIFIED;
    }
    let ids = filter.pending.lock().take_all(kept.as_ref());
    messages.extend(ids.iter().map(|id| Outgoing::error(Some(id), &error)));
    messages.extend(undone);
    if let (Some(documents), Some((uri, is_repeat))) = (&filter.documents, blamed) {
        let mut documents = documents.lock();
        if documents.is_open(&uri) {
            messages.extend(documents.set_aside(&uri, is_repeat));
        }
    }
    drop(turn);
    relay.send(Side::Client, messages.iter().map(Outgoing::to_vec));
}

/// Brings a new server up to date. It gives up as soon as that server fails too.
pub fn run(relay: &Relay, restart: &Restart) {
    let replay = Replay { relay, restart };
    if let Some(refreshes) = replay.restore() {
        relay.send(Side::Client, refreshes.iter().map(Outgoing::to_vec));
        relay.release_backlog(|| !restart.lock().is_down);
    }
}

struct Replay<'a> {
    relay: &'a Relay,
    restart: &'a Restart,
}

impl Replay<'_> {
    /// Repeats the handshake and the client's state, and gives the messages that make the client fetch
    /// its results again. `None` if the new server is of no use.
    fn restore(&self) -> Option<Vec<Outgoing>> {
        let Some(first) = self.restart.lock().client.initialize.clone() else {
            return Some(Vec::new());
        };
        if first.answer.is_some() {
            let params = self.restart.lock().client.initialize_params();
            let initialize = request(REPLAYED_INITIALIZE, INITIALIZE, params);
            self.relay.send(Side::Server, initialize.map(|it| it.to_vec()));
        } else {
            self.relay.send(Side::Server, [first.request.clone()]);
        }
        let answer = self.wait_for_initialize()?;
        let checked = self.restart.lock().client.check_answer(&answer);
        if let Err(why) = checked {
            let text = format!("The restarted server {why}, so the connection cannot go on.");
            self.relay.filter.logger.log(Level::Error, text);
            self.relay.report(Event::Incompatible);
            return None;
        }
        let notifications = self.restart.lock().client.notifications.clone();
        self.relay.send(Side::Server, notifications.into_iter().flatten());
        self.open_documents(&answer)?;
        Some(match (&first.answer, self.relay.options().protocol) {
            (None, _) => Vec::new(),
            (Some(old), Protocol::Lsp) => self.refresh_requests(&first.request, old),
            (Some(old), Protocol::Mcp) => list_changes(old),
        })
    }

    fn wait_for_initialize(&self) -> Option<Vec<u8>> {
        let limit = self.relay.options().request_timeout();
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        let answer = self.restart.wait_for(deadline, |state| state.initialize_answer.take());
        if let (None, Some(limit)) = (&answer, limit.filter(|_| !self.restart.lock().is_down)) {
            self.relay.report(Event::Fail(Error::Unresponsive(limit)));
        }
        answer
    }

    /// Opens every document: all at once, or in stages if one of them may be failing the server.
    fn open_documents(&self, answer: &[u8]) -> Option<()> {
        let Some(documents) = &self.relay.filter.documents else { return Some(()) };
        let mut others = documents.lock().open_uris();
        let stages = self.restart.lock().suspects.stages();
        let Some((stages, time)) = stages else { return self.open(&others) };
        others.retain(|uri| !stages.iter().any(|stage| stage.contains(uri)));
        for (at, stage) in [others].iter().chain(&stages).enumerate() {
            self.restart.lock().suspects.stage = (at > 0).then(|| stage.clone());
            self.open(stage)?;
            self.pull_diagnostics(stage, answer);
            self.restart.wait_for(Some(Instant::now() + time), |_| None::<()>);
            (!self.restart.lock().is_down).then_some(())?;
        }
        self.restart.lock().suspects.clear();
        Some(())
    }

    fn open(&self, uris: &[Uri]) -> Option<()> {
        let documents = self.relay.filter.documents.as_ref()?;
        // One at a time, so that only one document's text is copied at once.
        let messages = uris.iter().take_while(|_| !self.restart.lock().is_down).filter_map(|uri| {
            let message = documents.lock().did_open(uri, None)?;
            self.restart.lock().suspects.on_sent(uri, DID_OPEN, None);
            Some(message.to_vec())
        });
        self.relay.send(Side::Server, messages);
        (!self.restart.lock().is_down).then_some(())
    }

    /// Makes a server that analyses documents only on request analyse these. The results are dropped.
    fn pull_diagnostics(&self, uris: &[Uri], answer: &[u8]) {
        let is_registered = self.restart.lock().effects.has_registered(PULL_DIAGNOSTICS);
        if is_registered || has_capability(answer, "diagnosticProvider") {
            let pull = |uri: &Uri| {
                let params = json!({ "textDocument": { "uri": uri } });
                request(&format!("pull-{}", uri.as_str()), PULL_DIAGNOSTICS, Some(params))
            };
            self.relay.send(Side::Server, uris.iter().filter_map(pull).map(|it| it.to_vec()));
        }
    }

    fn refresh_requests(&self, initialize: &[u8], answer: &[u8]) -> Vec<Outgoing> {
        let state = self.restart.lock();
        let refresh = |(provider, capability, name): (&str, &str, &str)| {
            let path = ["params", "capabilities", "workspace", capability, "refreshSupport"];
            let is_provided = has_capability(answer, provider)
                || state.effects.has_registered(&format!("textDocument/{name}"));
            (is_provided && inspect::get(initialize, &path)?).then_some(())?;
            let id = format!("{name}-{}", state.generation);
            request(&id, &format!("workspace/{name}/refresh"), None::<()>)
        };
        REFRESHED.into_iter().filter_map(refresh).collect()
    }
}

/// The notifications that each list which an MCP client knows of may have changed.
fn list_changes(answer: &[u8]) -> Vec<Outgoing> {
    let lists =
        ["tools", "prompts", "resources"].into_iter().filter(|it| has_capability(answer, it));
    let changed = |list| {
        Outgoing::call(None, &format!("notifications/{list}/list_changed"), None::<()>, usize::MAX)
    };
    lists.flat_map(changed).collect()
}

fn has_capability(answer: &[u8], name: &str) -> bool {
    let value = inspect::get::<&RawValue>(answer, &["result", "capabilities", name]);
    value.is_some_and(|value| !matches!(value.get(), "null" | "false"))
}
