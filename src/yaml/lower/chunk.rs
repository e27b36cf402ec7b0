//! One chunk of the source, and how it is lowered.

use foldhash::HashMap;
use parking_lot::Mutex;

use super::anchors::{AnchorTable, Anchored, Imports, Scope};
use super::map::ChunkMap;
use super::options::Options;
use super::writer::{Hints, Writer, WriterState};
use crate::text::{Span, Text};
use crate::yaml::syntax::{Parser, Sink, State, SyntaxError};

/// A chunk with more errors than this finds them again when they are asked for.
const STORED_ERRORS: usize = 32;
/// The most errors that one chunk can report. Only a very long line or scalar could have more.
const MAX_ERRORS: usize = 64 * 1024;

/// The state between two chunks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Boundary {
    parser: State,
    writer: WriterState,
}

pub struct Chunk {
    pub entry: Boundary,
    pub len: usize,
    /// How much source, from its start, its JSON depends on.
    pub reach: usize,
    pub json_len: usize,
    is_last: bool,
    /// Its errors, unless there are too many to store.
    pub errors: Option<Vec<SyntaxError>>,
    pub has_invalid_text: bool,
    pub starts_document: bool,
    pub exports: AnchorTable,
    pub imports: Imports,
    pub hints: Hints,
    /// Some spans of its JSON with their source, so that a keystroke need not make the source map of
    /// every chunk that has a diagnostic.
    pub mapped_spans: Mutex<HashMap<Span, Span>>,
}

pub struct LoweredChunk {
    pub chunk: Chunk,
    pub json: String,
    /// The state after it, unless the text has ended.
    pub exit: Option<Boundary>,
}

impl Chunk {
    /// Lowers from `span.start` to the first place at or after `span.end` where a chunk can end.
    pub fn lower(
        text: &Text,
        span: Span,
        entry: Boundary,
        options: &Options,
        earlier: &mut dyn FnMut(&str) -> Option<Anchored>,
    ) -> LoweredChunk {
        // The parser needs its text in one piece. If it reaches the end of a copy that is not the end
        // of the text, it starts again on a longer one.
        let mut window_len = span.len() + options.bounds.small_bytes * 5 / 4;
        loop {
            let window = text.slice(span.start..span.start.saturating_add(window_len));
            let is_whole = span.start + window.len() == text.len();
            let scope = Scope::new(earlier);
            let writer =
                Writer::new(&window, options, entry.writer.clone(), scope, STORED_ERRORS + 1, None);
            let mut parser = Parser::new(&window, entry.parser.clone(), options.bounds, writer);
            parser.run(span.len());
            let (len, reach, is_last) = (parser.offset(), parser.reach(), parser.has_ended());
            if reach > window.len() && !is_whole {
                window_len = window_len.saturating_mul(4);
                continue;
            }
            let (parser, mut writer) = parser.stop();
            let exit = Boundary { parser, writer: writer.take_state(len) };
            let chunk = Chunk {
                entry,
                len,
                reach,
                json_len: writer.json.len(),
                is_last,
                errors: Some(writer.errors).filter(|errors| errors.len() <= STORED_ERRORS),
                has_invalid_text: writer.has_invalid_text,
                starts_document: writer.scope.is_new_document,
                exports: writer.scope.exports(),
                imports: writer.scope.imports,
                hints: writer.hints,
                mapped_spans: Mutex::default(),
            };
            return LoweredChunk { chunk, json: writer.json, exit: (!is_last).then_some(exit) };
        }
    }

    /// Parses the chunk again. `window` is its source, up to its reach.
    fn replay<S: Sink>(&self, window: &str, options: &Options, sink: S) -> S {
        let mut parser = Parser::new(window, self.entry.parser.clone(), options.bounds, sink);
        parser.run(if self.is_last { usize::MAX } else { self.len });
        parser.sink
    }

    /// Makes its source map. `window` is its source, up to its reach.
    pub fn source_map(&self, window: &str, options: &Options) -> ChunkMap {
        let mut earlier = |name: &str| self.imports.get(name).cloned().flatten();
        let (state, scope) = (self.entry.writer.clone(), Scope::new(&mut earlier));
        let writer =
            Writer::new(window, options, state, scope, MAX_ERRORS, Some(ChunkMap::default()));
        let writer = self.replay(window, options, writer);
        ChunkMap { errors: writer.errors, ..writer.map.unwrap_or_default() }
    }
}
