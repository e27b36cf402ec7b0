//! Lists, resolves and runs code actions. A language may also expose one kind of action as a custom
//! JSON-RPC method, which [`answer_custom_method`] answers.

use lsp_types::{TextEdit, error_codes::REQUEST_FAILED};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::diagnostics::Diagnostic;
use super::format::ClientFormatOptions;
use crate::lang::FormatOptions;
use crate::lsp::protocol::capabilities::APPLY_EDIT;
use crate::lsp::request::{EditsResponse, HandlerResult, IncomingRequest, Snapshot};
use crate::lsp::state::{State, workers::Priority};
use crate::rpc::{Params, Refusal, ResponseError};
use crate::store::sync::ClientRange;
use crate::text::Uri;

/// Editors ask for actions whenever the cursor rests. In a document over this size, expensive edits
/// are left for `codeAction/resolve`. If the client cannot resolve edits, those actions are omitted
/// from automatic requests and computed at once for other requests.
const EAGER_BYTES: usize = 64 * 1024;
const TRIGGERED_AUTOMATICALLY: u8 = 2;

#[derive(Deserialize)]
pub struct ActionParams {
    range: ClientRange,
    #[serde(default)]
    context: ActionContext,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ActionContext {
    only: Option<Vec<String>>,
    trigger_kind: Option<u8>,
}

impl ActionContext {
    fn allows(&self, kind: &str) -> bool {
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
    data: Option<ResolveData>,
}

/// Attached to an action whose edit is left for `codeAction/resolve` to compute.
#[derive(Serialize, Deserialize)]
struct ResolveData {
    uri: Uri,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum ActionList {
    Literals(Vec<CodeAction>),
    Commands(Vec<Value>),
}

pub fn list(snapshot: &Snapshot, params: ActionParams) -> HandlerResult<ActionList> {
    if snapshot.client.takes_actions {
        return literals(snapshot, params).map(ActionList::Literals);
    }
    let actions =
        if snapshot.client.needs_commands() { literals(snapshot, params)? } else { Vec::new() };
    let command = |CodeAction { title, edit, .. }| json!({ "title": title, "command": APPLY_EDIT, "arguments": [title, edit] });
    Ok(ActionList::Commands(actions.into_iter().map(command).collect()))
}

/// Runs [`APPLY_EDIT`], by asking the client to make the edit.
pub fn execute(state: &mut State, params: &Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Command<'a> {
        command: String,
        #[serde(borrow)]
        arguments: (String, &'a RawValue),
    }
    #[derive(Serialize)]
    struct ApplyEditParams<'a> {
        label: String,
        edit: &'a RawValue,
    }
    let Command { command, arguments: (label, edit) } = params.parse()?;
    if command != APPLY_EDIT {
        return Err(Refusal::WrongParams);
    }
    state.outbox.request("workspace/applyEdit", Some(ApplyEditParams { label, edit }));
    Ok(())
}

/// Lists the actions as `CodeAction` objects, which LSP calls literals, as opposed to commands.
fn literals(
    snapshot: &Snapshot,
    ActionParams { range, context }: ActionParams,
) -> HandlerResult<Vec<CodeAction>> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    let mut ranges = snapshot.ranges();
    let span = ranges.span(range);
    // This is false if the editor might mean other offsets by the range, so edits are unsafe.
    let is_span_unambiguous = ranges.span_to_edit(range).is_ok();
    let offered = snapshot.list("actions", |out| language.actions(doc, span, cx, out))?;
    let is_costly = doc.text.len() > EAGER_BYTES;
    let is_automatic =
        context.trigger_kind == Some(TRIGGERED_AUTOMATICALLY) && context.only.is_none();
    let mut actions = Vec::new();
    for action in offered.into_vec().into_iter().filter(|action| context.allows(action.kind)) {
        let edits = match action.edits {
            Some(_) if !is_span_unambiguous => continue,
            Some(edits) => Some(ranges.exact_edits(edits).unwrap_or_default()),
            // The editor's text may differ from the server's, so no edit is safe.
            None if doc.text.is_uncertain() => continue,
            None if is_costly && client.resolves_edits => None,
            None if is_costly && is_automatic => continue,
            // An action that fails is left out, so that it does not hide the others.
            None => Some(perform(snapshot, action.kind, None).unwrap_or_default()),
        };
        if edits.as_ref().is_none_or(|edits| !edits.is_empty()) {
            let fixes = action.fixes.map(|fixed| [Diagnostic::new(fixed, snapshot, &mut ranges)]);
            actions.push(CodeAction {
                title: action.title,
                kind: action.kind.into(),
                diagnostics: fixes,
                data: edits.is_none().then(|| ResolveData { uri: doc.uri.clone() }),
                edit: edits.map(|edits| workspace_edit(snapshot, edits)),
            });
        }
    }
    Ok(actions)
}

pub fn resolve(request: IncomingRequest<'_>) -> HandlerResult<()> {
    let Some(ResolveData { uri }) = request.params.parse::<CodeAction>()?.data else {
        // An action without `data` already has its edit, so it is returned unchanged.
        return request
            .on_worker(Priority::SmallDocument, |complete, _| Ok((complete.value()?, None)));
    };
    let snapshot = Snapshot::current(request.state, &uri).ok_or_else(|| {
        ResponseError::new(REQUEST_FAILED, "The file is no longer analysed, so nothing is changed.")
    })?;
    let complete = |snapshot: &Snapshot, action: CodeAction| {
        let edit = workspace_edit(snapshot, perform(snapshot, &action.kind, None)?);
        Ok(CodeAction { edit: Some(edit), ..action })
    };
    request.spawn(Some(snapshot), complete, ())
}

#[derive(Deserialize)]
struct MethodParams {
    options: Option<ClientFormatOptions>,
}

/// Answers a language's custom JSON-RPC method with the edits of one kind of action. The answer is
/// an empty array if the document has no current snapshot.
pub fn answer_custom_method(request: IncomingRequest<'_>, kind: &'static str) -> HandlerResult<()> {
    let snapshot = Snapshot::current(request.state, &request.document()?);
    let edits = move |snapshot: &Snapshot, MethodParams { options }| {
        perform(snapshot, kind, options.map(Into::into)).map(EditsResponse)
    };
    request.spawn(snapshot, edits, [(); 0])
}

fn perform(
    snapshot: &Snapshot,
    kind: &str,
    options: Option<FormatOptions>,
) -> HandlerResult<Vec<TextEdit>> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    snapshot.edits(|out| language.perform(doc, kind, options.as_ref(), cx, out))
}

/// Wraps edits in a `WorkspaceEdit`. It includes the document's version if the client supports
/// that, so that the client rejects the edit if the text has changed since.
fn workspace_edit(snapshot: &Snapshot, edits: Vec<TextEdit>) -> Value {
    let uri = snapshot.doc.uri.as_str();
    if snapshot.client.versions_edits {
        let document = json!({ "uri": uri, "version": snapshot.version });
        json!({ "documentChanges": [{ "textDocument": document, "edits": edits }] })
    } else {
        json!({ "changes": { uri: edits } })
    }
}
