//! The source map of one chunk. All offsets are from the chunk's start.

use crate::text::Span;
use crate::yaml::syntax::SyntaxError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Key,
    Scalar,
    Open,
    Close,
    /// A copy of an anchored node's JSON from this offset on. The source is the alias.
    Copy(usize),
    /// Text that has no place in the source.
    Hidden,
}

/// A token of the JSON, and the source that it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    pub json: Span,
    pub source: Span,
}

/// The parts of `entries` that lie in `json`, moved so that this span starts at `to`.
pub fn moved(entries: &[Entry], json: Span, to: usize) -> impl Iterator<Item = Entry> {
    let first = entries.partition_point(|entry| entry.json.end <= json.start);
    let inside = entries[first..].iter().take_while(move |entry| entry.json.start < json.end);
    inside.map(move |entry| {
        let (start, end) = (entry.json.start.max(json.start), entry.json.end.min(json.end));
        let kind = match entry.kind {
            EntryKind::Copy(offset) => EntryKind::Copy(offset + start - entry.json.start),
            kind => kind,
        };
        Entry {
            kind,
            json: start - json.start + to..end - json.start + to,
            source: entry.source.clone(),
        }
    })
}

#[derive(Clone, Debug)]
pub struct MappedAnchor {
    /// The anchor, with its `&`.
    pub span: Span,
    /// The end of its node, if that is small.
    pub node_end: Option<usize>,
    /// The node's entries, with its JSON starting at 0.
    pub entries: Vec<Entry>,
}

#[derive(Debug, Default)]
pub struct ChunkMap {
    /// In the order of the JSON.
    pub entries: Vec<Entry>,
    pub anchors: Vec<MappedAnchor>,
    pub aliases: Vec<Span>,
    /// Where the previous document's anchors go out of scope.
    pub document_starts: Vec<usize>,
    /// The locations in modelines, each with the start of its document's JSON.
    pub modelines: Vec<(Span, usize)>,
    pub errors: Vec<SyntaxError>,
}
