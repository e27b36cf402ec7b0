//! Starting and ending: the command line, the handshake, and exit codes.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use support::{Client, frame, isolated, notification, plimsoll, pulling, request};

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(plimsoll(&[]).get_program());
    command.args(arguments).envs(isolated());
    command
}

/// Pipes in these methods and ends the input. Checks each reply's error code, and the exit code.
#[track_caller]
fn check(methods: &[&str], errors: &[Option<i64>], exit_code: i32) {
    let client = Client::spawn(plimsoll(&[]));
    for (id, &method) in methods.iter().enumerate() {
        client.send_bytes(frame(&match method {
            "initialize" => request(id, method, pulling()),
            "exit" => notification(method, Value::Null),
            _ => request(id, method, Value::Null),
        }));
    }
    let exit = client.hang_up();
    let found: Vec<_> = exit.messages.iter().map(|reply| reply["error"]["code"].as_i64()).collect();
    assert_eq!((&found[..], exit.code), (errors, Some(exit_code)), "{exit:?}");
}

#[test]
fn exit_succeeds_only_after_shutdown() {
    check(&["initialize", "shutdown", "exit"], &[None, None], 0);
    check(&["initialize", "exit"], &[None], 1);
    check(&["exit"], &[], 1);
}

#[test]
fn the_end_of_input_is_an_exit() {
    check(&["initialize", "shutdown"], &[None, None], 0);
    check(&["initialize"], &[None], 1);
}

#[test]
fn requests_are_served_only_between_initialize_and_shutdown() {
    let status = "plimsoll/status";
    let methods = [status, "initialize", "initialize", status, "shutdown", status, "exit", status];
    check(&methods, &[Some(-32002), None, Some(-32600), None, None, Some(-32600)], 0);
}

#[test]
fn notifications_before_initialize_are_dropped() {
    let mut client = Client::spawn(plimsoll(&[]));
    client.open("a.json", "[]");
    client.initialize(pulling());
    assert_eq!(client.status()["openDocuments"], 0);
    client.finish();
}

#[test]
fn a_failed_initialize_can_be_retried() {
    let mut client = Client::spawn(plimsoll(&[]));
    assert_eq!(client.try_request("initialize", json!([])).unwrap_err()["code"], -32602);
    client.initialize(pulling());
    client.finish();
}

#[test]
fn every_request_is_answered_before_the_exit() {
    let mut client = Client::start(&[]);
    let buffer = client.open("a.json", format!("[{}0]", "[1],".repeat(2000)));
    for _ in 0..20 {
        client.begin("textDocument/documentSymbol", buffer.params(json!({})));
    }
    client.begin("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    let exit = client.hang_up();
    let outlines = exit.messages.iter().filter(|reply| reply["result"][2000].is_object());
    assert_eq!((outlines.count(), exit.messages.len(), exit.code), (20, 21, Some(0)));
}

#[test]
fn three_command_lines_serve_the_protocol() {
    for arguments in [&[][..], &["--stdio"], &["lsp"], &["lsp", "--stdio", "--max-edits=9"]] {
        let mut client = Client::spawn(command(arguments));
        assert_eq!(client.request("initialize", pulling())["serverInfo"]["name"], "plimsoll");
        assert_eq!(client.finish(), "");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn started_bare_on_a_terminal_it_prints_help() {
    let terminal = std::fs::File::open("/dev/ptmx").unwrap();
    let output = command(&[]).stdin(terminal).output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("--stdio"));
}

#[test]
fn a_wrong_flag_is_refused_by_name() {
    for flag in ["--node-ipc", "--socket=1", "--pipe=a", "--max-document-bytes=1.5x", "--no-such"] {
        let exit = Client::spawn(command(&[flag])).wait();
        assert!(exit.log.contains(flag.split('=').next().unwrap()), "{}", exit.log);
        assert_eq!((exit.code, exit.messages.len()), (Some(2), 0));
    }
}

#[cfg(unix)]
#[test]
fn the_server_ends_when_the_editor_dies() {
    for is_by_flag in [false, true] {
        // It lives until its input is dropped.
        let mut editor = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let (flag, mut params) = (format!("--clientProcessId={}", editor.id()), pulling());
        let mut client = if is_by_flag {
            Client::start(&[&flag])
        } else {
            params["processId"] = editor.id().into();
            Client::start_as(&[], params)
        };
        client.status();
        editor.wait().unwrap();
        assert_eq!(client.wait().code, Some(1));
    }
}
