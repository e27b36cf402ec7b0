//! The parser's loop: documents, directives, and what lies between the lines of content.

use super::error::{ErrorKind, SyntaxError};
use super::events::{Sink, Token, YamlVersion};
use super::parser::Parser;
use super::scanner::Line;
use super::state::Stage;

/// Each document of a stream may start with one.
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
/// Further `%TAG` directives of a document are errors.
const MAX_HANDLES: usize = 256;
/// A longer handle or prefix is an error.
const MAX_DIRECTIVE_BYTES: usize = 1024;

impl<S: Sink> Parser<'_, S> {
    /// Parses up to the first place, at or after `until`, where the parser can pause.
    pub fn run(&mut self, until: usize) {
        let from = self.at;
        while !self.has_ended {
            if self.state.is_line_placed && !self.is_in_flow() {
                self.content_line();
            }
            if self.is_in_flow() && !self.flow_value(until) {
                break;
            }
            self.state.is_line_placed = self.advance();
            if self.at >= until && self.can_pause() {
                break;
            }
        }
        self.report_control_characters(from);
    }

    fn report_control_characters(&mut self, mut from: usize) {
        while let Some(at) = self.scan.first_control(from..self.at) {
            // A run of them is one error, whatever chunks it lies in.
            let is_first = at == 0 || self.scan.first_control(at - 1..at).is_none();
            if is_first {
                self.sink
                    .error(SyntaxError { kind: ErrorKind::ControlCharacter, span: at..at + 1 });
            }
            from = at + 1;
        }
    }

    /// Moves to the next line with content, and closes whatever ends before it. Returns `false` if
    /// there is none, or it was skipped as an error.
    #[inline(always)]
    fn advance(&mut self) -> bool {
        while let Some(line) = self.scan.filled_line(self.at) {
            if self.scan.bytes[line.start..].starts_with(BYTE_ORDER_MARK) {
                self.at = line.start + BYTE_ORDER_MARK.len();
                continue;
            } else if self.scan.byte(line.content) == b'#' {
                let end = self.comment(line.content);
                self.at = self.scan.after_break(end);
                continue;
            } else if self.skip_conflict_marker(line) {
                continue;
            }
            self.begin_line();
            (self.at, self.line) = (line.start, line);
            if self.scan.is_marker(line) {
                self.end_document();
            } else if self.state.stage == Stage::InDocument && !self.place_line(line) {
                // The parser may pause here, and the next chunk cannot tell where the skipped text ended.
                self.token_end = self.at;
                return false;
            }
            return true;
        }
        self.end_stream();
        false
    }

    /// Reports a conflict once, and reads only its first side.
    #[inline(always)]
    pub(super) fn skip_conflict_marker(&mut self, line: Line) -> bool {
        let Some(marker) = self.scan.conflict_marker(line) else { return false };
        let mut last = line;
        if marker == b'<' {
            self.report_conflict(line);
        } else if !std::mem::take(&mut self.state.is_in_conflict) {
            return false;
        } else {
            while self.scan.conflict_marker(last) != Some(b'>') {
                let Some(next) = self.scan.filled_line(self.scan.next_line(last.start)) else {
                    break;
                };
                last = next;
            }
        }
        self.state.line_has_error = true;
        self.at = self.scan.next_line(last.start);
        true
    }

    pub(super) fn report_conflict(&mut self, line: Line) {
        let span = self.scan.rest_of_line(line.start);
        self.sink.error(SyntaxError { kind: ErrorKind::Conflict, span });
        self.state.is_in_conflict = true;
    }

    #[inline(always)]
    fn content_line(&mut self) {
        let line = self.line;
        if self.scan.is_marker(line) {
            return self.marker_line(line.start);
        } else if self.state.stage != Stage::InDocument {
            if self.scan.byte(line.start) == b'%' {
                return self.directive(line.start);
            }
            self.require_no_directives(line.content);
            self.start_document();
            self.token_end = line.content;
            if !self.place_line(line) {
                return;
            }
        }
        self.block_content(line.content, true);
    }

    fn marker_line(&mut self, start: usize) {
        let end = start + 3;
        if self.scan.byte(start) == b'.' {
            self.require_no_directives(start);
            self.reset_directives();
            self.token(Token::Marker, start..end);
            return self.finish_line(end);
        }
        self.start_document();
        self.token(Token::Marker, start..end);
        let next = self.scan.skip_white(end);
        if self.is_line_over(next) {
            self.finish_line(end)
        } else {
            self.block_content(next, false)
        }
    }

    fn require_no_directives(&mut self, at: usize) {
        if self.state.stage == Stage::AfterDirectives && !self.state.previous_line_has_error {
            self.error(ErrorKind::MissingDocumentStart, self.scan.rest_of_line(at));
        }
    }

    fn reset_directives(&mut self) {
        self.state.stage = Stage::BetweenDocuments;
        self.state.version = None;
        self.state.handles.clear();
    }

    fn start_document(&mut self) {
        self.state.stage = Stage::InDocument;
        self.awaits_node = true;
        self.sink.document_start(self.state.version);
    }

    fn end_document(&mut self) {
        if self.state.stage != Stage::InDocument {
            return;
        } else if self.awaits_node {
            self.empty_node();
        }
        while !self.state.frames.is_empty() {
            self.close();
        }
        self.sink.document_end();
        self.reset_directives();
    }

    fn end_stream(&mut self) {
        self.at = self.scan.bytes.len();
        if self.state.stage == Stage::AfterDirectives {
            self.error(ErrorKind::MissingDocumentStart, self.at..self.at);
        }
        self.end_document();
        self.sink.stream_end();
        self.has_ended = true;
    }

    fn directive(&mut self, start: usize) {
        let line = &self.scan.text[self.scan.rest_of_line(start)];
        let is_comment = |&(at, _): &(usize, &str)| line[..at].ends_with([' ', '\t']);
        let comment = line.match_indices('#').find(is_comment);
        let written = line[..comment.map_or(line.len(), |(at, _)| at)].trim_ascii_end();
        let span = start..start + written.len();
        self.state.stage = Stage::AfterDirectives;
        if let Err(kind) = self.apply_directive(written) {
            self.error(kind, span.clone());
        }
        self.token(Token::Marker, span.clone());
        self.finish_line(span.end);
    }

    fn apply_directive(&mut self, written: &str) -> Result<(), ErrorKind> {
        let words: Vec<&str> = written.split_ascii_whitespace().take(4).collect();
        let handles = &mut self.state.handles;
        match words[..] {
            ["%YAML", number] => {
                let version = match number.strip_prefix("1.").map(str::parse::<u32>) {
                    Some(Ok(0 | 1)) => YamlVersion::V1_1,
                    Some(Ok(_)) => YamlVersion::V1_2,
                    _ => return Err(ErrorKind::BadDirective),
                };
                self.state
                    .version
                    .replace(version)
                    .map_or(Ok(()), |_| Err(ErrorKind::RepeatedDirective))
            }
            ["%TAG", handle, _] if handles.iter().any(|(name, _)| **name == *handle) => {
                Err(ErrorKind::RepeatedDirective)
            }
            ["%TAG", handle, prefix]
                if handle.starts_with('!')
                    && handle.ends_with('!')
                    && handles.len() < MAX_HANDLES
                    && written.len() <= MAX_DIRECTIVE_BYTES =>
            {
                handles.push((handle.into(), prefix.into()));
                Ok(())
            }
            ["%YAML" | "%TAG" | "%", ..] => Err(ErrorKind::BadDirective),
            _ => Ok(()),
        }
    }
}
