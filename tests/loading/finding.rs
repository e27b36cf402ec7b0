//! Which schemas a document gets, and how their references are followed on disk.

use serde_json::json;

use crate::scene::{Scene, for_all, needs, refers, says};

const OFFLINE: &[&str] = &["--offline"];

#[test]
fn a_documents_own_schema_beats_the_settings_and_they_beat_the_catalog() {
    let catalog = json!({"schemas": [{"fileMatch": ["*.json"], "url": "c.json"}]}).to_string();
    let scene = Scene::new(&[
        ("x/a.json", &needs("own")),
        ("b.json", &needs("configured")),
        ("c.json", &needs("listed")),
        ("catalog.json", &catalog),
    ]);
    let mut client =
        scene.start(&["--catalog", scene.files.path("catalog.json").to_str().unwrap()]);
    let (own, plain) =
        (scene.open_naming(&client, "x/1.json", "a.json"), scene.open(&client, "2.json"));
    says(&mut client, &plain, &["listed"]);
    client.configure(for_all("./b.json"));
    says(&mut client, &plain, &["configured"]);
    says(&mut client, &own, &["own"]);
    client.configure(json!({"json": {}}));
    says(&mut client, &plain, &["listed"]);
    client.finish();
}

#[test]
fn every_way_to_name_a_file_works() {
    let schema = r#"{"required": ["whole"], "definitions": {"a": {"required": ["part"]}}}"#;
    let scene = Scene::new(&[("my café/s.json", schema)]);
    let (path, uri) =
        (scene.files.path("my café/s.json"), scene.files.uri("my%20caf%C3%A9/s.json"));
    let mut client = scene.start(OFFLINE);
    let doc = scene.open(&client, "deep/er/doc.json");
    for url in
        ["./my café/s.json", "my%20café/s.json", "/my café/s.json", path.to_str().unwrap(), &uri]
    {
        client.configure(for_all(url));
        says(&mut client, &doc, &["whole"]);
        client.configure(for_all(&format!("{url}#/definitions/a")));
        says(&mut client, &doc, &["part"]);
    }
    client.finish();
}

#[test]
fn all_matching_entries_apply_within_their_folders() {
    let scene = Scene::new(&[("x/s.json", &needs("confined"))]);
    let mut client = scene.start(OFFLINE);
    client.configure(json!({"json": {"schemas": [
        7,
        {"fileMatch": ["*.json"]},
        {"fileMatch": ["*.json", "!b.json"], "schema": {"required": ["inline"]}},
        {"fileMatch": ["./a.json"], "schema": {"required": ["anchored"]}},
        {"fileMatch": ["./*.json"], "url": "./s.json", "folderUri": scene.files.uri("x")},
    ]}}));
    for (name, words) in [
        ("a.json", &["inline", "anchored"][..]),
        ("x/a.json", &["inline", "confined"]),
        ("x/b.json", &["confined"]),
        ("xy/b.json", &[]),
    ] {
        let doc = scene.open(&client, name);
        says(&mut client, &doc, words);
    }
    client.finish();
}

#[test]
fn a_folders_settings_file_counts_with_or_without_a_workspace() {
    let settings = "\u{feff}{\r\n// Ours.\r\n\"json.schemas\": [\
        {\"fileMatch\": [\"./conf/*.json\"], \"url\": \"./s.json\"},\
        {\"fileMatch\": [\"a.json\"], \"schema\": {\"$ref\": \"t.json\",}},],}";
    let scene = Scene::new(&[
        (".vscode/settings.json", settings),
        ("s.json", &needs("first")),
        ("t.json", &needs("second")),
    ]);
    for has_folder in [true, false] {
        let mut client = scene.start_with(scene.command(OFFLINE), |params| {
            if !has_folder {
                params["workspaceFolders"].take();
            }
        });
        let doc = scene.open(&client, "conf/a.json");
        says(&mut client, &doc, &["first", "second"]);
        client.finish();
    }
}

#[test]
fn configured_schemas_find_each_other_by_id() {
    let scene = Scene::new(&[
        (
            "a.json",
            &refers(&["https://a.invalid/b", "urn:example:c", "https://a.invalid/d", "urn:e"]),
        ),
        ("x/one.json", r#"{"$id": "https://a.invalid/b#", "required": ["by-url"]}"#),
        ("x/two.json", r#"{"$id": "urn:example:c", "required": ["by-urn"]}"#),
    ]);
    let mut client = scene.start(OFFLINE);
    client.configure(json!({"json": {"schemas": [
        {"fileMatch": ["doc.json"], "url": "a.json"},
        {"url": "x/one.json"},
        {"url": "x/two.json"},
        {"url": "https://a.invalid/d", "schema": {"required": ["inline-url"]}},
        {"schema": {"$id": "urn:e", "required": ["inline-id"]}},
    ]}}));
    let doc = scene.open(&client, "doc.json");
    says(&mut client, &doc, &["by-url", "by-urn", "inline-url", "inline-id"]);
    client.finish();
}

#[test]
fn a_relative_reference_tries_the_neighbouring_file() {
    let main = json!({"$id": "https://a.invalid/s/main", "allOf": [
        {"$ref": "a.json"}, {"$ref": "../b.json"}, {"$ref": "/s/c"},
    ]});
    let scene = Scene::new(&[
        ("x/main.json", &main.to_string()),
        ("x/a.json", &needs("beside")),
        ("b.json", &needs("above")),
        ("x/c.json", &needs("rooted")),
    ]);
    scene.check(OFFLINE, "x/main.json", &["beside", "above", "rooted"]);
}

#[test]
fn a_schema_is_read_as_people_save_it() {
    let scene = Scene::new(&[("bom.json", "\u{feff}// Hi.\r\n{\"required\": [\"é\"]}\r\n")]);
    let wide = format!("\u{feff}{}", needs("ü"));
    scene.files.write("wide.json", Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)));
    scene.check(OFFLINE, "bom.json", &["é"]);
    scene.check(OFFLINE, "wide.json", &["ü"]);
}

#[test]
fn a_missing_schema_has_a_code_and_costs_only_its_own_checks() {
    let scene =
        Scene::new(&[("s.json", &refers(&["gone.json", "t.json"])), ("t.json", &needs("kept"))]);
    let mut client = scene.start(OFFLINE);
    let doc = scene.open_naming(&client, "doc.json", "s.json");
    says(&mut client, &doc, &["gone.json could not be loaded", "kept"]);
    assert!(client.diagnostics(&doc).iter().any(|it| it["code"] == 65536));
    client.finish();
}
