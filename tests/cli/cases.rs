//! Runs the cases in `cases/*.json`, whose expected results are model-labelled.
//!
//! A case with `args` is a command. Its `files` are written, the command runs, and `expect` gives the
//! `exit` status, patterns that the output must `match` or keep `absent`, and the `files` afterwards.
//! Any other case opens `text` as `file` under `schema`, and makes one `request` of the language server.

use fancy_regex::Regex;
use serde_json::{Value, json};
use support::{Workspace, formatting_options};

use crate::run::{command, finish};

/// A file's text: a string as it is, `$repeat` as its texts so many times each, and anything else as JSON.
fn content(value: &Value, folder: &Workspace) -> String {
    let repeat =
        |part: &Value| part[0].as_str().unwrap().repeat(part[1].as_u64().unwrap() as usize);
    let text = match (value, value["$repeat"].as_array()) {
        (Value::String(text), _) => text.clone(),
        (_, Some(parts)) => parts.iter().map(repeat).collect(),
        _ => value.to_string(),
    };
    text.replace("$ROOT/", &folder.uri(""))
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|item| item.as_str().unwrap()).collect()
}

fn check_output(case: &Value, output: &str) {
    for (field, is_wanted) in [("match", true), ("absent", false)] {
        if let Some(pattern) = case["expect"][field].as_str() {
            let is_found = Regex::new(pattern).unwrap().is_match(output).unwrap();
            assert_eq!(is_found, is_wanted, "{}: {pattern} in {output:.2000}", case["id"]);
        }
    }
}

fn run_command(case: &Value, folder: &Workspace) {
    let (id, expect) = (&case["id"], &case["expect"]);
    let mut command = command(folder, "");
    command
        .args(strings(&case["args"]))
        .current_dir(folder.path(case["cwd"].as_str().unwrap_or("")));
    let ran = finish(&mut command, case["stdin"].as_str().unwrap_or_default());
    match &expect["exit"] {
        Value::Null => {}
        Value::Array(codes) => assert!(codes.contains(&ran.code.into()), "{id}: {ran:?}"),
        code => assert_eq!(*code, ran.code, "{id}: {ran:?}"),
    }
    check_output(case, &(ran.out + &ran.err));
    for (name, text) in expect["files"].as_object().into_iter().flatten() {
        assert_eq!(folder.read(name), content(text, folder), "{id}");
    }
}

fn run_request(case: &Value, folder: &Workspace) {
    let (id, expect) = (&case["id"], &case["expect"]);
    let [file, language, text] =
        ["file", "languageId", "text"].map(|it| case[it].as_str().unwrap());
    let mut client = folder.start(&["--catalog", "none"]);
    let mut settings = case.get("settings").cloned().unwrap_or_else(|| json!({}));
    if let Some(schema) = case.get("schema") {
        folder.write("schema.json", schema.to_string());
        let association = json!({"fileMatch": [file], "url": folder.uri("schema.json")});
        settings["json"]["schemas"] = json!([association]);
    }
    client.configure(settings);
    let buffer = client.open_as(&folder.uri(file), language, text);
    let position = json!({"position": case["position"]});
    let (answer, edits) = match case["request"].as_str().unwrap() {
        "diagnostics" => {
            let mut found = client.diagnostics(&buffer);
            found.retain(|diagnostic| diagnostic["severity"].as_u64() <= Some(2));
            assert!(
                expect.get("count").is_none_or(|count| *count == found.len()),
                "{id}: {found:?}"
            );
            let lines =
                Value::from_iter(found.iter().map(|it| it["range"]["start"]["line"].clone()));
            assert!(expect.get("lines").is_none_or(|wanted| *wanted == lines), "{id}: {found:?}");
            (json!(found), Value::Null)
        }
        "format" => {
            let edits = client.ask("formatting", &buffer, json!({"options": formatting_options()}));
            (json!(buffer.with_edits(&edits)), edits)
        }
        "quickfix" => {
            let first = client.diagnostics(&buffer).remove(0);
            let params = json!({"range": first["range"], "context": {"diagnostics": [first]}});
            let actions = client.ask("codeAction", &buffer, params);
            let edits = actions[0]["edit"]["changes"][folder.uri(file)].clone();
            (actions, edits)
        }
        "completion" => {
            let list = client.ask("completion", &buffer, position);
            let item = |label: &str| {
                list["items"].as_array().unwrap().iter().find(|it| it["label"] == label)
            };
            for (field, is_wanted) in [("labels", true), ("not_labels", false)] {
                for label in strings(&expect[field]) {
                    assert_eq!(item(label).is_some(), is_wanted, "{id}: {label} in {list}");
                }
            }
            let edits = json!([expect["pick"].as_str().and_then(item).map(|it| &it["textEdit"])]);
            (list, edits)
        }
        request => (client.ask(request, &buffer, position), Value::Null),
    };
    check_output(case, &answer.to_string().replace("\\n", "\n").replace("\\\"", "\""));
    if let Some(text) = expect["text"].as_str() {
        assert_eq!(buffer.with_edits(&edits), text, "{id}");
    }
    client.finish();
}

fn run_all(cases: &str) {
    for case in serde_json::from_str::<Vec<Value>>(cases).unwrap() {
        let folder = Workspace::new(&[]);
        for (name, value) in case["files"].as_object().into_iter().flatten() {
            folder.write(name, content(value, &folder));
        }
        if case["args"].is_array() {
            run_command(&case, &folder)
        } else {
            run_request(&case, &folder)
        }
    }
}

#[test]
fn verdicts() {
    run_all(include_str!("cases/verdicts.json"));
}

#[test]
fn yaml() {
    run_all(include_str!("cases/yaml.json"));
}

#[test]
fn toml() {
    run_all(include_str!("cases/toml.json"));
}
