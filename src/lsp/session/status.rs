//! `plimsoll/status`: the open documents, the limits, and the count of each refusal.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::limits::{Limits, Unit};
use crate::lsp::state::State;
use crate::rpc::{Params, Refusal};
use crate::text::Uri;

pub fn status(state: &mut State, params: &Params) -> Result<Value, Refusal> {
    #[derive(Deserialize)]
    struct StatusParams {
        uri: Uri,
    }
    let limits = Limits::ALL.iter().map(|limit| {
        let mut words = limit.flag.split('-');
        let first = words.next().unwrap_or_default().to_owned();
        let name = words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..]);
        let value = (limit.get)(&state.limits);
        (name, if limit.unit == Unit::Time { json!(value as f64 / 1000.0) } else { json!(value) })
    });
    let mut status = json!({
        "openDocuments": state.store.budget().documents(),
        "retainedBytes": state.store.budget().bytes(),
        "limits": Value::Object(limits.collect()),
        "refusals": state.refusals,
    });
    if let Ok(StatusParams { uri }) = params.parse() {
        let is_analysed = state.store.get(&uri).is_some_and(|stored| !stored.is_stale);
        status["document"] = json!({ "analysed": is_analysed });
    }
    Ok(status)
}
