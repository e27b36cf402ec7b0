//! The frame decoder's memory follows the bytes that arrive, and its texts are what serde decodes.

#![no_main]

use plimsoll::limits::Limits;
use plimsoll::rpc::{Body, Envelope, FrameError, Message, MessageDecoder, Refusal, TextSlot};
use plimsoll::text::Text;
use plimsoll_fuzz::{however_chunked, stretch, tight, within};
use serde_json::Value;

/// A message as values that can be compared: its parameters, and the document text among them.
type Seen = (Envelope, Result<(String, Option<Result<String, usize>>), Refusal>);

fn see(Message { envelope, body, .. }: Message) -> Seen {
    #[derive(serde::Deserialize)]
    struct Saved {
        text: TextSlot,
    }
    let body = body.map(|body| match body {
        Body::Request(_, mut params) | Body::Notification(mut params) => {
            let text = params.parse().and_then(|saved: Saved| params.take_text(saved.text));
            (params.json().into(), text.ok().map(|text| text.map(|it| Text::from(it).to_string())))
        }
        Body::Response(result) => (result.map(|it| it.json().into()).unwrap_or_default(), None),
    });
    (envelope, body)
}

fn decode(stream: &[u8], size: u8, limits: &Limits) -> (Vec<Seen>, Result<(), FrameError>) {
    // An invalid byte becomes three, and its offset is recorded in a list that doubles.
    let bound = 64 * 1024 + 32 * stream.len().min(limits.max_message_bytes.saturating_add(16_384));
    however_chunked(stream, size, |chunks| {
        let (mut decoder, mut seen) = (MessageDecoder::new(limits), Vec::new());
        for mut chunk in chunks {
            while let Some(message) = within(bound, || decoder.feed(&mut chunk)).transpose() {
                match message {
                    Ok(message) => seen.push(see(message)),
                    Err(error) => return (seen, Err(error)),
                }
            }
        }
        (seen, decoder.finish())
    })
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[size, mode, message, document], input)) = data.split_first_chunk() else { return };
    let (input, usual) = (stretch(input), Limits::default());
    let limits = Limits {
        max_message_bytes: tight(message, usual.max_message_bytes),
        max_document_bytes: tight(document, usual.max_document_bytes),
        ..usual
    };

    // The input is a whole stream, one body, or the text in one body.
    let body = match mode % 3 {
        0 => return drop(decode(&input, size, &limits)),
        1 => input,
        _ => [br#"{"jsonrpc":"2.0","method":"m","params":{"text":""#, &input[..], b"\"}}"].concat(),
    };
    let frame = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), &body].concat();
    let (seen, end) = decode(&frame.repeat(2), size, &limits);
    assert!(end.is_ok() && seen.len() == 2 && seen[0] == seen[1], "a body affects the next frame");

    match (&seen[0].1, serde_json::from_slice::<Value>(&body)) {
        (Err(refusal), Ok(_)) => assert_ne!(*refusal, Refusal::NotJson),
        (Ok((_, Some(text))), Ok(message)) if message["params"]["text"].is_string() => {
            let expected = message["params"]["text"].as_str().unwrap_or_default();
            let fits = expected.len() <= limits.max_document_bytes;
            assert_eq!(*text, if fits { Ok(expected.into()) } else { Err(expected.len()) });
        }
        (Ok(_), Err(_)) => {
            // Only what cannot be decoded is forgiven. The syntax must be right.
            serde_json::from_str::<serde::de::IgnoredAny>(&String::from_utf8_lossy(&body)).unwrap();
        }
        _ => {}
    }
});
