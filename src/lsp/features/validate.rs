//! vscode-json-language-server's requests for diagnostics.

use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;

use crate::lang::Document;
use crate::limits::Size;
use crate::lsp::diagnostics::{Diagnostic, compute};
use crate::lsp::dispatch::Call;
use crate::lsp::snapshot::{Handled, Snapshot};
use crate::lsp::workers::Lane;
use crate::rpc::{Refusal, ResponseError};
use crate::text::Uri;

fn answer(Call { state, id, .. }: Call<'_>, snapshot: Option<Snapshot>) -> Handled<()> {
    match snapshot {
        Some(snapshot) => snapshot.answer(state, id, compute),
        None => state.outbox.result(&id, [(); 0]),
    }
    Ok(())
}

/// `json/validate`, whose lone URI travels bare or in a list.
pub fn one(call: Call<'_>) -> Handled<()> {
    let params = call.params.value()?;
    let uri = params.as_str().or(params[0].as_str()).ok_or(Refusal::WrongParams)?;
    let snapshot = Snapshot::current(call.state, &Uri::new(uri));
    answer(call, snapshot)
}

/// `json/validateContent`, for text that is not an open document.
pub fn content(call: Call<'_>) -> Handled<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Content {
        schema_uri: Uri,
        content: String,
    }
    let Content { schema_uri, content } = call.params.parse()?;
    call.state.store.budget().check_size(content.len()).map_err(|over| {
        ResponseError::new(lsp_types::error_codes::REQUEST_FAILED, format!("The content {over}."))
    })?;
    let mut doc = Document::new(Uri::new("plimsoll:content.json"), "json", content.as_str().into());
    doc.schema = Some(schema_uri.as_str().into());
    let snapshot = Snapshot::new(call.state, doc, None);
    answer(call, snapshot)
}

/// `json/validateAll`.
pub fn all(call: Call<'_>) -> Handled<()> {
    #[derive(Serialize)]
    struct Report {
        uri: Uri,
        diagnostics: Vec<Diagnostic>,
    }
    let state = &call.state;
    let open = state.store.iter().filter_map(|held| Snapshot::current(state, &held.doc.uri));
    let mut snapshots = Vec::from_iter(open);
    snapshots.sort_by(|a, b| a.doc.uri.cmp(&b.doc.uri));
    call.on_worker(Lane::Long, move |_, cx| {
        let too_large = || ResponseError::reply_too_large(Size::of(cx.limits.max_reply_bytes));
        let mut room = cx.limits.max_reply_bytes;
        let reports = snapshots.iter_mut().map(|snapshot| {
            snapshot.cx = cx.clone();
            let report = Report { diagnostics: compute(snapshot)?, uri: snapshot.doc.uri.clone() };
            let report = to_raw_value(&report).map_err(|_| too_large())?;
            room = room.checked_sub(report.get().len()).ok_or_else(too_large)?;
            Ok(report)
        });
        Ok((reports.collect::<Handled<Vec<_>>>()?, None))
    })
}
