//! The outer grammar. It decides what each top-level line is, or was meant to be.

use std::sync::Arc;

use super::words::{Cursor, first_word, is_name, trim, unquote};
use super::{Decl, File, FileKind, Line, declarations, quotes};
use crate::gwdk::problem::{IGNORED, PARSE, Problems, Quote};
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::vocabulary::outer::{KEYWORDS, Keyword, Role};

pub struct Parser<'a, 'f> {
    pub source: &'a str,
    /// The start of the next line.
    pub at: usize,
    pub file: File,
    pub problems: &'f mut Problems<'a>,
    pub max_depth: usize,
    /// How far the search for the end of an unclosed block got. Before this offset, an unindented
    /// keyword ends any block, so the same text is not searched repeatedly.
    pub searched_to: usize,
    /// Whether the previous line was unrecognised. A run of such lines is reported once.
    after_stray_line: bool,
}

pub fn parse<'a>(
    file_name: &str,
    source: &'a Arc<str>,
    max_depth: usize,
    problems: &mut Problems<'a>,
) -> File {
    let (kind, stem) = FileKind::of(file_name, source);
    let (lines, blocks) = (Vec::new(), Vec::new());
    let file = File {
        source: source.clone(),
        kind,
        stem: stem.into(),
        lines,
        blocks,
        code: Default::default(),
    };
    quotes::check(source, problems);
    let mut parser = Parser {
        source,
        at: 0,
        file,
        problems,
        max_depth,
        searched_to: 0,
        after_stray_line: false,
    };
    while kind != FileKind::Asset
        && let Some(line) = parser.next_line()
    {
        let line = trim(line);
        if !line.is_empty() && !line.starts_with("//") {
            parser.top_level(line);
        }
    }
    parser.file.lines.shrink_to_fit();
    parser.file.blocks.shrink_to_fit();
    parser.file
}

/// The keyword of a line that is not a block's header.
pub fn line_keyword(word: &str) -> Option<&'static Keyword> {
    Keyword::find(word, Role::Declaration).or_else(|| Keyword::find(word, Role::Metadata))
}

impl<'a> Parser<'a, '_> {
    /// The next line, without its line feed.
    pub fn next_line(&mut self) -> Option<&'a str> {
        step();
        let rest = self.source.get(self.at..).filter(|rest| !rest.is_empty())?;
        let end = memchr::memchr(b'\n', rest.as_bytes());
        self.at += end.map_or(rest.len(), |end| end + 1);
        Some(&rest[..end.unwrap_or(rest.len())])
    }

    pub fn push(&mut self, line: &str, keyword: &'static Keyword, decl: Decl) {
        let at = Span32::of(self.source, line);
        let word = Span32::of(self.source, first_word(line).0);
        self.file.lines.push(Line { at, word, keyword, decl });
    }

    /// Records a line whose error has been reported, so that its declaration is not also reported
    /// as missing.
    pub fn push_broken(&mut self, line: &str, keyword: &'static Keyword) {
        let name = Some(Cursor(first_word(line).1).peek()).filter(|name| is_name(name));
        self.push(line, keyword, Decl::Broken(Span32::of(self.source, name.unwrap_or_default())));
    }

    fn top_level(&mut self, line: &'a str) {
        let follows_stray_line = std::mem::take(&mut self.after_stray_line);
        let (word, rest) = first_word(line);
        let keyword = line_keyword(word);
        let is_block_word = Keyword::find(word, Role::Block).is_some();
        let is_free_text = keyword.is_some_and(|keyword| keyword.role == Role::Metadata)
            && !first_word(trim(rest)).1.trim_ascii().eq("{");
        if let Some(bare) = line.strip_prefix('@') {
            self.legacy(line, bare);
        } else if line.ends_with('{') && !is_free_text {
            self.block(line);
        } else if is_block_word && (keyword.is_none() || matches!(Cursor(rest).peek(), "" | "{")) {
            self.malformed_block(line);
        } else if let Some(keyword) = keyword {
            self.keyword_line(line, keyword);
        } else {
            self.unknown(line, follows_stray_line);
        }
    }

    fn legacy(&mut self, line: &'a str, bare: &'a str) {
        let word = first_word(bare).0;
        let message = "Metadata is written without `@`.";
        let problem =
            self.problems.error("malformed_legacy_metadata", &line[..=word.len()], message);
        if let Some(keyword) = line_keyword(word) {
            problem.fix("Remove the `@`", &line[..1], "");
            self.keyword_line(bare, keyword);
        }
    }

    fn keyword_line(&mut self, line: &'a str, keyword: &'static Keyword) {
        let (word, rest) = first_word(line);
        if keyword.role == Role::Metadata {
            return self.metadata(line, keyword);
        }
        match declarations::parse(self.source, word, rest, self.problems) {
            Ok(decl) => self.push(line, keyword, decl),
            Err(expected) => {
                let code = match word {
                    "package" => "malformed_package_declaration",
                    "import" => "malformed_go_import",
                    "use" => "malformed_gowdk_use",
                    _ => PARSE,
                };
                expected.report(code, line, self.problems);
                self.push_broken(line, keyword);
                if word == "import" && trim(rest) == "(" {
                    self.skip_import_group();
                }
            }
        }
    }

    fn skip_import_group(&mut self) {
        let mut before = self.at;
        while let Some(line) = self.next_line().map(trim) {
            let is_import = line.ends_with('"') && line_keyword(first_word(line).0).is_none();
            if line == ")" {
                return;
            } else if !is_import {
                break;
            }
            before = self.at;
        }
        self.at = before;
    }

    fn metadata(&mut self, line: &'a str, keyword: &'static Keyword) {
        let (word, rest) = first_word(line);
        let value = trim(rest);
        if !rest.is_empty() && !rest.starts_with([' ', '\t']) {
            let message = format_args!("Expected a space after `{word}`, and then its value.");
            self.problems.error(PARSE, line, message);
        } else if trim(unquote(value)).is_empty() && word != "noindex" {
            self.problems.error(PARSE, line, format_args!("`{word}` needs a value."));
        } else {
            return self.push(line, keyword, Decl::Metadata(Span32::of(self.source, value)));
        }
        self.push_broken(line, keyword);
    }

    /// Reports an unrecognised line, which the compiler ignores. A misspelt keyword is an error,
    /// and anything else is a warning.
    fn unknown(&mut self, line: &'a str, follows_stray_line: bool) {
        let word = first_word(line).0;
        let kind = self.file.kind;
        let known =
            KEYWORDS.iter().filter(|known| known.role != Role::Block && known.is_allowed_in(kind));
        let is_code = follows_stray_line && line.contains(['<', '=', '(']);
        let suggestion =
            (!is_code).then(|| self.problems.nearest(word, known.map(|known| known.word)));
        if let Some(keyword) = suggestion.flatten().and_then(line_keyword) {
            let message = format_args!("{} is not a keyword.", Quote(word));
            self.problems.error(PARSE, word, message).suggest(keyword.word);
            return self.push_broken(line, keyword);
        }
        self.after_stray_line = true;
        if follows_stray_line {
            return;
        }
        if kind == FileKind::Audit {
            self.problems.error(PARSE, line, "Expected a `policy` or `test` block.");
        } else {
            let message =
                "This is outside any block and declares nothing, so the compiler drops it.";
            self.problems.warning(IGNORED, line, message);
        }
    }
}
