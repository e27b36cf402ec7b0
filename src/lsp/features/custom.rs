//! The requests that languages add to the protocol.

use super::{actions, validate};
use crate::lang::{Feature, Operation};
use crate::lsp::request::{HandlerResult, IncomingRequest};
use crate::lsp::state::workers::Priority;
use crate::rpc::ResponseError;
use crate::text::Uri;

/// Answers a method that is not part of the protocol, if a language handles it.
pub fn request(request: IncomingRequest<'_>, method: &str) -> HandlerResult<()> {
    let state = &request.state;
    let owners = state.languages.all().iter().filter_map(|language| {
        language.features().iter().find_map(|feature| match *feature {
            Feature::Request(own) if own == method => Some((language.clone(), own, None)),
            Feature::Method(own, operation) if own == method => {
                Some((language.clone(), own, Some(operation)))
            }
            _ => None,
        })
    });
    // Of several languages with this method, the one whose document is named answers.
    let is_shared = owners.clone().nth(1).is_some();
    let params = is_shared.then(|| request.params.value().ok()).flatten().unwrap_or_default();
    let named =
        [&params, &params[0], &params["uri"]].into_iter().find_map(|it| it.as_str()).map(Uri::new);
    let named =
        state.store.iter().map(|stored| &stored.doc).find(|doc| Some(&doc.uri) == named.as_ref());
    let owner = owners.min_by_key(|(language, ..)| {
        !named.is_some_and(|doc| language.claims(&doc.uri, &doc.language_id))
    });
    let unknown =
        || ResponseError::new(ResponseError::METHOD_NOT_FOUND, "There is no such method.");
    let (language, method, operation) = owner.ok_or_else(unknown)?;
    match operation {
        Some(Operation::Diagnostics) => return validate::one(request),
        Some(Operation::AllDiagnostics) => return validate::all(request),
        Some(Operation::ContentDiagnostics) => return validate::content(request),
        Some(Operation::Action(kind)) => return actions::answer_custom_method(request, kind),
        None => {}
    }
    let open = state.store.iter().map(|stored| &stored.doc);
    let open: Vec<_> =
        open.filter(|doc| language.claims(&doc.uri, &doc.language_id)).cloned().collect();
    request.on_worker(Priority::SmallDocument, move |params, cx| {
        Ok((language.request(method, &params.value().unwrap_or_default(), &open, cx)?, None))
    })
}
