//! The editor's copy of a document: positions in it, and edits applied to it.

use std::ops::Range;

use serde_json::{Value, json};

use super::client::notification;

/// The unit that columns are counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub const ALL: [Encoding; 3] = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32];

    /// The protocol's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Encoding::Utf8 => "utf-8",
            Encoding::Utf16 => "utf-16",
            Encoding::Utf32 => "utf-32",
        }
    }

    /// The columns that a byte of UTF-8 adds. A wide character counts at its first byte.
    fn width(self, byte: u8) -> usize {
        match (self, byte) {
            (Encoding::Utf8, _) => 1,
            (_, 0x80..0xC0) => 0,
            (Encoding::Utf16, 0xF0..) => 2,
            _ => 1,
        }
    }
}

/// A document as the editor holds it.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub uri: String,
    pub language_id: String,
    pub version: i32,
    pub text: String,
    pub encoding: Encoding,
}

impl Buffer {
    /// A document whose language id is its extension. `name` is a URI, or a file in `file:///project`.
    pub fn new(name: &str, text: impl Into<String>, encoding: Encoding) -> Buffer {
        let uri = if name.contains(':') { name.into() } else { format!("file:///project/{name}") };
        let language_id = name.rsplit_once('.').map_or("json", |(_, extension)| extension).into();
        Buffer { uri, language_id, version: 1, text: text.into(), encoding }
    }

    /// The parameters of a request about this document: its identifier, and the members of `rest`.
    pub fn params(&self, mut rest: Value) -> Value {
        rest["textDocument"] = json!({"uri": self.uri});
        rest
    }

    /// The notification that opens it.
    pub fn did_open(&self) -> Value {
        let Buffer { uri, language_id, version, text, .. } = self;
        let item = json!({"uri": uri, "languageId": language_id, "version": version, "text": text});
        notification("textDocument/didOpen", json!({"textDocument": item}))
    }

    /// The notification of the next version, made by `changes`. The text is the caller's to update.
    pub fn did_change(&mut self, changes: Value) -> Value {
        self.version += 1;
        let document = json!({"uri": self.uri, "version": self.version});
        let params = json!({"textDocument": document, "contentChanges": changes});
        notification("textDocument/didChange", params)
    }

    /// Puts `text` in the place of the bytes `span`, and returns that as a content change.
    pub fn replace(&mut self, span: Range<usize>, text: &str) -> Value {
        let change = json!({"range": self.range(span.clone()), "text": text});
        self.text.replace_range(span, text);
        change
    }

    /// The position of a byte offset.
    pub fn position(&self, offset: usize) -> Value {
        let starts = self.line_starts().take_while(|&start| start <= offset);
        let (line, start) = starts.enumerate().last().expect("there is a first line");
        let before = &self.text.as_bytes()[start..offset];
        let character: usize = before.iter().map(|&byte| self.encoding.width(byte)).sum();
        json!({"line": line, "character": character})
    }

    /// The range of some bytes.
    pub fn range(&self, span: Range<usize>) -> Value {
        json!({"start": self.position(span.start), "end": self.position(span.end)})
    }

    /// The bytes of a range from the server, which must lie exactly on the text.
    pub fn span(&self, range: &Value) -> Range<usize> {
        self.span_in(&self.line_starts().collect::<Vec<_>>(), range)
    }

    /// The text as a list of `TextEdit`s, or null, would leave it. They must be in order.
    pub fn with_edits(&self, edits: &Value) -> String {
        let edits = if edits.is_null() { &[][..] } else { edits.as_array().expect("a list") };
        let starts: Vec<_> = self.line_starts().collect();
        let (mut text, mut done) = (String::new(), 0);
        for edit in edits {
            let span = self.span_in(&starts, &edit["range"]);
            assert!(done <= span.start && span.start <= span.end, "edits overlap at {span:?}");
            text.push_str(&self.text[done..span.start]);
            text.push_str(edit["newText"].as_str().expect("an edit has text"));
            done = span.end;
        }
        text + &self.text[done..]
    }

    fn line_starts(&self) -> impl Iterator<Item = usize> {
        let bytes = self.text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
        let ends = ends.filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        std::iter::once(0).chain(ends.map(|at| at + 1))
    }

    fn span_in(&self, line_starts: &[usize], range: &Value) -> Range<usize> {
        let offset = |position: &Value| {
            let number = |name| position[name].as_u64().expect("a position") as usize;
            let (mut at, mut columns) = (line_starts[number("line")], number("character"));
            while columns > 0 || !self.text.is_char_boundary(at) {
                let byte = self.text.as_bytes().get(at).filter(|byte| !b"\r\n".contains(byte));
                let left = byte.and_then(|&byte| columns.checked_sub(self.encoding.width(byte)));
                columns = left.unwrap_or_else(|| panic!("{position} is not a place in the text"));
                at += 1;
            }
            at
        };
        offset(&range["start"])..offset(&range["end"])
    }
}
