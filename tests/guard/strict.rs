//! `--strict`: the first fault in the server's output is terminal.

use serde_json::json;

use crate::rig::Protocol::{self, Lsp, Mcp};
use crate::rig::{Guard, Peer, ping, reply, sized};

/// A strict guard with the requests 1 and 2 pending.
fn asked(protocol: Protocol) -> (Guard, Peer) {
    let (guard, server) = Guard::puppet(protocol, &["--strict"]);
    for id in [1, 2] {
        guard.client.send(ping(id));
        server.gets(ping(id));
    }
    (guard, server)
}

#[track_caller]
fn ends_with(guard: Guard, ids: &[u64], code: &str) {
    ids.iter().for_each(|&id| drop(guard.client.gets_error(id, code)));
    let (status, log) = guard.wait();
    assert!(status == Some(3) && log.contains(code), "{status:?} {log}");
}

#[test]
fn the_cap_rises_with_the_first_response_and_loses_nothing_behind_it() {
    for protocol in Protocol::BOTH {
        let (guard, server) = asked(protocol);
        let note = |size| sized(size, "params", r#""method":"m""#);
        let messages =
            [note(64 << 10), sized(64 << 10, "result", r#""id":1"#), note(99), note(4 << 20)];
        server
            .write(messages.iter().flat_map(|message| protocol.frame(message)).collect::<Vec<_>>());
        messages.iter().for_each(|message| guard.client.gets(message));
        server.send(note((4 << 20) + 1));
        ends_with(guard, &[2], &format!("{}_message_too_large", protocol.name()));
    }
}

#[test]
fn one_byte_over_is_terminal_before_the_line_ends() {
    let (guard, server) = asked(Mcp);
    server.send(json!({"jsonrpc": "2.0", "method": "not a response", "id": 1}));
    guard.client.next();
    server.write("x".repeat((64 << 10) + 1));
    ends_with(guard, &[1, 2], "mcp_message_too_large");
}

#[test]
fn each_fault_is_terminal_and_nothing_behind_it_passes() {
    let faults: [(Protocol, &[u8], &str); 11] = [
        (Mcp, b"", "mcp_blank_line"),
        (Mcp, b" \r", "mcp_blank_line"),
        (Mcp, b"banner", "mcp_invalid_json"),
        (Mcp, b"{\"jsonrpc\":\"2.0\",\"method\":\"\xFF\"}", "mcp_invalid_utf8"),
        (Mcp, br#"{"jsonrpc":"1.0","id":2,"result":{}}"#, "mcp_invalid_request"),
        (Mcp, br#"{"jsonrpc":"2.0","id":2}"#, "mcp_invalid_request"),
        (Mcp, br#"{"jsonrpc":"2.0","id":2,"result":3}"#, "mcp_invalid_request"),
        (Mcp, br#"{"jsonrpc":"2.0","method":"m","params":[1]}"#, "mcp_invalid_request"),
        (Mcp, br#"{"jsonrpc":"2.0","id":1.5,"method":"m"}"#, "mcp_invalid_request"),
        (Lsp, b"{", "lsp_invalid_json"),
        (Lsp, b"\"\xFF\"", "lsp_invalid_utf8"),
    ];
    for (protocol, fault, code) in faults {
        let (guard, server) = asked(protocol);
        let answer = |id: u64| protocol.frame(reply(id, json!({})).to_string());
        server.write([answer(1), protocol.frame(fault), answer(2)].concat());
        guard.client.gets(reply(1, json!({})));
        ends_with(guard, &[2], code);
    }
}

#[test]
fn a_whole_message_with_no_line_ending_passes_only_without_it() {
    let script = format!("read a; printf %s '{}'", reply(1, json!({})));
    let guard = Guard::script(Mcp, &["--strict"], &script);
    guard.client.send(ping(1));
    ends_with(guard, &[1], "mcp_unexpected_eof");

    let guard = Guard::script(Mcp, &[], &script);
    guard.client.send(ping(1));
    guard.client.gets(reply(1, json!({})));
    assert_eq!(guard.wait().0, Some(0));
}
