//! The verdicts and exit statuses of `check`.

use serde_json::json;
use support::{Workspace, project};

use crate::run::{check, pipe, run};

#[test]
fn the_worst_outcome_decides_the_exit_status() {
    let folder = Workspace::new(&[("ok.json", "{}"), ("warn.jsonc", "[1,]"), ("bad.json", "[1,]")]);
    run(&folder, "check ok.json").exits(0);
    run(&folder, "check warn.jsonc").exits(1);
    run(&folder, "check warn.jsonc --fail-on error").exits(0);
    run(&folder, "check bad.json --fail-on error").exits(1);
    let ran =
        check(&folder, "gone.json bad.json").refuses("gone.json: not checked: There is no such");
    assert_eq!(ran.found(), ["bad.json:1:3 519"]);
    assert_eq!(ran.json()["unchecked"][0]["file"], "gone.json");
    let summary = json!({"files": 2, "errors": 1, "warnings": 0, "hints": 0, "syntaxOnly": 1, "unchecked": 1});
    assert_eq!(ran.json()["summary"], summary);
}

#[test]
fn it_reports_what_the_server_does() {
    let files = [
        ("a.json", "{\"🌊\": 1 \"🌊\": tru, // c\n}"),
        ("tsconfig.json", "{// c\n\"a\": [1,], 'b': 2}"),
        ("a.jsonl", "1\n\n{\"a\"}\n2 3\n"),
        (
            "a.gwdk",
            "package shop\nroute \"/\"\nguard public\ntitel \"Shop\"\nview {\n<Gone />\n}\n",
        ),
    ];
    let folder = Workspace::new(&files);
    let mut client = folder.start(&[]);
    for (name, _) in files {
        let buffer = folder.open(&client, name);
        let pulled = client.diagnostics(&buffer);
        let ours = check(&folder, name).exits(1).json();
        let from_zero = |number: &serde_json::Value| number.as_u64().unwrap() - 1;
        let ours = ours["diagnostics"].as_array().unwrap().iter().map(|it| {
            let start = json!({"line": from_zero(&it["line"]), "character": from_zero(&it["utf16Column"])});
            let end = json!({"line": from_zero(&it["endLine"]), "character": from_zero(&it["utf16EndColumn"])});
            json!([{"start": start, "end": end}, it["code"], it["message"]])
        });
        let theirs = pulled.iter();
        let theirs = theirs.map(|it| json!([it["range"], it["code"], it["message"]]));
        assert_eq!(Vec::from_iter(ours), Vec::from_iter(theirs), "{name}");
    }
}

#[test]
fn a_gwdk_project_is_checked_as_a_whole_from_anywhere() {
    let orchard = Workspace::copy_of(&project("tests/orchard"));
    assert_eq!(check(&orchard, "").exits(0).json()["summary"]["syntaxOnly"], 0);
    std::fs::remove_file(orchard.path("pages/barn.layout.gwdk")).unwrap();
    let page = orchard.path("pages/grove.page.gwdk");
    let ran = check(&Workspace::new(&[]), page.to_str().unwrap()).exits(1);
    assert!(ran.out.contains("barn"), "{}", ran.out);
}

#[test]
fn standard_input_takes_a_language_or_a_name() {
    let folder = Workspace::new(&[]);
    assert!(pipe(&folder, "check -", "1\n2\n").exits(1).out.starts_with("<stdin>:2:1: error"));
    pipe(&folder, "check --language jsonl -", "1\n2\n").exits(0);
    pipe(&folder, "check --stdin-filename tsconfig.json -", "{} // c").exits(0);
}

#[test]
fn settings_are_the_editors_but_cannot_turn_checking_off() {
    let folder = Workspace::new(&[("a.json", "// c\n[1,]")]);
    let settings = json!({"json": {"validate": {"comments": "ignore", "enable": false}}});
    let ran = pipe(&folder, "check --output-format json --settings - a.json", settings.to_string());
    assert_eq!(ran.exits(1).found(), ["a.json:2:3 519"]);
    pipe(&folder, "check --settings - a.json", "[").refuses("--settings - cannot be used");
    pipe(&folder, "check --settings - -", "{}").refuses("Standard input is already");
    run(&folder, "check --settings gone.json a.json").refuses("no such file");
}

#[test]
fn a_limit_is_never_a_pass_and_names_its_flag() {
    let folder = Workspace::new(&[("a.json", "[[[1]]]"), ("b.jsonc", "[[1,],[2,],[3,]]")]);
    run(&folder, "check a.json --max-document-bytes 7").exits(0);
    run(&folder, "check a.json --max-document-bytes 6").refuses("--max-document-bytes");
    pipe(&folder, "check - --max-document-bytes 6", "[[[1]]]").refuses("--max-document-bytes");
    run(&folder, "check a.json --max-document-depth 2").refuses("--max-document-depth");
    run(&folder, "check b.jsonc --fail-on error --max-diagnostics 3").exits(0);
    run(&folder, "check b.jsonc --fail-on error --max-diagnostics 2").refuses("--max-diagnostics");
    let ran = check(&folder, "b.jsonc --max-diagnostics 2").exits(1);
    assert_eq!(ran.found(), ["b.jsonc:1:4 519", "b.jsonc:1:9 lsp_too_many_diagnostics"]);
}

#[test]
fn a_chosen_language_beats_the_name() {
    let folder = Workspace::new(&[("a.jsonl", "[\n1\n]"), ("tsconfig.json", "[1,] // c")]);
    check(&folder, "--language json a.jsonl").exits(0);
    check(&folder, "--language jsonc tsconfig.json").exits(0);
    assert_eq!(check(&folder, "--language json tsconfig.json").exits(1).found().len(), 2);
}

#[test]
fn a_last_error_is_shown_among_too_many_warnings() {
    let folder = Workspace::new(&[("a.json", r#"{"a":1,"a":1,"a":1,"a":1 "b":1}"#)]);
    assert_eq!(
        check(&folder, "--max-diagnostics 3 a.json").exits(1).found(),
        ["a.json:1:8 520", "a.json:1:26 514", "a.json:1:14 lsp_too_many_diagnostics"]
    );
}

#[test]
fn a_gwdk_file_with_an_overlong_name_is_not_passed() {
    for (len, status) in [(1024, 0), (1025, 2)] {
        let page = format!(
            "package {}\nroute \"/\"\nguard public\nview {{\n<p>x</p>\n}}\n",
            "a".repeat(len)
        );
        let ran = check(&Workspace::new(&[("a.page.gwdk", &page)]), "").exits(status);
        assert_eq!(ran.err.contains("A name is over 1 KiB"), status == 2);
    }
}
