//! Headers: the forms that are accepted, and the faults that end the server.

use serde_json::{Value, json};
use support::{Client, frame, notification, request};

/// A request with the id `"next"`, under `headers`, in which `SIZE` stands for its length.
pub fn status_under(headers: &str) -> String {
    let body = request("next", "plimsoll/status", Value::Null).to_string();
    headers.replace("SIZE", &body.len().to_string()) + &body
}

#[track_caller]
fn check_accepted(headers: &str) {
    let mut client = Client::start(&[]);
    client.send_bytes(status_under(headers));
    assert_eq!(client.reply("next").unwrap()["openDocuments"], 0);
    client.finish();
}

/// Checks that the request before `bytes` is answered, and then that the server ends by itself: with
/// no other reply, one line of log that holds `code`, and a failure.
#[track_caller]
pub fn check_fatal(flags: &[&str], bytes: &str, code: &str) -> String {
    let client = Client::start(flags);
    let before = frame(&request("before", "plimsoll/status", Value::Null));
    client.send_bytes([before, bytes.into()].concat());
    let exit = if code == "lsp_truncated_message" { client.hang_up() } else { client.wait() };
    let ids: Vec<_> = exit.messages.iter().map(|message| &message["id"]).collect();
    assert_eq!(ids, ["before"], "{bytes:?}");
    assert!(exit.log.lines().count() == 1 && exit.log.contains(code), "{bytes:?}: {}", exit.log);
    assert!(exit.code.is_some_and(|code| code != 0), "{exit:?}");
    exit.log
}

#[track_caller]
fn check_refused(headers: &str, code: &str) {
    let good = status_under("Content-Length: SIZE\r\n\r\n");
    check_fatal(&[], &(status_under(headers) + &good), code);
}

#[test]
fn lines_end_in_crlf_or_lf() {
    check_accepted("Content-Length: SIZE\r\n\r\n");
    check_accepted("Content-Length: SIZE\n\n");
    check_accepted("Content-Length: SIZE\r\n\n");
}

#[test]
fn names_are_case_insensitive() {
    check_accepted("content-length:SIZE\r\n\r\n");
    check_accepted("CONTENT-LENGTH: SIZE\r\n\r\n");
}

#[test]
fn other_headers_are_ignored() {
    let content_type = "Content-Type: application/vscode-jsonrpc; charset=utf-8";
    check_accepted(&format!("{content_type}\r\nContent-Length: SIZE\r\n\r\n"));
    check_accepted("Content-Length: SIZE\r\nX-Content-Length: 1\r\n\r\n");
}

#[test]
fn a_repeated_length_must_agree() {
    check_accepted("Content-Length: SIZE\r\ncontent-length: SIZE\r\n\r\n");
    let differing = "Content-Length: SIZE\r\nContent-Length: 1\r\n\r\n";
    check_refused(differing, "lsp_conflicting_content_length");
}

#[test]
fn a_length_is_ascii_decimal_within_64_bits() {
    for length in ["", "-1", "+SIZE", "0x10", "SIZE.0", "1e2", "４２", "18446744073709551616"] {
        check_refused(&format!("Content-Length: {length}\r\n\r\n"), "lsp_invalid_content_length");
    }
}

#[test]
fn a_length_is_required() {
    check_refused("Content-Type: text/plain\r\n\r\n", "lsp_missing_content_length");
    check_refused("\r\n", "lsp_missing_content_length");
}

#[test]
fn a_length_too_large_to_skip_is_fatal_at_once() {
    for length in [(4 << 30) + 1, u64::MAX] {
        check_refused(&format!("Content-Length: {length}\r\n\r\n"), "lsp_message_too_large");
    }
}

#[test]
fn what_is_not_a_header_is_fatal() {
    check_refused("", "lsp_malformed_header");
    check_refused("Content-Length SIZE\r\n\r\n", "lsp_malformed_header");
}

#[test]
fn headers_that_never_end_are_fatal_without_waiting_for_more() {
    let line = |bytes| format!("X: {}\r\n", "x".repeat(bytes));
    check_fatal(&[], line(9000).trim_end(), "lsp_header_too_large");
    check_fatal(&[], &line(8000).repeat(9), "lsp_header_too_large");
    check_fatal(&[], &line(1).repeat(65), "lsp_too_many_headers");
}

#[test]
fn input_that_ends_within_a_frame_is_fatal() {
    check_fatal(&[], "Content-Len", "lsp_truncated_message");
    check_fatal(&[], "Content-Length: 100\r\n\r\n{}", "lsp_truncated_message");
    check_fatal(&[], "Content-Length: 4000000000\r\n\r\n{}", "lsp_truncated_message");
}

#[test]
fn frames_may_arrive_a_byte_at_a_time_or_all_at_once() {
    let item = json!({"uri": "untitled:1", "languageId": "json", "version": 1, "text": "\"é🌊\""});
    let open = frame(&notification("textDocument/didOpen", json!({"textDocument": item})));
    let stream = [open, frame(&request("next", "plimsoll/status", Value::Null))].concat();
    for size in [1, stream.len()] {
        let mut client = Client::start(&[]);
        for chunk in stream.chunks(size) {
            client.send_bytes(chunk);
            // This gives the server the chance to read each write by itself.
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        assert_eq!(client.reply("next").unwrap()["retainedBytes"], 8);
        client.finish();
    }
}
