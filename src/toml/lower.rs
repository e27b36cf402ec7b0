//! Lowers TOML to JSON, with a map back to the source.

use toml::de::{DeTable, DeValue};

use crate::lang::{Diagnostic, DiagnosticCode, Severity};
use crate::limits::Size;
use crate::text::{Span, Text, clip};
use crate::values::{Origin, SourceMap};

/// The parser cannot be cancelled, and takes many times the text's size in memory.
const MAX_BYTES: usize = 4 << 20;
/// Deeper values are not checked.
pub const MAX_DEPTH: usize = 256;
const MESSAGE_CHARS: usize = 200;
/// Stands for a value that is not checked against schemas.
const UNKNOWN: &str = "?";

/// A token of the JSON, and the source that it came from.
struct Entry {
    json: Span,
    source: Span,
    is_key: bool,
}

pub struct Lowered {
    source: Text,
    pub json: Text,
    /// In the order of the JSON.
    entries: Vec<Entry>,
    /// At most one for each line, in order.
    pub errors: Vec<Diagnostic>,
    /// The location in a `#:schema` comment, and where that is written.
    pub directive: Option<(String, Span)>,
}

/// The `#:schema` comment among those that start the text.
fn directive(text: &str) -> Option<(String, Span)> {
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        let content = line.trim_start_matches('\u{FEFF}').trim_start();
        if let Some(rest) =
            content.strip_prefix("#:schema").filter(|rest| rest.starts_with([' ', '\t']))
        {
            let (location, start) = (rest.trim(), end - rest.trim_start().len());
            return (!location.is_empty())
                .then(|| (location.into(), start..start + location.len()));
        } else if !content.is_empty() && !content.starts_with('#') {
            break;
        }
    }
    None
}

impl Lowered {
    pub fn new(source: &Text, max_errors: usize) -> Lowered {
        let mut lowered = Lowered {
            source: source.clone(),
            json: UNKNOWN.into(),
            entries: Vec::new(),
            errors: Vec::new(),
            directive: None,
        };
        if source.len() > MAX_BYTES {
            let (size, limit) = (Size::of(source.len()), Size::of(MAX_BYTES));
            let message = format!(
                "This file is {size}, over the {limit} limit for TOML, so it is not analysed."
            );
            lowered.errors.push(Diagnostic::named(
                0..0,
                Severity::Error,
                DiagnosticCode::LIMIT,
                message,
            ));
            return lowered;
        }
        let text = source.slice(0..MAX_BYTES);
        let (root, mut errors) = DeTable::parse_recoverable(&text);
        let span_of = |error: &toml::de::Error| error.span().unwrap_or_default();
        errors.sort_by_key(|error| span_of(error).start);
        errors.dedup_by_key(|error| source.line_of(span_of(error).start));
        let describe = |found: &toml::de::Error| {
            let mut message = clip(found.message(), MESSAGE_CHARS) + ".";
            message.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
            let span = span_of(found);
            Diagnostic::named(
                source.floor(span.start)..source.floor(span.end),
                Severity::Error,
                "syntax",
                message,
            )
        };
        lowered.errors = errors.iter().take(max_errors.saturating_add(1)).map(describe).collect();
        let mut writer = Writer { source: &text, json: String::new(), entries: Vec::new() };
        writer.table(root.get_ref(), 0..0, 0);
        Lowered {
            json: writer.json.as_str().into(),
            entries: writer.entries,
            directive: directive(&text),
            ..lowered
        }
    }
}

struct Writer<'a> {
    source: &'a str,
    json: String,
    entries: Vec<Entry>,
}

impl Writer<'_> {
    fn token(&mut self, json: &str, source: Span, is_key: bool) {
        let start = self.json.len();
        self.json += json;
        self.entries.push(Entry { json: start..self.json.len(), source, is_key });
    }

    /// Writes a table whose header or braces are `span`. Returns where its last value ends.
    fn table(&mut self, table: &DeTable<'_>, span: Span, depth: usize) -> usize {
        let mut members: Vec<_> = table.iter().collect();
        members.sort_by_key(|(key, _)| key.span().start);
        let mut end = span.end;
        self.token("{", span, false);
        for (at, (key, value)) in members.into_iter().enumerate() {
            self.json += if at > 0 { "," } else { "" };
            self.token(&quoted(key.get_ref()), key.span(), true);
            self.json.push(':');
            end = end.max(self.value(value.get_ref(), value.span(), depth + 1));
        }
        self.token("}", end..end, false);
        end
    }

    /// A string's JSON. Line breaks that are written in it read as LF, however the file was saved.
    fn string(&self, text: &str, span: Span) -> String {
        let written = self.source.get(span).filter(|written| written.contains("\r\n"));
        let with_lf = written.map(|written| written.replace("\r\n", "\n"));
        let value = with_lf.as_deref().and_then(|written| DeValue::parse(written).ok());
        quoted(value.as_ref().and_then(|value| value.get_ref().as_str()).unwrap_or(text))
    }

    /// Returns where the value ends.
    fn value(&mut self, value: &DeValue<'_>, span: Span, depth: usize) -> usize {
        let json = match value {
            _ if depth >= MAX_DEPTH => None,
            DeValue::Table(table) => return self.table(table, span, depth),
            DeValue::Array(items) => {
                let mut end = span.end;
                self.token("[", span.start..span.start + 1, false);
                for (at, item) in items.iter().enumerate() {
                    self.json += if at > 0 { "," } else { "" };
                    end = end.max(self.value(item.get_ref(), item.span(), depth + 1));
                }
                self.token("]", end..end, false);
                return end;
            }
            DeValue::String(text) => Some(self.string(text, span.clone())),
            DeValue::Datetime(date) => Some(quoted(&date.to_string())),
            DeValue::Boolean(flag) => Some(flag.to_string()),
            DeValue::Integer(number) => {
                i128::from_str_radix(number.as_str(), number.radix()).ok().map(|it| it.to_string())
            }
            DeValue::Float(number) => {
                // JSON has no infinity, but this is larger than any limit that a schema is likely to set.
                let written = number.as_str().trim_start_matches('+').replace("inf", "1e999");
                serde_json::from_str::<serde::de::IgnoredAny>(&written).is_ok().then_some(written)
            }
        };
        self.token(json.as_deref().unwrap_or(UNKNOWN), span.clone(), false);
        span.end
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl SourceMap for Lowered {
    fn source(&self) -> &Text {
        &self.source
    }

    fn place(&self, json: Span) -> Option<Origin> {
        let first = self.entries.partition_point(|entry| entry.json.end <= json.start);
        let end = self.entries.partition_point(|entry| entry.json.start < json.end);
        let (first, last) =
            (&self.entries.get(first)?.source, &self.entries[end.max(first + 1) - 1].source);
        Some(Origin { span: first.start..last.end.max(first.end), alias: None })
    }

    fn token_at(&self, offset: usize) -> Option<usize> {
        let touching = self.entries.iter().filter(|entry| {
            !entry.source.is_empty() && (entry.source.start..=entry.source.end).contains(&offset)
        });
        touching
            .min_by_key(|entry| (!entry.is_key, entry.source.len()))
            .map(|entry| entry.json.start)
    }

    fn token_after(&self, offset: usize) -> Option<usize> {
        let later = self.entries.iter().filter(|entry| entry.source.start >= offset);
        later.min_by_key(|entry| entry.source.start).map(|entry| entry.json.start)
    }
}
