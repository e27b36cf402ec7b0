//! Running a command in a folder, and reading what it printed.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use support::{Workspace, isolated};

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// The program with the words of `line`, offline and with no settings of the user's.
pub fn command(folder: &Workspace, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
    command.args(line.split_whitespace()).current_dir(folder.path("")).envs(isolated());
    let runners = ["GITHUB_ACTIONS", "TF_BUILD", "TEAMCITY_VERSION", "GITLAB_CI", "BUILDKITE"];
    let others = ["NO_COLOR", "CLICOLOR_FORCE", "XDG_CONFIG_HOME", "GITHUB_WORKSPACE"];
    for name in runners.into_iter().chain(others) {
        command.env_remove(name);
    }
    command.env("HOME", folder.path("no-home"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let (mut child, input) = (command.spawn().unwrap(), input.as_ref());
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The command may rightly end without reading it all.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    });
    let [out, err] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it).into());
    Ran { code: output.status.code().expect("no signal ends it"), out, err }
}

pub fn run(folder: &Workspace, line: &str) -> Ran {
    pipe(folder, line, "")
}

pub fn pipe(folder: &Workspace, line: &str, input: impl AsRef<[u8]>) -> Ran {
    finish(&mut command(folder, line), input)
}

/// `check` with `line`, for a report in JSON.
pub fn check(folder: &Workspace, line: &str) -> Ran {
    run(folder, &format!("check --output-format json {line}"))
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Each diagnostic of a report in JSON, as `file:line:column code`.
    pub fn found(&self) -> Vec<String> {
        let show =
            |it: &Value| format!("{}:{}:{} {}", it["file"], it["line"], it["column"], it["code"]);
        self.json()["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| show(it).replace('"', ""))
            .collect()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "{:.2000}\n{:.2000}", self.out, self.err);
        self
    }

    /// It gave exit 2, with these words on standard error.
    #[track_caller]
    pub fn refuses(self, words: &str) -> Ran {
        assert!(self.err.contains(words), "{:.2000}", self.err);
        self.exits(2)
    }
}
