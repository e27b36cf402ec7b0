//! Getting past a fault so that it is reported once.
//!
//! Each small repair that could explain the fault is tried on the text that follows, and the one that
//! parses furthest wins. A trial ends at the next fault, so all trials together stay linear.

use super::Container::{Array, Object};
use super::grammar::Expect;
use super::lexer::{Kind, Lexeme, lex};
use super::trial::FLAWLESS;
use super::{Flaw, Parser, Role, Sink, State, Type, Wanted};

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
        Expect::Start | Expect::Root | Expect::Value | Expect::Skipped | Expect::Abandoned => &[
            (&[Value], Take, This(MissingValue)),
            (&[Value, Comma], Take, Last(MissingValue)),
            (&[Open(Object)], Take, This(Unopened(Object))),
            SKIP,
            (&[Open(Array)], Take, This(Unopened(Array))),
        ],
    }
}

impl<S: Sink> Parser<'_, S> {
    /// Takes the lexeme at `start`, which is not plain, correct JSON.
    #[inline(never)]
    pub(super) fn take_unusual(&mut self, start: usize) {
        let lexeme = lex(self.bytes, start);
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
                    && self.state.wanted() == Wanted::Value
                    && self.take(Kind::Word, span.clone()) =>
            {
                self.fault(Flaw::TooDeep, span);
                (self.state.expect, self.state.skipped_depth) = (Expect::Skipped, 1);
            }
            _ if self.trial.is_none() => {
                self.state.streak.add(lexeme.start, lexeme.end);
                let lexeme = if self.state.is_flooded() { lexeme } else { self.reread(lexeme) };
                self.take_or_repair(lexeme);
            }
            // A string that only the end of the lookahead cuts short is no fault.
            Kind::Scalar(_) if lexeme.flaw.is_some() && lexeme.end < self.bytes.len() => {
                self.give_up(lexeme)
            }
            _ => self.take_or_repair(lexeme),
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
        if self.trial.is_some() && (lexeme.kind == Kind::End || open.is_some()) {
            return self.give_up(lexeme);
        }
        (self.at, self.has_ended) = (lexeme.end, lexeme.kind == Kind::End);
        if self.state.expect == Expect::Skipped {
            (self.state.expect, self.state.skipped_depth) = (Expect::Comma, 0);
        } else if let (Some(container), false) = (open, self.state.is_shaken) {
            self.fault_on_last_token(Flaw::Unclosed(container));
        }
        self.close_all(lexeme.start);
        self.state.expect = Expect::Root;
        (self.state.is_shaken, self.state.has_overrun) = (false, false);
        self.token_end = lexeme.end as isize;
    }

    fn close_all(&mut self, at: usize) {
        if self.state.is_after_key() {
            self.supply(Supply::Colon, at);
            self.supply(Supply::Value, at);
        }
        while self.supply(Supply::Close, at) {}
    }

    pub(super) fn take_or_repair(&mut self, mut lexeme: Lexeme) {
        if lexeme.kind == Kind::Scalar(Type::String) && self.colon_follows(lexeme.end) {
            lexeme.kind = Kind::Key;
        }
        let is_key = matches!(self.state.expect, Expect::FirstKey | Expect::Key);
        let was_shaken = self.state.is_shaken;
        if lexeme.kind == Kind::Stray {
            return if self.is_last_straw(lexeme) {
                self.abandon(lexeme)
            } else {
                self.commit(&SKIP, lexeme)
            };
        }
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

    /// Counts junk that comes after the root value, and says whether there is now too much.
    fn is_last_straw(&mut self, junk: Lexeme) -> bool {
        let counts = self.state.has_overrun && !self.rules.lines && self.trial.is_none();
        if counts {
            self.state.junk.add(junk.start, junk.end);
        }
        counts && self.state.junk.is_hopeless()
    }

    /// Leaves the text after `junk` unread. That is taken first, as its far end bore on this.
    fn abandon(&mut self, junk: Lexeme) {
        self.commit(&SKIP, junk);
        self.close_all(self.at);
        self.fault_on_last_token(Flaw::Abandoned);
        self.state = State { expect: Expect::Abandoned, ..State::default() };
        self.token_end = self.at as isize;
    }

    /// Ends a trial at a fault.
    fn give_up(&mut self, lexeme: Lexeme) {
        (self.at, self.has_ended) = (lexeme.start, true);
    }

    fn repair(&mut self, lexeme: Lexeme) {
        match &mut self.trial {
            Some(0) => return self.give_up(lexeme),
            Some(repairs) => *repairs -= 1,
            None => {}
        }
        if self.rules.lines && self.state.expect == Expect::End {
            return self.commit(&SKIP, lexeme);
        }
        let starts_value = self.state.expect == Expect::End
            && matches!(lexeme.kind, Kind::Open(_) | Kind::Scalar(_));
        if !starts_value && self.is_last_straw(lexeme) {
            return self.abandon(lexeme);
        }
        // A word is more often junk than a value that lacks its comma.
        let first =
            (lexeme.kind == Kind::Word && self.state.expect != Expect::End).then_some(&SKIP);
        let (mut best, mut best_score) = (&SKIP, 0);
        for repair in first.into_iter().chain(repairs(self.state.expect)) {
            let mut trial = self.trial(lexeme.start, 0);
            let score = match trial.apply(repair, lexeme) {
                true if self.state.is_flooded() => FLAWLESS,
                true => trial.score(lexeme.start),
                false => 0,
            };
            if score > best_score {
                (best, best_score) = (repair, score);
            }
            if score == FLAWLESS {
                break;
            }
        }
        self.commit(best, lexeme);
    }

    /// Reports a repair, and makes it.
    fn commit(&mut self, repair: &Repair, lexeme: Lexeme) {
        let (span, top) = (lexeme.start..lexeme.end, self.state.stack.top().unwrap_or(Array));
        let is_after_end = self.state.expect == Expect::End;
        match repair.2 {
            _ if self.state.is_shaken || (is_after_end && self.state.has_overrun) => {}
            Blame::This(flaw) => self.fault(flaw, span),
            Blame::Last(flaw) => self.fault_on_last_token(flaw),
            Blame::Stray if is_after_end => self.fault(Flaw::AfterEnd, span),
            Blame::Stray => self.fault(Flaw::Stray(self.state.wanted()), span),
            Blame::Unclosed => self.fault(Flaw::Unclosed(top), span),
            Blame::WrongBracket => self.fault(Flaw::WrongBracket(top), span),
        }
        self.state.has_overrun |= is_after_end;
        // A line is one record whatever it holds, so that later records keep their numbers.
        if self.rules.lines && self.state.expect == Expect::Root && repair.1 == Then::Skip {
            self.take(Kind::Word, lexeme.start..lexeme.end);
            (self.state.is_shaken, self.state.has_overrun) = (true, true);
        } else {
            self.apply(repair, lexeme);
        }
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
}
