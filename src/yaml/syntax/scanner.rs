//! Finds where lines and tokens end, and remembers how far it has looked.
//!
//! The end of the text reads as a line break, so callers need few bounds checks of their own.

use std::cell::Cell;

use wide::u8x16;

use crate::text::Span;

/// The most bytes that are read past the end of a scan, as for a conflict marker or an escape.
const PEEK_BYTES: usize = 16;
/// A look ahead for a closing bracket gives up after this many more open ones.
const MAX_SKIPPED_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    pub start: usize,
    /// The number of spaces at its start.
    pub indent: isize,
    /// Its first byte that is neither a space nor a tab.
    pub content: usize,
}

impl Line {
    #[inline(always)]
    pub fn has_tab(&self) -> bool {
        self.width() > self.indent
    }

    /// The bytes of white space at its start.
    #[inline(always)]
    pub fn width(&self) -> isize {
        (self.content - self.start) as isize
    }
}

/// One line of a plain scalar.
#[derive(Clone, Copy)]
pub struct PlainLine {
    /// The end of its text, less trailing white space.
    pub end: usize,
    /// The colon, comment, flow indicator or line break that ends it.
    pub stop: usize,
    pub is_verbatim: bool,
}

/// The part of a quoted scalar that is on one line.
pub struct QuotedLine {
    /// After the closing quote, or at the line break.
    pub end: usize,
    pub is_closed: bool,
    pub is_verbatim: bool,
    pub bad_escape: Option<Span>,
}

pub struct Scanner<'a> {
    pub text: &'a str,
    pub bytes: &'a [u8],
    furthest: Cell<usize>,
}

#[inline(always)]
pub fn is_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

#[inline(always)]
pub fn is_white(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

#[inline(always)]
pub fn is_flow_indicator(byte: u8) -> bool {
    matches!(byte, b',' | b'[' | b']' | b'{' | b'}')
}

/// The number of hexadecimal digits after `\` and `letter`, if that is an escape.
pub fn escape_digits(letter: u8) -> Option<usize> {
    match letter {
        b'x' => Some(2),
        b'u' => Some(4),
        b'U' => Some(8),
        _ => b"0abt\tnvfre \"/\\N_LP".contains(&letter).then_some(0),
    }
}

#[inline(always)]
fn equal(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn controls(bytes: u8x16) -> u8x16 {
    bytes.min(u8x16::splat(0x1F)).simd_eq(bytes)
}

/// The bytes that a JSON string must escape.
#[inline(always)]
fn json_specials(bytes: u8x16) -> u8x16 {
    controls(bytes) | equal(bytes, b'"') | equal(bytes, b'\\')
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Scanner { text, bytes: text.as_bytes(), furthest: Cell::new(0) }
    }

    /// No byte from here on has affected the parse.
    pub fn reach(&self) -> usize {
        self.furthest.get() + PEEK_BYTES
    }

    #[inline(always)]
    pub fn seen(&self, at: usize) -> usize {
        self.furthest.set(self.furthest.get().max(at));
        at
    }

    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    pub fn is_blank(&self, at: usize) -> bool {
        matches!(self.byte(at), b' ' | b'\t' | b'\n' | b'\r')
    }

    /// Whether the byte at `at` cannot be part of a plain scalar after `-`, `?` or `:`.
    #[inline(always)]
    pub fn is_separator(&self, at: usize, in_flow: bool) -> bool {
        self.is_blank(at) || (in_flow && is_flow_indicator(self.byte(at)))
    }

    /// Whether `indicator` stands at `at`, with white space after it.
    #[inline(always)]
    pub fn is_indicator(&self, at: usize, indicator: u8) -> bool {
        self.byte(at) == indicator && self.is_blank(at + 1)
    }

    /// The first byte from `at` on that `stops` marks. It must mark a line feed.
    #[inline(always)]
    fn find(&self, mut at: usize, stops: impl Fn(u8x16) -> u8x16) -> usize {
        loop {
            let rest = self.bytes.get(at..).unwrap_or_default();
            let window = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
            match stops(u8x16::from(window)).to_bitmask() {
                0 => at += 16,
                mask => return self.seen(at + mask.trailing_zeros() as usize),
            }
        }
    }

    #[inline(always)]
    pub fn skip_white(&self, mut at: usize) -> usize {
        while is_white(self.byte(at)) {
            at += 1;
        }
        self.seen(at)
    }

    #[inline(always)]
    pub fn line_end(&self, at: usize) -> usize {
        self.find(at, |bytes| equal(bytes, b'\n') | equal(bytes, b'\r'))
    }

    /// The end of the text before `end`, less white space, but not before `start`.
    #[inline(always)]
    pub fn trim(&self, start: usize, mut end: usize) -> usize {
        while end > start && is_white(self.byte(end - 1)) {
            end -= 1;
        }
        end
    }

    /// The text from `at` to the end of its line, less trailing white space.
    pub fn rest_of_line(&self, at: usize) -> Span {
        at..self.trim(at, self.line_end(at))
    }

    /// The start of the line after the line break at `at`.
    #[inline(always)]
    pub fn after_break(&self, at: usize) -> usize {
        let is_crlf = self.byte(at) == b'\r' && self.byte(at + 1) == b'\n';
        (at + 1 + usize::from(is_crlf)).min(self.bytes.len())
    }

    pub fn next_line(&self, at: usize) -> usize {
        self.after_break(self.line_end(at))
    }

    #[inline(always)]
    pub fn line(&self, start: usize) -> Line {
        let spaces_end = self.find(start, |bytes| equal(equal(bytes, b' '), 0));
        Line { start, indent: (spaces_end - start) as isize, content: self.skip_white(spaces_end) }
    }

    /// The first line from `start` on that has more than white space.
    #[inline(always)]
    pub fn filled_line(&self, mut start: usize) -> Option<Line> {
        while start < self.bytes.len() {
            let line = self.line(start);
            if !is_break(self.byte(line.content)) {
                return Some(line);
            }
            start = self.after_break(line.content);
        }
        None
    }

    /// The first line after the one that holds `at` that is neither blank nor a comment.
    pub fn content_line_after(&self, mut at: usize) -> Option<Line> {
        loop {
            let line = self.filled_line(self.next_line(at))?;
            if self.byte(line.content) != b'#' {
                return Some(line);
            }
            at = line.content;
        }
    }

    /// Whether the line starts with `---` or `...`.
    #[inline(always)]
    pub fn is_marker(&self, line: Line) -> bool {
        line.width() == 0
            && matches!(self.bytes.get(line.start..line.start + 3), Some(b"---" | b"..."))
            && self.is_blank(line.start + 3)
    }

    /// The character that the line repeats, if it is one of Git's conflict markers.
    #[inline(always)]
    pub fn conflict_marker(&self, line: Line) -> Option<u8> {
        let first = self.byte(line.start);
        let is_marker = matches!(first, b'<' | b'=' | b'|' | b'>')
            && self.bytes[line.start..].starts_with(&[first; 7])
            && self.is_blank(line.start + 7);
        is_marker.then_some(first)
    }

    /// Whether a plain scalar may start at `at`.
    #[inline(always)]
    pub fn starts_plain(&self, at: usize, in_flow: bool) -> bool {
        match self.byte(at) {
            b'-' | b'?' | b':' => !self.is_separator(at + 1, in_flow),
            b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' | b'\''
            | b'"' | b'%' | b'@' | b'`' | b'\n' | b'\r' => false,
            _ => true,
        }
    }

    #[inline(always)]
    pub fn plain_line(&self, start: usize, in_flow: bool) -> PlainLine {
        let (mut at, mut is_verbatim) = (start, true);
        loop {
            at = self.find(at, |bytes| {
                let stops = json_specials(bytes) | equal(bytes, b':') | equal(bytes, b'#');
                if !in_flow {
                    return stops;
                }
                // Setting this bit turns square brackets into braces.
                let folded = bytes | u8x16::splat(0x20);
                stops | equal(bytes, b',') | equal(folded, b'{') | equal(folded, b'}')
            });
            match self.byte(at) {
                b':' if self.is_separator(at + 1, in_flow) => break,
                b'#' if at > start && is_white(self.byte(at - 1)) => break,
                b':' | b'#' => {}
                b'\n' | b'\r' | b',' | b'[' | b']' | b'{' | b'}' => break,
                _ => is_verbatim = false,
            }
            at += 1;
        }
        PlainLine { end: self.trim(start, at), stop: at, is_verbatim }
    }

    /// Scans from `at`, which is inside a scalar that `quote` opened.
    #[inline(always)]
    pub fn quoted_line(&self, mut at: usize, quote: u8) -> QuotedLine {
        let (mut is_verbatim, mut bad_escape) = (true, None);
        loop {
            at = self.find(at, |bytes| json_specials(bytes) | equal(bytes, quote));
            match self.byte(at) {
                b'\'' if self.byte(at + 1) == b'\'' => at += 1,
                byte if byte == quote => {
                    return QuotedLine { end: at + 1, is_closed: true, is_verbatim, bad_escape };
                }
                b'\n' | b'\r' => {
                    return QuotedLine { end: at, is_closed: false, is_verbatim, bad_escape };
                }
                b'\\' if quote == b'"' && !is_break(self.byte(at + 1)) => {
                    bad_escape = bad_escape.or_else(|| self.bad_escape(at));
                    at += 1;
                }
                _ => {}
            }
            is_verbatim = false;
            at += 1;
        }
    }

    fn bad_escape(&self, at: usize) -> Option<Span> {
        let is_valid = escape_digits(self.byte(at + 1)).is_some_and(|count| {
            (at + 2..at + 2 + count).all(|digit| self.byte(digit).is_ascii_hexdigit())
        });
        (!is_valid).then(|| at..self.text.ceil_char_boundary(at + 2))
    }

    /// The end of an anchor's or an alias's name, or of a tag.
    pub fn name_end(&self, mut at: usize) -> usize {
        while !self.is_separator(at, true) {
            at += 1;
        }
        self.seen(at)
    }

    /// The end of the bracket that closes `depth` open collections, if it is before `limit`.
    ///
    /// With a `depth` of 0, `at` is an opening bracket.
    pub fn flow_end(
        &self,
        mut at: usize,
        mut depth: usize,
        limit: usize,
        is_one_line: bool,
    ) -> Option<usize> {
        let max_depth = depth + MAX_SKIPPED_DEPTH;
        let (mut quote, mut is_in_plain) = (None, false);
        while self.seen(at) < limit.min(self.bytes.len()) && depth <= max_depth {
            let byte = self.byte(at);
            if is_break(byte) {
                let line = self.line(self.after_break(at));
                let is_block_item = quote.is_none() && self.is_indicator(line.content, b'-');
                if is_one_line || is_block_item || self.is_marker(line) {
                    return None;
                }
                at = line.content;
                continue;
            } else if let Some(open) = quote {
                let part = self.quoted_line(at, open);
                (at, quote) = (part.end, quote.filter(|_| !part.is_closed));
                continue;
            }
            match byte {
                b'[' | b'{' => (depth, is_in_plain) = (depth + 1, false),
                b']' | b'}' if depth <= 1 => return Some(at + 1),
                b']' | b'}' => (depth, is_in_plain) = (depth - 1, false),
                b',' => is_in_plain = false,
                b' ' | b'\t' => {}
                b'#' if at == 0 || self.is_blank(at - 1) => at = self.line_end(at) - 1,
                b':' if !is_in_plain || self.is_separator(at + 1, true) => is_in_plain = false,
                b'?' if !is_in_plain && self.is_blank(at + 1) => {}
                b'"' | b'\'' if !is_in_plain => quote = Some(byte),
                b'&' | b'!' | b'*' if !is_in_plain => at = self.name_end(at) - 1,
                _ => (at, is_in_plain) = (self.plain_line(at, true).stop.max(at + 1) - 1, true),
            }
            at += 1;
        }
        None
    }

    /// The first control character in `span` that YAML does not allow.
    pub fn first_control(&self, span: Span) -> Option<usize> {
        const STRIDE: usize = 256;
        let is_control = |byte: u8| byte < b' ' && byte != b'\n' && byte != b'\r' && byte != b'\t';
        // A fold has no early exit, so the compiler vectorises it.
        let has_control = |run: &[u8]| run.iter().fold(false, |any, &byte| any | is_control(byte));
        let from =
            span.start + self.bytes[span.clone()].chunks(STRIDE).position(has_control)? * STRIDE;
        (from..span.end).find(|&at| is_control(self.bytes[at]))
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 16] {
    let mut window = [b'\n'; 16];
    window[..rest.len()].copy_from_slice(rest);
    window
}
