//! The gate: one pass over a message in fixed memory, before anything is decoded or allocated for it.
//!
//! It checks the limits on depth and on the number of values, and fills an [`Envelope`] with the message's
//! id, method and document. It is a tokenizer that tracks only the outermost four containers, and copies
//! a token only where the envelope needs it.
//!
//! The gate does not check syntax, so that it can still name the id and the document of a message
//! that is broken or too large to keep. It reads to the end, since clients order keys as they like.

mod arguments;
mod envelope;
mod field;
mod skim;

use std::borrow::Cow;

use self::arguments::Arguments;
pub use self::envelope::Envelope;
use self::field::{Field, NAME_BYTES, TRACKED_DEPTH};
use self::skim::{STRIDE, Skim};
use super::error::Refusal;
use super::id::Id;
use super::raw::to_valid_unicode;
use crate::limits::Limits;
use crate::text::Uri;
use crate::text::scan::{is_string_stop, next_string_stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token {
    None,
    /// A number, a literal or junk.
    Word,
    String,
    /// In a string, just after a backslash.
    Escape,
}

/// Scans one message, given in pieces.
///
/// ```
/// use plimsoll::limits::Limits;
/// use plimsoll::rpc::{Gate, Id, Refusal};
///
/// let mut gate = Gate::new(&Limits { max_message_depth: 2, ..Limits::default() });
/// gate.feed(br#"{"params":[[]],"i"#);
/// gate.feed(br#"d":7}"#);
/// let (envelope, result) = gate.finish();
/// assert_eq!((envelope.id, result), (Some(Id::from(7)), Err(Refusal::TooDeep { limit: 2 })));
/// ```
#[derive(Clone, Debug)]
pub struct Gate {
    is_limited: bool,
    max_depth: usize,
    max_values: usize,
    depth: usize,
    /// The values so far. A key counts until its colon shows that it is one.
    values: usize,
    result: Result<(), Refusal>,
    /// The outermost open containers, and whether each is an object.
    containers: [(Field, bool); TRACKED_DEPTH],
    /// Which field the next value is, or `None` if a key comes next.
    field: Option<Field>,
    token: Token,
    /// The token as written. One byte past `max_bytes` shows that it was too long to keep.
    token_text: Vec<u8>,
    max_bytes: usize,
    envelope: Envelope,
    arguments: Option<Arguments>,
}

impl Gate {
    /// A gate at the start of a message.
    pub fn new(limits: &Limits) -> Self {
        Gate {
            is_limited: true,
            max_depth: limits.max_message_depth,
            max_values: limits.max_message_values,
            ..Gate::unlimited()
        }
    }

    /// A gate that also holds the name and arguments of a `tools/call` to their limits.
    pub fn for_mcp(limits: &Limits) -> Self {
        Gate { arguments: Some(Arguments::new(limits)), ..Gate::new(limits) }
    }

    /// A gate that only finds the envelope, which is several times faster.
    pub fn unlimited() -> Self {
        Gate {
            is_limited: false,
            max_depth: usize::MAX,
            max_values: usize::MAX,
            depth: 0,
            values: 0,
            result: Ok(()),
            containers: [(Field::Other, false); TRACKED_DEPTH],
            field: Some(Field::Root),
            token: Token::None,
            token_text: Vec::new(),
            max_bytes: 0,
            envelope: Envelope::default(),
            arguments: None,
        }
    }

    /// Scans more of the message.
    pub fn feed(&mut self, mut input: &[u8]) {
        while !input.is_empty() {
            let slow_bytes = if self.is_limited {
                input.len()
            } else {
                self.skim(&mut input);
                input.len().min(STRIDE)
            };
            let mut slow;
            (slow, input) = input.split_at(slow_bytes);
            while self.feed_until_text(&mut slow) {}
        }
    }

    /// The envelope of a message that is there whole, and whether its shape is within limits.
    pub fn scan(mut self, body: &[u8]) -> (Envelope, Result<(), Refusal>) {
        self.feed(body);
        self.finish()
    }

    /// Stops checking the limits, for a message that is refused already.
    pub fn disable_limits(&mut self) {
        (self.max_depth, self.max_values) = (usize::MAX, usize::MAX);
        (self.is_limited, self.arguments) = (false, None);
    }

    /// Skips input that cannot add to the envelope. It stays within the current string or container.
    fn skim(&mut self, input: &mut &[u8]) {
        let open = &self.containers[..self.depth.min(TRACKED_DEPTH)];
        let floor = open.iter().take_while(|(field, _)| field.has_fields()).count();
        let is_escaped = self.token == Token::Escape;
        let is_in_string = is_escaped || self.token == Token::String;
        let mut skim = Skim { levels: self.depth - floor, is_in_string, is_escaped };
        let is_needed = self.max_bytes > 0 && self.token_text.len() <= self.max_bytes;
        if (skim.levels == 0 && is_needed) || !skim.pass(input) {
            return;
        }
        if skim.levels > 0 {
            self.containers[floor..].fill((Field::Other, false));
            (self.depth, self.field, self.max_bytes) = (floor + skim.levels, Some(Field::Other), 0);
        }
        self.token = match (skim.is_escaped, skim.is_in_string) {
            (true, _) => Token::Escape,
            (_, true) => Token::String,
            _ => Token::None,
        };
    }

    /// Takes bytes from `input`, and stops with `true` after the quote that opens a document's text.
    ///
    /// The caller may then read that string itself, and go on from its closing quote.
    pub fn feed_until_text(&mut self, input: &mut &[u8]) -> bool {
        loop {
            if self.token == Token::String {
                let content;
                (content, *input) = input.split_at(next_string_stop(input, 0));
                self.keep(content);
                self.with_arguments(|arguments| arguments.content(content));
            }
            let Some(&byte) = input.split_off_first() else { return false };
            match (self.token, byte) {
                (Token::Escape, _) => {
                    self.token = Token::String;
                    self.with_arguments(|arguments| arguments.escape(byte));
                }
                (Token::String, b'\\') => self.token = Token::Escape,
                (Token::String, b'"') => {
                    self.keep(b"\"");
                    self.end_token();
                    continue;
                }
                (Token::String, _) => {}
                (_, b'"') => {
                    self.begin_token(Token::String);
                    if self.field == Some(Field::Text) {
                        return true;
                    }
                }
                (_, b' ' | b'\t' | b'\r' | b'\n' | b'{' | b'[' | b'}' | b']' | b',' | b':') => {
                    self.end_token();
                    self.punctuation(byte);
                    continue;
                }
                // A byte order mark is not the message's value.
                (Token::None, 0xEF | 0xBB | 0xBF) if self.field == Some(Field::Root) => continue,
                (Token::None, _) => self.begin_token(Token::Word),
                (Token::Word, _) => {}
            }
            self.keep(&[byte]);
        }
    }

    /// Whether the shape has been within limits so far.
    pub fn result(&self) -> Result<(), Refusal> {
        self.result
    }

    /// What was found, and whether the shape is within limits.
    pub fn finish(mut self) -> (Envelope, Result<(), Refusal>) {
        self.check_values();
        self.envelope.is_truncated = self.depth > 0;
        let arguments = self.arguments.map_or(Ok(()), Arguments::result);
        (self.envelope, arguments.and(self.result))
    }

    #[inline(always)]
    fn with_arguments(&mut self, update: impl FnOnce(&mut Arguments)) {
        if let Some(arguments) = &mut self.arguments {
            update(arguments);
        }
    }

    #[inline(always)]
    fn keep(&mut self, bytes: &[u8]) {
        if self.max_bytes > 0 {
            let fits = bytes.len().min(self.max_bytes + 1 - self.token_text.len());
            self.token_text.extend_from_slice(&bytes[..fits]);
        }
    }

    fn container(&self) -> Option<(Field, bool)> {
        self.containers.get(self.depth.checked_sub(1)?).copied()
    }

    fn begin_token(&mut self, token: Token) {
        self.end_token();
        self.values = self.values.saturating_add(1);
        self.token = token;
        self.max_bytes = self.field.map_or(NAME_BYTES, Field::max_bytes);
        self.token_text.clear();
        self.token_text.reserve(self.max_bytes.min(NAME_BYTES));
        let field = self.field;
        self.with_arguments(|arguments| arguments.begin_token(field));
    }

    #[inline(always)]
    fn end_token(&mut self) {
        if std::mem::replace(&mut self.token, Token::None) != Token::None
            && self.field != Some(Field::Other)
        {
            self.record_token();
        }
    }

    /// Adds the token that has just ended to the envelope, if it belongs there.
    fn record_token(&mut self) {
        let written =
            if self.token_text.len() <= self.max_bytes { &self.token_text[..] } else { &[] };
        let string = || decoded(written);
        match self.field.replace(Field::Other) {
            None => {
                let container = self.container().map_or(Field::Other, |(field, _)| field);
                let field = match written {
                    [b'"', key @ .., b'"'] if key.iter().all(|&byte| byte != b'\\') => {
                        container.member(key)
                    }
                    _ => container.member(string().unwrap_or_default().as_bytes()),
                };
                self.envelope.has_jsonrpc |= field == Field::JsonRpc;
                self.envelope.has_id |= field == Field::Id;
                self.envelope.has_result_or_error |= field == Field::Outcome;
                self.envelope.has_changes |= field == Field::Changes;
                self.field = Some(field);
            }
            Some(Field::Id) => {
                let number = || serde_json::from_slice(written).ok().map(Id::Number);
                self.envelope.id = number().or_else(|| string().map(|id| Id::String(id.into())));
            }
            Some(Field::Method) => {
                self.envelope.has_method = self.token_text.starts_with(b"\"");
                self.envelope.method = string().map(Cow::into_owned);
                if let (Some(arguments), Some(method)) =
                    (&mut self.arguments, &self.envelope.method)
                {
                    arguments.method(method);
                }
            }
            Some(Field::Uri) => {
                self.envelope.has_long_uri = self.token_text.len() > self.max_bytes;
                self.envelope.uri = string().as_deref().map(Uri::new);
            }
            Some(Field::LanguageId) => self.envelope.language_id = string().map(Cow::into_owned),
            Some(Field::Version) => self.envelope.version = serde_json::from_slice(written).ok(),
            Some(_) => {}
        }
    }

    fn punctuation(&mut self, byte: u8) {
        let field = self.field;
        self.with_arguments(|arguments| arguments.punctuation(byte, field));
        match byte {
            b'{' | b'[' => {
                if let Some(container) = self.containers.get_mut(self.depth) {
                    *container = (self.field.unwrap_or(Field::Other), byte == b'{');
                }
                self.depth = self.depth.saturating_add(1);
                self.values = self.values.saturating_add(1);
                if self.depth > self.max_depth {
                    self.result = self.result.and(Err(Refusal::TooDeep { limit: self.max_depth }));
                }
                self.begin_item();
            }
            b',' => self.begin_item(),
            b':' => self.values = self.values.saturating_sub(1),
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                self.field = Some(Field::Other);
            }
            _ => {}
        }
    }

    fn begin_item(&mut self) {
        self.check_values();
        self.field = match self.container() {
            Some((field, true)) if field.has_fields() => None,
            Some((Field::Changes, false)) => Some(Field::Change),
            _ => Some(Field::Other),
        };
    }

    fn check_values(&mut self) {
        if self.values > self.max_values {
            self.result = self.result.and(Err(Refusal::TooWide { limit: self.max_values }));
        }
    }
}

/// The value of a string token.
fn decoded(written: &[u8]) -> Option<Cow<'_, str>> {
    if let [b'"', inner @ .., b'"'] = written
        && !inner.iter().copied().any(is_string_stop)
    {
        return Some(String::from_utf8_lossy(inner));
    }
    serde_json::from_str(&to_valid_unicode(written.into())).ok().map(Cow::Owned)
}
