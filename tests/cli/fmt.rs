//! What `fmt` writes, and what it leaves alone.

use support::Workspace;

use crate::run::{pipe, run};

#[test]
fn check_and_diff_write_nothing_and_fail_on_a_difference() {
    let folder = Workspace::new(&[("a.json", "{\"a\":1}"), ("b.json", "[]\n")]);
    assert_eq!(run(&folder, "fmt --check").exits(1).out, "a.json\n");
    let end = "\\ No newline at end of file\n";
    let diff = format!(
        "--- a/a.json\n+++ b/a.json\n@@ -1,1 +1,3 @@\n-{{\"a\":1}}\n{end}+{{\n+  \"a\": 1\n+}}\n{end}"
    );
    assert_eq!(run(&folder, "fmt --diff").exits(1).out, diff);
    assert_eq!(folder.read("a.json"), "{\"a\":1}");

    assert_eq!(run(&folder, "fmt").exits(0).err, "1 file formatted, 1 already formatted.\n");
    assert_eq!(folder.read("a.json"), "{\n  \"a\": 1\n}");
    assert_eq!(run(&folder, "fmt --check --diff").exits(0).out, "");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn each_language_and_option_reaches_its_formatter() {
    let folder = Workspace::new(&[]);
    for (flags, before, after) in [
        ("--sort-keys", "{\"b\":1,\"a\":2}\n", "{\n  \"a\": 2,\n  \"b\": 1\n}\n"),
        ("--line-width 20", "[ 1,\n2 ]\n\n", "[1, 2]\n"),
        ("--language jsonc", "[1,// c\n]", "[\n  1, // c\n]"),
        ("--language jsonl --sort-keys", "{\"b\":1, \"a\":2}\n\n[ 1 ]", "{\"a\":2,\"b\":1}\n\n[1]"),
        (
            "--language gwdk --sort-keys",
            "package a\ncomponent A\nview {\n<p>x</p>\n}\n",
            "package a\ncomponent A\nview {\n  <p>x</p>\n}\n",
        ),
        ("", "", ""),
    ] {
        let ran = pipe(&folder, &format!("fmt {flags} -"), before).exits(0);
        assert_eq!((&*ran.out, &*ran.err), (after, ""), "{flags}");
    }
}

#[test]
fn indentation_comes_from_flags_then_editorconfig_then_two_spaces() {
    let outer = "\u{FEFF}root = true\r\n[*.json]\r\nindent_size = 4\r\n[/tabs/**]\r\nindent_style = tab\r\n";
    let inner = "\u{FEFF}[*]\nindent_size = 3\ninsert_final_newline = true\n";
    let folder = Workspace::new(&[(".editorconfig", outer), ("in/.editorconfig", inner)]);
    for (flags, after) in [
        ("a.jsonc", "[\n  1\n]"),
        ("a.json", "[\n    1\n]"),
        ("in/a.json", "[\n   1\n]\n"),
        ("tabs/a.json", "[\n\t1\n]"),
        ("tabs/a.json --indent 1", "[\n 1\n]"),
        ("a.json --tabs", "[\n\t1\n]"),
    ] {
        assert_eq!(
            pipe(&folder, &format!("fmt - --stdin-filename {flags}"), "[1]").out,
            after,
            "{flags}"
        );
    }
    folder.write(".editorconfig", "[*]\nnonsense\n");
    pipe(&folder, "fmt -", "[1]").refuses(".editorconfig cannot be understood: line 2");
    folder.write(".editorconfig", format!("[{}b{}]", "{a,".repeat(200_000), "}".repeat(200_000)));
    pipe(&folder, "fmt -", "[1]").refuses("a section's name is over 4 KiB");
}

#[test]
fn a_broken_file_is_reported_and_untouched_while_the_rest_are_formatted() {
    let broken: [(&str, &[u8], &str); 5] = [
        ("a.json", b"{\"a\":1 \"b\":2}", "a.json:1:8: error"),
        ("b.json", b"[1,]", "b.json:1:3: error"),
        ("c.json", b"[\n\"caf\xE9\"]", "c.json:2:5: error: This is not UTF-8"),
        ("d.jsonl", b"[ 1 ]\n[\n", "d.jsonl:2:"),
        ("e.gwdk", b"package a\ncomponent A\nview {\n<p>x</p>\n", "e.gwdk:3:1: error"),
    ];
    let folder = Workspace::new(&[("z.json", "{\"a\":1,\"a\":2}")]);
    broken.iter().for_each(|(name, bytes, _)| folder.write(name, bytes));
    run(&folder, "fmt --check").exits(2);
    let ran = run(&folder, "fmt").exits(2);
    for (name, bytes, words) in broken {
        assert!(ran.err.contains(words), "{}", ran.err);
        assert_eq!(std::fs::read(folder.path(name)).unwrap(), bytes);
    }
    assert_eq!(folder.read("z.json"), "{\n  \"a\": 1,\n  \"a\": 2\n}");
    assert_eq!(pipe(&folder, "fmt -", "[1 2]").exits(2).out, "");
}

#[test]
fn a_text_that_would_grow_past_the_limit_is_untouched() {
    let folder = Workspace::new(&[("a.json", "[[[[[[[[1]]]]]]]]")]);
    run(&folder, "fmt --max-reply-bytes 64").refuses("--max-reply-bytes");
    run(&folder, "fmt --max-document-depth 4").refuses("--max-document-depth");
    assert_eq!(folder.read("a.json"), "[[[[[[[[1]]]]]]]]");
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept_and_a_formatted_file_is_not_rewritten() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    let folder = Workspace::new(&[("real/a.json", "[1]"), ("locked.json", "[1]")]);
    let about = || folder.path("real/a.json").metadata().unwrap();
    set_permissions(folder.path("real/a.json"), Permissions::from_mode(0o751)).unwrap();
    symlink("real/a.json", folder.path("link.json")).unwrap();
    run(&folder, "fmt link.json").exits(0);
    assert!(folder.path("link.json").is_symlink());
    assert_eq!((&*folder.read("real/a.json"), about().mode() & 0o777), ("[\n  1\n]", 0o751));

    let inode = about().ino();
    run(&folder, "fmt real").exits(0);
    assert_eq!(about().ino(), inode);

    set_permissions(folder.path("locked.json"), Permissions::from_mode(0o444)).unwrap();
    run(&folder, "fmt locked.json").refuses("read-only");
}

#[test]
fn only_a_fault_of_syntax_keeps_a_file_from_being_formatted() {
    let folder = Workspace::new(&[
        ("s.json", "{\n  \"allowComments\": true\n}"),
        ("a.json", "{\"$schema\":\"s.json\"// c\n}"),
        ("a.page.gwdk", "package a\nview {\n<p>no route</p>\n}\n"),
    ]);
    run(&folder, "fmt").exits(0);
    assert_eq!(folder.read("a.json"), "{\n  \"$schema\": \"s.json\" // c\n}");
    assert!(folder.read("a.page.gwdk").contains("\n  <p>"));
    pipe(&folder, "fmt -", "[] // c").refuses("Comments are not allowed");
}

#[test]
fn sorting_keeps_the_order_that_is_a_package_s_meaning() {
    let before = r#"{"name":"a","exports":{".":{"require":1,"default":2}},"bin":{"b":1,"a":2}}"#;
    let after = r#"{"bin":{"a":2,"b":1},"exports":{".":{"require":1,"default":2}},"name":"a"}"#;
    let sorted = |name| {
        let line = format!("fmt --sort-keys --stdin-filename {name} -");
        pipe(&Workspace::new(&[]), &line, before).exits(0).out.replace([' ', '\n'], "")
    };
    assert_eq!(["package.json", "Package.JSON", "other.json"].map(sorted), [after; 3]);
}

#[test]
fn vs_code_s_setting_keeps_lines() {
    let folder = Workspace::new(&[("settings", r#"{"json.format.keepLines": true}"#)]);
    assert_eq!(pipe(&folder, "fmt --settings settings -", "[1,2]").exits(0).out, "[ 1, 2 ]");
}

#[test]
fn tab_width_is_the_indent_only_where_the_indent_is_a_tab() {
    let folder = Workspace::new(&[(".editorconfig", "[*] # all\nindent_size = 3\nTab_Width=8\n")]);
    for (inner, spaces) in [
        ("[*]\nindent_size = unset", 2),
        ("[*]\nindent_size = TAB", 8),
        ("[*]\nindent_size = tab\ntab_width = unset", 2),
        ("root = TRUE\n[*]\ntab_width = 8", 2),
        ("; note\r[*.{js,json}]\rindent_size = 5\r[*.md]\rindent_size = 6", 5),
        ("indent_size = 7\n[[ab].txt]\nempty =", 3),
    ] {
        folder.write("in/.editorconfig", inner);
        let ran = pipe(&folder, "fmt --stdin-filename in/a.json -", "[1]").exits(0);
        assert_eq!(ran.out, format!("[\n{}1\n]", " ".repeat(spaces)), "{inner}");
    }
}
