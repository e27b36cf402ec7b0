//! The official suite and the recorded bug reports, through the real server.

use std::fs::read_to_string;

use serde_json::{Value, json};
use support::{Buffer, Client, Workspace, files_under, formatting_options, shared};

use crate::official::{Trial, remote, run};

#[test]
#[ignore = "needs ../shared"]
fn the_official_suite_passes() {
    let folder = shared("suites/json-schema/remotes");
    let entry = |path: &std::path::PathBuf| {
        let url =
            format!("http://localhost:1234/{}", path.strip_prefix(&folder).unwrap().display());
        json!({"schema": remote(&url).unwrap().parse::<Value>().unwrap(), "url": url})
    };
    let remotes: Vec<Value> = files_under(&folder, "json").iter().map(entry).collect();
    let workspace = Workspace::new(&[]);
    let (mut client, mut count) = (workspace.start(&[]), 0);
    let mut judge = |Trial { schema, settings, texts }: &Trial| {
        count += 1;
        let (name, mut settings) = (format!("{count}.schema"), settings.clone());
        workspace.write(&name, schema);
        // The document's own `$schema` is data here, and this request ignores it.
        settings["json"] = json!({"schemas": remotes});
        client.configure(settings);
        let is_valid = |text: &String| {
            let params = json!({"schemaUri": workspace.uri(&name), "content": text});
            let found = client.request("json/validateContent", params);
            found.as_array().unwrap().iter().all(|one| one["severity"] == 4 || one["code"] == 2)
        };
        texts.iter().map(is_valid).collect()
    };
    assert!(run(false, &mut judge) + run(true, &mut judge) > 5500);
    client.finish();
}

/// Opens a case's file in a workspace of its own, which lasts as long as the first value.
fn open(case: &Value) -> (Workspace, Client, Buffer) {
    let text = |key: &str| case[key].as_str().unwrap();
    let workspace = Workspace::new(&[(text("file"), text("text"))]);
    for (name, content) in case["files"].as_object().into_iter().flatten() {
        workspace.write(name, content.to_string());
    }
    let client = workspace.start(&[]);
    if let Some(schema) = case.get("schema") {
        workspace.write("schema.json", schema.to_string());
        let entry = json!({"fileMatch": [text("file")], "url": workspace.uri("schema.json")});
        client.configure(json!({"json": {"schemas": [entry]}}));
    }
    case.get("settings").into_iter().for_each(|settings| client.configure(settings.clone()));
    let buffer = client.open_as(&workspace.uri(text("file")), text("languageId"), text("text"));
    (workspace, client, buffer)
}

#[test]
#[ignore = "needs ../shared"]
fn every_recorded_case_gets_the_right_answer() {
    let cases: Vec<Value> =
        serde_json::from_str(&read_to_string(shared("json-cases.json")).unwrap()).unwrap();
    assert!(cases.len() > 20);
    for case in &cases {
        let ((_workspace, mut client, buffer), expect) = (open(case), &case["expect"]);
        let is_right = match case["request"].as_str().unwrap() {
            "diagnostics" => {
                let found = client.diagnostics(&buffer);
                let says =
                    |word| found.iter().any(|one| one["message"].as_str().unwrap().contains(word));
                expect.get("count").is_none_or(|count| *count == found.len())
                    && expect["match"].as_str().is_none_or(says)
            }
            "format" => {
                expect["jsonl"] == client.formatted(&buffer, formatting_options()).lines().count()
            }
            "completion" => {
                let list = client.ask("completion", &buffer, json!({"position": case["position"]}));
                let is_offered = |label: &Value| {
                    list["items"].as_array().unwrap().iter().any(|item| item["label"] == *label)
                };
                expect["labels"].as_array().unwrap().iter().all(is_offered)
            }
            "sort" => {
                let edits = client.request(
                    "json/sort",
                    json!({"uri": buffer.uri, "options": formatting_options()}),
                );
                buffer.with_edits(&edits).starts_with("{\n  \"a\"")
            }
            _ => {
                let params = json!({"range": buffer.range(0..0), "context": {"diagnostics": []}});
                client.ask("codeAction", &buffer, params)[0]["edit"].is_object()
            }
        };
        assert!(is_right, "{}: {}", case["id"], case["right"]);
        client.finish();
    }
}

#[test]
fn a_fault_has_its_code_and_its_fix() {
    let schema = json!({"items": {"enum": ["é", "left"]}});
    let case = json!({"file": "a.json", "languageId": "json", "text": r#"["é", "lfet"]"#, "schema": schema});
    let (_workspace, mut client, buffer) = open(&case);
    let found = client.diagnostics(&buffer);
    assert_eq!(
        Vec::from_iter(found.iter().map(|one| (&one["code"], &one["severity"]))),
        [(&json!(1), &json!(2))]
    );
    let params = json!({"range": found[0]["range"], "context": {"diagnostics": found, "only": ["quickfix"]}});
    let actions = client.ask("codeAction", &buffer, params);
    assert_eq!(buffer.with_edits(&actions[0]["edit"]["changes"][&buffer.uri]), r#"["é", "left"]"#);
    client.finish();
}
