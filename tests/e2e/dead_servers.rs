//! The test clients report a server that has died or closed a pipe, and do not wait for a timeout.

#![cfg(unix)]

use std::process::Command;

use serde_json::Value;
use support::Client;
use support::mcp::Running;

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[test]
#[should_panic(expected = "the server's output ended")]
fn a_request_fails_when_a_running_server_closes_its_output() {
    Client::spawn(shell("exec sleep 600 >&-")).request("shutdown", Value::Null);
}

#[test]
#[should_panic(expected = "the server's input closed")]
fn waiting_for_writes_fails_when_the_server_exits() {
    let client = Client::spawn(shell("exit 3"));
    // This is more than a pipe holds, so the write cannot succeed before the exit.
    client.send_bytes(vec![b' '; 4 << 20]);
    client.process.wait_until_writes_stop();
}

#[test]
#[should_panic(expected = "the server ended (exit status: 3) before it answers")]
fn waiting_for_a_condition_fails_when_the_server_exits() {
    Running(shell("exit 3").spawn().unwrap()).wait_until("it answers", || false);
}
