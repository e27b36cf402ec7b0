//! A reply that is damaged or oddly spelled still gives its request exactly one answer.

use serde_json::json;
use support::request;

use crate::rig::Protocol::Mcp;
use crate::rig::{Guard, Peer, ping, reply, sized};

#[track_caller]
fn ask(guard: &Guard, server: &Peer, id: u64) {
    guard.client.send(ping(id));
    server.gets(ping(id));
}

#[test]
fn a_reply_after_output_with_no_line_ending_is_recovered() {
    let (guard, server) = Guard::puppet(Mcp, &[]);
    let answer = reply(1, json!({"a": {}}));
    for junk in ["\u{FEFF}", "Loading...", "Loading... ", "[50%]\r", r#"{"level":"info"}"#] {
        ask(&guard, &server, 1);
        server.write(format!("{junk}{answer}\n"));
        guard.client.gets(&answer);
    }
    guard.client.write(format!("\u{FEFF}{}\n", ping(1)));
    server.gets(ping(1));
    ask(&guard, &server, 2);
    server.write(format!("{answer}{}\n", reply(2, json!({}))));
    guard.client.gets(answer);
    guard.client.gets(reply(2, json!({})));
    assert!(guard.finish().contains("stray output: Loading...\n"));
}

#[test]
fn a_reply_that_cannot_be_read_fails_its_request() {
    let (guard, server) = Guard::puppet(Mcp, &["--max-message-bytes", "1MiB"]);
    let long = format!(r#"{{"a":"{}"}}"#, "x".repeat(300_000));
    let ends = [
        (&b"NaN}"[..], "mcp_invalid_json"),
        (b"\"\xFF\"}", "mcp_invalid_utf8"),
        (br#"{"a":"x""#, "mcp_invalid_json"),
        (long.as_bytes(), "mcp_invalid_json"),
        (br#"1,"result":2}"#, "mcp_invalid_request"),
    ];
    for (end, code) in ends {
        ask(&guard, &server, 1);
        server.write([br#"{"jsonrpc":"2.0","id":1,"result":"#, end, b"\n"].concat());
        guard.client.gets_error(1, code);
    }
    ask(&guard, &server, 1);
    server.write(format!("\u{FEFF}{}\n", sized(2 << 20, "result", r#""id":1"#)));
    guard.client.gets_error(1, "mcp_message_too_large");
    guard.finish();
}

#[test]
fn a_line_of_a_log_answers_nothing_whatever_its_size() {
    let (guard, server) = Guard::puppet(Mcp, &["--max-message-bytes", "1MiB"]);
    ask(&guard, &server, 1);
    for size in [10, 300_000, 2 << 20] {
        server.send(json!({"level": "info", "id": 1, "result": reply(1, "x".repeat(size).into())}));
    }
    server.send(reply(1, json!({})));
    guard.client.gets(reply(1, json!({})));
    guard.finish();
}

#[test]
fn an_id_is_known_by_its_value_and_a_request_by_any_method() {
    let (guard, server) = Guard::puppet(Mcp, &[]);
    for asked in [ping(1.0), request(2, &"m".repeat(300), json!({}))] {
        guard.client.send(&asked);
        server.gets(asked);
    }
    server.send(reply(1, json!({})));
    guard.client.gets(reply(1, json!({})));
    guard.signal("TERM");
    guard.client.gets_error(2, "guard_signal");
    guard.wait();
}
