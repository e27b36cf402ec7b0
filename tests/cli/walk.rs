//! Which files a folder stands for, and their order.

use crate::run::{check, run};
use crate::support::Workspace;

/// A folder in which each of `names` holds a fault.
fn faulty(names: &[&str]) -> Workspace {
    Workspace::new(&Vec::from_iter(names.iter().map(|&name| (name, "[1 2]"))))
}

fn checked(folder: &Workspace, line: &str) -> Vec<String> {
    check(folder, line).found().iter().map(|it| it.split(':').next().unwrap().into()).collect()
}

#[test]
fn hidden_and_well_known_files_are_taken_and_other_peoples_are_not() {
    let taken = [
        ".babelrc",
        ".eslintrc.json",
        ".vscode/settings.json",
        "B.JSON",
        "a.ndjson",
        "bun.lock",
        "m.geojson",
    ];
    let passed =
        [".git/a.json", "x/node_modules/a.json", "yarn.lock", ".prettierrc", "a.json5", "a.txt"];
    let folder = faulty(&[&taken[..], &passed].concat());
    assert_eq!(checked(&folder, ""), taken);
    assert_eq!(checked(&folder, "a.txt x/node_modules"), ["a.txt", "x/node_modules/a.json"]);
}

#[test]
fn ignore_files_count_but_not_against_a_file_that_is_named() {
    let folder = faulty(&["a.json", "out/b.json", "src/c.json", "src/d.json", "src/e.json"]);
    folder.write(".gitignore", "out/\r\nd.json\r\n");
    folder.write("src/.plimsollignore", "e.json\n");
    assert_eq!(checked(&folder, ""), ["a.json", "src/c.json"]);
    assert_eq!(
        checked(&folder, "src src/d.json ./src/../src/c.json"),
        ["src/c.json", "src/d.json"]
    );

    // As in Git, a repository does not heed the folder that it lies in.
    folder.write("src/.git/HEAD", "");
    assert_eq!(checked(&folder, "src"), ["src/c.json", "src/d.json"]);
}

#[test]
fn fmt_passes_over_generated_files_unless_they_are_named() {
    let names = ["a.json", "a.min.json", "bun.lock", "package-lock.json"];
    let folder = Workspace::new(&names.map(|name| (name, "[1]")));
    assert_eq!(run(&folder, "fmt --check").out, "a.json\n");
    assert_eq!(run(&folder, "fmt --check bun.lock").out, "bun.lock\n");
}

#[cfg(unix)]
#[test]
fn a_walk_follows_no_link() {
    let folder = faulty(&["outside/a.json", "in/b.json"]);
    for (target, link) in [("../outside/a.json", "in/a.json"), ("..", "in/loop"), ("in", "named")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    assert_eq!(checked(&folder, "named"), ["named/b.json"]);
}

#[test]
fn reports_come_in_order_whatever_each_file_takes() {
    let names = Vec::from_iter((0..600).map(|number| format!("{number:03}.json")));
    let folder = faulty(&Vec::from_iter(names.iter().map(String::as_str)));
    folder.write("000.json", format!("[{}1 2]", "0,".repeat(100_000)));
    assert_eq!(checked(&folder, ""), names);
}

#[test]
fn a_folder_under_too_many_ignore_rules_is_refused_and_its_neighbours_are_not() {
    let folder = faulty(&["a/1.json", "a/b/2.json", "c/3.json"]);
    let comment = format!("#{}", " ".repeat((256 << 10) - 1));
    folder.write(".gitignore", &comment);
    folder.write("a/.plimsollignore", &comment);
    assert_eq!(checked(&folder, "").len(), 3);
    #[cfg(unix)]
    std::os::unix::fs::symlink("/dev/null", folder.path("c/.gitignore")).unwrap();
    folder.write("a/b/.gitignore", "#");
    assert_eq!(checked(&folder, ""), ["a/1.json", "c/3.json"]);
    for line in ["check", "check a/b"] {
        run(&folder, line).refuses("a/b: not checked: It cannot be read: the ignore files");
    }
    folder.write(".plimsollignore", comment + " ");
    run(&folder, "check").refuses(".: not checked");
}
