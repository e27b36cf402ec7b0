//! Well-framed messages that are wrong or too much: each costs itself, and the server goes on.

use serde_json::{Value, json};
use support::{Client, frame, frame_bytes, notification, request};

const SMALL_MESSAGES: &[&str] = &["--max-message-bytes", "1KiB"];

/// Checks the id and code of the one reply to `body`, if it gets one, and that the server survives.
#[track_caller]
fn check(flags: &[&str], body: impl AsRef<[u8]>, expected: Option<(Value, i64)>) -> Option<Value> {
    let mut client = Client::start(flags);
    client.send_bytes(frame_bytes(body));
    let error = expected.map(|(id, code)| {
        let error = client.reply(id).unwrap_err();
        assert_eq!(error["code"], code, "{error}");
        error
    });
    assert_eq!(client.status()["openDocuments"], 0);
    client.finish();
    error
}

#[test]
fn bad_json_is_a_parse_error() {
    for body in ["", "{", "{]", "{} {}", "\u{0}"] {
        check(&[], body, Some((Value::Null, -32700)));
    }
    check(&[], r#"{"jsonrpc":"2.0","id":7,"method":"shutdown",}"#, Some((json!(7), -32700)));
}

#[test]
fn json_that_is_not_a_request_is_an_invalid_request() {
    for body in ["1", "null", "{}", "[]", r#"["2.0",7,"shutdown",null,null,null]"#] {
        check(&[], body, Some((Value::Null, -32600)));
    }
    check(&[], r#"{"jsonrpc":"2.0","id":{},"method":"shutdown"}"#, Some((Value::Null, -32600)));
    for members in [r#""jsonrpc":"2.0""#, r#""jsonrpc":"2.0","method":1"#, r#""method":"shutdown""#]
    {
        check(&[], format!(r#"{{"id":7,{members}}}"#), Some((json!(7), -32600)));
    }
}

#[test]
fn an_unknown_request_is_refused_under_its_own_id() {
    for id in [json!(0), json!(-3), json!(u64::MAX), json!(""), json!("é\"🌊")] {
        check(&[], request(id.clone(), "no/such", json!({})).to_string(), Some((id, -32601)));
    }
    check(&[], request(7, "$/noSuch", json!({})).to_string(), Some((json!(7), -32601)));
}

#[test]
fn unknown_notifications_and_stray_responses_get_no_reply() {
    check(&[], notification("no/such", json!({})).to_string(), None);
    check(&[], notification("$/setTrace", json!({"value": "verbose"})).to_string(), None);
    check(&[], r#"{"jsonrpc":"2.0","id":99,"result":null}"#, None);
    check(&[], r#"{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":""}}"#, None);
}

#[test]
fn wrong_params_are_refused() {
    let document = json!({"uri": "untitled:1"});
    for params in [
        Value::Null,
        json!({"textDocument": document}),
        json!({"textDocument": document, "position": {"line": -1, "character": 0}}),
        json!([document, {"line": 0, "character": 0}]),
    ] {
        check(&[], request(7, "textDocument/hover", params).to_string(), Some((json!(7), -32602)));
    }
    check(&[], notification("textDocument/didOpen", json!({"textDocument": 1})).to_string(), None);
}

#[test]
fn too_deep_or_too_wide_a_message_is_refused() {
    let deep = "[".repeat(1_000_000) + &"]".repeat(1_000_000);
    let wide = format!("[{}0]", "0,".repeat(500_000));
    for (params, code) in [(deep, "lsp_message_too_deep"), (wide, "lsp_too_many_values")] {
        let body = format!(r#"{{"jsonrpc":"2.0","method":"shutdown","params":{params},"id":7}}"#);
        assert_eq!(check(&[], body, Some((json!(7), -32600))).unwrap()["data"]["code"], code);
    }
}

#[test]
fn an_oversized_request_is_answered_wherever_its_id_stands() {
    let params = json!({"id": 1, "padding": "\"id\":2,\\".repeat(100_000)});
    for body in [
        format!(r#"{{"id":7,"jsonrpc":"2.0","method":"shutdown","params":{params}}}"#),
        format!(r#"{{"params":{params},"method":"shutdown","jsonrpc":"2.0","id":7}}"#),
    ] {
        let error = check(SMALL_MESSAGES, &body, Some((json!(7), -32600))).unwrap();
        let data = json!({"code": "lsp_message_too_large", "size": body.len(), "limit": 1024});
        assert_eq!(error["data"], data);
    }
}

#[test]
fn an_oversized_message_gets_a_null_id_only_if_it_may_be_a_request() {
    let padding = "x".repeat(2000);
    check(SMALL_MESSAGES, notification("no/such", json!([padding])).to_string(), None);
    check(SMALL_MESSAGES, json!({"jsonrpc": "2.0", "id": 9, "result": padding}).to_string(), None);
    check(SMALL_MESSAGES, padding, Some((Value::Null, -32600)));
}

#[test]
fn status_counts_refusals_by_code() {
    let mut client = Client::start(SMALL_MESSAGES);
    for _ in 0..2 {
        client.send_bytes(frame(&notification("no/such", json!(["x".repeat(2000)]))));
    }
    client.try_request("textDocument/hover", json!({})).unwrap_err();
    let refusals = json!({"lsp_message_too_large": 2, "lsp_invalid_params": 1});
    assert_eq!(client.status()["refusals"], refusals);
    client.finish();
}

#[test]
fn a_notification_with_an_overlong_method_gets_no_reply() {
    check(&[], format!(r#"{{"jsonrpc":"2.0","method":"{}"}}"#, "m".repeat(300)), None);
}
