//! What passes, what is refused, and who is told.

use std::io::Write;

use serde_json::json;
use support::{notification, request};

use crate::rig::Protocol::{self, Lsp, Mcp};
use crate::rig::{Guard, guard_command, ping, reply, sized};

const SMALL: &[&str] = &["--max-message-bytes", "1KiB"];

#[test]
fn sound_traffic_passes_byte_for_byte() {
    let body = r#" { "method" : "é\ud800", "params":[1.0e+2, 123456789012345678901234567890], "jsonrpc":"2.0" } "#;
    let large = sized(3 << 20, "params", r#""method":"m""#);
    let headers = format!("content-type: a/b\ncontent-length:  {}\n\n{body}", body.len());
    let streams = [
        (Lsp, [headers.as_bytes(), &Lsp.frame(b"\xFF not JSON"), &Lsp.frame(&large)].concat()),
        (Mcp, format!("{body}\r\n{large}\n[{body},{body}]\n{body}\n").into_bytes()),
    ];
    for (protocol, stream) in streams {
        let mut guard = guard_command(protocol, &["--grace", "60", "cat"]).spawn().unwrap();
        let (mut input, sent) = (guard.stdin.take().unwrap(), stream.clone());
        std::thread::spawn(move || sent.chunks(4099).try_for_each(|chunk| input.write_all(chunk)));
        let output = guard.wait_with_output().unwrap();
        assert!(output.stdout == stream && output.status.success() && output.stderr.is_empty());
    }
}

#[test]
fn an_oversized_message_costs_only_whoever_waits_for_it() {
    for protocol in Protocol::BOTH {
        let (guard, server) = Guard::puppet(protocol, SMALL);
        let code = format!("{}_message_too_large", protocol.name());
        for (asker, answerer) in [(&guard.client, &server), (&server, &guard.client)] {
            asker.send(sized(1025, "params", r#""method":"m""#));
            asker.send(sized(1025, "params", r#""method":"m","id":"a""#));
            assert_eq!(asker.gets_error("a", &code)["data"]["size"], 1025);

            let (fits, answer) = (sized(1024, "params", r#""method":"m","id":1"#), |size| {
                sized(size, "result", r#""id":1"#)
            });
            asker.send(&fits);
            answerer.gets(&fits);
            answerer.send(answer(1025));
            assert_eq!(asker.gets_error(1, &code)["data"]["limit"], 1024);

            asker.send(ping(1));
            answerer.gets(ping(1));
            answerer.send(answer(1024));
            asker.gets(answer(1024));
        }
        assert!(!guard.finish().contains("xxx"));
    }
}

#[test]
fn the_mcp_limit_is_32_mib_and_its_strings_half_of_that() {
    let (guard, server) = Guard::puppet(Mcp, &[]);
    guard.client.send(request(
        1,
        "tools/call",
        json!({"name": "t", "arguments": {"a": "x".repeat((16 << 20) + 1)}}),
    ));
    assert_eq!(guard.client.gets_error(1, "mcp_string_too_long")["data"]["limit"], 16 << 20);
    for id in [2, 3] {
        guard.client.send(ping(id));
        server.gets(ping(id));
    }
    server.send(sized((32 << 20) + 1, "result", r#""id":2"#));
    guard.client.gets_error(2, "mcp_message_too_large");
    server.send(sized(32 << 20, "result", r#""id":3"#));
    assert_eq!(guard.client.next_body().unwrap().len(), 32 << 20);
    guard.finish();
}

#[cfg(target_os = "linux")]
#[test]
fn skipping_takes_fixed_memory_and_gives_it_back() {
    for protocol in Protocol::BOTH {
        let (guard, server) = Guard::puppet(protocol, &["--max-message-bytes", "16MiB"]);
        guard.client.send(ping(1));
        server.gets(ping(1));
        let idle = guard.memory("VmRSS");
        server.send(sized(15 << 20, "params", r#""method":"m""#));
        guard.client.next_body();
        server.send(sized(64 << 20, "result", r#""id":1"#));
        guard.client.gets_error(1, &format!("{}_message_too_large", protocol.name()));
        assert!(guard.memory("VmHWM") < idle + (20 << 20));
        crate::rig::eventually("the memory", || {
            (guard.memory("VmRSS") < idle + (4 << 20)).then_some(())
        });
        guard.finish();
    }
}

#[test]
fn a_message_too_large_even_to_skip_is_terminal() {
    for protocol in Protocol::BOTH {
        let (guard, server) =
            Guard::puppet(protocol, &[SMALL, &["--max-discard-bytes", "2KiB"]].concat());
        guard.client.send(ping(1));
        server.gets(ping(1));
        server.write(&protocol.frame("x".repeat(5000))[..4000]);
        guard.client.gets_error(1, &format!("{}_message_too_large", protocol.name()));
        assert_eq!(guard.wait().0, Some(3));
    }
}

#[test]
fn stray_output_goes_to_standard_error_clipped_and_rate_limited() {
    let (guard, server) = Guard::puppet(Mcp, &[]);
    guard.client.send(ping(1));
    server.gets(ping(1));
    let answer = reply(1, json!({}));
    server.write(format!(
        "\n \r\nbanner \x1b[2J\n{}\nsending {answer}\n42\n[]\n",
        "y".repeat(1 << 20)
    ));
    server.send(json!({"level": 30, "method": "GET", "id": 1, "error": "logged"}));
    server.write(b"caf\xE9\n");
    server.write("flood\n".repeat(20_000));
    server.send(&answer);
    guard.client.gets(&answer);
    let log = guard.finish();
    assert!(log.starts_with("plimsoll: stray output: banner \\u{1b}[2J\n"), "{log}");
    assert!(
        log.contains("yyy…\n") && log.contains("logged") && log.contains("lines were left out")
    );
    assert!(log.contains("stray output: caf\u{FFFD}\n"));
    assert!(log.len() < 50_000, "{}", log.len());
}

#[test]
fn standard_error_that_nobody_reads_holds_nothing_up() {
    let (_unread, full) = std::io::pipe().unwrap();
    let script = format!(
        "yes >&2 & read a; sleep 0.2; echo stray; echo '{}'; read a; exit 4",
        reply(1, json!({}))
    );
    let guard = Guard::spawn(Mcp, guard_command(Mcp, &["sh", "-c", &script]).stderr(full));
    guard.client.send(ping(1));
    guard.client.gets(reply(1, json!({})));
    guard.client.send(ping(2));
    guard.client.gets_error(2, "guard_child_exited");
    assert_eq!(guard.wait().0, Some(4));
}

#[test]
fn only_messages_that_pass_the_gate_reach_an_mcp_server() {
    let (guard, server) =
        Guard::puppet(Mcp, &["--max-argument-depth", "2", "--max-argument-keys", "3"]);
    let call = |id: u64, arguments| {
        request(id, "tools/call", json!({"name": "t", "arguments": arguments}))
    };
    let refused = [
        (json!({"a": [[1]]}), "mcp_arguments_too_deep"),
        (json!({"a": 1, "b": 2, "c": 3, "d": 4}), "mcp_too_many_keys"),
        (json!([]), "mcp_arguments_not_object"),
    ];
    for (arguments, code) in refused {
        guard.client.send(call(1, arguments.clone()));
        assert_eq!(guard.client.gets_error(1, code)["code"], -32602);
        guard.client.send(json!([ping(2), call(3, arguments)]));
        let answers = guard.client.next();
        let named = |at: usize| json!([answers[at]["id"], answers[at]["error"]["data"]["code"]]);
        assert_eq!([named(0), named(1)], [json!([2, code]), json!([3, code])]);
    }
    guard.client.write("\n\r\nnot JSON\n");
    let answer = guard.client.next();
    assert_eq!((answer.get("id"), &answer["error"]["code"]), (None, &json!(-32700)));
    let batch = json!([ping(4), call(5, json!({"a": [1]}))]);
    guard.client.send(&batch);
    server.gets(batch);
    server.send(json!([reply(5, json!({}))]));
    guard.client.next();
    guard.signal("TERM");
    guard.client.gets_error(4, "guard_signal");
    guard.wait();
}

#[test]
fn a_language_server_s_messages_are_bounded_by_bytes_alone() {
    let (guard, server) =
        Guard::puppet(Lsp, &["--max-message-values", "9", "--max-message-depth", "2"]);
    let (asked, tokens) =
        (request(1, "m", json!([[[[1]]]])), reply(1, json!({"data": vec![7; 600_000]})));
    guard.client.send(&asked);
    server.gets(asked);
    server.send(&tokens);
    guard.client.gets(tokens);
    guard.finish();
}

#[test]
fn the_table_of_pending_ids_is_bounded_and_cancelling_makes_room() {
    let (guard, server) =
        Guard::puppet(Mcp, &["--max-pending-requests", "2", "--max-queue-bytes", "8"]);
    let cancel = notification("notifications/cancelled", json!({"requestId": 1}));
    let sent = [ping(1), ping("123456789"), ping("1"), ping(3), cancel.clone(), ping(4)];
    sent.iter().for_each(|message| guard.client.send(message));
    assert_eq!(guard.client.gets_error("123456789", "guard_too_many_requests")["data"]["limit"], 8);
    assert_eq!(guard.client.gets_error(3, "guard_too_many_requests")["data"]["limit"], 2);
    [ping(1), ping("1"), cancel, ping(4)].iter().for_each(|message| server.gets(message));
    guard.signal("TERM");
    guard.client.gets_error("1", "guard_signal");
    guard.client.gets_error(4, "guard_signal");
    guard.wait();
}

#[test]
fn a_side_that_does_not_read_does_not_block_the_other_direction() {
    for protocol in Protocol::BOTH {
        let (guard, server) = Guard::puppet(protocol, &["--max-message-bytes", "1MiB"]);
        let bulk = sized(1 << 20, "params", r#""method":"m""#);
        for (deaf, talker) in [(&guard.client, &server), (&server, &guard.client)] {
            (0..8).for_each(|_| talker.send(&bulk));
            // The answer to this must wait for the deaf side, and what follows it must not.
            deaf.send(sized(2 << 20, "params", r#""method":"m","id":1"#));
            deaf.send(&bulk);
            talker.gets(&bulk);
            assert_eq!((0..9).filter(|_| deaf.next()["error"].is_object()).count(), 1);
        }
        guard.finish();
    }
}
