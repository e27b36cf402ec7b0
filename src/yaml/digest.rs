//! A hash of a text's data, to confirm that an edit has not changed it.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::syntax::{
    Bounds, Collection, Parser, Properties, Scalar, Sink, Style, SyntaxError, YamlVersion, decode,
};
use crate::limits::{Cancel, Cancelled};
use crate::text::Span;

/// How much is parsed between two checks for cancellation.
const STEP_BYTES: usize = 256 * 1024;

/// Parses all of `text`.
pub fn parse<S: Sink>(
    text: &str,
    bounds: Bounds,
    sink: S,
    cancel: &Cancel,
) -> Result<S, Cancelled> {
    let mut parser = Parser::new(text, Default::default(), bounds, sink);
    while !parser.has_ended() {
        cancel.check()?;
        parser.run(parser.offset() + STEP_BYTES);
    }
    Ok(parser.sink)
}

/// Whether both texts are valid and hold the same data, but for the order of keys.
pub fn have_same_data(
    old: &str,
    new: &str,
    bounds: Bounds,
    cancel: &Cancel,
) -> Result<bool, Cancelled> {
    let digest = |text| {
        let digest = parse(text, bounds, Digest { text, ..Digest::default() }, cancel)?;
        Ok((!digest.has_error).then_some(digest.stream))
    };
    let old = digest(old)?;
    Ok(old.is_some() && old == digest(new)?)
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::with_seed(0).hash_one(value)
}

struct OpenNode {
    is_mapping: bool,
    hash: u64,
    key: Option<u64>,
    anchor: Span,
}

#[derive(Default)]
struct Digest<'a> {
    text: &'a str,
    stream: u64,
    open: Vec<OpenNode>,
    anchors: HashMap<&'a str, u64>,
    decoded: String,
    has_error: bool,
}

impl Digest<'_> {
    fn define(&mut self, anchor: &Span, node: u64) {
        if !anchor.is_empty() {
            self.anchors.insert(&self.text[anchor.start + 1..anchor.end], node);
        }
    }

    fn add(&mut self, node: u64) {
        match self.open.last_mut() {
            None => self.stream = hash((self.stream, node)),
            Some(parent) if !parent.is_mapping => parent.hash = hash((parent.hash, node)),
            Some(parent) => match parent.key.take() {
                Some(key) => parent.hash = parent.hash.wrapping_add(hash((key, node))),
                None => parent.key = Some(node),
            },
        }
    }
}

impl Sink for Digest<'_> {
    fn document_start(&mut self, version: Option<YamlVersion>) {
        self.stream = hash((self.stream, version));
        self.anchors.clear();
    }

    fn open(&mut self, collection: Collection, _: Span, properties: &Properties) {
        let is_mapping = collection.is_mapping();
        let hash = hash((is_mapping, &self.text[properties.tag_span.clone()]));
        self.define(&properties.anchor, hash);
        self.open.push(OpenNode { is_mapping, hash, key: None, anchor: properties.anchor.clone() });
    }

    fn close(&mut self, _: Span) {
        if let Some(node) = self.open.pop() {
            self.define(&node.anchor, node.hash);
            self.add(node.hash);
        }
    }

    fn scalar(&mut self, scalar: &Scalar, properties: &Properties) {
        let value = decode(self.text, scalar, &mut self.decoded);
        let node =
            hash((value, scalar.style == Style::Plain, &self.text[properties.tag_span.clone()]));
        self.define(&properties.anchor, node);
        self.add(node);
    }

    fn alias(&mut self, span: Span) {
        let name = &self.text[span.start + 1..span.end];
        self.add(hash((name, self.anchors.get(name))));
    }

    fn error(&mut self, _: SyntaxError) {
        self.has_error = true;
    }
}
