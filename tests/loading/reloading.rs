//! A schema that is edited, saved or changed on disk takes effect at once.

use serde_json::json;

use crate::scene::{Scene, needs, refers, refreshes, says};

#[test]
fn the_next_report_follows_the_disk() {
    let scene = Scene::new(&[("s.json", &refers(&["t.json"]))]);
    let mut client = scene.start(&[]);
    let doc = scene.open_naming(&client, "doc.json", "s.json");
    says(&mut client, &doc, &["no such file"]);
    for key in (100..150).map(|number| format!("key{number}")) {
        scene.files.write("t.json", needs(&key));
        says(&mut client, &doc, &[&key]);
    }
    std::fs::remove_file(scene.files.path("t.json")).unwrap();
    says(&mut client, &doc, &["no such file"]);
    client.finish();
}

#[test]
fn an_editor_that_watches_nothing_is_told_of_changes() {
    let scene = Scene::new(&[("s.json", &needs("before"))]);
    let mut client = scene.start_refreshing(&[]);
    let doc = scene.open(&client, "doc.json");
    says(&mut client, &doc, &[]);
    let settings = json!({"json.schemas": [{"fileMatch": ["doc.json"], "url": "s.json"}]});
    scene.files.write(".vscode/settings.json", settings.to_string());
    refreshes(&mut client);
    says(&mut client, &doc, &["before"]);
    scene.files.write("s.json", needs("after"));
    refreshes(&mut client);
    says(&mut client, &doc, &["after"]);
}

#[test]
fn an_open_schema_counts_until_it_is_stale_or_closed() {
    let scene = Scene::new(&[("s.json", &needs("saved"))]);
    let mut client = scene.start_refreshing(&["--max-document-bytes", "100"]);
    let doc = scene.open_naming(&client, "doc.json", "s.json");
    says(&mut client, &doc, &["saved"]);
    let mut schema = client.open(&scene.files.uri("s.json"), needs("opened"));
    refreshes(&mut client);
    says(&mut client, &doc, &["opened"]);
    client.rewrite(&mut schema, &needs(&"x".repeat(100)));
    says(&mut client, &doc, &["saved"]);
    client.rewrite(&mut schema, &needs("edited"));
    says(&mut client, &doc, &["edited"]);
    client.close(&schema);
    says(&mut client, &doc, &["saved"]);
}

#[test]
fn an_editor_that_does_not_pull_is_sent_the_change() {
    let scene = Scene::new(&[("s.json", &needs("before"))]);
    let mut client =
        scene.start_with(scene.command(&[]), |params| params["capabilities"] = json!({}));
    scene.open_naming(&client, "doc.json", "s.json");
    for key in ["before", "after"] {
        while !client.expect("textDocument/publishDiagnostics").to_string().contains(key) {}
        scene.files.write("s.json", needs("after"));
    }
}
