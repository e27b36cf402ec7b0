//! The whitespace that belongs between two tokens, as VS Code decides it.

use crate::json::syntax::ErrorClass;
use crate::json::tree::JsonTree;
use crate::lang::FormatOptions;
use crate::text::{Span, Text};
use crate::values::{Role, Token, Type};

/// What a `tab_size` of 0 means.
const DEFAULT_TAB_SIZE: usize = 4;

/// Decides the whitespace in each gap between tokens, based on the tokens that came before.
#[derive(Clone)]
pub struct Layout<'a> {
    options: &'a FormatOptions,
    /// For JSON Lines, whether the file has a space after its colons and commas.
    spaced_records: Option<bool>,
    line_ending: &'static str,
    /// Whether the lines that are being formatted include the last.
    reaches_end: bool,
    indent: String,
    tab_size: usize,
    /// The current indentation level. It starts from the indentation of the first line, so it can
    /// become negative when a range starts deeper than it ends.
    level: isize,
    /// The number to add to a token's nesting depth to get its indentation level.
    shift: isize,
    /// The last token, not counting comments that share a line with the token before them.
    last: Option<Role>,
    /// Whether the last token is followed, on the same line, by a `//` comment.
    after_line_comment: bool,
    /// A line ending followed by the deepest indentation so far. Most gaps are a prefix of this
    /// string, so they need no allocation.
    line_start: String,
    scratch: String,
}

impl<'a> Layout<'a> {
    pub fn new(tree: &JsonTree, options: &'a FormatOptions, lines: &Span) -> Self {
        let tab_size = if options.tab_size == 0 { DEFAULT_TAB_SIZE } else { options.tab_size };
        let line_ending = line_ending(tree);
        let level = (indentation(&tree.text, lines, tab_size) / tab_size)
            .min(tree.index.parsing().max_depth) as isize;
        Layout {
            options,
            spaced_records: tree.has_records().then(|| {
                is_spaced(tree.text.chunks(0..tree.text.len()).flat_map(str::bytes)) == Some(true)
            }),
            line_ending,
            reaches_end: lines.end == tree.text.len(),
            indent: if options.insert_spaces { " ".repeat(tab_size) } else { "\t".into() },
            tab_size,
            level,
            shift: level - first_depth(tree, lines) as isize,
            last: None,
            after_line_comment: false,
            line_start: line_ending.into(),
            scratch: String::new(),
        }
    }

    /// The layout just after `token`, which is not a comment.
    pub fn after(&self, token: &Token) -> Self {
        Layout {
            level: token.depth() as isize + self.shift,
            last: Some(token.role),
            after_line_comment: false,
            ..self.clone()
        }
    }

    /// The columns of indentation on the current line.
    pub fn column(&self) -> usize {
        self.tab_size * self.level.max(0) as usize
    }

    /// Returns `count` line endings, followed by the current indentation.
    #[inline(always)]
    fn lines(&mut self, count: usize) -> &str {
        let len = self.line_ending.len() + self.indent.len() * self.level.max(0) as usize;
        while self.line_start.len() < len {
            self.line_start.push_str(&self.indent);
        }
        match count {
            0 => &self.line_start[self.line_ending.len()..len],
            1 => &self.line_start[..len],
            _ => {
                self.scratch = self.line_ending.repeat(count - 1) + &self.line_start[..len];
                &self.scratch
            }
        }
    }

    fn repeat_line_ending(&mut self, count: usize) -> &str {
        self.scratch = self.line_ending.repeat(count);
        &self.scratch
    }

    /// The same whitespace, with the file's line ending.
    #[cold]
    fn with_line_ending(&mut self, old: &[u8]) -> &str {
        let old = String::from_utf8_lossy(old).replace("\r\n", "\n");
        self.scratch = old.replace(['\r', '\n'], self.line_ending);
        &self.scratch
    }

    /// The whitespace that should replace `old` in front of the token `next`, or at the end if
    /// `next` is `None`. Returns `None` if the gap should be left as it is.
    #[inline(always)]
    pub fn gap(&mut self, old: &[u8], next: Option<Role>) -> Option<&str> {
        if let Some(is_spaced) = self.spaced_records {
            return Some(self.record_gap(old, next, is_spaced));
        }
        let Some(last) = self.last else {
            self.last = next;
            return next.map(|_| self.lines(0));
        };
        let keeps_lines = self.options.keep_lines;
        let is_comment = next.is_some_and(Role::is_comment);
        let breaks = if keeps_lines || is_comment { line_breaks(old) } else { 0 };
        if is_comment && breaks == 0 {
            self.after_line_comment = next == Some(Role::LineComment);
            return Some(" ");
        }
        let after_line_comment = std::mem::take(&mut self.after_line_comment);
        self.last = next;
        let is_close = next == Some(Role::Close);
        self.level += isize::from(last.opens()) - isize::from(is_close);

        let is_item_edge = last.opens() || last == Role::Comma || is_close;
        let is_unquoted_end = match last {
            Role::Value(kind) => kind != Type::String && !last.opens(),
            _ => last == Role::Close,
        };
        Some(match next {
            None if keeps_lines && breaks > 0 && self.reaches_end => {
                self.repeat_line_ending(breaks)
            }
            _ if keeps_lines && breaks > 0 => self.lines(breaks),
            // When a `//` comment follows a value that does not end in a quote, VS Code leaves a
            // comment that continues it in its original column.
            _ if is_comment && after_line_comment && is_unquoted_end => self.with_line_ending(old),
            None if !self.reaches_end => "",
            None if self.options.insert_final_newline || line_breaks(old) > 0 => self.line_ending,
            None => "",
            _ if is_comment || after_line_comment || last == Role::LineComment => self.lines(1),
            _ if is_item_edge && keeps_lines => " ",
            _ if last.opens() && is_close => "",
            _ if is_item_edge => self.lines(1),
            _ if last == Role::BlockComment && line_breaks(old) > 0 => self.lines(1),
            _ if matches!(last, Role::Colon | Role::BlockComment) => " ",
            _ => "",
        })
    }

    /// The gap for JSON Lines. Every line break is kept, so that records keep their line numbers
    /// and more can be appended.
    fn record_gap(&mut self, old: &[u8], next: Option<Role>, is_spaced: bool) -> &str {
        let last = std::mem::replace(&mut self.last, next);
        let adds_newline = next.is_none() && last.is_some() && self.options.insert_final_newline;
        let is_comment = |role: Option<Role>| role.is_some_and(Role::is_comment);
        self.level = 0;
        match line_breaks(old).max(adds_newline.into()) {
            0 if is_spaced && matches!(last, Some(Role::Comma | Role::Colon)) => " ",
            0 if last.is_some() && next.is_some() && (is_comment(last) || is_comment(next)) => " ",
            breaks => self.lines(breaks),
        }
    }
}

#[inline]
fn line_breaks(bytes: &[u8]) -> usize {
    let ends_line = |at: &usize| {
        bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
    };
    (0..bytes.len()).filter(ends_line).count()
}

/// The line ending to format with: LF or CRLF, according to the first LF outside comments. That way
/// neither a stray CR nor a comment, which formatting leaves alone, decides it. Only a file with no
/// LF at all keeps CR as its line ending.
fn line_ending(tree: &JsonTree) -> &'static str {
    let text = &tree.text;
    let Some(first) = text.find_line_feed(0) else { return text.line_ending().unwrap_or("\n") };
    let comment_end = |at: usize| {
        // Few files have comments, and only those need to be parsed here.
        let token = tree.index.has(ErrorClass::Comment).then(|| tree.token_at(at))??;
        Some(token.token_span().end).filter(|&end| at < end)
    };
    let mut outside = Some(first);
    while let Some(end) = outside.and_then(comment_end) {
        outside = text.find_line_feed(end);
    }
    if text.byte(outside.unwrap_or(first).wrapping_sub(1)) == Some(b'\r') { "\r\n" } else { "\n" }
}

/// How many containers are around the first token of `lines`.
fn first_depth(tree: &JsonTree, lines: &Span) -> usize {
    let blocks = &tree.index.blocks;
    let later = blocks.index_at(lines.start)..if lines.start == 0 { 0 } else { blocks.len() };
    let first = later.map(|block| tree.tape(block)).find_map(|tape| {
        tape.tokens.iter().find(|token| tape.span(token).start >= lines.start).map(Token::depth)
    });
    first.unwrap_or(0)
}

/// The columns of whitespace that `lines` start with.
fn indentation(text: &Text, lines: &Span, tab_size: usize) -> usize {
    let width = |byte| match byte {
        b' ' => Some(1),
        b'\t' => Some(tab_size),
        _ => None,
    };
    text.chunks(lines.clone()).flat_map(str::bytes).map_while(width).sum()
}

/// Whether a space follows the first colon or comma outside strings and comments, if there is one.
///
/// Writers of JSON Lines use one of two styles, and this shows which.
pub fn is_spaced(mut lines: impl Iterator<Item = u8>) -> Option<bool> {
    loop {
        let mut last = 0;
        match lines.next()? {
            b':' | b',' => return Some(lines.next() == Some(b' ')),
            b'"' => lines.find(|&byte| {
                let is_escaped = last == b'\\';
                last = if is_escaped { 0 } else { byte };
                byte == b'"' && !is_escaped
            })?,
            b'/' if lines.next()? == b'*' => {
                lines.find(|&byte| [std::mem::replace(&mut last, byte), byte] == *b"*/")?
            }
            b'/' => lines.find(|byte| matches!(byte, b'\n' | b'\r'))?,
            _ => continue,
        };
    }
}
