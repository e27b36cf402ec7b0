//! Literal and folded scalars.

use super::error::ErrorKind;
use super::events::{BlockLayout, Chomping, Scalar, Sink, Style};
use super::indentation::Shape;
use super::parser::Parser;
use super::scanner::{Line, is_break};

impl<S: Sink> Parser<'_, S> {
    /// Takes the scalar whose header is at `start`, and moves to the line after it.
    pub(super) fn block_scalar(&mut self, start: usize) {
        let parent = self.parent_indent();
        let (mut chomping, mut digit, mut header_end) = (Chomping::Clip, None, start + 1);
        loop {
            match self.scan.byte(header_end) {
                b'-' if chomping == Chomping::Clip => chomping = Chomping::Strip,
                b'+' if chomping == Chomping::Clip => chomping = Chomping::Keep,
                byte @ b'1'..=b'9' if digit.is_none() => digit = Some(isize::from(byte - b'0')),
                _ => break,
            }
            header_end += 1;
        }
        if !self.scan.is_blank(header_end) || !self.is_line_over(self.scan.skip_white(header_end)) {
            self.error(ErrorKind::BadBlockHeader, self.scan.rest_of_line(start));
        }
        let body_start = self.scan.next_line(header_end);
        let indent = match digit {
            Some(digit) => parent.max(0) + digit,
            None => self.detect_indent(body_start, parent),
        };
        let (text_end, body_end) = self.block_body(body_start, indent);
        let span = start..text_end.unwrap_or(header_end);
        let layout = BlockLayout {
            is_folded: self.scan.byte(start) == b'>',
            chomping,
            indent: indent as usize,
            has_indent_digit: digit.is_some(),
            body_start,
            body_end,
        };
        let style = if self.state.line_has_error { Style::Invalid } else { Style::Block(layout) };
        self.scalar(&Scalar { span, style, is_verbatim: false });
        self.at = body_end;
    }

    /// The indentation of the first line of text, or of the longest blank line if there is no text.
    fn detect_indent(&mut self, mut at: usize, parent: isize) -> isize {
        let mut longest_blank = Line::default();
        while at < self.scan.bytes.len() {
            let line = self.scan.line(at);
            if line.has_tab() || !is_break(self.scan.byte(line.content)) {
                if line.indent <= parent || self.scan.is_marker(line) {
                    break;
                } else if longest_blank.indent > line.indent {
                    self.error(
                        ErrorKind::LongBlankLine,
                        longest_blank.start..longest_blank.content,
                    );
                }
                return line.indent;
            } else if line.indent > longest_blank.indent {
                longest_blank = line;
            }
            at = self.scan.after_break(line.content);
        }
        longest_blank.indent.max(parent + 1)
    }

    /// Returns the end of the last text in the body, and the start of the line after the body.
    fn block_body(&mut self, body_start: usize, indent: isize) -> (Option<usize>, usize) {
        let (mut at, mut text_end) = (body_start, None);
        while at < self.scan.bytes.len() {
            let line = self.scan.line(at);
            let is_blank = is_break(self.scan.byte(line.content));
            let is_inside = line.indent >= indent || (is_blank && !line.has_tab());
            if self.scan.is_marker(line)
                || (!is_inside && !self.is_misindented_text(line, indent, body_start))
            {
                break;
            }
            let end = self.scan.line_end(line.content);
            if !is_blank {
                text_end = Some(end);
            }
            at = self.scan.after_break(end);
        }
        (text_end, at)
    }

    /// Whether a line that is indented too little is still meant as text. If so, it is reported.
    fn is_misindented_text(&mut self, line: Line, indent: isize, body_start: usize) -> bool {
        let parent = self.parent_indent();
        let next_is_inside =
            || self.scan.content_line_after(line.content).is_some_and(|next| next.indent >= indent);
        if let Some(marker) = self.scan.conflict_marker(line) {
            let is_inside = match marker {
                b'<' => next_is_inside(),
                _ => self.state.is_in_conflict && self.state.line_has_error,
            };
            if is_inside && marker == b'<' {
                self.report_conflict(line);
                self.state.line_has_error = true;
            }
            self.state.is_in_conflict &= !(is_inside && marker == b'>');
            return is_inside;
        } else if self.scan.byte(line.content) == b'#'
            || (line.indent <= parent && !line.has_tab())
            || (self.shape(line.content) != Shape::Other && !next_is_inside())
        {
            return false;
        } else if line.has_tab() {
            self.error(ErrorKind::Tab, line.start + line.indent as usize..line.content);
        } else {
            // The first line sets the indentation, so an odd one is more likely wrong than this line.
            let is_first_wrong = indent % 2 == 1 && line.indent + 1 == indent;
            let first = self.scan.filled_line(body_start).filter(|_| is_first_wrong);
            let (wrong, expected) = first.map_or((line, indent), |first| (first, line.indent));
            let kind =
                ErrorKind::Indentation { found: wrong.indent as u32, expected: expected as u32 };
            self.error(kind, self.scan.rest_of_line(wrong.content));
        }
        true
    }
}
