//! One pass over a message in fixed memory: is its shape within limits, and what is it about?
//!
//! The gate does not check syntax, so that it can still name the id and the document of a message
//! that is broken or too large to keep. It reads to the end, since clients order keys as they like.

mod arguments;
mod envelope;
mod place;
mod skim;

use std::borrow::Cow;

use self::arguments::Arguments;
pub use self::envelope::Envelope;
use self::place::{NAME_BYTES, Place, TRACKED_DEPTH};
use self::skim::{STRIDE, Skim};
use super::{Id, Refusal};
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
/// let (envelope, verdict) = gate.finish();
/// assert_eq!((envelope.id, verdict), (Some(Id::from(7)), Err(Refusal::TooDeep { limit: 2 })));
/// ```
#[derive(Clone, Debug)]
pub struct Gate {
    is_limited: bool,
    max_depth: usize,
    max_values: usize,
    depth: usize,
    /// The values so far. A key counts until its colon shows that it is one.
    values: usize,
    verdict: Result<(), Refusal>,
    /// The outermost open containers, and whether each is an object.
    containers: [(Place, bool); TRACKED_DEPTH],
    /// Where the next value stands, or `None` if a key comes next.
    place: Option<Place>,
    token: Token,
    /// The token as written. One byte past `room` shows that it was too long to keep.
    kept: Vec<u8>,
    room: usize,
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
            verdict: Ok(()),
            containers: [(Place::Other, false); TRACKED_DEPTH],
            place: Some(Place::Root),
            token: Token::None,
            kept: Vec::new(),
            room: 0,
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

    /// Stops counting, for a message that is refused already.
    pub fn lift_limits(&mut self) {
        (self.max_depth, self.max_values) = (usize::MAX, usize::MAX);
        (self.is_limited, self.arguments) = (false, None);
    }

    /// Passes over input that cannot add to the envelope.
    fn skim(&mut self, input: &mut &[u8]) {
        let open = &self.containers[..self.depth.min(TRACKED_DEPTH)];
        let floor = open.iter().take_while(|(place, _)| place.has_places()).count();
        let is_escaped = self.token == Token::Escape;
        let is_in_string = is_escaped || self.token == Token::String;
        let mut skim = Skim { levels: self.depth - floor, is_in_string, is_escaped };
        let is_kept = self.room > 0 && self.kept.len() <= self.room;
        if (skim.levels == 0 && is_kept) || !skim.pass(input) {
            return;
        }
        if skim.levels > 0 {
            self.containers[floor..].fill((Place::Other, false));
            (self.depth, self.place, self.room) = (floor + skim.levels, Some(Place::Other), 0);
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
                self.watch(|arguments| arguments.content(content));
            }
            let Some(&byte) = input.split_off_first() else { return false };
            match (self.token, byte) {
                (Token::Escape, _) => {
                    self.token = Token::String;
                    self.watch(|arguments| arguments.escape(byte));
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
                    if self.place == Some(Place::Text) {
                        return true;
                    }
                }
                (_, b' ' | b'\t' | b'\r' | b'\n' | b'{' | b'[' | b'}' | b']' | b',' | b':') => {
                    self.end_token();
                    self.punctuation(byte);
                    continue;
                }
                // A byte order mark is not the message's value.
                (Token::None, 0xEF | 0xBB | 0xBF) if self.place == Some(Place::Root) => continue,
                (Token::None, _) => self.begin_token(Token::Word),
                (Token::Word, _) => {}
            }
            self.keep(&[byte]);
        }
    }

    /// Whether the shape has been within limits so far.
    pub fn verdict(&self) -> Result<(), Refusal> {
        self.verdict
    }

    /// What was found, and whether the shape is within limits.
    pub fn finish(mut self) -> (Envelope, Result<(), Refusal>) {
        self.check_values();
        self.envelope.is_cut = self.depth > 0;
        let of_arguments = self.arguments.map_or(Ok(()), Arguments::verdict);
        (self.envelope, of_arguments.and(self.verdict))
    }

    #[inline(always)]
    fn watch(&mut self, tell: impl FnOnce(&mut Arguments)) {
        if let Some(arguments) = &mut self.arguments {
            tell(arguments);
        }
    }

    #[inline(always)]
    fn keep(&mut self, bytes: &[u8]) {
        if self.room > 0 {
            let fits = bytes.len().min(self.room + 1 - self.kept.len());
            self.kept.extend_from_slice(&bytes[..fits]);
        }
    }

    fn container(&self) -> Option<(Place, bool)> {
        self.containers.get(self.depth.checked_sub(1)?).copied()
    }

    fn begin_token(&mut self, token: Token) {
        self.end_token();
        self.values = self.values.saturating_add(1);
        self.token = token;
        self.room = self.place.map_or(NAME_BYTES, Place::room);
        self.kept.clear();
        self.kept.reserve(self.room.min(NAME_BYTES));
        let place = self.place;
        self.watch(|arguments| arguments.begin_token(place));
    }

    #[inline(always)]
    fn end_token(&mut self) {
        if std::mem::replace(&mut self.token, Token::None) != Token::None
            && self.place != Some(Place::Other)
        {
            self.note_token();
        }
    }

    /// Adds the token that has just ended to the envelope, if it belongs there.
    fn note_token(&mut self) {
        let written = if self.kept.len() <= self.room { &self.kept[..] } else { &[] };
        let string = || decoded(written);
        match self.place.replace(Place::Other) {
            None => {
                let container = self.container().map_or(Place::Other, |(place, _)| place);
                let place = match written {
                    [b'"', key @ .., b'"'] if key.iter().all(|&byte| byte != b'\\') => {
                        container.member(key)
                    }
                    _ => container.member(string().unwrap_or_default().as_bytes()),
                };
                self.envelope.has_jsonrpc |= place == Place::JsonRpc;
                self.envelope.has_id |= place == Place::Id;
                self.envelope.has_outcome |= place == Place::Outcome;
                self.envelope.has_changes |= place == Place::Changes;
                self.place = Some(place);
            }
            Some(Place::Id) => {
                let number = || serde_json::from_slice(written).ok().map(Id::Number);
                self.envelope.id = number().or_else(|| string().map(|id| Id::String(id.into())));
            }
            Some(Place::Method) => {
                self.envelope.is_call = self.kept.starts_with(b"\"");
                self.envelope.method = string().map(Cow::into_owned);
                if let (Some(arguments), Some(method)) =
                    (&mut self.arguments, &self.envelope.method)
                {
                    arguments.method(method);
                }
            }
            Some(Place::Uri) => {
                self.envelope.has_long_uri = self.kept.len() > self.room;
                self.envelope.uri = string().as_deref().map(Uri::new);
            }
            Some(Place::LanguageId) => self.envelope.language_id = string().map(Cow::into_owned),
            Some(Place::Version) => self.envelope.version = serde_json::from_slice(written).ok(),
            Some(_) => {}
        }
    }

    fn punctuation(&mut self, byte: u8) {
        let place = self.place;
        self.watch(|arguments| arguments.punctuation(byte, place));
        match byte {
            b'{' | b'[' => {
                if let Some(container) = self.containers.get_mut(self.depth) {
                    *container = (self.place.unwrap_or(Place::Other), byte == b'{');
                }
                self.depth = self.depth.saturating_add(1);
                self.values = self.values.saturating_add(1);
                if self.depth > self.max_depth {
                    self.verdict =
                        self.verdict.and(Err(Refusal::TooDeep { limit: self.max_depth }));
                }
                self.begin_item();
            }
            b',' => self.begin_item(),
            b':' => self.values = self.values.saturating_sub(1),
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                self.place = Some(Place::Other);
            }
            _ => {}
        }
    }

    fn begin_item(&mut self) {
        self.check_values();
        self.place = match self.container() {
            Some((place, true)) if place.has_places() => None,
            Some((Place::Changes, false)) => Some(Place::Change),
            _ => Some(Place::Other),
        };
    }

    fn check_values(&mut self) {
        if self.values > self.max_values {
            self.verdict = self.verdict.and(Err(Refusal::TooWide { limit: self.max_values }));
        }
    }
}

/// What a string token says.
fn decoded(written: &[u8]) -> Option<Cow<'_, str>> {
    if let [b'"', inner @ .., b'"'] = written
        && !inner.iter().copied().any(is_string_stop)
    {
        return Some(String::from_utf8_lossy(inner));
    }
    serde_json::from_str(&crate::rpc::message::scrub(written.into())).ok().map(Cow::Owned)
}
