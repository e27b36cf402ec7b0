//! Keeping in step with the editor: encodings, line endings, odd names and undecodable text.

use serde_json::{Value, json};
use support::{Client, Encoding, formatting_options, frame, pulling};

fn start(encodings: &[&str]) -> Client {
    let mut params = pulling();
    params["capabilities"]["general"] = json!({"positionEncodings": encodings});
    Client::start_as(&[], params)
}

#[test]
fn columns_are_counted_as_negotiated() {
    let offers: [(&[&str], u64); 5] =
        [(&["utf-8", "utf-16"], 10), (&["utf-16"], 7), (&["utf-32"], 6), (&["utf-7"], 7), (&[], 7)];
    for (offered, column) in offers {
        let mut client = start(offered);
        let buffer = client.open("a.json", r#"["é🌊" 1]"#);
        assert_eq!(client.diagnostics(&buffer)[0]["range"]["start"]["character"], column);
        client.finish();
    }
}

#[test]
fn edited_text_gets_the_answers_of_the_same_text_opened_afresh() {
    let pieces =
        ["\n", "\r\n", "\r", "\"é🌊\"", "\"", "\"k\":", "[", "]", "{", "}", ",", "1", "/*"];
    let mut rng = fastrand::Rng::with_seed(3);
    for encoding in Encoding::ALL {
        let mut client = start(&[encoding.name()]);
        assert_eq!(client.encoding, encoding);
        let mut buffer = client.open("a.json", "");
        for _ in 0..150 {
            let changes = Vec::from_iter((0..rng.usize(1..4)).map(|_| {
                let text = &buffer.text;
                let is_place = |&at: &usize| {
                    text.is_char_boundary(at) && !text[..at].ends_with('\r') || at == text.len()
                };
                let places: Vec<_> = (0..=text.len()).filter(is_place).collect();
                let from = rng.usize(..places.len());
                let to = (from + rng.usize(..3)).min(places.len() - 1);
                buffer.replace(places[from]..places[to], rng.choice(pieces).unwrap())
            }));
            client.send_bytes(frame(&buffer.did_change(json!(changes))));
            let fresh = client.open("b.json", &buffer.text);
            let [edited, fresh] = [&buffer, &fresh].map(|it| {
                let faults = client.diagnostics(it);
                Vec::from_iter(faults.iter().map(|d| (it.span(&d["range"]), d["message"].clone())))
            });
            assert_eq!(edited, fresh, "{:?}", buffer.text);
            assert_eq!(client.status()["retainedBytes"], 2 * buffer.text.len());
        }
        client.finish();
    }
}

#[test]
fn lf_crlf_and_cr_each_end_a_line() {
    let mut client = Client::start(&[]);
    let buffer = client.open("a.json", "[1,\n2,\r\n3,\r4 5]");
    assert_eq!(
        client.diagnostics(&buffer)[0]["range"]["start"],
        json!({"line": 3, "character": 2})
    );
    client.finish();
}

#[test]
fn a_position_past_the_end_means_the_end() {
    let mut client = Client::start(&[]);
    let mut buffer = client.open("a.json", "[1\r\n2");
    let insert = |line: u32, text| {
        let at = json!({"line": line, "character": i32::MAX});
        json!({"range": {"start": at, "end": at}, "text": text})
    };
    client.send_bytes(frame(&buffer.did_change(json!([insert(0, ","), insert(99, "]")]))));
    buffer.text = "[1,\r\n2]".into();
    assert_eq!(client.formatted(&buffer, formatting_options()), "[\r\n  1,\r\n  2\r\n]");
    client.finish();
}

#[test]
fn undecodable_text_shifts_no_column_and_is_never_overwritten() {
    let cases: [(&[u8], Encoding); 3] =
        [(br"\ud800", Encoding::Utf16), (b"\xE9", Encoding::Utf8), (b"\xFF", Encoding::Utf32)];
    for (raw, encoding) in cases {
        let mut client = start(&[encoding.name()]);
        let written = [br#"{\"b\":\""#, raw, br#"\" \"a\":2}"#].concat();
        let mut buffer = client.open_written("a.json", &written);
        buffer.text = r#"{"b":"?" "a":2}"#.into();
        assert_eq!(buffer.span(&client.diagnostics(&buffer)[0]["range"]), 9..12);
        client.edit(&mut buffer, 8..9, ",");
        // An edit that covered the character would put U+FFFD in the place of the `?`.
        let formatted = client.formatted(&buffer, formatting_options());
        assert_eq!(formatted, "{\n  \"b\": \"?\",\n  \"a\": 2\n}");
        let params = json!({"uri": buffer.uri, "options": formatting_options()});
        let sorted = client.try_request("json/sort", params).unwrap_or(Value::Null);
        assert!(buffer.with_edits(&sorted).contains(r#""?""#));
        client.finish();
    }
}

#[test]
fn an_odd_uri_is_served_under_the_editor_s_own_spelling() {
    let mut client = Client::start_as(&[], json!({"capabilities": {}}));
    for uri in ["file:///a b/[id]/é.json", "file:///c%3A/%zz%.json", "untitled:Untitled-1", ":"] {
        client.open_as(uri, "json", "[1 2]");
        let pushed = client.expect("textDocument/publishDiagnostics");
        assert_eq!([&pushed["uri"], &pushed["diagnostics"][0]["code"]], [&json!(uri), &json!(514)]);
    }
    client.finish();
}

#[test]
fn two_spellings_of_a_uri_name_one_document() {
    let mut client = Client::start(&[]);
    let mut buffer = client.open("file:///c%3A/caf%C3%A9.json", "[1 2]");
    buffer.uri = "file:///c:/café.json".into();
    assert_eq!(client.diagnostics(&buffer).len(), 1);
    client.finish();
}

#[test]
fn diagnostics_are_pushed_to_a_client_that_cannot_pull() {
    let mut client = Client::start_as(&[], json!({"capabilities": {}}));
    let mut buffer = client.open("a.json", "[1]");
    for _ in 0..50 {
        client.edit(&mut buffer, 1..1, "1 ");
    }
    // Versions may be passed over, but each report is right for its own, and the last one comes.
    let mut version = 0;
    while version < 51 {
        let pushed = client.expect("textDocument/publishDiagnostics");
        assert!(pushed["version"].as_u64() > Some(version));
        version = pushed["version"].as_u64().unwrap();
        assert_eq!(pushed["diagnostics"].as_array().unwrap().len() as u64, version - 1);
    }
    client.close(&buffer);
    assert_eq!(client.expect("textDocument/publishDiagnostics")["diagnostics"], json!([]));
    client.finish();
}

#[test]
fn a_client_that_never_counts_versions_can_make_the_same_edit_twice() {
    let mut client = Client::start(&[]);
    let mut buffer = client.open("a.json", r#"["xyz"]"#);
    for _ in 0..2 {
        let change = buffer.replace(2..3, "");
        let document = json!({"uri": buffer.uri, "version": buffer.version});
        let params = json!({"textDocument": document, "contentChanges": [change]});
        client.notify("textDocument/didChange", params);
    }
    assert_eq!(client.formatted(&buffer, formatting_options()), "[\n  \"z\"\n]");
    client.finish();
}

#[test]
fn the_user_is_told_of_a_uri_that_is_too_long() {
    let mut client = Client::start(&[]);
    client.open(&"a".repeat(20_000), "[]");
    let told = client.expect("window/showMessage")["message"].to_string();
    assert!(told.contains("URI is over the 16 KiB limit"), "{told}");
    client.finish();
}
