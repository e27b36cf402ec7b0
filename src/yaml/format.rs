//! The formatter. It changes indentation and the spaces between tokens, and nothing else.
//!
//! Each block collection is given a new column. Lines inside a scalar or a flow collection keep their
//! shape and move with it. The result is used only if it parses to the same data.

use std::iter::repeat_n;

use super::digest::{have_same_data, parse};
use super::syntax::{
    BlockLayout, Bounds, Collection, Properties, Scalar, Sink, Style, SyntaxError, Token,
};
use crate::limits::{Cancel, Cancelled};
use crate::text::Span;
use crate::text::scan::line_ending;

/// The width of a `-`, `?` or `:` and its space.
const INDICATOR_WIDTH: usize = 2;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub indent: usize,
    /// Whether braces have a space inside them. By default each keeps what it has.
    pub bracket_spacing: Option<bool>,
    pub insert_final_newline: bool,
    /// The formatter gives up once the result is longer than this.
    pub max_bytes: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Formatted {
    /// The text is formatted already, or has an error.
    Unchanged,
    Changed(String),
    TooLong,
    /// The result would not parse to the same data.
    ChangesData,
}

pub fn format(
    text: &str,
    layout: Layout,
    bounds: Bounds,
    cancel: &Cancel,
) -> Result<Formatted, Cancelled> {
    let start = text.len() - text.trim_start_matches('\u{FEFF}').len();
    let formatter = Formatter {
        text,
        layout,
        out: Output {
            text,
            written: String::new(),
            copied: 0,
            max_bytes: layout.max_bytes,
            is_too_long: false,
        },
        end: start,
        line_start: start,
        last: Last::LineStart,
        awaits_node: false,
        blocks: Vec::new(),
        flow: None,
        comments: Vec::new(),
        block_scalar_indent: None,
        has_error: false,
    };
    let mut formatter = parse(text, bounds, formatter, cancel)?;
    if formatter.has_error {
        return Ok(Formatted::Unchanged);
    }
    formatter.finish();
    let Output { mut written, copied, is_too_long, .. } = formatter.out;
    if is_too_long {
        return Ok(Formatted::TooLong);
    } else if copied == 0 && written.is_empty() {
        return Ok(Formatted::Unchanged);
    }
    written += &text[copied..];
    let is_safe = have_same_data(text, &written, bounds, cancel)?;
    Ok(if is_safe { Formatted::Changed(written) } else { Formatted::ChangesData })
}

/// The new text. Nothing is copied until something changes.
struct Output<'a> {
    text: &'a str,
    written: String,
    /// How much of `text` is dealt with.
    copied: usize,
    max_bytes: usize,
    is_too_long: bool,
}

impl Output<'_> {
    /// Replaces the white space in `span` with `count` spaces.
    #[inline(always)]
    fn set_spaces(&mut self, span: Span, count: usize) {
        let old = &self.text.as_bytes()[span.clone()];
        if old.len() == count && old.iter().all(|&byte| byte == b' ') {
            return;
        }
        let len = self.written.len() + (span.start - self.copied) + count;
        self.is_too_long |= len > self.max_bytes;
        if self.is_too_long {
            return;
        }
        self.written += &self.text[self.copied..span.start];
        self.written.extend(repeat_n(' ', count));
        self.copied = span.end;
    }
}

/// An open block collection.
#[derive(Clone, Copy)]
struct Block {
    old: usize,
    new: usize,
    /// How far its current entry's content is indented past it.
    step: usize,
}

/// The outermost open flow collection.
struct Flow {
    depth: usize,
    shift: isize,
    /// Whether it is a `{{ placeholder }}`, or inside one, from this depth on.
    placeholder_depth: Option<usize>,
}

/// The kind of the last token, which decides the space after it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    LineStart,
    Scalar,
    /// An alias, an anchor or a tag, whose name would take in a colon right after it.
    Name,
    Bracket(u8),
    Other,
}

struct Formatter<'a> {
    text: &'a str,
    layout: Layout,
    out: Output<'a>,
    /// The end of the last token.
    end: usize,
    line_start: usize,
    last: Last,
    /// Whether the last token is a colon, an indicator, a tag or an anchor.
    awaits_node: bool,
    blocks: Vec<Block>,
    flow: Option<Flow>,
    /// Comments on lines of their own, which wait for the next line's column. Each has the column
    /// that it would get from the collections before it.
    comments: Vec<(Span, usize)>,
    /// The new indentation of a block scalar that is the last token.
    block_scalar_indent: Option<usize>,
    has_error: bool,
}

/// The lines of `span` after its first. Each is the span of its leading white space.
fn later_lines(text: &str, span: Span) -> impl Iterator<Item = Span> {
    let bytes = &text.as_bytes()[..span.end];
    let breaks =
        memchr::memchr2_iter(b'\n', b'\r', &bytes[span.start..]).map(move |at| span.start + at);
    let ends = breaks.filter(move |&at| !bytes[at..].starts_with(b"\r\n"));
    ends.map(move |at| {
        at + 1
            ..at + 1
                + bytes[at + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    })
}

impl Formatter<'_> {
    /// The new column for a node or an entry that starts in column `old`.
    fn column(&self, old: usize) -> usize {
        match (&self.flow, self.blocks.last()) {
            (Some(flow), _) => self.continued(old, flow.shift),
            (None, Some(block)) if old <= block.old => block.new,
            (None, Some(block)) => block.new + block.step,
            (None, None) => 0,
        }
    }

    /// The new column for a further line of a node that moves by `shift`.
    fn continued(&self, old: usize, shift: isize) -> usize {
        let least =
            self.blocks.last().map_or(0, |block| if old > block.old { block.new + 1 } else { 0 });
        old.saturating_add_signed(shift).max(least)
    }

    /// How far the further lines of the node at `start` move: with it if it starts its line, and
    /// otherwise with its parent.
    fn shift(&self, start: usize) -> isize {
        let before = self.text.as_bytes().get(self.line_start..start).unwrap_or_default();
        match (&self.flow, self.blocks.last()) {
            (Some(flow), _) => flow.shift,
            _ if !before.starts_with(b"---")
                && before.iter().all(|byte| b" \t-".contains(byte)) =>
            {
                self.column(before.len()) as isize - before.len() as isize
            }
            (None, block) => block.map_or(0, |block| block.new as isize - block.old as isize),
        }
    }

    /// Removes the white space at the ends of the lines before `start`. Returns whether there were any.
    #[inline(always)]
    fn pass_lines(&mut self, start: usize) -> bool {
        let (from, mut has_break) = (self.end, self.last == Last::LineStart);
        for at in from..start {
            if matches!(self.text.as_bytes()[at], b'\n' | b'\r') {
                if at > self.end {
                    self.out.set_spaces(self.end..at, 0);
                }
                (self.end, self.line_start, has_break) = (at + 1, at + 1, true);
            }
        }
        has_break
    }

    /// The column of the token at `start`, before the gap in front of it has been passed.
    fn old_column(&self, start: usize) -> usize {
        let gap_start = self.end.min(start);
        let last_break = self.text.as_bytes()[gap_start..start]
            .iter()
            .rposition(|byte| matches!(byte, b'\n' | b'\r'));
        start - last_break.map_or(self.line_start, |at| gap_start + at + 1)
    }

    /// Writes the waiting comments. One that is level with the next line stays level with it.
    fn place_comments(&mut self, next_old: usize, next_new: usize) {
        for (span, own) in std::mem::take(&mut self.comments) {
            self.pass_lines(span.start);
            let old = span.start - self.end;
            let would_be_text = self.block_scalar_indent.take().is_some_and(|indent| own >= indent);
            let new = if old == next_old || would_be_text { next_new } else { own };
            self.out.set_spaces(self.end..span.start, new);
            (self.end, self.last) = (span.end, Last::Other);
        }
    }

    /// Writes the gap before a token: its indentation, or else `spaces` if that is given.
    #[inline(always)]
    fn place(&mut self, span: Span, spaces: Option<usize>, kind: Last) {
        if self.has_error {
            return;
        } else if !self.comments.is_empty() {
            let old = self.old_column(span.start);
            self.place_comments(old, self.column(old));
        }
        let is_placeholder =
            self.flow.as_ref().is_some_and(|flow| flow.placeholder_depth.is_some());
        if self.pass_lines(span.start) {
            self.out.set_spaces(self.end..span.start, self.column(span.start - self.end));
        } else if let Some(spaces) = spaces.filter(|_| !is_placeholder) {
            self.out.set_spaces(self.end..span.start, spaces);
        }
        (self.end, self.last, self.block_scalar_indent) = (span.end, kind, None);
        self.awaits_node = false;
    }

    /// The spaces to keep before the comma or closing bracket at `next`. After an empty value there
    /// is one, since libyaml and PyYAML reject or misread `[a:]` and `[!Tag]`.
    fn after_entry(&self, next: usize) -> usize {
        usize::from(self.awaits_node && next > self.end)
    }

    /// The spaces between a bracket and the token next to it, which start at `self.end`.
    fn inside_bracket(&self, bracket: u8, next: usize) -> usize {
        let is_brace = matches!(bracket, b'{' | b'}');
        usize::from(is_brace && self.layout.bracket_spacing.unwrap_or(next > self.end))
    }

    #[inline(always)]
    fn place_node(&mut self, span: Span, kind: Last) {
        let spaces = match self.last {
            Last::Bracket(bracket @ (b'[' | b'{')) => self.inside_bracket(bracket, span.start),
            _ => 1,
        };
        self.place(span, Some(spaces), kind);
    }

    fn comment(&mut self, span: Span) {
        let old = self.old_column(span.start);
        if self.comments.is_empty() && self.last != Last::LineStart && span.start - old < self.end {
            return self.place(span, None, Last::Other);
        }
        let around = self.blocks.iter().rfind(|block| block.old <= old);
        let own = match (&self.flow, around) {
            (Some(flow), _) => old.saturating_add_signed(flow.shift),
            (None, Some(block)) => block.new + (old - block.old),
            (None, None) => old,
        };
        self.comments.push((span, own));
    }

    fn block_scalar(&mut self, start: usize, layout: BlockLayout) {
        let header_len = self.text[start..layout.body_start].trim_ascii_end().len();
        self.place_node(start..start + header_len, Last::Other);
        let indent = match self.blocks.last() {
            Some(block) if layout.has_indent_digit => layout.indent + block.new - block.old,
            Some(block) => block.new + block.step,
            None => layout.indent,
        };
        self.pass_lines(layout.body_start);
        let body = layout.body_start - 1..layout.body_end;
        for white in later_lines(self.text, body)
            .filter(|white| (layout.body_start..layout.body_end).contains(&white.start))
        {
            let is_empty = self
                .text
                .as_bytes()
                .get(white.end)
                .is_none_or(|byte| matches!(byte, b'\n' | b'\r'));
            if is_empty && white.len() <= layout.indent {
                self.out.set_spaces(white, 0);
            } else {
                self.out.set_spaces(white.start..white.start + layout.indent, indent);
            }
        }
        (self.end, self.line_start) = (layout.body_end, layout.body_end);
        (self.last, self.block_scalar_indent) = (Last::LineStart, Some(indent));
    }

    fn flow_scalar(&mut self, span: Span) {
        let shift = self.shift(span.start);
        for white in later_lines(self.text, span) {
            self.line_start = white.start;
            let line = &self.text.as_bytes()[white.start..];
            let old = line.iter().take_while(|&&byte| byte == b' ').count();
            if matches!(line[white.len()], b'\n' | b'\r') {
                self.out.set_spaces(white, 0);
            } else {
                self.out.set_spaces(white.start..white.start + old, self.continued(old, shift));
            }
        }
    }

    fn finish(&mut self) {
        let len = self.text.len();
        self.place_comments(0, 0);
        // A line break after a block scalar would become part of it.
        let lacks_newline =
            !self.pass_lines(len) || (self.end > self.line_start && self.last != Last::LineStart);
        self.out.set_spaces(self.end..len, 0);
        if lacks_newline && self.layout.insert_final_newline {
            self.out.written += &self.text[self.out.copied..];
            self.out.written += line_ending(self.text.as_bytes()).unwrap_or("\n");
            self.out.copied = len;
        }
    }
}

impl Sink for Formatter<'_> {
    fn open(&mut self, collection: Collection, span: Span, _: &Properties) {
        if self.has_error {
            return;
        } else if collection.is_block() {
            let old = self.old_column(span.start);
            let step = if collection.is_mapping() { self.layout.indent } else { INDICATOR_WIDTH };
            return self.blocks.push(Block { old, new: self.column(old), step });
        }
        if !span.is_empty() {
            self.place_node(span.clone(), Last::Bracket(self.text.as_bytes()[span.start]));
        }
        let shift = self.shift(span.start);
        let flow = self.flow.get_or_insert(Flow { depth: 0, shift, placeholder_depth: None });
        flow.depth += 1;
        if self.text[span.start..].starts_with("{{") {
            flow.placeholder_depth.get_or_insert(flow.depth);
        }
    }

    fn close(&mut self, span: Span) {
        if !span.is_empty() {
            let bracket = self.text.as_bytes()[span.start];
            let is_empty = matches!(self.last, Last::Bracket(b'[' | b'{'));
            let spaces = if is_empty { 0 } else { self.inside_bracket(bracket, span.start) };
            let spaces = spaces.max(self.after_entry(span.start));
            self.place(span, Some(spaces), Last::Bracket(bracket));
        }
        let Some(flow) = &mut self.flow else {
            self.blocks.pop();
            return;
        };
        flow.placeholder_depth.take_if(|depth| *depth == flow.depth);
        flow.depth -= 1;
        self.flow.take_if(|flow| flow.depth == 0);
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: &Scalar, _: &Properties) {
        match scalar.style {
            _ if self.has_error => {}
            _ if scalar.span.is_empty() => {
                self.last = if self.last == Last::LineStart { self.last } else { Last::Name }
            }
            Style::Block(layout) => self.block_scalar(scalar.span.start, layout),
            _ => {
                self.place_node(scalar.span.clone(), Last::Scalar);
                if !scalar.is_verbatim {
                    self.flow_scalar(scalar.span.clone());
                }
            }
        }
    }

    fn alias(&mut self, span: Span) {
        self.place_node(span, Last::Name);
    }

    #[inline(always)]
    fn token(&mut self, token: Token, span: Span) {
        match token {
            _ if self.has_error => {}
            Token::Comment => self.comment(span),
            Token::Property => self.place_node(span, Last::Name),
            Token::Marker => self.place(span, None, Last::Other),
            Token::Colon | Token::Comma => {
                let is_after_name = self.last == Last::Name && token == Token::Colon;
                let spaces = if token == Token::Comma { self.after_entry(span.start) } else { 0 };
                self.place(span, (!is_after_name).then_some(spaces), Last::Other);
                if let Some(block) = self.blocks.last_mut().filter(|_| self.flow.is_none()) {
                    block.step = self.layout.indent;
                }
            }
            Token::Indicator => {
                self.place_node(span, Last::Other);
                if let Some(block) = self.blocks.last_mut().filter(|_| self.flow.is_none()) {
                    block.step = INDICATOR_WIDTH;
                }
            }
        }
        self.awaits_node = matches!(token, Token::Colon | Token::Indicator | Token::Property);
    }

    fn error(&mut self, _: SyntaxError) {
        self.has_error = true;
    }
}
