//! The bridge: its bounds, its failures, its headers, and the protocol's stateless era.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use support::{notification, request};

use crate::http::{EVENTS, JSON, Server};
use crate::rig::Protocol::Mcp;
use crate::rig::{Guard, guard_command, ping, reply, sized};

const VERSION: &str = "2026-07-28";

fn stateless(id: u64, method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": VERSION});
    request(id, method, params)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn still_works(guard: &Guard, server: &Server) {
    guard.client.send(ping("next"));
    let asked = server.next();
    assert_eq!(asked.body, ping("next"));
    asked.json(reply("next", json!({})));
    guard.client.gets(reply("next", json!({})));
}

#[test]
fn replies_come_as_json_or_as_events_each_on_one_line() {
    let (guard, server) = Server::bridged(&[]);
    guard.client.send(ping(1));
    let asked = server.next();
    assert_eq!(asked.header("accept"), Some("application/json, text/event-stream"));
    asked.json(format!("{:#}\r\n", reply(1, json!({"a": "b\nc"}))));
    assert_eq!(guard.client.next(), reply(1, json!({"a": "b\nc"})));

    guard.client.send(ping(2));
    let stream = server.next().begin(200, &["Content-Type: Text/Event-Stream; charset=utf-8"]);
    let progress = notification("notifications/progress", json!({}));
    stream.write(": comment\r\n\r\ndata:\n\ndata: junk\n\n");
    stream.event(&progress);
    guard.client.gets(progress);
    stream.write(
        "event: message\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"id\":2,\"result\":{}}\r\n\r\n",
    );
    assert_eq!(guard.client.next(), reply(2, json!({})));
    // A stream that is left open after its answer would hold a connection for ever.
    stream.sees_hang_up();
    assert!(!server.finish(guard).contains("junk"));
}

#[test]
fn every_kind_of_reply_passes_at_the_limit_and_fails_at_one_byte_more() {
    let (guard, server) = Server::bridged(&["--max-message-bytes", "100KiB"]);
    let kinds = [(200, JSON), (200, EVENTS), (500, JSON)];
    for ((status, kind), is_compressed) in
        kinds.into_iter().flat_map(|kind| [(kind, false), (kind, true)])
    {
        for extra in [1, 0] {
            let (member, error) =
                (if status == 200 { "result" } else { "error" }, r#"{"code":1,"message""#);
            let size = (100 << 10) + extra + r#"{"a""#.len() - error.len();
            let answer = sized(size, member, r#""id":1"#).replace(r#"{"a""#, error);
            let body = if kind == EVENTS { format!("data: {answer}\n\n") } else { answer.clone() };
            guard.client.send(ping(1));
            match is_compressed {
                true => server
                    .next()
                    .begin(status, &[kind, "Content-Encoding: gzip"])
                    .write(gzip(&body)),
                false => server.next().begin(status, &[kind]).write(body),
            }
            if extra == 0 {
                guard.client.gets(answer)
            } else {
                drop(guard.client.gets_error(1, "mcp_message_too_large"))
            }
        }
    }
    server.finish(guard);
}

#[test]
fn an_endless_reply_fails_at_32_mib_without_waiting_for_its_end() {
    let (guard, server) = Server::bridged(&[]);
    for (kind, start) in [(JSON, ""), (EVENTS, "data: ")] {
        guard.client.send(ping(1));
        let stream = server.next().begin(200, &[kind]);
        stream.write(start.to_owned() + &"x".repeat((32 << 20) + 1));
        assert_eq!(guard.client.gets_error(1, "mcp_message_too_large")["data"]["limit"], 32 << 20);
    }
    still_works(&guard, &server);
    server.finish(guard);
}

#[test]
fn each_failure_is_typed_and_the_request_is_never_sent_again() {
    let (guard, server) = Server::bridged(&[]);
    let failures = [
        ("", "guard_http_failed"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{", "guard_http_failed"),
        ("HTTP/1.1 503 Busy\r\nRetry-After: 0\r\n\r\n<html>", "guard_http_status"),
        ("HTTP/1.1 401 No\r\n\r\n{\"error\":\"invalid_token\"}", "guard_http_status"),
        ("HTTP/1.1 401 No\r\n\r\n{\"jsonrpc\":\"2.0\",\"error\":\"no\"}", "guard_http_status"),
        ("HTTP/1.1 401 No\r\n\r\n{\"jsonrpc\":\"2.0\",\"id\":1,\"error\":0}", "guard_http_status"),
        ("HTTP/1.1 200 OK\r\n\r\n{\"jsonrpc\":\"2.0\",\"error\":null}", "mcp_invalid_request"),
        ("HTTP/1.1 202 Accepted\r\n\r\n", "guard_http_no_answer"),
        (
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: {",
            "guard_http_no_answer",
        ),
        ("HTTP/1.1 200 OK\r\n\r\n<html>", "mcp_invalid_json"),
        (
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: {\"id\":1,\"result\":NaN}\n\n",
            "mcp_invalid_json",
        ),
        ("HTTP/1.1 302 Found\r\nLocation: /other\r\n\r\n", "guard_http_redirect"),
    ];
    for (written, code) in failures {
        guard.client.send(ping(1));
        server.next().write(written);
        guard.client.gets_error(1, code);
        still_works(&guard, &server);
    }
    server.finish(guard);
}

#[test]
fn a_server_that_is_not_there_is_told_from_one_that_may_have_the_request() {
    // The port of our own end of a connection is taken, and nothing listens on it.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let held = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let url = format!("http://{}/mcp", held.local_addr().unwrap());
    let guard = Guard::spawn(Mcp, &mut guard_command(Mcp, &["--url", &url]));
    guard.client.send(ping(1));
    guard.client.gets_error(1, "guard_http_unreachable");
    guard.finish();
}

#[test]
fn a_notification_that_is_never_accepted_holds_up_the_next_only_for_a_time() {
    let (guard, server) = Server::bridged(&["--connect-timeout", "2"]);
    ["first", "second"]
        .iter()
        .for_each(|method| guard.client.send(notification(method, Value::Null)));
    server.next().sees_hang_up();
    assert_eq!(server.next().begin(202, &[]).body["method"], "second");
    assert!(server.finish(guard).contains("guard_http_failed"));
}

#[test]
fn the_server_s_own_error_reaches_the_request_even_with_no_id() {
    let (guard, server) = Server::bridged(&[]);
    let error = json!({"code": -32022, "message": "no", "data": {"supported": ["2025-11-25"]}});
    for id in [json!(1), Value::Null, json!("server-error")] {
        guard.client.send(stateless(1, "server/discover", json!({})));
        server
            .next()
            .begin(400, &[JSON])
            .write(json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string());
        assert_eq!(guard.client.next(), json!({"jsonrpc": "2.0", "id": 1, "error": error}));
    }
    server.finish(guard);
}

#[test]
fn headers_come_from_the_environment_and_reach_no_log_or_other_origin() {
    let (server, other) = (Server::start(), Server::start());
    let url = format!("{}?key=s3cret", server.url);
    let flags =
        ["--url", &url, "--header", "Authorization: Bearer ${TOKEN}", "--header", "X-Plain:s3cret"];
    let mut command = guard_command(Mcp, &flags);
    command.envs([("TOKEN", "s3cret\n"), ("PLIMSOLL_LOG", "trace"), ("ALL_PROXY", &other.url)]);
    let guard = Guard::spawn(Mcp, command.env_remove("NO_PROXY").env_remove("no_proxy"));

    guard.client.send(ping(1));
    server.next().begin(307, &["Location: /mcp/"]);
    let asked = server.next();
    assert_eq!((asked.line.as_str(), &asked.body), ("POST /mcp/", &ping(1)));
    assert_eq!(
        [asked.header("authorization"), asked.header("x-plain")],
        [Some("Bearer s3cret"), Some("s3cret")]
    );
    asked.begin(307, &[&format!("Location: {}", other.url)]);
    guard.client.gets_error(1, "guard_http_redirect");

    guard.client.send(ping(2));
    server.next().begin(403, &[]).write("s3cret is wrong");
    assert_eq!(guard.client.gets_error(2, "guard_http_status")["data"]["status"], 403);
    let log = server.finish(guard);
    assert!(log.contains("403") && !log.contains("s3cret") && other.is_unasked(), "{log}");
}

#[test]
fn a_bad_header_or_address_is_refused_without_being_repeated() {
    let server = Server::start();
    let mistakes = [
        (&*server.url, "A: s3cret ${PLIMSOLL_UNSET}", "PLIMSOLL_UNSET, which is not set"),
        (&server.url, "Bearer s3cret", "Name: value"),
        (&server.url, "A: s3cret\r\nB: c", "header a has a character"),
        (&server.url, "Content-Length: s3cret", "own to set"),
        ("s3cret", "A: b", "not an http"),
    ];
    for (url, header, told) in mistakes {
        let (status, log) =
            Guard::spawn(Mcp, &mut guard_command(Mcp, &["--url", url, "--header", header])).wait();
        assert!(status == Some(2) && log.contains(told) && !log.contains("s3cret"), "{log}");
    }
}

#[test]
fn a_stateless_request_is_cancelled_by_closing_its_connection() {
    let (guard, server) = Server::bridged(&["--max-http-requests", "1"]);
    let cancel = |id: u64| {
        guard.client.send(notification("notifications/cancelled", json!({"requestId": id})))
    };
    for has_begun in [false, true] {
        [1, 2].iter().for_each(|&id| guard.client.send(stateless(id, "slow", json!({}))));
        let asked = server.next();
        let asked = if has_begun { asked.begin(200, &[EVENTS]) } else { asked };
        // The second is still waiting its turn, and is never sent.
        [2, 1].into_iter().for_each(cancel);
        asked.sees_hang_up();
        still_works(&guard, &server);
    }
    server.finish(guard);
}

#[test]
fn a_slow_request_holds_up_no_other_and_is_answered_at_the_end() {
    let (mut guard, server) = Server::bridged(&["--grace", "0.1"]);
    guard.client.send(ping(1));
    let slow = server.next();
    still_works(&guard, &server);
    guard.client.close();
    guard.client.gets_error(1, "guard_client_closed");
    slow.sees_hang_up();
    assert_eq!(guard.wait().0, Some(0));
}

fn tool(name: &str, properties: Value) -> Value {
    json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})
}

fn mirrored(kind: &str, header: &str) -> Value {
    json!({"type": kind, "x-mcp-header": header})
}

#[test]
fn arguments_are_mirrored_and_tools_that_mirror_wrongly_are_left_out() {
    let (guard, server) = Server::bridged(&[]);
    let nested = json!({"properties": {"n": mirrored("integer", "N")}});
    let properties = json!({"a": mirrored("string", "A"), "b": mirrored("boolean", "B"), "c": mirrored("string", "C"), "o": nested});
    let sound = [
        tool("é", properties),
        tool("plain", json!({"x-mcp-header": {"default": mirrored("", "")}})),
    ];
    let unsound = [
        json!({"a": mirrored("number", "A")}),
        json!({"a": mirrored("string", "A B")}),
        json!({"a": mirrored("string", "")}),
        json!({"a": mirrored("string", "A"), "b": mirrored("string", "a")}),
        json!({"a": {"items": mirrored("string", "A")}}),
    ];
    guard.client.send(stateless(1, "tools/list", json!({})));
    let all = [&unsound.map(|properties| tool("bad", properties))[..], &sound].concat();
    server.next().json(reply(1, json!({"tools": all, "ttlMs": 5})));
    guard.client.gets(reply(1, json!({"tools": sound, "ttlMs": 5})));

    let arguments = json!({"a": "x\ny", "b": false, "c": null, "o": {"n": 42.0}});
    guard.client.send(stateless(2, "tools/call", json!({"name": "é", "arguments": arguments})));
    let asked = server.next();
    let headers =
        ["protocol-version", "method", "name", "param-a", "param-b", "param-n", "param-c"];
    let expected =
        [VERSION, "tools/call", "=?base64?w6k=?=", "=?base64?eAp5?=", "false", "42", "none"];
    assert_eq!(
        headers.map(|name| asked.header(&format!("mcp-{name}")).unwrap_or("none")),
        expected
    );
    asked.json(reply(2, json!({})));
    guard.client.next();
    assert!(server.finish(guard).contains("the tool bad is left out"));
}

#[test]
fn after_a_header_mismatch_the_call_is_repeated_once_with_the_tool_s_headers() {
    let (guard, server) = Server::bridged(&[]);
    let call = |id| stateless(id, "tools/call", json!({"name": "t", "arguments": {"a": "b"}}));
    let refusal =
        json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32020, "message": "mismatch"}});
    guard.client.send(call(1));
    server.next().begin(400, &[JSON]).write(refusal.to_string());
    let pages = [
        json!({"tools": [], "nextCursor": "2"}),
        json!({"tools": [tool("t", json!({"a": mirrored("string", "A")}))]}),
    ];
    for (page, cursor) in pages.into_iter().zip([Value::Null, json!("2")]) {
        let asked = server.next();
        assert_eq!(
            (asked.header("mcp-method"), &asked.body["params"]["cursor"]),
            (Some("tools/list"), &cursor)
        );
        let id = asked.body["id"].clone();
        asked.json(reply(id, page));
    }
    let again = server.next();
    assert_eq!((again.header("mcp-param-a"), &again.body), (Some("b"), &call(1)));
    again.begin(400, &[JSON]).write(refusal.to_string());
    guard.client.gets(refusal);
    guard.client.send(call(2));
    assert_eq!(server.next().header("mcp-param-a"), Some("b"));
    guard.client.next();
    server.finish(guard);
}

#[test]
fn a_full_queue_refuses_requests_and_still_takes_a_cancellation() {
    let (guard, server) =
        Server::bridged(&["--max-http-requests", "1", "--max-queue-bytes", "500"]);
    (1..=3).for_each(|id| guard.client.send(stateless(id, "m", json!({"a": "x".repeat(600)}))));
    let slow = server.next();
    guard.client.gets_error(3, "guard_too_many_requests");
    guard.client.send(notification("notifications/cancelled", json!({"requestId": 1})));
    slow.sees_hang_up();
    server.next().json(reply(2, json!({})));
    guard.client.gets(reply(2, json!({})));
    server.finish(guard);
}

#[test]
fn a_request_does_not_overtake_the_notifications_before_it() {
    let (guard, server) = Server::bridged(&[]);
    let notices = ["a", "b", "c", "d"].map(|method| notification(method, Value::Null));
    notices.iter().chain([&ping(1)]).for_each(|message| guard.client.send(message));
    notices.iter().for_each(|notice| assert_eq!(&server.next().begin(202, &[]).body, notice));
    server.next().json(reply(1, json!({})));
    guard.client.gets(reply(1, json!({})));
    server.finish(guard);
}

#[test]
fn a_long_method_or_an_id_with_a_fraction_gets_one_answer() {
    let (guard, server) = Server::bridged(&[]);
    for asked in [ping(1.0), request(1, &"m".repeat(300), json!({}))] {
        guard.client.send(asked);
        server.next().json(reply(1, json!({})));
        guard.client.gets(reply(1, json!({})));
    }
    server.finish(guard);
}

#[test]
fn the_bridge_s_own_listing_has_a_deadline_and_no_progress() {
    let (guard, server) = Server::bridged(&["--connect-timeout", "3"]);
    let mut call = stateless(1, "tools/call", json!({"name": "t"}));
    call["params"]["_meta"]["progressToken"] = json!(7);
    guard
        .client
        .send(call.to_string().replace(r#""progressToken""#, r#""n":1e999,"progressToken""#));
    let refusal = json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32020, "message": "m"}});
    server.next().begin(400, &[JSON]).write(refusal.to_string());
    let listing = server.next().begin(200, &[EVENTS]);
    assert!(listing.text.contains("1e999") && !listing.text.contains("progressToken"));
    guard.client.gets(refusal);
    listing.sees_hang_up();
    server.finish(guard);
}

#[test]
fn a_request_whose_answer_could_not_be_matched_is_not_sent() {
    let (guard, server) = Server::bridged(&[]);
    for id in [Value::Null, json!("x".repeat(20_000)), json!({})] {
        guard.client.send(ping(id.clone()));
        guard.client.gets_error(Value::Null, "mcp_invalid_request");
        guard.client.send(json!([ping(1), ping(id)]));
        let answers = guard.client.next();
        assert_eq!((&answers[0]["id"], &answers[1]["error"]["code"]), (&json!(1), &json!(-32600)));
    }
    still_works(&guard, &server);
    server.finish(guard);
}

#[test]
fn a_batch_that_fails_gets_one_array() {
    let (guard, server) = Server::bridged(&[]);
    guard.client.send(json!([ping(1), notification("m", Value::Null), ping(2)]));
    server.next().begin(500, &[]);
    let answers = guard.client.next();
    assert_eq!(Vec::from_iter(answers.as_array().unwrap().iter().map(|it| &it["id"])), [1, 2]);
    server.finish(guard);
}
