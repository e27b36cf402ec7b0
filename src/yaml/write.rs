//! Writes keys and values as YAML, in the style of the file around them.

use super::lower::{Spelling, is_string, push_string};
use super::syntax::YamlVersion;
use crate::json::parse_schema;
use crate::text::{Text, Uri, snippet_text};
use crate::values::{Type, Value};

/// How much of a file's start is read for its style.
const SAMPLE_BYTES: usize = 16 * 1024;
/// A longer snippet is not offered.
const MAX_SNIPPET_BYTES: usize = 64 * 1024;

/// How a file indents.
#[derive(Clone, Copy)]
pub struct Indentation {
    pub step: usize,
    /// Whether a list's dashes are level with its key.
    pub has_flush_lists: bool,
}

impl Indentation {
    /// What the first nested mapping and the first list show. Without them, the step is `usual`.
    pub fn of(text: &Text, usual: usize) -> Indentation {
        let sample = text.slice(0..SAMPLE_BYTES);
        let lines = || {
            sample
                .lines()
                .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        };
        let (mut step, mut has_flush_lists) = (None, None);
        for (key, next) in
            lines().zip(lines().skip(1)).filter(|(key, _)| key.trim_end().ends_with(':'))
        {
            let key_column = key.len() - key.trim_start_matches([' ', '-']).len();
            let content = next.trim_start_matches(' ');
            let Some(depth) = (next.len() - content.len()).checked_sub(key_column) else {
                continue;
            };
            if content.starts_with("- ") {
                has_flush_lists.get_or_insert(depth == 0);
            }
            step = step.or(Some(depth).filter(|depth| (1..=8).contains(depth)));
        }
        Indentation { step: step.unwrap_or(usual), has_flush_lists: has_flush_lists == Some(true) }
    }

    /// The column of the entries of a collection under a key in `column`.
    pub fn under(self, column: usize, kind: Type) -> usize {
        if kind == Type::Array && self.has_flush_lists { column } else { column + self.step }
    }
}

pub fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    push_string(text, &mut quoted);
    quoted
}

/// Whether the syntax lets `text` stand without quotes.
fn can_be_plain(text: &str, in_flow: bool) -> bool {
    let has_bad_start = match text.as_bytes() {
        [] | [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] => true,
        [first, ..] => b",[]{}#&*!|>'\"%@` ".contains(first),
    };
    let is_special =
        |c: char| c.is_control() || c == '\u{FEFF}' || (in_flow && ",[]{}".contains(c));
    !(has_bad_start
        || text.ends_with([' ', ':'])
        || text.contains(is_special)
        || [": ", " #"].iter().any(|part| text.contains(part))
        || ["---", "...", "<<"].iter().any(|start| text.starts_with(start)))
}

pub fn key(name: &str, in_flow: bool) -> String {
    if can_be_plain(name, in_flow) { name.into() } else { quoted(name) }
}

/// A string, in quotes if any common reader would otherwise take it for something else.
pub fn string(text: &str, in_flow: bool) -> String {
    let versions = [YamlVersion::V1_1, YamlVersion::V1_2];
    let stays_string =
        versions.iter().all(|&version| is_string(text, Spelling { version, reads_octal: false }));
    let is_date = matches!(text.as_bytes(), [a, b, c, d, b'-', e, ..] if [a, b, c, d, e].iter().all(|it| it.is_ascii_digit()));
    if stays_string && !is_date && can_be_plain(text, in_flow) { text.into() } else { quoted(text) }
}

/// Calls `write` with the value that is written in JSON notation.
pub fn with_json<T>(json: &str, write: impl FnOnce(Value<'_>) -> T) -> T {
    write(parse_schema(Uri::new("untitled:value"), json.into()).root())
}

/// How a value is to be written.
#[derive(Clone, Copy)]
pub struct ValueWriter {
    pub indentation: Indentation,
    pub in_flow: bool,
    /// Whether its strings are in the snippet syntax, as those of `defaultSnippets` are.
    pub has_tab_stops: bool,
}

impl ValueWriter {
    /// Whether it is written as an indented block.
    pub fn is_block(self, value: Value<'_>) -> bool {
        !self.in_flow && value.items().len() + value.members().len() > 0
    }

    fn text(self, text: &str) -> String {
        if self.has_tab_stops { snippet_text(text) } else { text.into() }
    }

    fn scalar(self, value: Value<'_>) -> String {
        let Some(text) = value.as_str() else { return value.to_json(MAX_SNIPPET_BYTES) };
        if !self.has_tab_stops {
            return string(text, self.in_flow);
        }
        // A string that starts with `^` is written bare, so that it can be a placeholder for any value.
        let is_plain = text.starts_with('$') || string(text, self.in_flow) == text;
        match text.strip_prefix('^') {
            Some(bare) => bare.into(),
            None if is_plain && !text.contains('\n') => text.into(),
            None => quoted(text).replace(r"\\", r"\\\\").replace(r"\\\\$", r"\$"),
        }
    }

    /// Writes a value that starts in `column`. Further lines are indented from column 0.
    pub fn write(self, value: Value<'_>, column: usize, out: &mut String) {
        if !value.kind().is_container() {
            return *out += &self.scalar(value);
        }
        let (is_block, is_mapping) = (self.is_block(value), value.kind() == Type::Object);
        let [open, close] = if is_block {
            ["", ""]
        } else if is_mapping {
            ["{", "}"]
        } else {
            ["[", "]"]
        };
        *out += open;
        for (at, item) in value.members().chain(value.items()).enumerate() {
            if out.len() > MAX_SNIPPET_BYTES {
                break;
            } else if at > 0 {
                *out += &if is_block { format!("\n{:column$}", "") } else { ", ".into() };
            }
            if is_mapping {
                *out += &if self.has_tab_stops && item.key().contains("${") {
                    item.key().into()
                } else {
                    self.text(&key(item.key(), self.in_flow))
                };
                out.push(':');
                self.write_after_colon(item, column, out);
            } else {
                *out += if is_block { "- " } else { "" };
                self.write(item, column + 2, out);
            }
        }
        *out += &self.text(close);
    }

    /// Writes the value of a key in `column`, with the space or the line break before it.
    pub fn write_after_colon(self, value: Value<'_>, column: usize, out: &mut String) {
        let inner = self.indentation.under(column, value.kind());
        *out += &if self.is_block(value) { format!("\n{:inner$}", "") } else { " ".into() };
        self.write(value, inner, out);
    }
}
