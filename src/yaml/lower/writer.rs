//! The sink that writes JSON, and on request the source map.

use std::sync::Arc;

use super::anchors::{Anchored, Budget, Scope};
use super::hint::{HintField, SchemaHint, modeline};
use super::map::{ChunkMap, Entry, EntryKind, MappedAnchor, moved};
use super::merge::{MergeSource, merged};
use super::options::Options;
use super::resolve::{Spelling, UNKNOWN, push_string, push_typed};
use crate::text::Span;
use crate::yaml::syntax::{
    Collection, ErrorKind, Properties, Scalar, Sink, Style, SyntaxError, Tag, Token, YamlVersion,
    decode,
};

/// What a node is to the collection around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Value,
    Key,
    /// The value of a `<<` key.
    Merge,
    /// Part of a collection whose content is not lowered.
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct NodeStart {
    source: usize,
    json: usize,
}

/// An open collection.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Level {
    role: Role,
    is_mapping: bool,
    has_items: bool,
    /// The role of the next node.
    next: Role,
    /// What is written instead of it, if its content is not lowered.
    replacement: Option<&'static str>,
    /// `None` if it starts in an earlier chunk.
    start: Option<NodeStart>,
    extras: Option<Box<Extras>>,
}

/// What few collections need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Extras {
    anchor: Span,
    merges: Vec<MergeSource>,
    last_key: String,
}

/// All that the writer carries from one chunk to the next. It holds no offsets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WriterState {
    levels: Vec<Level>,
    spelling: Spelling,
    hint: SchemaHint,
    budget: Budget,
    has_reported_budget: bool,
    has_document: bool,
    /// Whether the current document's root has started, after which a comment is no modeline.
    has_content: bool,
}

/// The schema hints of the documents that end in a chunk.
#[derive(Default)]
pub struct Hints {
    pub distinct: Vec<Arc<SchemaHint>>,
    pub runs: Vec<HintRun>,
}

/// Consecutive documents with one hint.
pub struct HintRun {
    /// The end of their JSON.
    pub end: usize,
    /// The hint's index among the distinct ones.
    pub hint: usize,
    pub documents: usize,
}

pub struct Writer<'a> {
    source: &'a str,
    options: &'a Options,
    state: WriterState,
    pub json: String,
    pub scope: Scope<'a>,
    pub hints: Hints,
    pub errors: Vec<SyntaxError>,
    max_errors: usize,
    pub has_invalid_text: bool,
    pub map: Option<ChunkMap>,
    /// The `<<` keys whose values are being written.
    merge_keys: Vec<Span>,
    /// The field of the hint that the next value fills.
    hint_field: Option<HintField>,
    first_comment: Option<Span>,
    /// The end of the last token or node.
    position: usize,
    decoded: String,
}

impl<'a> Writer<'a> {
    /// A writer that keeps up to `max_errors` errors. With a `map`, it fills that in.
    pub fn new(
        source: &'a str,
        options: &'a Options,
        state: WriterState,
        scope: Scope<'a>,
        max_errors: usize,
        map: Option<ChunkMap>,
    ) -> Self {
        Writer {
            source,
            options,
            state,
            json: String::with_capacity(source.len().min(2 * options.bounds.small_bytes)),
            scope,
            hints: Hints::default(),
            errors: Vec::new(),
            max_errors,
            has_invalid_text: false,
            map,
            merge_keys: Vec::new(),
            hint_field: None,
            first_comment: None,
            position: 0,
            decoded: String::new(),
        }
    }

    /// The state for the chunk that starts at `at`.
    pub fn take_state(&mut self, at: usize) -> WriterState {
        let mut state = std::mem::take(&mut self.state);
        state.budget.rebase(at);
        for level in &mut state.levels {
            level.start = None;
            if let Some(extras) = &mut level.extras {
                extras.anchor = 0..0;
                extras.merges.iter_mut().for_each(|merge| merge.entries.clear());
            }
        }
        state
    }

    /// Maps the JSON from `json_start` to the end.
    #[inline(always)]
    fn record(&mut self, kind: EntryKind, json_start: usize, source: &Span) {
        if let Some(map) = &mut self.map {
            map.entries.push(Entry {
                kind,
                json: json_start..self.json.len(),
                source: source.clone(),
            });
        }
    }

    /// The entries of the JSON from `start` on, moved to offset 0.
    fn entries_from(&self, start: usize) -> Vec<Entry> {
        let entries = self.map.as_ref().map_or(&[][..], |map| &map.entries);
        moved(entries, start..self.json.len(), 0).collect()
    }

    fn truncate(&mut self, len: usize) {
        self.json.truncate(len);
        if let Some(map) = &mut self.map {
            map.entries.truncate(map.entries.partition_point(|entry| entry.json.start < len));
        }
    }

    #[inline(always)]
    fn separate_item(&mut self) {
        let Some(level) = self.state.levels.last_mut() else { return };
        if std::mem::replace(&mut level.has_items, true) {
            self.json.push(',');
        }
    }

    /// Returns the next node's role. An item of a sequence gets its comma here.
    #[inline(always)]
    fn begin_node(&mut self) -> Role {
        let Some(level) = self.state.levels.last_mut() else {
            self.state.has_content = true;
            return Role::Value;
        };
        let role = level.next;
        match role {
            Role::Skipped => {}
            Role::Key => level.next = Role::Value,
            _ if level.is_mapping => level.next = Role::Key,
            _ => self.separate_item(),
        }
        role
    }

    #[inline(always)]
    fn write_string(&mut self, text: &str, is_verbatim: bool) {
        if is_verbatim {
            self.json.push('"');
            self.json += text;
            self.json.push('"');
        } else {
            push_string(text, &mut self.json);
        }
    }

    #[inline(always)]
    fn write_key(&mut self, key: &str, is_verbatim: bool, source: &Span) {
        self.separate_item();
        let start = self.json.len();
        self.write_string(key, is_verbatim);
        self.record(EntryKind::Key, start, source);
        self.json.push(':');
        self.hint_field = if self.state.levels.len() == 1 { HintField::of_key(key) } else { None };
        if self.options.requires_key_order {
            self.check_key_order(key, source);
        }
    }

    fn check_key_order(&mut self, key: &str, source: &Span) {
        let Some(level) = self.state.levels.last_mut() else { return };
        let last_key = &mut level.extras.get_or_insert_default().last_key;
        let previous = std::mem::replace(last_key, key.to_lowercase());
        if previous > *last_key {
            self.error(SyntaxError { kind: ErrorKind::KeyOutOfOrder, span: source.clone() });
        }
    }

    fn begin_merge(&mut self, key: &Span) {
        self.merge_keys.push(key.clone());
        if let Some(level) = self.state.levels.last_mut() {
            level.next = Role::Merge;
        }
    }

    /// Sets the JSON from `start` on aside, as the value of the innermost `<<` key.
    fn end_merge(&mut self, start: usize) {
        let source =
            MergeSource { json: self.json[start..].into(), entries: self.entries_from(start) };
        self.truncate(start);
        let key = self.merge_keys.pop().unwrap_or_default();
        if !source.is_mergeable() {
            self.error(SyntaxError { kind: ErrorKind::NotMergeable, span: key.clone() });
            self.write_key("<<", true, &key);
            self.write_part(&source, 0..source.json.len());
        } else if let Some(level) = self.state.levels.last_mut() {
            level.extras.get_or_insert_default().merges.push(source);
        }
    }

    fn write_part(&mut self, source: &MergeSource, span: Span) {
        if let Some(map) = &mut self.map {
            map.entries.extend(moved(&source.entries, span.clone(), self.json.len()));
        }
        self.json += &source.json[span];
    }

    /// Adds merged members to the innermost mapping. Returns `false` if its keys cannot be known.
    fn write_merges(&mut self, sources: &[MergeSource], start: Option<NodeStart>) -> bool {
        let Some(start) = start else {
            // A large mapping's own keys are not at hand, so these may repeat them. They are written
            // only so that they count as present.
            for member in merged("{", sources) {
                self.separate_item();
                let start = self.json.len();
                self.json.extend([member.key, ":", UNKNOWN]);
                self.record(EntryKind::Hidden, start, &(self.position..self.position));
            }
            return true;
        };
        // Reading the mapping again is charged too, as merges may be nested deeply.
        let cost = (self.json.len() - start.json) / 8;
        if sources.iter().any(MergeSource::has_unknown_part)
            || !self.state.budget.spend(cost, self.position)
        {
            return false;
        }
        for member in merged(&self.json[start.json..], sources) {
            self.separate_item();
            self.write_part(member.source, member.span);
        }
        true
    }

    fn declare_anchor(&mut self, anchor: &Span, value: Anchored) {
        self.scope.define(&self.source[anchor.start + 1..anchor.end], anchor.start, value);
        if let Some(map) = &mut self.map {
            map.anchors.push(MappedAnchor {
                span: anchor.clone(),
                node_end: None,
                entries: Vec::new(),
            });
        }
    }

    /// Gives a declared anchor the JSON from `start` on, or `None` if its node is large.
    fn define_anchor(&mut self, anchor: &Span, start: Option<usize>) {
        let (end, position) = (self.json.len(), self.position);
        let start = start.filter(|start| self.state.budget.spend(end - start, position));
        let value =
            start.map_or(Anchored::TooLarge, |start| Anchored::Json(self.json[start..].into()));
        self.scope.define(&self.source[anchor.start + 1..anchor.end], anchor.start, value);
        let Some(start) = start.filter(|_| self.map.is_some()) else { return };
        let entries = self.entries_from(start);
        let mut declared = self.map.iter_mut().flat_map(|map| map.anchors.iter_mut().rev());
        if let Some(mapped) = declared.find(|mapped| mapped.span == *anchor) {
            (mapped.node_end, mapped.entries) = (Some(position), entries);
        }
    }

    #[inline(always)]
    fn write_scalar(&mut self, value: &str, scalar: &Scalar, properties: &Properties) {
        let start = self.json.len();
        match (properties.tag, scalar.style) {
            (_, Style::Invalid) => self.json += UNKNOWN,
            // An empty document is an editor's blank page, or a spare `---`.
            _ if scalar.span.is_empty()
                && self.state.levels.is_empty()
                && properties.is_empty() =>
            {
                self.json += UNKNOWN;
            }
            (Tag::None, Style::Plain) if push_typed(value, self.state.spelling, &mut self.json) => {
            }
            (Tag::None | Tag::String | Tag::Merge, _) => {
                self.write_string(value, scalar.is_verbatim)
            }
            _ => self.write_tagged_scalar(value, properties),
        }
        // What a custom tag stands for depends on the tag, so that counts as part of the value.
        let source_start = if properties.tag == Tag::Custom {
            properties.tag_span.start
        } else {
            scalar.span.start
        };
        self.record(EntryKind::Scalar, start, &(source_start..scalar.span.end));
    }

    fn write_tagged_scalar(&mut self, value: &str, properties: &Properties) {
        let mut typed = String::new();
        let old_spelling = Spelling { version: YamlVersion::V1_1, reads_octal: true };
        let _ = push_typed(value, self.state.spelling, &mut typed)
            || push_typed(value, old_spelling, &mut typed);
        let is_number = typed == UNKNOWN
            || typed.starts_with(|first: char| first == '-' || first.is_ascii_digit());
        let tag = &self.source[properties.tag_span.clone()];
        let fits = |empty_value: &str| match empty_value {
            "0" => is_number,
            "false" => typed == "true" || typed == "false",
            _ => typed == empty_value,
        };
        let json = match properties.tag {
            Tag::Custom => match self.options.typed_value(tag, "scalar") {
                Some("\"\"") => return push_string(value, &mut self.json),
                Some(empty_value) if fits(empty_value) => &typed,
                declared => declared.unwrap_or(UNKNOWN),
            },
            Tag::Integer if is_number && !typed.contains('.') => &typed,
            Tag::Float if is_number => &typed,
            Tag::Boolean if fits("false") => &typed,
            Tag::Null if fits("null") => &typed,
            Tag::Collection if value.is_empty() => UNKNOWN,
            _ => {
                self.error(SyntaxError {
                    kind: ErrorKind::TagMismatch,
                    span: properties.tag_span.clone(),
                });
                UNKNOWN
            }
        };
        self.json += json;
    }

    /// What to write instead of a collection with this tag, if it is not lowered.
    fn replacement(&mut self, is_mapping: bool, properties: &Properties) -> Option<&'static str> {
        let (kind, empty_value) = if is_mapping { ("mapping", "{}") } else { ("sequence", "[]") };
        let tag = &self.source[properties.tag_span.clone()];
        match properties.tag {
            Tag::None | Tag::Collection => None,
            Tag::String if tag == "!" => None,
            Tag::Custom => {
                let declared = self.options.typed_value(tag, kind);
                Some(declared.unwrap_or(UNKNOWN)).filter(|&value| value != empty_value)
            }
            _ => {
                self.error(SyntaxError {
                    kind: ErrorKind::TagMismatch,
                    span: properties.tag_span.clone(),
                });
                Some(UNKNOWN)
            }
        }
    }

    /// A scalar with an anchor, or in any role but a plain value's or a key's.
    fn unusual_scalar(
        &mut self,
        role: Role,
        value: &str,
        scalar: &Scalar,
        properties: &Properties,
    ) {
        let start = self.json.len();
        if !properties.anchor.is_empty() {
            self.declare_anchor(&properties.anchor, Anchored::Unknown);
        }
        self.write_scalar(value, scalar, properties);
        if !properties.anchor.is_empty() {
            self.define_anchor(&properties.anchor, Some(start));
        }
        match role {
            Role::Value => {}
            Role::Merge => self.end_merge(start),
            Role::Key | Role::Skipped => self.truncate(start),
        }
    }

    /// The JSON for an alias, if it can be expanded.
    fn expansion(&mut self, span: &Span) -> Option<Arc<str>> {
        let kind = match self.scope.get(&self.source[span.start + 1..span.end]) {
            Some(Anchored::Json(json)) if self.state.budget.spend(json.len(), span.end) => {
                return Some(json);
            }
            Some(Anchored::Unknown) => return None,
            Some(_) if std::mem::replace(&mut self.state.has_reported_budget, true) => return None,
            Some(_) => ErrorKind::NotExpanded,
            None => ErrorKind::UnknownAlias,
        };
        self.error(SyntaxError { kind, span: span.clone() });
        None
    }

    /// Ends a collection that is replaced, has an anchor or merges, or is not a plain value.
    fn close_unusual(&mut self, span: &Span) {
        let Some(level) = self.state.levels.last_mut() else { return };
        let Extras { anchor, merges, .. } = *level.extras.take().unwrap_or_default();
        let Level { role, is_mapping, mut replacement, start: any_start, .. } = *level;
        let start = any_start.filter(|start| {
            span.end.saturating_sub(start.source) <= self.options.bounds.small_bytes
        });
        if !merges.is_empty() && !self.write_merges(&merges, start) {
            self.truncate(start.map_or(0, |start| start.json));
            replacement = Some(UNKNOWN);
        }
        self.state.levels.pop();
        let whole = start.map_or(span.end, |start| start.source.min(span.end))..span.end;
        let json_end = self.json.len();
        match (role, replacement) {
            (Role::Skipped, _) => return,
            // JSON's keys are strings, so a collection's text stands for it.
            (Role::Key, _) => return self.write_key(&self.source[whole.clone()], false, &whole),
            (_, Some(json)) => {
                self.json += json;
                self.record(EntryKind::Scalar, json_end, &whole);
            }
            (_, None) => self.write_close(is_mapping, span),
        }
        if !anchor.is_empty() {
            self.define_anchor(&anchor, start.map(|start| start.json));
        }
        if role == Role::Merge {
            self.end_merge(any_start.map_or(0, |start| start.json));
        }
    }

    #[inline(always)]
    fn write_close(&mut self, is_mapping: bool, span: &Span) {
        let start = self.json.len();
        self.json.push(if is_mapping { '}' } else { ']' });
        self.record(EntryKind::Close, start, span);
    }
}

impl Sink for Writer<'_> {
    fn document_start(&mut self, version: Option<YamlVersion>) {
        let version = version.unwrap_or(self.options.version);
        self.state.spelling = Spelling { version, reads_octal: self.options.reads_octal };
        (self.state.has_reported_budget, self.state.has_document) = (false, true);
        self.scope.start_document();
        if let Some(map) = &mut self.map {
            map.document_starts.push(self.position);
        }
    }

    fn document_end(&mut self) {
        self.json.push('\n');
        (self.hint_field, self.state.has_content) = (None, false);
        let mut hint = std::mem::take(&mut self.state.hint);
        hint.normalise();
        let Hints { distinct, runs } = &mut self.hints;
        // A search of the latest ones keeps this linear. A repeat further back only costs memory.
        let mut latest = (0..distinct.len()).rev().take(64);
        let index = latest.find(|&at| *distinct[at] == hint).unwrap_or_else(|| {
            distinct.push(Arc::new(hint));
            distinct.len() - 1
        });
        let earlier = runs.pop_if(|run| run.hint == index).map_or(0, |run| run.documents);
        runs.push(HintRun { end: self.json.len(), hint: index, documents: earlier + 1 });
    }

    /// Loaders read a file of only comments as null, so that is what its schema sees.
    fn stream_end(&mut self) {
        if let Some(comment) = self.first_comment.take().filter(|_| !self.state.has_document) {
            self.json += "null";
            self.record(EntryKind::Scalar, 0, &comment);
            self.document_end();
        }
    }

    #[inline(always)]
    fn open(&mut self, collection: Collection, span: Span, properties: &Properties) {
        let role = self.begin_node();
        let is_mapping = collection.is_mapping();
        let (mut replacement, mut extras) = (None, None);
        if !properties.is_empty() {
            replacement = self.replacement(is_mapping, properties);
        }
        if matches!(role, Role::Key | Role::Skipped) {
            replacement = Some(UNKNOWN);
        }
        if !properties.anchor.is_empty() {
            // It stays too large for an alias inside the node, and if the node does not end soon.
            let is_lowered = matches!(role, Role::Value | Role::Merge);
            self.declare_anchor(
                &properties.anchor,
                if is_lowered { Anchored::TooLarge } else { Anchored::Unknown },
            );
            let anchor = properties.anchor.clone();
            extras = is_lowered.then(|| Box::new(Extras { anchor, ..Extras::default() }));
        }
        let start = NodeStart { source: span.start, json: self.json.len() };
        let next = match replacement {
            Some(_) => Role::Skipped,
            None => {
                self.json.push(if is_mapping { '{' } else { '[' });
                self.record(EntryKind::Open, start.json, &span);
                if is_mapping { Role::Key } else { Role::Value }
            }
        };
        self.hint_field = None;
        let start = Some(start);
        self.state.levels.push(Level {
            role,
            is_mapping,
            has_items: false,
            next,
            replacement,
            start,
            extras,
        });
        let kind = match collection {
            Collection::FlowMapping if self.options.forbids_flow_mappings => {
                ErrorKind::FlowMappingForbidden
            }
            Collection::FlowSequence if self.options.forbids_flow_sequences => {
                ErrorKind::FlowSequenceForbidden
            }
            _ => return,
        };
        // An empty collection has no other spelling.
        if !self.source[span.end..].starts_with(['}', ']']) {
            self.error(SyntaxError { kind, span });
        }
    }

    #[inline(always)]
    fn close(&mut self, span: Span) {
        self.position = span.end;
        match self.state.levels.last() {
            Some(&Level {
                role: Role::Value, replacement: None, extras: None, is_mapping, ..
            }) => {
                self.state.levels.pop();
                self.write_close(is_mapping, &span);
            }
            _ => self.close_unusual(&span),
        }
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: &Scalar, properties: &Properties) {
        let role = self.begin_node();
        self.position = scalar.span.end;
        let mut decoded = std::mem::take(&mut self.decoded);
        let value = decode(self.source, scalar, &mut decoded);
        if let Some(field) = self.hint_field.take().filter(|_| role == Role::Value) {
            self.state.hint.fill(field, value);
            self.state.spelling.reads_octal |= field == HintField::ApiVersion;
        }
        if !properties.anchor.is_empty() || matches!(role, Role::Merge | Role::Skipped) {
            self.unusual_scalar(role, value, scalar, properties);
        } else if role == Role::Value {
            self.write_scalar(value, scalar, properties);
        }
        if role == Role::Key {
            let is_plain = scalar.style == Style::Plain && properties.tag == Tag::None;
            if value == "<<" && (is_plain || properties.tag == Tag::Merge) {
                self.begin_merge(&scalar.span);
            } else {
                self.write_key(value, scalar.is_verbatim, &scalar.span);
            }
        }
        self.decoded = decoded;
    }

    fn alias(&mut self, span: Span) {
        let role = self.begin_node();
        (self.position, self.hint_field) = (span.end, None);
        if let Some(map) = &mut self.map {
            map.aliases.push(span.clone());
        }
        let expansion = self.expansion(&span);
        let start = self.json.len();
        match (role, &expansion) {
            (Role::Skipped, _) => return,
            (Role::Key, json) => {
                let json = json.as_deref().unwrap_or(&self.source[span.clone()]);
                let inner = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
                return self.write_key(inner.unwrap_or(json), inner.is_some(), &span);
            }
            (_, Some(json)) => self.json += json,
            (_, None) => self.json += UNKNOWN,
        }
        self.record(expansion.map_or(EntryKind::Scalar, |_| EntryKind::Copy(0)), start, &span);
        if role == Role::Merge {
            self.end_merge(start);
        }
    }

    #[inline(always)]
    fn token(&mut self, token: Token, span: Span) {
        if token != Token::Comment || self.state.has_content {
            return;
        }
        self.first_comment.get_or_insert(span.clone());
        let comment = &self.source[span.clone()];
        let Some(location) = modeline(comment) else { return };
        self.state.hint.fill(HintField::Declared, location);
        if let Some(map) = &mut self.map {
            let start = span.start + comment.rfind(location).unwrap_or(0);
            map.modelines.push((start..start + location.len(), self.json.len()));
        }
    }

    fn error(&mut self, error: SyntaxError) {
        self.has_invalid_text |= error.kind.is_invalid();
        if self.errors.len() < self.max_errors {
            self.errors.push(error);
        }
    }

    fn can_pause(&self) -> bool {
        let is_modeline_pending = !self.state.has_content && !self.state.hint.declared.is_empty();
        self.state.has_document && self.merge_keys.is_empty() && !is_modeline_pending
    }
}
