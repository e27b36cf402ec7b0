//! The Emacs configuration, in a real Emacs with Eglot. The tests are in `editors/emacs`.

use std::process::Command;

use support::{program, project};

use crate::editor;

#[test]
#[ignore = "needs Emacs 30 on PATH"]
fn eglot() {
    editor::run(
        Command::new(program("emacs"))
            .args(["-Q", "--batch", "--directory"])
            .arg(project("editors/emacs"))
            .args(["--load", "plimsoll-test", "--funcall", "ert-run-tests-batch-and-exit"]),
    );
}
