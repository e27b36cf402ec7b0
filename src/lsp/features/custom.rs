//! The requests that languages add to the protocol.

use crate::lang::Feature;
use crate::lsp::dispatch::Call;
use crate::lsp::snapshot::Handled;
use crate::lsp::workers::Lane;
use crate::rpc::ResponseError;

/// Answers a method that the protocol lacks, if a language has it.
pub fn request(call: Call<'_>, method: &str) -> Handled<()> {
    let state = &call.state;
    let owner = state.languages.all().iter().find_map(|language| {
        language.features().iter().find_map(|feature| match *feature {
            Feature::Request(own) if own == method => Some((language.clone(), own)),
            _ => None,
        })
    });
    let Some((language, method)) = owner else {
        return Err(ResponseError::new(
            ResponseError::METHOD_NOT_FOUND,
            "There is no such method.",
        ));
    };
    let open = state.store.iter().map(|held| &held.doc);
    let open: Vec<_> =
        open.filter(|doc| language.claims(&doc.uri, &doc.language_id)).cloned().collect();
    call.on_worker(Lane::Short, move |params, cx| {
        Ok((language.request(method, &params.value().unwrap_or_default(), &open, cx)?, None))
    })
}
