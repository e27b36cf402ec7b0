//! The Neovim configuration, in a real headless Neovim. The scenarios are in `editors/nvim/test`.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::support::{ISOLATED, plimsoll, program, project};

fn check(scenario: &str) {
    let home = tempfile::tempdir().unwrap();
    let (server, path) = (plimsoll(&[]), env::var_os("PATH").unwrap_or_default());
    let server_folder = Path::new(server.get_program()).with_file_name("");
    let path = env::join_paths([server_folder].into_iter().chain(env::split_paths(&path))).unwrap();
    let output = Command::new(program("nvim"))
        .args(["--clean", "--headless", "-n", "--cmd", "lua vim.opt.rtp:prepend(vim.env.PLUGIN)"])
        .arg("-l")
        .args([project("editors/nvim/test/scenarios.lua").as_os_str(), scenario.as_ref()])
        .envs(ISOLATED)
        .env("PATH", path)
        .env("APPLICATION", project("tests/orchard"))
        .env("PLUGIN", project("editors/nvim"))
        .envs(["XDG_STATE_HOME", "XDG_CACHE_HOME"].map(|name| (name, home.path())))
        .current_dir(&home)
        .output()
        .unwrap();
    // An error in a callback is shown, but does not change the exit code.
    let shown = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !shown.contains("stack traceback"), "{shown}");
}

macro_rules! scenarios {
    ($($name:ident),* $(,)?) => {$(
        #[test]
        #[ignore = "needs Neovim 0.12 on PATH"]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

scenarios! {
    diagnostics_follow_edits,
    outline,
    format,
    sort_keys,
    file_types,
    json_lines,
    invalid_utf8,
    stray_carriage_return,
    over_the_limit,
    large_minified_file,
    gwdk_application,
}
