//! YAML's part in completion: finding what belongs at the cursor, and writing a suggestion there.
//!
//! A half-typed line often parses as something else, such as more of the scalar above it. So the word
//! at the cursor is replaced by a finished key, value or list item, the text is parsed again, and the
//! cursor is wherever that stand-in lands.

use super::parsed::Parsed;
use super::write::{self, Indentation, ValueWriter, with_json};
use crate::assist::{Cursor, Slot, Suggestion, Template};
use crate::json::Insert;
use crate::lang::{Completion, CompletionKind, Result};
use crate::limits::Cancel;
use crate::text::{Span, snippet_text};
use crate::values::{Item, Role, Type, Value};

/// A longer line is data, which nobody means to replace with a suggestion.
const MAX_LINE_BYTES: usize = 16 * 1024;
const STAND_IN: &str = "x";

/// The word that is being typed, and what stands around it on its line.
#[derive(Clone)]
pub struct Word {
    pub span: Span,
    pub text: String,
    /// The column of the key that it is, or that it follows, less the line's indentation.
    key_column: usize,
    line_indent: usize,
    /// Whether only indentation and dashes come before it.
    starts_entry: bool,
    follows_dash: bool,
    has_colon: bool,
    in_flow: bool,
}

/// The length of a plain scalar's text at the start of `rest`.
fn plain_len(rest: &str, in_flow: bool) -> usize {
    let is_end = |&(at, c): &(usize, char)| match c {
        ':' => rest[at + 1..]
            .chars()
            .next()
            .is_none_or(|next| next == ' ' || (in_flow && ",]}".contains(next))),
        '#' => rest[..at].ends_with(' '),
        _ => in_flow && ",[]{}".contains(c),
    };
    rest[..rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at)].trim_end().len()
}

/// The length of the scalar at the start of `rest`. One with no closing quote takes all of it.
fn scalar_len(rest: &str, in_flow: bool) -> usize {
    match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            rest[1..].find(quote).map_or(plain_len(rest, in_flow), |at| at + 2)
        }
        _ => plain_len(rest, in_flow),
    }
}

impl Word {
    /// Reads the cursor's line from its start. Returns `None` in a comment, a tag or an anchor.
    pub fn at(parsed: &Parsed, offset: usize) -> Option<Word> {
        let span = Some(parsed.line_at(offset)).filter(|line| line.len() <= MAX_LINE_BYTES)?;
        let (line, cursor) = (parsed.text.slice(span.clone()), offset.min(span.end) - span.start);
        let line_indent = (line.len() - line.trim_start().len()).min(cursor);
        let mut flow_depth = usize::from(is_in_flow(parsed, span.start + line_indent));
        let (mut at, mut key_start) = (line_indent, line_indent);
        let (mut starts_entry, mut follows_dash) = (flow_depth == 0, false);
        let len = loop {
            let rest = line.get(at..)?;
            let is_spaced = rest.get(1..).is_some_and(|after| after.starts_with(' '));
            at += match rest.chars().next() {
                None => break 0,
                Some(' ' | '\t' | '\u{FEFF}' | ',' | ']' | '}' | '#') if at >= cursor => break 0,
                Some(space @ (' ' | '\t' | '\u{FEFF}')) => space.len_utf8(),
                Some('#' | '|' | '>' | '%') => return None,
                Some('-') if starts_entry && is_spaced && at < cursor => {
                    follows_dash = true;
                    1
                }
                Some(':') if at < cursor && (is_spaced || flow_depth > 0) => 1,
                Some(bracket @ ('[' | '{' | ']' | '}' | ',')) if at < cursor => {
                    flow_depth += usize::from(matches!(bracket, '[' | '{'));
                    flow_depth =
                        flow_depth.saturating_sub(usize::from(matches!(bracket, ']' | '}')));
                    starts_entry = false;
                    1
                }
                Some('&' | '!') => Some(rest.find(' ')?).filter(|len| at + len < cursor)?,
                _ => {
                    let len = scalar_len(rest, flow_depth > 0);
                    if at + len >= cursor {
                        break len;
                    } else if len == 0
                        || !rest[len..].trim_start().starts_with([':', ',', ']', '}'])
                    {
                        return None;
                    } else if std::mem::take(&mut starts_entry) {
                        key_start = at;
                    }
                    len
                }
            };
        };
        let key_start = if starts_entry { at } else { key_start };
        Some(Word {
            span: span.start + at..span.start + at + len,
            text: line[at..at + len].into(),
            key_column: line.get(line_indent..key_start)?.chars().count(),
            line_indent,
            starts_entry,
            follows_dash,
            has_colon: line[at + len..].trim_start().starts_with(':'),
            in_flow: flow_depth > 0,
        })
    }
}

/// Whether a flow collection from an earlier line is open at `offset`.
fn is_in_flow(parsed: &Parsed, offset: usize) -> bool {
    let tree = &parsed.tree;
    let node = tree.offset_near(offset).and_then(|at| tree.token_at(at));
    let before =
        node.iter().flat_map(|node| tree.item_before(&tree.item_of(node)?)).map(|item| item.value);
    let around = node.iter().flat_map(|node| tree.parent(node));
    around.chain(before).any(|container| {
        let span = tree.place(tree.span(&container)).unwrap_or_default();
        let has_bracket = tree.place(container.token_span()).is_some_and(|open| !open.is_empty());
        container.role().opens() && has_bracket && span.start < offset && offset < span.end
    })
}

/// A cursor in the text with a stand-in, and how to write what is suggested for it.
pub struct Place {
    pub parsed: Parsed,
    pub cursor: Cursor,
    pub inserter: Inserter,
}

/// The places at which something could be inserted for `word`.
pub fn places(
    parsed: &Parsed,
    word: &Word,
    indentation: Indentation,
    cancel: &Cancel,
) -> Result<Vec<Place>> {
    let adds_colon = word.starts_entry && !word.has_colon;
    let mut places = Vec::new();
    for adds_dash in [false, true] {
        if adds_dash && (!adds_colon || word.follows_dash) {
            continue;
        }
        let (dash, colon) = (if adds_dash { "- " } else { "" }, if adds_colon { ": " } else { "" });
        let edited =
            parsed.with_edit(word.span.clone(), &[dash, STAND_IN, colon].concat(), cancel)?;
        let start = word.span.start + dash.len();
        if word.starts_entry && edited.lookup.has_error_in(edited.line_at(start)) {
            continue;
        }
        let tree = &edited.tree;
        let token = tree.offset_at(start).and_then(|at| tree.token_at(at));
        let Some(token) = token.filter(|token| token.content() == STAND_IN) else { continue };
        let mut path = tree.path(token.token_span().start);
        let mut cursors = Vec::new();
        if token.role() == Role::Key {
            let typed = path.pop();
            cursors.push(Cursor { slot: Slot::Key, path: path.clone(), typed });
        }
        // A mapping that has only the stand-in could as well be any other value.
        let is_alone = |item: &Item| adds_colon && tree.len(&item.value) == 1;
        if token.role() != Role::Key || path.last().is_some_and(is_alone) {
            let Some(typed) = path.pop() else { continue };
            let slot = match &typed.key {
                Some(key) => Slot::Member(key.content().into()),
                None if path.is_empty() => Slot::Root,
                None => Slot::Item(tree.position(&typed)),
            };
            cursors.push(Cursor { slot, path, typed: Some(typed) });
        }
        let inserter = Inserter { word: word.clone(), dash, indentation };
        places.extend(cursors.into_iter().map(|cursor| Place {
            parsed: edited.clone(),
            cursor,
            inserter: inserter.clone(),
        }));
    }
    Ok(places)
}

#[derive(Clone)]
pub struct Inserter {
    word: Word,
    /// The dash to insert first, if the suggestion is for a new list item.
    dash: &'static str,
    indentation: Indentation,
}

/// What a value is inserted after.
#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    /// A key's colon and a space.
    Colon,
    /// Indentation, a dash or a flow indicator.
    Other,
}

impl Inserter {
    fn column(&self) -> usize {
        self.word.key_column + self.dash.len()
    }

    /// Where a block collection of this kind starts, and the line break that leads there.
    fn block_start(&self, kind: Type, after: After) -> (usize, String) {
        let inner = self.indentation.under(self.column(), kind);
        if after == After::Colon {
            (inner, format!("\n{:inner$}", ""))
        } else {
            (self.column(), String::new())
        }
    }

    fn value(&self, value: Value<'_>, has_tab_stops: bool, after: After) -> String {
        let writer = ValueWriter {
            indentation: self.indentation,
            in_flow: self.word.in_flow,
            has_tab_stops,
        };
        let (column, mut text) = match writer.is_block(value) {
            true => self.block_start(value.kind(), after),
            false => (0, String::new()),
        };
        writer.write(value, column, &mut text);
        text
    }

    fn template(&self, template: Template<'_>, after: After) -> Option<Insert> {
        let insert = Insert::default();
        Some(match template {
            Template::Literal(json) => {
                insert.text(&with_json(json, |value| self.value(value, false, after)))
            }
            Template::Placeholder(json) if json == "\"\"" => insert.snippet("$1"),
            Template::Placeholder(json) => {
                match with_json(&json, |value| self.value(value, false, after)) {
                    block if block.contains('\n') => insert.text(&block),
                    scalar => insert.selected(&scalar),
                }
            }
            Template::Empty(Type::Object) if self.word.in_flow => insert.snippet("{$1}"),
            Template::Empty(_) if self.word.in_flow => insert.snippet("[$1]"),
            // The keys that could start it are offered instead.
            Template::Empty(Type::Object) if after == After::Other => return None,
            Template::Empty(kind) => {
                let dash = if kind == Type::Array { "- " } else { "" };
                insert.text(&self.block_start(kind, after).1).text(dash).snippet("$1")
            }
            Template::Snippet(entry) => match entry.get("body") {
                Some(body) => insert.snippet(&self.value(body, true, after)),
                None => insert.snippet(entry.get("bodyText")?.as_str()?),
            },
            Template::Choice => insert.choice(),
        })
    }

    pub fn write(&self, suggestion: Suggestion<'_>) -> Option<Completion> {
        let Word { span, text: typed, in_flow, .. } = &self.word;
        let mut item = Completion::new("", CompletionKind::Value, span.clone());
        let start = Insert::default().text(self.dash);
        let (name, insert) = match suggestion {
            Suggestion::Key(name, template) => {
                item.kind = CompletionKind::Property;
                let key = start.text(&write::key(name, *in_flow));
                if self.word.has_colon {
                    (Some(name.into()), key)
                } else {
                    let value = self
                        .template(template, After::Colon)
                        .unwrap_or_else(|| Insert::default().choice());
                    let colon = if value.plain.starts_with('\n') { ":" } else { ": " };
                    (Some(name.into()), key.text(colon).then(value))
                }
            }
            Suggestion::Value(template) => {
                let name = match template {
                    Template::Literal(json) => {
                        with_json(json, |value| value.as_str().map(str::to_owned))
                    }
                    Template::Empty(Type::Array) if self.word.starts_entry => Some("-".into()),
                    _ => None,
                };
                if matches!(template, Template::Snippet(_)) {
                    item.kind = CompletionKind::Snippet;
                }
                let after =
                    if self.word.starts_entry || *in_flow { After::Other } else { After::Colon };
                (name, start.then(self.template(template, after)?))
            }
        };
        if let Some(name) = name.filter(|name: &String| !name.is_empty()) {
            // Editors match what is typed, with its quote if it has one, against the filter text.
            let quote =
                typed.get(..1).filter(|first| ["\"", "'"].contains(first)).unwrap_or_default();
            item.filter_text = Some(format!("{quote}{name}{quote}"));
            item.label = format!("{}{name}", self.dash);
        }
        // Editors indent the further lines of a snippet like its first, but leave plain text as it is.
        let Insert { plain, snippet, suggests_next } = insert;
        let snippet = snippet.or_else(|| plain.contains('\n').then(|| snippet_text(&plain)));
        let text = plain.replace('\n', &format!("\n{:1$}", "", self.word.line_indent));
        Some(Completion { text: Some(text), snippet, suggests_next, ..item })
    }
}
