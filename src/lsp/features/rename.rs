//! Renaming, which can edit and move files that are not open.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::At;
use crate::lang::{Failure, FileEdits};
use crate::lsp::convert::{Position, Ranges, TextEdit};
use crate::lsp::dispatch::Call;
use crate::lsp::snapshot::{Handled, Snapshot};
use crate::text::{Edits, Uri};

pub fn prepare(snapshot: &Snapshot, At { position }: At) -> Handled<Option<lsp_types::Range>> {
    let mut ranges = snapshot.ranges();
    let span = snapshot.language.rename_span(
        &snapshot.doc,
        ranges.offset_to_edit(position)?,
        &snapshot.cx,
    )?;
    Ok(span.map(|span| ranges.range(&span)))
}

fn refusal(reason: &str) -> Failure {
    Failure::Declined(format!("Nothing is renamed. {reason}"))
}

pub fn rename(call: Call<'_>) -> Handled<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Asked {
        position: Position,
        new_name: String,
    }
    let (uri, Asked { position, new_name }) = (call.document()?, call.params.parse()?);
    let Call { state, id, .. } = call;
    let snapshot = Snapshot::current(state, &uri)
        .ok_or_else(|| refusal("The server's copy of this file is stale, or it has none."))?;
    // The versions are those of now, so the client refuses edits to any text that moves on.
    let versions = state.store.iter().map(|held| (held.doc.uri.clone(), held.version)).collect();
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
    // Moves travel only as steps. Neovim declares that it takes moves, and says nothing of steps.
    let has_steps = client.versions_edits || files.iter().any(|file| file.moves_to.is_some());
    let (mut changes, mut steps, mut moves) = (Map::new(), Vec::new(), Vec::new());
    for mut file in files {
        if let Some(to) = file.moves_to.take() {
            if !client.moves_files {
                return Err(refusal(
                    "A file's name would change too, which this editor cannot do.",
                ));
            }
            moves.push(json!({ "kind": "rename", "oldUri": file.uri, "newUri": to }));
        }
        let (uri, edits) = (file.uri.clone(), text_edits(snapshot, file)?);
        if edits.is_empty() {
        } else if has_steps {
            let document = json!({ "uri": uri, "version": versions.get(&uri) });
            steps.push(json!({ "textDocument": document, "edits": edits }));
        } else {
            changes.insert(uri.as_str().to_owned(), json!(edits));
        }
    }
    steps.append(&mut moves);
    Ok(if has_steps { json!({ "documentChanges": steps }) } else { json!({ "changes": changes }) })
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
