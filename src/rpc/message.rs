//! An incoming message, and its parameters until a handler asks for them by type.

use std::fmt;

use serde::Deserialize;

use super::error::Refusal;
use super::gate::Envelope;
use super::id::Id;
use super::raw::{self, RawMessage};
use crate::text::{Fragment, Span};

/// One frame's content.
#[derive(Debug)]
pub struct Message {
    /// The length of its body on the wire.
    pub size: u64,
    /// Its id, method and document, which are known even if it was refused.
    pub envelope: Envelope,
    /// The rest of it, or why that was dropped.
    pub body: Result<Body, Refusal>,
    /// If it was skipped for its size and starts with a document's text, the length of that text.
    pub skipped_text_bytes: Option<usize>,
}

/// What kind of message it is. The method is in its [`Envelope`].
#[derive(Debug)]
pub enum Body {
    /// It needs an answer.
    Request(Id, Params),
    /// It needs none.
    Notification(Params),
    /// It answers a request of ours, with a result unless that failed.
    Response(Option<Params>),
}

/// A message's parameters or result, not yet decoded.
pub struct Params {
    json: String,
    span: Span,
    texts: Vec<Result<Fragment, usize>>,
}

/// A placeholder for a document's text in decoded parameters. [`Params::take_text`] gives the text.
#[derive(Debug, Deserialize)]
pub struct TextSlot(String);

impl Params {
    /// The JSON as written, apart from documents' text. Absent parameters are `null`.
    pub fn json(&self) -> &str {
        if self.span.is_empty() { "null" } else { &self.json[self.span.clone()] }
    }

    /// Decodes parameters that are given by name.
    ///
    /// # Errors
    /// When they are not a `T`. The decoder's own message quotes the input, so it is dropped.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Refusal> {
        raw::decode(self.json()).map_err(|_| Refusal::WrongParams)
    }

    /// Decodes parameters of any shape.
    ///
    /// # Errors
    /// When they nest too deeply for the decoder, or hold a number that it cannot.
    pub fn value(&self) -> Result<serde_json::Value, Refusal> {
        serde_json::from_str(self.json()).map_err(|_| Refusal::WrongParams)
    }

    /// Takes a document's text out, or its length if that was over the document limit.
    ///
    /// # Errors
    /// When `slot` was decoded from a place where no document's text stands.
    pub fn take_text(&mut self, slot: TextSlot) -> Result<Result<Fragment, usize>, Refusal> {
        let text = slot.0.parse().ok().and_then(|index: usize| self.texts.get_mut(index));
        text.map(|text| std::mem::replace(text, Ok(Fragment::default())))
            .ok_or(Refusal::WrongParams)
    }
}

/// Shows the length alone, so that a message's content cannot reach a log.
impl fmt::Debug for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Params({} bytes)", self.span.len())
    }
}

impl Body {
    pub(super) fn parse(
        envelope: &Envelope,
        json: Vec<u8>,
        texts: Vec<Result<Fragment, usize>>,
    ) -> Result<Body, Refusal> {
        let json = raw::to_valid_unicode(json);
        let RawMessage { method, params, result, error, .. } = raw::decode(&json)?;
        let [method, params, result, error] =
            [method, params, result, error].map(|it| it.filter(|raw| raw.get() != "null"));
        let span = params.or(result).map_or(0..0, |it| raw::span_of(it, json.as_bytes()));
        let (has_method, succeeded) = (method.is_some(), error.is_none());
        let params = Params { json, span, texts };
        match (&envelope.method, &envelope.id) {
            (Some(_), Some(id)) => Ok(Body::Request(id.clone(), params)),
            (Some(_), None) if !envelope.has_id => Ok(Body::Notification(params)),
            _ if envelope.has_result_or_error && !has_method => {
                Ok(Body::Response(succeeded.then_some(params)))
            }
            _ => Err(Refusal::NotRpc),
        }
    }
}
