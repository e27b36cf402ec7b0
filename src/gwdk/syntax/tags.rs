//! The inside of an opening tag, and the small grammars of attribute values and text.

use super::markup::Reader;
use super::quotes::string_end;
use super::words::{is_name, is_name_char, is_path, trim};
use crate::gwdk::at::At;
use crate::gwdk::fault::Quote;
use crate::gwdk::vocabulary::directives::Directive;

/// How an attribute is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Flag,
    Quoted,
    Braced,
    /// `.name`
    Class,
    /// `#name`
    Id,
    /// `{...props}`
    Spread,
    /// With a value whose fault is reported already.
    Broken,
}

pub struct Attribute {
    pub at: At,
    /// Empty for a shorthand or a spread.
    pub name: At,
    /// Without its quotes, braces or mark.
    pub value: At,
    pub form: Form,
    pub directive: Option<Directive>,
}

impl Attribute {
    /// A directive's value as a word, which braces may hold bare or in quotes.
    pub fn word<'a>(&self, source: &'a str) -> &'a str {
        let value = trim(&source[self.value]);
        let inner = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        inner.filter(|inner| self.form == Form::Braced && !inner.contains('"')).unwrap_or(value)
    }

    /// Its name, or the one that a shorthand stands for.
    pub fn key<'a>(&self, source: &'a str) -> &'a str {
        match self.form {
            Form::Class => "class",
            Form::Id => "id",
            _ => &source[self.name],
        }
    }

    /// Its value, if no data can change that.
    pub fn literal<'a>(&self, source: &'a str) -> Option<&'a str> {
        let is_text = matches!(self.form, Form::Flag | Form::Quoted | Form::Class | Form::Id);
        Some(&source[self.value]).filter(|value| is_text && !value.contains('{'))
    }
}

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
        let is_sound = is_name(item) && index.is_none_or(is_name) && !list.is_empty();
        is_sound.then_some(Loop { item, index, list })
    }
}

/// How an opening tag ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TagEnd {
    Open,
    SelfClosing,
    Missing,
}

impl Reader<'_, '_> {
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
                    (At::default(), value, if form == Form::Braced { Form::Spread } else { form })
                }
                [mark @ (b'.' | b'#'), ..] => {
                    let value = At::new(start + 1, self.word().end());
                    (At::default(), value, if mark == b'.' { Form::Class } else { Form::Id })
                }
                [b'"' | b'\'' | b'=', ..] => {
                    self.at += 1;
                    let stray = At::new(start, self.word().end());
                    self.fault(stray, "Expected an attribute's name here.");
                    continue;
                }
                _ => {
                    let name = self.word();
                    let (value, form) = self.value();
                    (name, value, form)
                }
            };
            let (at, directive) = (At::new(start, self.at), Directive::named(&self.text[name]));
            self.markup.attributes.push(Attribute { at, name, value, form, directive });
        }
    }

    fn pass<T>(&mut self, bytes: usize, result: T) -> T {
        self.at += bytes;
        result
    }

    /// Reads a name, leniently: whether it is a sound one is checked later.
    pub fn word(&mut self) -> At {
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
        At::new(start, self.at)
    }

    fn value(&mut self) -> (At, Form) {
        let name_end = self.at;
        self.skip_while(|byte| byte == b' ');
        if self.bytes().get(self.at) != Some(&b'=') {
            self.at = name_end;
            return (At::new(name_end, name_end), Form::Flag);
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
                At::new(start, self.at)
            }
            _ => {
                self.at = after_sign;
                self.word()
            }
        };
        let (written, sign) = (&self.text[value], At::new(after_sign - 1, after_sign));
        let inner = written.trim_matches('\'');
        let fault =
            self.fault(value.or(sign), "A value is written in double quotes, or in braces.");
        if !inner.is_empty() && !inner.contains('"') {
            fault.fix("Use double quotes", value, format_args!("\"{inner}\""));
        }
        (value, Form::Broken)
    }

    fn quoted(&mut self) -> (At, Form) {
        let (start, bytes) = (self.at, self.bytes());
        let (mut at, mut bad_escape) = (start + 1, None);
        loop {
            match bytes.get(at) {
                Some(b'"') => break,
                None | Some(b'\n') => return self.unclosed(start, "quote"),
                Some(b'{') => at += interpolation(&self.text[at + 1..]).map_or(0, |found| found.1),
                Some(b'\\') => match bytes.get(at + 1) {
                    Some(byte) if br#"abfnrtv\"xuU01234567"#.contains(byte) => at += 1,
                    _ => bad_escape = bad_escape.or(Some(At::new(at, at + 1))),
                },
                Some(_) => {}
            }
            at += 1;
        }
        if let Some(backslash) = bad_escape {
            let message = r"A value has Go's escapes, so a backslash is written `\\`.";
            self.fault(backslash, message).fix("Double the backslash", backslash, r"\\");
        }
        self.at = at + 1;
        (At::new(start + 1, at), Form::Quoted)
    }

    /// Reads from a `{` to its partner.
    pub fn braced(&mut self) -> (At, Form) {
        let (start, bytes) = (self.at, self.bytes());
        let (mut at, mut depth) = (start, 0usize);
        loop {
            match bytes.get(at) {
                // After one search has failed, the others stay short.
                Some(b'\n') if self.lacks_brace => break,
                Some(b'>') if self.lacks_brace && bytes[at - 1] != b' ' => break,
                Some(b'=') if self.lacks_brace && bytes.get(at + 1) == Some(&b'{') => break,
                Some(b'{') if self.lacks_brace && depth > 2 => break,
                None => break,
                Some(b'{') => depth += 1,
                Some(b'}') if depth == 1 => {
                    self.at = at + 1;
                    return (At::new(start + 1, at), Form::Braced);
                }
                Some(b'}') => depth -= 1,
                Some(b'"' | b'\'' | b'`') => match string_end(bytes, at) {
                    Ok(end) => at = end - 1,
                    Err(_) if bytes[at] == b'`' => {}
                    Err(end) => at = end - 1,
                },
                Some(_) => {}
            }
            at += 1;
        }
        self.lacks_brace = true;
        self.unclosed(start, "brace")
    }

    /// Takes a value that is never closed to run to the end of its tag or line.
    fn unclosed(&mut self, start: usize, mark: &str) -> (At, Form) {
        self.at = start + 1;
        self.skip_while(|byte| !matches!(byte, b'>' | b'\n' | b'\r'));
        self.at -= usize::from(self.bytes()[self.at - 1..].starts_with(b"/>"));
        let written = Quote(&self.text[start..self.at]);
        self.fault(At::new(start, self.at), format_args!("{written} lacks its closing {mark}."));
        (At::new(start + 1, self.at), Form::Broken)
    }
}
