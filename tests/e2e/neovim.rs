//! The Neovim configuration, in a real headless Neovim. The scenarios are in `editors/nvim/test`.

use std::process::Command;

use support::{program, project};

use crate::editor;

fn check(scenario: &str) {
    // The older one is pushed its diagnostics, and the newer one pulls them.
    for name in ["nvim-0.11", "nvim"] {
        println!("in {name}");
        let shown = editor::run(
            Command::new(program(name))
                .args([
                    "--clean",
                    "--headless",
                    "-n",
                    "--cmd",
                    "lua vim.opt.rtp:prepend(vim.env.PLUGIN)",
                ])
                .arg("-l")
                .args([project("editors/nvim/test/scenarios.lua").as_os_str(), scenario.as_ref()])
                .env("APPLICATION", project("tests/orchard"))
                .env("PLUGIN", project("editors/nvim")),
        );
        // An error in a callback is shown, but does not change the exit code.
        assert!(!shown.contains("stack traceback"), "{shown}");
    }
}

macro_rules! scenarios {
    ($($name:ident),* $(,)?) => {$(
        #[test]
        #[ignore = "needs Neovim 0.12 as nvim, and 0.11 as nvim-0.11, on PATH"]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

scenarios! {
    diagnostics_follow_edits,
    diagnostics_follow_the_schema,
    settings_are_asked_for,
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
