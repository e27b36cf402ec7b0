//! The schemas of YAML documents: Kubernetes, streams, and the requests of schema pickers.

use serde_json::{Value, json};
use support::site::{Page, Site};
use support::{Buffer, Client};

use crate::scene::{Scene, needs, says, settles};

const DEPLOYMENT: &str = "https://raw.githubusercontent.com/yannh/kubernetes-json-schema/master/v1.30.2-standalone-strict/deployment-apps-v1.json";

fn open(scene: &Scene, client: &Client, name: &str, text: &str) -> Buffer {
    client.open_as(&scene.files.uri(name), "yaml", text)
}

/// An offline server that has a local copy of the schema for a Deployment.
fn with_deployment(scene: &Scene, yaml_schemas: Value) -> Client {
    let properties = json!({"apiVersion": {}, "kind": {}, "replicas": {"type": "integer"}});
    let schema =
        json!({"required": ["spec"], "properties": properties, "additionalProperties": false});
    let client = scene.files.start(&["--catalog", "none"]);
    client.configure(json!({
        "json": {"schemas": [{"url": DEPLOYMENT, "schema": schema}]},
        "yaml": {"kubernetesVersion": "v1.30.2", "schemas": yaml_schemas},
    }));
    client
}

#[test]
fn a_built_in_kind_gets_its_schema_with_or_without_the_keyword() {
    for schemas in [json!({}), json!({"kubernetes": "*.yaml"})] {
        let scene = Scene::new(&[]);
        let mut client = with_deployment(&scene, schemas);
        // The second kind's schema is not cached, which is no failure.
        let text = "apiVersion: apps/v1\nkind: Deployment\nreplicas: x\n---\napiVersion: v1\nkind: Pod\nother: 1\n";
        let doc = open(&scene, &client, "a.yaml", text);
        says(&mut client, &doc, &["\"spec\"", "integer"]);
        client.finish();
    }
}

#[test]
fn a_kustomize_patch_need_not_be_complete() {
    let kustomization = "resources: [whole.yaml]\npatches:\n  - path: ./patches/part.yaml\n";
    let scene = Scene::new(&[("kustomization.yaml", kustomization)]);
    let mut client = with_deployment(&scene, json!({}));
    let text = "apiVersion: apps/v1\nkind: Deployment\n$patch: merge\nreplicas: x\n";
    let patch = open(&scene, &client, "patches/part.yaml", text);
    says(&mut client, &patch, &["integer"]);
    let whole = open(&scene, &client, "whole.yaml", text);
    says(&mut client, &whole, &["integer", "\"spec\"", "$patch"]);
    client.finish();
}

#[test]
fn a_custom_resource_is_looked_for_in_the_store() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    site.json("crds/example.com/lamp_v1.json", needs("watts"));
    site.set("crds/example.com/desk_v1.json", Page::Status(404));
    let mut client = scene.start(&[]);
    client.configure(json!({"yaml": {"kubernetesCRDStore": {"url": site.url("crds/")}}}));
    let resource = |kind| format!("---\napiVersion: example.com/v1\nkind: {kind}\n");
    let doc = open(&scene, &client, "a.yaml", &["Desk", "../x", "Lamp"].map(resource).concat());
    settles(&mut client, &doc, &["watts"]);
    assert!(site.visits().iter().all(|path| path.ends_with("_v1.json") && !path.contains("x_v1")));

    client.configure(json!({"yaml": {"kubernetesCRDStore": {"enable": false}}}));
    says(&mut client, &doc, &[]);
    client.finish();
}

#[test]
fn changing_a_modeline_in_a_long_stream_rechecks_its_document() {
    let scene = Scene::new(&[("a.json", &needs("a")), ("b.json", &needs("b"))]);
    let mut client = scene.start(&[]);
    let pair = "---\n# $schema: a.json\na: 1\n---\n# $schema: b.json\nb: 1\n";
    let mut doc = open(&scene, &client, "a.yaml", &pair.repeat(8000));
    says(&mut client, &doc, &[]);
    let at = pair.len() * 5000 + pair.find("a.json").unwrap();
    client.edit(&mut doc, at..at + 1, "b");
    says(&mut client, &doc, &["\"b\""]);
    client.edit(&mut doc, at..at + 1, "a");
    says(&mut client, &doc, &[]);
    client.finish();
}

#[test]
fn a_picker_is_told_the_schemas_in_use_and_those_on_offer() {
    let entry = |name: &str, glob| json!({"name": name, "url": format!("{name}.json"), "fileMatch": [glob]});
    let catalog = json!({"schemas": [entry("ci", "ci.yml"), entry("other", "other.yml")]});
    let scene = Scene::new(&[("catalog.json", &catalog.to_string()), ("ci.json", &needs("jobs"))]);
    let mut client =
        scene.start(&["--catalog", scene.files.path("catalog.json").to_str().unwrap()]);
    client.notify("yaml/supportSchemaSelection", json!({}));
    client.expect("yaml/schema/store/initialized");
    let doc = open(&scene, &client, "ci.yml", "a: 1\n");
    says(&mut client, &doc, &["jobs"]);
    let uri = scene.files.uri("ci.yml");
    let used = client.request("yaml/get/jsonSchema", json!([uri]));
    assert_eq!(used, json!([{"uri": scene.files.uri("ci.json"), "name": "ci"}]));
    assert_eq!(client.request("json/languageStatus", json!(uri))["schemas"][0], used[0]["uri"]);
    let all = client.request("yaml/get/all/jsonSchemas", json!(uri));
    let flags = all
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["name"], it["usedForCurrentFile"], it["fromStore"]]));
    assert_eq!(Value::from_iter(flags), json!([["ci", true, true], ["other", false, true]]));

    client.configure(json!({"yaml": {"schemaStore": {"enable": false}}}));
    says(&mut client, &doc, &[]);
    client.finish();
}
