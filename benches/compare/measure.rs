//! Playing a script to one server: every answer is timed, and then checked.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::bench::server::{Run, Server};
use support::bench::timing::{median, rounds};
use support::{Buffer, frame};

use crate::script::{Fault, Script, Step, check};

/// Other servers need minutes and gigabytes to format more than this.
const RIVAL_FORMAT_BYTES: usize = 20_000_000;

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

/// The median time from starting the process to its `initialize` reply.
pub fn start_time(server: &Server) -> f64 {
    median(rounds(7, 51).map(|_| Run::new(server, json!([])).start).collect())
}

/// Plays `script`. A wrong answer is a panic.
pub fn measure(server: &Server, script: &Script, schema: Option<&Value>) -> Figures {
    let schemas =
        Value::from_iter(schema.map(|schema| json!({"fileMatch": ["*"], "schema": schema})));
    let mut buffer = script.mended.clone();
    // Each open has a new process, and the last one goes on.
    let mut last = None;
    let opens = rounds(1, 9).map(|_| {
        last = None;
        let mut run = Run::new(server, schemas.clone());
        let idle = run.memory("VmRSS");
        let time =
            update(&mut run, script.open.clone(), &buffer, std::slice::from_ref(&script.planted));
        last = Some((run, idle));
        time
    });
    let open = median(opens.collect());
    let (mut run, idle) = last.unwrap();

    let formats = *server == Server::Plimsoll || buffer.text.len() <= RIVAL_FORMAT_BYTES;
    let typing = rounds(1, script.typing.len()).flat_map(|round| &script.typing[round]);
    let steps = typing.chain(formats.then_some(&script.mend));
    let keystrokes: Vec<_> = steps.map(|step| press(&mut run, step, &mut buffer)).collect();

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

/// The time from sending an open or a change to its diagnostics, which must be `faults`.
fn update(run: &mut Run, frame: Vec<u8>, buffer: &Buffer, faults: &[Fault]) -> f64 {
    let began = Instant::now();
    run.client.send_bytes(frame);
    check(run.diagnostics(buffer), faults, run.has_schema);
    (run.client.arrived - began).as_secs_f64()
}

fn press(run: &mut Run, step: &Step, buffer: &mut Buffer) -> f64 {
    update(run, frame(&buffer.did_change(json!([step.change]))), buffer, &step.faults)
}
