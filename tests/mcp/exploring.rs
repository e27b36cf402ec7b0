//! The `outline` and `read` tools, and the limit on a reply.

use serde_json::{Value, json};
use support::Workspace;
use support::mcp::{Ask, MIB, Piped, call};

fn records(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(|id| json!({"id": id, "name": format!("\"é\" {id}"), "tags": ["a", "b", "c"]}))
}

fn pointers(outline: &Value) -> String {
    let entries = outline["entries"].as_array().unwrap().iter();
    Vec::from_iter(entries.map(|it| it["pointer"].as_str().unwrap())).join(" ")
}

#[test]
fn an_outline_has_counts_and_sizes_and_says_what_it_leaves_out() {
    let folder =
        Workspace::new(&[("a.json", "{\"z/~\": [1, [2], 3],\n \"b\": {\"c\": \"text\"}}")]);
    let mut server = Piped::start(&folder, "");
    let outline = server.tool("outline", json!({"path": "a.json"}));
    assert_eq!(pointers(&outline), "/z~1~0 /z~1~0/0 /z~1~0/1 /b /b/c");
    let array = json!({"pointer": "/z~1~0", "type": "array", "count": 3, "bytes": 11, "line": 1, "unlisted": 1});
    assert_eq!(outline["entries"][0], array);
    assert_eq!(outline["entries"][4]["preview"], "\"text\"");
    assert!(outline["note"].as_str().unwrap().contains("outline its pointer"));
    let page = server
        .tool("outline", json!({"path": "a.json", "pointer": "/z~1~0", "offset": 1, "limit": 1}));
    assert_eq!((&*pointers(&page), &page["nextOffset"]), ("/z~1~0/1 /z~1~0/1/0", &json!(2)));
    assert_eq!(
        pointers(&server.tool("outline", json!({"path": "a.json", "depth": 1}))),
        "/z~1~0 /b"
    );
}

#[test]
fn a_gwdk_file_has_an_outline_and_no_values() {
    let folder = Workspace::new(&[("a.gwdk", "package shop\nroute \"/\"\nview {\n}\n")]);
    let mut server = Piped::start(&folder, "");
    assert!(
        server.tool("outline", json!({"path": "a.gwdk"}))["entries"].to_string().contains("view")
    );
    server.fails("read", json!({"path": "a.gwdk"}), "for JSON");
}

#[test]
fn pages_of_an_array_or_of_json_lines_add_up_to_all_of_it() {
    let all = Vec::from_iter(records(5000));
    let lines = String::from_iter(all.iter().map(|record| format!("{record}\r\n")));
    let folder =
        Workspace::new(&[("a.json", &format!("{:#}", json!({"all": all}))), ("a.jsonl", &lines)]);
    let mut server = Piped::start(&folder, "");
    for (path, pointer) in [("a.json", "/all"), ("a.jsonl", "")] {
        let first = server.tool("read", json!({"path": path, "pointer": pointer}));
        assert_eq!((&first["count"], &first["value"]), (&json!(5000), &json!(all[..100])));
        assert!(first["note"].as_str().unwrap().contains("offset 100"));
        let (mut read, mut offset) = (Vec::new(), json!(0));
        while !offset.is_null() {
            let page = server.tool(
                "read",
                json!({"path": path, "pointer": pointer, "offset": offset, "limit": 1700}),
            );
            read.extend(page["value"].as_array().unwrap().clone());
            offset = page["nextOffset"].clone();
        }
        assert_eq!(read, all);
        assert_eq!(
            server.tool("read", json!({"path": path, "pointer": format!("{pointer}/4999/id")}))["value"],
            4999
        );
        assert_eq!(
            server.tool("read", json!({"path": path, "pointer": pointer, "offset": u64::MAX}))["value"],
            json!([])
        );
    }
    let root = server.tool("read", json!({"path": "a.json"}));
    assert_eq!(root["elided"], json!(["/all"]));
    assert!(root["value"]["all"].as_str().unwrap().starts_with("<elided: array of 5000 items"));
}

#[test]
fn the_text_keeps_order_and_digits_and_the_data_never_rounds() {
    let written = r#"{"z":12345678901234567890123,"y":[1.50,1e999,18446744073709551615,0.1,-0,9007199254740993.0],"$serde_json::private::RawValue":"1"}"#;
    let folder = Workspace::new(&[("a.jsonc", &format!("// note\n{written}"))]);
    let answer = Piped::start(&folder, "")
        .exchange(call(1, "read", json!({"path": "a.jsonc"})).to_string().as_bytes());
    assert!(answer.contains(&written.replace('"', "\\\"")), "{answer}");
    assert!(answer.contains(r#"RawValue":"1","y":[1.5,"1e999",18446744073709551615,0.1,0,"9007199254740993.0"],"z":"12345678901234567890123""#), "{answer}");
}

#[test]
fn a_pointer_that_leads_nowhere_says_what_is_there() {
    let folder = Workspace::new(&[
        ("a.json", r#"{"a b": [1], "c": {}}"#),
        ("empty.json", ""),
        ("bad.json", "[1, 2 3"),
    ]);
    let mut server = Piped::start(&folder, "");
    let cases = [
        ("/x", r#"2 keys: "a b", "c""#),
        ("/a b/1", "1 item"),
        ("/a b/00", "no item"),
        ("/a b/0/x", "no object"),
        ("c", "not a JSON Pointer"),
        ("/~2", "not a JSON Pointer"),
        ("/", "whole document"),
    ];
    for (pointer, words) in cases {
        server.fails("read", json!({"path": "a.json", "pointer": pointer}), words);
    }
    assert_eq!(server.tool("read", json!({"path": "a.json", "pointer": "#/a%20b/0"}))["value"], 1);
    server.fails("outline", json!({"path": "empty.json"}), "no JSON value");
    let broken = server.tool("read", json!({"path": "bad.json"}));
    assert!(
        broken["value"] == json!([1, 2, 3])
            && broken["note"].as_str().unwrap().contains("syntax errors")
    );
}

#[test]
fn a_broken_line_is_still_one_record() {
    let folder = Workspace::new(&[("a.jsonl", "ERROR code 42\nnot a record: true\n{\"a\":2}\n")]);
    let page = Piped::start(&folder, "").tool("read", json!({"path": "a.jsonl"}));
    assert_eq!((&page["count"], &page["value"][2]), (&json!(3), &json!({"a": 2})));
}

#[test]
fn a_long_string_is_paged_by_characters() {
    let text = "é\"\u{1}😀".repeat(60_000);
    let folder = Workspace::new(&[("a.json", &json!([text]).to_string())]);
    let mut server = Piped::start(&folder, "");
    let (mut read, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let page = server.tool(
            "read",
            json!({"path": "a.json", "pointer": "/0", "offset": offset, "limit": MIB}),
        );
        read += page["value"].as_str().unwrap();
        offset = page["nextOffset"].clone();
    }
    assert!(read == text);
}

#[test]
fn replies_are_small_by_default_and_never_over_their_limit() {
    let wide = Value::from_iter((0..15_000).map(|at| (format!("\"\"\"\"{at}"), "\\".repeat(9))));
    let folder = Workspace::new(&[
        ("wide.json", &wide.to_string()),
        ("key.json", &json!({"k".repeat(MIB): [1]}).to_string()),
        ("deep.json", &format!("{}{}", "[".repeat(900), "]".repeat(900))),
        ("numbers.json", &format!("[{}1]", "1e15,".repeat(60_000))),
    ]);
    for (flags, limit) in [
        ("--max-message-bytes 8MiB --max-diagnostics 500", MIB),
        ("--max-reply-bytes 99KiB --max-diagnostics 500", 99 << 10),
    ] {
        let mut server = Piped::start(&folder, flags);
        for path in ["wide.json", "key.json", "deep.json", "numbers.json"] {
            for (tool, extra) in [("read", "pointer"), ("outline", "depth"), ("check", "schema")] {
                let mut arguments = json!({"path": path});
                let all = json!({"pointer": "", "depth": 999, "schema": {"items": false, "additionalProperties": false}});
                arguments[extra] = all[extra].clone();
                for (most, wanted) in [(limit.min(64 << 10), json!(null)), (limit, json!(MIB))] {
                    arguments["limit"] = wanted;
                    let answer = server.exchange(
                        call("x".repeat(999), tool, arguments.clone()).to_string().as_bytes(),
                    );
                    assert!(answer.len() <= most, "{tool} {arguments}: {}", answer.len());
                    let answer: Value = serde_json::from_str(&answer).unwrap();
                    assert_eq!(answer["result"]["isError"], false, "{tool} {arguments}: {answer}");
                }
            }
        }
    }
}

#[test]
fn every_tool_takes_a_yaml_stream() {
    let text = "# $schema: s.yaml\nbase: &b {port:   x}\nport: y\n---\n- a\n- !Ref b\n";
    let schema = "properties:\n  port: {type: integer, description: Where it listens.}\n";
    let folder =
        Workspace::new(&[("a.yaml", text), ("s.yaml", schema), ("a.toml", "[a]\nb = 1\n")]);
    let mut server = Piped::start(&folder, "--catalog none");
    let mut ask =
        |tool, pointer: &str| server.tool(tool, json!({"path": "a.yaml", "pointer": pointer}));
    let second =
        json!({"pointer": "/1/1", "type": "invalid", "bytes": 6, "line": 6, "preview": "!Ref b"});
    assert_eq!(ask("outline", "/1")["entries"][1], second);
    assert_eq!(ask("read", "/0")["value"], json!({"base": {"port": "x"}, "port": "y"}));
    assert!(ask("describe", "/0/port").to_string().contains("Where it listens."));
    let checked = server.tool("check", json!({"path": "a.yaml"}));
    assert_eq!(
        (&checked["diagnostics"][0]["pointer"], &checked["diagnostics"][0]["line"]),
        (&json!("/0/port"), &json!(3))
    );
    assert!(server.tool("format", json!({"path": "a.yaml"})).to_string().contains("{port: x}"));
    assert_eq!(server.tool("read", json!({"path": "a.toml", "pointer": "/a/b"}))["value"], 1);
}
