//! Decoding the text of a message that is there whole.
//!
//! serde's own errors quote the input, which must never reach a log, so none is passed on.

use std::ops::Range;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::error::Refusal;

/// Decodes a message. The error tells text that is not JSON from JSON that is not a `T`.
pub fn decode<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Refusal> {
    // A derived struct would take an array for its fields in order.
    let object = Some(text).filter(|text| text.trim_ascii_start().starts_with('{'));
    object.and_then(|text| serde_json::from_str(text).ok()).ok_or_else(|| {
        let is_json = serde_json::from_str::<IgnoredAny>(text).is_ok();
        if is_json { Refusal::NotRpc } else { Refusal::NotJson }
    })
}

/// The members of a JSON-RPC 2.0 message, as they were written. One that is `null` is `Some`.
#[derive(Deserialize)]
pub struct RawMessage<'a> {
    #[serde(rename = "jsonrpc")]
    _version: Version,
    #[serde(borrow, default, deserialize_with = "present")]
    pub id: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "present")]
    pub method: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "present")]
    pub params: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "present")]
    pub result: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "present")]
    pub error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
enum Version {
    #[serde(rename = "2.0")]
    Two,
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// Where `value` lies in the text that it was decoded from.
pub fn span_of(value: &RawValue, text: &[u8]) -> Range<usize> {
    let start = value.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get().len()
}

/// JSON text that serde can decode: invalid bytes and lone surrogates become U+FFFD.
pub fn to_valid_unicode(mut json: Vec<u8>) -> String {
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
