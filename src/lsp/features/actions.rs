//! Code actions, and `json/sort`, which is one of them asked for by name.

use lsp_types::error_codes::REQUEST_FAILED;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::format::Options;
use crate::lang::{self, FormatOptions};
use crate::lsp::convert::{Range, TextEdit};
use crate::lsp::diagnostics::Diagnostic;
use crate::lsp::dispatch::Call;
use crate::lsp::snapshot::{Handled, Rewrite, Snapshot};
use crate::lsp::state::State;
use crate::lsp::workers::Lane;
use crate::rpc::{Params, Refusal, ResponseError};
use crate::text::Uri;

/// Editors ask for actions whenever the cursor rests. Past this size, costly edits wait to be chosen.
const EAGER_BYTES: usize = 64 * 1024;
const TRIGGERED_AUTOMATICALLY: u8 = 2;
/// What an action is to a client that knows only commands. Its arguments are a title and an edit.
pub const APPLY: &str = "plimsoll.applyEdit";

#[derive(Deserialize)]
pub struct Asked {
    range: Range,
    #[serde(default)]
    context: Wishes,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wishes {
    only: Option<Vec<String>>,
    trigger_kind: Option<u8>,
}

impl Wishes {
    fn allow(&self, kind: &str) -> bool {
        let is_within = |only: &String| {
            let rest = kind.strip_prefix(only.as_str());
            only.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.only.as_ref().is_none_or(|only| only.iter().any(is_within))
    }
}

#[derive(Serialize, Deserialize)]
pub struct CodeAction {
    title: String,
    #[serde(default)]
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    diagnostics: Option<[Diagnostic; 1]>,
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    edit: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Deferred>,
}

/// Marks an action whose edit is yet to be made.
#[derive(Serialize, Deserialize)]
struct Deferred {
    uri: Uri,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Offers {
    Literals(Vec<CodeAction>),
    Commands(Vec<Value>),
}

pub fn list(snapshot: &Snapshot, asked: Asked) -> Handled<Offers> {
    if snapshot.client.takes_actions {
        return literals(snapshot, asked).map(Offers::Literals);
    }
    let actions =
        if snapshot.client.needs_commands() { literals(snapshot, asked)? } else { Vec::new() };
    let command = |CodeAction { title, edit, .. }| json!({ "title": title, "command": APPLY, "arguments": [title, edit] });
    Ok(Offers::Commands(actions.into_iter().map(command).collect()))
}

/// Runs [`APPLY`], by asking the client to make the edit.
pub fn execute(state: &mut State, params: &Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Command<'a> {
        command: String,
        #[serde(borrow)]
        arguments: (String, &'a RawValue),
    }
    #[derive(Serialize)]
    struct Apply<'a> {
        label: String,
        edit: &'a RawValue,
    }
    let Command { command, arguments: (label, edit) } = params.parse()?;
    if command != APPLY {
        return Err(Refusal::WrongParams);
    }
    state.outbox.request("workspace/applyEdit", Some(Apply { label, edit }));
    Ok(())
}

fn literals(snapshot: &Snapshot, Asked { range, context }: Asked) -> Handled<Vec<CodeAction>> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    let mut ranges = snapshot.ranges();
    let span = ranges.span(range);
    let is_span_sure = ranges.span_to_edit(range).is_ok();
    let offered =
        snapshot.list("actions", usize::MAX, |out| language.actions(doc, span, cx, out))?;
    let is_costly = doc.text.len() > EAGER_BYTES;
    let is_idle_glance =
        context.trigger_kind == Some(TRIGGERED_AUTOMATICALLY) && context.only.is_none();
    let mut actions = Vec::new();
    for offer in offered.into_vec().into_iter().filter(|offer| context.allow(offer.kind)) {
        let edits = match offer.edits {
            Some(_) if !is_span_sure => continue,
            Some(edits) => Some(ranges.exact_edits(edits).unwrap_or_default()),
            None if doc.text.is_uncertain() => continue,
            None if is_costly && client.resolves_edits => None,
            None if is_costly && is_idle_glance => continue,
            // An action that cannot be made is not on offer, and must not hide the others.
            None => Some(perform(snapshot, offer.kind, None).unwrap_or_default()),
        };
        if edits.as_ref().is_none_or(|edits| !edits.is_empty()) {
            actions.push(CodeAction {
                title: offer.title,
                kind: offer.kind.into(),
                diagnostics: offer
                    .fixes
                    .map(|fixed| [Diagnostic::new(fixed, snapshot, &mut ranges)]),
                data: edits.is_none().then(|| Deferred { uri: doc.uri.clone() }),
                edit: edits.map(|edits| workspace_edit(snapshot, edits)),
            });
        }
    }
    Ok(actions)
}

pub fn resolve(call: Call<'_>) -> Handled<()> {
    let Some(Deferred { uri }) = call.params.parse::<CodeAction>()?.data else {
        return call.on_worker(Lane::Short, |complete, _| Ok((complete.value()?, None)));
    };
    let snapshot = Snapshot::current(call.state, &uri).ok_or_else(|| {
        ResponseError::new(REQUEST_FAILED, "The file is no longer analysed, so nothing is changed.")
    })?;
    let complete = |snapshot: &Snapshot, action: CodeAction| {
        let edit = workspace_edit(snapshot, perform(snapshot, &action.kind, None)?);
        Ok(CodeAction { edit: Some(edit), ..action })
    };
    call.spawn(Some(snapshot), complete, ())
}

#[derive(Deserialize)]
pub struct Sort {
    options: Option<Options>,
}

pub fn sort(snapshot: &Snapshot, Sort { options }: Sort) -> Handled<Rewrite> {
    perform(snapshot, lang::Action::SORT, options.map(Into::into)).map(Rewrite)
}

fn perform(
    snapshot: &Snapshot,
    kind: &str,
    options: Option<FormatOptions>,
) -> Handled<Vec<TextEdit>> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    snapshot.edits(|out| language.perform(doc, kind, options.as_ref(), cx, out))
}

/// With the version where the client takes one, so that it refuses the edit if the text has moved on.
fn workspace_edit(snapshot: &Snapshot, edits: Vec<TextEdit>) -> Value {
    let uri = snapshot.doc.uri.as_str();
    if snapshot.client.versions_edits {
        let document = json!({ "uri": uri, "version": snapshot.version });
        json!({ "documentChanges": [{ "textDocument": document, "edits": edits }] })
    } else {
        json!({ "changes": { uri: edits } })
    }
}
