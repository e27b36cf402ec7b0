//! The requests that languages add to the protocol.

use crate::lang::Feature;
use crate::lsp::request::{HandlerResult, IncomingRequest};
use crate::lsp::state::workers::Priority;
use crate::rpc::ResponseError;

/// Answers a method that is not part of the protocol, if a language handles it.
pub fn request(request: IncomingRequest<'_>, method: &str) -> HandlerResult<()> {
    let state = &request.state;
    let owner = state.languages.all().iter().find_map(|language| {
        language.features().iter().find_map(|feature| match *feature {
            Feature::Request(own) if own == method => Some((language.clone(), own)),
            _ => None,
        })
    });
    let unknown =
        || ResponseError::new(ResponseError::METHOD_NOT_FOUND, "There is no such method.");
    let (language, method) = owner.ok_or_else(unknown)?;
    let open = state.store.iter().map(|stored| &stored.doc);
    let open: Vec<_> =
        open.filter(|doc| language.claims(&doc.uri, &doc.language_id)).cloned().collect();
    request.on_worker(Priority::SmallDocument, move |params, cx| {
        Ok((language.request(method, &params.value().unwrap_or_default(), &open, cx)?, None))
    })
}
