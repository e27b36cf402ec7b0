//! Writes the entries of a mapping in a new order, each with its comments.
//!
//! An entry owns the comments directly above it, the comment at the end of its last line, and those
//! below it that are indented deeper than its key. The text between entries stays where it is.

use std::iter::repeat_n;

use super::diagnostics::is_suppression;
use super::syntax::Chomping;
use crate::text::Span;

const WHITE: [char; 2] = [' ', '\t'];
const BREAKS: [char; 2] = ['\n', '\r'];

/// How an entry ends, which decides what may follow it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Value,
    /// A colon, a `?`, a tag or an anchor. Some parsers take a comma or a bracket as part of it.
    NoValue,
    /// A block scalar, which can take in the blank lines after it.
    BlockScalar(Chomping),
}

pub struct Entry {
    /// From its key to the end of its value.
    pub span: Span,
    /// The end of the token before it.
    pub previous_end: usize,
    pub ending: Ending,
}

pub struct Mapping<'a> {
    pub entries: &'a [Entry],
    /// The column of its keys, or of the block collection around it if it has braces.
    pub column: usize,
    /// The offset of its closing brace, if it has braces.
    pub brace: Option<usize>,
    pub is_root: bool,
}

/// An entry and its comments.
struct Commented {
    /// With the comments above it, and in a block mapping with those after it too.
    span: Span,
    /// In a flow mapping, the comments after it, which a comma may separate from it.
    after: Span,
    ending: Ending,
}

/// A text in which some mappings have been reordered, from the inside out.
pub struct Reordered<'a> {
    text: &'a str,
    line_break: &'a str,
    /// In order, and not overlapping.
    replacements: Vec<(Span, String)>,
}

impl<'a> Reordered<'a> {
    pub fn new(text: &'a str, line_break: &'a str) -> Self {
        Reordered { text, line_break, replacements: Vec::new() }
    }

    /// The new text, if anything has moved.
    pub fn finish(self) -> Option<String> {
        let mut out = String::new();
        self.replacements.first()?;
        self.copy(0..self.text.len(), &mut out);
        Some(out)
    }

    fn copy(&self, span: Span, out: &mut String) {
        let first = self.replacements.partition_point(|(old, _)| old.start < span.start);
        let mut at = span.start;
        for (old, new) in self.replacements[first..].iter().take_while(|it| it.0.end <= span.end) {
            *out += &self.text[at..old.start];
            *out += new;
            at = old.end;
        }
        *out += &self.text[at..span.end];
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find(BREAKS).map_or(self.text.len(), |len| at + len)
    }

    /// The indentation before `at`, if it is the first text of its line.
    fn indent_before(&self, at: usize) -> Option<usize> {
        let before = self.text[..at].trim_end_matches(WHITE);
        let starts_line = matches!(before, "" | "\u{FEFF}") || before.ends_with(BREAKS);
        starts_line.then_some(at - before.len())
    }

    /// Where an entry starts with the comments above it. A document's header is left out.
    fn start_with_comments(&self, entry: &Entry, has_header: bool) -> usize {
        let mut start = entry.span.start;
        let Some(column) = self.indent_before(start) else { return start };
        let mut line_start = start - column;
        while let Some(above) = self.text[..line_start].strip_suffix('\n') {
            line_start = above.rfind('\n').map_or(0, |at| at + 1);
            let line = above[line_start..].trim_start_matches('\u{FEFF}');
            let comment = line.trim_start_matches(WHITE);
            if line_start < entry.previous_end
                || !comment.starts_with('#')
                || (has_header && !is_suppression(comment))
            {
                break;
            } else if line.len() - comment.len() == column {
                start = above.len() - comment.len();
            }
        }
        start
    }

    /// The end of the comments that follow the line end `end` and are indented past `column`.
    fn end_of_deeper_comments(&self, mut end: usize, column: usize, limit: usize) -> usize {
        loop {
            let next = self.text.len() - self.text[end..].trim_ascii_start().len();
            let is_comment = next < limit && self.text[next..].starts_with('#');
            if !is_comment || self.indent_before(next).is_none_or(|indent| indent <= column) {
                return end;
            }
            end = self.line_end(next);
        }
    }

    /// Returns `None` if a comment is above a line that starts with a comma, and so cannot move.
    fn with_comments(&self, mapping: &Mapping) -> Option<Vec<Commented>> {
        let mut limit = mapping.brace.unwrap_or(self.text.len());
        let mut all = Vec::with_capacity(mapping.entries.len());
        for (at, entry) in mapping.entries.iter().enumerate().rev() {
            let has_header = at == 0 && mapping.is_root && mapping.brace.is_none();
            let start = self.start_with_comments(entry, has_header);
            let gap = self.text.get(entry.span.end..limit)?;
            all.push(if mapping.brace.is_none() {
                let line_end = self.line_end(entry.span.end);
                let end = self.end_of_deeper_comments(line_end, mapping.column, limit);
                let ending = if end == line_end { entry.ending } else { Ending::Value };
                Commented { span: start..end, after: end..end, ending }
            } else {
                let first_line = gap.split(BREAKS).next().unwrap_or_default();
                let code = first_line.split('#').next().unwrap_or_default();
                let mut after = limit..limit;
                if first_line.len() < gap.len() {
                    let column = self.indent_before(entry.span.start).unwrap_or(usize::MAX);
                    let line_end = entry.span.end + first_line.len();
                    after.start = entry.span.end + code.trim_end_matches(WHITE).len();
                    after.end = self.end_of_deeper_comments(line_end, column, limit);
                }
                let rest = &self.text[after.end..limit];
                if rest.contains('#') && self.indent_before(limit).is_none() {
                    return None;
                }
                Commented { span: start..entry.span.end, after, ending: entry.ending }
            });
            limit = start;
        }
        all.reverse();
        all.windows(2).all(|pair| pair[0].after.end <= pair[1].span.start).then_some(all)
    }

    fn start_line(&self, column: usize, out: &mut String) {
        out.truncate(out.trim_end_matches(WHITE).len());
        *out += self.line_break;
        out.extend(repeat_n(' ', column));
    }

    /// Writes the blank lines at `at`, which now follow `entry`, so that a block scalar does not take
    /// them in. Returns the end of the lines that this dealt with.
    fn write_blank_lines(&self, at: usize, entry: &Commented, out: &mut String) -> usize {
        let Ending::BlockScalar(chomping) = entry.ending else { return at };
        let rest = &self.text[at..];
        let white = &rest[..rest.len() - rest.trim_ascii_start().len()];
        let Some(last_break) = white.rfind(BREAKS) else { return at };
        let blank = &white[..last_break - usize::from(white[..=last_break].ends_with("\r\n"))];
        if chomping != Chomping::Keep {
            if !blank.contains(WHITE) {
                return at;
            }
            out.extend(blank.matches(BREAKS));
        }
        at + blank.len()
    }

    /// Writes the text from the end of `slot` to `next`, for `entry`, which has taken its place.
    fn write_flow_gap(
        &self,
        (slot, entry): (&Commented, &Commented),
        next: usize,
        mapping: &Mapping,
        out: &mut String,
    ) {
        let mut separator = &self.text[slot.span.end..slot.after.start];
        if slot.ending == Ending::NoValue {
            let first = mapping.entries[0].span.start;
            let is_padding = mapping.brace == Some(next) && self.text[..first].ends_with(' ');
            if !is_padding || separator.contains(',') {
                separator = separator.trim_start_matches(WHITE);
            }
        }
        let rest = &self.text[slot.after.end..next];
        let comments = &self.text[entry.after.clone()];
        let touches_next = separator.starts_with(',') || (separator.is_empty() && rest.is_empty());
        if entry.ending == Ending::NoValue && touches_next {
            out.push(' ');
        }
        *out += separator;
        if comments.contains('#') {
            out.truncate(out.trim_end_matches(WHITE).len());
            *out += comments;
            if rest.is_empty() {
                self.start_line(mapping.column + 2, out);
            }
        }
        *out += rest;
    }

    /// Puts the entries in `order`, which lists their indices. Returns where the changed text ends
    /// and how, or `None` if the entries cannot be moved.
    pub fn reorder(&mut self, mapping: &Mapping, order: &[usize]) -> Option<(usize, Ending)> {
        let slots = self.with_comments(mapping)?;
        let start = slots.first()?.span.start;
        let mut out = String::new();
        let mut last = (start, Ending::Value);
        for (at, slot) in slots.iter().enumerate() {
            let entry = &slots[order[at]];
            let text = &self.text[entry.span.clone()];
            let starts_line = match at {
                0 => self.indent_before(start).is_some(),
                _ => out.trim_end_matches(WHITE).ends_with(BREAKS),
            };
            if text.starts_with('#') && !starts_line {
                if mapping.brace.is_some() {
                    self.start_line(mapping.column + 2, &mut out);
                } else if is_suppression(text) {
                    self.start_line(mapping.column, &mut out);
                }
            }
            self.copy(entry.span.clone(), &mut out);
            let next = slots.get(at + 1).map(|next| next.span.start);
            last = if let Some(brace) = mapping.brace {
                self.write_flow_gap((slot, entry), next.unwrap_or(brace), mapping, &mut out);
                (brace, Ending::Value)
            } else {
                let end = self.write_blank_lines(slot.span.end, entry, &mut out);
                out += self.text.get(end..next.unwrap_or(end))?;
                (end, entry.ending)
            };
        }
        let outside = self.replacements.partition_point(|(old, _)| old.end <= start);
        self.replacements.truncate(outside);
        self.replacements.push((start..last.0, out));
        Some(last)
    }
}
