//! Decides which block collection a line belongs to.
//!
//! A line that fits none is given to the nearest collection of its kind, with one error, and is then
//! parsed as if it were indented like that collection. The collection remembers the wrong
//! indentation, so that more lines with the same mistake give no more errors.

use super::error::ErrorKind;
use super::events::{Collection, Sink};
use super::parser::Parser;
use super::scanner::Line;
use super::state::{Frame, Tolerated};

/// What a line starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Item,
    Key {
        has_value: bool,
    },
    /// Anything that does not start an entry of a block collection.
    Other,
}

impl Shape {
    fn fits(self, frame: &Frame) -> bool {
        self != Shape::Other && (self != Shape::Item) == frame.collection.is_mapping()
    }
}

pub fn indentation_of(line: Line) -> Tolerated {
    if line.has_tab() { Tolerated::Tabs(line.width()) } else { Tolerated::Spaces(line.indent) }
}

impl<S: Sink> Parser<'_, S> {
    /// Closes the collections that end before `line`. Returns `false` if it skipped the line.
    #[inline(always)]
    pub(super) fn place_line(&mut self, line: Line) -> bool {
        if line.has_tab() {
            return self.place_tabbed_line(line);
        }
        let is_item = self.scan.is_indicator(line.content, b'-');
        if self.awaits_node {
            let Some(parent) = self.state.frames.last() else { return true };
            let is_flush_list = is_item && parent.collection == Collection::BlockMapping;
            let is_inside =
                line.indent > parent.indent || (is_flush_list && line.indent == parent.indent);
            if is_inside && (is_item || parent.tolerated != Tolerated::Spaces(line.indent)) {
                return true;
            }
            self.empty_node();
        }
        let mut depth = self.state.frames.len();
        while let Some(frame) = depth.checked_sub(1).map(|at| &mut self.state.frames[at]) {
            if frame.indent < line.indent {
                break;
            } else if frame.indent == line.indent && frame.collection.is_mapping() != is_item {
                frame.tolerated = Tolerated::None;
                self.close_to(depth);
                return true;
            }
            depth -= 1;
        }
        self.place_misindented_line(line)
    }

    #[inline(always)]
    fn close_to(&mut self, depth: usize) {
        while self.state.frames.len() > depth {
            self.close();
        }
    }

    pub(super) fn shape(&self, mut at: usize) -> Shape {
        let scan = &self.scan;
        while matches!(scan.byte(at), b'&' | b'!') {
            at = scan.skip_white(scan.name_end(at));
        }
        let colon = match scan.byte(at) {
            b'-' if scan.is_blank(at + 1) => return Shape::Item,
            b'?' if scan.is_blank(at + 1) => return Shape::Key { has_value: true },
            b'#' => return Shape::Other,
            quote @ (b'"' | b'\'') => scan.skip_white(scan.quoted_line(at + 1, quote).end),
            b'[' | b'{' => self.colon_after_flow(at).unwrap_or(at),
            b'*' => scan.skip_white(scan.name_end(at)),
            _ => scan.plain_line(at, false).stop,
        };
        if !scan.is_indicator(colon, b':') {
            return Shape::Other;
        }
        let value = scan.skip_white(colon + 1);
        let continues = self.is_line_over(value) || matches!(scan.byte(value), b'|' | b'>' | b'&');
        Shape::Key { has_value: !continues }
    }

    /// The index of the collection that a wrongly indented line most likely belongs to.
    fn likeliest_frame(&self, line: Line, shape: Shape) -> Option<usize> {
        let next = self.scan.content_line_after(line.content).filter(|next| !next.has_tab());
        let is_next_item = next.is_some_and(|next| self.scan.is_indicator(next.content, b'-'));
        let has_compact_key = shape == Shape::Item
            && self.shape(self.scan.skip_white(line.content + 1)) != Shape::Other;
        let suits_next = |frame: &Frame| match (shape, next) {
            (Shape::Key { has_value: true }, Some(next)) => next.indent <= frame.indent,
            (Shape::Key { .. }, Some(next)) => {
                next.indent + isize::from(is_next_item) > frame.indent
            }
            (Shape::Item, Some(next)) if has_compact_key && !is_next_item => {
                next.indent > frame.indent
            }
            _ => true,
        };
        let distance =
            |frame: &Frame| if line.has_tab() { 0 } else { frame.indent.abs_diff(line.indent) };
        let fitting =
            self.state.frames.iter().enumerate().rev().filter(|(_, frame)| shape.fits(frame));
        let rank = |frame: &Frame| {
            (
                frame.tolerated != indentation_of(line),
                distance(frame) > 1,
                !suits_next(frame),
                distance(frame),
            )
        };
        fitting.min_by_key(|(_, frame)| rank(frame)).map(|(at, _)| at)
    }

    /// The outermost collection that starts on the line where the one at `index` does, as in `- a: 1`.
    fn first_of_line(&self, mut index: usize) -> usize {
        let line_start = |frame: &Frame| frame.start.map(|start| start as isize - frame.indent);
        let frames = &self.state.frames;
        while index > 0 && line_start(&frames[index - 1]) == line_start(&frames[index]) {
            index -= 1;
        }
        index
    }

    /// Makes `line` an entry of the collection at `index`.
    fn adopt(&mut self, line: Line, index: usize) {
        self.close_to(index + 1);
        let frame = &mut self.state.frames[index];
        frame.tolerated = indentation_of(line);
        self.state.shift = frame.indent - line.width();
    }

    #[cold]
    fn place_misindented_line(&mut self, line: Line) -> bool {
        let shape = self.shape(line.content);
        let text = self.scan.rest_of_line(line.content);
        let is_level_with_list = self.state.frames.iter().any(|frame| frame.indent == line.indent);
        let found = self.likeliest_frame(line, shape);
        let Some(index) = found.filter(|&at| {
            // A key that is level with a list's dashes, and far from any mapping, has lost its dash.
            shape == Shape::Item
                || !is_level_with_list
                || self.state.frames[at].indent.abs_diff(line.indent) <= 1
        }) else {
            let kind = match self.scan.byte(line.content) {
                b'%' if line.indent == 0 => ErrorKind::MisplacedDirective,
                _ if self.state.frames.is_empty() => ErrorKind::AfterRoot,
                _ if shape == Shape::Item => ErrorKind::UnexpectedItem,
                b'-' if is_level_with_list => ErrorKind::MissingSpaceAfterDash,
                _ if is_level_with_list => ErrorKind::MissingDash,
                _ => ErrorKind::StrayLine,
            };
            self.error(kind, text);
            self.skip_lines(line.content, line.indent);
            return false;
        };
        let frame = self.state.frames[index];
        let error = |found: isize, expected: isize| ErrorKind::Indentation {
            found: found as u32,
            expected: expected as u32,
        };
        // Indentation is nearly always even, so an odd first entry is more likely wrong than this line.
        let is_first_wrong = !frame.has_several_entries
            && frame.indent % 2 == 1
            && frame.indent.abs_diff(line.indent) == 1;
        let first = self.small_start(&frame, line.start).filter(|_| is_first_wrong);
        let is_guessed = matches!(frame.tolerated, Tolerated::Tabs(_));
        if frame.tolerated == indentation_of(line) {
            self.adopt(line, index);
        } else if first.is_some() || is_guessed {
            let shift = line.indent - frame.indent;
            let outermost = if is_guessed { index } else { self.first_of_line(index) };
            let outer_indent =
                outermost.checked_sub(1).map_or(-1, |at| self.state.frames[at].indent);
            let Frame { start, indent, .. } = self.state.frames[outermost];
            if indent + shift < outer_indent.max(0) {
                self.error(error(line.indent, frame.indent), text);
                self.adopt(line, index);
                return true;
            } else if let Some(start) = start.filter(|_| !is_guessed) {
                self.error(error(indent, indent + shift), self.scan.rest_of_line(start));
            }
            self.close_to(index + 1);
            for frame in &mut self.state.frames[outermost..] {
                (frame.indent, frame.tolerated) = (frame.indent + shift, Tolerated::None);
            }
        } else {
            self.error(error(line.indent, frame.indent), text);
            self.adopt(line, index);
        }
        true
    }

    #[cold]
    fn place_tabbed_line(&mut self, line: Line) -> bool {
        let shape = self.shape(line.content);
        let parent = self.parent_indent();
        if self.awaits_node && shape == Shape::Other && line.indent > parent {
            return true;
        }
        self.error(ErrorKind::Tab, line.start + line.indent as usize..line.content);
        let is_known = |frame: &Frame| frame.tolerated == indentation_of(line) && shape.fits(frame);
        if self.awaits_node {
            if !self.state.frames.iter().any(is_known) {
                self.state.shift = parent + 1 - line.width();
                return true;
            }
            self.empty_node();
        }
        let found = self.likeliest_frame(line, shape);
        match found {
            Some(index) => self.adopt(line, index),
            None => drop(self.skip_lines(line.content, isize::MAX)),
        }
        found.is_some()
    }
}
