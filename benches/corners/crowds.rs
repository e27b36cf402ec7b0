//! Loads that are many things and not one large thing.

use std::time::Instant;

use serde_json::{Value, json};
use support::bench::server::{Run, Server};
use support::{Buffer, Encoding, frame, request, shared};

const REQUESTS: usize = 100_000;

/// A name to choose it by, a title, and the load.
pub type Crowd = (&'static str, &'static str, fn(&Server) -> (f64, Run));

pub const CROWDS: [Crowd; 4] = [
    ("open", "1,000 open documents of 10 KB", documents),
    ("schema", "a schema of 2.7 MB", |server| large_schema(server, "utcm-monitor.json")),
    ("hovers", "100,000 pipelined hovers", |server| pipelined(server, "textDocument/hover")),
    ("unknown", "100,000 pipelined unknown requests", |server| pipelined(server, "idle")),
];

fn documents(server: &Server) -> (f64, Run) {
    let mut run = Run::new(server, json!([]));
    let text = format!("[{}1 2]", "{\"berth\": 12},\n".repeat(660));
    let name = |number| format!("{number}.json");
    let buffers: Vec<_> =
        (0..1000).map(|it| Buffer::new(&name(it), &text, Encoding::Utf16)).collect();
    let opens: Vec<u8> = buffers.iter().flat_map(|it| frame(&it.did_open())).collect();
    let began = Instant::now();
    run.client.send_bytes(opens);
    buffers.iter().for_each(|buffer| assert_eq!(run.diagnostics(buffer).len(), 1));
    ((run.client.arrived - began).as_secs_f64(), run)
}

/// The time to the first diagnostics of a file that has this SchemaStore schema.
fn large_schema(server: &Server, name: &str) -> (f64, Run) {
    let path = shared("suites/schemastore/schemas").join(name).canonicalize().unwrap();
    let url = format!("file://{}", path.display());
    let mut run = Run::new(server, json!([{"fileMatch": ["*"], "url": url}]));
    let began = Instant::now();
    let buffer = run.client.open("small.json", "1");
    let found = run.diagnostics(&buffer);
    assert!(found.iter().any(|it| it["message"].to_string().contains("object")), "{found:?}");
    ((run.client.arrived - began).as_secs_f64(), run)
}

fn pipelined(server: &Server, method: &str) -> (f64, Run) {
    let mut run = Run::new(server, json!([]));
    let buffer = run.client.open("small.json", r#"{"berth": 12}"#);
    let params = buffer.params(json!({"position": {"line": 0, "character": 3}}));
    let frames: Vec<u8> =
        (0..REQUESTS).flat_map(|id| frame(&request(id, method, params.clone()))).collect();
    let began = Instant::now();
    run.client.send_bytes(frames);
    let is_reply = |(body, _): &(Vec<u8>, _)| memchr::memmem::find(body, b"\"method\"").is_none();
    let messages = std::iter::from_fn(|| run.client.process.read());
    let replies: Vec<_> = messages.filter(is_reply).take(REQUESTS).collect();
    let id = |reply: &[u8]| serde_json::from_slice::<Value>(reply).unwrap()["id"].as_u64().unwrap();
    let mut ids: Vec<_> = replies.iter().map(|(reply, _)| id(reply) as usize).collect();
    ids.sort_unstable();
    assert!(ids.into_iter().eq(0..REQUESTS), "each request has one answer");
    ((replies[REQUESTS - 1].1 - began).as_secs_f64(), run)
}
