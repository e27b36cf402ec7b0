//! The flow grammar: collections in brackets.
//!
//! Lines that are indented too little are accepted, as libyaml accepts them, if the brackets do
//! close. If they do not, such a line is where the block around them resumes.

use super::error::ErrorKind;
use super::events::{Collection, Scalar, Sink, Style, Token};
use super::parser::Parser;
use super::scanner::{Line, is_break};
use super::state::Phase;
use crate::text::Span;

/// Why the parser left a flow collection.
#[derive(PartialEq, Eq)]
enum FlowEnd {
    /// `at` is after the last bracket.
    Closed,
    /// `at` is the start of a line.
    Unclosed,
    Paused,
}

impl<S: Sink> Parser<'_, S> {
    #[inline(always)]
    pub(super) fn is_in_flow(&self) -> bool {
        self.state.frames.last().is_some_and(|frame| !frame.collection.is_block())
    }

    /// Takes the rest of the open flow collections, and their last line. Returns `false` if it paused.
    pub(super) fn flow_value(&mut self, until: usize) -> bool {
        let end = self.flow(until);
        if end == FlowEnd::Closed {
            self.finish_line(self.at);
        }
        end != FlowEnd::Paused
    }

    /// Takes the rest of a flow collection that is a key. Returns whether it was closed.
    pub(super) fn flow_key_content(&mut self) -> bool {
        self.flow(usize::MAX) == FlowEnd::Closed
    }

    /// Opens the collection whose bracket is at `at`, or skips it if it nests too deeply.
    pub(super) fn open_flow(&mut self, at: usize) {
        if self.is_too_deep() {
            self.error(ErrorKind::TooDeep, at..at + 1);
            self.at = self.deep_flow_end(at);
            return self.scalar(&Scalar::invalid(at..self.at));
        }
        let is_mapping = self.scan.byte(at) == b'{';
        let collection =
            if is_mapping { Collection::FlowMapping } else { Collection::FlowSequence };
        self.open(collection, at..at + 1, self.parent_indent());
        self.at = at + 1;
    }

    /// Matches brackets by counting them, which needs no memory.
    fn deep_flow_end(&self, mut at: usize) -> usize {
        let mut depth = 0usize;
        while let Some(&byte) = self.scan.bytes.get(at) {
            at += 1;
            match byte {
                b'[' | b'{' => depth += 1,
                b']' | b'}' if depth == 1 => break,
                b']' | b'}' => depth -= 1,
                b'"' => at = self.scan.quoted_line(at, byte).end,
                _ => {}
            }
        }
        self.scan.seen(at)
    }

    fn top(&self) -> (Collection, Phase) {
        let top = self.state.frames.last();
        top.map_or((Collection::FlowSequence, Phase::Done), |frame| (frame.collection, frame.phase))
    }

    fn set_phase(&mut self, phase: Phase) {
        if let Some(frame) = self.state.frames.last_mut() {
            frame.phase = phase;
        }
    }

    fn flow(&mut self, until: usize) -> FlowEnd {
        while self.is_in_flow() {
            let at = self.scan.skip_white(self.at);
            let phase = self.top().1;
            match self.scan.byte(at) {
                b'\n' | b'\r' if self.next_flow_line(at) => {}
                b'\n' | b'\r' => return self.abandon_flow(),
                b'#' => {
                    if at == self.token_end {
                        self.error(ErrorKind::CommentWithoutSpace, at..at + 1);
                    }
                    self.at = self.comment(at);
                }
                b',' => {
                    if phase == Phase::Entry && self.properties.is_empty() {
                        self.error(ErrorKind::ExtraComma, at..at + 1);
                    }
                    self.end_flow_entry();
                    self.token(Token::Comma, at..at + 1);
                    self.at = at + 1;
                    if self.at >= until && self.can_pause() {
                        return FlowEnd::Paused;
                    }
                }
                b']' | b'}' => self.close_flow(at),
                b'?' if phase == Phase::Entry
                    && self.properties.is_empty()
                    && self.scan.is_blank(at + 1) =>
                {
                    self.open_pair(at);
                    self.set_phase(Phase::Key);
                    self.token(Token::Indicator, at..at + 1);
                    self.at = at + 1;
                }
                b':' if phase == Phase::AfterKey || self.scan.is_separator(at + 1, true) => {
                    self.flow_colon(at, phase);
                }
                b'&' | b'!' => {
                    self.expect_flow_node(at);
                    let (property, end) = self.property(at, true);
                    self.add_properties(property);
                    self.at = end;
                }
                _ => self.flow_node(at),
            }
        }
        self.state.is_flow_closed = false;
        FlowEnd::Closed
    }

    /// Moves past the line break at `at`. Returns whether the collection goes on.
    fn next_flow_line(&mut self, at: usize) -> bool {
        self.at = self.scan.after_break(at);
        let line = loop {
            let Some(line) = self.scan.filled_line(self.at) else { return false };
            if !self.skip_conflict_marker(line) {
                break line;
            }
        };
        let first = self.scan.byte(line.content);
        if first != b'#' && !self.continues_flow(line) {
            return false;
        }
        self.begin_line();
        self.at = line.content;
        if line.indent <= self.parent_indent() && first != b'#' {
            if line.has_tab() {
                self.error(ErrorKind::Tab, line.start + line.indent as usize..line.content);
            } else if first == b':' {
                self.error(ErrorKind::UnexpectedColon, self.at..self.at + 1);
            }
        }
        true
    }

    fn continues_flow(&mut self, line: Line) -> bool {
        if self.scan.is_marker(line) {
            return false;
        } else if line.indent > self.parent_indent()
            || matches!(self.scan.byte(line.content), b']' | b'}')
        {
            return true;
        } else if !self.state.is_flow_closed {
            let flows =
                self.state.frames.iter().rev().take_while(|frame| !frame.collection.is_block());
            let depth = flows.filter(|frame| frame.collection != Collection::FlowPair).count();
            let limit = line.content + self.bounds.small_bytes;
            self.state.is_flow_closed =
                self.scan.flow_end(line.content, depth, limit, false).is_some();
        }
        self.state.is_flow_closed
    }

    /// Reports and closes the innermost collection, which lacks its bracket.
    fn close_unclosed(&mut self) {
        self.end_flow_entry();
        let end = self.token_end;
        let start = self.state.frames.last().and_then(|frame| self.small_start(frame, end));
        self.error(ErrorKind::UnclosedBracket, start.map_or(end..end, |start| start..start + 1));
        self.close();
    }

    #[cold]
    fn abandon_flow(&mut self) -> FlowEnd {
        while self.is_in_flow() {
            self.close_unclosed();
        }
        self.state.is_flow_closed = false;
        FlowEnd::Unclosed
    }

    fn close_flow(&mut self, at: usize) {
        self.end_flow_entry();
        let is_mapping = self.scan.byte(at) == b'}';
        let wanted = if is_mapping { Collection::FlowMapping } else { Collection::FlowSequence };
        if self.top().0 != wanted {
            // If the next bracket closes the outer collection, this one is only of the wrong kind.
            let mut outer = self.state.frames.iter().rev().skip(1);
            let outer = outer.find(|frame| frame.collection != Collection::FlowPair);
            let is_repeated = self.scan.byte(self.scan.skip_white(at + 1)) == self.scan.byte(at);
            if outer.is_some_and(|frame| frame.collection == wanted) && !is_repeated {
                self.close_unclosed();
                self.end_flow_entry();
            } else {
                self.error(ErrorKind::WrongBracket, at..at + 1);
            }
        }
        self.state.frames.pop();
        self.sink.close(at..at + 1);
        (self.at, self.token_end) = (at + 1, at + 1);
    }

    /// Supplies whatever nodes the current entry has left out.
    #[inline(always)]
    fn end_flow_entry(&mut self) {
        let (collection, phase) = self.top();
        let missing = match phase {
            Phase::Entry if self.properties.is_empty() => 0,
            Phase::Entry | Phase::Key => 1 + usize::from(collection.is_mapping()),
            Phase::AfterKey | Phase::Value => 1,
            Phase::Done => 0,
        };
        (0..missing).for_each(|_| self.empty_node());
        self.set_phase(Phase::Entry);
        if collection == Collection::FlowPair {
            self.close();
            self.set_phase(Phase::Entry);
        }
    }

    /// In a sequence, opens the mapping of one entry whose key is at `at`.
    fn open_pair(&mut self, at: usize) {
        if self.top().0 == Collection::FlowSequence {
            let of_key = std::mem::take(&mut self.properties);
            let start = of_key.start().unwrap_or(at);
            self.open(Collection::FlowPair, start..start, self.parent_indent());
            (self.properties, self.token_end) = (of_key, at);
        }
    }

    fn flow_colon(&mut self, at: usize, phase: Phase) {
        if matches!(phase, Phase::Value | Phase::Done) {
            self.error(ErrorKind::UnexpectedColon, at..at + 1);
            self.end_flow_entry();
        }
        // Only a key in JSON's style may have its value right after the colon.
        let is_json_key = phase == Phase::AfterKey
            && self.scan.text[..self.token_end].ends_with(['"', '\'', ']', '}']);
        if !is_json_key && matches!(self.scan.byte(at + 1), b'[' | b'{') {
            self.error(ErrorKind::MissingSpaceAfterColon, at..at + 1);
        }
        if phase != Phase::AfterKey {
            self.open_pair(at);
            self.scalar(&Scalar::empty(at));
        }
        self.set_phase(Phase::Value);
        self.token(Token::Colon, at..at + 1);
        self.at = at + 1;
    }

    /// Reports a missing comma or colon before the node at `at`, and goes on as if it were there.
    #[inline(always)]
    fn expect_flow_node(&mut self, at: usize) {
        match self.top().1 {
            Phase::Done => {
                self.error(ErrorKind::MissingComma, self.character(at));
                self.end_flow_entry();
            }
            Phase::AfterKey => {
                self.error(ErrorKind::MissingColon, self.character(at));
                self.set_phase(Phase::Value);
            }
            _ => {}
        }
    }

    /// Advances the phase for a node at `at`. In a sequence, `is_key` says whether a colon follows it.
    #[inline(always)]
    fn begin_flow_node(&mut self, at: usize, is_key: impl FnOnce(&Self) -> bool) {
        if self.top().0 == Collection::FlowSequence && is_key(self) {
            self.open_pair(at);
        }
        let (collection, phase) = self.top();
        let is_key = collection.is_mapping() && phase != Phase::Value;
        self.set_phase(if is_key { Phase::AfterKey } else { Phase::Done });
    }

    fn colon_follows(&self, end: usize) -> bool {
        self.scan.byte(self.scan.skip_white(end)) == b':'
    }

    #[inline(always)]
    fn flow_node(&mut self, at: usize) {
        self.expect_flow_node(at);
        let (scalar, is_one_line) = match self.scan.byte(at) {
            b'[' | b'{' => {
                self.begin_flow_node(at, |parser| parser.colon_after_flow(at).is_some());
                return self.open_flow(at);
            }
            b'*' => {
                let end = self.scan.name_end(at);
                self.begin_flow_node(at, |parser| parser.colon_follows(end));
                self.at = end;
                return self.alias(at..end);
            }
            b'"' | b'\'' => self.flow_quoted(at),
            _ if self.scan.starts_plain(at, true) => self.flow_plain(at),
            _ => (self.invalid_flow_scalar(ErrorKind::ReservedStart, at), true),
        };
        let end = scalar.span.end;
        self.begin_flow_node(at, |parser| is_one_line && parser.colon_follows(end));
        self.scalar(&scalar);
        self.at = end;
    }

    fn flow_quoted(&mut self, at: usize) -> (Scalar, bool) {
        let quoted = self.quoted(at, true);
        // In `["a, "b"]`, the quote that seems to close the first string opens the second.
        let is_cut_short = |(scalar, _): &(Scalar, bool)| {
            let written = &self.scan.text[scalar.span.start..scalar.span.end - 1];
            self.scan.byte(scalar.span.end).is_ascii_alphanumeric()
                && written.trim_ascii_end().ends_with([',', ':'])
        };
        match quoted.filter(|quoted| !is_cut_short(quoted)) {
            Some(quoted) => quoted,
            None => (self.invalid_flow_scalar(ErrorKind::UnclosedQuote, at), true),
        }
    }

    #[cold]
    fn invalid_flow_scalar(&mut self, kind: ErrorKind, at: usize) -> Scalar {
        let span: Span = at..self.scan.plain_line(at, true).end.max(at + 1);
        self.error(kind, span.clone());
        Scalar::invalid(span)
    }

    #[inline(always)]
    fn flow_plain(&mut self, start: usize) -> (Scalar, bool) {
        let first = self.scan.plain_line(start, true);
        let mut last = first;
        while is_break(self.scan.byte(last.stop)) {
            let Some(line) = self.scan.filled_line(self.scan.after_break(last.stop)) else { break };
            let next = self.scan.plain_line(line.content, true);
            // Only a key of a mapping may span lines, so elsewhere a colon means a missing comma.
            let is_key = self.top().0.is_mapping()
                && self.top().1 != Phase::Value
                && line.indent > self.parent_indent();
            if next.end == line.content
                || self.scan.byte(line.content) == b'#'
                || (self.scan.byte(next.stop) == b':' && !is_key)
                || self.scan.conflict_marker(line).is_some()
                || !self.continues_flow(line)
            {
                break;
            }
            last = next;
        }
        let is_one_line = last.end == first.end;
        let is_verbatim = is_one_line && first.is_verbatim;
        (Scalar { span: start..last.end, style: Style::Plain, is_verbatim }, is_one_line)
    }
}
