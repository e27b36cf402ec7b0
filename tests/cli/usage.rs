//! Help, completions and mistakes on the command line.

use support::{Workspace, project};

use crate::run::run;

#[test]
fn each_command_has_help_with_examples() {
    let folder = Workspace::new(&[]);
    for line in ["--help", "check --help", "fmt --help"] {
        assert!(run(&folder, line).exits(0).out.contains("Examples:\n  plimsoll "), "{line}");
    }
    assert_eq!(run(&folder, "--version").out, format!("plimsoll {}\n", env!("CARGO_PKG_VERSION")));
    run(&folder, "fmt --indent 0").refuses("--indent");
}

#[test]
fn completions_know_the_flags_of_each_command() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = run(&Workspace::new(&[]), &format!("completions {shell}")).exits(0).out;
        assert!(script.contains("output-format") && script.contains("sort-keys"), "{shell}");
    }
}

#[test]
fn every_flag_in_the_manual_exists() {
    let folder = Workspace::new(&[]);
    let help = run(&folder, "check --help").out + &run(&folder, "fmt --help").out;
    let manual = std::fs::read_to_string(project("docs/cli.md")).unwrap();
    let words = manual.split(|c: char| !c.is_ascii_lowercase() && c != '-');
    let is_flag = |word: &&str| word.starts_with("--") && !word.starts_with("---");
    let usage = words.take_while(|word| *word != "cargo").filter(is_flag);
    assert_eq!(Vec::from_iter(usage.filter(|flag| !help.contains(flag))), [""; 0]);
}

#[test]
fn a_command_s_help_lists_only_the_flags_that_bear_on_it() {
    let help = |command: &str| run(&Workspace::new(&[]), &format!("{command} --help")).exits(0).out;
    assert!(help("check").contains("--max-schema-steps") && help("fmt").contains("--max-reply"));
    for command in ["check", "fmt", "completions"] {
        assert!(!["--stdio", "--max-header"].iter().any(|flag| help(command).contains(flag)));
    }
}

#[test]
fn short_help_fits_in_40_lines_and_leaves_the_limits_to_long_help() {
    let help = |line: String| run(&Workspace::new(&[]), line.trim()).exits(0).out;
    for command in ["", "check", "fmt", "lsp", "mcp", "guard lsp", "guard mcp"] {
        let short = help(format!("{command} -h"));
        assert!(short.lines().count() <= 40 && !short.contains("Limits:"), "{short}");
        assert!(help(format!("{command} --help")).contains("Limits:"), "{command}");
    }
}
