//! Maps offsets between the JSON and the source, and finds anchors and aliases.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use super::lowered::{Lowered, Placed};
use super::map::{ChunkMap, Entry, EntryKind};
use crate::limits::{Cancel, Cancelled};
use crate::text::{Span, Text};
use crate::values::{Origin, SourceMap};
use crate::yaml::syntax::SyntaxError;

const CACHED_MAPS: usize = 8;
/// How many mapped spans each chunk remembers.
const REMEMBERED_SPANS: usize = 256;
/// How many aliases in a row are followed to find where a value is written.
const MAX_ALIAS_CHAIN: usize = 64;

/// An anchor in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    /// With its `&`.
    pub span: Span,
    /// The end of its node, if that is small.
    pub node_end: Option<usize>,
}

/// It keeps the last few source maps, so it should last for one request.
pub struct SourceLookup {
    pub lowered: Arc<Lowered>,
    text: Text,
    maps: RefCell<VecDeque<(usize, Rc<ChunkMap>)>>,
}

fn shifted(span: &Span, by: usize) -> Span {
    span.start + by..span.end + by
}

/// The first and the last of the entries that `json` touches.
fn ends<'a>(entries: &'a [Entry], json: &Span) -> Option<(&'a Entry, &'a Entry)> {
    let first = entries.partition_point(|entry| entry.json.end <= json.start);
    let end = entries.partition_point(|entry| entry.json.start < json.end);
    Some((entries.get(first)?, &entries[end.max(first + 1) - 1]))
}

impl SourceLookup {
    pub fn new(lowered: Arc<Lowered>, text: &Text) -> Self {
        SourceLookup { lowered, text: text.clone(), maps: RefCell::default() }
    }

    fn placed(&self, index: usize) -> &Placed {
        &self.lowered.chunks[index]
    }

    fn map(&self, index: usize) -> Rc<ChunkMap> {
        let mut maps = self.maps.borrow_mut();
        if let Some((_, map)) = maps.iter().find(|(at, _)| *at == index) {
            return map.clone();
        }
        let Placed { start, chunk, .. } = self.placed(index);
        let window = self.text.slice(*start..start + chunk.reach);
        let map = Rc::new(chunk.source_map(&window, &self.lowered.options));
        maps.truncate(CACHED_MAPS - 1);
        maps.push_front((index, map.clone()));
        map
    }

    /// The errors, chunk by chunk.
    pub fn errors(&self) -> impl Iterator<Item = SyntaxError> {
        (0..self.lowered.chunks.len()).flat_map(|index| self.errors_of(index))
    }

    fn errors_of(&self, index: usize) -> impl Iterator<Item = SyntaxError> {
        let Placed { start, chunk, .. } = self.placed(index);
        let errors = chunk.errors.clone().unwrap_or_else(|| self.map(index).errors.clone());
        errors.into_iter().map(|error| SyntaxError { span: shifted(&error.span, *start), ..error })
    }

    /// Whether an error starts in a span of the source.
    pub fn has_error_in(&self, span: Span) -> bool {
        // An error can be reported by the chunk before its own.
        let chunks =
            self.lowered.chunk_at(span.start).saturating_sub(1)..=self.lowered.chunk_at(span.end);
        let mut errors = chunks.flat_map(|index| self.errors_of(index));
        errors.any(|error| {
            error.kind.is_invalid() && (span.start..=span.end).contains(&error.span.start)
        })
    }

    /// Maps a span of a chunk's JSON. If it is in a copy, that is followed back through at most
    /// `max_aliases` aliases to the anchored node.
    fn origin_in(&self, mut index: usize, mut json: Span, max_aliases: usize) -> Option<Origin> {
        let (mut anchor, mut first_alias) = (None, None);
        for followed in 0.. {
            let map = self.map(index);
            let entries = anchor.map_or(&map.entries, |at: usize| &map.anchors[at].entries);
            let (first, last) = ends(entries, &json)?;
            let source = first.source.start..last.source.end.max(first.source.end);
            let span = shifted(&source, self.placed(index).start);
            match first.kind {
                EntryKind::Hidden => return None,
                EntryKind::Copy(offset) if first == last => {
                    first_alias.get_or_insert(span.clone());
                    let found = (followed < max_aliases).then(|| self.anchor_index(&span));
                    let Some(found) = found.flatten() else { break };
                    (index, anchor) = (found.0, Some(found.1));
                    let start = json.start.saturating_sub(first.json.start) + offset;
                    json = start..start + json.len();
                }
                _ => return Some(Origin { span, alias: first_alias }),
            }
        }
        Some(Origin { span: first_alias.clone()?, alias: first_alias })
    }

    /// The chunk that holds all of a span of the JSON, and the span within it.
    fn local(&self, json: &Span) -> Option<(usize, Span)> {
        let index = self.lowered.chunk_at_json(json.start);
        let Placed { json_start, chunk, .. } = self.placed(index);
        let local = json.start - json_start..json.end - json_start;
        (local.end <= chunk.json_len).then_some((index, local))
    }

    /// The location in the modeline of the document whose JSON starts at `json_start`.
    pub fn modeline(&self, json_start: usize) -> Option<Span> {
        let index = self.lowered.chunk_at_json(json_start);
        let (map, placed) = (self.map(index), self.placed(index));
        let found = map.modelines.iter().find(|(_, at)| placed.json_start + at == json_start)?;
        Some(shifted(&found.0, placed.start))
    }

    fn name(&self, span: &Span) -> Cow<'_, str> {
        self.text.slice(span.start + 1..span.end)
    }

    /// The chunk that defines the anchor for an alias, and the anchor's index in its map.
    fn anchor_index(&self, alias: &Span) -> Option<(usize, usize)> {
        let name = self.name(alias);
        let own = self.lowered.chunk_at(alias.start);
        for index in (0..=own).rev() {
            let Placed { start, chunk, .. } = self.placed(index);
            if index == own || chunk.exports.contains_key(&*name) {
                let (map, limit) = (self.map(index), alias.start - start);
                let scope_start = map.document_starts.iter().copied().rfind(|&at| at <= limit);
                let before =
                    &map.anchors[..map.anchors.partition_point(|it| it.span.start < limit)];
                let found = before.iter().rposition(|it| {
                    it.span.len() == alias.len() && self.name(&shifted(&it.span, *start)) == name
                });
                let found = found.filter(|&at| before[at].span.start >= scope_start.unwrap_or(0));
                if found.is_some() || scope_start.is_some() {
                    return found.map(|at| (index, at));
                }
            } else if chunk.starts_document {
                break;
            }
        }
        None
    }

    /// Whether an offset is in a scalar's text, where a `#` starts no comment.
    pub fn is_in_scalar(&self, offset: usize) -> bool {
        let index = self.lowered.chunk_at(offset);
        let local = offset - self.placed(index).start;
        let holds =
            |entry: &Entry| entry.kind == EntryKind::Scalar && entry.source.contains(&local);
        self.map(index).entries.iter().any(holds)
    }

    /// The anchor or the alias at an offset, with its `&` or `*`.
    pub fn name_at(&self, offset: usize) -> Option<Span> {
        let index = self.lowered.chunk_at(offset);
        let map = self.map(index);
        let names = map.anchors.iter().map(|anchor| &anchor.span).chain(&map.aliases);
        let mut names = names.map(|span| shifted(span, self.placed(index).start));
        names.find(|span| (span.start..=span.end).contains(&offset))
    }

    /// The anchor that a span from [`SourceLookup::name_at`] is or refers to.
    pub fn anchor(&self, name: &Span) -> Option<Anchor> {
        // An anchor is the one that an alias just after its `&` would find.
        let is_anchor = self.text.byte(name.start) == Some(b'&');
        let (index, at) = match is_anchor {
            true => {
                let index = self.lowered.chunk_at(name.start);
                let start = name.start - self.placed(index).start;
                (index, self.map(index).anchors.iter().position(|it| it.span.start == start)?)
            }
            false => self.anchor_index(name)?,
        };
        let (anchor, start) = (&self.map(index).anchors[at], self.placed(index).start);
        Some(Anchor {
            span: shifted(&anchor.span, start),
            node_end: anchor.node_end.map(|end| end + start),
        })
    }

    /// Gives `visit` each alias of `anchor`, until it returns `false`.
    pub fn aliases(
        &self,
        anchor: &Span,
        cancel: &Cancel,
        mut visit: impl FnMut(Span) -> bool,
    ) -> Result<(), Cancelled> {
        let name = self.name(anchor);
        let own = self.lowered.chunk_at(anchor.start);
        for (index, Placed { start, chunk, .. }) in self.lowered.chunks.iter().enumerate().skip(own)
        {
            cancel.check()?;
            if index == own || chunk.imports.contains_key(&*name) {
                let map = self.map(index);
                let is_later_use =
                    |span: &Span| span.start > anchor.start && self.name(span) == name;
                let mut anchors = map.anchors.iter().map(|it| shifted(&it.span, *start));
                let redefined = anchors.find(is_later_use).map(|span| span.start);
                let next_document =
                    map.document_starts.iter().map(|at| at + start).find(|&at| at > anchor.start);
                let scope_end = redefined.into_iter().chain(next_document).min();
                let uses =
                    map.aliases.iter().map(|span| shifted(span, *start)).filter(is_later_use);
                let mut in_scope =
                    uses.take_while(|span| scope_end.is_none_or(|end| span.start < end));
                if !in_scope.all(&mut visit) || scope_end.is_some() {
                    break;
                }
            } else if chunk.starts_document || chunk.exports.contains_key(&*name) {
                break;
            }
        }
        Ok(())
    }

    /// The names of the anchors in scope at an offset, the nearest chunk's first. A name may repeat.
    pub fn anchors_before(&self, offset: usize) -> impl Iterator<Item = String> {
        let own = self.lowered.chunk_at(offset);
        let (map, start) = (self.map(own), self.placed(own).start);
        let scope_start = map.document_starts.iter().copied().rfind(|&at| start + at <= offset);
        let scope = scope_start.unwrap_or(0)..offset - start;
        let local = map.anchors.iter().rev().filter(|it| scope.contains(&it.span.start));
        let local: Vec<String> =
            local.map(|it| self.name(&shifted(&it.span, start)).into()).collect();
        let earlier = &self.lowered.chunks[..if scope_start.is_some() { 0 } else { own }];
        let first = earlier.iter().rposition(|placed| placed.chunk.starts_document).unwrap_or(0);
        let exported = earlier[first..].iter().rev().flat_map(|placed| placed.chunk.exports.keys());
        local.into_iter().chain(exported.map(|name| name.to_string()))
    }
}

impl SourceMap for SourceLookup {
    fn source(&self) -> &Text {
        &self.text
    }

    fn place(&self, json: Span) -> Option<Origin> {
        if let Some((index, local)) = self.local(&json) {
            return self.origin_in(index, local, 0);
        }
        let byte = |at: usize| {
            self.local(&(at..at + 1)).and_then(|(index, local)| self.origin_in(index, local, 0))
        };
        let (first, last) = (byte(json.start)?.span, byte(json.end - 1)?.span);
        Some(Origin { span: first.start..last.end.max(first.end), alias: None })
    }

    fn origin(&self, json: Span) -> Option<Origin> {
        let Some((index, local)) = self.local(&json) else { return self.place(json) };
        let Placed { start, chunk, .. } = self.placed(index);
        if let Some(span) = chunk.mapped_spans.lock().get(&local) {
            return Some(Origin { span: shifted(span, *start), alias: None });
        }
        let origin = self.origin_in(index, local.clone(), MAX_ALIAS_CHAIN)?;
        if origin.alias.is_none() {
            let mut remembered = chunk.mapped_spans.lock();
            if remembered.len() == REMEMBERED_SPANS {
                remembered.clear();
            }
            remembered.insert(local, origin.span.start - start..origin.span.end - start);
        }
        Some(origin)
    }

    fn token_at(&self, offset: usize) -> Option<usize> {
        let index = self.lowered.chunk_at(offset);
        let (map, placed) = (self.map(index), self.placed(index));
        let offset = offset - placed.start;
        let touching = map.entries.iter().filter(|entry| {
            let is_written = !entry.source.is_empty() || entry.kind == EntryKind::Scalar;
            is_written && (entry.source.start..=entry.source.end).contains(&offset)
        });
        let is_bracket = |entry: &Entry| matches!(entry.kind, EntryKind::Open | EntryKind::Close);
        let best = touching.min_by_key(|entry| (is_bracket(entry), entry.source.end == offset))?;
        Some(placed.json_start + best.json.start)
    }

    fn token_after(&self, offset: usize) -> Option<usize> {
        let index = self.lowered.chunk_at(offset);
        let (map, placed) = (self.map(index), self.placed(index));
        let later = map.entries.iter().filter(|entry| {
            entry.kind != EntryKind::Close && placed.start + entry.source.start >= offset
        });
        Some(placed.json_start + later.min_by_key(|entry| entry.source.start)?.json.start)
    }
}
