//! Telling a JSON-RPC message from other output.

use std::fmt;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::rpc::{Envelope, Gate, Protocol, Refusal, Version};

/// Stray output is short. A longer line is judged by its outline, as parsing it would halve the speed.
const PARSED_BYTES: usize = 256 * 1024;

/// The braces in a line at which a message is looked for. Each try may read the whole line.
const MAX_STARTS: usize = 8;

/// A member that is there, even as `null`.
type Member<'a> = Option<&'a RawValue>;

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Member<'de>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

#[derive(Deserialize)]
struct Members<'a> {
    #[allow(dead_code, reason = "decoding it is the check")]
    jsonrpc: Version,
    #[serde(borrow, default, deserialize_with = "present")]
    id: Member<'a>,
    #[serde(borrow, default, deserialize_with = "present")]
    method: Member<'a>,
    #[serde(borrow, default, deserialize_with = "present")]
    params: Member<'a>,
    #[serde(borrow, default, deserialize_with = "present")]
    result: Member<'a>,
    #[serde(borrow, default, deserialize_with = "present")]
    error: Member<'a>,
}

fn members(body: &[u8]) -> Result<Members<'_>, Refusal> {
    let text = simdutf8::basic::from_utf8(body).map_err(|_| Refusal::NotUtf8)?;
    // A derived struct would take an array for its fields in order.
    let object = Some(text).filter(|text| text.trim_ascii_start().starts_with('{'));
    let members = object.and_then(|text| serde_json::from_str(text).ok());
    members.ok_or_else(|| Refusal::of_undecodable(body))
}

/// Checks that a line is meant as a message. The details are for its receiver to judge.
pub fn check(body: &[u8], envelope: &Envelope) -> Result<(), Refusal> {
    let is_named = envelope.has_jsonrpc && (envelope.is_call || envelope.has_outcome);
    let is_object = !envelope.is_cut && matches!(body.trim_ascii(), [b'{', .., b'}']);
    if body.len() > PARSED_BYTES && is_named && is_object {
        return Ok(());
    }
    members(body).map(drop)
}

/// What follows the byte order mark, if a line starts with one.
pub fn after_mark(line: &[u8]) -> Option<&[u8]> {
    let mark = "\u{FEFF}".as_bytes();
    line.strip_prefix(mark).filter(|rest| !rest.starts_with(mark))
}

/// Splits a line into output that lacked its line ending, and the message that was written after it.
///
/// A log sets off a message that it quotes, and that may be anyone's, so it is not taken for an answer.
pub fn after_junk(line: &[u8]) -> Option<[&[u8]; 2]> {
    let starts = memchr::memchr_iter(b'{', line).take(MAX_STARTS).filter(|&at| at > 0);
    let (junk, message) =
        starts.map(|at| line.split_at(at)).find(|(_, rest)| members(rest).is_ok())?;
    let is_set_off = matches!(junk, [.., b' ' | b'\t' | b':' | b'=']);
    let trails_off = ["...", "…"].iter().any(|dots| junk.trim_ascii().ends_with(dots.as_bytes()));
    (!is_set_off || trails_off).then_some([junk, message])
}

/// Checks that a message is all that JSON-RPC 2.0 and `protocol` ask of a request, a notification or
/// a response.
pub fn check_strictly(protocol: Protocol, body: &[u8]) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Failure<'a> {
        #[serde(borrow)]
        code: &'a RawValue,
        message: &'a RawValue,
    }
    let is_mcp = protocol == Protocol::Mcp;
    let starts = |raw: &RawValue, with: &str| raw.get().starts_with(|c| with.contains(c));
    let is_integer = |raw: &RawValue| raw.get().parse::<f64>().is_ok_and(|it| it.fract() == 0.0);
    let is_id = |id| starts(id, "\"") || is_integer(id);
    let is_failure = |error: &RawValue| {
        let failure = serde_json::from_str::<Failure<'_>>(error.get());
        starts(error, "{")
            && failure.is_ok_and(|it| is_integer(it.code) && starts(it.message, "\""))
    };
    let Members { id, method, params, result, error, .. } = members(body)?;
    let is_valid = match (method, result, error) {
        (Some(method), None, None) => {
            let is_params = |params| starts(params, if is_mcp { "{" } else { "{[" });
            starts(method, "\"") && id.is_none_or(is_id) && params.is_none_or(is_params)
        }
        (None, Some(result), None) => id.is_some_and(is_id) && (!is_mcp || starts(result, "{")),
        // Only MCP lets an error leave out an id that could not be read.
        (None, None, Some(error)) => {
            is_failure(error) && id.map_or(is_mcp, |id| is_id(id) || id.get() == "null")
        }
        _ => false,
    };
    if is_valid { Ok(()) } else { Err(Refusal::NotRpc) }
}

/// A message's parameters, if they are a `T`.
pub fn params<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Option<T> {
    #[derive(Deserialize)]
    struct Call<T> {
        params: T,
    }
    serde_json::from_slice::<Call<T>>(body).ok().map(|call| call.params)
}

/// A response's result, if it is a `T`.
pub fn result<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Option<T> {
    #[derive(Deserialize)]
    struct Response<T> {
        result: T,
    }
    serde_json::from_slice::<Response<T>>(body).ok().map(|response| response.result)
}

/// The items of a list, if all pass a test. The first that fails ends it, so junk takes no memory.
pub fn items(list: &[u8], is_sound: fn(&[u8]) -> bool) -> Option<Vec<&[u8]>> {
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
                items.push(item.ok_or_else(|| serde::de::Error::custom("an unsound item"))?);
            }
            Ok(items)
        }
    }
    let mut json = serde_json::Deserializer::from_slice(list);
    json.deserialize_seq(Items(is_sound)).ok().filter(|_| json.end().is_ok())
}

/// The messages of a batch, which MCP allowed in 2025-03-26, if that is what the line is.
pub fn batch(body: &[u8]) -> Option<Vec<&[u8]>> {
    let list = Some(body).filter(|body| body.trim_ascii_start().starts_with(b"["))?;
    items(list, |item| members(item).is_ok()).filter(|items| !items.is_empty())
}

/// The envelope of a message, or of each one in a batch.
pub fn envelopes(body: &[u8]) -> Vec<Envelope> {
    let envelope = |body: &[u8]| {
        let mut gate = Gate::unlimited();
        gate.feed(body);
        gate.finish().0
    };
    batch(body).unwrap_or_else(|| vec![body]).into_iter().map(envelope).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_in(protocol: Protocol, members: &str) -> Result<(), Refusal> {
        check_strictly(protocol, format!(r#"{{"jsonrpc":"2.0",{members}}}"#).as_bytes())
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
