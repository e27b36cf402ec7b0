//! Counting the braces of opaque code, line by line, outside its strings and comments.

use super::quotes::string_end;
use crate::gwdk::steps::step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Go,
    /// JavaScript and the client language, whose backtick strings have escapes.
    Script,
    Css,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Code,
    Comment,
    Backtick,
}

/// The bytes that mean something in some mode.
const IS_SPECIAL: [bool; 256] = {
    let (mut table, mut bytes) = ([false; 256], b"*`\\$\"'/{}".as_slice());
    while let [byte, rest @ ..] = bytes {
        (table[*byte as usize], bytes) = (true, rest);
    }
    table
};

pub struct Braces {
    dialect: Dialect,
    mode: Mode,
    /// Whether a backslash carries a quoted string over to the next line.
    continued: bool,
    /// The brace depth outside each open `${` of a template literal, if nested templates are
    /// tracked.
    substitutions: Option<Vec<usize>>,
    pub depth: usize,
}

impl Braces {
    pub fn new(dialect: Dialect, depth: usize) -> Self {
        Braces { dialect, mode: Mode::Code, continued: false, substitutions: None, depth }
    }

    /// Makes the scanner track nested template literals, which the compiler's scanner does not.
    pub fn with_nested_templates(self) -> Self {
        Braces { substitutions: (self.dialect == Dialect::Script).then(Vec::new), ..self }
    }

    /// Whether the next line starts inside a string.
    pub fn in_string(&self) -> bool {
        self.mode == Mode::Backtick
            || self.continued
            || self.substitutions.as_ref().is_some_and(|substitutions| !substitutions.is_empty())
    }

    /// Whether the next line starts outside any string or comment.
    pub fn in_code(&self) -> bool {
        self.mode == Mode::Code
    }

    /// Reads a line. Returns the offset of the first brace that brings the depth to 0.
    pub fn line(&mut self, line: &str) -> Option<usize> {
        let bytes = line.strip_suffix('\r').unwrap_or(line).as_bytes();
        let is_css = self.dialect == Dialect::Css;
        let mut at = 0;
        let mut closed = None;
        while let Some(plain) =
            bytes.iter().skip(at).position(|&byte| IS_SPECIAL[usize::from(byte)])
        {
            step();
            at += plain;
            let (byte, next) = (bytes[at], bytes.get(at + 1).copied());
            match (self.mode, byte) {
                (Mode::Comment, b'*') if next == Some(b'/') => {
                    (self.mode, at) = (Mode::Code, at + 1)
                }
                (Mode::Backtick, b'`') => self.mode = Mode::Code,
                (Mode::Backtick, b'\\') if self.dialect == Dialect::Script => at += 1,
                (Mode::Backtick, b'$') if next == Some(b'{') => {
                    if let Some(substitutions) = &mut self.substitutions {
                        substitutions.push(self.depth);
                        (self.mode, at) = (Mode::Code, at + 1);
                    }
                }
                (Mode::Code, b'}')
                    if self.substitutions.as_mut().is_some_and(|substitutions| {
                        substitutions.pop_if(|depth| *depth == self.depth).is_some()
                    }) =>
                {
                    self.mode = Mode::Backtick;
                }
                (Mode::Code, b'"' | b'\'') => match string_end(bytes, at) {
                    Ok(end) => at = end - 1,
                    Err(end) => (self.continued, at) = (true, end),
                },
                (Mode::Code, b'/') if next == Some(b'*') => {
                    (self.mode, at) = (Mode::Comment, at + 1)
                }
                (Mode::Code, b'/') if next == Some(b'/') && !is_css => break,
                (Mode::Code, b'`') if !is_css => self.mode = Mode::Backtick,
                (Mode::Code, b'{') => self.depth += 1,
                (Mode::Code, b'}') => {
                    self.depth = self.depth.saturating_sub(1);
                    closed = closed.or((self.depth == 0).then_some(at));
                }
                _ => {}
            }
            at += 1;
        }
        self.continued &= bytes.ends_with(b"\\");
        closed
    }
}
