//! Which files a folder stands for, and their order.

use support::Workspace;

use crate::run::{check, run};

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

#[test]
fn gits_exclude_files_count_in_a_worktree_too() {
    let folder = faulty(&["w/a.json", "w/local.json", "w/global.json", "w/in/kept.json"]);
    folder.write("w/.git", "gitdir: ../main/.git/worktrees/w\n");
    folder.write("main/.git/worktrees/w/commondir", "../..\n");
    folder.write("main/.git/info/exclude", "/local.json\nkept.json\n");
    folder.write("w/in/.gitignore", "\u{FEFF}!kept.json\n");
    folder.write("no-home/.gitconfig", "[core]\n\texcludesFile = \"~/my rules\" # all\n");
    folder.write("no-home/my rules", "/global.json\n");
    assert_eq!(checked(&folder, "w"), ["w/a.json", "w/in/kept.json"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_in_the_place_of_a_configuration_file_is_not_opened() {
    use rustix::fs::{CWD, Mode, mkfifoat};

    let folder = faulty(&["a.json", "in/b.json", "w/c.json"]);
    folder.write("w/.git", "gitdir: ../.git\n");
    let pipes = [
        ".git/info/exclude",
        ".git/commondir",
        ".gitignore",
        "in/.git",
        "in/.plimsollignore",
        ".editorconfig",
        ".vscode/settings.json",
        "no-home/.gitconfig",
        "no-home/.config/git/config",
        "no-home/.config/git/ignore",
    ];
    for path in pipes.map(|name| folder.path(name)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        mkfifoat(CWD, &path, Mode::RWXU).unwrap();
        // This waits until the pipe is opened for reading. It then fails the test instead of hanging it.
        let witness = folder.path("opened");
        std::thread::spawn(move || {
            while let Ok(_writer) = std::fs::File::options().write(true).open(&path) {
                std::fs::write(&witness, path.to_str().unwrap()).unwrap();
            }
        });
    }
    assert_eq!(checked(&folder, ""), ["a.json", "in/b.json", "w/c.json"]);
    run(&folder, "fmt").refuses("3 could not be formatted");
    assert!(!folder.path("opened").exists(), "{}", folder.read("opened"));
}
