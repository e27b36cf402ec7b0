//! Getting past a fault so that it is reported once.
//!
//! Each small repair that could explain the fault is tried on the text that follows, and the one that
//! parses furthest wins. A trial ends at the next fault, so all trials together stay linear.

use super::Container::{Array, Object};
use super::grammar::Expect;
use super::lexer::{Kind, Lexeme, is_delimiter};
use super::{Fault, Flaw, Parser, Role, Sink, Type};
use crate::text::Span;

/// How much text a trial sees.
pub const LOOKAHEAD: usize = 1024;
/// How far past its start a string's end is looked for, when its quotes seem wrong.
const QUOTE_RANGE: usize = 256;
/// The most bytes after a token that can change what the parser makes of it.
pub const REACH: usize = LOOKAHEAD + QUOTE_RANGE;

/// A token that a repair supplies.
#[derive(Clone, Copy)]
enum Supply {
    Comma,
    Colon,
    Key,
    Value,
    Open(super::Container),
    Close,
    /// Makes room for another root value.
    Restart,
}

/// What a repair does with the token at fault.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Then {
    Take,
    Skip,
    /// Skip it as a slip for the punctuation that was supplied, if it is like that.
    Replace,
}

/// What a repair is reported as.
#[derive(Clone, Copy)]
enum Blame {
    This(Flaw),
    /// The token before, which the user has yet to finish.
    Last(Flaw),
    Stray,
    Unclosed,
    WrongBracket,
}

type Repair = (&'static [Supply], Then, Blame);

const SKIP: Repair = (&[], Then::Skip, Blame::Stray);

/// The repairs that may apply, likeliest first, since that order settles a tie.
fn repairs(expect: Expect) -> &'static [Repair] {
    use Blame::{Last, Stray, This, Unclosed, WrongBracket};
    use Flaw::{AfterEnd, MissingColon, MissingComma, MissingKey, MissingValue, Unopened};
    use Supply::{Close, Colon, Comma, Key, Open, Restart, Value};
    use Then::{Replace, Skip, Take};
    match expect {
        Expect::Comma => &[
            (&[Comma], Take, This(MissingComma)),
            (&[Close], Take, Unclosed),
            (&[Close], Replace, WrongBracket),
            SKIP,
            (&[Comma], Replace, Stray),
            (&[Close, Comma], Take, Unclosed),
            (&[Close, Close], Take, Unclosed),
            (&[Comma, Key], Take, This(MissingKey)),
        ],
        Expect::Colon => &[
            (&[Colon], Take, This(MissingColon)),
            (&[Colon, Value], Take, This(MissingColon)),
            (&[Colon, Value, Comma], Take, Last(MissingColon)),
            SKIP,
            (&[Colon], Replace, Stray),
            (&[Colon, Open(Object)], Take, This(Unopened(Object))),
            (&[Colon, Open(Array)], Take, This(Unopened(Array))),
            (&[Colon, Open(Array), Value], Take, This(Unopened(Array))),
            (&[Colon, Value, Close], Take, Unclosed),
        ],
        Expect::FirstKey | Expect::Key => &[
            (&[Close, Comma], Take, Unclosed),
            (&[Key], Take, This(MissingKey)),
            (&[Key, Colon], Take, This(MissingKey)),
            (&[Close], Take, Unclosed),
            SKIP,
            (&[Key], Skip, Stray),
            (&[Close], Replace, WrongBracket),
            (&[Key, Colon, Open(Array)], Take, This(Unopened(Array))),
            (&[Close, Close, Comma], Take, Unclosed),
        ],
        Expect::FirstItem | Expect::Item => &[
            (&[Value], Take, This(MissingValue)),
            (&[Close, Comma], Take, Unclosed),
            (&[Close], Take, Unclosed),
            (&[Open(Object)], Take, This(Unopened(Object))),
            SKIP,
            (&[Close], Replace, WrongBracket),
        ],
        Expect::End => &[
            (&[Restart], Take, This(AfterEnd)),
            (&[], Skip, This(AfterEnd)),
            (&[Restart, Open(Object), Key, Colon, Value], Take, This(AfterEnd)),
            (&[Restart, Open(Array), Value], Take, This(AfterEnd)),
            (&[Restart, Open(Object)], Take, This(AfterEnd)),
        ],
        Expect::Start | Expect::Root | Expect::Value | Expect::Skipped => &[
            (&[Value], Take, This(MissingValue)),
            (&[Value, Comma], Take, Last(MissingValue)),
            (&[Open(Object)], Take, This(Unopened(Object))),
            SKIP,
            (&[Open(Array)], Take, This(Unopened(Array))),
        ],
    }
}

/// The sink of a trial.
struct Deaf;

impl Sink for Deaf {
    fn token(&mut self, _: Role, _: Span, _: usize, _: bool) {}
    fn fault(&mut self, _: Fault) {}
}

/// The score of a trial that met no fault at all.
const FLAWLESS: usize = usize::MAX;

impl<'a, S: Sink> Parser<'a, S> {
    /// Takes a lexeme that is not plain, correct JSON.
    #[inline(never)]
    pub(super) fn take_unusual(&mut self, lexeme: Lexeme) {
        let span = lexeme.start..lexeme.end;
        match lexeme.kind {
            Kind::End | Kind::Newline => self.end_value(lexeme),
            _ if self.state.expect == Expect::Skipped => self.skip_deep(lexeme),
            Kind::LineComment | Kind::BlockComment => {
                let is_line = lexeme.kind == Kind::LineComment;
                let role = if is_line { Role::LineComment } else { Role::BlockComment };
                self.sink.token(role, span.clone(), self.state.depth(), false);
                self.fault(lexeme.flaw.map_or(Flaw::Comment, |(flaw, _)| flaw), span);
                self.state.is_shaken |= lexeme.flaw.is_some();
                self.at = lexeme.end;
            }
            Kind::Open(_)
                if self.state.depth() >= self.rules.max_depth
                    && self.take(Kind::Word, span.clone()) =>
            {
                self.fault(Flaw::TooDeep, span);
                (self.state.expect, self.state.skipped_depth) = (Expect::Skipped, 1);
            }
            _ => {
                let lexeme = if self.trial.is_none() { self.mend_quotes(lexeme) } else { lexeme };
                self.take_or_repair(lexeme);
            }
        }
    }

    fn skip_deep(&mut self, lexeme: Lexeme) {
        match lexeme.kind {
            Kind::Open(_) => self.state.skipped_depth += 1,
            Kind::Close(_) => self.state.skipped_depth -= 1,
            _ => {}
        }
        if self.state.skipped_depth == 0 {
            self.state.expect = if self.state.depth() == 0 { Expect::End } else { Expect::Comma };
        }
        (self.at, self.token_end) = (lexeme.end, lexeme.end as isize);
    }

    /// Closes whatever is open at the end of the text, or of a line of JSON Lines.
    fn end_value(&mut self, lexeme: Lexeme) {
        let open = self.state.stack.top();
        self.has_ended = lexeme.kind == Kind::End || (open.is_some() && self.trial.is_some());
        self.at = lexeme.end;
        if self.trial.is_some() && self.has_ended {
            return self.at = lexeme.start;
        }
        if self.state.expect == Expect::Skipped {
            (self.state.expect, self.state.skipped_depth) = (Expect::Comma, 0);
        } else if let (Some(container), false) = (open, self.state.is_shaken) {
            self.fault_on_last_token(Flaw::Unclosed(container));
        }
        if matches!(self.state.expect, Expect::Colon | Expect::Value) {
            self.supply(Supply::Colon, lexeme.start);
            self.supply(Supply::Value, lexeme.start);
        }
        while self.supply(Supply::Close, lexeme.start) {}
        self.state.expect = Expect::Root;
        (self.state.is_shaken, self.state.has_overrun) = (false, false);
        self.token_end = lexeme.end as isize;
    }

    fn take_or_repair(&mut self, mut lexeme: Lexeme) {
        if lexeme.kind == Kind::Scalar(Type::String) && self.colon_follows(lexeme.end) {
            lexeme.kind = Kind::Key;
        }
        let is_key = matches!(self.state.expect, Expect::FirstKey | Expect::Key);
        let was_shaken = self.state.is_shaken;
        if !self.take(lexeme.kind, lexeme.start..lexeme.end) {
            return self.repair(lexeme);
        }
        self.state.is_shaken = lexeme.flaw.is_some();
        match lexeme.flaw {
            Some(_) if was_shaken && lexeme.kind == Kind::Word => {}
            Some((Flaw::BadValue | Flaw::BadNumber, _)) if is_key => {
                self.fault(Flaw::UnquotedKey, lexeme.start..lexeme.end);
            }
            Some((flaw, at)) if at > lexeme.start => {
                let len = 1 + usize::from(matches!(flaw, Flaw::BadEscape | Flaw::BadUnicodeEscape));
                self.fault(flaw, at..at + len);
            }
            Some((flaw, _)) => self.fault(flaw, lexeme.start..lexeme.end),
            None => {}
        }
    }

    fn repair(&mut self, lexeme: Lexeme) {
        match &mut self.trial {
            Some(0) => return (self.at, self.has_ended) = (lexeme.start, true),
            Some(repairs) => *repairs -= 1,
            None => {}
        }
        // A word is more often junk than a value that lacks its comma.
        let first =
            (lexeme.kind == Kind::Word && self.state.expect != Expect::End).then_some(&SKIP);
        let (mut best, mut best_score) = (&SKIP, 0);
        for repair in first.into_iter().chain(repairs(self.state.expect)) {
            let mut trial = self.trial(lexeme.start, 0);
            let score = if trial.apply(repair, lexeme) { trial.score(lexeme.start) } else { 0 };
            if score > best_score {
                (best, best_score) = (repair, score);
            }
            if score == FLAWLESS {
                break;
            }
        }

        let (span, top) = (lexeme.start..lexeme.end, self.state.stack.top().unwrap_or(Array));
        let is_after_end = self.state.expect == Expect::End;
        match best.2 {
            _ if self.state.is_shaken || (is_after_end && self.state.has_overrun) => {}
            Blame::This(flaw) => self.fault(flaw, span),
            Blame::Last(flaw) => self.fault_on_last_token(flaw),
            Blame::Stray => self.fault(Flaw::Stray(self.state.wanted()), span),
            Blame::Unclosed => self.fault(Flaw::Unclosed(top), span),
            Blame::WrongBracket => self.fault(Flaw::WrongBracket(top), span),
        }
        self.state.has_overrun |= is_after_end;
        self.apply(best, lexeme);
    }

    /// Makes a repair, and returns whether every step of it fitted.
    fn apply(&mut self, &(supplies, then, _): &Repair, lexeme: Lexeme) -> bool {
        let span = lexeme.start..lexeme.end;
        // Nothing that follows from a supplied token is a fault of its own.
        self.state.is_shaken = true;
        if !supplies.iter().all(|&supply| self.supply(supply, span.start)) {
            return false;
        }
        if then == Then::Take {
            let fits = self.take(lexeme.kind, span);
            self.state.is_shaken = lexeme.flaw.is_some();
            return fits;
        }
        self.sink.token(Role::Stray, span, self.state.depth(), false);
        (self.at, self.token_end) = (lexeme.end, lexeme.end as isize);
        match (then, supplies) {
            (Then::Replace, [Supply::Close]) => matches!(lexeme.kind, Kind::Close(_)),
            (Then::Replace, _) => matches!(lexeme.kind, Kind::Word | Kind::Comma | Kind::Colon),
            _ => true,
        }
    }

    fn supply(&mut self, supply: Supply, at: usize) -> bool {
        let kind = match supply {
            Supply::Comma => Kind::Comma,
            Supply::Colon => Kind::Colon,
            Supply::Key => Kind::Key,
            Supply::Value => Kind::Scalar(Type::Missing),
            Supply::Open(container) => Kind::Open(container),
            Supply::Close => Kind::Close(self.state.stack.top().unwrap_or(Array)),
            Supply::Restart => {
                self.state.expect = Expect::Root;
                return true;
            }
        };
        self.take(kind, at..at)
    }

    /// A copy of this parser that sees the lookahead from `from`, and may make that many `repairs`.
    fn trial(&self, from: usize, repairs: u8) -> Parser<'a, Deaf> {
        Parser {
            sink: Deaf,
            bytes: &self.bytes[..self.bytes.len().min(from + LOOKAHEAD)],
            state: self.state.clone(),
            trial: Some(repairs),
            at: self.at,
            rules: self.rules,
            token_end: self.token_end,
            has_ended: false,
        }
    }

    /// Finds where a string really ends, if its quotes do not pair up.
    ///
    /// Otherwise one missing quote in a minified file would turn every later string inside out.
    fn mend_quotes(&self, lexeme: Lexeme) -> Lexeme {
        let Lexeme { kind, start, end, flaw } = lexeme;
        let (bytes, is_string) = (self.bytes, kind == Kind::Scalar(Type::String));
        let is_closed = !matches!(flaw, Some((Flaw::UnclosedString, _)));
        let ends_well = |end: usize| bytes.get(end).is_none_or(|&byte| is_delimiter(byte));
        let is_suspect = kind == Kind::Word
            || (matches!(kind, Kind::Scalar(_)) && !(is_closed && ends_well(end)));
        let range_end = bytes.len().min(start + QUOTE_RANGE);
        if !is_suspect || end > range_end {
            return lexeme;
        }

        let string =
            |end, flaw| Lexeme { kind: Kind::Scalar(Type::String), start, end, flaw: Some(flaw) };
        let line = (end..range_end).take_while(|&at| !matches!(bytes[at], b'\n' | b'\r'));
        let quotes = line.filter(|&at| bytes[at] == b'"' && bytes[at - 1] != b'\\');
        let blame =
            if is_string { (Flaw::UnescapedQuote, end - 1) } else { (Flaw::UnopenedString, start) };
        let longer = quotes.take(if is_string { 4 } else { 1 }).filter(|at| ends_well(at + 1));
        let breaks = (start + 1..end).rev().filter(|&at| is_string && b",:]}".contains(&bytes[at]));
        let shorter = breaks.take(8).map(|end| string(end, (Flaw::UnclosedString, start)));

        let score = |lexeme, repairs| {
            let mut trial = self.trial(start, repairs);
            trial.take_or_repair(lexeme);
            trial.score(start)
        };
        // The last of equals wins: the shortest string.
        let others = longer.map(|at| string(at + 1, blame)).chain(shorter);
        let scored = others
            .map(|other| (score(other, 0), other))
            .filter(|(score, other)| *score > other.end + 1);
        // As it stands, the lexeme may be fine and only lack a comma after it.
        match scored.max_by_key(|(score, _)| *score) {
            Some((best, other)) if best > score(lexeme, 1) => other,
            _ => lexeme,
        }
    }
}

impl Parser<'_, Deaf> {
    /// How far a trial that began at `from` gets.
    fn score(mut self, from: usize) -> usize {
        if self.at < self.bytes.len() {
            self.run(usize::MAX);
        }
        let (len, token_end) = (self.bytes.len(), self.token_end.max(0) as usize);
        // A comment that swallows the rest of the lookahead is not progress.
        let is_through = if len < from + LOOKAHEAD {
            self.state.depth() == 0
        } else {
            token_end + QUOTE_RANGE >= len
        };
        match (self.at >= len, is_through) {
            (true, true) => FLAWLESS,
            (true, false) => token_end.max(from) + 1,
            (false, _) => self.at + 1,
        }
    }
}
