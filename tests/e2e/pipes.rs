//! An editor that closes its end of the server's output, or of its log.

use std::io::{BufReader, Read, Write, pipe};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use support::{frame, frame_bytes, notification, plimsoll, pulling, read_frame, request};

/// A pipe that nobody reads.
fn closed() -> Stdio {
    pipe().unwrap().1.into()
}

fn start(stdout: Stdio, stderr: Stdio) -> Child {
    let mut command = plimsoll(&["--log-level", "trace"]);
    command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn().unwrap()
}

#[test]
fn a_closed_output_ends_the_server_with_the_cause_though_its_input_stays_open() {
    let mut server = start(closed(), Stdio::piped());
    let (mut input, mut stderr) = (server.stdin.take().unwrap(), server.stderr.take().unwrap());
    input.write_all(&frame(&request(1, "initialize", pulling()))).unwrap();
    let (logged, log) = crossbeam_channel::bounded(1);
    std::thread::spawn(move || {
        let mut log = String::new();
        logged.send(stderr.read_to_string(&mut log).map(|_| log))
    });
    let log = log.recv_timeout(std::time::Duration::from_secs(120)).expect("it ends").unwrap();
    assert!(log.contains("lsp_io_error") && log.contains("pipe"), "{log}");
    assert_eq!(server.wait().unwrap().code(), Some(3));
}

#[test]
fn a_closed_log_costs_nothing() {
    let mut server = start(Stdio::piped(), closed());
    let input = [
        frame(&request(1, "initialize", pulling())),
        frame_bytes("{"),
        frame(&request(2, "shutdown", Value::Null)),
        frame(&notification("exit", Value::Null)),
    ];
    server.stdin.take().unwrap().write_all(&input.concat()).unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap());
    let replies = std::iter::from_fn(|| read_frame(&mut output));
    let ids = replies.map(|body| serde_json::from_slice::<Value>(&body).unwrap()["id"].take());
    assert_eq!(Value::from_iter(ids), json!([1, null, 2]));
    assert_eq!(server.wait().unwrap().code(), Some(0));
}
