//! One pass over a message in fixed memory: is its shape within limits, and what is it about?
//!
//! The gate does not check syntax, so that it can still name the id and the document of a message
//! that is broken or too large to keep. It reads to the end, since clients order keys as they like.

use super::{Id, Refusal};
use crate::limits::Limits;
use crate::text::Uri;
use crate::text::scan::next_string_stop;

/// What a message says about itself, as far as could be found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Envelope {
    /// Its id, if that is a number or a string of a usable length.
    pub id: Option<Id>,
    /// Whether it has an `id` member at all.
    pub has_id: bool,
    /// Whether it has a `result` or an `error` member.
    pub has_outcome: bool,
    /// Whether its parameters have `contentChanges`.
    pub has_changes: bool,
    /// Its method.
    pub method: Option<String>,
    /// The document that it names.
    pub uri: Option<Uri>,
    /// That document's language.
    pub language_id: Option<String>,
    /// That document's version.
    pub version: Option<i64>,
}

/// The places in a message that the gate tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Root,
    Id,
    Method,
    Outcome,
    Params,
    Document,
    Changes,
    Change,
    Uri,
    LanguageId,
    Version,
    Text,
    Other,
}

impl Place {
    fn member(self, key: &[u8]) -> Place {
        match (self, key) {
            (Place::Root, b"id") => Place::Id,
            (Place::Root, b"method") => Place::Method,
            (Place::Root, b"result" | b"error") => Place::Outcome,
            (Place::Root, b"params") => Place::Params,
            (Place::Params, b"textDocument") => Place::Document,
            (Place::Params, b"contentChanges") => Place::Changes,
            (Place::Document, b"uri") => Place::Uri,
            (Place::Document, b"languageId") => Place::LanguageId,
            (Place::Document, b"version") => Place::Version,
            (Place::Params | Place::Document | Place::Change, b"text") => Place::Text,
            _ => Place::Other,
        }
    }

    /// The most bytes that are kept of a value here, as written.
    fn room(self) -> usize {
        match self {
            Place::Id | Place::Uri => Uri::MAX_BYTES + 2,
            Place::Method | Place::LanguageId | Place::Version => NAME_BYTES,
            _ => 0,
        }
    }
}

const NAME_BYTES: usize = 256;
/// No [`Place`] is in a container deeper than this.
const TRACKED_DEPTH: usize = 4;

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
}

impl Gate {
    /// A gate at the start of a message.
    pub fn new(limits: &Limits) -> Self {
        Gate {
            max_depth: limits.max_message_depth,
            max_values: limits.max_message_values,
            depth: 0,
            values: 0,
            verdict: Ok(()),
            containers: [(Place::Other, false); TRACKED_DEPTH],
            place: Some(Place::Root),
            token: Token::None,
            kept: Vec::new(),
            room: 0,
            envelope: Envelope::default(),
        }
    }

    /// Scans more of the message.
    pub fn feed(&mut self, mut input: &[u8]) {
        while self.feed_until_text(&mut input) {}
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
            }
            let Some(&byte) = input.split_off_first() else { return false };
            match (self.token, byte) {
                (Token::Escape, _) => self.token = Token::String,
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
        (self.envelope, self.verdict)
    }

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
    }

    fn end_token(&mut self) {
        if std::mem::replace(&mut self.token, Token::None) == Token::None {
            return;
        }
        let written = if self.kept.len() <= self.room { &self.kept[..] } else { &[] };
        let string = || serde_json::from_str::<String>(&super::message::scrub(written.into())).ok();
        match self.place.replace(Place::Other) {
            None => {
                let container = self.container().map_or(Place::Other, |(place, _)| place);
                let place = match written {
                    [b'"', key @ .., b'"'] if !key.contains(&b'\\') => container.member(key),
                    _ => container.member(string().unwrap_or_default().as_bytes()),
                };
                self.envelope.has_id |= place == Place::Id;
                self.envelope.has_outcome |= place == Place::Outcome;
                self.envelope.has_changes |= place == Place::Changes;
                self.place = Some(place);
            }
            Some(Place::Id) => {
                let number = || serde_json::from_slice(written).ok().map(Id::Number);
                self.envelope.id = number().or_else(|| string().map(Id::String));
            }
            Some(Place::Method) => self.envelope.method = string(),
            Some(Place::Uri) => self.envelope.uri = string().as_deref().map(Uri::new),
            Some(Place::LanguageId) => self.envelope.language_id = string(),
            Some(Place::Version) => self.envelope.version = serde_json::from_slice(written).ok(),
            Some(_) => {}
        }
    }

    fn punctuation(&mut self, byte: u8) {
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
            Some((Place::Other, _)) | None => Some(Place::Other),
            Some((_, true)) => None,
            Some((Place::Changes, false)) => Some(Place::Change),
            Some((_, false)) => Some(Place::Other),
        };
    }

    fn check_values(&mut self) {
        if self.values > self.max_values {
            self.verdict = self.verdict.and(Err(Refusal::TooWide { limit: self.max_values }));
        }
    }
}
