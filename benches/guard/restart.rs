//! The time from a server's kill to its successor's diagnostics, and how much of that is the guard's.
//!
//! The same server is started directly and given the same documents, and the guard's share is the
//! difference. Each run has a guard of its own, since later restarts wait on purpose.

use std::io::{self, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{frame_bytes, isolated, notification, read_frame, request};

pub const MODE: &str = "diagnose";

/// A language server that publishes the length of each document that it opens.
pub fn serve() {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    while let Some(body) = read_frame(&mut input) {
        let message: Value = serde_json::from_slice(&body).unwrap();
        let document = &message["params"]["textDocument"];
        let answer = match document["text"].as_str() {
            Some(text) => {
                let diagnostics = json!([{"message": text.len()}]);
                let params = json!({"uri": document["uri"], "diagnostics": diagnostics});
                notification("textDocument/publishDiagnostics", params)
            }
            None => {
                json!({"jsonrpc": "2.0", "id": message["id"], "result": {"process": std::process::id()}})
            }
        };
        output.write_all(&frame_bytes(answer.to_string())).and_then(|()| output.flush()).unwrap();
    }
}

/// Reads until `count` documents of `bytes` each have a diagnostic. Gives any process id on the way.
fn read_diagnostics(
    output: &mut BufReader<ChildStdout>,
    mut count: usize,
    bytes: usize,
) -> Option<u64> {
    let mut process = None;
    while count > 0 {
        let message: Value = serde_json::from_slice(&read_frame(output).unwrap()).unwrap();
        process = process.or(message["result"]["process"].as_u64());
        if let Some(diagnostic) = message["params"]["diagnostics"].get(0) {
            assert_eq!(diagnostic["message"], bytes);
            count -= 1;
        }
    }
    process
}

/// The time to the last document's diagnostics: from the kill if `is_guarded`, and else from the start.
pub fn time(is_guarded: bool, count: usize, bytes: usize) -> Duration {
    let line = "    let total = items.iter().map(|item| item.price(\"EUR\")).sum();\n";
    let text = &line.repeat(bytes.div_ceil(line.len()))[..bytes];
    let open = |n| {
        let item = json!({"uri": format!("file:///{n}.rs"), "languageId": "rust", "version": 1, "text": text});
        notification("textDocument/didOpen", json!({"textDocument": item}))
    };
    let messages = [request(0, "initialize", json!({}))].into_iter().chain((0..count).map(open));
    let frames = Vec::from_iter(messages.flat_map(|message| frame_bytes(message.to_string())));

    let server = std::env::current_exe().unwrap();
    let mut command = Command::new(if is_guarded {
        env!("CARGO_BIN_EXE_plimsoll").into()
    } else {
        server.clone()
    });
    if is_guarded {
        command.args(["guard", "lsp", "--restart", "--log-level", "error", "--"]).arg(server);
    }
    command.arg(MODE).envs(isolated()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut start = Instant::now();
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let writer = std::thread::spawn(move || input.write_all(&frames).map(|()| input));
    let process = read_diagnostics(&mut output, count, bytes).unwrap();
    if is_guarded {
        // The shell is started first, so that only its built-in `kill` is within the time.
        let script = format!("echo; read go; kill -s KILL {process}");
        let mut killer = Command::new("sh");
        let mut killer = killer
            .args(["-c", &script])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        io::Read::read_exact(killer.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        start = Instant::now();
        drop(killer.stdin.take());
        read_diagnostics(&mut output, count, bytes);
        assert!(killer.wait().unwrap().success());
    }
    let time = start.elapsed();
    drop(writer.join().unwrap().unwrap());
    assert!(child.wait().unwrap().success());
    time
}
