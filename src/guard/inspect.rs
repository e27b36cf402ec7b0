//! Looking into a message without decoding all of it, and telling a message from other output.

use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::rpc::raw::{self, RawMessage};
use crate::rpc::{Envelope, Gate, Protocol, Refusal};

/// A longer line is checked only by its envelope and braces. Stray output is seldom so long, and
/// parsing every large reply would halve the speed.
const PARSED_BYTES: usize = 256 * 1024;

/// How many `{` in a line are tried as the start of a message. Each try may read the whole line.
const MAX_STARTS: usize = 8;

pub fn decode(body: &[u8]) -> Result<RawMessage<'_>, Refusal> {
    let text = simdutf8::basic::from_utf8(body).map_err(|_| Refusal::NotUtf8)?;
    raw::decode(text)
}

/// Checks that a line is meant as a message. The details are for its receiver to judge.
pub fn check(body: &[u8], envelope: &Envelope) -> Result<(), Refusal> {
    let is_named = envelope.has_jsonrpc && (envelope.has_method || envelope.has_result_or_error);
    let is_object = !envelope.is_truncated && matches!(body.trim_ascii(), [b'{', .., b'}']);
    if body.len() > PARSED_BYTES && is_named && is_object {
        return Ok(());
    }
    decode(body).map(drop)
}

/// What follows the byte order mark, if a line starts with one.
pub fn strip_bom(line: &[u8]) -> Option<&[u8]> {
    let mark = "\u{FEFF}".as_bytes();
    line.strip_prefix(mark).filter(|rest| !rest.starts_with(mark))
}

/// Splits a line into output that lacked its line ending, and the message that was written after it.
///
/// A message after a space, `:` or `=` is more likely quoted by a log line, so it is not split off.
pub fn split_after_stray_output(line: &[u8]) -> Option<[&[u8]; 2]> {
    let starts = memchr::memchr_iter(b'{', line).take(MAX_STARTS).filter(|&at| at > 0);
    let (stray, message) =
        starts.map(|at| line.split_at(at)).find(|(_, rest)| decode(rest).is_ok())?;
    let is_quoted = matches!(stray, [.., b' ' | b'\t' | b':' | b'=']);
    let ends_in_dots =
        ["...", "…"].iter().any(|dots| stray.trim_ascii().ends_with(dots.as_bytes()));
    (!is_quoted || ends_in_dots).then_some([stray, message])
}

/// Checks that a message is all that JSON-RPC 2.0 and `protocol` ask of a request, a notification or
/// a response.
pub fn validate(protocol: Protocol, body: &[u8]) -> Result<(), Refusal> {
    let is_mcp = protocol == Protocol::Mcp;
    let starts = |raw: &RawValue, with: &str| raw.get().starts_with(|c| with.contains(c));
    let is_integer = |raw: &RawValue| raw.get().parse::<f64>().is_ok_and(|it| it.fract() == 0.0);
    let is_id = |id| starts(id, "\"") || is_integer(id);
    let is_error = |error: &RawValue| {
        let member = |key| get::<&RawValue>(error.get().as_bytes(), &[key]);
        member("code").is_some_and(is_integer)
            && member("message").is_some_and(|it| starts(it, "\""))
    };
    let RawMessage { id, method, params, result, error, .. } = decode(body)?;
    let is_valid = match (method, result, error) {
        (Some(method), None, None) => {
            let is_params = |params| starts(params, if is_mcp { "{" } else { "{[" });
            starts(method, "\"") && id.is_none_or(is_id) && params.is_none_or(is_params)
        }
        (None, Some(result), None) => id.is_some_and(is_id) && (!is_mcp || starts(result, "{")),
        // Only MCP lets an error leave out an id that could not be read.
        (None, None, Some(error)) => {
            is_error(error) && id.map_or(is_mcp, |id| is_id(id) || id.get() == "null")
        }
        _ => false,
    };
    if is_valid { Ok(()) } else { Err(Refusal::NotRpc) }
}

/// The value that the keys of `path` lead to, if it is there and is a `T`. Nothing else is decoded.
pub fn get<'a, T: Deserialize<'a>>(json: &'a [u8], path: &[&str]) -> Option<T> {
    struct Member<'k>(&'k str);
    impl<'de> Visitor<'de> for Member<'_> {
        type Value = Option<&'de RawValue>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
            let mut found = None;
            while let Some((key, value)) = object.next_entry::<String, _>()? {
                found = if key == self.0 { Some(value) } else { found };
            }
            Ok(found)
        }
    }
    let Some((key, rest)) = path.split_first() else { return serde_json::from_slice(json).ok() };
    let value = serde_json::Deserializer::from_slice(json).deserialize_map(Member(key)).ok()??;
    get(value.get().as_bytes(), rest)
}

/// The items of a list, if all pass a test. The first that fails ends it, so garbage takes no memory.
pub fn items(list: &[u8], is_valid: fn(&[u8]) -> bool) -> Option<Vec<&[u8]>> {
    struct Items(fn(&[u8]) -> bool);
    impl<'de> Visitor<'de> for Items {
        type Value = Vec<&'de [u8]>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let mut items = Vec::new();
            while let Some(item) = list.next_element::<&RawValue>()? {
                let item = Some(item.get().as_bytes()).filter(|item| self.0(item));
                items.push(item.ok_or_else(|| serde::de::Error::custom("an invalid item"))?);
            }
            Ok(items)
        }
    }
    let mut json = serde_json::Deserializer::from_slice(list);
    json.deserialize_seq(Items(is_valid)).ok().filter(|_| json.end().is_ok())
}

/// The messages of a batch, which MCP allowed in 2025-03-26, if that is what the line is.
pub fn batch(body: &[u8]) -> Option<Vec<&[u8]>> {
    let list = Some(body).filter(|body| body.trim_ascii_start().starts_with(b"["))?;
    items(list, |item| decode(item).is_ok()).filter(|items| !items.is_empty())
}

/// The envelope of a message, or of each one in a batch.
pub fn envelopes(body: &[u8]) -> Vec<Envelope> {
    messages(body).into_iter().map(|body| Gate::unlimited().scan(body).0).collect()
}

/// The messages of a batch, or else the one message.
pub fn messages(body: &[u8]) -> Vec<&[u8]> {
    batch(body).unwrap_or_else(|| vec![body])
}

/// The notification that cancels a request, and its parameter that holds the request's id.
pub fn cancellation(protocol: Protocol) -> (&'static str, &'static str) {
    match protocol {
        Protocol::Lsp => ("$/cancelRequest", "id"),
        Protocol::Mcp => (CANCELLED, "requestId"),
    }
}

/// MCP's notification that a request is cancelled, and the path to that request's id.
pub const CANCELLED: &str = "notifications/cancelled";
pub const CANCELLED_ID: &[&str] = &["params", "requestId"];

#[cfg(test)]
mod tests {
    use super::*;

    fn check_in(protocol: Protocol, members: &str) -> Result<(), Refusal> {
        validate(protocol, format!(r#"{{"jsonrpc":"2.0",{members}}}"#).as_bytes())
    }

    #[test]
    fn each_protocol_adds_its_own_rules() {
        for (members, in_lsp, in_mcp) in [
            (r#""id":1,"result":3"#, true, false),
            (r#""id":1,"result":null"#, true, false),
            (r#""id":1,"result":[]"#, true, false),
            (r#""method":"m","params":[1]"#, true, false),
            (r#""id":1.5,"result":{}"#, false, false),
            (r#""id":1.5,"method":"m""#, false, false),
            (r#""id":1.5,"error":{"code":1,"message":""}"#, false, false),
            (r#""id":2.0,"error":{"code":-1e2,"message":""}"#, true, true),
            (r#""error":{"code":1,"message":""}"#, false, true),
        ] {
            let is_valid = |protocol| check_in(protocol, members).is_ok();
            assert_eq!([Protocol::Lsp, Protocol::Mcp].map(is_valid), [in_lsp, in_mcp], "{members}");
        }
    }

    #[test]
    fn strict_messages_are_what_the_specification_says() {
        let check = |members: &str| check_in(Protocol::Lsp, members);
        for valid in [
            r#""method":"m""#,
            r#""id":"a","method":"m","params":[]"#,
            r#""id":-1,"result":null,"extra":1"#,
            r#""id":null,"error":{"code":1,"message":"\ud800"}"#,
        ] {
            assert_eq!(check(valid), Ok(()), "{valid}");
        }
        for invalid in [
            r#""id":1"#,
            r#""method":1"#,
            r#""id":null,"method":"m""#,
            r#""method":"m","params":3"#,
            r#""result":1"#,
            r#""id":{},"result":1"#,
            r#""id":1,"id":2,"result":1"#,
            r#""id":1,"result":1,"error":null"#,
            r#""id":1,"error":[1,"m"]"#,
            r#""id":1,"error":{"code":1.5,"message":"m"}"#,
        ] {
            assert_eq!(check(invalid), Err(Refusal::NotRpc), "{invalid}");
        }
    }
}
