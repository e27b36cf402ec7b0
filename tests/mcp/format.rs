//! The `format` tool.

use serde_json::json;
use support::Workspace;
use support::mcp::{Ask, MIB, Piped, call};

#[test]
fn it_gives_the_whole_text_in_the_projects_style_and_writes_nothing() {
    let text = "{\"b\":[1.0,2], // two\r\n\"a\":1}\r\n";
    let folder =
        Workspace::new(&[("a.jsonc", text), (".editorconfig", "[*.jsonc]\nindent_style = tab")]);
    let mut server = Piped::start(&folder, "");
    let result =
        server.ask(call(1, "format", json!({"path": "a.jsonc", "lineWidth": 40})))["result"].take();
    let formatted = "{\r\n\t\"b\": [1.0, 2], // two\r\n\t\"a\": 1\r\n}\r\n";
    assert_eq!(result["structuredContent"], json!({"text": formatted, "changed": true}));
    assert_eq!(
        (&result["content"][0]["text"], &*folder.read("a.jsonc")),
        (&json!(formatted), text)
    );

    let sorted = server.tool(
        "format",
        json!({"text": r#"{"b":1,"a":2}"#, "language": "json", "sortKeys": true, "indent": 1}),
    );
    assert_eq!(sorted["text"], "{\n \"a\": 2,\n \"b\": 1\n}");
    let page = server.tool(
        "format",
        json!({"text": "package shop\nroute \"/\"\nview {\n<p>a</p>\n}\n", "language": "gwdk"}),
    );
    let again = server.tool("format", json!({"text": page["text"], "language": "gwdk"}));
    assert_eq!((&page["changed"], &again["changed"]), (&json!(true), &json!(false)));
}

#[test]
fn a_byte_order_mark_is_kept_or_told_of_and_a_wish_beats_the_projects_style() {
    let folder =
        Workspace::new(&[("a.json", "\u{FEFF}[1]"), (".editorconfig", "[*]\nindent_style = tab")]);
    folder.write("b.json", b"\xFF\xFE1\0");
    let mut server = Piped::start(&folder, "");
    assert_eq!(
        server.tool("format", json!({"path": "a.json", "tabs": false}))["text"],
        "\u{FEFF}[\n  1\n]"
    );
    let blocks =
        server.ask(call(1, "format", json!({"path": "b.json"})))["result"]["content"].take();
    assert!(blocks[0]["text"] == "1" && blocks[1]["text"].as_str().unwrap().contains("UTF-16"));
}

#[test]
fn text_in_doubt_is_an_error() {
    let folder = Workspace::new(&[("a.json", "[1,\n 2 3]")]);
    folder.write("b.json", b"[\"\xE9\"]");
    let mut server = Piped::start(&folder, "");
    server.fails("format", json!({"path": "a.json"}), "line 2");
    server.fails("format", json!({"path": "b.json"}), "not UTF-8");
}

#[test]
fn it_is_all_or_nothing_at_the_reply_limit() {
    let folder =
        Workspace::new(&[("grows.json", &format!("{}{}", "[".repeat(1000), "]".repeat(1000)))]);
    let mut server = Piped::start(&folder, "");
    server.fails("format", json!({"path": "grows.json"}), "plimsoll fmt");
    let mut whole_sizes = Vec::new();
    for size in (MIB / 2 - 400..MIB / 2).step_by(50).chain([2 * MIB]) {
        let text = json!("x".repeat(size)).to_string();
        folder.write("a.json", &text);
        let answer =
            server.exchange(call(1, "format", json!({"path": "a.json"})).to_string().as_bytes());
        assert!(answer.len() <= MIB);
        match answer.contains(r#""isError":true"#) {
            true => assert!(answer.contains("--max-reply-bytes") && !answer.contains("xxx")),
            false => whole_sizes.push(answer.matches('x').count() / 2 / size),
        }
    }
    assert!((1..8).contains(&whole_sizes.len()) && whole_sizes.iter().all(|&copies| copies == 1));
}
