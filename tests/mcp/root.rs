//! Nothing outside `--root` is read, by any way in.

#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};
use support::Workspace;
use support::mcp::{Ask, Piped, call};

const SECRET: &str = r#"{"$id": "urn:secret", "const": "SECRET", "description": "SECRET"}"#;
const TOOLS: [&str; 5] = ["check", "outline", "read", "describe", "format"];

/// A root named `in`, beside a secret and with links to that.
fn scene(files: &[(&str, &str)]) -> (Workspace, Piped) {
    let own = [
        ("secret.json", SECRET),
        ("inn/secret.json", SECRET),
        ("in/a.json", "1"),
        ("in/sub/b.json", "2"),
    ];
    let folder = Workspace::new(&[&own, files].concat());
    let links =
        [("../secret.json", "in/link.json"), ("..", "in/up"), ("../gone", "in/dangling.json")];
    for (target, link) in links.into_iter().chain([("a.json", "in/own.json"), ("in", "alias")]) {
        symlink(target, folder.path(link)).unwrap();
    }
    let server = Piped::start(&folder, "--root alias");
    (folder, server)
}

fn ways_out(folder: &Workspace) -> Vec<String> {
    let relative = [
        "../secret.json",
        "sub/../../secret.json",
        "../inn/secret.json",
        "link.json",
        "up/secret.json",
    ];
    let absolute = [folder.path("secret.json").display().to_string(), folder.uri("secret.json")];
    let escaped = [
        folder.uri("in/%2e%2e/secret.json"),
        folder.uri("in/..%2fsecret.json"),
        folder.uri("in/link.json"),
    ];
    relative.map(String::from).into_iter().chain(absolute).chain(escaped).collect()
}

#[track_caller]
fn keeps_the_secret(server: &mut Piped, tool: &str, arguments: Value) {
    let answer = server.ask(call(1, tool, arguments.clone())).to_string();
    assert!(
        !answer.contains("SECRET") && !answer.contains(r#""ok":true"#),
        "{arguments}: {answer}"
    );
}

#[test]
fn no_path_leads_outside_or_tells_what_is_there() {
    let (folder, mut server) = scene(&[]);
    let absent = ["../absent.json", "up/absent.json", "up/absent/a.json", "dangling.json", "/"];
    for path in ways_out(&folder).into_iter().chain(absent.map(String::from)) {
        for tool in TOOLS {
            let text = server.fails(tool, json!({"path": path}), "outside");
            assert!(!text.contains("SECRET"));
        }
        server.fails("format", json!({"text": "1", "filename": path}), "outside");
    }
    let absolute = ["in/a.json", "alias/a.json"].map(|it| folder.path(it).display().to_string());
    for path in [
        "own.json",
        "./sub/../a.json",
        "../in/a.json",
        &folder.uri("in/a.json"),
        &absolute[0],
        &absolute[1],
    ] {
        assert_eq!(server.tool("read", json!({"path": path}))["value"], 1, "{path}");
    }
}

#[test]
fn a_file_that_becomes_a_link_is_not_served_from_memory_or_from_outside() {
    let (folder, mut server) = scene(&[("in/s.json", "{}")]);
    let arguments = json!({"path": "a.json", "schema": "s.json"});
    assert_eq!(server.tool("check", arguments.clone())["ok"], true);
    for name in ["in/s.json", "in/a.json"] {
        std::fs::remove_file(folder.path(name)).unwrap();
        symlink("../secret.json", folder.path(name)).unwrap();
        server.fails("check", arguments.clone(), "outside");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_link_that_keeps_changing_never_leads_outside() {
    let (folder, mut server) = scene(&[("in/sub/secret.json", "false")]);
    let (next, link) = (folder.path("in/next"), folder.path("in/turning"));
    let mut ask = || {
        for _ in 0..400 {
            keeps_the_secret(&mut server, "read", json!({"path": "turning/secret.json"}));
            keeps_the_secret(
                &mut server,
                "check",
                json!({"path": "a.json", "schema": "turning/secret.json"}),
            );
        }
    };
    std::thread::scope(|scope| {
        let asking = scope.spawn(&mut ask);
        for target in ["sub", ".."].into_iter().cycle().take_while(|_| !asking.is_finished()) {
            symlink(target, &next).unwrap();
            std::fs::rename(&next, &link).unwrap();
        }
    });
}

#[test]
fn no_schema_or_reference_leads_outside() {
    let (folder, mut server) = scene(&[("in/s.json", SECRET)]);
    let shown = server.tool("check", json!({"path": "a.json", "schema": "s.json"})).to_string();
    assert!(shown.contains("SECRET"), "a schema that is read does show");
    std::fs::remove_file(folder.path("in/s.json")).unwrap();

    for (at, way) in ways_out(&folder).into_iter().enumerate() {
        let [declaring, referring, set] = ["d", "r", "s"].map(|it| format!("{it}{at}.json"));
        folder.write(&format!("in/{declaring}"), json!({"$schema": way}).to_string());
        folder.write(&format!("in/{referring}"), json!({"$ref": way}).to_string());
        let settings = json!({"json.schemas": [{"fileMatch": [set], "url": way}]});
        folder.write("in/.vscode/settings.json", settings.to_string());
        folder.write(&format!("in/{set}"), "1");
        let schemas = [
            json!(way),
            json!(referring),
            json!({"$ref": way}),
            json!({"$dynamicRef": way}),
            json!({"$schema": way, "const": 0}),
            json!({"$id": way, "$ref": "secret.json", "const": 0}),
            json!({"$id": folder.uri("x.json"), "$ref": "secret.json"}),
            json!({"$ref": "urn:secret"}),
        ];
        for tool in ["check", "describe"] {
            keeps_the_secret(&mut server, tool, json!({"path": declaring}));
            keeps_the_secret(&mut server, tool, json!({"path": set}));
            for schema in &schemas {
                keeps_the_secret(&mut server, tool, json!({"path": "a.json", "schema": schema}));
            }
        }
        let text = json!({"$schema": way}).to_string();
        keeps_the_secret(&mut server, "check", json!({"text": text, "language": "json"}));
    }
}

#[test]
fn settings_and_styles_outside_do_not_count() {
    let settings =
        r#"{"json.schemas": [{"fileMatch": ["*.json"], "schema": {"const": "SECRET"}}]}"#;
    let (folder, mut server) =
        scene(&[(".vscode/settings.json", settings), (".editorconfig", "[*]\nindent_size = 7")]);
    symlink("../../.vscode", folder.path("in/sub/.vscode")).unwrap();
    symlink("../../.editorconfig", folder.path("in/sub/.editorconfig")).unwrap();
    for name in ["c.json", "sub/c.json"] {
        let arguments = json!({"text": "[1]", "filename": name});
        assert_eq!(server.tool("check", arguments.clone())["schemas"], json!([]));
        assert_eq!(server.tool("format", arguments)["text"], "[\n  1\n]");
    }
}

#[test]
fn a_gwdk_project_ends_at_the_root() {
    let page =
        |id: &str| format!("package shop\npage {id}\nroute \"/\"\nguard public\nview {{\n}}\n");
    let config =
        r#"var Config = gowdk.Config{Source: gowdk.SourceConfig{Include: []string{"**/*.gwdk"}}}"#;
    let (own, other) = (page("home"), page("SECRET"));
    let check = |server: &mut Piped| server.tool("check", json!({"path": "home.gwdk"}));
    let (folder, mut server) =
        scene(&[("gowdk.config.go", config), ("in/home.gwdk", &own), ("other.gwdk", &other)]);
    let alone = check(&mut server);
    assert!(alone["total"] == 0 && alone["note"].as_str().unwrap().contains("without its project"));
    folder.write("in/gowdk.config.go", config);
    symlink("../other.gwdk", folder.path("in/other.gwdk")).unwrap();
    assert_eq!(check(&mut server)["total"], 0);
    // The same file inside does clash, and the very next call sees it.
    folder.write("in/inside.gwdk", other);
    assert_eq!(check(&mut server)["errors"], 1);
}

#[test]
fn pipes_devices_and_loops_are_refused_without_waiting() {
    let page = "package shop\nroute \"/\"\nguard public\nview {\n}\n";
    let (folder, mut server) = scene(&[("in/home.gwdk", page), ("in/.vscode/keep", "")]);
    let pipes = [
        "pipe.json",
        ".editorconfig",
        ".vscode/settings.json",
        "pipe.gwdk",
        "gowdk.config.go",
        "go.mod",
    ];
    assert!(
        Command::new("mkfifo")
            .args(pipes)
            .current_dir(folder.path("in"))
            .status()
            .unwrap()
            .success()
    );
    symlink("loop.json", folder.path("in/loop.json")).unwrap();
    for tool in TOOLS {
        for path in ["pipe.json", "sub", "."] {
            server.fails(tool, json!({"path": path}), "not a regular file");
        }
        for path in ["loop.json", "a\0.json", "", &"a/".repeat(100_000)] {
            server.fails(tool, json!({"path": path}), "");
        }
    }
    server.fails("check", json!({"path": "a.json", "schema": "pipe.json"}), "");
    assert_eq!(server.tool("format", json!({"path": "a.json"}))["text"], "1");
    for path in ["a.json", "home.gwdk"] {
        assert_eq!(server.tool("check", json!({"path": path}))["ok"], true);
    }
    let mut devices = Piped::start(&folder, "--root /dev");
    devices.fails("read", json!({"path": "zero"}), "not a regular file");
    devices.fails("check", json!({"text": "1", "language": "json", "schema": "zero"}), "");
}
