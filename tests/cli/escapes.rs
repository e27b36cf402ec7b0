//! No file can command a terminal or a CI runner, and yet programs get its text unchanged.

#![cfg(unix)]

use std::process::Command;

use support::Workspace;

use crate::run::{Ran, command, finish, run};

const NAME: &str = "::x::##[error]\x1B[2J\u{9B} \"\n::y::.jsonc";
const TEXT: &str =
    "/*\n::error::a\n\r::error::b\n*/\n[1,\"##[group] ##vso[task.x]\u{9B}\"] // \x1B[2J\n";

#[track_caller]
fn assert_harmless(ran: &Ran, own_commands: &str) {
    for line in ran.out.split(['\n', '\r']).chain(ran.err.split(['\n', '\r'])) {
        let is_command = line.trim_start().starts_with("::") && !line.starts_with(own_commands);
        let is_obeyed = ["##[", "##vso[", "\x1B", "\u{9B}"].iter().any(|it| line.contains(it));
        assert!(!is_command && !is_obeyed, "{line:?}");
    }
}

fn apply(folder: &Workspace, diff: &str) {
    folder.write("changes.diff", diff);
    let mut git = Command::new("git");
    git.args(["apply", "changes.diff"]).current_dir(folder.path(""));
    let output = git.output().expect("git is installed");
    assert!(output.status.success(), "{output:?}\n{diff}");
}

#[test]
fn every_report_is_harmless_and_json_still_has_the_real_text() {
    let key = "##[error] ##vso[task.x]\u{9B}";
    let schema = serde_json::json!({"required": [key]}).to_string();
    let folder = Workspace::new(&[(NAME, "{}"), ("s", &schema)]);
    folder.write(&format!("not-text{NAME}"), b"\0\0\0\0");
    for format in ["human", "json", "github", "sarif"] {
        let ran = run(&folder, &format!("check --schema s --output-format {format}")).exits(2);
        assert_harmless(&ran, if format == "github" { "::" } else { "none" });
        if format == "json" {
            assert_eq!(ran.json()["diagnostics"][0]["file"], NAME);
            assert_eq!(ran.json()["unchecked"][0]["file"], format!("not-text{NAME}"));
        }
    }
    let as_flag = finish(command(&folder, "check").arg(format!("--{NAME}")), "");
    assert_harmless(&as_flag.refuses("unexpected argument"), "none");
}

#[test]
fn a_diff_is_escaped_for_a_runner() {
    let folder = Workspace::new(&[(NAME, TEXT)]);
    for runner in ["GITHUB_ACTIONS", "TF_BUILD"] {
        let ran = finish(command(&folder, "fmt --check --diff").env(runner, "true"), "").exits(1);
        assert_harmless(&ran, "none");
        assert!(ran.out.contains("[group]") && ran.err.contains("redirect it to a file"));
    }
}

#[test]
fn a_diff_applies_from_a_pipe_and_in_ci_from_a_file() {
    for is_ci in [false, true] {
        let folder =
            Workspace::new(&[(NAME, TEXT), ("a b.json", "[1,\r2]"), ("c.json", "[1]\r\n")]);
        let mut command = command(&folder, "fmt --diff");
        let diff = if is_ci {
            let file = std::fs::File::create(folder.path("out")).unwrap();
            finish(command.env("GITHUB_ACTIONS", "true").stdout(file), "").exits(1);
            folder.read("out")
        } else {
            finish(&mut command, "").exits(1).out
        };
        apply(&folder, &diff);
        run(&folder, "fmt --check").exits(0);
    }
}

#[test]
fn an_ordinary_diff_is_the_same_in_ci() {
    let folder = Workspace::new(&[("é.json", "{\r\n\t\"## a\":\"b::c\"}\r\n")]);
    let in_ci = finish(command(&folder, "fmt --diff").env("GITHUB_ACTIONS", "true"), "");
    assert_eq!(in_ci.exits(1).out, run(&folder, "fmt --diff").out);
}
