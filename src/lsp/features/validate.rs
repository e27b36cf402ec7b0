//! Diagnostics that are asked for by a language's own method.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::to_raw_value;

use super::diagnostics::{Diagnostic, collect, compute};
use crate::lang::Document;
use crate::limits::Size;
use crate::lsp::request::{HandlerResult, IncomingRequest, Snapshot};
use crate::lsp::state::workers::Priority;
use crate::rpc::{Refusal, ResponseError};
use crate::text::Uri;

/// The diagnostics of one document. Its URI may be sent bare or in an array.
pub fn one(IncomingRequest { state, id, params, .. }: IncomingRequest<'_>) -> HandlerResult<()> {
    let params = params.value()?;
    let uri = params.as_str().or(params[0].as_str()).ok_or(Refusal::WrongParams)?;
    match Snapshot::current(state, &Uri::new(uri)) {
        Some(snapshot) => snapshot.answer(state, id, compute),
        None => state.outbox.result(&id, [(); 0]),
    }
    Ok(())
}

/// The diagnostics of a text that is not an open document.
pub fn content(request: IncomingRequest<'_>) -> HandlerResult<()> {
    #[derive(Deserialize)]
    struct Content {
        content: String,
    }
    let Content { content } = request.params.parse()?;
    request.state.store.budget().check_size(content.len()).map_err(|over| {
        ResponseError::new(lsp_types::error_codes::REQUEST_FAILED, format!("The content {over}."))
    })?;
    let doc = Document::new(Uri::new("plimsoll:content"), "", content.as_str().into());
    let snapshot = Snapshot::new(request.state, doc, None);
    let report = |snapshot: &Snapshot, params: Value| {
        let Snapshot { language, doc, cx, .. } = snapshot;
        collect(snapshot, |out| language.content_diagnostics(doc, &params, cx, out))
    };
    request.spawn(snapshot, report, [(); 0])
}

/// The diagnostics of every open document.
pub fn all(request: IncomingRequest<'_>) -> HandlerResult<()> {
    #[derive(Serialize)]
    struct DocumentReport {
        uri: Uri,
        diagnostics: Vec<Diagnostic>,
    }
    let state = &request.state;
    let stored = state.store.iter().filter_map(|stored| Snapshot::current(state, &stored.doc.uri));
    let mut snapshots = Vec::from_iter(stored);
    snapshots.sort_by(|a, b| a.doc.uri.cmp(&b.doc.uri));
    request.on_worker(Priority::LargeDocument, move |_, cx| {
        let too_large = || ResponseError::reply_too_large(Size::of(cx.limits.max_reply_bytes));
        let mut room = cx.limits.max_reply_bytes;
        let reports = snapshots.iter_mut().map(|snapshot| {
            snapshot.cx = cx.clone();
            let report =
                DocumentReport { diagnostics: compute(snapshot)?, uri: snapshot.doc.uri.clone() };
            let report = to_raw_value(&report).map_err(|_| too_large())?;
            room = room.checked_sub(report.get().len()).ok_or_else(too_large)?;
            Ok(report)
        });
        Ok((reports.collect::<HandlerResult<Vec<_>>>()?, None))
    })
}
