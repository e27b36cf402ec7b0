//! The bridge in the protocol's era of `initialize`.

use serde_json::{Value, json};
use support::{notification, request};

use crate::http::{Asked, EVENTS, JSON, Server};
use crate::rig::{Guard, ping, reply, sized};

const VERSION: &str = "2025-11-25";

fn introduction() -> Value {
    json!({"protocolVersion": "2099-01-01", "capabilities": {}, "clientInfo": {"name": "test"}})
}

/// The next request, which must belong to `session`.
#[track_caller]
fn next_in(server: &Server, session: &str) -> Asked {
    let asked = server.next();
    let headers = [asked.header("mcp-session-id"), asked.header("mcp-protocol-version")];
    assert_eq!(headers, [Some(session), Some(VERSION)], "{} {}", asked.line, asked.body);
    asked
}

/// Plays the server's part of a handshake, and gives the request for its own stream.
#[track_caller]
fn shake_hands(server: &Server, session: &str) -> Asked {
    let (asked, mut params) = (server.next(), introduction());
    if session != "s1" {
        params["protocolVersion"] = VERSION.into();
    }
    assert_eq!((asked.header("mcp-session-id"), &asked.body["params"]), (None, &params));
    let answer = reply(asked.body["id"].clone(), json!({"protocolVersion": VERSION}));
    asked.begin(200, &[JSON, &format!("Mcp-Session-Id: {session}")]).write(answer.to_string());
    let asked = next_in(server, session);
    assert_eq!(asked.body["method"], "notifications/initialized");
    asked.begin(202, &[]);
    let listening = next_in(server, session);
    assert_eq!(listening.line, "GET /mcp");
    listening
}

/// A client that sends its whole handshake and `then` at once, waiting for nothing.
fn start(flags: &[&str], then: &[Value]) -> (Guard, Server, Asked) {
    let (guard, server) = Server::bridged(&[flags, &["--grace", "60"]].concat());
    guard.client.send(request(0, "initialize", introduction()));
    guard.client.send(notification("notifications/initialized", Value::Null));
    then.iter().for_each(|message| guard.client.send(message));
    let listening = shake_hands(&server, "s1");
    assert_eq!(guard.client.next()["result"]["protocolVersion"], VERSION);
    (guard, server, listening)
}

#[track_caller]
fn end(mut guard: Guard, server: &Server, session: &str) {
    guard.client.close();
    assert_eq!(next_in(server, session).begin(200, &[]).line, "DELETE /mcp");
    server.finish(guard);
}

#[test]
fn requests_follow_the_handshake_and_the_server_can_ask_back() {
    let (guard, server, listening) = start(&[], &[ping(1)]);
    listening.begin(405, &[]);
    let stream = next_in(&server, "s1").begin(200, &[EVENTS]);
    stream.event(request(1, "roots/list", Value::Null));
    assert_eq!(guard.client.next()["method"], "roots/list");
    guard.client.send(reply(1, json!({"roots": []})));
    assert_eq!(next_in(&server, "s1").begin(202, &[]).body["result"], json!({"roots": []}));
    stream.event(reply(1, json!({})));
    guard.client.gets(reply(1, json!({})));
    end(guard, &server, "s1");
}

#[test]
fn the_server_s_own_stream_survives_an_oversized_event_and_its_own_end() {
    let (guard, server, listening) = start(&["--max-message-bytes", "1KiB"], &[]);
    let (stream, changed) = (listening.begin(200, &[EVENTS]), notification("changed", json!({})));
    stream.event(sized(1025, "params", r#""method":"m","id":5"#));
    let refused = next_in(&server, "s1").begin(202, &[]).body;
    assert_eq!(
        (&refused["id"], &refused["error"]["data"]["code"]),
        (&json!(5), &json!("mcp_message_too_large"))
    );
    stream.write(format!("retry: 1\nid: e1\ndata: {changed}\n\n"));
    guard.client.gets(&changed);
    drop(stream);
    let again = next_in(&server, "s1").begin(200, &[EVENTS]);
    assert_eq!(again.header("last-event-id"), Some("e1"));
    again.event(&changed);
    guard.client.gets(changed);
    end(guard, &server, "s1");
}

#[test]
fn a_request_s_stream_is_taken_up_without_repeating_the_request() {
    let (guard, server, _listening) = start(&[], &[]);
    for is_answered in [true, false] {
        guard.client.send(ping(1));
        next_in(&server, "s1").begin(200, &[EVENTS]).write("id: e1\nretry: 1\ndata:\n\n");
        for poll in 0..if is_answered { 10 } else { 3 } {
            let status = if is_answered && poll != 4 { 200 } else { 503 };
            let rest = next_in(&server, "s1").begin(status, &[EVENTS]);
            assert_eq!(
                (rest.line.as_str(), rest.header("last-event-id")),
                ("GET /mcp", Some("e1"))
            );
            rest.event(if poll == 9 { reply(1, json!({})).to_string() } else { String::new() });
        }
        if is_answered {
            guard.client.gets(reply(1, json!({})))
        } else {
            drop(guard.client.gets_error(1, "guard_http_no_answer"))
        }
    }
    end(guard, &server, "s1");
}

#[test]
fn a_cancellation_is_forwarded_and_frees_its_request_s_connection() {
    let (guard, server, _listening) = start(&["--max-http-requests", "1"], &[ping(1)]);
    let slow = next_in(&server, "s1");
    let cancel = notification("notifications/cancelled", json!({"requestId": 1, "reason": "late"}));
    guard.client.send(&cancel);
    assert_eq!(next_in(&server, "s1").begin(202, &[]).body, cancel);
    slow.sees_hang_up();
    end(guard, &server, "s1");
}

#[test]
fn a_request_that_finds_its_session_ended_is_sent_in_the_next() {
    let (guard, server, old_stream) = start(&[], &[ping(2)]);
    next_in(&server, "s1").begin(404, &[]);
    let _listening = shake_hands(&server, "s2");
    old_stream.sees_hang_up();
    let asked = next_in(&server, "s2");
    assert_eq!(asked.body, ping(2));
    asked.json(reply(2, json!({})));
    guard.client.gets(reply(2, json!({})));
    end(guard, &server, "s2");
}

#[test]
fn a_request_is_sent_twice_at_most_and_not_again_once_it_was_accepted() {
    let (guard, server, _listening) = start(&[], &[ping(1)]);
    next_in(&server, "s1").begin(404, &[]);
    let _listening = shake_hands(&server, "s2");
    next_in(&server, "s2").begin(404, &[]);
    guard.client.gets_error(1, "guard_session_ended");

    guard.client.send(ping(2));
    let _listening = shake_hands(&server, "s3");
    next_in(&server, "s3").begin(200, &[EVENTS]).write("id: e1\nretry: 1\ndata:\n\n");
    assert_eq!(next_in(&server, "s3").begin(404, &[]).line, "GET /mcp");
    guard.client.gets_error(2, "guard_session_ended");
    server.finish(guard);
}

#[test]
fn a_client_that_only_listens_gets_a_new_session() {
    let (guard, server, listening) = start(&[], &[]);
    listening.begin(200, &[EVENTS]).write("retry: 1\nid: e1\n\n");
    next_in(&server, "s1").begin(404, &[]);
    assert_eq!(server.next().begin(503, &[]).body["method"], "initialize");
    // This session ends before its stream has ever worked.
    shake_hands(&server, "s2").begin(404, &[]);
    assert_eq!(next_in(&server, "s2").begin(404, &[]).body["method"], "ping");
    let stream = shake_hands(&server, "s3").begin(200, &[EVENTS]);
    assert_eq!(stream.header("last-event-id"), None);
    stream.event(notification("changed", json!({})));
    guard.client.gets(notification("changed", json!({})));
    end(guard, &server, "s3");
}

#[test]
fn a_server_with_no_route_for_get_keeps_its_session() {
    let (guard, server, listening) = start(&[], &[]);
    listening.begin(404, &[]);
    let probe = next_in(&server, "s1");
    let answer = reply(probe.body["id"].clone(), json!({}));
    probe.json(answer);
    guard.client.send(ping(1));
    next_in(&server, "s1").json(reply(1, json!({})));
    guard.client.gets(reply(1, json!({})));
    end(guard, &server, "s1");
}

#[test]
fn nothing_is_sent_without_a_session_once_it_has_ended() {
    let (guard, server, _listening) = start(&[], &[ping(1)]);
    next_in(&server, "s1").begin(404, &[]);
    assert_eq!(server.next().begin(503, &[]).body["method"], "initialize");
    guard.client.gets_error(1, "guard_http_status");
    guard.client.send(notification("moot", Value::Null));
    guard.client.send(ping(2));
    let (asked, error) = (server.next(), json!({"code": 1, "message": "busy"}));
    assert_eq!(asked.body["method"], "initialize");
    let refusal = json!({"jsonrpc": "2.0", "id": asked.body["id"], "error": error});
    asked.json(refusal);
    guard.client.gets_error(2, "guard_session_ended");
    guard.client.send(ping(3));
    let _listening = shake_hands(&server, "s2");
    next_in(&server, "s2").json(reply(3, json!({})));
    guard.client.gets(reply(3, json!({})));
    end(guard, &server, "s2");
}

/// Ends the first session, and has the client bring about the second. Gives that one's own stream.
fn renew(guard: &Guard, server: &Server) -> Asked {
    guard.client.send(ping("first"));
    next_in(server, "s1").begin(404, &[]);
    let listening = shake_hands(server, "s2");
    next_in(server, "s2").json(reply("first", json!({})));
    guard.client.gets(reply("first", json!({})));
    listening
}

#[test]
fn a_request_that_ends_before_its_cancellation_is_accepted_harms_no_other() {
    let (guard, server, _listening) = start(&[], &[]);
    for id in 1..=3 {
        guard.client.send(ping(id));
        let slow = next_in(&server, "s1").begin(200, &[EVENTS]);
        guard.client.send(notification("notifications/cancelled", json!({"requestId": id})));
        let cancel = next_in(&server, "s1");
        drop(slow);
        std::thread::sleep(std::time::Duration::from_millis(50));
        cancel.begin(202, &[]);
    }
    (4..8).for_each(|id| guard.client.send(ping(id)));
    for asked in [(); 4].map(|()| next_in(&server, "s1")) {
        let answer = reply(asked.body["id"].clone(), json!({}));
        asked.json(&answer);
        guard.client.gets(answer);
    }
    end(guard, &server, "s1");
}

#[test]
fn an_answer_reaches_only_the_session_that_asked_though_the_ids_are_the_same() {
    let (guard, server, listening) = start(&["--max-message-bytes", "1KiB"], &[]);
    let (old, question) = (listening.begin(200, &[EVENTS]), request(0, "ask", json!({})));
    old.event(&question);
    guard.client.gets(&question);
    let new = renew(&guard, &server).begin(200, &[EVENTS]);
    new.event(&question);
    let id = guard.client.next()["id"].take();
    guard.client.send(reply(0, json!("to the old")));
    guard.client.send(reply(id.clone(), json!("to the new")));
    assert_eq!(next_in(&server, "s2").begin(202, &[]).body, reply(0, json!("to the new")));

    new.event(json!([question, notification("notifications/cancelled", json!({"requestId": 0}))]));
    let batch = guard.client.next();
    assert_eq!([&batch[0]["id"], &batch[1]["params"]["requestId"]], [&id, &id]);
    new.event(sized(1025, "params", r#""method":"m","id":"5""#));
    assert_eq!(next_in(&server, "s2").begin(202, &[]).body["id"], "5");
    end(guard, &server, "s2");
}

#[test]
fn a_stream_is_not_taken_up_in_another_session() {
    let (guard, server, _listening) = start(&[], &[ping(1)]);
    let old = next_in(&server, "s1").begin(200, &[EVENTS]);
    old.write("id: e1\nretry: 1\ndata:\n\n");
    let _listening = renew(&guard, &server);
    drop(old);
    guard.client.gets_error(1, "guard_session_ended");
    end(guard, &server, "s2");
}

#[test]
fn a_new_session_at_another_version_is_given_back() {
    let (guard, server, _listening) = start(&[], &[ping(1)]);
    next_in(&server, "s1").begin(404, &[]);
    let asked = server.next();
    let answer = reply(asked.body["id"].clone(), json!({"protocolVersion": "2025-03-26"}));
    asked.begin(200, &[JSON, "Mcp-Session-Id: s2"]).write(answer.to_string());
    assert_eq!(server.next().begin(200, &[]).line, "DELETE /mcp");
    let error = guard.client.gets_error(1, "guard_session_ended");
    assert!(error["message"].as_str().unwrap().contains("protocol version"));
    server.finish(guard);
}

#[test]
fn a_stateless_request_leaves_the_session_to_later_messages() {
    let meta = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}});
    let (guard, server, _listening) = start(&[], &[request(1, "server/discover", meta)]);
    server.next().json(reply(1, json!({})));
    guard.client.gets(reply(1, json!({})));
    for message in [notification("changed", Value::Null), reply(0, json!({}))] {
        guard.client.send(&message);
        assert_eq!(next_in(&server, "s1").begin(202, &[]).body, message);
    }
    end(guard, &server, "s1");
}
