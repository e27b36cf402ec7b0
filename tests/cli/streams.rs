//! JSON Lines of any size, and pipes.

use std::io::{Read, Write};

use support::Workspace;

use crate::run::{check, command, pipe, run};

/// Numbered lines that fill several batches, each of which `line` may replace.
fn lines(line: impl Fn(usize) -> Option<&'static str>) -> String {
    let usual = |number| format!("{{\"id\":{number},\"name\":\"quay\"}}");
    (1..=12_000)
        .map(|number| line(number).map_or_else(|| usual(number), Into::into) + "\n")
        .collect()
}

/// This makes a file that fits in memory stream all the same.
const STREAM: &str = "--max-document-bytes 1KiB";

#[test]
fn a_streamed_file_gives_the_report_of_a_whole_one() {
    let text = lines(|number| {
        [(5, "[1 2]"), (7, ""), (11, "\u{FEFF}1")]
            .iter()
            .find(|it| number % (it.0 * 31) == 0)
            .map(|it| it.1)
    });
    let folder = Workspace::new(&[("a.jsonl", &(text + "{"))]);
    for flags in ["", "--max-diagnostics 50", "--max-diagnostics 1"] {
        let whole = check(&folder, flags).exits(1);
        assert_eq!(check(&folder, &format!("{flags} {STREAM}")).exits(1).out, whole.out, "{flags}");
    }
    assert_eq!(check(&folder, STREAM).found().last().unwrap(), "a.jsonl:12001:1 518");
}

#[test]
fn a_streamed_file_is_formatted_in_the_style_of_its_start() {
    let text = lines(|number| (number == 1).then_some("[\"\\\",\", 1]"));
    let folder = Workspace::new(&[("whole.jsonl", &text), ("streamed.jsonl", &text)]);
    run(&folder, "fmt --sort-keys whole.jsonl").exits(0);
    run(&folder, &format!("fmt --sort-keys streamed.jsonl {STREAM}")).exits(0);
    let whole = folder.read("whole.jsonl");
    assert!(whole.ends_with("{\"id\": 12000, \"name\": \"quay\"}\n"));
    assert!(folder.read("streamed.jsonl") == whole);
    assert!(pipe(&folder, "fmt --language jsonl -", text).exits(0).out == whole);
}

#[test]
fn a_streamed_diff_counts_lines_from_the_start_of_the_file() {
    let folder = Workspace::new(&[("a.jsonl", &lines(|number| (number == 9000).then_some("[ ]")))]);
    let expected = "--- a/a.jsonl\n+++ b/a.jsonl\n@@ -9000,1 +9000,1 @@\n-[ ]\n+[]\n";
    assert_eq!(run(&folder, &format!("fmt --diff {STREAM}")).exits(1).out, expected);
}

#[test]
fn a_late_fault_leaves_a_streamed_file_as_it_was() {
    let text =
        lines(|number| [(2, "[ ]"), (11_000, "[")].iter().find(|it| it.0 == number).map(|it| it.1));
    let folder = Workspace::new(&[("a.jsonl", &text)]);
    run(&folder, &format!("fmt {STREAM}")).refuses("a.jsonl:11000:1: error");
    assert!(folder.read("a.jsonl") == text);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn a_line_over_the_limit_is_named_with_the_flag() {
    let folder = Workspace::new(&[("a.jsonl", &(lines(|_| None) + &"1".repeat(1025)))]);
    for name in ["check", "fmt"] {
        let ran = run(&folder, &format!("{name} {STREAM}")).refuses("--max-document-bytes");
        assert!(ran.err.starts_with("a.jsonl:12001: not "), "{}", ran.err);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_follow_the_length_of_a_stream() {
    let block = format!("\"{}\"\n", "x".repeat(1021)).repeat(1024);
    for line in ["check --language jsonl -", "fmt --check --language jsonl -"] {
        let mut child = command(&Workspace::new(&[]), line).current_dir("/").spawn().unwrap();
        let stdin = child.stdin.as_mut().unwrap();
        (0..80).for_each(|_| stdin.write_all(block.as_bytes()).unwrap());
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).unwrap();
        assert!(peak.parse::<usize>().unwrap() < 64 * 1024, "{peak} KiB");
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_closed_pipe_ends_the_work_quietly() {
    let folder = Workspace::new(&[("a.jsonl", &lines(|number| (number > 1).then_some("[1 2]")))]);
    for (line, code) in [("check --max-diagnostics 20000", 1), ("fmt --language jsonl -", 0)] {
        let mut child = command(&folder, line).spawn().unwrap();
        let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        // The input never ends, so only the closed output can end the command.
        let writer =
            std::thread::spawn(move || while stdin.write_all(&b"[1]\n".repeat(999)).is_ok() {});
        stdout.read_exact(&mut [0]).unwrap();
        drop(stdout);
        let ended = child.wait_with_output().unwrap();
        assert_eq!(
            (ended.status.code(), &*String::from_utf8_lossy(&ended.stderr)),
            (Some(code), "")
        );
        writer.join().unwrap();
    }
}

#[test]
fn warnings_up_to_the_limit_hide_no_later_error() {
    let text = lines(|number| [6000, 11_000].contains(&number).then_some("[1 2]"));
    let schema = r#"{"properties": {"id": {"type": "string"}}}"#;
    let folder = Workspace::new(&[("a.jsonl", &text), ("s", schema)]);
    let flags = "--schema s --max-diagnostics 3000";
    let streamed = check(&folder, &format!("{flags} {STREAM}")).exits(1);
    assert!(streamed.out == check(&folder, flags).out);
    let piped = format!("check --output-format json {flags} --stdin-filename a.jsonl -");
    for found in [streamed.found(), pipe(&folder, &piped, &text).exits(1).found()] {
        assert_eq!(found.len(), 3000);
        assert_eq!(found[2997..2999], ["a.jsonl:6000:4 514", "a.jsonl:11000:4 514"]);
        assert!(found[2999].ends_with("lsp_too_many_diagnostics"));
    }
}

#[test]
fn several_values_in_a_pipe_get_advice_that_a_pipe_can_follow() {
    let (folder, text) = (Workspace::new(&[]), "{\"a\":1}\n{\"a\":2}\n");
    pipe(&folder, "fmt -", text).refuses("use --language jsonl");
    assert!(pipe(&folder, "check -", text).exits(1).out.contains("use --language jsonl"));
    assert_eq!(pipe(&folder, "fmt --language jsonl -", text).exits(0).out, text);
}
