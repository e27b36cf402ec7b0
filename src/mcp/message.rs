//! Converting between our own JSON-RPC types and the SDK's: ids, errors and decoded messages.

use std::borrow::Cow;

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, RequestId};
use serde_json::{Map, Value, json};

use crate::rpc::{Envelope, Id, Protocol, Refusal, ResponseError, raw};
use crate::text::clip;

/// The longest error of the SDK's that is passed on. Some quote a method, a version or a header.
pub const QUOTED_CHARS: usize = 200;

/// An error of our own, with its stable code.
pub fn typed_error(code: &str, message: impl Into<String>) -> ErrorData {
    ErrorData::invalid_request(message.into(), Some(json!({ "code": code })))
}

pub fn error_data(refusal: Refusal) -> ErrorData {
    let ResponseError { code, message, data } = ResponseError::refusing(refusal, Protocol::Mcp);
    ErrorData::new(ErrorCode(code as i32), message, data)
}

/// A message's id, if it is one that MCP allows.
pub fn request_id(envelope: &Envelope) -> Option<RequestId> {
    match &*envelope.id.as_ref()?.canonical() {
        Id::Number(number) => number.as_i64().map(RequestId::Number),
        Id::String(text) => Some(RequestId::String(text.as_str().into())),
    }
}

/// Refuses a request that the SDK would take for a notification or a response, and so never answer.
pub fn check_envelope(envelope: &Envelope) -> Result<(), Refusal> {
    let is_valid = match envelope.has_result_or_error {
        true => !envelope.has_method,
        false => !envelope.has_id || request_id(envelope).is_some(),
    };
    if is_valid { Ok(()) } else { Err(Refusal::NotRpc) }
}

/// Rewrites what JSON allows and the SDK's decoder does not: lone surrogates, and an id such as `2.0`.
pub fn normalize(text: Vec<u8>, envelope: &Envelope) -> String {
    let text = raw::to_valid_unicode(text);
    let Some(Cow::Owned(id)) = envelope.id.as_ref().map(Id::canonical) else { return text };
    let Ok(mut message) = serde_json::from_str::<Map<String, Value>>(&text) else { return text };
    message.insert("id".into(), json!(id));
    Value::Object(message).to_string()
}

pub fn decode(text: &str) -> Result<ClientJsonRpcMessage, Refusal> {
    raw::decode(text).map_err(|refusal| match refusal {
        // It is JSON, with a number or a depth that serde cannot hold.
        Refusal::NotRpc if serde_json::from_str::<Value>(text).is_err() => Refusal::WrongParams,
        refusal => refusal,
    })
}

/// Truncates the parts of an SDK error that quote the request.
pub fn shorten(error: &mut ErrorData) {
    error.message = clip(&error.message, QUOTED_CHARS).into();
    if let Some(Value::String(version)) = error.data.as_mut().and_then(|it| it.get_mut("requested"))
    {
        *version = clip(version, QUOTED_CHARS);
    }
}
