//! A client that has closed its end, and reads late or never.

use std::io::Write;
use std::process::Child;
use std::time::Duration;

use support::{Workspace, request};

use crate::http::Server;
use crate::rig::Protocol::Mcp;
use crate::rig::{eventually, guard_command, ping, sized};

/// Starts a guard, and gives it `input` and the end of that.
fn piped(flags: &[&str], input: String) -> Child {
    let mut guard = guard_command(Mcp, flags).spawn().unwrap();
    let mut pipe = guard.stdin.take().unwrap();
    std::thread::spawn(move || pipe.write_all(input.as_bytes()));
    guard
}

#[test]
fn time_spent_waiting_for_the_client_is_not_the_server_s_grace() {
    const FLAGS: [&str; 4] = ["--grace", "3", "--flush-timeout", "60"];
    let answer = sized(500_000, "result", r#""id":1"#) + "\n";
    let folder = Workspace::new(&[("out", &answer)]);
    let script = format!("while read a; do cat '{}'; done", folder.path("out").display());
    // The larger requests fill the server's input, so the end of the client's is seen behind them.
    let mut guards = Vec::from([0, 100_000].map(|size| {
        let asked = format!("{}\n", request(1, "m", ["x".repeat(size)].as_slice().into()));
        (piped(&[&FLAGS[..], &["sh", "-c", &script]].concat(), asked.repeat(6)), answer.repeat(6))
    }));
    let server = Server::start();
    let bridge = piped(&[&FLAGS[..], &["--url", &server.url]].concat(), format!("{}\n", ping(1)));
    let events = [sized(500_000, "params", r#""method":"m""#) + "\n", answer];
    guards.push((bridge, events.concat()));
    let stream = server.next().begin(200, &[crate::http::EVENTS]);
    std::thread::spawn(move || events.iter().for_each(|event| stream.event(event.trim_end())));

    std::thread::sleep(Duration::from_secs(4));
    let outputs = guards.into_iter().map(|(guard, expected)| {
        std::thread::spawn(move || (guard.wait_with_output().unwrap(), expected))
    });
    for (output, expected) in Vec::from_iter(outputs).into_iter().map(|it| it.join().unwrap()) {
        assert!(output.stdout == expected.as_bytes(), "{} bytes", output.stdout.len());
        assert!(output.status.success());
    }
}

#[test]
fn a_reply_that_is_left_unread_is_a_failure() {
    let folder = Workspace::new(&[("out", &(sized(1 << 20, "result", r#""id":1"#) + "\n"))]);
    let script = format!("read a; cat '{}'", folder.path("out").display());
    let flags = ["--grace", "60", "--flush-timeout", "0.1", "sh", "-c", &script];
    let mut guard = piped(&flags, format!("{}\n", ping(1)));
    assert_eq!(eventually("the exit", || guard.try_wait().unwrap()).code(), Some(3));
    let log = String::from_utf8(guard.wait_with_output().unwrap().stderr).unwrap();
    assert!(log.contains("guard_unread_output"), "{log}");
}
