//! Parses blocks: their headers, where they end, and which grammar reads their bodies.
//!
//! A block of code ends where its braces balance. Any other block ends at the first line that is a
//! lone `}`. A block that is never closed is taken to end at the next unindented header or
//! declaration, so that one missing brace gives one error.

use super::outer::{Parser, line_keyword};
use super::words::{Cursor, Expected, first_word, trim};
use super::{Block, Braces, Content, FileKind, audit, bodies, client, declarations, markup};
use crate::gwdk::problem::{PARSE, Quote};
use crate::gwdk::span::Span32;
use crate::gwdk::vocabulary::outer::{KEYWORDS, Keyword, Role, SCALARS};

/// Whether a line starts in the first column with a block's keyword, and ends in a brace.
fn is_unindented_header(line: &str) -> bool {
    let (word, rest) = first_word(line);
    let is_header = match Keyword::find(word, Role::Block) {
        Some(_) if matches!(word, "fragment" | "go" | "policy" | "test") => !rest.contains('('),
        Some(_) => trim(rest) == "{",
        None => false,
    };
    is_header && trim(rest).ends_with('{')
}

/// Whether a line starts in the first column with a keyword, and is not a prop of that name.
fn is_unindented_declaration(line: &str) -> bool {
    let (word, rest) = first_word(line);
    rest.starts_with(' ') && line_keyword(word).is_some() && !SCALARS.has(Cursor(rest).peek())
}

/// How many `<pre>`, `<code>` and `<textarea>` elements are open after some markup. Their text may
/// be sample code that looks like a block header.
fn open_samples(markup: &str, before: usize) -> usize {
    markup.split('<').skip(1).fold(before, |open, tag| {
        match first_word(tag.trim_start_matches('/')).0 {
            "pre" | "code" | "textarea" if tag.starts_with('/') => open.saturating_sub(1),
            "pre" | "code" | "textarea" if !tag.trim_ascii_end().ends_with("/>") => open + 1,
            _ => open,
        }
    })
}

impl<'a> Parser<'a, '_> {
    /// Reads a block whose header ends in a brace.
    pub fn block(&mut self, header: &'a str) {
        let (word, rest) = first_word(header);
        let label = trim(rest.strip_suffix('{').unwrap_or(rest));
        if matches!(word, "act" | "api") {
            return self.old_endpoint(header, word, label);
        }
        let keyword = Keyword::find(word, Role::Block);
        let code = match self.file.kind {
            FileKind::Audit => PARSE,
            _ => "unsupported_top_level_block",
        };
        match keyword {
            None => {
                let keyword = self.unknown_block(code, header, word);
                return self.body(header, label, keyword);
            }
            Some(keyword) if word == "fragment" => {
                match declarations::parse(self.source, word, label, self.problems) {
                    Ok(decl) => self.push(header, keyword, decl),
                    Err(expected) => {
                        expected.report(PARSE, header, self.problems);
                        self.push_broken(header, keyword);
                    }
                }
            }
            Some(_) if matches!(word, "policy" | "test") => {
                audit::header(header, word, label, self.problems);
            }
            Some(_) if word == "go" || label.is_empty() => {}
            Some(_) => Expected::new(label, "`{`").report(code, header, self.problems),
        }
        self.body(header, label, keyword);
    }

    fn unknown_block(
        &mut self,
        code: &'static str,
        header: &str,
        word: &str,
    ) -> Option<&'static Keyword> {
        let kind = self.file.kind;
        let known =
            KEYWORDS.iter().filter(|known| known.role == Role::Block && known.is_allowed_in(kind));
        let suggestion = match word {
            "load" => Some("server"),
            _ => self.problems.nearest(word, known.map(|known| known.word)),
        };
        let name = if word.is_empty() { header } else { word };
        let problem =
            self.problems.error(code, name, format_args!("There is no {} block.", Quote(name)));
        problem.suggest(suggestion?);
        Keyword::find(suggestion?, Role::Block)
    }

    /// Reads a block's keyword on a line that does not end in a brace.
    pub fn malformed_block(&mut self, header: &'a str) {
        let (word, rest) = first_word(header);
        let keyword = Keyword::find(word, Role::Block);
        let is_page_view = word == "view" && self.file.kind == FileKind::Page;
        let code = if is_page_view { "missing_view_block" } else { PARSE };
        let message = format_args!(
            "The compiler does not see this block: the line of `{word}` must end with `{{`."
        );
        self.problems.error(code, header, message);
        let (label, after) = rest.split_once('{').unwrap_or((rest, ""));
        let start = self.at;
        let has_own_brace = self.next_line().map(trim) == Some("{");
        if !has_own_brace {
            self.at = start;
        }
        if has_own_brace || trim(after).starts_with("//") {
            self.body(header, trim(label), keyword);
        } else if let Some(keyword) = keyword {
            self.push_broken(header, keyword);
        }
    }

    fn old_endpoint(&mut self, header: &'a str, word: &'a str, name: &'a str) {
        self.body(header, name, None);
        if let Some(keyword) = line_keyword(word) {
            self.push_broken(header, keyword);
        }
        let (code, method) = match word {
            "act" => ("old_action_block_syntax", "POST"),
            _ => ("old_api_block_syntax", "GET"),
        };
        let message = format_args!(
            "An endpoint is one line, `{word} Name {method} \"/path\"`, and its body is in Go."
        );
        self.problems.error(code, header, message);
    }

    fn body(&mut self, header: &'a str, label: &'a str, keyword: Option<&'static Keyword>) {
        let source = self.source;
        let start = self.at;
        let kind = keyword.map_or("", |keyword| keyword.word);
        let (end, close) = match Block::dialect(kind) {
            Some(dialect) => self.code_end(Braces::new(dialect, 1)),
            None => self.plain_end(kind),
        }
        .unwrap_or_else(|| (self.recover(header, start, kind), None));
        let body = &source[start..end];
        let content = match kind {
            "view" | "fragment" => {
                let code = if kind == "view" { PARSE } else { "view_parse_error" };
                Content::Markup(markup::parse(source, body, code, self.max_depth, self.problems))
            }
            "paths" | "build" | "server" => bodies::records(source, kind, body, self.problems),
            "props" | "exports" | "emits" => bodies::members(source, kind, body, self.problems),
            "client" => {
                let code = &mut self.file.code;
                Content::Client(client::parse(source, body, self.max_depth, code, self.problems))
            }
            "policy" => {
                audit::rules(body, self.problems);
                Content::Opaque
            }
            _ => Content::Opaque,
        };
        let [header, word, label, body] =
            [header, first_word(header).0, label, body].map(|part| Span32::of(source, part));
        self.file.blocks.push(Block { keyword, header, word, label, body, close, content });
    }

    /// The end of the body and the closing brace of a block that counts braces.
    fn code_end(&mut self, mut braces: Braces) -> Option<(usize, Option<Span32>)> {
        loop {
            let start = self.at;
            let line = self.next_line()?;
            if start < self.searched_to && is_unindented_header(line) {
                self.at = start;
                return None;
            }
            let Some(offset) = braces.line(line) else { continue };
            let brace = Span32::new(start + offset, start + offset + 1);
            if trim(line) == "}" {
                return Some((start, Some(brace)));
            }
            let message = "This brace ends the block, so it must be alone on its line.";
            self.problems.error(PARSE, brace, message);
            return Some((brace.start(), None));
        }
    }

    /// The same, for a block that ends at the first line that is a brace alone.
    fn plain_end(&mut self, kind: &str) -> Option<(usize, Option<Span32>)> {
        let mut searched = self.at;
        let mut samples = 0;
        let mut in_record = false;
        let is_markup = matches!(kind, "view" | "fragment");
        loop {
            let start = self.at;
            let line = self.next_line()?;
            let text = trim(line);
            if text == "}" && !std::mem::take(&mut in_record) {
                return Some((start, Some(Span32::of(self.source, text))));
            }
            // A record that spans several lines is reported separately, and its `}` must not end
            // the block.
            in_record |= !is_markup && bodies::opens_record(text);
            let is_header = text.ends_with('{') && is_unindented_header(line);
            let is_searched = start < self.searched_to;
            if is_header || (is_searched && is_unindented_declaration(line)) {
                samples = open_samples(&self.source[searched..start], samples);
                searched = start;
                if !is_markup || samples == 0 || is_searched {
                    self.at = start;
                    return None;
                }
            }
        }
    }

    /// Ends an unclosed block where the next thing seems to start, and goes on from there.
    fn recover(&mut self, header: &str, start: usize, kind: &str) -> usize {
        let is_code = Block::dialect(kind).is_some();
        let searched = &self.source[start..self.at];
        let next = searched.lines().find(|line| {
            is_unindented_header(line) || (!is_code && is_unindented_declaration(line))
        });
        self.searched_to = self.searched_to.max(self.at);
        self.at = next.map_or(self.at, |line| Span32::of(self.source, line).start());
        let word = Quote(Cursor(header).peek());
        let message =
            format_args!("This {word} block needs a `}}` on a line of its own to end it.");
        self.problems.error(PARSE, header, message);
        self.at
    }
}
