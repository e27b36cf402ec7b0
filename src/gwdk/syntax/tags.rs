//! The inside of an opening tag, and the small grammars of attribute values and text.

use std::fmt::Display;

use foldhash::HashMap;

use super::quotes::string_end;
use super::words::{is_name, is_name_char, is_path, trim};
use super::{Attribute, Form, Markup};
use crate::gwdk::problem::{ProblemBuilder, Problems, Quote};
use crate::gwdk::span::Span32;
use crate::gwdk::steps::{self, BYTES_PER_STEP, step};

use crate::gwdk::vocabulary::directives::Directive;

pub fn is_id_selector(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|id| !id.is_empty() && !id.contains(char::is_whitespace))
}

/// A value that is put into text.
#[derive(Clone, Copy)]
pub enum Interpolation<'a> {
    /// `{a.b}`
    Path(&'a str),
    /// `{param("name")}`
    Parameter(&'a str),
}

/// The interpolation that follows a `{`, and its length up to and with the `}`.
fn interpolation(rest: &str) -> Option<(Interpolation<'_>, usize)> {
    step();
    let inner = rest.trim_start_matches(' ');
    let path_end = |text: &str| text.find(|c| !is_name_char(c) && c != '.').unwrap_or(text.len());
    let (found, after) = match inner.strip_prefix("param(") {
        Some(call) => {
            let name = call.trim_start_matches('\\').strip_prefix('"')?;
            let (name, after) = name.split_at(path_end(name));
            (Interpolation::Parameter(name), after.trim_start_matches('\\').strip_prefix("\")")?)
        }
        None => {
            let (path, after) = inner.split_at(path_end(inner));
            (is_path(path).then_some(Interpolation::Path(path))?, after)
        }
    };
    Some((found, rest.len() - after.trim_start_matches(' ').strip_prefix('}')?.len()))
}

/// The interpolations in text or in a quoted value. Other braces are just text.
pub fn interpolations(text: &str) -> impl Iterator<Item = Interpolation<'_>> {
    let opens = memchr::memchr_iter(b'{', text.as_bytes());
    opens.filter_map(|at| interpolation(&text[at + 1..])).map(|(found, _)| found)
}

/// The value of `g:for`.
pub struct Loop<'a> {
    pub item: &'a str,
    pub index: Option<&'a str>,
    pub list: &'a str,
}

impl<'a> Loop<'a> {
    pub const SHAPE: &'static str = "A loop is written `{item in list}` or `{item, i in list}`.";

    pub fn parse(value: &'a str) -> Option<Self> {
        let is_blank = |at: usize| value.as_bytes().get(at).is_some_and(u8::is_ascii_whitespace);
        let mut keywords = value.match_indices("in").map(|(at, _)| at);
        let at = keywords.find(|&at| is_blank(at.wrapping_sub(1)) && is_blank(at + 2))?;
        let (names, list) = (&value[..at], trim(&value[at + 2..]));
        let (item, index) = match names.split_once(',') {
            Some((item, index)) => (trim(item), Some(trim(index))),
            None => (trim(names), None),
        };
        let is_valid = is_name(item) && index.is_none_or(is_name) && !list.is_empty();
        is_valid.then_some(Loop { item, index, list })
    }
}

/// How an opening tag ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TagEnd {
    Open,
    SelfClosing,
    Missing,
}

pub struct OpenNode {
    pub index: usize,
    /// Whether an error that has been reported may explain why it is never closed.
    pub is_reported: bool,
}

pub struct MarkupParser<'a, 'f> {
    /// The source up to the end of the body.
    pub text: &'a str,
    /// Where the body starts.
    pub start: usize,
    pub at: usize,
    pub markup: Markup,
    /// How much text was searched for closing braces that were not found.
    pub failed_search_bytes: usize,
    /// The end of the last line on which a backtick had no partner. No later one on it has one either.
    pub lone_backticks_end: usize,
    pub open: Vec<OpenNode>,
    /// For each tag name, the latest element whose closing tag is indented less than its opening
    /// tag. If an outer element of that name is never closed, this one probably took its closing
    /// tag, and gets the error.
    pub misindented: HashMap<&'a str, usize>,
    /// How many blocks of another template language are open. They have been reported.
    pub foreign: usize,
    pub code: &'static str,
    pub problems: &'f mut Problems<'a>,
}

impl<'a> MarkupParser<'a, '_> {
    pub fn bytes(&self) -> &'a [u8] {
        self.text.as_bytes()
    }

    pub fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        self.at += self.bytes()[self.at..].iter().take_while(|&&byte| skips(byte)).count();
    }

    pub fn error(&mut self, at: Span32, message: impl Display) -> ProblemBuilder<'a, '_> {
        self.problems.error(self.code, at, message)
    }

    /// Reads attributes up to the end of the tag, or up to the next `<` if it has none.
    pub fn attributes(&mut self) -> TagEnd {
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace());
            let start = self.at;
            let (name, value, form) = match self.bytes()[start..] {
                [] | [b'<', ..] => return TagEnd::Missing,
                [b'>', ..] => return self.pass(1, TagEnd::Open),
                [b'/', b'>', ..] => return self.pass(2, TagEnd::SelfClosing),
                [b'{', ..] => {
                    let (value, form) = self.braced();
                    (
                        Span32::default(),
                        value,
                        if form == Form::Braced { Form::Spread } else { form },
                    )
                }
                [mark @ (b'.' | b'#'), ..] => {
                    let value = Span32::new(start + 1, self.word().end());
                    (Span32::default(), value, if mark == b'.' { Form::Class } else { Form::Id })
                }
                [b'"' | b'\'' | b'=', ..] => {
                    self.at += 1;
                    let stray = Span32::new(start, self.word().end());
                    self.error(stray, "Expected an attribute's name here.");
                    continue;
                }
                _ => {
                    let name = self.word();
                    let (value, form) = self.value();
                    (name, value, form)
                }
            };
            let at = Span32::new(start, self.at);
            let directive = Directive::named(&self.text[name]);
            self.markup.attributes.push(Attribute { at, name, value, form, directive });
        }
    }

    fn pass<T>(&mut self, bytes: usize, result: T) -> T {
        self.at += bytes;
        result
    }

    /// Reads a name, leniently: whether it is a valid one is checked later.
    pub fn word(&mut self) -> Span32 {
        step();
        let (start, bytes) = (self.at, self.bytes());
        while let Some(&byte) = bytes.get(self.at) {
            let is_end = matches!(byte, b'=' | b'>' | b'<' | b'"' | b'\'' | b'{')
                || byte.is_ascii_whitespace()
                || (byte == b'/' && bytes.get(self.at + 1) == Some(&b'>'));
            if is_end {
                break;
            }
            self.at += 1;
        }
        Span32::new(start, self.at)
    }

    fn value(&mut self) -> (Span32, Form) {
        let name_end = self.at;
        self.skip_while(|byte| byte == b' ');
        if self.bytes().get(self.at) != Some(&b'=') {
            self.at = name_end;
            return (Span32::new(name_end, name_end), Form::Flag);
        }
        self.at += 1;
        let after_sign = self.at;
        self.skip_while(|byte| byte == b' ');
        let start = self.at;
        let value = match self.bytes().get(start) {
            Some(b'"') => return self.quoted(),
            Some(b'{') => return self.braced(),
            Some(b'\'') => {
                self.at = string_end(self.bytes(), start).unwrap_or(start + 1);
                Span32::new(start, self.at)
            }
            _ => {
                self.at = after_sign;
                self.word()
            }
        };
        let written = &self.text[value];
        let sign = Span32::new(after_sign - 1, after_sign);
        let inner = written.trim_matches('\'');
        let problem =
            self.error(value.or(sign), "A value is written in double quotes, or in braces.");
        if !inner.is_empty() && !inner.contains('"') {
            problem.fix("Use double quotes", value, format_args!("\"{inner}\""));
        }
        (value, Form::Broken)
    }

    fn quoted(&mut self) -> (Span32, Form) {
        let (start, bytes) = (self.at, self.bytes());
        let mut at = start + 1;
        let mut bad_escape = None;
        loop {
            match bytes.get(at) {
                Some(b'"') => break,
                None | Some(b'\n') => return self.unclosed(start, "quote"),
                Some(b'{') => at += interpolation(&self.text[at + 1..]).map_or(0, |found| found.1),
                Some(b'\\') => match bytes.get(at + 1) {
                    Some(byte) if br#"abfnrtv\"xuU01234567"#.contains(byte) => at += 1,
                    _ => bad_escape = bad_escape.or(Some(Span32::new(at, at + 1))),
                },
                Some(_) => {}
            }
            at += 1;
        }
        if let Some(backslash) = bad_escape {
            let message = r"A value has Go's escapes, so a backslash is written `\\`.";
            self.error(backslash, message).fix("Double the backslash", backslash, r"\\");
        }
        self.at = at + 1;
        (Span32::new(start + 1, at), Form::Quoted)
    }

    /// Reads from a `{` to the matching `}`.
    pub fn braced(&mut self) -> (Span32, Form) {
        let start = self.at;
        let lacks_brace = self.failed_search_bytes > 0;
        // Quotes can hide every place where a search would stop early. Once the failed searches have
        // read the text several times over, each further one is kept short.
        let is_exhausted = self.failed_search_bytes > 4 * (self.text.len() - self.start);
        let end = if is_exhausted { self.text.len().min(start + 256) } else { self.text.len() };
        let bytes = &self.bytes()[..end];
        let (mut at, mut depth) = (start, 0usize);
        loop {
            steps::take(usize::from(at % BYTES_PER_STEP == 0));
            match bytes.get(at) {
                // After one search for a closing brace has failed, later ones stop early.
                Some(b'\n') if lacks_brace => break,
                Some(b'>') if lacks_brace && bytes[at - 1] != b' ' => break,
                Some(b'=') if lacks_brace && bytes.get(at + 1) == Some(&b'{') => break,
                Some(b'{') if lacks_brace && depth > 2 => break,
                None => break,
                Some(b'{') => depth += 1,
                Some(b'}') if depth == 1 => {
                    self.at = at + 1;
                    return (Span32::new(start + 1, at), Form::Braced);
                }
                Some(b'}') => depth -= 1,
                Some(b'`') if at < self.lone_backticks_end => {}
                Some(b'"' | b'\'' | b'`') => match string_end(bytes, at) {
                    Ok(end) => at = end - 1,
                    Err(end) if bytes[at] == b'`' => self.lone_backticks_end = end,
                    Err(end) => at = end - 1,
                },
                Some(_) => {}
            }
            at += 1;
        }
        self.failed_search_bytes += at - start;
        self.unclosed(start, "brace")
    }

    /// Reports a value that is never closed, and takes it to run to the end of its tag or line.
    fn unclosed(&mut self, start: usize, mark: &str) -> (Span32, Form) {
        self.at = start + 1;
        self.skip_while(|byte| !matches!(byte, b'>' | b'\n' | b'\r'));
        self.at -= usize::from(self.bytes()[self.at - 1..].starts_with(b"/>"));
        let written = Quote(&self.text[start..self.at]);
        let message = format_args!("{written} lacks its closing {mark}.");
        self.error(Span32::new(start, self.at), message);
        (Span32::new(start + 1, self.at), Form::Broken)
    }
}
