//! A message of the client's, and the HTTP headers that mirror parts of it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use serde_json::value::RawValue;
use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use super::tool_headers::ToolHeaders;
use crate::guard::handshake::INITIALIZE;
use crate::guard::inspect;
use crate::rpc::{Envelope, Id};

pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub const TOOLS_LIST: &str = "tools/list";
pub const TOOLS_CALL: &str = "tools/call";

pub struct ClientMessage {
    pub body: Vec<u8>,
    pub method: Option<String>,
    /// The id that awaits an answer, or those of a batch.
    pub ids: Vec<Id>,
    /// The protocol version that it carries itself, as messages do since 2026-07-28.
    pub version: Option<String>,
}

impl ClientMessage {
    pub fn new(body: Vec<u8>) -> Self {
        let envelopes = inspect::envelopes(&body);
        let ids = envelopes.iter().filter_map(Envelope::request_id);
        let ids = ids.map(|id| id.canonical().into_owned()).collect();
        let method = <[_; 1]>::try_from(envelopes).ok().and_then(|[envelope]| envelope.method);
        let path = ["params", "_meta", "io.modelcontextprotocol/protocolVersion"];
        let version = inspect::get(&body, &path);
        ClientMessage { version: version.and_then(text), method, ids, body }
    }

    /// A message of the bridge's own.
    pub fn own(id: Option<&str>, method: &str, params: Option<impl serde::Serialize>) -> Self {
        let id = id.map(|id| Id::String(id.into()));
        let call = crate::rpc::Outgoing::call(id.as_ref(), method, params, usize::MAX);
        ClientMessage::new(call.map(|call| call.to_vec()).unwrap_or_default())
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// Whether it is a request in the protocol's versions that have sessions, and does not start one.
    pub fn needs_session(&self) -> bool {
        self.version.is_none() && !self.ids.is_empty() && !self.is(INITIALIZE)
    }

    pub fn is_batch(&self) -> bool {
        self.body.trim_ascii_start().starts_with(b"[")
    }

    pub fn headers(&self, tools: &ToolHeaders) -> HeaderMap {
        let key = match self.method.as_deref().unwrap_or_default() {
            // Older servers have no use for a name, and a long URI could be too much for them.
            _ if self.version.is_none() => None,
            TOOLS_CALL | "prompts/get" => Some("name"),
            "resources/read" => Some("uri"),
            method => method.starts_with("tasks/").then_some("taskId"),
        };
        let name = key.and_then(|key| text(inspect::get(&self.body, &["params", key])?));
        let tool = name.as_deref().filter(|_| self.is(TOOLS_CALL));
        let mirrored = tool.map(|tool| tools.mirrored(tool)).unwrap_or_default();
        let arguments = mirrored.iter().map(|(header, path)| {
            let path = ["params", "arguments"].into_iter().chain(path.iter().map(String::as_str));
            (header.clone(), inspect::get(&self.body, &Vec::from_iter(path)).and_then(text))
        });
        let standard = [
            (VERSION, self.version.clone()),
            (HeaderName::from_static("mcp-method"), self.method.clone()),
            (HeaderName::from_static("mcp-name"), name),
        ];
        let all = standard.into_iter().chain(arguments);
        all.filter_map(|(header, value)| Some((header, encode(&value?)?))).collect()
    }
}

/// A string, a number or a boolean as text.
fn text(value: &RawValue) -> Option<String> {
    match value.get().as_bytes().first()? {
        b'"' => serde_json::from_str(value.get()).ok(),
        b'n' | b'[' | b'{' => None,
        // An integer may be written as `4.0` or `4e2`.
        _ if value.get().contains(['.', 'e', 'E']) && value.get().parse::<bool>().is_err() => {
            value.get().parse::<f64>().ok().map(|number| number.to_string())
        }
        _ => Some(value.get().into()),
    }
}

/// A header value. Text that a header cannot hold is written as `=?base64?...?=`.
fn encode(text: &str) -> Option<HeaderValue> {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text.trim_ascii() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    let value =
        if is_plain { text.into() } else { format!("=?base64?{}?=", STANDARD.encode(text)) };
    HeaderValue::try_from(value).ok()
}
