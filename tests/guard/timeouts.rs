//! `--request-timeout`, alone and with `--restart`.

use std::time::Duration;

use serde_json::{Value, json};
use support::{notification, request};

use crate::http;
use crate::rig::Protocol::{self, Lsp, Mcp};
use crate::rig::{Guard, ping, reply, signal, sized};
use crate::succession::Servers;

const FLAGS: &[&str] = &["--request-timeout", "2"];
const TIMEOUT: &str = "guard_request_timeout";

fn cancellation(protocol: Protocol, id: u64) -> Value {
    match protocol {
        Lsp => notification("$/cancelRequest", json!({"id": id})),
        Mcp => notification("notifications/cancelled", json!({"requestId": id})),
    }
}

#[test]
fn a_slow_request_fails_and_is_cancelled_and_its_late_answer_is_dropped() {
    for protocol in Protocol::BOTH {
        let (guard, server) = Guard::puppet(protocol, FLAGS);
        let stays_open =
            if protocol == Lsp { "workspace/diagnostic" } else { "subscriptions/listen" };
        for message in
            [request(0, stays_open, json!({})), request(1, "initialize", json!({})), ping(2)]
        {
            guard.client.send(&message);
            server.gets(message);
        }
        guard.client.gets_error(1, TIMEOUT);
        guard.client.gets_error(2, TIMEOUT);
        assert_eq!(server.next(), cancellation(protocol, 2));
        server.send(reply(1, json!({})));
        if protocol == Mcp {
            server.send(json!([reply(2, json!({})), reply(0, json!({}))]));
            guard.client.gets(json!([reply(0, json!({}))]));
        } else {
            server.send(reply(0, json!({})));
            guard.client.gets(reply(0, json!({})));
        }
        guard.finish();
    }
}

#[test]
fn progress_restarts_only_its_own_request_s_clock() {
    for (protocol, params, method, key) in [
        (Lsp, json!({"workDoneToken": "t"}), "$/progress", "token"),
        (Lsp, json!({"partialResultToken": "t"}), "$/progress", "token"),
        (Mcp, json!({"_meta": {"progressToken": "t"}}), "notifications/progress", "progressToken"),
    ] {
        let (guard, server) = Guard::puppet(protocol, FLAGS);
        for message in [request(1, "slow", params), ping(2)] {
            guard.client.send(&message);
            server.gets(message);
        }
        // The older request would be the first to fail.
        let failed = loop {
            std::thread::sleep(Duration::from_millis(50));
            server.send(notification(method, json!({key: "t"})));
            if let Some(id) = guard.client.next().get("id") {
                break id.clone();
            }
        };
        assert_eq!((failed, server.next()), (json!(2), cancellation(protocol, 2)));
        assert_eq!(guard.client.next()["method"], method);
        guard.client.gets_error(1, TIMEOUT);
        assert_eq!(server.next(), cancellation(protocol, 1));
        guard.finish();
    }
}

#[test]
fn time_spent_waiting_for_the_client_is_not_the_server_s() {
    let (guard, server) = Guard::puppet(Mcp, FLAGS);
    guard.client.send(ping(1));
    server.gets(ping(1));
    let bulk = sized(2 << 20, "params", r#""method":"m""#);
    let messages = [bulk.clone(), bulk, reply(1, json!({})).to_string()];
    messages.iter().for_each(|message| server.send(message));
    std::thread::sleep(Duration::from_secs(3));
    messages.iter().for_each(|message| guard.client.gets(message));
    guard.finish();
}

#[test]
fn the_bridge_cancels_a_slow_request_too() {
    let (guard, server) = http::Server::bridged(FLAGS);
    guard.client.send(ping(1));
    let slow = server.next();
    guard.client.gets_error(1, TIMEOUT);
    assert_eq!(server.next().begin(202, &[]).body, cancellation(Mcp, 1));
    slow.sees_hang_up();
    server.finish(guard);
}

#[test]
fn only_a_server_that_answers_nothing_at_all_is_replaced() {
    for protocol in Protocol::BOTH {
        let (guard, mut servers) = Servers::guarded(protocol, FLAGS);
        let old = servers.next();
        guard.client.send(ping(1));
        old.gets(ping(1));
        guard.client.gets_error(1, TIMEOUT);
        assert_eq!(old.next(), cancellation(protocol, 1));
        let unknown = json!({"code": -32601, "message": "no such method"});
        old.send(json!({"jsonrpc": "2.0", "id": old.next()["id"], "error": unknown}));

        // It outlives the time that the ping had, or this request would fail in another way.
        std::thread::sleep(Duration::from_millis(500));
        signal(old.process, "STOP");
        guard.client.send(ping(2));
        guard.client.gets_error(2, TIMEOUT);
        let new = servers.next();
        guard.client.send(ping(3));
        new.gets(ping(3));
        new.send(reply(3, json!({})));
        guard.client.gets(reply(3, json!({})));
        assert_eq!(guard.finish().matches("guard_unresponsive").count(), 1);
    }
}

#[test]
fn a_new_server_that_never_answers_initialize_is_replaced_too() {
    let (guard, mut servers) = Servers::guarded(Mcp, FLAGS);
    let first = servers.next();
    guard.client.send(request(0, "initialize", json!({})));
    first.send(reply(first.next()["id"].take(), json!({})));
    guard.client.next();
    first.kill();
    let hung = servers.next();
    guard.client.send(ping(1));
    assert_eq!(hung.next()["method"], "initialize");
    guard.client.gets_error(1, TIMEOUT);
    let last = servers.next();
    last.send(reply(last.next()["id"].take(), json!({})));
    guard.client.send(ping(2));
    last.gets(ping(2));
    last.send(reply(2, json!({})));
    guard.client.gets(reply(2, json!({})));
    guard.finish();
}

#[test]
fn a_new_server_that_stops_reading_the_documents_is_replaced_too() {
    let (guard, mut servers) = Servers::guarded(Lsp, FLAGS);
    let opened = crate::documents::open("file:///a", 1, &"x".repeat(2 << 20));
    let first = servers.next();
    guard.client.send(request(0, "initialize", json!({})));
    first.send(reply(first.next()["id"].take(), json!({})));
    guard.client.next();
    guard.client.send(&opened);
    first.next();
    first.kill();
    assert_eq!(guard.client.next()["method"], "window/showMessage");

    let hung = servers.next();
    let id = hung.next()["id"].take();
    signal(hung.process, "STOP");
    hung.send(reply(id, json!({})));
    let shown = guard.client.next()["params"]["message"].to_string();
    assert!(shown.contains("answered nothing"), "{shown}");
    let last = servers.next();
    last.send(reply(last.next()["id"].take(), json!({})));
    assert_eq!(last.next(), opened);
    guard.finish();
}
