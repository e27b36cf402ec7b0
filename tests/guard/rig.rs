//! The guard as a process, with the test on one side of it or on both.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use serde_json::{Value, json};
use support::{Workspace, frame_bytes, isolated, read_frame, request};

/// How long to wait before calling something hung. It measures nothing, so it is generous.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// A command that outlasts [`PATIENCE`], so that it is gone in time only if it was ended.
pub const LINGER: &str = "sleep 150";

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Lsp,
    Mcp,
}

impl Protocol {
    pub const BOTH: [Protocol; 2] = [Protocol::Lsp, Protocol::Mcp];

    pub fn name(self) -> &'static str {
        if self == Protocol::Lsp { "lsp" } else { "mcp" }
    }

    pub fn frame(self, body: impl AsRef<[u8]>) -> Vec<u8> {
        if self == Protocol::Lsp { frame_bytes(body) } else { [body.as_ref(), b"\n"].concat() }
    }
}

pub fn ping(id: impl Into<Value>) -> Value {
    request(id, "ping", Value::Null)
}

pub fn reply(id: impl Into<Value>, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result})
}

/// A message of exactly `size` bytes, in which `members` come last.
pub fn sized(size: usize, padded: &str, members: &str) -> String {
    let with =
        |padding: &str| format!(r#"{{"jsonrpc":"2.0","{padded}":{{"a":"{padding}"}},{members}}}"#);
    with(&"x".repeat(size - with("").len()))
}

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Signals a process that the test started, and that is still running.
pub fn signal(process: u32, name: &str) {
    let kill = format!("kill -s {name} {process}");
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// One end of a connection. It reads one message ahead of the test, and no more.
pub struct Peer {
    protocol: Protocol,
    writes: Option<Sender<Vec<u8>>>,
    bodies: Receiver<Vec<u8>>,
}

impl Peer {
    pub fn new(
        protocol: Protocol,
        input: impl Read + Send + 'static,
        mut output: impl Write + Send + 'static,
    ) -> Peer {
        let ((writes, queued), (read, bodies)) = (unbounded::<Vec<u8>>(), bounded(0));
        thread::spawn(move || queued.iter().try_for_each(|bytes| output.write_all(&bytes)));
        thread::spawn(move || {
            let mut input = BufReader::new(input);
            let next = || match protocol {
                Protocol::Lsp => read_frame(&mut input),
                Protocol::Mcp => (&mut input).split(b'\n').next().map(Result::unwrap),
            };
            std::iter::from_fn(next).all(|body| read.send(body).is_ok())
        });
        Peer { protocol, writes: Some(writes), bodies }
    }

    pub fn write(&self, bytes: impl Into<Vec<u8>>) {
        self.writes.as_ref().unwrap().send(bytes.into()).ok();
    }

    pub fn send(&self, message: impl ToString) {
        self.write(self.protocol.frame(message.to_string()));
    }

    pub fn close(&mut self) {
        self.writes = None;
    }

    #[track_caller]
    pub fn next_body(&self) -> Option<Vec<u8>> {
        let body = self.bodies.recv_timeout(PATIENCE);
        assert!(body != Err(RecvTimeoutError::Timeout), "nothing came for {PATIENCE:?}");
        body.ok()
    }

    #[track_caller]
    pub fn next(&self) -> Value {
        serde_json::from_slice(&self.next_body().expect("another message")).unwrap()
    }

    /// Checks that the next message is exactly `body`.
    #[track_caller]
    pub fn gets(&self, body: impl ToString) {
        let next = String::from_utf8(self.next_body().expect("another message")).unwrap();
        assert!(next == body.to_string(), "got {next:.600}\nand not {:.600}", body.to_string());
    }

    /// Checks that the next message is an error with a stable `code` for `id`, and gives the error.
    #[track_caller]
    pub fn gets_error(&self, id: impl Into<Value>, code: &str) -> Value {
        let mut next = self.next();
        let found = (&next["id"], &next["error"]["data"]["code"]);
        assert_eq!(found, (&id.into(), &json!(code)), "{:.600}", next.to_string());
        next["error"].take()
    }
}

pub struct Guard {
    pub client: Peer,
    pub process: Child,
    log: Receiver<String>,
}

pub fn guard_command(protocol: Protocol, flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
    command.args(["guard", protocol.name()]).args(flags).envs(isolated());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

impl Guard {
    pub fn spawn(protocol: Protocol, command: &mut Command) -> Guard {
        let mut process = command.spawn().unwrap();
        let client =
            Peer::new(protocol, process.stdout.take().unwrap(), process.stdin.take().unwrap());
        let (mut stderr, (ended, log)) = (process.stderr.take(), bounded(1));
        thread::spawn(move || {
            let mut log = Vec::new();
            stderr.as_mut().map(|stderr| stderr.read_to_end(&mut log));
            ended.send(String::from_utf8_lossy(&log).into_owned())
        });
        Guard { client, process, log }
    }

    /// Guards a shell script.
    pub fn script(protocol: Protocol, flags: &[&str], script: &str) -> Guard {
        Guard::spawn(protocol, guard_command(protocol, flags).args(["--", "sh", "-c", script]))
    }

    /// Guards a server whose part the test plays. It exits when its input ends.
    pub fn puppet(protocol: Protocol, flags: &[&str]) -> (Guard, Peer) {
        let folder = Workspace::new(&[]);
        let (says, hears) = (folder.path("says"), folder.path("hears"));
        assert!(Command::new("mkfifo").args([&says, &hears]).status().unwrap().success());
        let script = format!("cat '{}' & exec cat >'{}'", says.display(), hears.display());
        let guard = Guard::script(protocol, &[flags, &["--grace", "60"]].concat(), &script);
        let server = Peer::new(protocol, File::open(hears).unwrap(), File::create(says).unwrap());
        (guard, server)
    }

    pub fn signal(&self, name: &str) {
        signal(self.process.id(), name);
    }

    /// A size in bytes from Linux's account of the guard, such as `VmRSS` or its peak, `VmHWM`.
    #[cfg(target_os = "linux")]
    pub fn memory(&self, field: &str) -> usize {
        support::memory_of(self.process.id(), field).unwrap()
    }

    /// Waits for the guard to exit, with no message left. Gives its status and its standard error.
    ///
    /// The whole tree shares that stream, so its end shows that no process is left.
    #[track_caller]
    pub fn wait(mut self) -> (Option<i32>, String) {
        assert_eq!(self.client.next_body().map(String::from_utf8), None);
        let status = eventually("the guard to exit", || self.process.try_wait().unwrap());
        let log = self.log.recv_timeout(PATIENCE).expect("no process outlives the guard");
        assert!(!log.contains("panicked"), "{log}");
        (status.code(), log)
    }

    /// Closes the client's end, checks that all ends well, and gives the standard error.
    #[track_caller]
    pub fn finish(mut self) -> String {
        self.client.close();
        let (status, log) = self.wait();
        assert_eq!(status, Some(0), "{log}");
        log
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Ok(None) = self.process.try_wait() {
            self.signal("TERM");
            self.process.wait().ok();
        }
    }
}
