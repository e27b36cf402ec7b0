//! What vscode-json-language-server's clients send, and the schemas that they supply.

use serde_json::{Value, json};
use support::site::Site;
use support::{Buffer, Client};

use crate::scene::{Scene, needs, refers, says};

/// Pulls diagnostics, supplying each of `schemas` as it is asked for.
fn pull(client: &mut Client, doc: &Buffer, schemas: &[(&str, &str)]) -> String {
    let pull = client.begin("textDocument/diagnostic", doc.params(json!({})));
    for (uri, text) in schemas {
        assert_eq!(client.answer("vscode/content", json!(text)), json!([uri]));
    }
    client.reply(pull).unwrap().to_string()
}

#[test]
fn a_report_waits_for_the_editors_schemas_even_offline() {
    let scene = Scene::new(&[]);
    let mut client = scene.start(&["--offline"]);
    let (first, second) = ("vscode://schemas/a", "vscode://schemas/b");
    let doc = scene.open_naming(&client, "doc.json", first);
    let report = pull(&mut client, &doc, &[(first, &refers(&["b"])), (second, &needs("before"))]);
    assert!(report.contains("before"), "{report}");
    says(&mut client, &doc, &["before"]);
    for (params, key) in [(json!([second]), "listed"), (json!([[second]]), "wrapped")] {
        client.notify("json/schemaContent", params);
        assert!(pull(&mut client, &doc, &[(second, &needs(key))]).contains(key));
    }
    client.finish();
}

#[test]
fn the_editor_downloads_what_the_server_is_not_to_handle() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let mut client = scene.start_with(scene.command(&[]), |params| {
        params["initializationOptions"] = json!({"handledSchemaProtocols": ["file"]});
    });
    let doc = scene.open_naming(&client, "doc.json", &site.url("s"));
    let schema =
        json!({"required": ["supplied"], "items": {"$ref": scene.files.uri("s.json")}}).to_string();
    pull(&mut client, &doc, &[(&site.url("s"), &schema)]);
    says(&mut client, &doc, &["supplied", "cannot refer"]);
    assert!(site.visits().is_empty());
    client.finish();
}

#[test]
fn associations_come_as_a_map_or_a_list() {
    let scene = Scene::new(&[("s.json", &needs("associated"))]);
    let (mut client, uri) = (scene.start(&[]), scene.files.uri("s.json"));
    let doc = scene.open(&client, "doc.json");
    let (map, list) =
        (json!({"/doc.json": [uri]}), json!([{"fileMatch": ["doc.json"], "uri": uri}]));
    for params in [json!([map]), json!([list]), map, list] {
        client.notify("json/schemaAssociations", params);
        says(&mut client, &doc, &["associated"]);
        client.notify("json/schemaAssociations", json!([]));
        says(&mut client, &doc, &[]);
    }
    client.finish();
}

#[test]
fn the_status_lists_a_documents_schemas() {
    let scene = Scene::new(&[]);
    let mut client = scene.start(&[]);
    let (own, plain) =
        (scene.open_naming(&client, "a.json", "s.json"), scene.open(&client, "b.json"));
    let mut status = |uri: &str| client.request("json/languageStatus", json!([uri]));
    assert_eq!(status(&own.uri), json!({"schemas": [scene.files.uri("s.json")]}));
    assert_eq!(status(&plain.uri), json!({"schemas": []}));
    assert_eq!(status("untitled:closed"), json!({"schemas": []}));
    client.finish();
}

#[test]
fn the_editor_can_ask_for_validation() {
    let scene = Scene::new(&[("a.json", &needs("own")), ("b.json", &needs("chosen"))]);
    let mut client = scene.start(&[]);
    let doc = scene.open_naming(&client, "doc.json", "a.json");
    let content = json!({"schemaUri": scene.files.uri("b.json"), "content": doc.text});
    for (method, params, key) in [
        ("json/validate", json!([doc.uri]), "own"),
        ("json/validateAll", Value::Null, "own"),
        ("json/validateContent", content, "chosen"),
    ] {
        let reply = client.request(method, params);
        assert!(reply.as_array().unwrap().len() == 1 && reply.to_string().contains(key), "{reply}");
    }
    client.finish();
}

#[test]
fn an_editor_that_is_slow_to_supply_a_schema_holds_nothing_up_for_long() {
    let scene = Scene::new(&[]);
    let mut client = scene.start(&["--max-pending-requests", "1", "--schema-timeout", "3600"]);
    let doc = scene.open_naming(&client, "doc.json", "vscode://schemas/a");
    assert!(client.diagnostics(&doc).is_empty());
    client.answer("vscode/content", json!(needs("late")));
    client.status();
    says(&mut client, &doc, &["late"]);
}
