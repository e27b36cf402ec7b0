//! The block grammar: the content of one line, with any scalar that continues below it.

use super::error::ErrorKind;
use super::events::{Collection, Properties, Scalar, Sink, Style, Token};
use super::indentation::{Shape, indentation_of};
use super::parser::Parser;
use super::scanner::{Line, PlainLine, is_break};
use super::state::{Phase, Tolerated};

const MAX_KEY_CHARS: usize = 1024;

/// The start of a node on the current line.
struct NodeStart {
    /// Where its properties start.
    start: usize,
    /// Where its content starts.
    content: usize,
    properties: Properties,
    /// Whether a block collection may start here.
    can_open: bool,
}

impl<S: Sink> Parser<'_, S> {
    /// Parses the line from `at` on. Afterwards either `self.at` is the start of a line, or a flow
    /// collection is open.
    #[inline(always)]
    pub(super) fn block_content(&mut self, mut at: usize, mut can_open: bool) {
        loop {
            let byte = self.scan.byte(at);
            let end = if matches!(byte, b'-' | b'?' | b':') && self.scan.is_blank(at + 1) {
                if !can_open {
                    return self.invalid_value(ErrorKind::CollectionOnSameLine, at, at);
                }
                let Some(is_compact_allowed) = self.indicator(at) else { return };
                can_open = is_compact_allowed;
                at + 1
            } else {
                let Some(colon) = self.key_or_value(at, can_open) else { return };
                self.token(Token::Colon, colon..colon + 1);
                can_open = false;
                colon + 1
            };
            self.awaits_node = true;
            at = self.scan.skip_white(end);
            if self.is_line_over(at) {
                return self.finish_line(end);
            }
            let has_tab = can_open && self.scan.bytes[end..at].contains(&b'\t');
            if has_tab && self.shape(at) != Shape::Other {
                self.error(ErrorKind::Tab, end..at);
            }
        }
    }

    /// Takes a `-`, `?` or `:`. Returns whether a collection may follow on the line, or `None` if
    /// the line was skipped.
    #[inline(always)]
    fn indicator(&mut self, at: usize) -> Option<bool> {
        let byte = self.scan.byte(at);
        let phase = self.state.frames.last().map(|frame| frame.phase);
        let is_explicit_value = byte == b':' && !self.awaits_node && phase == Some(Phase::AfterKey);
        if byte == b'-' {
            self.begin_entry(Collection::BlockSequence, at)?;
        } else if !is_explicit_value {
            self.begin_entry(Collection::BlockMapping, at)?;
        }
        let has_empty_key = byte == b':' && !is_explicit_value;
        if has_empty_key {
            self.scalar(&Scalar::empty(at));
        }
        if let Some(frame) = self.state.frames.last_mut() {
            frame.phase = if byte == b'?' { Phase::AfterKey } else { Phase::Done };
        }
        self.token(Token::Indicator, at..at + 1);
        Some(!has_empty_key)
    }

    /// Starts an entry at `at`, in a new collection if a node is awaited. Returns `None` if that
    /// nests too deeply and was skipped.
    #[inline(always)]
    fn begin_entry(&mut self, collection: Collection, at: usize) -> Option<()> {
        if !self.awaits_node {
            let frame = self.state.frames.last_mut()?;
            frame.has_several_entries = true;
            if std::mem::replace(&mut frame.phase, Phase::Done) == Phase::AfterKey {
                self.empty_node();
            }
            return Some(());
        } else if self.is_too_deep() {
            self.invalid_value(ErrorKind::TooDeep, at, at);
            return None;
        }
        let column = (at - self.line.start) as isize;
        self.open(collection, at..at, column + self.state.shift);
        if self.state.shift != 0 || self.line.has_tab() {
            let is_first = at == self.line.content;
            let own = if is_first { indentation_of(self.line) } else { Tolerated::Spaces(column) };
            self.state.frames.last_mut()?.tolerated = own;
        }
        Some(())
    }

    /// Reports an error at `at`, and takes all from `start` on as one value, with the lines under it.
    #[cold]
    fn invalid_value(&mut self, kind: ErrorKind, start: usize, at: usize) {
        let span = if at == start { self.scan.rest_of_line(at) } else { self.character(at) };
        self.error(kind, span);
        let end = self.skip_lines(start, self.parent_indent());
        self.scalar(&Scalar::invalid(start..end));
    }

    /// Takes the node at `start`. Returns where its colon is, if it is a key.
    #[inline(always)]
    fn key_or_value(&mut self, start: usize, can_open: bool) -> Option<usize> {
        let node = NodeStart { start, content: start, properties: Properties::NONE, can_open };
        if self.scan.starts_plain(start, false) {
            self.plain_node(node)
        } else {
            self.unusual_node(node)
        }
    }

    #[inline(always)]
    fn plain_node(&mut self, node: NodeStart) -> Option<usize> {
        let first = self.scan.plain_line(node.content, false);
        let span = node.content..first.end;
        let mut scalar = Scalar { span, style: Style::Plain, is_verbatim: first.is_verbatim };
        if self.scan.byte(first.stop) == b':' {
            self.begin_key(node, first.stop)?;
            self.scalar(&scalar);
            return Some(first.stop);
        } else if !self.awaits_node {
            return self.key_without_colon(node, first.end);
        }
        let (last, key_below) = self.plain_continuation(first);
        let column = (node.start - self.line.start) as isize;
        let key_below = || key_below.or_else(|| self.key_after_comment(last, column));
        if node.can_open && key_below().is_some_and(|line| line.indent >= column) {
            return self.key_without_colon(node, first.end);
        } else if last.end != first.end {
            (scalar.span.end, scalar.is_verbatim) = (last.end, false);
        }
        self.add_properties(node.properties);
        self.scalar(&scalar);
        self.finish_line(last.end);
        None
    }

    /// The last line of a plain scalar, and the line with a key that cut it short, if one did.
    #[inline(always)]
    fn plain_continuation(&self, mut last: PlainLine) -> (PlainLine, Option<Line>) {
        let scan = &self.scan;
        while is_break(scan.byte(last.stop)) {
            let Some(line) = scan.filled_line(scan.after_break(last.stop)) else { break };
            if line.indent <= self.parent_indent()
                || scan.byte(line.content) == b'#'
                || scan.is_marker(line)
                || scan.conflict_marker(line) == Some(b'<')
            {
                break;
            }
            let next = scan.plain_line(line.content, false);
            if scan.byte(next.stop) == b':' {
                return (last, Some(line));
            }
            last = next;
        }
        (last, None)
    }

    /// The next line with content, if it has a key in `column` or further in.
    fn key_after_comment(&self, last: PlainLine, column: isize) -> Option<Line> {
        let line = self.scan.content_line_after(last.stop)?;
        let is_inside = line.indent >= column && !self.scan.is_marker(line);
        (is_inside && matches!(self.shape(line.content), Shape::Key { .. })).then_some(line)
    }

    /// Prepares for a key whose colon is at `colon`. Returns `None` if the line was skipped.
    #[inline(always)]
    fn begin_key(&mut self, node: NodeStart, colon: usize) -> Option<()> {
        if !node.can_open {
            self.add_properties(node.properties);
            self.invalid_value(ErrorKind::ColonInValue, node.content, colon);
            return None;
        }
        let key = node.start..colon;
        if key.len() > MAX_KEY_CHARS && self.scan.text[key.clone()].chars().count() > MAX_KEY_CHARS
        {
            self.error(ErrorKind::LongKey, key);
        }
        self.begin_entry(Collection::BlockMapping, node.start)?;
        self.properties = node.properties;
        Some(())
    }

    /// Takes text that must be a key but has no colon. Its first word is likely to be the key.
    #[cold]
    fn key_without_colon(&mut self, node: NodeStart, end: usize) -> Option<usize> {
        let (start, written) = (node.content, &self.scan.text[node.content..end]);
        let key_end =
            start + written.find([':', ' ', '=']).filter(|&at| at > 0).unwrap_or(written.len());
        let kind = match (self.scan.byte(start), self.scan.byte(key_end)) {
            (b'%', _) if start == self.line.start => ErrorKind::MisplacedDirective,
            (b'-', _) => ErrorKind::MissingSpaceAfterDash,
            (_, b':') => ErrorKind::MissingSpaceAfterColon,
            _ => ErrorKind::MissingColon,
        };
        self.error(kind, node.start..end);
        self.begin_entry(Collection::BlockMapping, node.start)?;
        self.properties = node.properties;
        self.scalar(&Scalar { span: start..key_end, style: Style::Plain, is_verbatim: false });
        if key_end < end {
            let end = self.skip_lines(start, self.parent_indent());
            self.scalar(&Scalar::invalid(key_end..end));
        } else {
            (self.awaits_node, self.awaits_after_error) = (true, true);
            self.at = self.scan.next_line(end);
        }
        None
    }

    /// Takes a node that has properties or is not a plain scalar.
    fn unusual_node(&mut self, mut node: NodeStart) -> Option<usize> {
        while matches!(self.scan.byte(node.content), b'&' | b'!') {
            let (property, end) = self.property(node.content, false);
            node.properties = self.join_properties(node.properties, property);
            node.content = self.scan.skip_white(end);
        }
        let at = node.content;
        if self.scan.starts_plain(at, false) || self.scan.is_indicator(at, b':') {
            return self.plain_node(node);
        }
        let colon_after = |parser: &Self, end| {
            Some(parser.scan.skip_white(end)).filter(|&at| parser.scan.is_indicator(at, b':'))
        };
        match self.scan.byte(at) {
            b'"' | b'\'' => match self.quoted(at, false) {
                Some((scalar, is_one_line)) => {
                    let colon = colon_after(self, scalar.span.end).filter(|_| is_one_line);
                    self.begin_node(node, colon)?;
                    self.scalar(&scalar);
                    colon.or_else(|| self.finish_value(scalar.span.end))
                }
                None => self.invalid_node(node, ErrorKind::UnclosedQuote),
            },
            b'*' => {
                let end = self.scan.name_end(at);
                let colon = colon_after(self, end);
                self.begin_node(node, colon)?;
                self.alias(at..end);
                colon.or_else(|| self.finish_value(end))
            }
            b'[' | b'{' => {
                let colon = node.can_open.then(|| self.colon_after_flow(at)).flatten();
                let colon = colon.filter(|&colon| self.scan.is_blank(colon + 1));
                self.begin_node(node, colon)?;
                self.open_flow(at);
                match colon {
                    Some(_) => self.flow_key(),
                    None if self.is_in_flow() => None,
                    None => self.finish_value(self.at),
                }
            }
            b'|' | b'>' => {
                self.begin_node(node, None)?;
                self.block_scalar(at);
                None
            }
            b'\n' | b'\r' | b'#' => {
                self.begin_node(node, None)?;
                self.finish_value(self.token_end)
            }
            b'-' | b'?' => self.invalid_node(node, ErrorKind::CollectionOnSameLine),
            b'%' if at == self.line.start => self.invalid_node(node, ErrorKind::MisplacedDirective),
            _ => self.invalid_node(node, ErrorKind::ReservedStart),
        }
    }

    /// Prepares for a key if there is a colon, and otherwise for a value. Returns `None` if the line
    /// has been dealt with as an error.
    fn begin_node(&mut self, node: NodeStart, colon: Option<usize>) -> Option<()> {
        if let Some(colon) = colon {
            return self.begin_key(node, colon);
        } else if !self.awaits_node {
            let end = self.scan.rest_of_line(node.content).end;
            self.key_without_colon(node, end);
            return None;
        }
        self.add_properties(node.properties);
        Some(())
    }

    /// Ends the line after a value. There is no colon to return.
    fn finish_value(&mut self, end: usize) -> Option<usize> {
        self.finish_line(end);
        None
    }

    /// Takes a node that starts wrongly. It still counts as a key if it looks like one.
    #[cold]
    fn invalid_node(&mut self, node: NodeStart, kind: ErrorKind) -> Option<usize> {
        let at = node.content;
        self.error(kind, self.scan.rest_of_line(at));
        let is_key = self.scan.byte(self.scan.plain_line(at, false).stop) == b':';
        if node.can_open && (is_key || !self.awaits_node) {
            return self.plain_node(node);
        }
        self.add_properties(node.properties);
        self.invalid_value(kind, at, at);
        None
    }

    /// Takes the rest of a flow collection that is a key, and returns where its colon is.
    fn flow_key(&mut self) -> Option<usize> {
        let is_closed = !self.is_in_flow() || self.flow_key_content();
        let colon = self.scan.skip_white(self.at);
        if is_closed && self.scan.is_indicator(colon, b':') {
            return Some(colon);
        }
        // Only a collection with an error in it ends elsewhere than the look ahead found.
        self.error(ErrorKind::MissingColon, self.token_end..self.token_end);
        (self.awaits_node, self.awaits_after_error) = (true, true);
        if is_closed {
            self.at = self.scan.next_line(self.at);
        }
        None
    }
}
