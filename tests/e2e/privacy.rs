//! Neither the log, at its most talkative, nor an error reply ever holds a message's content.

use serde_json::json;
use support::{Client, formatting_options, frame_bytes, request};

const SECRET: &str = "hunter2";

/// Plays `act` and ends the input. The log must hold `logged`, and must not hold the secret.
#[track_caller]
fn check(logged: &str, act: impl Fn(&mut Client)) {
    let flags = ["--log-level=trace", "--max-document-bytes=1KiB", "--max-message-bytes=4KiB"];
    let mut client = Client::start(&flags);
    act(&mut client);
    let exit = client.hang_up();
    assert!(exit.log.contains(logged) && !exit.log.contains(SECRET), "{}", exit.log);
    for message in exit.messages.iter().filter(|message| message.get("result").is_none()) {
        assert!(!message.to_string().contains(SECRET), "{message}");
    }
}

#[test]
fn ordinary_work() {
    check("textDocument/hover", |client| {
        client.configure(json!({"json": {"validate": SECRET}, "http": {"proxy": SECRET}}));
        let mut buffer = client.open("a.json", format!(r#"{{"{SECRET}":1,"{SECRET}":{SECRET}}}"#));
        client.edit(&mut buffer, 0..0, &format!("/* {SECRET} */"));
        let position = buffer.position(18);
        let params = json!({"position": position, "options": formatting_options()});
        for feature in ["diagnostic", "hover", "documentSymbol", "foldingRange", "formatting"] {
            client.ask(feature, &buffer, params.clone());
        }
        client.notify("textDocument/didSave", buffer.params(json!({"text": SECRET})));
    });
}

#[test]
fn refused_documents() {
    check("lsp_document_too_large", |client| drop(client.open("a.json", SECRET.repeat(200))));
    check("lsp_message_too_large", |client| drop(client.open("a.json", SECRET.repeat(900))));
}

#[test]
fn refused_messages() {
    let wrong = json!({"textDocument": {"uri": "a:b"}, "position": SECRET});
    let response = json!({"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": SECRET}});
    for (logged, body) in [
        ("lsp_invalid_json", format!("{{\"{SECRET}\": {SECRET}")),
        ("lsp_invalid_request", json!({"jsonrpc": SECRET, "id": 7, "method": "m"}).to_string()),
        ("-32602", request(7, "textDocument/hover", wrong).to_string()),
        ("lsp_message_too_deep", format!("[\"{SECRET}\",").repeat(200)),
        ("no/such", request(7, "no/such", json!([SECRET])).to_string()),
        ("initialize", response.to_string()),
    ] {
        check(logged, |client| client.send_bytes(frame_bytes(&body)));
    }
}

#[test]
fn broken_frames() {
    for (logged, bytes) in [
        ("lsp_malformed_header", format!("{SECRET}\r\n")),
        ("lsp_invalid_content_length", format!("Content-Length: {SECRET}\r\n")),
        ("lsp_missing_content_length", format!("{SECRET}: {SECRET}\r\n\r\n")),
        ("lsp_header_too_large", SECRET.repeat(2000)),
        ("lsp_truncated_message", format!("Content-Length: 99\r\n\r\n{SECRET}")),
    ] {
        check(logged, |client| client.send_bytes(bytes.clone()));
    }
}
