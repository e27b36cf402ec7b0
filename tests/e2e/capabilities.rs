//! A client that lacks a capability never receives what needs it.

use serde_json::{Value, json};
use support::{Buffer, Client, Workspace, formatting_options, plimsoll, project};

const PUBLISH: &str = "textDocument/publishDiagnostics";
const SCHEMA: &str = r#"{"required": ["name"], "properties": {
    "old": {"deprecated": true, "markdownDescription": "*Gone*"},
    "list": {"type": "array", "deprecated": true, "markdownDescription": "*A list*"}}}"#;
const JSON: &str = "{\n\"$schema\": \"s.json\",\n\"old\": {\"a\": 1, \"a\": null},\n\"\": 1\n}";
const GWDK: &str = "package a\ncomponent A\nemits {\n  done()\n}\ntitel \"A\"\nview {\n  \
                    <p g:on:click={emit done()}>a</p>\n}\n";

/// Members that only a capability allows.
const GATED: [&str; 11] = [
    "children",
    "codeDescription",
    "collapsedText",
    "commitCharacters",
    "deprecated",
    "documentChanges",
    "insertTextFormat",
    "labelDetails",
    "relatedInformation",
    "tags",
    "targetUri",
];
/// The last kind of symbol, and of completion, that every client knows.
const LAST_BASIC_KIND: u64 = 18;

#[track_caller]
fn check_plain(answer: &Value) {
    for (key, value) in answer.as_object().into_iter().flatten() {
        assert!(!GATED.contains(&key.as_str()), "{key} in {answer}");
        let is_basic = value == "plaintext" || value.as_u64().is_some_and(|n| n <= LAST_BASIC_KIND);
        assert!(key != "kind" || is_basic, "{answer}");
        assert!(key != "documentation" || value.is_string(), "{answer}");
        check_plain(value);
    }
    answer.as_array().into_iter().flatten().for_each(check_plain);
}

fn start(workspace: &Workspace, capabilities: Value) -> (Client, Value) {
    let mut client = Client::spawn(plimsoll(&["--max-document-bytes", "4096"]));
    client.expects_refreshes = true;
    let offered =
        client.initialize(json!({"rootUri": workspace.uri(""), "capabilities": capabilities}));
    (client, offered)
}

fn whole(buffer: &Buffer) -> Value {
    json!({"range": buffer.range(0..buffer.text.len()), "context": {"diagnostics": []}})
}

#[test]
fn a_client_that_declares_nothing_gets_only_what_every_client_knows() {
    let workspace = Workspace::new(&[("s.json", SCHEMA), ("a.json", JSON), ("a.cmp.gwdk", GWDK)]);
    let (mut client, offered) = start(&workspace, json!({}));
    for provider in ["codeActionProvider", "diagnosticProvider", "executeCommandProvider"] {
        assert_eq!(offered[provider], Value::Null);
    }
    assert_eq!(offered["renameProvider"], true);

    let mut answered = std::collections::BTreeSet::new();
    for name in ["a.json", "a.cmp.gwdk"] {
        let buffer = workspace.open(&client, name);
        let pushed = client.expect(PUBLISH);
        assert_ne!(pushed["diagnostics"], json!([]));
        check_plain(&pushed);
        assert_eq!(client.ask("codeAction", &buffer, whole(&buffer)), json!([]));
        for offset in 0..buffer.text.len() {
            let rest = json!({
                "position": buffer.position(offset),
                "newName": "other",
                "options": formatting_options(),
            });
            for feature in
                "hover completion definition references rename documentSymbol foldingRange formatting"
                    .split(' ')
            {
                let method = format!("textDocument/{feature}");
                let answer = client.try_request(&method, buffer.params(rest.clone()));
                answer.iter().for_each(check_plain);
                answered.extend(answer.is_ok_and(|it| it.to_string().len() > 40).then_some(feature));
            }
        }
    }
    assert_eq!(answered.len(), 8, "{answered:?}");
    check_plain(&client.request("workspace/symbol", json!({"query": ""})));

    // A client that could would now be asked to register for saves, and to pull again.
    client.open("large.json", " ".repeat(5000));
    client.expect("window/showMessage");
    client.finish();
}

#[test]
fn a_client_that_knows_only_commands_is_asked_to_make_their_edits() {
    let workspace = Workspace::new(&[("a.json", r#"{"b":1,"a":2}"#)]);
    let (mut client, offered) = start(&workspace, json!({"workspace": {"applyEdit": true}}));
    assert_eq!(offered["codeActionProvider"], true);
    let buffer = workspace.open(&client, "a.json");
    client.expect(PUBLISH);
    let command = client.ask("codeAction", &buffer, whole(&buffer))[0].take();
    assert_eq!(offered["executeCommandProvider"]["commands"], json!([command["command"]]));
    client.request("workspace/executeCommand", command);
    let asked = client.answer("workspace/applyEdit", json!({"applied": true}));
    assert_eq!(buffer.with_edits(&asked["edit"]["changes"][&buffer.uri]), r#"{"a":2,"b":1}"#);
    client.finish();
}

#[test]
fn a_client_s_own_lists_decide_the_markup_the_tokens_and_the_folds() {
    let workspace = Workspace::new(&[("a.cmp.gwdk", GWDK)]);
    let abilities = json!({"textDocument": {
        "foldingRange": {"rangeLimit": 1, "lineFoldingOnly": true},
        "hover": {"contentFormat": ["plaintext", "markdown"]},
        "semanticTokens": {"tokenTypes": ["string"]},
    }});
    let (mut client, offered) = start(&workspace, abilities);
    let buffer = workspace.open(&client, "a.cmp.gwdk");
    client.expect(PUBLISH);
    let hover = client.ask("hover", &buffer, json!({"position": buffer.position(1)}));
    assert_eq!(hover["contents"]["kind"], "plaintext");

    let tokens = client.ask("semanticTokens/full", &buffer, json!({}))["data"].take();
    let legend = &offered["semanticTokensProvider"]["legend"]["tokenTypes"];
    let kinds = tokens.as_array().unwrap().chunks(5).map(|it| it[3].as_u64().unwrap() as usize);
    assert_eq!(Vec::from_iter(kinds.map(|kind| &legend[kind])), ["string"]);

    let folds = client.ask("foldingRange", &buffer, json!({}));
    assert_eq!(folds, json!([{"startLine": 2, "endLine": 3}]));
    client.expect("window/logMessage");
    client.finish();
}

#[test]
fn an_old_client_s_root_path_is_its_workspace() {
    let params = json!({"rootPath": project("tests/orchard"), "capabilities": {}});
    let mut client = Client::start_as(&[], params);
    assert_eq!(client.request("workspace/symbol", json!({"query": "Sign"}))[0]["name"], "Sign");
    client.finish();
}

#[test]
fn diagnostics_are_pushed_again_only_if_they_or_their_text_have_changed() {
    let workspace = Workspace::new(&[("a.json", "[1 2]")]);
    let (mut client, _) = start(&workspace, json!({}));
    let mut buffer = workspace.open(&client, "a.json");
    let first = client.expect(PUBLISH)["diagnostics"].take();
    client.edit(&mut buffer, 5..5, " ");
    assert_eq!(client.expect(PUBLISH)["diagnostics"], first);
    client.configure(json!({"json": {"format": {"enable": false}}}));
    client.status();
    client.finish();
}

#[test]
fn a_client_that_cannot_be_asked_to_pull_again_is_not_offered_pulls_and_gets_pushes() {
    let workspace = Workspace::new(&[("s.json", "{}"), ("a.json", r#"{"$schema": "s.json"}"#)]);
    let (mut client, offered) = start(&workspace, json!({"textDocument": {"diagnostic": {}}}));
    assert_eq!(offered["diagnosticProvider"], Value::Null);
    workspace.open(&client, "a.json");
    assert_eq!(client.expect(PUBLISH)["diagnostics"], json!([]));
    workspace.write("s.json", r#"{"required": ["name"]}"#);
    client
        .notify("textDocument/didSave", json!({"textDocument": {"uri": workspace.uri("s.json")}}));
    assert!(client.expect(PUBLISH)["diagnostics"][0]["message"].to_string().contains("name"));
    client.finish();
}
