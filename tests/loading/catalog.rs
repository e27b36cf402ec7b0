//! The catalog, from a server or a file.

use std::fs;

use serde_json::{Value, json};
use support::shared;
use support::site::{Page, Site};

use crate::scene::{Scene, needs, says, settles};

#[test]
fn it_is_fetched_when_first_needed_and_kept_for_offline_use() {
    let (site, scene) = (Site::new(), Scene::new(&[("secret.json", &needs("secret"))]));
    let catalog = site.json(
        "catalog",
        json!({"schemas": [
            {"fileMatch": ["a.json"], "url": site.json("a", needs("listed"))},
            {"fileMatch": ["a*.json"], "url": scene.files.uri("secret.json")},
        ]}),
    );
    let mut client = scene.start(&["--catalog", &catalog]);
    let own = scene.open_naming(&client, "own.json", "secret.json");
    says(&mut client, &own, &["secret"]);
    assert!(site.visits().is_empty());
    for mut client in [client, scene.start(&["--catalog", &catalog, "--offline"])] {
        let doc = scene.open(&client, "a.json");
        settles(&mut client, &doc, &["listed"]);
        client.finish();
    }
    assert_eq!(site.visits(), ["catalog", "a"]);
}

#[test]
fn one_that_cannot_be_had_raises_no_diagnostic() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let missing = scene.files.uri("missing.json");
    for catalog in [missing, site.url("gone"), site.json("odd", "{}"), site.set("slow", Page::Held)]
    {
        let mut client = scene.start(&["--catalog", &catalog]);
        let doc = scene.open(&client, "package.json");
        says(&mut client, &doc, &[]);
        client.finish();
    }
}

#[test]
fn its_hosts_are_not_trusted_over_plain_http() {
    let site = Site::new();
    let catalog = json!({"schemas": [{"fileMatch": ["a.json"], "url": site.url("a")}]});
    let scene = Scene::new(&[("catalog.json", &catalog.to_string())]);
    let mut client = scene.start(&["--catalog", &scene.files.uri("catalog.json")]);
    let doc = scene.open(&client, "a.json");
    says(&mut client, &doc, &["--trust-host"]);
    assert!(site.visits().is_empty());
}

#[test]
fn schemas_that_claim_one_name_are_alternatives() {
    let entry = |url| json!({"fileMatch": ["manifest.json"], "url": url});
    let catalog = json!({"schemas": [entry("a.json"), entry("b.json")]}).to_string();
    let scene =
        Scene::new(&[("catalog.json", &catalog), ("a.json", &needs("a")), ("b.json", &needs("b"))]);
    let mut client = scene.start(&["--catalog", &scene.files.uri("catalog.json")]);
    let mut doc = scene.open(&client, "manifest.json");
    assert!(!client.diagnostics(&doc).is_empty());
    client.rewrite(&mut doc, r#"{"b": 1}"#);
    says(&mut client, &doc, &[]);
}

#[test]
#[ignore = "needs ../shared"]
fn schemastores_own_works_as_a_catalog_and_as_settings() {
    let (scene, path) = (Scene::new(&[]), shared("suites/schemastore/catalog.json"));
    let mut catalog: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let configured = scene.start(&["--offline"]);
    configured.configure(json!({"json": {"schemas": catalog["schemas"].take()}}));
    for mut client in [configured, scene.start(&["--offline", "--catalog", path.to_str().unwrap()])]
    {
        for (name, expected) in [
            ("x/package.json", &["https://www.schemastore.org/package.json"][..]),
            ("tsconfig.build.json", &["https://www.schemastore.org/tsconfig.json"]),
            ("my-package.json", &[]),
        ] {
            let doc = scene.open(&client, name);
            assert_eq!(
                client.request("json/languageStatus", json!([doc.uri]))["schemas"],
                json!(expected)
            );
            says(&mut client, &doc, if expected.is_empty() { &[] } else { &["offline"] });
        }
    }
}
