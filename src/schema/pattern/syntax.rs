//! Parses a pattern as JavaScript does.
//!
//! JSON Schema asks for ECMA-262 with the `u` flag. Real schemas are often valid only without it, as
//! `[\w-.]` and `\<` are, so such a pattern is parsed again by the legacy grammar of Annex B, as VS
//! Code's server does. Two forms from Go and Python, which JavaScript refuses either way, are also
//! accepted: flags such as `(?i)`, and `(?P<name>...)`.

use std::ops::Range;

use regex_syntax::hir::{ClassUnicode, Look};

use super::classes::{self, Ranges};

/// The longest pattern, in bytes.
const MAX_BYTES: usize = 100_000;
const MAX_NESTING: usize = 200;
/// The most character ranges that the classes of one pattern may hold. `\p{L}` has about 700.
pub const MAX_RANGES: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("cannot be read")]
    Invalid,
    #[error("is too long or nests too deeply")]
    TooLarge,
}

type Result<T> = std::result::Result<T, PatternError>;

#[derive(Clone, Copy)]
pub struct Quantifier {
    pub min: u32,
    /// `u32::MAX` for no limit.
    pub max: u32,
    pub is_greedy: bool,
}

pub enum Node {
    Char(char),
    Class(ClassUnicode),
    Assertion(Look),
    Sequence(Vec<Node>),
    Alternatives(Vec<Node>),
    /// `groups` are the capturing groups inside, which each repetition resets.
    Repeat {
        inner: Box<Node>,
        quantifier: Quantifier,
        groups: Range<usize>,
    },
    /// Only a pattern with backreferences has these. Groups count from 0.
    Capture {
        inner: Box<Node>,
        group: usize,
    },
    Backreference {
        group: usize,
        ignores_case: bool,
    },
    Lookaround {
        inner: Box<Node>,
        is_behind: bool,
        is_negated: bool,
    },
}

pub struct Parsed {
    pub root: Node,
    /// Whether it needed the legacy grammar, and so matches UTF-16 code units.
    pub is_legacy: bool,
    /// Whether it escapes a letter that JavaScript gives no meaning, as in `\Z`.
    pub has_unknown_escape: bool,
    /// Whether it has `(?i)` or `(?P<name>`.
    pub has_foreign_syntax: bool,
    /// How many groups it captures.
    pub groups: usize,
    /// How many character ranges were built for it.
    pub ranges: usize,
}

pub fn parse(source: &str) -> Result<Parsed> {
    if source.len() > MAX_BYTES {
        return Err(PatternError::TooLarge);
    }
    let code_points: Vec<u32> = source.chars().map(u32::from).collect();
    match Parser::new(&code_points, false).run() {
        Err(PatternError::Invalid) => {
            let code_units: Vec<u32> = source.encode_utf16().map(u32::from).collect();
            Parser::new(&code_units, true).run()
        }
        result => result,
    }
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    is_multiline: bool,
    dot_matches_all: bool,
}

/// What an escape or a member of a class stands for.
enum ClassAtom {
    Unit(u32),
    Set(Ranges),
}

struct Parser<'a> {
    rest: &'a [u32],
    is_legacy: bool,
    flags: Flags,
    /// The name of each group in the whole pattern, since a reference may precede its group.
    names: Vec<&'a [u32]>,
    has_names: bool,
    has_backreferences: bool,
    has_unknown_escape: bool,
    has_foreign_syntax: bool,
    opened_groups: usize,
    depth: usize,
    ranges: usize,
}

impl<'a> Parser<'a> {
    fn new(units: &'a [u32], is_legacy: bool) -> Self {
        let mut parser = Parser {
            rest: units,
            is_legacy,
            flags: Flags::default(),
            names: Vec::new(),
            has_names: false,
            has_backreferences: false,
            has_unknown_escape: false,
            has_foreign_syntax: false,
            opened_groups: 0,
            depth: 0,
            ranges: 0,
        };
        parser.scan_groups();
        Parser { rest: units, ..parser }
    }

    fn scan_groups(&mut self) {
        let mut is_in_class = false;
        while let Some(c) = self.peek() {
            self.rest = &self.rest[1..];
            match c {
                '\\' => {
                    self.has_backreferences |= matches!(self.peek(), Some('1'..='9' | 'k'));
                    self.rest = self.rest.get(1..).unwrap_or_default();
                }
                '[' | ']' => is_in_class = c == '[',
                '(' if is_in_class || self.eat("?<=") || self.eat("?<!") => {}
                '(' if self.eat("?<") || self.eat("?P<") => {
                    let name = self.name().unwrap_or_default();
                    self.names.push(name);
                    self.has_names = true;
                }
                '(' if !self.eat("?") => self.names.push(&[]),
                _ => {}
            }
        }
    }

    fn run(mut self) -> Result<Parsed> {
        let root = self.alternatives()?;
        self.require(self.rest.is_empty())?;
        let Parser { is_legacy, has_unknown_escape, has_foreign_syntax, ranges, .. } = self;
        let groups = if self.has_backreferences { self.names.len() } else { 0 };
        Ok(Parsed { root, is_legacy, has_unknown_escape, has_foreign_syntax, groups, ranges })
    }

    /// The next unit, for comparing with syntax. A surrogate is no syntax.
    fn peek(&self) -> Option<char> {
        self.rest.first().map(|&unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn next(&mut self) -> Result<u32> {
        self.rest.split_off_first().copied().ok_or(PatternError::Invalid)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = text.bytes().map(u32::from).eq(self.rest.iter().copied().take(text.len()));
        if is_next {
            self.rest = &self.rest[text.len()..];
        }
        is_next
    }

    fn require(&self, condition: bool) -> Result<()> {
        if condition { Ok(()) } else { Err(PatternError::Invalid) }
    }

    /// Runs `read`, and goes back to where it started if that gives nothing.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.rest;
        let found = read(self);
        if found.is_none() {
            self.rest = start;
        }
        found
    }

    /// A number with a count of digits in `digits`. It saturates.
    fn number(&mut self, radix: u32, digits: Range<usize>) -> Option<u32> {
        let digit = |unit: &u32| char::from_u32(*unit)?.to_digit(radix);
        let values = self.rest.iter().take(digits.end - 1).map_while(digit);
        let count = Some(values.clone().count()).filter(|count| digits.contains(count))?;
        self.rest = &self.rest[count..];
        Some(values.fold(0, |sum: u32, digit| sum.saturating_mul(radix).saturating_add(digit)))
    }

    /// A group's name, and the `>` after it.
    fn name(&mut self) -> Option<&'a [u32]> {
        let is_part = |unit: &&u32| {
            char::from_u32(**unit).is_none_or(|c| c.is_alphanumeric() || c == '_' || c == '$')
        };
        let (name, rest) = self.rest.split_at(self.rest.iter().take_while(is_part).count());
        let is_name = !name.is_empty() && !self.peek()?.is_ascii_digit();
        self.rest = rest;
        (is_name && self.eat(">")).then_some(name)
    }

    fn alternatives(&mut self) -> Result<Node> {
        let mut all = vec![self.sequence()?];
        while self.eat("|") {
            all.push(self.sequence()?);
        }
        Ok(if all.len() == 1 { all.remove(0) } else { Node::Alternatives(all) })
    }

    fn sequence(&mut self) -> Result<Node> {
        let mut terms = Vec::new();
        while !matches!(self.peek(), None | Some('|' | ')')) {
            terms.push(self.term()?);
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { Node::Sequence(terms) })
    }

    fn term(&mut self) -> Result<Node> {
        if let Some(assertion) = self.assertion()? {
            return Ok(assertion);
        }
        let first_group = self.opened_groups;
        let atom = self.atom()?;
        let Some((min, max)) = self.attempt(Self::counts) else { return Ok(atom) };
        self.require(min <= max)?;
        let quantifier = Quantifier { min, max, is_greedy: !self.eat("?") };
        let groups = if self.has_backreferences { first_group..self.opened_groups } else { 0..0 };
        Ok(Node::Repeat { inner: atom.into(), quantifier, groups })
    }

    /// A term that no quantifier may follow.
    fn assertion(&mut self) -> Result<Option<Node>> {
        let is_behind = self.peek() == Some('^');
        Ok(Some(if self.eat("^") || self.eat("$") {
            if self.flags.is_multiline {
                let inner = self.class(classes::LINE_TERMINATORS.into(), true)?.into();
                Node::Lookaround { inner, is_behind, is_negated: true }
            } else {
                Node::Assertion(if is_behind { Look::Start } else { Look::End })
            }
        } else if self.eat(r"\b") {
            Node::Assertion(Look::WordAscii)
        } else if self.eat(r"\B") {
            Node::Assertion(Look::WordAsciiNegate)
        } else if self.eat("(?<=") {
            self.lookaround(true, false)?
        } else if self.eat("(?<!") {
            self.lookaround(true, true)?
        } else if !self.is_legacy && self.eat("(?=") {
            self.lookaround(false, false)?
        } else if !self.is_legacy && self.eat("(?!") {
            self.lookaround(false, true)?
        } else if let Some(flags) = self.attempt(|parser| parser.modifiers(")")) {
            self.flags = flags;
            self.has_foreign_syntax = true;
            Node::Sequence(Vec::new())
        } else {
            return Ok(None);
        }))
    }

    /// The least and most repetitions that a quantifier allows.
    fn counts(&mut self) -> Option<(u32, u32)> {
        Some(match char::from_u32(self.next().ok()?)? {
            '*' => (0, u32::MAX),
            '+' => (1, u32::MAX),
            '?' => (0, 1),
            '{' => {
                let min = self.number(10, 1..usize::MAX)?;
                let has_comma = self.eat(",");
                let max = if has_comma { self.number(10, 1..usize::MAX) } else { Some(min) };
                self.eat("}").then_some((min, max.unwrap_or(u32::MAX)))?
            }
            _ => return None,
        })
    }

    /// The flags after `(?i-s`, if that is next and `end` follows it.
    fn modifiers(&mut self, end: &str) -> Option<Flags> {
        self.eat("(?").then_some(())?;
        let (mut flags, mut is_on) = (self.flags, true);
        let mut is_complete = end == ":";
        while !(is_complete && self.eat(end)) {
            let letter = char::from_u32(self.next().ok()?)?;
            match letter {
                'i' => flags.ignores_case = is_on,
                'm' => flags.is_multiline = is_on,
                's' => flags.dot_matches_all = is_on,
                '-' if is_on => is_on = false,
                _ => return None,
            }
            is_complete = letter != '-';
        }
        Some(flags)
    }

    fn atom(&mut self) -> Result<Node> {
        let has_nothing_to_repeat = self.attempt(Self::counts).is_some();
        self.require(!has_nothing_to_repeat)?;
        if self.peek() == Some('(') {
            return self.group();
        }
        let unit = self.next()?;
        match char::from_u32(unit) {
            Some('.') if self.flags.dot_matches_all => self.class(Vec::new(), true),
            Some('.') => self.class(classes::LINE_TERMINATORS.into(), true),
            Some('[') => self.bracketed_class(),
            Some('\\') => match self.backreference()? {
                Some(reference) => Ok(reference),
                None => match self.escape(false)? {
                    ClassAtom::Unit(unit) => self.literal(unit),
                    ClassAtom::Set(ranges) => self.class(ranges, false),
                },
            },
            Some('{' | '}' | ']') if !self.is_legacy => Err(PatternError::Invalid),
            _ => self.literal(unit),
        }
    }

    fn group(&mut self) -> Result<Node> {
        if self.eat("(?=") {
            return self.lookaround(false, false);
        } else if self.eat("(?!") {
            return self.lookaround(false, true);
        } else if let Some(flags) = self.attempt(|parser| parser.modifiers(":")) {
            return self.group_body(flags);
        } else if self.eat("(?<") {
            self.name().ok_or(PatternError::Invalid)?;
        } else if self.eat("(?P<") {
            self.has_foreign_syntax = true;
            self.name().ok_or(PatternError::Invalid)?;
        } else {
            self.next()?;
        }
        let group = self.opened_groups;
        self.opened_groups += 1;
        let inner = self.group_body(self.flags)?;
        Ok(if self.has_backreferences {
            Node::Capture { inner: inner.into(), group }
        } else {
            inner
        })
    }

    fn lookaround(&mut self, is_behind: bool, is_negated: bool) -> Result<Node> {
        Ok(Node::Lookaround { inner: self.group_body(self.flags)?.into(), is_behind, is_negated })
    }

    /// What a group holds, and its closing parenthesis.
    fn group_body(&mut self, flags: Flags) -> Result<Node> {
        if self.depth == MAX_NESTING {
            return Err(PatternError::TooLarge);
        }
        let outer = std::mem::replace(&mut self.flags, flags);
        self.depth += 1;
        let inner = self.alternatives()?;
        self.depth -= 1;
        self.flags = outer;
        self.eat(")").then_some(inner).ok_or(PatternError::Invalid)
    }

    /// `\1` or `\k<name>`, after the backslash.
    fn backreference(&mut self) -> Result<Option<Node>> {
        let ignores_case = self.flags.ignores_case;
        if self.has_names && self.eat("k<") {
            let name = self.name().ok_or(PatternError::Invalid)?;
            self.charge(self.names.len())?;
            // Groups in different alternatives may share a name, and one that is unset matches nothing.
            let groups = (0..self.names.len()).filter(|&group| self.names[group] == name);
            let all: Vec<_> =
                groups.map(|group| Node::Backreference { group, ignores_case }).collect();
            self.require(!all.is_empty())?;
            return Ok(Some(Node::Sequence(all)));
        }
        Ok(self.attempt(|parser| {
            parser.peek().filter(|&digit| digit != '0')?;
            let group = parser.number(10, 1..usize::MAX)? as usize - 1;
            (group < parser.names.len()).then_some(Node::Backreference { group, ignores_case })
        }))
    }

    fn bracketed_class(&mut self) -> Result<Node> {
        let is_negated = self.eat("^");
        let mut ranges = Vec::new();
        while !self.eat("]") {
            let first = self.class_atom()?;
            let is_range = self.rest.get(1) != Some(&u32::from(']')) && self.eat("-");
            let last = is_range.then(|| self.class_atom()).transpose()?;
            match (first, last) {
                (ClassAtom::Unit(first), Some(ClassAtom::Unit(last))) => {
                    self.require(first <= last)?;
                    ranges.push((first, last));
                }
                // Beside a set such as `\w`, the legacy grammar takes a dash literally.
                (first, last) => {
                    self.require(self.is_legacy || !is_range)?;
                    let dash = is_range.then_some(ClassAtom::Unit('-'.into()));
                    for atom in [Some(first), dash, last].into_iter().flatten() {
                        match atom {
                            ClassAtom::Unit(unit) => ranges.push((unit, unit)),
                            ClassAtom::Set(set) => ranges.extend(set),
                        }
                    }
                }
            }
        }
        self.class(ranges, is_negated)
    }

    fn class_atom(&mut self) -> Result<ClassAtom> {
        if self.eat(r"\") { self.escape(true) } else { self.next().map(ClassAtom::Unit) }
    }

    /// What follows a backslash, other than a backreference or an assertion.
    fn escape(&mut self, is_in_class: bool) -> Result<ClassAtom> {
        if let Some(unit) = self.attempt(|parser| parser.character_escape(is_in_class)) {
            return Ok(ClassAtom::Unit(unit));
        }
        let letter = self.peek().ok_or(PatternError::Invalid)?;
        if letter == 'c' && self.is_legacy {
            self.has_unknown_escape = true;
            return Ok(ClassAtom::Unit('\\'.into()));
        }
        let unit = self.next()?;
        let set = match letter.to_ascii_lowercase() {
            'd' => classes::DIGITS.into(),
            'w' => classes::WORD.into(),
            's' => classes::SPACES.into(),
            'p' if !self.is_legacy => self.property().ok_or(PatternError::Invalid)?,
            _ => {
                let is_syntax =
                    r"^$\.*+?()[]{}|/".contains(letter) || (is_in_class && letter == '-');
                self.require(is_syntax || (self.is_legacy && !(letter == 'k' && self.has_names)))?;
                self.has_unknown_escape |= letter.is_ascii_alphabetic();
                return Ok(ClassAtom::Unit(unit));
            }
        };
        self.charge(set.len())?;
        Ok(ClassAtom::Set(if letter.is_ascii_uppercase() {
            classes::complement(&set)
        } else {
            set
        }))
    }

    fn character_escape(&mut self, is_in_class: bool) -> Option<u32> {
        if self.is_legacy
            && let Some(first @ '0'..='7') = self.peek()
        {
            return self.number(8, if first <= '3' { 1..4 } else { 1..3 });
        }
        Some(match char::from_u32(self.next().ok()?)? {
            'b' if is_in_class => 8,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            '0' if !self.peek().is_some_and(|next| next.is_ascii_digit()) => 0,
            'c' => {
                let takes_more = self.is_legacy && is_in_class;
                let is_control = |c: &char| {
                    c.is_ascii_alphabetic() || (takes_more && (c.is_ascii_digit() || *c == '_'))
                };
                self.peek().filter(is_control)?;
                self.next().ok()? % 32
            }
            'x' => self.number(16, 2..3)?,
            'u' if !self.is_legacy && self.eat("{") => {
                let code =
                    self.number(16, 1..usize::MAX).filter(|&code| code <= char::MAX.into())?;
                self.eat("}").then_some(code)?
            }
            'u' => {
                let first = self.number(16, 4..5)?;
                let pair = self.attempt(|parser| {
                    (!parser.is_legacy && parser.eat(r"\u")).then_some(())?;
                    let units = [first as u16, parser.number(16, 4..5)? as u16];
                    char::decode_utf16(units).next()?.ok().filter(|c| c.len_utf16() == 2)
                });
                pair.map_or(first, u32::from)
            }
            _ => return None,
        })
    }

    /// `{Letter}` or `{Script=Greek}`.
    fn property(&mut self) -> Option<Ranges> {
        self.eat("{").then_some(())?;
        let mut name = String::new();
        while !self.eat("}") {
            let is_part = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '_' | '=');
            name.push(char::from_u32(self.next().ok()?).filter(is_part)?);
        }
        classes::property(&name)
    }

    fn literal(&mut self, unit: u32) -> Result<Node> {
        match char::from_u32(unit) {
            Some(c) if !self.flags.ignores_case => Ok(Node::Char(c)),
            _ => self.class(vec![(unit, unit)], false),
        }
    }

    fn class(&mut self, ranges: Ranges, is_negated: bool) -> Result<Node> {
        self.charge(ranges.len())?;
        let mut class = classes::of_units(&ranges, self.is_legacy);
        if self.flags.ignores_case {
            // Folding visits every character of a range.
            self.charge(class.iter().map(|range| range.len() / 64).sum())?;
            class.case_fold_simple();
        }
        if is_negated {
            class.negate();
        }
        Ok(Node::Class(class))
    }

    fn charge(&mut self, ranges: usize) -> Result<()> {
        self.ranges += ranges;
        if self.ranges > MAX_RANGES { Err(PatternError::TooLarge) } else { Ok(()) }
    }
}
