//! A small file, parsed once into a flat tree that remembers where each value is written.

use std::ops::Range;

use super::source_map::SourceMap;
use super::token::{Decode, Role, TokenSink, Type};
use crate::text::{Span, Text, Uri};

/// An object with more members than this is searched by binary search.
const FEW_MEMBERS: usize = 16;

/// A file whose values are all in memory.
pub struct ParsedFile {
    uri: Uri,
    text: Text,
    /// Every value, in document order.
    nodes: Vec<Node>,
    /// The node indices of each container's items, in order. For an object with many members, a
    /// second copy follows, sorted by key.
    items: Vec<u32>,
    /// The decoded text of all keys, strings and numbers.
    contents: String,
    first_error: Option<usize>,
}

struct Node {
    kind: Type,
    span: Range<u32>,
    key_span: Range<u32>,
    key: Range<u32>,
    /// A range of the file's `items` for a container, and of its `contents` for a scalar.
    content: Range<u32>,
}

fn wide(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn narrow(range: Range<usize>) -> Range<u32> {
    range.start as u32..range.end as u32
}

impl ParsedFile {
    /// Where it came from.
    pub fn uri(&self) -> &Uri {
        &self.uri
    }

    /// Its text.
    pub fn text(&self) -> &Text {
        &self.text
    }

    /// The approximate number of bytes of memory that it takes.
    pub fn bytes(&self) -> usize {
        let tree = size_of_val(&self.nodes[..]) + size_of_val(&self.items[..]);
        size_of::<Self>() + self.text.len() + self.contents.len() + tree
    }

    /// Its root value.
    pub fn root(&self) -> Value<'_> {
        self.value(0)
    }

    /// The same values, with their spans mapped to the source that this file was translated from.
    pub(crate) fn mapped(mut self, map: &dyn SourceMap, first_error: Option<usize>) -> ParsedFile {
        let place = |span: &Range<u32>| match span.is_empty() {
            true => 0..0,
            false => narrow(map.place(wide(span)).map_or(0..0, |place| place.span)),
        };
        for node in &mut self.nodes {
            (node.key_span, node.span) = (place(&node.key_span), place(&node.span));
        }
        ParsedFile { text: map.source().clone(), first_error, ..self }
    }

    pub(crate) fn value(&self, at: u32) -> Value<'_> {
        Value { file: self, at }
    }

    pub(crate) fn value_count(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn first_error(&self) -> Option<usize> {
        self.first_error
    }

    fn key(&self, at: u32) -> &str {
        self.contents.get(wide(&self.nodes[at as usize].key)).unwrap_or_default()
    }
}

/// A value in a [`ParsedFile`].
#[derive(Clone, Copy)]
pub struct Value<'a> {
    file: &'a ParsedFile,
    pub(crate) at: u32,
}

impl<'a> Value<'a> {
    fn node(self) -> &'a Node {
        &self.file.nodes[self.at as usize]
    }

    /// The file that it is in.
    pub fn file(self) -> &'a ParsedFile {
        self.file
    }

    pub(crate) fn kind(self) -> Type {
        self.node().kind
    }

    /// The span of the whole value.
    pub fn span(self) -> Span {
        wide(&self.node().span)
    }

    /// Its key, with the quotes, if it is a member of an object.
    pub fn key_span(self) -> Option<Span> {
        Some(wide(&self.node().key_span)).filter(|span| !span.is_empty())
    }

    /// Its decoded key. This is empty unless it is a member of an object.
    pub fn key(self) -> &'a str {
        self.file.key(self.at)
    }

    fn content(self, kind: Type) -> Option<&'a str> {
        self.file.contents.get(wide(&self.node().content)).filter(|_| self.kind() == kind)
    }

    /// The decoded content, if it is a string.
    pub fn as_str(self) -> Option<&'a str> {
        self.content(Type::String)
    }

    /// A number as written.
    pub fn as_number(self) -> Option<&'a str> {
        self.content(Type::Number)
    }

    /// A boolean's value.
    pub fn as_bool(self) -> Option<bool> {
        matches!(self.kind(), Type::True | Type::False).then(|| self.kind() == Type::True)
    }

    fn children(self, kind: Type) -> &'a [u32] {
        if self.kind() == kind { &self.file.items[wide(&self.node().content)] } else { &[] }
    }

    /// An array's items. Anything else has none.
    pub fn items(self) -> impl ExactSizeIterator<Item = Value<'a>> + Clone {
        self.children(Type::Array).iter().map(move |&at| self.file.value(at))
    }

    /// An array's item.
    pub fn item(self, index: usize) -> Option<Value<'a>> {
        Some(self.file.value(*self.children(Type::Array).get(index)?))
    }

    /// An object's values in order, each with its [`Value::key`]. Anything else has none.
    pub fn members(self) -> impl ExactSizeIterator<Item = Value<'a>> + Clone {
        self.children(Type::Object).iter().map(move |&at| self.file.value(at))
    }

    /// An object's value for a key. If the key occurs several times, the last one counts.
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        let (file, mut members) = (self.file, self.children(Type::Object));
        if members.len() > FEW_MEMBERS {
            let sorted = &file.items[self.node().content.end as usize..][..members.len()];
            let end = sorted.partition_point(|&at| file.key(at) <= key);
            members = &sorted[end.saturating_sub(1)..end];
        }
        members.iter().rfind(|&&at| file.key(at) == key).map(|&at| file.value(at))
    }

    /// As JSON on one line, with no comments. Past about `max_bytes` it is cut short.
    pub fn to_json(self, max_bytes: usize) -> String {
        let mut json = String::new();
        self.write(&mut json, max_bytes);
        json
    }

    /// Converts it to a `serde_json` value, unless it nests too deeply or has a number that is too
    /// large.
    pub fn to_value(self) -> Option<serde_json::Value> {
        serde_json::from_str(&self.to_json(usize::MAX)).ok()
    }

    fn write(self, out: &mut String, max_bytes: usize) {
        let cut = |text: &'a str| &text[..text.floor_char_boundary(max_bytes)];
        let quoted = |text| serde_json::Value::from(cut(text)).to_string();
        let (open, close) = match self.kind() {
            Type::Object => ('{', '}'),
            Type::Array => ('[', ']'),
            Type::String => return *out += &quoted(self.as_str().unwrap_or_default()),
            Type::Number => return *out += cut(self.as_number().unwrap_or_default()),
            Type::True => return *out += "true",
            Type::False => return *out += "false",
            Type::Null | Type::Invalid | Type::Missing => return *out += "null",
        };
        out.push(open);
        for (index, item) in self.items().chain(self.members()).enumerate() {
            if out.len() > max_bytes {
                return;
            }
            *out += if index > 0 { ", " } else { "" };
            if self.kind() == Type::Object {
                *out += &(quoted(item.key()) + ": ");
            }
            item.write(out, max_bytes);
        }
        out.push(close);
    }
}

/// Builds a [`ParsedFile`] from a parser's tokens.
pub struct FileBuilder<'a> {
    source: &'a str,
    decode: Decode,
    file: ParsedFile,
    /// The open containers. Each is its node index, and the index in `items` where its items start.
    open: Vec<(usize, usize)>,
    items: Vec<u32>,
    /// The span and content of the key that waits for its value.
    key: Option<(Range<u32>, Range<u32>)>,
}

impl<'a> FileBuilder<'a> {
    /// A builder for `text`, which `source` holds in one piece.
    pub fn new(uri: Uri, text: Text, source: &'a str, decode: Decode) -> Self {
        let contents = String::with_capacity(source.len());
        let file = ParsedFile {
            uri,
            text,
            nodes: Vec::new(),
            items: Vec::new(),
            contents,
            first_error: None,
        };
        FileBuilder { source, decode, file, open: Vec::new(), items: Vec::new(), key: None }
    }

    /// Records a syntax error.
    pub fn error_at(&mut self, offset: usize) {
        self.file.first_error.get_or_insert(offset);
    }

    pub fn finish(mut self) -> ParsedFile {
        if self.file.nodes.is_empty() {
            self.token(Role::Value(Type::Missing), 0..0, 0, true);
        }
        self.file.nodes.shrink_to_fit();
        self.file.items.shrink_to_fit();
        self.file.contents.shrink_to_fit();
        self.file
    }

    fn keep(&mut self, span: &Span) -> Range<u32> {
        let start = self.file.contents.len();
        self.file.contents += &(self.decode)(self.source.get(span.clone()).unwrap_or_default());
        narrow(start..self.file.contents.len())
    }

    fn close(&mut self, end: usize) {
        let Some((at, first)) = self.open.pop() else { return };
        let (file, items) = (&mut self.file, &mut self.items[first..]);
        file.nodes[at].span.end = end as u32;
        file.nodes[at].content = narrow(file.items.len()..file.items.len() + items.len());
        file.items.extend_from_slice(items);
        if file.nodes[at].kind == Type::Object && items.len() > FEW_MEMBERS {
            items.sort_by_key(|&at| file.key(at));
            file.items.extend_from_slice(items);
        }
        self.items.truncate(first);
    }
}

impl TokenSink for FileBuilder<'_> {
    fn token(&mut self, role: Role, span: Span, _: usize, _: bool) {
        match role {
            Role::Key => self.key = Some((narrow(span.clone()), self.keep(&span))),
            Role::Value(kind) => {
                let at = self.file.nodes.len();
                let (key_span, key) = self.key.take().unwrap_or_default();
                let has_content = matches!(kind, Type::String | Type::Number);
                let content = if has_content { self.keep(&span) } else { 0..0 };
                self.file.nodes.push(Node { kind, span: narrow(span), key_span, key, content });
                self.items.push(at as u32);
                if kind.is_container() {
                    self.open.push((at, self.items.len()));
                }
            }
            Role::Close => self.close(span.end),
            _ => {}
        }
    }
}
