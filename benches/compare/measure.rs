//! Playing a script to one server: every answer is timed, and then checked.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::script::{Fault, Script, Step, check};
use crate::support::{Buffer, Client, frame, peer, plimsoll, pulling};

/// A measurement is repeated for about this long.
const BUDGET: Duration = Duration::from_secs(1);

/// Other servers need minutes and gigabytes to format more than this.
const RIVAL_FORMAT_BYTES: usize = 20_000_000;

/// A server to measure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Server {
    Plimsoll,
    VsCode,
    /// A name, and a command whose words are split at spaces.
    Other(String, String),
}

/// One server's figures for one document: times in seconds, and memory in bytes where it is known.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    pub open: f64,
    /// The median, and the slowest.
    pub keystroke: f64,
    pub worst_keystroke: f64,
    pub outline: f64,
    pub format: Option<f64>,
    /// Before the document was opened.
    pub idle: Option<f64>,
    /// Through the open, the keystrokes and the outline.
    pub peak: Option<f64>,
    pub format_peak: Option<f64>,
    pub closed: Option<f64>,
}

/// An initialized server.
pub struct Run {
    pub client: Client,
    is_pulled: bool,
    has_schema: bool,
    /// The seconds from its start to its `initialize` reply.
    start: f64,
}

/// Counts `least` rounds, and on towards `most` while time remains.
pub fn rounds(least: usize, most: usize) -> impl Iterator<Item = usize> {
    let began = Instant::now();
    (0..most).take_while(move |&round| round < least || began.elapsed() < BUDGET)
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    (times[times.len() / 2] + times[(times.len() - 1) / 2]) / 2.0
}

impl Server {
    pub fn name(&self) -> &str {
        match self {
            Server::Plimsoll => "plimsoll",
            Server::VsCode => "vscode",
            Server::Other(name, _) => name,
        }
    }

    fn command(&self) -> Command {
        match self {
            Server::Plimsoll => plimsoll(&[]),
            Server::VsCode => peer(),
            Server::Other(_, line) => {
                let mut words = line.split_whitespace();
                let mut command = Command::new(words.next().expect("a command"));
                command.args(words);
                command
            }
        }
    }

    /// The median time from starting the process to its `initialize` reply.
    pub fn start_time(&self) -> f64 {
        median(rounds(7, 51).map(|_| Run::new(self, json!([])).start).collect())
    }

    /// Plays `script`. A wrong answer is a panic.
    pub fn measure(&self, script: &Script, schema: Option<&Value>) -> Figures {
        let schemas =
            Value::from_iter(schema.map(|schema| json!({"fileMatch": ["*"], "schema": schema})));
        let mut buffer = script.mended.clone();
        // Each open has a new process, and the last one goes on.
        let mut last = None;
        let opens = rounds(1, 9).map(|_| {
            last = None;
            let mut run = Run::new(self, schemas.clone());
            let idle = run.memory("VmRSS");
            let time =
                run.update(script.open.clone(), &buffer, std::slice::from_ref(&script.planted));
            last = Some((run, idle));
            time
        });
        let open = median(opens.collect());
        let (mut run, idle) = last.unwrap();

        let formats = *self == Server::Plimsoll || buffer.text.len() <= RIVAL_FORMAT_BYTES;
        let typing = rounds(1, script.typing.len()).flat_map(|round| &script.typing[round]);
        let steps = typing.chain(formats.then_some(&script.mend));
        let keystrokes: Vec<_> = steps.map(|step| run.press(step, &mut buffer)).collect();

        let (outline, symbols) = run.ask("documentSymbol", &buffer, json!({}));
        assert!(symbols[0]["name"].is_string(), "the outline is empty");
        let peak = run.memory("VmHWM");

        let format = formats.then(|| {
            let options = json!({"options": {"tabSize": 4, "insertSpaces": false}});
            let (time, edits) = run.ask("formatting", &buffer, options);
            assert!(buffer.with_edits(&edits) == script.formatted, "the formatted text is wrong");
            time
        });
        let format_peak = format.and(run.memory("VmHWM"));

        run.client.close(&buffer);
        thread::sleep(Duration::from_millis(300));
        Figures {
            open,
            worst_keystroke: keystrokes.iter().copied().fold(0.0, f64::max),
            keystroke: median(keystrokes),
            outline,
            format,
            idle,
            peak,
            format_peak,
            closed: run.memory("VmRSS"),
        }
    }
}

impl Run {
    /// Starts a server with the options and settings that VS Code gives its own, and `json.schemas`.
    pub fn new(server: &Server, schemas: Value) -> Run {
        let (command, mut params) = (server.command(), pulling());
        params["initializationOptions"] = json!({
            "provideFormatter": true,
            "handledSchemaProtocols": ["file"],
            "customCapabilities": {"rangeFormatting": {"editLimit": 10_000}},
        });
        let began = Instant::now();
        let mut client = Client::spawn(command);
        let is_pulled = client.initialize(params).get("diagnosticProvider").is_some();
        let start = (client.arrived - began).as_secs_f64();
        let has_schema = schemas != json!([]);
        let settings =
            json!({"validate": {"enable": true}, "resultLimit": 5000, "schemas": schemas});
        client.configure(json!({"json": settings}));
        Run { client, is_pulled, has_schema, start }
    }

    /// The time from sending an open or a change to its diagnostics, which must be `faults`.
    fn update(&mut self, frame: Vec<u8>, buffer: &Buffer, faults: &[Fault]) -> f64 {
        let began = Instant::now();
        self.client.send_bytes(frame);
        check(self.diagnostics(buffer), faults, self.has_schema);
        (self.client.arrived - began).as_secs_f64()
    }

    pub fn diagnostics(&mut self, buffer: &Buffer) -> Vec<Value> {
        if self.is_pulled {
            self.client.diagnostics(buffer)
        } else {
            let mut pushed = self.client.expect("textDocument/publishDiagnostics");
            serde_json::from_value(pushed["diagnostics"].take()).expect("a list")
        }
    }

    fn press(&mut self, step: &Step, buffer: &mut Buffer) -> f64 {
        self.update(frame(&buffer.did_change(json!([step.change]))), buffer, &step.faults)
    }

    fn ask(&mut self, feature: &str, buffer: &Buffer, rest: Value) -> (f64, Value) {
        let began = Instant::now();
        let answer = self.client.ask(feature, buffer, rest);
        ((self.client.arrived - began).as_secs_f64(), answer)
    }

    pub fn memory(&self, field: &str) -> Option<f64> {
        self.client.process.memory(field).map(|bytes| bytes as f64)
    }
}
