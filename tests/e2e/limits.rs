//! Each limit can be reached: with all others at their defaults, its value passes and one more does not.

use plimsoll::limits::Limits;
use serde_json::{Value, json};
use support::{Client, formatting_options, frame, frame_bytes, project, request};

use crate::framing::{check_fatal, status_under};
use crate::gwdk::probes;

/// Sends a server that has `flags` an input that needs `amount` of some limit. Gives what the server
/// then says of that limit, or `None` if the input is served in full.
type Probe = fn(flags: &[&str], amount: usize) -> Option<String>;

/// A flag, the value to try it at, a probe, and a word of the complaint.
const PROBES: &[(&str, usize, Probe, &str)] = &[
    ("max-document-bytes", 2000, document_bytes, "--max-document-bytes"),
    ("max-open-document-bytes", 2000, open_document_bytes, "--max-open-document-bytes"),
    ("max-open-documents", 3, open_documents, "--max-open-documents"),
    ("max-document-depth", 20, document_depth, "--max-document-depth"),
    ("max-message-bytes", 2000, message_bytes, "--max-message-bytes"),
    ("max-discard-bytes", 2000, discard_bytes, "--max-discard-bytes"),
    ("max-message-depth", 20, message_depth, "--max-message-depth"),
    ("max-message-values", 50, message_values, "--max-message-values"),
    ("max-header-line-bytes", 50, header_line_bytes, "--max-header-line-bytes"),
    ("max-header-bytes", 200, header_bytes, "--max-header-bytes"),
    ("max-header-count", 3, header_count, "--max-header-count"),
    ("max-reply-bytes", 2000, reply_bytes, "--max-reply-bytes"),
    ("max-pending-requests", 3, pending_requests, "waited"),
    ("max-diagnostics", 3, diagnostics, "--max-diagnostics"),
    ("max-results", 3, results, "--max-results"),
    ("max-edits", 3, edits, "merged"),
    ("max-tokens", 3, probes::tokens, "--max-tokens"),
    ("max-gwdk-bytes", 2000, probes::gwdk_bytes, "--max-gwdk-bytes"),
    ("max-open-gwdk-bytes", 2000, probes::open_gwdk_bytes, "--max-open-gwdk-bytes"),
    ("max-index-files", 5, probes::index_files, "--max-index-files"),
    ("max-index-bytes", 2000, probes::index_bytes, "--max-index-bytes"),
    ("max-index-entries", 5, probes::index_files, "--max-index-entries"),
    ("max-tree-nodes", 5, probes::tree_nodes, "--max-tree-nodes"),
];

/// Time, and the bytes in a queue behind two pipes, cannot be set to the unit from outside. The
/// tests in `flow` show these two on either side of their limits.
const IN_FLOW: [&str; 2] = ["frame-timeout", "max-queue-bytes"];

/// These need a schema or a web server, which the tests in `tests/loading` and `tests/schema` have.
const WITH_SCHEMAS: [&str; 5] = [
    "max-schema-bytes",
    "max-loaded-schema-bytes",
    "max-schema-cache-bytes",
    "schema-timeout",
    "max-schema-steps",
];

/// Only MCP has tools. The tests in `tests/mcp` show these.
const ON_TOOLS: [&str; 3] =
    ["max-argument-depth", "max-argument-keys", "max-argument-string-bytes"];

#[test]
fn each_limit_has_a_row_in_the_manual() {
    let manual = std::fs::read_to_string(project("docs/limits.md")).unwrap();
    for limit in Limits::ALL {
        assert!(manual.contains(&format!("| `--{}` |", limit.flag)), "{}", limit.flag);
    }
}

#[test]
fn each_limit_passes_at_its_value_and_fires_at_one_more() {
    let is_elsewhere = |flag| [&IN_FLOW[..], &WITH_SCHEMAS, &ON_TOOLS].concat().contains(&flag);
    for limit in Limits::ALL.iter().filter(|limit| !is_elsewhere(limit.flag)) {
        let found = PROBES.iter().find(|probe| probe.0 == limit.flag);
        let (flag, value, probe, word) =
            found.unwrap_or_else(|| panic!("no probe: {}", limit.flag));
        let flag = format!("--{flag}={value}");
        assert_eq!(probe(&[&flag], *value), None, "{flag}");
        let complaint = probe(&[&flag], value + 1);
        assert!(complaint.as_ref().is_some_and(|it| it.contains(word)), "{flag}: {complaint:?}");
    }
}

#[test]
fn the_defaults_are_as_documented() {
    const MIB: u64 = 1 << 20;
    let defaults = json!({
        "maxHeaderLineBytes": 8192, "maxHeaderBytes": 65536, "maxHeaderCount": 64,
        "maxMessageBytes": 257 * MIB, "maxDiscardBytes": 4096 * MIB, "frameTimeout": 120.0,
        "maxMessageDepth": 128, "maxMessageValues": 500_000, "maxReplyBytes": 257 * MIB,
        "maxDocumentBytes": 128 * MIB, "maxOpenDocumentBytes": 512 * MIB, "maxOpenDocuments": 1024,
        "maxDocumentDepth": 1024, "maxDiagnostics": 1000, "maxResults": 5000, "maxEdits": 1000,
        "maxTokens": 1_000_000, "maxGwdkBytes": 16 * MIB, "maxIndexFiles": 20_000,
        "maxIndexBytes": 64 * MIB, "maxIndexEntries": 500_000, "maxTreeNodes": 20_000,
    });
    let mut client = Client::start(&[]);
    let limits = client.status()["limits"].take();
    for (name, default) in defaults.as_object().unwrap() {
        assert_eq!(limits[name], *default, "{name}");
    }
    client.finish();
}

#[test]
fn the_message_limit_leaves_room_for_a_full_document_of_escapes() {
    let mut client = Client::start(&["--max-document-bytes", "2MiB"]);
    client.open("a.json", "\n".repeat(2 << 20));
    let status = client.status();
    assert_eq!([&status["retainedBytes"], &status["limits"]["maxReplyBytes"]], [2 << 20, 5 << 20]);
    client.finish();
}

#[test]
fn the_tighter_limit_binds_first() {
    let flags = ["--max-document-bytes=9000", "--max-open-document-bytes=2000"];
    assert!(document_bytes(&flags, 9001).unwrap().contains("--max-open-document-bytes"));
    let flags = ["--max-header-line-bytes=9000", "--max-header-bytes=200"];
    assert!(header_line_bytes(&flags, 9001).unwrap().contains("--max-header-bytes"));
}

#[test]
fn a_discard_limit_of_zero_never_skips() {
    let flags = ["--max-message-bytes=2000", "--max-discard-bytes=0"];
    assert_eq!(message_bytes(&flags, 2000), None);
    check_fatal(&flags, "Content-Length: 2001\r\n\r\n", "lsp_message_too_large");
}

/// Opens documents of these sizes, and gives the message to the user unless all are held.
fn open_all(flags: &[&str], sizes: &[usize]) -> Option<String> {
    let mut client = Client::start(flags);
    for (number, &size) in sizes.iter().enumerate() {
        client.open(&format!("{number}.json"), " ".repeat(size));
    }
    let is_held = client.status()["openDocuments"] == sizes.len();
    let complaint = (!is_held).then(|| client.expect("window/showMessage").to_string());
    client.finish();
    complaint
}

fn document_bytes(flags: &[&str], bytes: usize) -> Option<String> {
    open_all(flags, &[bytes])
}

fn open_document_bytes(flags: &[&str], bytes: usize) -> Option<String> {
    open_all(flags, &[1000, bytes - 1000])
}

fn open_documents(flags: &[&str], count: usize) -> Option<String> {
    open_all(flags, &vec![0; count])
}

/// Sends a request with these parameters, padded to `bytes`, and gives its error.
fn send_request(flags: &[&str], params: &str, bytes: usize) -> Option<String> {
    let body =
        format!(r#"{{"jsonrpc":"2.0","id":7,"method":"plimsoll/status","params":{params}}}"#);
    let mut client = Client::start(flags);
    client.send_bytes(frame_bytes(format!("{body:bytes$}")));
    let reply = client.reply(7);
    client.finish();
    reply.err().map(|error| error.to_string())
}

fn message_bytes(flags: &[&str], bytes: usize) -> Option<String> {
    send_request(flags, "{}", bytes)
}

fn message_depth(flags: &[&str], depth: usize) -> Option<String> {
    send_request(flags, &("[".repeat(depth - 1) + &"]".repeat(depth - 1)), 0)
}

fn message_values(flags: &[&str], count: usize) -> Option<String> {
    send_request(flags, &json!(vec![0; count - 5]).to_string(), 0)
}

/// Sends one request's frame and ends the input. Gives the log unless the request is answered.
fn send_frame(flags: &[&str], frame: String) -> Option<String> {
    let client = Client::start(flags);
    client.send_bytes(frame);
    let exit = client.hang_up();
    exit.messages.is_empty().then_some(exit.log)
}

fn discard_bytes(flags: &[&str], bytes: usize) -> Option<String> {
    let body = request(7, "plimsoll/status", Value::Null).to_string();
    let frame = String::from_utf8(frame_bytes(format!("{body:bytes$}"))).unwrap();
    // Only a message over the message limit is ever discarded.
    send_frame(&[flags, &["--max-message-bytes=1000"]].concat(), frame)
}

fn header_line_bytes(flags: &[&str], bytes: usize) -> Option<String> {
    send_frame(flags, status_under(&format!("{:bytes$}\r\nContent-Length: SIZE\r\n\r\n", "X:")))
}

fn header_bytes(flags: &[&str], bytes: usize) -> Option<String> {
    let line = bytes - "\r\nContent-Length: 99\r\n\r\n".len();
    header_line_bytes(flags, line)
}

fn header_count(flags: &[&str], count: usize) -> Option<String> {
    send_frame(
        flags,
        status_under(&("X: x\r\n".repeat(count - 1) + "Content-Length: SIZE\r\n\r\n")),
    )
}

/// Opens `text` and gives what `judge` makes of the server's answer about it.
fn ask_about(
    flags: &[&str],
    text: String,
    feature: &str,
    judge: impl FnOnce(&mut Client, Value) -> Option<String>,
) -> Option<String> {
    let mut client = Client::start(flags);
    let buffer = client.open("a.json", text);
    let answer = client.ask(feature, &buffer, json!({"options": formatting_options()}));
    let complaint = judge(&mut client, answer);
    client.finish();
    complaint
}

fn document_depth(flags: &[&str], depth: usize) -> Option<String> {
    ask_about(flags, "[".repeat(depth) + &"]".repeat(depth), "diagnostic", |_, report| {
        assert_eq!(report["items"].get(1), None);
        report["items"].get(0).map(Value::to_string)
    })
}

fn diagnostics(flags: &[&str], count: usize) -> Option<String> {
    ask_about(flags, format!("[0{}]", " 0".repeat(count)), "diagnostic", |_, report| {
        let items = report["items"].as_array().unwrap();
        assert_eq!(items.len(), 3);
        items.iter().find(|it| it["code"] != 514).map(Value::to_string)
    })
}

fn results(flags: &[&str], count: usize) -> Option<String> {
    ask_about(flags, json!(vec![0; count]).to_string(), "documentSymbol", |client, symbols| {
        let is_cut = symbols.as_array().unwrap().len() < count;
        is_cut.then(|| client.expect("window/logMessage").to_string())
    })
}

fn edits(flags: &[&str], count: usize) -> Option<String> {
    // Each gap between these well laid out items needs an edit, and so does each end.
    let item = format!("[\n    \"{:1000}\"\n  ]", "");
    let text = format!("[{}]", vec![item; count - 1].join(","));
    ask_about(flags, text, "formatting", |_, edits| {
        (edits.as_array().unwrap().len() < count).then(|| "merged".into())
    })
}

fn reply_bytes(flags: &[&str], bytes: usize) -> Option<String> {
    // The id comes back in the reply, so it can set the reply's length to the byte.
    let ask = |client: &mut Client, id: String| {
        let params = client.open("a.json", "[1]").params(json!({}));
        client.send_bytes(frame(&request(&*id, "textDocument/documentSymbol", params)));
        client.reply(id)
    };
    let mut client = Client::start(flags);
    let result = ask(&mut client, String::new()).unwrap();
    let shortest = json!({"jsonrpc": "2.0", "id": "", "result": result}).to_string().len();
    let reply = ask(&mut client, "x".repeat(bytes - shortest));
    client.finish();
    reply.err().map(|error| error.to_string())
}

fn pending_requests(flags: &[&str], count: usize) -> Option<String> {
    let mut client = Client::start(flags);
    let buffer = client.open("a.json", format!("[{}0]", "[1],".repeat(20_000)));
    let params = buffer.params(json!({"options": formatting_options()}));
    // The last request is quick. With room for it, it overtakes all the slow ones sooner or later.
    let overtakes = (0..20).any(|_| {
        let slow =
            (1..count).map(|id| request(id + 100, "textDocument/formatting", params.clone()));
        let all = slow.chain([request("quick", "plimsoll/status", Value::Null)]);
        client.send_bytes(Vec::from_iter(all.flat_map(|message| frame(&message))));
        client.reply("quick").unwrap();
        let is_first = client.unclaimed().is_empty();
        (1..count).for_each(|id| drop(client.reply(id + 100).unwrap()));
        is_first
    });
    client.finish();
    (!overtakes).then(|| "waited".into())
}
