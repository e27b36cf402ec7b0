//! The parser's data, and the steps that the block and flow grammars share.

use super::error::{ErrorKind, SyntaxError};
use super::events::{Collection, Properties, Scalar, Sink, Style, Token};
use super::scanner::{Line, Scanner, is_break, is_flow_indicator};
use super::state::{Frame, Phase, State, Tolerated};
use crate::text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub max_depth: usize,
    /// A node up to this size is *small*. The parser never pauses inside a small node, so a sink can
    /// treat it as a whole. Recovery also looks no further ahead than this.
    pub small_bytes: usize,
}

impl Bounds {
    pub fn with_max_depth(max_depth: usize) -> Bounds {
        Bounds { max_depth, small_bytes: 64 * 1024 }
    }
}

pub struct Parser<'a, S> {
    pub sink: S,
    pub(super) scan: Scanner<'a>,
    pub(super) bounds: Bounds,
    pub(super) state: State,
    /// Where to go on. Outside a flow collection, it is the start of a line.
    pub(super) at: usize,
    pub(super) line: Line,
    /// The end of the last token that was not a comment.
    pub(super) token_end: usize,
    /// Whether a block collection or the document is waiting for a node.
    pub(super) awaits_node: bool,
    /// Whether that node counts as invalid if it turns out to be empty.
    pub(super) awaits_after_error: bool,
    /// The properties that have been read for the next node.
    pub(super) properties: Properties,
    pub(super) has_ended: bool,
}

impl<'a, S: Sink> Parser<'a, S> {
    /// A parser at the start of `text`, in the state that the text before it left.
    pub fn new(text: &'a str, state: State, bounds: Bounds, sink: S) -> Self {
        let scan = Scanner::new(text);
        Parser {
            sink,
            line: scan.line(0),
            scan,
            bounds,
            state,
            at: 0,
            token_end: 0,
            awaits_node: false,
            awaits_after_error: false,
            properties: Properties::NONE,
            has_ended: false,
        }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    /// No byte from here on has affected the parse so far.
    pub fn reach(&self) -> usize {
        self.scan.seen(self.at);
        self.scan.reach()
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The state to resume from, and the sink.
    pub fn stop(mut self) -> (State, S) {
        for frame in &mut self.state.frames {
            (frame.start, frame.has_several_entries) = (None, true);
        }
        (self.state, self.sink)
    }

    /// Where a collection starts, if it is still small at `at`.
    pub(super) fn small_start(&self, frame: &Frame, at: usize) -> Option<usize> {
        frame.start.filter(|&start| at.saturating_sub(start) <= self.bounds.small_bytes)
    }

    pub(super) fn can_pause(&self) -> bool {
        let is_large = |frame| self.small_start(frame, self.at).is_none();
        !self.awaits_node && self.state.frames.last().is_none_or(is_large) && self.sink.can_pause()
    }

    /// The column that the lines of the next node must be indented past.
    #[inline(always)]
    pub(super) fn parent_indent(&self) -> isize {
        self.state.frames.last().map_or(-1, |frame| frame.indent)
    }

    pub(super) fn is_too_deep(&self) -> bool {
        self.state.frames.len() >= self.bounds.max_depth
    }

    /// Reports an error, unless it is likely to be a result of the last one.
    #[cold]
    pub(super) fn error(&mut self, kind: ErrorKind, span: Span) {
        let is_about_layout = matches!(
            kind,
            ErrorKind::Indentation { .. }
                | ErrorKind::StrayLine
                | ErrorKind::UnexpectedItem
                | ErrorKind::AfterRoot
        );
        let state = &mut self.state;
        let is_repeat = state.line_has_error
            || state.is_in_conflict
            || (is_about_layout && state.previous_line_has_error);
        state.line_has_error = true;
        if !is_repeat {
            self.sink.error(SyntaxError { kind, span });
        }
    }

    /// The character at `at`.
    pub(super) fn character(&self, at: usize) -> Span {
        at..self.scan.text.ceil_char_boundary(at + 1)
    }

    #[inline(always)]
    pub(super) fn begin_line(&mut self) {
        self.state.previous_line_has_error = std::mem::take(&mut self.state.line_has_error);
        self.state.shift = 0;
    }

    #[inline(always)]
    pub(super) fn token(&mut self, token: Token, span: Span) {
        self.token_end = span.end;
        self.sink.token(token, span);
    }

    /// Reports the comment at `at`, and returns its end.
    pub(super) fn comment(&mut self, at: usize) -> usize {
        let end = self.scan.line_end(at);
        self.sink.token(Token::Comment, at..self.scan.trim(at, end));
        end
    }

    /// Whether only a comment or nothing follows on the line. `at` is after any white space.
    #[inline(always)]
    pub(super) fn is_line_over(&self, at: usize) -> bool {
        matches!(self.scan.byte(at), b'\n' | b'\r' | b'#')
    }

    /// Moves to the next line. Only a comment may follow `end` on this one.
    #[inline(always)]
    pub(super) fn finish_line(&mut self, end: usize) {
        let mut at = self.scan.skip_white(end);
        if !is_break(self.scan.byte(at)) {
            at = self.unexpected_text_or_comment(at);
        }
        self.at = self.scan.after_break(at);
    }

    fn unexpected_text_or_comment(&mut self, at: usize) -> usize {
        let rest = self.scan.rest_of_line(at);
        match self.scan.byte(at) {
            b'#' if at > 0 && self.scan.is_blank(at - 1) => return self.comment(at),
            b'#' => self.error(ErrorKind::CommentWithoutSpace, at..at + 1),
            _ => self.error(ErrorKind::TrailingText, rest),
        }
        self.scan.line_end(at)
    }

    /// Moves past the line that holds `at`, and the lines after it that are indented past `indent`.
    /// Returns the end of their text.
    pub(super) fn skip_lines(&mut self, at: usize, indent: isize) -> usize {
        let mut last = at;
        while let Some(line) = self.scan.content_line_after(last) {
            if line.indent <= indent || self.scan.is_marker(line) {
                break;
            }
            last = line.content;
        }
        self.at = self.scan.next_line(last);
        self.token_end = self.scan.rest_of_line(last).end;
        self.token_end
    }

    /// Opens a collection, which takes the pending properties.
    #[inline(always)]
    pub(super) fn open(&mut self, collection: Collection, span: Span, indent: isize) {
        self.state.frames.push(Frame {
            collection,
            phase: if collection.is_block() { Phase::Done } else { Phase::Entry },
            indent,
            tolerated: Tolerated::None,
            has_several_entries: false,
            start: Some(span.start),
        });
        (self.awaits_node, self.awaits_after_error) = (false, false);
        self.token_end = span.end;
        self.sink.open(collection, span, &self.properties);
        self.properties = Properties::NONE;
    }

    /// Closes the innermost collection, which has no closing bracket.
    #[inline(always)]
    pub(super) fn close(&mut self) {
        if self.state.frames.pop().is_some_and(|frame| frame.phase == Phase::AfterKey) {
            self.empty_node();
        }
        self.sink.close(self.token_end..self.token_end);
    }

    /// Reports a scalar, which takes the pending properties.
    #[inline(always)]
    pub(super) fn scalar(&mut self, scalar: &Scalar) {
        (self.awaits_node, self.awaits_after_error) = (false, false);
        self.token_end = scalar.span.end;
        self.sink.scalar(scalar, &self.properties);
        self.properties = Properties::NONE;
    }

    pub(super) fn empty_node(&mut self) {
        let at = self.token_end;
        let scalar =
            if self.awaits_after_error { Scalar::invalid(at..at) } else { Scalar::empty(at) };
        self.scalar(&scalar);
    }

    pub(super) fn alias(&mut self, span: Span) {
        if span.len() == 1 {
            self.error(ErrorKind::EmptyName, span.clone());
            return self.scalar(&Scalar::invalid(span));
        } else if !self.properties.is_empty() {
            self.error(ErrorKind::AliasWithProperties, span.clone());
            return self.scalar(&Scalar::invalid(span));
        }
        (self.awaits_node, self.awaits_after_error) = (false, false);
        self.token_end = span.end;
        self.sink.alias(span);
    }

    /// Scans the quoted scalar at `start`. Returns it with whether it is on one line, or `None` if
    /// it has no closing quote.
    #[inline(always)]
    pub(super) fn quoted(&mut self, start: usize, in_flow: bool) -> Option<(Scalar, bool)> {
        let quote = self.scan.byte(start);
        let mut part = self.scan.quoted_line(start + 1, quote);
        let is_one_line = part.is_closed;
        let mut bad_escape = part.bad_escape.take();
        while !part.is_closed {
            let line = self.scan.filled_line(self.scan.after_break(part.end))?;
            // Like libyaml, this accepts lines that are indented too little, but only for so long.
            let is_too_far =
                line.indent <= self.parent_indent() && line.start - start > self.bounds.small_bytes;
            if is_too_far || self.scan.is_marker(line) {
                return None;
            }
            part = self.scan.quoted_line(line.content, quote);
            bad_escape = bad_escape.or(part.bad_escape.take());
        }
        if !is_one_line {
            // If text follows, the quote that seemed to close this string opens another.
            let next = self.scan.skip_white(part.end);
            let byte = self.scan.byte(next);
            let is_comment = byte == b'#' && next > part.end;
            let is_flow_syntax = in_flow && (byte == b':' || is_flow_indicator(byte));
            if !is_break(byte) && !is_comment && !is_flow_syntax {
                return None;
            }
        }
        let span = start..part.end;
        if let Some(escape) = bad_escape {
            self.error(ErrorKind::BadEscape, escape);
            return Some((Scalar::invalid(span), is_one_line));
        }
        let style = if quote == b'"' { Style::DoubleQuoted } else { Style::SingleQuoted };
        Some((Scalar { span, style, is_verbatim: is_one_line && part.is_verbatim }, is_one_line))
    }

    /// Where the colon is, if the flow collection at `start` is an implicit key.
    pub(super) fn colon_after_flow(&self, start: usize) -> Option<usize> {
        /// YAML allows 1,024 characters.
        const MAX_KEY_BYTES: usize = 4096;
        let end = self.scan.flow_end(start, 0, start + MAX_KEY_BYTES, true)?;
        Some(self.scan.skip_white(end)).filter(|&at| self.scan.byte(at) == b':')
    }
}
