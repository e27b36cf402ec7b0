//! Renaming, which can edit and move files that are not open.

use std::collections::HashMap;

use lsp_types::TextEdit;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::PositionParams;
use crate::lang::{Failure, FileEdits};
use crate::lsp::protocol::convert::Ranges;
use crate::lsp::request::{HandlerResult, IncomingRequest, Snapshot};
use crate::text::{Edits, Position, Uri};

pub fn prepare(snapshot: &Snapshot, at: PositionParams) -> HandlerResult<Option<lsp_types::Range>> {
    let mut ranges = snapshot.ranges();
    let offset = ranges.offset_to_edit(at.position)?;
    let span = snapshot.language.rename_span(&snapshot.doc, offset, &snapshot.cx)?;
    Ok(span.map(|span| ranges.range(&span)))
}

fn refusal(reason: &str) -> Failure {
    Failure::Declined(format!("Nothing is renamed. {reason}"))
}

pub fn rename(request: IncomingRequest<'_>) -> HandlerResult<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct RenameParams {
        position: Position,
        new_name: String,
    }
    let uri = request.document()?;
    let RenameParams { position, new_name } = request.params.parse()?;
    let IncomingRequest { state, id, .. } = request;
    let snapshot = Snapshot::current(state, &uri)
        .ok_or_else(|| refusal("The server's copy of this file is stale, or it has none."))?;
    // Record the versions now, so that the client rejects edits to any text that changes meanwhile.
    let versions =
        state.store.iter().map(|stored| (stored.doc.uri.clone(), stored.version)).collect();
    snapshot.answer(state, id, move |snapshot| {
        let Snapshot { language, doc, cx, .. } = snapshot;
        let offset = snapshot.ranges().offset_to_edit(position)?;
        let files = language.rename(doc, offset, &new_name, cx)?;
        Ok(workspace_edit(snapshot, files, &versions)?)
    });
    Ok(())
}

fn workspace_edit(
    snapshot: &Snapshot,
    files: Vec<FileEdits>,
    versions: &HashMap<Uri, Option<i64>>,
) -> Result<Value, Failure> {
    let client = &snapshot.client;
    // A move can only be sent in `documentChanges`. Neovim declares support for moves but not for
    // `documentChanges`.
    let uses_document_changes =
        client.versions_edits || files.iter().any(|file| file.moves_to.is_some());
    let (mut changes, mut document_changes, mut moves) = (Map::new(), Vec::new(), Vec::new());
    for mut file in files {
        if let Some(to) = file.moves_to.take() {
            if !client.moves_files {
                let reason = "A file's name would change too, which this editor cannot do.";
                return Err(refusal(reason));
            }
            moves.push(json!({ "kind": "rename", "oldUri": file.uri, "newUri": to }));
        }
        let uri = file.uri.clone();
        let edits = text_edits(snapshot, file)?;
        if edits.is_empty() {
        } else if uses_document_changes {
            let document = json!({ "uri": uri, "version": versions.get(&uri) });
            document_changes.push(json!({ "textDocument": document, "edits": edits }));
        } else {
            changes.insert(uri.as_str().to_owned(), json!(edits));
        }
    }
    document_changes.append(&mut moves);
    Ok(if uses_document_changes {
        json!({ "documentChanges": document_changes })
    } else {
        json!({ "changes": changes })
    })
}

/// Editors preview a rename edit by edit, so they are merged only when they must be.
fn text_edits(
    snapshot: &Snapshot,
    FileEdits { text, mut edits, .. }: FileEdits,
) -> Result<Vec<TextEdit>, Failure> {
    let text = text.with_line_ends(snapshot.client.line_ends);
    let mut merged = Edits::new(&text, &snapshot.cx.limits);
    edits.iter().try_for_each(|edit| merged.replace(edit.span.clone(), &edit.text))?;
    if edits.len() > snapshot.cx.limits.max_edits {
        edits = merged.into_vec();
    }
    Ranges::new(&text, snapshot.client.encoding).edits(edits, &snapshot.cx.limits)
}
