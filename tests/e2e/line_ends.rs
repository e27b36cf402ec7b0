//! A CR with no LF after it, which ends a line in some editors and not in others.

use serde_json::{Value, json};
use support::{Buffer, Client, Encoding, Workspace, formatting_options, frame, project, pulling};

const STRAY: &str = "{\n \"z\": 1,\r \"b\": 2,\n \"c\": \"precious\",\n \"d\":[4]\n}\n";

/// The ASCII `text` after `edits`, in an editor whose lines only LF ends.
fn applied_by_lf(text: &str, edits: &Value) -> String {
    let offset = |position: &Value| {
        let number = |name| position[name].as_u64().unwrap() as usize;
        let start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
        start + number("character").min(text[start..].find('\n').unwrap_or(text.len() - start))
    };
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        let span = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        result.replace_range(span, edit["newText"].as_str().unwrap());
    }
    result
}

/// The text after `edits`, which must be the same under either way of counting lines.
#[track_caller]
fn applied_either_way(buffer: &Buffer, edits: &Value) -> String {
    let result = buffer.with_edits(edits);
    assert_eq!(applied_by_lf(&buffer.text, edits), result, "{:?} {edits}", buffer.text);
    result
}

/// Every list of edits at any depth in an answer.
fn edit_lists(answer: &Value) -> Vec<Value> {
    match answer {
        Value::Array(edits) if answer[0].get("newText").is_some() => vec![json!(edits)],
        Value::Object(_) if answer.get("newText").is_some() => vec![json!([answer])],
        Value::Array(items) => items.iter().flat_map(edit_lists).collect(),
        Value::Object(members) => members.values().flat_map(edit_lists).collect(),
        _ => Vec::new(),
    }
}

fn try_format(client: &mut Client, buffer: &Buffer) -> Result<Value, Value> {
    let params = buffer.params(json!({"options": formatting_options()}));
    client.try_request("textDocument/formatting", params)
}

#[test]
fn eglot_s_lines_end_at_lf_alone() {
    let mut client = Client::start_named("Eglot");
    let buffer = client.open("a.json", STRAY);
    let formatted = applied_by_lf(STRAY, &try_format(&mut client, &buffer).unwrap());
    let expected = "{\n  \"z\": 1,\n  \"b\": 2,\n  \"c\": \"precious\",\n  \"d\": [\n    4\n  ]\n}";
    assert_eq!(formatted.trim_end(), expected);
    client.finish();
}

#[test]
fn an_unknown_editor_s_formatting_and_sorting_are_right_either_way() {
    let (mut client, mut rng) = (Client::start(&[]), fastrand::Rng::with_seed(5));
    for _ in 0..200 {
        let tokens = r#"{ "z" : [ 1 , 2 ] , "a" : { "k" : "precious" } }"#.split(' ');
        let gaps = ["", "", " ", "\n", "\n", "\r\n", "\r"];
        let text = String::from_iter(tokens.flat_map(|token| [token, rng.choice(gaps).unwrap()]));
        let buffer = client.open("a.json", &text);
        let formatted = applied_either_way(&buffer, &try_format(&mut client, &buffer).unwrap());
        assert!(formatted.contains("\"k\": \"precious\""), "{formatted:?}");
        assert!(!text.contains('\n') || formatted.contains("[\n") || formatted.contains("[\r\n"));
        let sorted = client.request("json/sort", json!({"uri": buffer.uri}));
        let sorted = applied_either_way(&buffer, &sorted);
        assert!(sorted.find("\"a\"") < sorted.find("\"z\""), "{sorted:?}");
        for result in [formatted, sorted] {
            assert_eq!(result.parse::<Value>().unwrap(), text.parse::<Value>().unwrap());
        }
    }
    client.finish();
}

#[test]
fn an_unknown_editor_gets_edits_at_a_place_only_if_it_lies_before_the_cr() {
    let schema = json!({"additionalProperties": {
        "additionalProperties": false,
        "properties": {"colour": {"format": "color"}, "width": {}},
    }});
    let mut client = Client::start(&[]);
    client.configure(json!({"json": {"schemas": [{"fileMatch": ["*.json"], "schema": schema}]}}));
    let member = "{\"colour\":\"#f00\",\n\"widht\":1}";
    let buffer = client.open("a.json", format!("{{\n\"a\":{member},\n \r\"b\":{member}\n}}\n"));
    let cr = buffer.text.find('\r').unwrap();
    for feature in ["rangeFormatting", "completion", "codeAction", "colorPresentation"] {
        let mut has_edited = false;
        for offset in 0..buffer.text.len() - 1 {
            let params = buffer.params(json!({
                "position": buffer.position(offset),
                "range": buffer.range(offset..offset + 1),
                "options": formatting_options(),
                "context": {"diagnostics": [], "only": ["quickfix"]},
                "color": {"red": 0, "green": 0, "blue": 1, "alpha": 1},
            }));
            let answer = client.try_request(&format!("textDocument/{feature}"), params);
            let lists = edit_lists(answer.as_ref().unwrap_or(&Value::Null));
            assert!(offset <= cr || lists.is_empty(), "{feature} at {offset}: {answer:?}");
            lists.iter().for_each(|edits| drop(applied_either_way(&buffer, edits)));
            has_edited |= !lists.is_empty();
        }
        assert!(has_edited, "{feature}");
    }
    client.finish();
}

#[test]
fn after_an_ambiguous_change_no_edit_is_made_until_the_whole_text_comes() {
    let mut params = pulling();
    params["capabilities"]["textDocument"]["synchronization"] =
        json!({"dynamicRegistration": true});
    let mut client = Client::start_as(&[], params);
    let mut buffer = client.open("a.json", STRAY);
    client.edit(&mut buffer, 8..9, "7");
    assert!(try_format(&mut client, &buffer).is_ok(), "that change was before the CR");

    let at = buffer.text.find("precious").unwrap();
    client.edit(&mut buffer, at..at, "most ");
    client.answer("client/registerCapability", Value::Null);
    // The copy stays in doubt even once the CR has gone.
    client.edit(&mut buffer, 10..10, "\n");
    let at = buffer.text.find('\r').unwrap();
    client.edit(&mut buffer, at..at + 1, "");
    let refusal = try_format(&mut client, &buffer).unwrap_err();
    assert!(refusal["message"].to_string().contains("carriage return"), "{refusal}");
    assert!(client.try_request("json/sort", json!({"uri": buffer.uri})).is_err());
    let actions = json!({"range": buffer.range(0..0), "context": {"diagnostics": []}});
    assert_eq!(client.ask("codeAction", &buffer, actions), json!([]));
    assert!(client.diagnostics(&buffer).is_empty());

    client.notify("textDocument/didSave", buffer.params(json!({"text": buffer.text})));
    client.answer("client/unregisterCapability", Value::Null);
    assert!(client.formatted(&buffer, formatting_options()).contains("  \"c\": \"most precious\""));
    client.finish();
}

#[test]
fn a_change_between_cr_and_lf_is_ambiguous_too() {
    let mut client = Client::start(&[]);
    let mut buffer = client.open("a.json", "[1\r\n,2]");
    let at = json!({"line": 0, "character": 3});
    let change = buffer.did_change(json!([{"range": {"start": at, "end": at}, "text": "0"}]));
    client.send_bytes(frame(&change));
    assert!(try_format(&mut client, &buffer).is_err());
    client.finish();
}

#[test]
fn a_rename_is_right_either_way_in_other_files_or_is_refused() {
    let (tally, workspace) =
        ("pages/tally.cmp.gwdk", Workspace::copy_of(&project("tests/orchard")));
    workspace.write(tally, format!("// a note\r\r\n{}", workspace.read(tally)));
    let mut client = workspace.start(&[]);
    let home = workspace.open(&client, "widgets/crate.cmp.gwdk");
    let position = home.position(home.text.find("label string").unwrap());
    let rename = |client: &mut Client| {
        client.request("workspace/symbol", json!({"query": "?"}));
        let params = home.params(json!({"position": position, "newName": "caption"}));
        client.try_request("textDocument/rename", params)
    };
    let check = |answer: Value, other: &Buffer| {
        let renamed = applied_either_way(other, &answer["changes"][&other.uri]);
        assert_eq!(renamed, other.text.replace("Crate label", "Crate caption"));
    };
    let unopened = Buffer::new(&workspace.uri(tally), workspace.read(tally), Encoding::Utf16);
    check(rename(&mut client).unwrap(), &unopened);

    let mut other = workspace.open(&client, tally);
    let at = other.text.find("pear").unwrap();
    client.edit(&mut other, at..at + 4, "plum");
    assert!(rename(&mut client).unwrap_err()["message"].to_string().contains("carriage return"));
    let text = other.text.clone();
    client.rewrite(&mut other, &text);
    check(rename(&mut client).unwrap(), &other);
    client.finish();
}
