//! Outgoing messages, serialised within the reply limit.

use std::io::{self, Write};

use serde::Serialize;

use super::id::Id;
use super::protocol::Protocol;
use super::response_error::ResponseError;
use crate::limits::Size;
#[cfg(feature = "guard")]
use crate::text::{Text, Uri};

/// How much of a long string is escaped at a time.
const ESCAPED_BYTES: usize = 16 * 1024;

/// The body of a message to send.
pub struct Outgoing {
    json: Vec<u8>,
    /// The content of strings, each with its place in `json`. It is escaped only as it is written,
    /// so that a document's new text is held once.
    texts: Vec<(usize, String)>,
    len: usize,
    limit: usize,
}

#[derive(Serialize)]
struct Fields<'a, P, R> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Option<&'a Id>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<P>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<R>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a ResponseError>,
}

impl<P, R> Default for Fields<'_, P, R> {
    fn default() -> Self {
        Fields { jsonrpc: "2.0", id: None, method: None, params: None, result: None, error: None }
    }
}

impl<'a> Fields<'a, (), ()> {
    /// An id that could not be read is `null` in LSP, and left out in MCP.
    fn failed(id: Option<&'a Id>, error: &'a ResponseError, protocol: Protocol) -> Self {
        let id = (id.is_some() || protocol == Protocol::Lsp).then_some(id);
        Fields { id, error: Some(error), ..Fields::default() }
    }
}

impl Outgoing {
    fn new(
        limit: usize,
        fill: impl FnOnce(&mut LimitedWriter) -> io::Result<()>,
    ) -> Result<Self, ResponseError> {
        let mut writer = LimitedWriter(Outgoing {
            json: Vec::with_capacity(256),
            texts: Vec::new(),
            len: 0,
            limit,
        });
        match fill(&mut writer) {
            Ok(()) => Ok(writer.0),
            Err(_) => Err(ResponseError::reply_too_large(Size::of(limit))),
        }
    }

    /// A successful response. It fails as soon as it grows past `limit`.
    pub fn result(id: &Id, result: impl Serialize, limit: usize) -> Result<Self, ResponseError> {
        let fields =
            Fields::<(), _> { id: Some(Some(id)), result: Some(result), ..Fields::default() };
        Outgoing::new(limit, |out| out.value(&fields))
    }

    /// The same, for a result that is a list of edits.
    pub fn edits(
        id: &Id,
        edits: Vec<lsp_types::TextEdit>,
        limit: usize,
    ) -> Result<Self, ResponseError> {
        Outgoing::new(limit, |out| {
            out.write_all(br#"{"jsonrpc":"2.0","id":"#)?;
            out.value(id)?;
            out.write_all(br#","result":["#)?;
            for (at, edit) in edits.into_iter().enumerate() {
                out.write_all(if at == 0 { br#"{"range":"# } else { br#",{"range":"# })?;
                out.value(&edit.range)?;
                out.write_all(br#","newText":""#)?;
                out.text(edit.new_text)?;
                out.write_all(br#""}"#)?;
            }
            out.write_all(b"]}")
        })
    }

    /// A request, or with no id a notification. Parameters of `None` are left out.
    pub fn call(
        id: Option<&Id>,
        method: &str,
        params: Option<impl Serialize>,
        limit: usize,
    ) -> Result<Self, ResponseError> {
        let (id, method) = (id.map(Some), Some(method));
        let fields = Fields::<_, ()> { id, method, params, ..Fields::default() };
        Outgoing::new(limit, |out| out.value(&fields))
    }

    /// A failed response. It is short, and has no limit, so that a refusal can always be explained.
    pub fn error(id: Option<&Id>, error: &ResponseError) -> Self {
        Outgoing::unlimited(&Fields::failed(id, error, Protocol::Lsp))
    }

    /// The same, in either protocol's way.
    #[cfg(feature = "guard")]
    pub fn error_in(protocol: Protocol, id: Option<&Id>, error: &ResponseError) -> Self {
        Outgoing::unlimited(&Fields::failed(id, error, protocol))
    }

    /// The one answer to an MCP batch whose requests have all failed, unless it had none.
    #[cfg(feature = "guard")]
    pub fn errors<'a>(
        ids: impl Iterator<Item = Option<&'a Id>>,
        error: &'a ResponseError,
    ) -> Option<Self> {
        let all = Vec::from_iter(ids.map(|id| Fields::failed(id, error, Protocol::Mcp)));
        (!all.is_empty()).then(|| Outgoing::unlimited(&all))
    }

    /// The notification that opens a document. Its text is escaped straight from the rope.
    #[cfg(feature = "guard")]
    pub fn did_open(uri: &Uri, language_id: &str, version: i64, text: &Text) -> Option<Self> {
        let message = Outgoing::new(usize::MAX, |out| {
            out.write_all(br#"{"jsonrpc":"2.0","method":"textDocument/didOpen","params":"#)?;
            write!(out, r#"{{"textDocument":{{"version":{version},"uri":"#)?;
            out.value(uri)?;
            out.write_all(br#","languageId":"#)?;
            out.value(&language_id)?;
            out.write_all(br#","text":""#)?;
            let mut escaped = Vec::new();
            text.chunks(0..text.len()).try_for_each(|it| write_escaped(it, &mut escaped, out))?;
            out.write_all(br#""}}}"#)
        });
        message.ok()
    }

    fn unlimited(errors: &impl Serialize) -> Self {
        Outgoing::new(usize::MAX, |out| out.value(errors)).expect("an error is plain JSON")
    }

    /// The length of its JSON text.
    pub fn size(&self) -> usize {
        self.len
    }

    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        let (mut written, mut escaped) = (0, Vec::new());
        for (at, text) in &self.texts {
            out.write_all(&self.json[std::mem::replace(&mut written, *at)..*at])?;
            write_escaped(text, &mut escaped, out)?;
        }
        out.write_all(&self.json[written..])
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.len);
        self.write_to(&mut bytes).expect("memory takes every write");
        bytes
    }
}

/// Writes the content of a JSON string. `escaped` is a buffer to reuse.
fn write_escaped(mut text: &str, escaped: &mut Vec<u8>, out: &mut impl Write) -> io::Result<()> {
    while !text.is_empty() {
        let part;
        (part, text) = text.split_at(text.ceil_char_boundary(ESCAPED_BYTES));
        escaped.clear();
        json_escape_simd::escape_into(part, escaped);
        out.write_all(&escaped[1..escaped.len() - 1])?;
    }
    Ok(())
}

/// Builds a message, and fails as soon as it grows past its limit.
struct LimitedWriter(Outgoing);

impl LimitedWriter {
    #[inline]
    fn grow(&mut self, bytes: usize) -> io::Result<()> {
        self.0.len += bytes;
        if self.0.len > self.0.limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    }

    fn value(&mut self, value: &impl Serialize) -> io::Result<()> {
        Ok(serde_json::to_writer(self, value)?)
    }

    fn text(&mut self, text: String) -> io::Result<()> {
        let added = |byte: u8| match byte {
            b'"' | b'\\' | 0x08..=b'\n' | 0x0C | b'\r' => 1,
            ..b' ' => 5,
            _ => 0,
        };
        // A sum that fits a byte lets the compiler take many at once.
        let sum = |bytes: &[u8]| usize::from(bytes.iter().map(|&byte| added(byte)).sum::<u8>());
        let (whole, rest) = text.as_bytes().as_chunks::<48>();
        self.grow(text.len() + whole.iter().map(|bytes| sum(bytes)).sum::<usize>() + sum(rest))?;
        self.0.texts.push((self.0.json.len(), text));
        Ok(())
    }
}

impl Write for LimitedWriter {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.grow(bytes.len())?;
        self.0.json.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_are_written_as_any_result_is_and_their_size_is_exact() {
        let every = String::from_iter(('\0'..='\u{7F}').chain(['é', '\u{2028}', '😀']));
        let texts =
            ["", "\0", &"\u{1F}".repeat(99), &every, &every.repeat(999), &"😀".repeat(9999)];
        let edits = texts.map(|text| lsp_types::TextEdit::new(Default::default(), text.into()));
        for count in 0..=edits.len() {
            let (id, edits) = (Id::from(7), &edits[..count]);
            let plain = Outgoing::result(&id, edits, usize::MAX).unwrap().to_vec();
            let lazy = Outgoing::edits(&id, edits.into(), plain.len()).unwrap();
            assert_eq!(lazy.size(), plain.len());
            assert!(lazy.to_vec() == plain);
            assert!(Outgoing::edits(&id, edits.into(), plain.len() - 1).is_err());
        }
    }
}
