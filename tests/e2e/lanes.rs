//! Requests are answered while long work runs. Work that never ends by itself stands in for it, so
//! this embeds the core.

use std::collections::BTreeSet;
use std::io::{BufReader, Write, pipe};
use std::time::{Duration, Instant};

use plimsoll::lang::{Context, Diagnostic, Document, Failure, Hover, Result};
use plimsoll::limits::Capped;
use plimsoll::text::Uri;
use plimsoll::{Language, Limits, Server};
use serde_json::{Value, json};
use support::{Buffer, Encoding, frame, pulling, read_frame, request};

/// Far more than there are workers.
const ANALYSES: usize = 40;

/// Its diagnostics of any document called `slow` run until they are cancelled.
struct Slow;

impl Language for Slow {
    fn claims(&self, _: &Uri, _: &str) -> bool {
        true
    }

    fn diagnostics(&self, doc: &Document, cx: &Context, _: &mut Capped<Diagnostic>) -> Result<()> {
        let deadline = Instant::now() + Duration::from_secs(120);
        while doc.uri.as_str().contains("slow") && Instant::now() < deadline {
            cx.cancel.check()?;
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    fn hover(&self, doc: &Document, _: usize, _: &Context) -> Result<Option<Hover>> {
        doc.analysis(|_| Ok::<_, Failure>(())).map(|_| None)
    }
}

/// Starts the slow analyses on documents of `bytes`, and checks that each request is answered first.
fn check(bytes: usize, requests: &[(&str, &str)]) {
    let ((input, mut sent), (replies, output)) = (pipe().unwrap(), pipe().unwrap());
    std::thread::spawn(|| Server::new(Limits::default()).language(Slow).serve(input, output));
    let mut replies = BufReader::new(replies);
    let mut answered = || {
        let reply: Value = serde_json::from_slice(&read_frame(&mut replies).unwrap()).unwrap();
        reply["id"].as_str().unwrap().to_owned()
    };
    let mut send = |message: Value| sent.write_all(&frame(&message)).unwrap();
    let buffer = |name: &str, bytes| Buffer::new(name, " ".repeat(bytes), Encoding::Utf16);
    let ask = |feature: &str, name: &str| {
        let params = buffer(name, 0).params(json!({"position": {"line": 0, "character": 0}}));
        request(format!("{feature} {name}"), &format!("textDocument/{feature}"), params)
    };
    send(request("start", "initialize", pulling()));
    send(buffer("small", 10).did_open());
    send(buffer("large", 300_000).did_open());
    send(ask("hover", "large"));
    assert_eq!([answered(), answered()], ["start", "hover large"]);

    let slow = Vec::from_iter((0..ANALYSES).map(|number| format!("slow{number}")));
    for name in &slow {
        send(buffer(name, bytes).did_open());
        send(ask("diagnostic", name));
    }
    for (feature, name) in requests {
        send(ask(feature, name));
        assert_eq!(answered(), format!("{feature} {name}"));
    }
    let ids = BTreeSet::from_iter(slow.iter().map(|name| format!("diagnostic {name}")));
    for id in &ids {
        send(json!({"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": id}}));
    }
    assert_eq!(BTreeSet::from_iter(slow.iter().map(|_| answered())), ids);
}

#[test]
fn work_on_large_documents_holds_up_no_small_one_and_no_look_at_one_place() {
    check(300_000, &[("hover", "small"), ("diagnostic", "small"), ("hover", "large")]);
}

#[test]
fn slow_work_on_small_documents_holds_up_no_look_at_one_place() {
    check(10, &[("hover", "small"), ("hover", "large"), ("diagnostic", "large")]);
}
