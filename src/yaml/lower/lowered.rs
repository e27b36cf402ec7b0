//! A whole text, lowered, and its update after edits.

use std::collections::BTreeSet;
use std::iter::repeat_n;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashSet;

use super::anchors::{AnchorTable, Anchored};
use super::chunk::{Boundary, Chunk};
use super::hint::SchemaHint;
use super::options::Options;
use crate::limits::{Cancel, Cancelled};
use crate::text::{ChangeSet, Span, Splice, Text, TextBuilder};

/// New JSON is put into the rope once there is this much of it.
const MAX_PENDING_BYTES: usize = 1 << 20;

/// Versions of a text can branch, so revisions are unique in the process.
static NEXT_REVISION: AtomicU64 = AtomicU64::new(1);

/// A chunk, with where it is in one version of the text.
#[derive(Clone)]
pub struct Placed {
    pub start: usize,
    pub json_start: usize,
    pub chunk: Arc<Chunk>,
}

#[derive(Clone)]
pub struct Lowered {
    pub json: Text,
    pub options: Arc<Options>,
    /// The different hints that its documents have, in sorted order.
    pub hints: Arc<[Arc<SchemaHint>]>,
    /// It changes when a document's modeline may have, as the JSON does not show that.
    pub modeline_revision: u64,
    /// There is at least one.
    pub(super) chunks: Vec<Placed>,
}

/// The list of chunks while it is built.
#[derive(Default)]
struct ChunkList {
    chunks: Vec<Placed>,
    end: usize,
    json_end: usize,
    /// The anchors in scope after the first `anchored_chunks`. Only an alias brings them up to date.
    anchors: AnchorTable,
    anchored_chunks: usize,
}

impl ChunkList {
    fn push(&mut self, chunk: Arc<Chunk>) {
        let (start, json_start) = (self.end, self.json_end);
        (self.end, self.json_end) = (start + chunk.len, json_start + chunk.json_len);
        self.chunks.push(Placed { start, json_start, chunk });
    }

    fn anchor(&mut self, name: &str) -> Option<Anchored> {
        add_exports(&mut self.anchors, &self.chunks[self.anchored_chunks..]);
        self.anchored_chunks = self.chunks.len();
        self.anchors.get(name).cloned()
    }

    /// Adds the next chunk, of at least `len` bytes. Returns its JSON and the state after it.
    fn lower(
        &mut self,
        text: &Text,
        len: usize,
        entry: Boundary,
        options: &Options,
    ) -> (String, Option<Boundary>) {
        let span = self.end..self.end + len;
        let lowered = Chunk::lower(text, span, entry, options, &mut |name| self.anchor(name));
        self.push(Arc::new(lowered.chunk));
        (lowered.json, lowered.exit)
    }
}

/// Brings `anchors` past `chunks`. Returns whether a document starts in them.
fn add_exports(anchors: &mut AnchorTable, chunks: &[Placed]) -> bool {
    let last_start = chunks.iter().rposition(|placed| placed.chunk.starts_document);
    if last_start.is_some() {
        anchors.clear();
    }
    let exports = chunks[last_start.unwrap_or(0)..].iter().flat_map(|placed| &placed.chunk.exports);
    anchors.extend(exports.map(|(name, value)| (name.clone(), value.clone())));
    last_start.is_some()
}

fn distinct_hints(chunks: &[Placed]) -> BTreeSet<&Arc<SchemaHint>> {
    chunks.iter().flat_map(|placed| &placed.chunk.hints.distinct).collect()
}

/// The declared schema of each document that ends in `chunks`.
fn declarations(chunks: &[Placed]) -> impl Iterator<Item = &str> {
    chunks.iter().map(|placed| &placed.chunk.hints).flat_map(|hints| {
        hints
            .runs
            .iter()
            .flat_map(|run| repeat_n(&*hints.distinct[run.hint].declared, run.documents))
    })
}

/// The anchors whose values may differ from what later chunks were lowered with.
#[derive(Default)]
struct ChangedAnchors {
    names: HashSet<Arc<str>>,
    /// Whether a document's start has moved, which changes the scope of all of them.
    is_all: bool,
}

impl ChangedAnchors {
    fn compare(&mut self, old: &[Placed], new: &[Placed]) {
        let (mut before, mut after) = (AnchorTable::default(), AnchorTable::default());
        match (add_exports(&mut before, old), add_exports(&mut after, new)) {
            (true, true) => *self = ChangedAnchors::default(),
            (false, false) => {}
            _ => self.is_all = true,
        }
        let differing =
            before.keys().chain(after.keys()).filter(|&name| before.get(name) != after.get(name));
        self.names.extend(differing.cloned());
    }

    fn affect(&self, chunk: &Chunk) -> bool {
        let is_changed = |name| self.is_all || self.names.contains(name);
        (self.is_all || !self.names.is_empty()) && chunk.imports.keys().any(is_changed)
    }
}

/// The edits to the source, in the old text's offsets.
struct OldSplices(Vec<Splice>);

impl OldSplices {
    fn new(changes: &ChangeSet) -> Self {
        let (mut inserted, mut removed) = (0, 0);
        let in_old_offsets = |splice: &Splice| {
            let start = splice.start + removed - inserted;
            (inserted, removed) = (inserted + splice.inserted, removed + splice.removed);
            Splice { start, ..*splice }
        };
        OldSplices(changes.splices().iter().map(in_old_offsets).collect())
    }

    fn touch(&self, span: Span) -> bool {
        let touches = |splice: &Splice| {
            splice.start < span.end
                && (splice.start >= span.start || splice.start + splice.removed > span.start)
        };
        self.0.iter().any(touches)
    }

    /// Where an old offset now is, unless it was removed.
    fn moved(&self, offset: usize) -> Option<usize> {
        let mut before = self.0.iter().take_while(|splice| splice.start < offset);
        before.try_fold(offset, |moved, splice| {
            (splice.start + splice.removed <= offset)
                .then(|| moved + splice.inserted - splice.removed)
        })
    }
}

impl Lowered {
    pub fn build(
        text: &Text,
        options: Arc<Options>,
        cancel: &Cancel,
    ) -> Result<Lowered, Cancelled> {
        let mut list = ChunkList::default();
        let mut json = TextBuilder::new(usize::MAX);
        let mut next = Some(Boundary::default());
        while let Some(entry) = next {
            cancel.check()?;
            let (part, exit) = list.lower(text, options.chunk_bytes, entry, &options);
            json.push(part.as_bytes());
            next = exit;
        }
        let hints = distinct_hints(&list.chunks).into_iter().cloned().collect();
        Ok(Lowered {
            json: json.finish().unwrap_or_default().into(),
            options,
            hints,
            modeline_revision: 0,
            chunks: list.chunks,
        })
    }

    /// Lowers `text`, which differs from this one's source by `changes`. Also returns how the JSON differs.
    pub fn updated(
        &self,
        text: &Text,
        changes: &ChangeSet,
        cancel: &Cancel,
    ) -> Result<(Lowered, ChangeSet), Cancelled> {
        let splices = OldSplices::new(changes);
        let mut list =
            ChunkList { chunks: Vec::with_capacity(self.chunks.len() + 1), ..ChunkList::default() };
        let mut json = EditedJson { text: self.json.clone(), changes: ChangeSet::default() };
        let mut changed = ChangedAnchors::default();
        let (mut index, mut have_hints_changed) = (0, false);
        let mut modeline_revision = self.modeline_revision;
        while let Some(Placed { start, chunk, .. }) = self.chunks.get(index) {
            if !splices.touch(*start..start + chunk.reach) && !changed.affect(chunk) {
                if chunk.starts_document {
                    changed = ChangedAnchors::default();
                }
                list.push(chunk.clone());
                index += 1;
                continue;
            }
            let first_new = list.chunks.len();
            let end = self.lower_again(index, text, &splices, &mut list, &mut json, cancel)?;
            let (old, new) = (&self.chunks[index..end], &list.chunks[first_new..]);
            changed.compare(old, new);
            have_hints_changed |= distinct_hints(old) != distinct_hints(new);
            if declarations(old).chain(declarations(new)).any(|location| !location.is_empty())
                && !declarations(old).eq(declarations(new))
            {
                modeline_revision = NEXT_REVISION.fetch_add(1, Ordering::Relaxed);
            }
            index = end;
        }
        let hints = match have_hints_changed {
            true => distinct_hints(&list.chunks).into_iter().cloned().collect(),
            false => self.hints.clone(),
        };
        Ok((
            Lowered {
                json: json.text,
                options: self.options.clone(),
                hints,
                modeline_revision,
                chunks: list.chunks,
            },
            json.changes,
        ))
    }

    /// Lowers from the old chunk `first` on, until it reaches an old chunk in that chunk's state.
    /// Returns the index of that chunk.
    fn lower_again(
        &self,
        first: usize,
        text: &Text,
        splices: &OldSplices,
        list: &mut ChunkList,
        json: &mut EditedJson,
        cancel: &Cancel,
    ) -> Result<usize, Cancelled> {
        let old = &self.chunks;
        // The first old chunk from `from` on that now starts at or after `offset`, and its start.
        let old_chunk_from = |from: usize, offset: usize| {
            let mut starts =
                (from..old.len()).filter_map(|at| Some((at, splices.moved(old[at].start)?)));
            starts.find(|&(_, start)| start >= offset).unwrap_or((old.len(), usize::MAX))
        };
        let usual_len = self.options.chunk_bytes;
        let (mut entry, mut end) = (old[first].chunk.entry.clone(), first + 1);
        let mut pending = String::new();
        loop {
            cancel.check()?;
            let goal = old_chunk_from(end, list.end + usual_len.div_ceil(2)).1 - list.end;
            let len = if goal <= 2 * usual_len { goal } else { usual_len };
            let (part, exit) = list.lower(text, len, entry, &self.options);
            pending += &part;
            let Some(exit) = exit else {
                end = old.len();
                break;
            };
            let (next, start) = old_chunk_from(end, list.end);
            (entry, end) = (exit, next);
            if start == list.end && old[end].chunk.entry == entry {
                break;
            } else if pending.len() > MAX_PENDING_BYTES {
                let at = list.json_end - pending.len();
                json.replace(at..at, &std::mem::take(&mut pending));
            }
        }
        let old_json_end = old.get(end).map_or(self.json.len(), |placed| placed.json_start);
        let at = list.json_end - pending.len();
        json.replace(at..at + old_json_end - old[first].json_start, &pending);
        Ok(end)
    }

    /// Whether any part of the text is not valid YAML. Duplicate keys show only in the JSON.
    pub fn has_invalid_text(&self) -> bool {
        self.chunks.iter().any(|placed| placed.chunk.has_invalid_text)
    }

    /// The hint of the document that holds this offset of the JSON.
    pub fn hint_at(&self, json_offset: usize) -> Option<&Arc<SchemaHint>> {
        self.chunks[self.chunk_at_json(json_offset)..].iter().find_map(|placed| {
            let hints = &placed.chunk.hints;
            let run = hints.runs.partition_point(|run| placed.json_start + run.end <= json_offset);
            hints.runs.get(run).map(|run| &hints.distinct[run.hint])
        })
    }

    /// Where the JSON of the first document with this hint starts.
    pub fn first_with_hint(&self, hint: &SchemaHint) -> Option<usize> {
        let mut start = 0;
        for Placed { json_start, chunk, .. } in &self.chunks {
            for run in &chunk.hints.runs {
                if *chunk.hints.distinct[run.hint] == *hint {
                    return Some(start);
                }
                start = json_start + run.end;
            }
        }
        None
    }

    pub(super) fn chunk_at(&self, offset: usize) -> usize {
        self.chunks.partition_point(|placed| placed.start <= offset) - 1
    }

    pub(super) fn chunk_at_json(&self, json_offset: usize) -> usize {
        self.chunks.partition_point(|placed| placed.json_start <= json_offset) - 1
    }
}

struct EditedJson {
    text: Text,
    changes: ChangeSet,
}

impl EditedJson {
    /// Replaces only the part that differs, so that the index parses as little as it can.
    fn replace(&mut self, span: Span, new: &str) {
        let (mut prefix, mut suffix) = (0, 0);
        if span.len() <= 2 * MAX_PENDING_BYTES {
            let old = self.text.slice(span.clone());
            let is_same = |(old, new): &(u8, u8)| old == new;
            prefix =
                new.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(is_same).count());
            let from_end = old[prefix..].bytes().rev().zip(new[prefix..].bytes().rev());
            suffix = new.len()
                - new.ceil_char_boundary(new.len() - from_end.take_while(is_same).count());
        }
        let (span, new) =
            (span.start + prefix..span.end - suffix, &new[prefix..new.len() - suffix]);
        if !span.is_empty() || !new.is_empty() {
            self.changes.push(Splice {
                start: span.start,
                removed: span.len(),
                inserted: new.len(),
            });
            self.text.replace(span, &new.into());
        }
    }
}
