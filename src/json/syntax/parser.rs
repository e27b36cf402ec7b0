//! The parser's main loop, and the grammar of valid JSON. Anything else is handled in `repair`.

use super::error::{ErrorClass, SyntaxError, SyntaxErrorKind};
use super::grammar::{Container, Expect, State};
use super::lexer::{Kind, is_delimiter, lex_clean, skip_space};
use crate::text::Span;
use crate::values::{FileBuilder, Role, TokenSink, Tokens, Type, ValueTapeBuilder};

/// How much text a speculative parse sees.
pub const LOOKAHEAD: usize = 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// The parser's options, which differ between documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseOptions {
    /// Whether each line is a value of its own.
    pub lines: bool,
    pub max_depth: usize,
    /// Whether `?` stands for a value that is not known, as it does in JSON lowered from another format.
    pub allows_unknown: bool,
}

/// Receives the parser's errors as well as its tokens.
pub trait Sink: TokenSink {
    fn error(&mut self, _: SyntaxError) {}
}

impl Sink for Tokens {}
impl Sink for ValueTapeBuilder {}

impl Sink for FileBuilder<'_> {
    fn error(&mut self, error: SyntaxError) {
        if error.kind.class() == ErrorClass::Error {
            self.error_at(error.start.max(0) as usize);
        }
    }
}

pub struct Parser<'a, S> {
    pub sink: S,
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
    pub(super) state: State,
    pub(super) options: ParseOptions,
    /// The end of the last token that was not a comment.
    pub(super) token_end: isize,
    /// Set only in a speculative parse: how many more repairs it may make before it gives up.
    pub(super) speculation: Option<u8>,
    pub(super) has_ended: bool,
}

impl<'a, S: Sink> Parser<'a, S> {
    /// A parser at the start of `text`, in the state that the text before it left.
    pub fn new(text: &'a str, state: State, options: ParseOptions, sink: S) -> Self {
        let token_end = -(state.since_token as isize);
        let bytes = text.as_bytes();
        Parser {
            sink,
            bytes,
            at: 0,
            state,
            options,
            token_end,
            speculation: None,
            has_ended: false,
        }
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    /// Whether the end of the text has been dealt with.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn depth(&self) -> usize {
        self.state.depth()
    }

    pub fn is_between_items(&self) -> bool {
        self.state.is_between_items()
    }

    /// Stops the parser, and returns the state to resume from and the sink.
    pub fn stop(self) -> (State, S) {
        let since_token = (self.at as isize - self.token_end) as usize;
        let [streak, junk] = [self.state.streak, self.state.junk].map(|it| it.seen_from(self.at));
        (State { since_token, streak, junk, ..self.state }, self.sink)
    }

    /// Parses up to the first place, at or after `until`, where the parser can stop.
    pub fn run(&mut self, until: usize) {
        let bytes = self.bytes;
        if self.state.expect == Expect::Start {
            self.state.expect = Expect::Root;
            if bytes.starts_with(BYTE_ORDER_MARK) {
                self.at = BYTE_ORDER_MARK.len();
            }
        }
        let until = if self.has_ended { 0 } else { until };
        while self.at < until && self.state.expect != Expect::Abandoned {
            let mut start = self.at;
            if bytes.get(start).is_some_and(|&byte| byte <= b' ') {
                // Long whitespace is skipped in steps, so that the parser can stop inside it.
                let limit = start + LOOKAHEAD;
                start = skip_space(bytes, start, limit, self.options.lines);
                if start >= limit {
                    self.at = start;
                    continue;
                }
            }
            let taken = lex_clean(
                bytes,
                start,
                #[inline(always)]
                |kind, end| self.take_clean(kind, start..end),
            );
            if taken == Some(true) {
                self.state.follows_error = false;
            } else {
                self.take_slow_path(start);
                if self.has_ended {
                    return;
                }
            }
        }
        if self.at < until {
            self.pass_unread(until);
        }
    }

    #[cold]
    fn pass_unread(&mut self, until: usize) {
        let len = self.bytes.len();
        let end = (until..len).find(|&at| self.bytes[at] & 0xC0 != 0x80).unwrap_or(len);
        self.sink.token(Role::Unread, self.at..end, 0, false);
        (self.at, self.token_end, self.has_ended) = (end, end as isize, until > len);
    }

    /// The fast path. Takes a valid lexeme that fits the grammar, together with any comma or colon
    /// directly after it. Returns `false` if the slow path has to continue.
    #[inline(always)]
    fn take_clean(&mut self, kind: Kind, Span { start, end }: Span) -> bool {
        let next = self.bytes.get(end).copied();
        match (kind, next) {
            (Kind::Scalar(Type::String), Some(b':')) => {
                self.take(Kind::Key, start..end) && self.take(Kind::Colon, end..end + 1)
            }
            (_, Some(b',')) => self.take(kind, start..end) && self.take_comma(end),
            (Kind::Close(_), _) if matches!(self.next_byte(end), Some(b'"' | b'{' | b'[')) => false,
            (Kind::Scalar(_), Some(next)) if !is_delimiter(next) => false,
            (Kind::Scalar(Type::String), _) if self.colon_follows(end) => {
                self.take(Kind::Key, start..end)
            }
            _ => self.take(kind, start..end),
        }
    }

    /// Takes the comma at `at` if one is expected. It always returns `true`, because an unexpected
    /// comma is simply left for the next iteration.
    #[inline(always)]
    fn take_comma(&mut self, at: usize) -> bool {
        if self.state.expect == Expect::Comma {
            self.take(Kind::Comma, at..at + 1);
        }
        true
    }

    #[inline(always)]
    pub(super) fn colon_follows(&self, at: usize) -> bool {
        self.next_byte(at) == Some(b':')
    }

    /// The first byte from `at` on that is not whitespace, unless that is far.
    #[inline(always)]
    fn next_byte(&self, at: usize) -> Option<u8> {
        let limit = at + LOOKAHEAD / 2;
        let next = skip_space(self.bytes, at, limit, self.options.lines);
        self.bytes.get(next).copied().filter(|_| next < limit)
    }

    /// The grammar. If the token fits here, this reports it, moves past it and returns `true`.
    /// Otherwise it changes nothing.
    #[inline(always)]
    pub(super) fn take(&mut self, kind: Kind, span: Span) -> bool {
        use Expect::{Colon, Comma, End, FirstItem, FirstKey, Item, Key, Root, Value};
        let (expect, depth) = (self.state.expect, self.state.depth());
        let (has_text, end) = (!span.is_empty(), span.end);
        let after_value = |depth| if depth == 0 { End } else { Comma };
        self.state.expect = match (kind, expect) {
            (Kind::Key | Kind::Scalar(Type::String) | Kind::Word, FirstKey | Key) => {
                self.sink.token(Role::Key, span, depth, true);
                Colon
            }
            (Kind::Colon, Colon) => {
                self.sink.token(Role::Colon, span, depth, false);
                Value
            }
            (Kind::Comma, Comma) => {
                self.sink.token(Role::Comma, span, depth, false);
                if self.state.stack.top() == Some(Container::Object) { Key } else { Item }
            }
            (Kind::Scalar(_) | Kind::Word, Root | FirstItem | Item | Value) => {
                let kind = if let Kind::Scalar(kind) = kind { kind } else { Type::Invalid };
                self.sink.token(Role::Value(kind), span, depth, expect != Value);
                after_value(depth)
            }
            (Kind::Open(container), Root | FirstItem | Item | Value)
                if depth < self.options.max_depth =>
            {
                self.sink.token(Role::Value(container.into()), span, depth, expect != Value);
                self.state.stack.push(container);
                if container == Container::Object { FirstKey } else { FirstItem }
            }
            (Kind::Close(container), FirstItem | FirstKey | Item | Key | Comma)
                if self.state.stack.top() == Some(container) =>
            {
                if matches!(expect, Item | Key) && has_text && !self.state.follows_error {
                    self.error_on_last_token(SyntaxErrorKind::TrailingComma);
                }
                self.state.stack.pop();
                self.sink.token(Role::Close, span, depth - 1, false);
                after_value(depth - 1)
            }
            _ => return false,
        };
        if has_text {
            (self.at, self.token_end) = (end, end as isize);
        }
        true
    }

    pub(super) fn error(&mut self, problem: SyntaxErrorKind, span: Span) {
        self.sink.error(SyntaxError { kind: problem, start: span.start as isize, len: span.len() });
    }

    #[cold]
    pub(super) fn error_on_last_token(&mut self, problem: SyntaxErrorKind) {
        self.sink.error(SyntaxError { kind: problem, start: self.token_end - 1, len: 1 });
    }
}
