//! A bug in a language fails one request. The binary has no such bug to offer, so this embeds the core.

use std::io::{BufReader, Cursor, pipe};

use plimsoll::lang::{Context, Document, Hover, Result};
use plimsoll::text::Uri;
use plimsoll::{Language, Limits, Server, lsp};
use serde_json::{Value, json};
use support::{Buffer, Encoding, frame, pulling, read_frame, request};

struct Faulty;

impl Language for Faulty {
    fn claims(&self, _: &Uri, _: &str) -> bool {
        true
    }

    fn hover(&self, doc: &Document, _: usize, _: &Context) -> Result<Option<Hover>> {
        panic!("{}", doc.text)
    }
}

#[test]
fn a_panic_fails_its_own_request_and_quotes_nothing() {
    let buffer = Buffer::new("a.txt", "hunter2", Encoding::Utf16);
    let params = buffer.params(json!({"position": buffer.position(0)}));
    let input = [
        request(0, "initialize", pulling()),
        buffer.did_open(),
        request(1, "textDocument/hover", params.clone()),
        request(2, "textDocument/diagnostic", params),
        request(3, "shutdown", Value::Null),
    ];
    let input = Cursor::new(input.each_ref().map(frame).concat());
    let (replies, output) = pipe().unwrap();
    let exit = Server::new(Limits::default()).language(Faulty).serve(input, output).unwrap();

    let (mut replies, mut errors) = (BufReader::new(replies), [None; 4]);
    for _ in 0..errors.len() {
        let reply: Value = serde_json::from_slice(&read_frame(&mut replies).unwrap()).unwrap();
        assert!(!reply.to_string().contains(&buffer.text), "{reply}");
        errors[reply["id"].as_u64().unwrap() as usize] = reply["error"]["code"].as_i64();
    }
    assert_eq!((errors, exit), ([None, Some(-32603), None, None], lsp::Exit::Orderly));
}
