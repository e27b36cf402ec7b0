//! Error recovery, which aims to report each mistake exactly once.
//!
//! Each small repair that could explain an error is tried in a speculative parse of the text that
//! follows, and the repair that parses furthest wins. A speculative parse ends at the next error,
//! so the total cost stays linear in the length of the text.

use super::error::SyntaxErrorKind;
use super::grammar::Container::{self, Array, Object};
use super::grammar::{Expect, Expected, State};
use super::lexer::{Kind, Lexeme, lex};
use super::parser::{Parser, Sink};
use super::speculation::PERFECT_SCORE;
use crate::values::{Role, Type};

/// A token that a repair supplies.
#[derive(Clone, Copy)]
enum Insertion {
    Comma,
    Colon,
    Key,
    Value,
    Open(Container),
    Close,
    /// Makes room for another root value.
    Restart,
}

/// What a repair does with the unexpected token.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Then {
    Take,
    Skip,
    /// Skip it as a typo for the inserted punctuation. This only applies to a token of a similar
    /// kind.
    Replace,
}

/// What a repair is reported as.
#[derive(Clone, Copy)]
enum Report {
    This(SyntaxErrorKind),
    /// An error on the previous token, which ends something that the user has not finished typing.
    Last(SyntaxErrorKind),
    Stray,
    Unclosed,
    WrongBracket,
}

type Repair = (&'static [Insertion], Then, Report);

const SKIP: Repair = (&[], Then::Skip, Report::Stray);

/// The repairs that may apply in a state. The likeliest come first, because the earlier one wins a
/// tie.
fn repairs(expect: Expect) -> &'static [Repair] {
    use Insertion::{Close, Colon, Comma, Key, Open, Restart, Value};
    use Report::{Last, Stray, This, Unclosed, WrongBracket};
    use SyntaxErrorKind::{
        AfterEnd, MissingColon, MissingComma, MissingKey, MissingValue, Unopened,
    };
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
    /// The slow path: takes the lexeme at `start`, which the fast path did not accept.
    #[inline(never)]
    pub(super) fn take_slow_path(&mut self, start: usize) {
        let lexeme = lex(self.bytes, start);
        let span = lexeme.start..lexeme.end;
        match lexeme.kind {
            Kind::End | Kind::Newline => self.end_value(lexeme),
            _ if self.state.expect == Expect::Skipped => self.skip_deep(lexeme),
            Kind::Word if self.options.allows_unknown && self.take(Kind::Word, span.clone()) => {}
            Kind::LineComment | Kind::BlockComment => {
                let is_line = lexeme.kind == Kind::LineComment;
                let role = if is_line { Role::LineComment } else { Role::BlockComment };
                self.sink.token(role, span.clone(), self.state.depth(), false);
                self.error(
                    lexeme.problem.map_or(SyntaxErrorKind::Comment, |(problem, _)| problem),
                    span,
                );
                self.state.follows_error |= lexeme.problem.is_some();
                self.at = lexeme.end;
            }
            Kind::Open(_)
                if self.state.depth() >= self.options.max_depth
                    && self.state.wanted() == Expected::Value
                    && self.take(Kind::Word, span.clone()) =>
            {
                self.error(SyntaxErrorKind::TooDeep, span);
                (self.state.expect, self.state.skipped_depth) = (Expect::Skipped, 1);
            }
            _ if self.speculation.is_none() => {
                self.state.streak.add(lexeme.start, lexeme.end);
                let lexeme =
                    if self.state.has_error_streak() { lexeme } else { self.relex(lexeme) };
                self.take_or_repair(lexeme);
            }
            // An invalid scalar ends a speculative parse. A string that is merely cut short by the
            // end of the lookahead does not count as invalid.
            Kind::Scalar(_) if lexeme.problem.is_some() && lexeme.end < self.bytes.len() => {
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
        if self.speculation.is_some() && (lexeme.kind == Kind::End || open.is_some()) {
            return self.give_up(lexeme);
        }
        (self.at, self.has_ended) = (lexeme.end, lexeme.kind == Kind::End);
        if self.state.expect == Expect::Skipped {
            (self.state.expect, self.state.skipped_depth) = (Expect::Comma, 0);
        } else if let (Some(container), false) = (open, self.state.follows_error) {
            self.error_on_last_token(SyntaxErrorKind::Unclosed(container));
        }
        self.close_all(lexeme.start);
        self.state.expect = Expect::Root;
        (self.state.follows_error, self.state.has_overrun) = (false, false);
        self.token_end = lexeme.end as isize;
    }

    fn close_all(&mut self, at: usize) {
        if self.state.is_after_key() {
            self.insert(Insertion::Colon, at);
            self.insert(Insertion::Value, at);
        }
        while self.insert(Insertion::Close, at) {}
    }

    pub(super) fn take_or_repair(&mut self, mut lexeme: Lexeme) {
        if lexeme.kind == Kind::Scalar(Type::String) && self.colon_follows(lexeme.end) {
            lexeme.kind = Kind::Key;
        }
        let is_key = matches!(self.state.expect, Expect::FirstKey | Expect::Key);
        let followed_error = self.state.follows_error;
        if lexeme.kind == Kind::Stray {
            return if self.has_too_much_junk(lexeme) {
                self.abandon(lexeme)
            } else {
                self.commit(&SKIP, lexeme)
            };
        }
        if !self.take(lexeme.kind, lexeme.start..lexeme.end) {
            return self.repair(lexeme);
        }
        self.state.follows_error = lexeme.problem.is_some();
        match lexeme.problem {
            Some(_) if followed_error && lexeme.kind == Kind::Word => {}
            Some((SyntaxErrorKind::BadValue | SyntaxErrorKind::BadNumber, _)) if is_key => {
                self.error(SyntaxErrorKind::UnquotedKey, lexeme.start..lexeme.end);
            }
            Some((problem, at)) if at > lexeme.start => {
                let len = 1 + usize::from(matches!(
                    problem,
                    SyntaxErrorKind::BadEscape | SyntaxErrorKind::BadUnicodeEscape
                ));
                self.error(problem, at..at + len);
            }
            Some((problem, _)) => self.error(problem, lexeme.start..lexeme.end),
            None => {}
        }
    }

    /// Counts junk that comes after the root value, and says whether there is now too much.
    fn has_too_much_junk(&mut self, junk: Lexeme) -> bool {
        let counts = self.state.has_overrun && !self.options.lines && self.speculation.is_none();
        if counts {
            self.state.junk.add(junk.start, junk.end);
        }
        counts && self.state.junk.is_too_long()
    }

    /// Leaves the text after `junk` unread. `junk` itself is consumed first, because the decision
    /// depended on where it ends.
    fn abandon(&mut self, junk: Lexeme) {
        self.commit(&SKIP, junk);
        self.close_all(self.at);
        self.error_on_last_token(SyntaxErrorKind::Abandoned);
        self.state = State { expect: Expect::Abandoned, ..State::default() };
        self.token_end = self.at as isize;
    }

    /// Ends a speculative parse at an error.
    fn give_up(&mut self, lexeme: Lexeme) {
        (self.at, self.has_ended) = (lexeme.start, true);
    }

    fn repair(&mut self, lexeme: Lexeme) {
        match &mut self.speculation {
            Some(0) => return self.give_up(lexeme),
            Some(repairs) => *repairs -= 1,
            None => {}
        }
        if self.options.lines && self.state.expect == Expect::End {
            return self.commit(&SKIP, lexeme);
        }
        let starts_value = self.state.expect == Expect::End
            && matches!(lexeme.kind, Kind::Open(_) | Kind::Scalar(_));
        if !starts_value && self.has_too_much_junk(lexeme) {
            return self.abandon(lexeme);
        }
        // A word is more often junk than a value that lacks its comma.
        let first =
            (lexeme.kind == Kind::Word && self.state.expect != Expect::End).then_some(&SKIP);
        let (mut best, mut best_score) = (&SKIP, 0);
        for repair in first.into_iter().chain(repairs(self.state.expect)) {
            let mut speculation = self.speculation(lexeme.start, 0);
            let score = match speculation.apply(repair, lexeme) {
                true if self.state.has_error_streak() => PERFECT_SCORE,
                true => speculation.score(lexeme.start),
                false => 0,
            };
            if score > best_score {
                (best, best_score) = (repair, score);
            }
            if score == PERFECT_SCORE {
                break;
            }
        }
        self.commit(best, lexeme);
    }

    /// Reports the error that a repair stands for, and applies the repair.
    fn commit(&mut self, repair: &Repair, lexeme: Lexeme) {
        let (span, top) = (lexeme.start..lexeme.end, self.state.stack.top().unwrap_or(Array));
        let is_after_end = self.state.expect == Expect::End;
        match repair.2 {
            _ if self.state.follows_error || (is_after_end && self.state.has_overrun) => {}
            Report::This(problem) => self.error(problem, span),
            Report::Last(problem) => self.error_on_last_token(problem),
            Report::Stray if is_after_end => self.error(SyntaxErrorKind::AfterEnd, span),
            Report::Stray => self.error(SyntaxErrorKind::Stray(self.state.wanted()), span),
            Report::Unclosed => self.error(SyntaxErrorKind::Unclosed(top), span),
            Report::WrongBracket => self.error(SyntaxErrorKind::WrongBracket(top), span),
        }
        self.state.has_overrun |= is_after_end;
        // A line is one record whatever it holds, so that later records keep their numbers.
        if self.options.lines && self.state.expect == Expect::Root && repair.1 == Then::Skip {
            self.take(Kind::Word, lexeme.start..lexeme.end);
            (self.state.follows_error, self.state.has_overrun) = (true, true);
        } else {
            self.apply(repair, lexeme);
        }
    }

    /// Applies a repair, and returns whether the grammar accepted every step of it.
    fn apply(&mut self, &(insertions, then, _): &Repair, lexeme: Lexeme) -> bool {
        let span = lexeme.start..lexeme.end;
        // Errors that an inserted token causes are not reported.
        self.state.follows_error = true;
        if !insertions.iter().all(|&insert| self.insert(insert, span.start)) {
            return false;
        }
        if then == Then::Take {
            let fits = self.take(lexeme.kind, span);
            self.state.follows_error = lexeme.problem.is_some();
            return fits;
        }
        self.sink.token(Role::Stray, span, self.state.depth(), false);
        (self.at, self.token_end) = (lexeme.end, lexeme.end as isize);
        match (then, insertions) {
            (Then::Replace, [Insertion::Close]) => matches!(lexeme.kind, Kind::Close(_)),
            (Then::Replace, _) => matches!(lexeme.kind, Kind::Word | Kind::Comma | Kind::Colon),
            _ => true,
        }
    }

    fn insert(&mut self, insert: Insertion, at: usize) -> bool {
        let kind = match insert {
            Insertion::Comma => Kind::Comma,
            Insertion::Colon => Kind::Colon,
            Insertion::Key => Kind::Key,
            Insertion::Value => Kind::Scalar(Type::Missing),
            Insertion::Open(container) => Kind::Open(container),
            Insertion::Close => Kind::Close(self.state.stack.top().unwrap_or(Array)),
            Insertion::Restart => {
                self.state.expect = Expect::Root;
                return true;
            }
        };
        self.take(kind, at..at)
    }
}
