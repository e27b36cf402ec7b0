//! An incoming message, and its parameters until a handler asks for them by type.

use std::borrow::Cow;
use std::fmt;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Envelope, Refusal};
use crate::text::{Fragment, Span};

/// The id of a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Id {
    /// A number.
    Number(serde_json::Number),
    /// A string.
    String(String),
}

impl Id {
    /// The same id with a whole number as an integer, since most languages write `1.0` back as `1`.
    pub fn canonical(&self) -> Cow<'_, Id> {
        let Id::Number(number) = self else { return Cow::Borrowed(self) };
        // From 2^53 on, a double may not be the number that was written.
        let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < (1_u64 << 53) as f64;
        match number.as_f64().filter(|float| number.is_f64() && is_whole(float)) {
            Some(whole) => Cow::Owned(Id::Number((whole as i64).into())),
            None => Cow::Borrowed(self),
        }
    }
}

impl From<u64> for Id {
    fn from(number: u64) -> Self {
        Id::Number(number.into())
    }
}

/// The only value that a message's `jsonrpc` member may have.
#[derive(Deserialize)]
pub enum Version {
    #[serde(rename = "2.0")]
    Two,
}

/// One frame's content.
#[derive(Debug)]
pub struct Message {
    /// The length of its body on the wire.
    pub size: u64,
    /// What it says about itself. This is there even when it was refused.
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

/// Stands for a document's text in decoded parameters. [`Params::take_text`] gives the text.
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
        // A derived struct would take an array for its fields in order.
        let json = Some(self.json()).filter(|json| json.starts_with('{'));
        json.and_then(|json| serde_json::from_str(json).ok()).ok_or(Refusal::WrongParams)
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
        #[derive(Deserialize)]
        #[allow(dead_code, reason = "naming `id` and `method` refuses a message that repeats one")]
        struct Members<'a> {
            jsonrpc: Version,
            id: Option<IgnoredAny>,
            method: Option<IgnoredAny>,
            #[serde(borrow)]
            params: Option<&'a RawValue>,
            #[serde(borrow)]
            result: Option<&'a RawValue>,
            error: Option<IgnoredAny>,
        }

        let json = scrub(json);
        let members: Members<'_> =
            serde_json::from_str(&json).map_err(|_| Refusal::of_undecodable(json.as_bytes()))?;
        let span = members.params.or(members.result).map_or(0..0, |raw| {
            let start = raw.get().as_ptr().addr() - json.as_ptr().addr();
            start..start + raw.get().len()
        });
        let (has_method, succeeded) = (members.method.is_some(), members.error.is_none());
        let params = Params { json, span, texts };
        match (&envelope.method, &envelope.id) {
            (Some(_), Some(id)) => Ok(Body::Request(id.clone(), params)),
            (Some(_), None) if !envelope.has_id => Ok(Body::Notification(params)),
            _ if envelope.has_outcome && !has_method => {
                Ok(Body::Response(succeeded.then_some(params)))
            }
            _ => Err(Refusal::NotRpc),
        }
    }
}

/// JSON text that serde can decode: invalid bytes and lone surrogates become U+FFFD.
pub(crate) fn scrub(mut json: Vec<u8>) -> String {
    let is_half = |bytes: &[u8], thirds: &[u8]| matches!(bytes, [b'\\', b'u', b'd' | b'D', third, _, _, ..] if thirds.contains(third));
    let (high, low) = (b"89abAB", b"cdefCDEF");
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        let escape = &mut json[at + found..];
        at += found + 2;
        if is_half(escape, high) && is_half(&escape[6..], low) {
            at += 10;
        } else if (is_half(escape, high) || is_half(escape, low))
            && escape[4..6].iter().all(u8::is_ascii_hexdigit)
        {
            escape[2..6].copy_from_slice(b"fffd");
        }
    }
    String::from_utf8(json).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into())
}
