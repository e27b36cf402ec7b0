//! From LSP's byte stream to messages, without ever holding a large frame.
//!
//! When the gate reaches a string that is a document's text, that string is unescaped straight into a
//! rope, and only its index is written to the buffered JSON. `Params::take_text` gives the text back.

use std::io::Write;

use super::error::{FrameError, Refusal};
use super::frame::{FrameDecoder, FrameEvent};
use super::gate::Gate;
use super::message::{Body, Message};
use super::unescape::Unescaper;
use crate::limits::{Limits, Size};
use crate::text::Fragment;

/// Turns bytes, split anywhere, into [`Message`]s. Its memory follows the bytes that arrive.
///
/// ```
/// use plimsoll::{limits::Limits, rpc::MessageDecoder};
///
/// let mut decoder = MessageDecoder::new(&Limits::default());
/// let mut input = &b"Content-Length: 33\r\n\r\n{\"jsonrpc\":\"2.0\",\"method\":\"exit\"}"[..];
/// let message = decoder.feed(&mut input)?.unwrap();
/// assert_eq!(message.envelope.method.as_deref(), Some("exit"));
/// # Ok::<(), plimsoll::rpc::FrameError>(())
/// ```
pub struct MessageDecoder {
    limits: Limits,
    frames: FrameDecoder,
    partial: Option<PartialMessage>,
}

/// A message whose body has begun to arrive.
struct PartialMessage {
    size: u64,
    gate: Gate,
    /// What is buffered, until the message is refused.
    buffered: Result<Buffered, Refusal>,
    skipped_text: SkippedText,
}

/// Measuring the first document text in an oversized message, so that the user can be told its size.
enum SkippedText {
    /// It is looked for in this many more bytes. Looking is slower than skipping.
    Sought(usize),
    Reading(Box<Unescaper>),
    Done(Option<usize>),
}

impl SkippedText {
    /// Far more than the members that come before a text.
    const SEARCH_BYTES: usize = 64 * 1024;

    /// Takes from `input` up to the end of the text. What comes before the text goes through `gate`.
    fn feed(&mut self, input: &mut &[u8], gate: &mut Gate) {
        if let SkippedText::Sought(room) = self {
            let mut window = &input[..input.len().min(*room)];
            let before = window.len();
            let is_found = gate.feed_until_text(&mut window);
            *input = &input[before - window.len()..];
            *room -= before;
            if is_found {
                *self = SkippedText::Reading(Box::new(Unescaper::new(0)));
            } else if *room == 0 {
                *self = SkippedText::Done(None);
            }
        }
        if let SkippedText::Reading(text) = self
            && text.feed(input)
        {
            let text = std::mem::replace(&mut **text, Unescaper::new(0));
            *self = SkippedText::Done(text.finish().and_then(Result::err));
        }
    }
}

#[derive(Default)]
struct Buffered {
    /// The body, with each document text replaced by its index in `texts`, as a string.
    json: Vec<u8>,
    texts: Vec<Result<Fragment, usize>>,
    text: Option<Unescaper>,
}

impl MessageDecoder {
    /// A decoder at the start of a frame.
    pub fn new(limits: &Limits) -> Self {
        MessageDecoder { limits: limits.clone(), frames: FrameDecoder::new(limits), partial: None }
    }

    /// Takes the next message from `input`, or all of `input` if that completes none.
    ///
    /// # Errors
    /// When the frame's end cannot be known. A message that is only refused is not an error.
    pub fn feed(&mut self, input: &mut &[u8]) -> Result<Option<Message>, FrameError> {
        while let Some(event) = self.frames.feed(input)? {
            match (event, &mut self.partial) {
                (FrameEvent::Start { size, oversized }, partial) => {
                    let limit = Size::of(self.limits.max_message_bytes);
                    let too_large = Refusal::TooLarge { size: Size(size), limit };
                    let buffered = if oversized { Err(too_large) } else { Ok(Buffered::default()) };
                    let gate = if oversized { Gate::unlimited() } else { Gate::new(&self.limits) };
                    let skipped_text = match oversized {
                        true => SkippedText::Sought(SkippedText::SEARCH_BYTES),
                        false => SkippedText::Done(None),
                    };
                    *partial = Some(PartialMessage { size, gate, buffered, skipped_text });
                }
                (FrameEvent::Body(bytes), Some(partial)) => partial.push(bytes, &self.limits),
                (_, partial) => return Ok(partial.take().map(PartialMessage::finish)),
            }
        }
        Ok(None)
    }

    /// Checks that the input may end here.
    ///
    /// # Errors
    /// Within a frame.
    pub fn finish(&self) -> Result<(), FrameError> {
        self.frames.finish()
    }
}

impl PartialMessage {
    fn push(&mut self, mut bytes: &[u8], limits: &Limits) {
        while let (false, Ok(buffered)) = (bytes.is_empty(), &mut self.buffered) {
            if buffered.text.as_mut().is_some_and(|text| !text.feed(&mut bytes)) {
                return;
            }
            match buffered.text.take().map(Unescaper::finish) {
                Some(Some(text)) => {
                    let _ = write!(buffered.json, "{}", buffered.texts.len());
                    buffered.texts.push(text);
                }
                // A control character makes the JSON as invalid as the string was.
                Some(None) => buffered.json.push(0),
                None => {}
            }
            let before = bytes;
            if self.gate.feed_until_text(&mut bytes) {
                buffered.text = Some(Unescaper::new(limits.max_document_bytes));
            }
            match self.gate.result() {
                Ok(()) => buffered.json.extend_from_slice(&before[..before.len() - bytes.len()]),
                Err(refusal) => self.buffered = Err(refusal),
            }
        }
        self.skipped_text.feed(&mut bytes, &mut self.gate);
        self.gate.feed(bytes);
    }

    fn finish(self) -> Message {
        let (envelope, result) = self.gate.finish();
        let body = self.buffered.and_then(|Buffered { json, texts, .. }| {
            result?;
            Body::parse(&envelope, json, texts)
        });
        let skipped_text_bytes =
            if let SkippedText::Done(len) = self.skipped_text { len } else { None };
        Message { size: self.size, envelope, body, skipped_text_bytes }
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::rpc::{Id, TextSlot};
    use crate::text::{Encoding, Text};

    fn decode(body: &[u8], limits: &Limits, chunk: usize) -> Message {
        let frame = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        let mut decoder = MessageDecoder::new(limits);
        frame.chunks(chunk).find_map(|mut bytes| decoder.feed(&mut bytes).unwrap()).unwrap()
    }

    /// The text that a JSON string's content, as written, arrives as.
    fn text_of(written: &[u8], chunk: usize) -> Result<Text, Refusal> {
        #[derive(Deserialize)]
        struct Saved {
            text: TextSlot,
        }
        let body = [br#"{"jsonrpc":"2.0","method":"m","params":{"text":""#, written, b"\"}}"];
        let Body::Notification(mut params) =
            decode(&body.concat(), &Limits::default(), chunk).body?
        else {
            panic!("not a notification");
        };
        let saved: Saved = params.parse()?;
        Ok(params.take_text(saved.text)?.unwrap().into())
    }

    #[test]
    fn text_arrives_as_serde_would_decode_it() {
        let parts =
            ["a", "plain words ", "é", "😀", r"\n", r"\\", r#"\""#, r"\u00e9", r"\ud83d\ude00"];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let kinds = rng.usize(1..=parts.len());
            let written: String =
                (0..rng.usize(..5000)).map(|_| parts[rng.usize(..kinds)]).collect();
            let expected: String = serde_json::from_str(&format!("\"{written}\"")).unwrap();
            let text = text_of(written.as_bytes(), 1 << rng.usize(..17)).unwrap();
            assert_eq!(text.to_string(), expected);
        }
    }

    #[test]
    fn undecodable_text_keeps_the_columns_that_follow() {
        let cases: [(&[u8], &str, [usize; 2]); 5] = [
            (br"\ud800x", "\u{FFFD}x", [4, 2]),
            (br"\udc00\ud800\ud83d\ude00\ud800", "\u{FFFD}\u{FFFD}😀\u{FFFD}", [13, 5]),
            (b"caf\xE9x", "caf\u{FFFD}x", [5, 5]),
            (b"\xE2\x82x\xF0\x9F", "\u{FFFD}\u{FFFD}x\u{FFFD}\u{FFFD}", [5, 5]),
            (b"\xED\xA0\x80\xED\xA0x", "\u{FFFD}\u{FFFD}\u{FFFD}x", [6, 4]),
        ];
        for ((written, expected, columns), chunk) in cases.iter().flat_map(|c| [(c, 1), (c, 999)]) {
            let text = text_of(written, chunk).unwrap();
            assert_eq!(text.to_string(), *expected);
            for (encoding, column) in [Encoding::Utf8, Encoding::Utf16].into_iter().zip(columns) {
                let end = text.position(text.len(), encoding);
                assert_eq!((end.column, text.offset(end, encoding)), (*column, text.len()));
            }
        }
    }

    #[test]
    fn a_bad_escape_in_text_is_bad_json() {
        for written in [r"\x", r"\u12", "\n", "\\"] {
            assert_eq!(text_of(written.as_bytes(), 1).unwrap_err(), Refusal::NotJson);
        }
    }

    #[test]
    fn a_skipped_message_is_still_named_whatever_its_key_order() {
        let body = br#"{"params":{"id":1,"textDocument":{"text":"\"uri\":\\","ur\u0069":"a:b",
            "version":3}},"method":"m","id":"x"}"#;
        let message = decode(body, &Limits::default().with_message_bytes(10), 1);
        assert_eq!(message.body.unwrap_err().code(), "lsp_message_too_large");
        assert_eq!(message.skipped_text_bytes, Some(7));
        let found = message.envelope;
        assert_eq!((found.id, found.method), (Some(Id::String("x".into())), Some("m".into())));
        assert_eq!((found.uri.unwrap().as_str(), found.version), ("a:b", Some(3)));
    }

    #[test]
    fn keys_are_not_counted_as_values() {
        let body = br#"{"jsonrpc":"2.0","method":"m","params":[1,{"a":null}]}"#;
        let refusal = |max_message_values| {
            decode(body, &Limits { max_message_values, ..Limits::default() }, 3).body.err()
        };
        assert_eq!((refusal(7), refusal(6)), (None, Some(Refusal::TooWide { limit: 6 })));
    }
}
