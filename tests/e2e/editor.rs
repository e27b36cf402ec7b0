//! Running a real editor on a script, with the server on its `PATH`.

use std::env;
use std::path::Path;
use std::process::Command;

use support::{isolated, plimsoll};

/// Runs an editor in an empty folder, checks that it succeeds, and returns its standard error.
pub fn run(editor: &mut Command) -> String {
    let home = tempfile::tempdir().unwrap();
    let (server, path) = (plimsoll(&[]), env::var_os("PATH").unwrap_or_default());
    let server_folder = Path::new(server.get_program()).with_file_name("");
    let path = env::join_paths([server_folder].into_iter().chain(env::split_paths(&path))).unwrap();
    let output = editor
        .envs(isolated())
        .env("PATH", path)
        .envs(["HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"].map(|name| (name, home.path())))
        .current_dir(&home)
        .output()
        .unwrap();
    let shown = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{shown}");
    shown
}
