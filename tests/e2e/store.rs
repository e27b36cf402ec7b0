//! Budgets as the user meets them: the accounts, the message, and the stale snapshot.

use serde_json::{Value, json};
use support::{Buffer, Client, formatting_options, frame, frame_bytes, pulling};

const LIMITS: &[&str] = &["--max-document-bytes", "32", "--max-message-bytes", "1KiB"];
/// Unformatted, unsorted, and with one warning.
const TEXT: &str = r#"{"b":1,"a":2,}"#;

#[track_caller]
fn check_held(client: &mut Client, documents: usize, bytes: usize) {
    let status = client.status();
    assert_eq!([&status["openDocuments"], &status["retainedBytes"]], [documents, bytes]);
}

#[track_caller]
fn check_told(client: &mut Client, words: &[&str]) {
    let message = client.expect("window/showMessage")["message"].to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

/// Which of formatting, range formatting, sorting and the sort action yield any edit.
fn edits_offered(client: &mut Client, buffer: &Buffer) -> [bool; 4] {
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 0}});
    let (options, context) = (formatting_options(), json!({"diagnostics": []}));
    let params = json!({"uri": buffer.uri, "range": range, "options": options, "context": context});
    let methods = ["textDocument/formatting", "textDocument/rangeFormatting", "json/sort"];
    [methods[0], methods[1], methods[2], "textDocument/codeAction"].map(|method| {
        let answer = client.try_request(method, buffer.params(params.clone()));
        answer.is_ok_and(|answer| answer.get(0).is_some())
    })
}

/// Checks all that holds of a snapshot after `lose` has made it stale, and that full text heals it.
#[track_caller]
fn check_stale(lose: impl Fn(&Client, &mut Buffer), words: &[&str]) {
    let mut client = Client::start(LIMITS);
    let mut buffer = client.open("orders.jsonc", TEXT);
    assert_eq!(client.diagnostics(&buffer).len(), 1);
    assert_eq!(edits_offered(&mut client, &buffer), [true; 4]);

    lose(&client, &mut buffer);
    check_told(&mut client, &[&["orders.jsonc"], words].concat());
    client.edit(&mut buffer, 0..1, "");
    client.rewrite(&mut buffer, &" ".repeat(33));
    check_held(&mut client, 1, TEXT.len());
    assert_eq!(client.diagnostics(&buffer).len(), 0);
    assert_eq!(client.ask("documentSymbol", &buffer, json!({}))[0]["name"], "b");
    assert_eq!(edits_offered(&mut client, &buffer), [false; 4]);

    client.rewrite(&mut buffer, r#"{"d":1,"c":2,}"#);
    assert_eq!(client.diagnostics(&buffer).len(), 1);
    assert_eq!(edits_offered(&mut client, &buffer), [true; 4]);
    client.finish();
}

#[test]
fn an_over_limit_change_leaves_a_stale_snapshot() {
    let words = ["33 bytes", "32 bytes", "--max-document-bytes"];
    check_stale(|client, buffer| client.edit(buffer, 0..0, &" ".repeat(19)), &words);
    check_stale(|client, buffer| client.rewrite(buffer, &" ".repeat(33)), &words);
}

#[test]
fn a_list_of_changes_applies_whole_or_not_at_all() {
    let lose = |client: &Client, buffer: &mut Buffer| {
        let changes = [buffer.replace(2..3, "z"), buffer.replace(0..0, &" ".repeat(30))];
        client.send_bytes(frame(&buffer.did_change(json!(changes))));
    };
    check_stale(lose, &["--max-document-bytes"]);
}

#[test]
fn a_skipped_change_leaves_a_stale_snapshot() {
    check_stale(|client, buffer| client.edit(buffer, 0..0, &" ".repeat(2000)), &["--max-"]);
}

#[test]
fn a_change_that_cannot_be_read_leaves_a_stale_snapshot() {
    let wrong = json!([{"range": 1, "text": ""}]);
    check_stale(|client, buffer| client.send_bytes(frame(&buffer.did_change(wrong.clone()))), &[]);
    let broken = |client: &Client, buffer: &mut Buffer| {
        let body = buffer.did_change(json!([{"text": "?"}])).to_string();
        client.send_bytes(frame_bytes(body.replace('?', r"\?")));
    };
    check_stale(broken, &[]);
}

#[test]
fn a_change_from_the_past_leaves_a_stale_snapshot() {
    let lose = |client: &Client, buffer: &mut Buffer| {
        buffer.version = -1;
        client.edit(buffer, 0..0, " ");
        buffer.version = 1;
    };
    check_stale(lose, &[]);
}

#[test]
fn an_over_limit_open_is_explained_once_and_healed_by_text_that_fits() {
    let mut client = Client::start(&["--max-document-bytes", "1KiB"]);
    let mut buffer = client.open("my%20orders.json", " ".repeat(2048));
    check_told(&mut client, &["my orders.json", "2 KiB", "1 KiB", "--max-document-bytes"]);
    client.edit(&mut buffer, 0..1, "");
    check_held(&mut client, 0, 0);
    assert_eq!(client.diagnostics(&buffer).len(), 0);
    assert_eq!(edits_offered(&mut client, &buffer), [false; 4]);
    client.rewrite(&mut buffer, "[1 2]");
    assert_eq!(client.diagnostics(&buffer).len(), 1);
    client.finish();
}

#[test]
fn a_skipped_open_is_named_even_when_its_uri_comes_last() {
    let mut client = Client::start(LIMITS);
    let item = format!(r#"{{"text":"{:2000}","uri":"file:///orders.json"}}"#, "");
    client.send_bytes(frame_bytes(format!(
        r#"{{"params":{{"textDocument":{item}}},"method":"textDocument/didOpen","jsonrpc":"2.0"}}"#
    )));
    check_told(&mut client, &["orders.json", "--max-"]);
    check_held(&mut client, 0, 0);
    client.finish();
}

#[test]
fn pushed_diagnostics_are_cleared_when_stale_and_back_after_a_reopen() {
    let mut client = Client::start_as(LIMITS, json!({"capabilities": {}}));
    let pushed = |client: &mut Client| {
        client.expect("textDocument/publishDiagnostics")["diagnostics"].as_array().unwrap().len()
    };
    let mut buffer = client.open("a.jsonc", TEXT);
    assert_eq!(pushed(&mut client), 1);
    client.edit(&mut buffer, 0..0, &" ".repeat(30));
    check_told(&mut client, &["a.jsonc"]);
    assert_eq!(pushed(&mut client), 0);
    client.open("a.jsonc", TEXT);
    assert_eq!(pushed(&mut client), 1);
    client.finish();
}

#[test]
fn a_stale_document_is_healed_by_its_next_save() {
    let mut params = pulling();
    params["capabilities"]["textDocument"]["synchronization"] =
        json!({"dynamicRegistration": true, "didSave": true});
    let mut client = Client::start_as(LIMITS, params);
    let mut buffer = client.open("a.json", "[]");
    client.edit(&mut buffer, 0..0, &" ".repeat(40));
    check_told(&mut client, &["a.json"]);
    let asked = &client.answer("client/registerCapability", Value::Null)["registrations"][0];
    assert_eq!(asked["method"], "textDocument/didSave");
    assert_eq!(asked["registerOptions"]["includeText"], true);

    client.notify("textDocument/didSave", buffer.params(json!({"text": "[1 2]"})));
    assert_eq!(client.diagnostics(&buffer).len(), 1);
    let withdrawn = client.answer("client/unregisterCapability", Value::Null);
    assert_eq!(withdrawn["unregisterations"][0]["id"], asked["id"]);
    client.finish();
}

#[test]
fn sizes_are_bytes_and_not_characters() {
    let mut client = Client::start(LIMITS);
    let mut buffer = client.open("a.json", "🌊".repeat(8));
    check_held(&mut client, 1, 32);
    client.edit(&mut buffer, 0..4, "é");
    check_held(&mut client, 1, 30);
    client.edit(&mut buffer, 0..0, "東");
    check_told(&mut client, &["33 bytes"]);
    client.finish();
}

#[test]
fn closing_a_document_makes_room_for_another() {
    let mut client = Client::start(&["--max-open-document-bytes", "10"]);
    let first = client.open("a.json", "123456");
    let second = client.open("b.json", "12345");
    check_told(&mut client, &["b.json", "--max-open-document-bytes"]);
    client.close(&first);
    client.close(&second);
    check_held(&mut client, 0, 0);
    client.open("b.json", "12345");
    check_held(&mut client, 1, 5);
    client.finish();
}

#[test]
fn repeated_and_misplaced_notifications_keep_the_accounts_exact() {
    let mut client = Client::start(&[]);
    client.open("a.json", "12345");
    let mut buffer = client.open("a.json", "123");
    check_held(&mut client, 1, 3);
    client.close(&buffer);
    client.close(&buffer);
    client.edit(&mut buffer, 0..0, "1");
    client.rewrite(&mut buffer, "1");
    check_held(&mut client, 0, 0);
    client.finish();
}

#[test]
fn a_file_too_large_even_for_a_message_is_told_its_own_size_and_the_limit_that_was_set() {
    let mut client = Client::start(&["--max-document-bytes", "1MiB"]);
    let text = "\"é\"\n\t 1".repeat(1 << 19);
    let words = ["is 4 MiB, over the 1 MiB limit for one document", "with --max-document-bytes."];
    client.open("opened.json", &text);
    check_told(&mut client, &[&["opened.json is"], &words[..]].concat());
    let mut buffer = client.open("pasted.json", "[]");
    client.edit(&mut buffer, 1..1, &text);
    check_told(&mut client, &[&["pasted.json has new text"], &words[..]].concat());

    // Here the text would fit, and only its escapes do not.
    client.open("escapes.json", "\u{1}".repeat(1 << 20));
    check_told(&mut client, &["limit for one message"]);
    client.finish();
}
