//! The `check` tool.

use serde_json::{Value, json};
use support::Workspace;
use support::mcp::{Ask, Piped};

const PORTS: &str = r#"{"items": {"properties": {"port": {"type": "integer"}}}}"#;

#[test]
fn it_finds_what_the_command_line_finds() {
    let folder = Workspace::new(&[
        ("s.json", r#"{"properties": {"é": {"maximum": 1}}}"#),
        ("my é/a.json", "\u{FEFF}{\"$schema\": \"../s.json\",\r\n \"é\": 2, \"b\": [1 2]}"),
        ("b.jsonl", "1\n{\n3\n"),
        ("c.gwdk", "package shop\ntitel \"x\"\n"),
    ]);
    folder.write("d.json", b"[\"\xE9\"]");
    let mut server = Piped::start(&folder, "");
    for path in ["my é/a.json", "b.jsonl", "c.gwdk", "d.json"] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        command.args(["check", "--output-format", "json", path]).envs(support::isolated());
        let printed = command.current_dir(folder.path("")).output().unwrap().stdout;
        let essence = |report: Value| {
            let fields = ["line", "column", "endLine", "endColumn", "severity", "message"];
            Vec::from_iter(
                report["diagnostics"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| fields.map(|name| it[name].clone())),
            )
        };
        let found = essence(server.tool("check", json!({"path": path})));
        assert!(
            !found.is_empty() && found == essence(serde_json::from_slice(&printed).unwrap()),
            "{path}"
        );
    }
    let report = server.tool("check", json!({"path": "my é/a.json"}));
    assert_eq!(
        (&report["schemas"], &report["diagnostics"][0]["pointer"]),
        (&json!(["s.json"]), &json!("/é"))
    );
}

#[test]
fn a_schema_is_a_path_a_url_or_itself() {
    let folder = Workspace::new(&[
        ("s.json", PORTS),
        ("all.json", &format!(r#"{{"$defs": {{"a": {PORTS}}}}}"#)),
    ]);
    let mut server = Piped::start(&folder, "");
    let object: Value = serde_json::from_str(PORTS).unwrap();
    let forms = [
        json!("s.json"),
        json!("all.json#/$defs/a"),
        json!(folder.uri("s.json")),
        json!(PORTS),
        object,
    ];
    for schema in forms.into_iter().chain([json!({"$ref": "s.json"})]) {
        let report = server.tool(
            "check",
            json!({"text": r#"[{"port": "1"}]"#, "language": "json", "schema": schema}),
        );
        assert_eq!(
            (&report["ok"], &report["diagnostics"][0]["pointer"]),
            (&json!(false), &json!("/0/port")),
            "{schema}"
        );
    }
    server.fails("check", json!({"path": "s.json", "schema": "absent.json"}), "absent.json");
    let report =
        server.tool("check", json!({"text": "// none", "language": "jsonc", "schema": {}}));
    assert_eq!(report["diagnostics"][0]["code"], "empty_document");
}

#[test]
fn a_schema_that_may_have_lost_digits_is_refused() {
    let (folder, long) = (Workspace::new(&[]), "123456789012345678901234567890");
    let mut server = Piped::start(&folder, "");
    let arguments = |schema: Value| json!({"text": long, "language": "json", "schema": schema});
    let written = format!(r#"{{"const": {long}}}"#);
    server.fails("check", arguments(serde_json::from_str(&written).unwrap()), "as a string");
    for schema in [json!(written), json!({"maximum": 1e30}), json!({"maximum": f64::MAX})] {
        assert_eq!(server.tool("check", arguments(schema))["ok"], true);
    }
}

#[test]
fn a_changed_schema_counts_at_once_and_a_missing_one_is_no_pass() {
    let folder = Workspace::new(&[("a.json", r#"{"$schema": "s.json"}"#)]);
    let mut server = Piped::start(&folder, "");
    let mut verdict = || {
        let report = server.tool("check", json!({"path": "a.json"}));
        [report["ok"] == true, report["complete"] == true]
    };
    assert_eq!(verdict(), [false, false]);
    folder.write("s.json", r#"{"type": "object"}"#);
    assert_eq!(verdict(), [true, true]);
    folder.write("s.json", r#"{"type": "string"}"#);
    assert_eq!(verdict(), [false, true]);
}

#[test]
fn text_needs_a_language_or_a_name_and_no_path() {
    let settings =
        r#"{"json.schemas": [{"fileMatch": ["app.json"], "schema": {"required": ["a"]}}]}"#;
    let folder = Workspace::new(&[(".vscode/settings.json", settings)]);
    let mut server = Piped::start(&folder, "");
    assert_eq!(
        server.tool("check", json!({"text": "{}", "filename": "new/app.json"}))["warnings"],
        1
    );
    for (language, errors) in [("json", 1), ("jsonc", 0)] {
        assert_eq!(
            server.tool("check", json!({"text": "1 // one", "language": language}))["errors"],
            errors
        );
    }
    assert_eq!(
        server.tool("check", json!({"text": "titel \"x\"", "language": "gwdk"}))["ok"],
        false
    );
    for arguments in
        [json!({}), json!({"text": "1"}), json!({"text": "1", "language": "json", "path": "a"})]
    {
        server.fails("check", arguments, "Give either");
    }
}

#[test]
fn pages_hold_every_diagnostic_once() {
    let folder = Workspace::new(&[("a.jsonl", &"\"x\"\n".repeat(1200))]);
    let mut server = Piped::start(&folder, "");
    let mut arguments = json!({"path": "a.jsonl", "schema": {"type": "number"}});
    let first = server.tool("check", arguments.clone());
    assert_eq!((&first["total"], &first["nextOffset"]), (&json!(1200), &json!(50)));
    assert!(first["note"].as_str().unwrap().contains("offset 50"));
    let mut lines = Vec::new();
    (arguments["offset"], arguments["limit"]) = (json!(0), json!(500));
    while !arguments["offset"].is_null() {
        let page = server.tool("check", arguments.clone());
        lines.extend(page["diagnostics"].as_array().unwrap().iter().map(|it| it["line"].clone()));
        arguments["offset"] = page["nextOffset"].clone();
    }
    assert_eq!(lines, Vec::from_iter(1..=1200));

    let cut = Piped::start(&folder, "--max-diagnostics 7").tool("check", arguments);
    assert!(
        cut["complete"] == false && cut["note"].as_str().unwrap().contains("--max-diagnostics")
    );
}
