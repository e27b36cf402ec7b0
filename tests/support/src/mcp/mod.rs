//! An MCP client for a real server process.

mod web;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use serde_json::{Value, json};

pub use self::web::{Connection, Response, Web};
pub use crate::process::PATIENCE;
use crate::programs::{binary, isolated};
use crate::workspace::Workspace;

pub const MIB: usize = 1 << 20;

/// `plimsoll mcp` with the words of `flags`, in a folder.
pub fn command(folder: &Workspace, flags: &str) -> Command {
    let mut command = Command::new(binary());
    command.arg("mcp").args(flags.split_whitespace()).current_dir(folder.path("")).envs(isolated());
    command.env_remove("PLIMSOLL_MCP_TOKEN");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

pub fn call(id: impl Into<Value>, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": arguments}))
}

pub fn cancel(id: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id.into()}})
}

pub fn initialize() -> Value {
    let info = json!({"name": "test", "version": "1"});
    request(
        0,
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}),
    )
}

/// A ping of exactly `bytes`, with its id last.
pub fn ping_of(bytes: usize) -> String {
    let ping = |padding: &str| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"ping","params":{{"_meta":{{"é":"{padding}"}}}},"id":"big"}}"#
        )
    };
    ping(&"x".repeat(bytes - ping("").len()))
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about that {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// What can be asked over either transport.
pub trait Ask {
    /// Sends one message as it stands, and returns the answer as it came.
    fn exchange(&mut self, message: &[u8]) -> String;

    fn ask(&mut self, message: impl ToString) -> Value
    where
        Self: Sized,
    {
        serde_json::from_str(&self.exchange(message.to_string().as_bytes())).unwrap()
    }

    /// The data of a call that must succeed.
    #[track_caller]
    fn tool(&mut self, name: &str, arguments: Value) -> Value
    where
        Self: Sized,
    {
        let mut answer = self.ask(call(1, name, arguments));
        assert_eq!(answer["result"]["isError"], false, "{:.2000}", answer.to_string());
        answer["result"]["structuredContent"].take()
    }

    /// The text of a call that must fail with these words.
    #[track_caller]
    fn fails(&mut self, name: &str, arguments: Value, words: &str) -> String
    where
        Self: Sized,
    {
        let answer = self.ask(call(1, name, arguments));
        let (result, shown) = (&answer["result"], answer.to_string());
        assert!(
            result["isError"] == true && result["structuredContent"].is_null(),
            "{shown:.2000}"
        );
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(text.contains(words), "{text}");
        text.into()
    }
}

/// A process that ends when this is dropped.
pub struct Running(pub Child);

impl Running {
    /// Waits for something that the process brings about, and fails at once if it ends instead.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut holds: impl FnMut() -> bool) {
        eventually(what, || {
            let status = self.0.try_wait().expect("the child can be waited for");
            let is_so = holds();
            if let (Some(status), false) = (status, is_so) {
                panic!("the server ended ({status}) before {what}");
            }
            is_so
        });
    }

    /// A number from one of Linux's files on the process, such as `VmHWM` from `status`.
    pub fn figure(&self, file: &str, field: &str) -> Option<usize> {
        let text = std::fs::read_to_string(format!("/proc/{}/{file}", self.0.id())).ok()?;
        let line = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
        line.split_whitespace().next()?.parse().ok()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn lines(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = crossbeam_channel::unbounded();
    let mut all = BufReader::with_capacity(MIB, pipe).lines();
    thread::spawn(move || all.try_for_each(|line| sender.send(line.unwrap())));
    lines
}

#[track_caller]
fn next_line(lines: &Receiver<String>) -> Option<String> {
    let line = lines.recv_timeout(PATIENCE);
    assert_ne!(line, Err(RecvTimeoutError::Timeout), "the server was silent");
    line.ok()
}

/// A server on standard input and output.
pub struct Piped {
    pub process: Running,
    answers: Receiver<String>,
    log: Receiver<String>,
}

impl Piped {
    pub fn spawn(command: &mut Command) -> Piped {
        let mut child = command.spawn().unwrap();
        let (answers, log) =
            (lines(child.stdout.take().unwrap()), lines(child.stderr.take().unwrap()));
        Piped { process: Running(child), answers, log }
    }

    pub fn start(folder: &Workspace, flags: &str) -> Piped {
        Piped::spawn(&mut command(folder, flags)).initialized()
    }

    pub fn initialized(mut self) -> Piped {
        assert_eq!(self.ask(initialize())["result"]["protocolVersion"], "2025-11-25");
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        self
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.process.0.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, message: impl ToString) {
        self.write((message.to_string() + "\n").as_bytes());
    }

    #[track_caller]
    pub fn receive(&self) -> Value {
        serde_json::from_str(&next_line(&self.answers).expect("an answer")).unwrap()
    }

    /// Ends the input. Returns the answers that were still to come, and the log.
    pub fn finish(mut self) -> (Vec<Value>, String) {
        self.process.0.stdin = None;
        let answers = std::iter::from_fn(|| next_line(&self.answers));
        let answers = answers.map(|line| serde_json::from_str(&line).unwrap()).collect();
        assert!(self.process.0.wait().unwrap().success());
        (answers, self.log.iter().collect())
    }
}

impl Ask for Piped {
    fn exchange(&mut self, message: &[u8]) -> String {
        self.write(&[message, b"\n"].concat());
        next_line(&self.answers).expect("an answer")
    }
}
