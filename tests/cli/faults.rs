//! What goes wrong around a command: it is killed, its files vanish, or nobody reads its output.

use std::io::{Read, Write};

use support::Workspace;

use crate::run::{check, command, run};

fn names(folder: &Workspace) -> Vec<String> {
    let entries = folder.path("").read_dir().unwrap();
    entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into()).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_during_fmt_loses_nothing_and_leaves_nothing() {
    let text = "{\"a\":1}\n".to_owned() + &"{\"a\" : [1 ,2]}\n".repeat(1_000_000);
    let folder = Workspace::new(&[("log.jsonl", &text)]);
    let mut child = command(&folder, "fmt log.jsonl").spawn().unwrap();
    let has_written = |id| {
        let io = std::fs::read_to_string(format!("/proc/{id}/io")).unwrap();
        !io.contains("wchar: 0\n")
    };
    while !has_written(child.id()) {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::yield_now();
    }
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    assert!(folder.read("log.jsonl") == text);
    assert_eq!(names(&folder), ["log.jsonl"]);
}

#[test]
fn files_that_vanish_during_a_walk_are_reported_and_not_made_again() {
    for line in ["check", "fmt --diff"] {
        // So much is printed that the command waits for its reader long before the walk ends.
        let text = if line == "check" { "[1 2 3 4 5 6 7 8 9]" } else { "[1,2,3,4,5,6,7,8,9]" };
        let folder = Workspace::new(&[]);
        let paths = Vec::from_iter((0..3000).map(|at| format!("{at:0>100}.json")));
        paths.iter().for_each(|path| folder.write(path, text));
        let mut child = command(&folder, line).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        std::fs::remove_file(folder.path(&paths[2999])).unwrap();
        let output = child.wait_with_output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(log.contains("2999.json") && log.contains("no such file"), "{log}");
        assert_eq!((output.status.code(), names(&folder).len()), (Some(2), 2999));
    }
}

#[test]
fn closed_outputs_do_not_stop_fmt_or_make_a_fault_pass() {
    for (line, input, code) in [("fmt a.json -", "", 0), ("check -", "[1 2]", 1), ("fmt -", "[", 2)]
    {
        let folder = Workspace::new(&[("a.json", "[1]")]);
        let mut child = command(&folder, line).spawn().unwrap();
        (child.stdout, child.stderr) = (None, None);
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(code), "{line}");
        assert_eq!(folder.read("a.json") == "[\n  1\n]", code == 0);
    }
}

#[test]
fn a_file_with_no_value_fails_a_chosen_schema() {
    let folder =
        Workspace::new(&[("s.json", "{}"), ("a.jsonc", "// none\n"), ("b.json", "\u{FEFF} ")]);
    let found = check(&folder, "--schema s.json a.jsonc b.json").exits(1).found();
    assert_eq!(found, ["a.jsonc:1:1 empty_document", "b.json:1:1 empty_document"]);
}

#[test]
fn a_gwdk_file_with_lone_returns_is_told_so() {
    let folder =
        Workspace::new(&[("a.gwdk", "package shop\rroute \"/\"\rguard public\rview {\r}\r")]);
    assert_eq!(check(&folder, "a.gwdk").exits(1).found(), ["a.gwdk:1:13 lone_carriage_return"]);
    run(&folder, "fmt a.gwdk").refuses("CR alone");
}

#[test]
fn settings_may_be_as_vs_code_saves_them() {
    let settings = r#"{
        // Comments, dotted keys and a trailing comma.
        "json": {"validate": true},
        "json.validate.enable": false,
        "json.schemas": [{"fileMatch": ["a.json"], "schema": {"properties": {"a.b": false}}}],
    }"#;
    let folder = Workspace::new(&[("saved", settings), ("a.json", r#"{"a.b": 1}"#)]);
    assert_eq!(check(&folder, "--settings saved a.json").exits(1).found().len(), 1);
}
