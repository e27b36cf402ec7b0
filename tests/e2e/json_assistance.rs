//! What schemas add to editing, through the protocol, and completion against VS Code's server.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use support::{Client, files_under, pulling, shared};

fn with_schema(client: Client, schema: Value) -> Client {
    let schemas = json!([{"fileMatch": ["a.json"], "schema": schema}]);
    client.configure(json!({"json": {"validate": {"enable": true}, "schemas": schemas}}));
    client
}

fn labels(list: &Value) -> BTreeSet<String> {
    let items = list["items"].as_array().into_iter().flatten();
    items.map(|item| item["label"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_viable_branch_is_completed_and_snippets_need_the_capability() {
    let branch = |key: &str| json!({"properties": {key: {"type": "string"}}, "required": [key], "additionalProperties": false});
    let schema = json!({"oneOf": [branch("path"), branch("url"), {"additionalProperties": false}]});
    for (takes_snippets, inserted) in [(true, r#""path": "$1""#), (false, r#""path": """#)] {
        let mut params = pulling();
        params["capabilities"]["textDocument"]["completion"] =
            json!({"completionItem": {"snippetSupport": takes_snippets}});
        let mut client = with_schema(Client::start_as(&[], params), schema.clone());
        let mut buffer = client.open("a.json", "{}");
        let list = client.ask("completion", &buffer, json!({"position": buffer.position(1)}));
        assert_eq!(Vec::from_iter(labels(&list)), ["path", "url"]);
        assert_eq!(list["items"][0]["textEdit"]["newText"], inserted);

        client.rewrite(&mut buffer, r#"{ "url": ""}"#);
        let list = client.ask("completion", &buffer, json!({"position": buffer.position(1)}));
        assert_eq!(labels(&list), BTreeSet::new(), "the url rules the other branches out");
        client.finish();
    }
}

#[test]
fn colours_and_links() {
    let schema = json!({"additionalProperties": {"format": "color"}});
    let mut client = with_schema(Client::start(&[]), schema);
    let buffer = client.open("a.json", "{\"$ref\": \"#/é\",\n\"é\": \"#f00\"}");
    let mut colors = client.ask("documentColor", &buffer, json!({}));
    assert_eq!(colors[0]["color"], json!({"red": 1.0, "green": 0.0, "blue": 0.0, "alpha": 1.0}));
    colors[0]["color"]["blue"] = json!(0.5);
    let picked = client.ask("colorPresentation", &buffer, colors[0].take());
    assert!(buffer.with_edits(&json!([picked[0]["textEdit"]])).ends_with(r##""é": "#ff0080"}"##));
    let links = client.ask("documentLink", &buffer, json!({}));
    assert!(links[0]["target"].as_str().unwrap().ends_with("/a.json#2,1"), "{links}");
    client.finish();
}

/// The offset just inside each of the first few objects of a pretty-printed text.
fn object_starts(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices("{\n").map(|(at, _)| at + 1).take(12)
}

#[test]
#[ignore = "needs VS Code's JSON server and ../shared"]
fn every_key_that_vs_code_offers_is_offered() {
    let suite = shared("suites/schemastore");
    // Both servers get every schema as a setting, so that neither has any to download.
    let read = |path: &std::path::Path| serde_json::from_slice::<Value>(&fs::read(path).unwrap());
    let mut schemas = Vec::new();
    for path in files_under(&suite.join("schemas"), "json") {
        let (name, schema) = (path.file_stem().unwrap().to_str().unwrap(), read(&path).unwrap());
        let pattern = format!("{name}/*");
        schemas.push(json!({"url": format!("https://www.schemastore.org/{name}.json"), "schema": schema, "fileMatch": [pattern]}));
        schemas.push(
            json!({"url": format!("https://json.schemastore.org/{name}.json"), "schema": schema}),
        );
    }
    let mut clients = [Client::start(&["--max-message-values=9000000"]), Client::start_peer()];
    clients.iter().for_each(|client| client.configure(json!({"json": {"schemas": schemas}})));

    let (mut offered, mut lacking) = (0, Vec::new());
    for path in files_under(&suite.join("valid"), "json") {
        let Ok(mut value) = read(&path) else { continue };
        value.as_object_mut().map(|object| object.remove("$schema"));
        let (text, name) = (
            format!("{value:#}"),
            path.strip_prefix(suite.join("valid")).unwrap().to_str().unwrap(),
        );
        let buffers = clients.each_ref().map(|client| client.open(name, text.clone()));
        for offset in object_starts(&text) {
            let [ours, mut theirs] = [0, 1].map(|side| {
                let position = json!({"position": buffers[side].position(offset)});
                clients[side].ask("completion", &buffers[side], position)
            });
            // The peer shortens long labels, so its keys are read from what it filters by.
            let keys = theirs["items"]
                .as_array_mut()
                .into_iter()
                .flatten()
                .filter(|item| item["kind"] == 10);
            let keys =
                keys.filter_map(|item| serde_json::from_str(item["filterText"].as_str()?).ok());
            let keys: BTreeSet<String> = keys.collect();
            offered += keys.len();
            let missed = Vec::from_iter(keys.difference(&labels(&ours)).cloned());
            lacking.extend((!missed.is_empty()).then(|| format!("{name} at {offset}: {missed:?}")));
        }
        clients.iter().zip(&buffers).for_each(|(client, buffer)| client.close(buffer));
    }
    println!("VS Code's server offered {offered} keys");
    assert!(offered > 10_000 && lacking.is_empty(), "{} places: {lacking:#?}", lacking.len());
}
