//! `check` with schemas. Downloads come from a server on loopback.

use serde_json::json;
use support::Workspace;
use support::site::{Page, Site};

use crate::run::{Ran, check, command, finish, pipe, run};

const PORT: &str = r#"{"properties": {"port": {"type": "integer"}, "old": {"deprecated": true}}}"#;
const WRONG: &str = r#"{"port": "80"}"#;

/// `check` with downloads on, the catalog of `site` and a cache of its own.
fn online(folder: &Workspace, site: &Site, line: &str) -> Ran {
    let line = format!("check --output-format json --catalog {} {line}", site.url("catalog"));
    let mut command = command(folder, &line);
    finish(
        command.env_remove("PLIMSOLL_OFFLINE").env("PLIMSOLL_CACHE_DIR", folder.path("cache")),
        "",
    )
}

fn places(ran: &Ran) -> Vec<String> {
    ran.found().iter().map(|it| it.split(' ').next().unwrap().into()).collect()
}

#[test]
fn the_flag_beats_a_files_own_schema_and_applies_to_each_line() {
    let lines = "{\"port\": 80}\n".repeat(9000) + WRONG;
    let own = r#"{"$schema": "gone.json", "port": 1.5}"#;
    let folder = Workspace::new(&[("s/port.json", PORT), ("d/a.json", own), ("d/b.jsonl", &lines)]);
    let ran = check(&folder, "--schema s/port.json --max-document-bytes 1KiB d").exits(1);
    assert_eq!(places(&ran), ["d/a.json:1:34", "d/b.jsonl:9001:10"]);
    assert_eq!(ran.json()["summary"]["syntaxOnly"], 0);
}

#[test]
fn deprecations_pass_and_an_empty_file_does_not() {
    let folder = Workspace::new(&[("port.json", PORT)]);
    let ran = pipe(&folder, "check --schema port.json -", r#"{"old": 1}"#).exits(0);
    assert!(ran.out.ends_with("1 hint in 1 file.\n"), "{}", ran.out);
    let ran = pipe(&folder, "check --output-format json --schema port.json -", r#"{"old": 1}"#);
    assert_eq!(ran.json()["diagnostics"][0]["severity"], "hint");
    pipe(&folder, "check --schema port.json -", " \n").exits(1);
    pipe(&folder, "check --schema port.json --language jsonl -", " \n").exits(0);
    pipe(&folder, "check -", " \n").exits(0);
}

#[test]
fn a_files_own_schema_and_the_editors_associations_count() {
    let entry = |name| json!([{"fileMatch": [name], "url": "./port.json"}]);
    let folder = Workspace::new(&[
        ("port.json", PORT),
        (".vscode/settings.json", &json!({"json.schemas": entry("b.json")}).to_string()),
        ("settings.txt", &json!({"json": {"schemas": entry("c.json")}}).to_string()),
        ("d/a.json", r#"{"$schema": "../port.json", "port": "80"}"#),
        ("d/b.json", WRONG),
        ("d/c.json", WRONG),
        ("d/d.json", WRONG),
    ]);
    let ran = check(&folder, "--settings settings.txt d").exits(1);
    assert_eq!(places(&ran), ["d/a.json:1:37", "d/b.json:1:10", "d/c.json:1:10"]);
    assert_eq!(ran.json()["summary"]["syntaxOnly"], 1);
    let inside = finish(command(&folder, "check b.json").current_dir(folder.path("d")), "");
    inside.exits(1);
}

#[test]
fn a_schema_that_did_not_load_is_never_a_pass() {
    let folder = Workspace::new(&[
        ("a.json", "{}"),
        ("a.jsonl", &"{\"port\": 80}\n".repeat(20_000)),
        ("broken.txt", "{\"type\":"),
        ("dangling.txt", r##"{"$ref": "#/gone"}"##),
        ("own.json", r#"{"$schema": "gone.txt"}"#),
    ]);
    run(&folder, "check --fail-on error own.json").refuses("gone.txt");
    for schema in ["gone.txt", "broken.txt", "dangling.txt", &Site::new().url("uncached")] {
        let ran =
            check(&folder, &format!("--schema {schema} --max-document-bytes 1KiB a.json a.jsonl"));
        assert_eq!(
            places(&ran.refuses("a.jsonl: not checked")),
            ["a.json:1:1", "a.jsonl:1:1"],
            "{schema}"
        );
    }
    let quiet =
        r#"{"json": {"validate": {"schemaRequest": "ignore", "schemaValidation": "ignore"}}}"#;
    pipe(&folder, "check --settings - own.json", quiet).refuses("gone.txt");
}

#[test]
fn the_catalog_is_waited_for_and_then_serves_offline_from_the_cache() {
    let (site, folder) =
        (Site::new(), Workspace::new(&[("d/app.json", WRONG), ("d/b.json", WRONG)]));
    site.json(
        "catalog",
        json!({"schemas": [{"fileMatch": ["app.json"], "url": site.json("port", PORT)}]}),
    );
    online(&folder, &site, "--offline d").exits(0);
    assert_eq!(site.visits(), [""; 0]);
    for line in ["d", "--offline d"] {
        let ran = online(&folder, &site, line).exits(1);
        assert_eq!(places(&ran), ["d/app.json:1:10"]);
        assert_eq!(ran.json()["summary"]["syntaxOnly"], 1);
    }
    assert_eq!(site.visits().len(), 2);
}

#[test]
fn a_catalog_that_could_not_be_had_fails_only_the_files_that_depend_on_it() {
    let site = Site::new();
    site.set("catalog", Page::Status(503));
    let folder = Workspace::new(&[("port.txt", PORT), ("own.json", r#"{"$schema": "port.txt"}"#)]);
    (0..12).for_each(|number| folder.write(&format!("d/{number}.json"), "{}"));
    let ran = online(&folder, &site, "d own.json").refuses("The same goes for 2 more files.");
    assert_eq!(ran.json()["summary"]["unchecked"], 12);
    online(&folder, &site, "own.json").exits(0);
    online(&folder, &site, "--schema port.txt d").exits(0);
}
