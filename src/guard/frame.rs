//! One message, with its bytes exactly as they came, or what is known of one that was skipped.

use crate::rpc::{BodyCollector, CollectedBody, Envelope, Gate, Protocol, Refusal};

/// A message with its framing: LSP's headers, or MCP's line ending.
#[derive(Clone, Debug)]
pub struct WireMessage {
    pub bytes: Vec<u8>,
    body: std::ops::Range<usize>,
}

impl WireMessage {
    /// Frames a body.
    pub fn new(protocol: Protocol, body: &[u8]) -> Self {
        let mut bytes = match protocol {
            Protocol::Lsp => format!("Content-Length: {}\r\n\r\n", body.len()).into_bytes(),
            Protocol::Mcp => Vec::with_capacity(body.len() + 1),
        };
        bytes.extend_from_slice(body);
        if protocol == Protocol::Mcp {
            join_lines(&mut bytes);
        }
        WireMessage::collected(protocol, bytes, body.len())
    }

    /// Takes `bytes` that hold LSP's headers and a body, or an MCP line without its LF.
    fn collected(protocol: Protocol, mut bytes: Vec<u8>, size: usize) -> Self {
        let start = if protocol == Protocol::Lsp { bytes.len() - size } else { 0 };
        bytes.extend((protocol == Protocol::Mcp).then_some(b'\n'));
        WireMessage { bytes, body: start..start + size }
    }

    pub fn body(&self) -> &[u8] {
        &self.bytes[self.body.clone()]
    }
}

/// Puts JSON on one line. That is safe, since a line break in JSON can only be white space.
pub fn join_lines(json: &mut [u8]) {
    let first = memchr::memchr2(b'\n', b'\r', json).unwrap_or(json.len());
    for byte in json[first..].iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')) {
        *byte = b' ';
    }
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub envelope: Envelope,
    pub wire: Result<WireMessage, Refusal>,
    /// The start of a line that was skipped, if it does not even begin as a message does.
    pub stray: Option<Vec<u8>>,
}

impl Frame {
    pub fn collected(protocol: Protocol, body: CollectedBody) -> Frame {
        let wire = body.text.map(|it| WireMessage::collected(protocol, it, body.size as usize));
        Frame { envelope: body.envelope, wire, stray: None }
    }

    /// The frame of a body that is there whole, held to `limit` and `gate` as any other is.
    pub fn new(protocol: Protocol, limit: usize, gate: Gate, body: &[u8]) -> Frame {
        let mut collector = BodyCollector::new(limit, gate);
        collector.push(body, body.len() as u64);
        let CollectedBody { envelope, text, .. } = collector.finish_with(body.len() as u64, Ok(()));
        Frame { envelope, wire: text.map(|text| WireMessage::new(protocol, &text)), stray: None }
    }
}
