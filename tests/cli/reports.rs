//! The output formats, and that no file can act on whoever reads them.

use serde_json::json;
use support::Workspace;

use crate::run::{check, command, finish, pipe, run};

#[test]
fn a_person_gets_the_place_the_line_and_a_summary() {
    let folder = Workspace::new(&[("a.json", "{\n\t\"東京\": 1 \"b\": 2\n}\n"), ("b.json", "1")]);
    let expected = "\
a.json:2:10: error: Expected a comma before this. [514]
  2 |   \"東京\": 1 \"b\": 2
    |             ^^^

1 error in 2 files. 2 checked for syntax only (no schema).
";
    assert_eq!(run(&folder, "check").exits(1).out, expected);
}

#[test]
fn a_minified_line_is_clipped_around_the_fault() {
    let text = format!("[{0}oops,{0}1]", "\"é\",".repeat(5000));
    let ran = pipe(&Workspace::new(&[]), "check -", text).exits(1);
    let [_, line, marks] = Vec::from_iter(ran.out.lines().take(3))[..] else { panic!("{ran:?}") };
    assert!(line.len() < 160 && line.starts_with("  1 | …") && line.ends_with('…'), "{line}");
    assert_eq!(String::from_iter(line.chars().skip(marks.find('^').unwrap()).take(4)), "oops");
}

#[cfg(unix)]
#[test]
fn neither_a_name_nor_a_text_can_command_a_terminal_or_a_runner() {
    let folder = Workspace::new(&[("::stop\n\x1B[2J,%.json", "[\"\x1B[2J\u{202E} ##[error]\" x]")]);
    for line in ["check", "fmt"] {
        let ran = run(&folder, line);
        let all = ran.out + &ran.err;
        assert!(!all.contains(['\x1B', '\u{202E}']) && !all.contains("##["), "{all}");
        assert!(all.contains("stop") && !all.lines().any(|line| line.starts_with("::")), "{all}");
    }
    let start = r"::error file=%3A%3Astop%0A\u{1b}[2J%2C%25.json,line=1,";
    let ran = run(&folder, "check --output-format github").exits(1);
    assert!(
        ran.out.lines().next().is_some() && ran.out.lines().all(|line| line.starts_with(start)),
        "{ran:?}"
    );
}

#[test]
fn json_counts_columns_in_characters_and_in_utf16() {
    let ran = check(&Workspace::new(&[("a.json", "[\"🌊\" 12]")]), "").exits(1);
    let expected = json!({
        "file": "a.json", "line": 1, "column": 6, "endLine": 1, "endColumn": 8,
        "utf16Column": 7, "utf16EndColumn": 9,
        "severity": "error", "code": 514, "message": "Expected a comma before this.",
    });
    assert_eq!(ran.json()["diagnostics"], json!([expected]));
    assert!(check(&Workspace::new(&[]), "").exits(0).found().is_empty());
}

#[test]
fn github_gets_an_annotation_for_each_fault_and_each_refusal() {
    let ran =
        run(&Workspace::new(&[("a.jsonc", "[1,]")]), "check --output-format github a.jsonc b.json");
    let expected = "\
::warning file=a.jsonc,line=1,col=3,endColumn=4,endLine=1,title=plimsoll (519)::Trailing comma: no item follows it.
::error file=b.json,title=plimsoll (not checked)::There is no such file or folder.
";
    assert_eq!(ran.exits(2).out, expected);
}

#[test]
fn sarif_has_results_rules_and_whether_all_was_checked() {
    let folder = Workspace::new(&[("d/é x.json", "[1 2]")]);
    let log = run(&folder, "check --output-format sarif d gone.json").exits(2).json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(
        json!([log["version"], result["ruleId"], result["level"]]),
        json!(["2.1.0", "514", "error"])
    );
    let place = json!({
        "artifactLocation": {"uri": "d/%C3%A9%20x.json"},
        "region": {"startLine": 1, "startColumn": 4, "endLine": 1, "endColumn": 5},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    assert_eq!(run["tool"]["driver"]["rules"], json!([{"id": "514"}]));
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let folder = Workspace::new(&[("a.json", "[1 2]")]);
    let is_coloured = |line, names: &[&str]| {
        let values = names.iter().map(|name| (name, "1"));
        finish(command(&folder, line).envs(values), "").out.contains('\x1B')
    };
    assert!(!is_coloured("check", &[]));
    assert!(is_coloured("check", &["CLICOLOR_FORCE"]));
    assert!(!is_coloured("check", &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(is_coloured("check --color always", &["NO_COLOR"]));
    assert!(!is_coloured("check --color always --output-format json", &[]));
}

#[test]
fn code_hosts_get_paths_from_the_repositorys_root() {
    let folder = Workspace::new(&[("repo/.git/HEAD", ""), ("repo/a/b/c.json", "[1 2]")]);
    folder.write("repo/other/d.txt", "");
    let absolute = folder.path("repo/a/b/c.json").display().to_string();
    for (working, path) in
        [("repo/a", "."), ("repo/other", "../a/b/c.json"), ("", "repo"), ("repo", &*absolute)]
    {
        let report = |format| {
            let mut command = command(&folder, &format!("check --output-format {format}"));
            finish(command.arg(path).current_dir(folder.path(working)), "").exits(1)
        };
        assert!(report("github").out.starts_with("::error file=a/b/c.json,"), "{working} {path}");
        let place = &report("sarif").json()["runs"][0]["results"][0]["locations"][0];
        assert_eq!(place["physicalLocation"]["artifactLocation"]["uri"], "a/b/c.json");
    }
}
