//! The supervised connection as a library type.

use std::process::Command;
use std::time::Duration;

use plimsoll::guard::{Connection, Delivery, Error, Options, Protocol};
use serde_json::{Value, json};

use crate::rig::{LINGER, PATIENCE, eventually, ping, sized};

fn options(protocol: Protocol) -> Options {
    let mut options = Options::new(protocol);
    options.guard.grace = Duration::from_millis(100);
    options
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

fn next(connection: &Connection) -> Value {
    serde_json::from_slice(&connection.receive_timeout(PATIENCE).unwrap().unwrap()).unwrap()
}

#[test]
fn messages_pass_and_a_refused_one_is_answered() {
    for protocol in [Protocol::Lsp, Protocol::Mcp] {
        let mut options = Options::new(protocol);
        (options.limits.max_message_bytes, options.guard.grace) = (100, PATIENCE);
        let connection = Connection::spawn(Command::new("cat"), &options).unwrap();
        assert_eq!(connection.receive_timeout(Duration::ZERO), Ok(None));
        assert_eq!(
            connection.send(sized(101, "params", r#""method":"m","id":1"#)),
            Ok(Delivery::Withheld)
        );
        assert_eq!(next(&connection)["error"]["data"]["limit"], 100);
        assert_eq!(connection.send(format!("{:#}", ping(2))), Ok(Delivery::Passed));
        assert_eq!(next(&connection), ping(2));
        assert!(connection.close().unwrap().success());
    }
}

#[test]
fn every_later_call_gets_the_one_terminal_error() {
    let mut options = options(Protocol::Mcp);
    options.is_strict = true;
    let script = format!("echo '{}'; echo junk; {LINGER}", ping(1));
    let connection = Connection::spawn(shell(&script), &options).unwrap();
    let error = eventually("the error", || connection.check().err());
    assert_eq!((error.code().as_str(), next(&connection)), ("mcp_invalid_json", ping(1)));
    for _ in 0..2 {
        assert_eq!(connection.receive(), Err(error.clone()));
        assert_eq!(connection.send("{}"), Err(error.clone()));
        assert!(!connection.close().unwrap().success());
    }
}

#[test]
fn closing_releases_every_caller_and_is_harmless_twice() {
    let script = format!("trap '' TERM; echo '{}'; {LINGER}", ping(1));
    let connection = Connection::spawn(shell(&script), &options(Protocol::Mcp)).unwrap();
    next(&connection);
    std::thread::scope(|scope| {
        let receiver = scope.spawn(|| connection.receive());
        let sender = scope.spawn(|| connection.send(sized(4 << 20, "params", r#""method":"m""#)));
        std::thread::sleep(Duration::from_millis(100));
        let other = scope.spawn(|| connection.close());
        assert_eq!(connection.close().unwrap(), other.join().unwrap().unwrap());
        assert_eq!(receiver.join().unwrap(), Err(Error::Closed));
        assert_eq!(sender.join().unwrap(), Err(Error::Closed));
    });
}

#[test]
fn a_connection_can_restart_its_server() {
    let mut options = options(Protocol::Mcp);
    options.restart = true;
    let connection = Connection::spawn(Command::new("cat"), &options).unwrap();
    connection.send(ping(1).to_string()).unwrap();
    assert_eq!(next(&connection), ping(1));
    let old = connection.process_id();
    crate::rig::signal(old, "KILL");
    assert_eq!(next(&connection)["error"]["data"]["code"], "guard_server_restarted");
    assert_eq!(next(&connection)["method"], "notifications/cancelled");
    connection.send(ping(2).to_string()).unwrap();
    assert_eq!(next(&connection)["method"], "ping");
    assert_ne!(connection.process_id(), old);
    assert!(connection.close().is_some());
}

#[test]
fn a_command_that_never_starts_is_named() {
    let error =
        Connection::spawn(Command::new("no-such-server"), &options(Protocol::Lsp)).unwrap_err();
    assert!(error.code() == "guard_spawn_failed" && error.to_string().contains("no-such-server"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_descendant_that_left_is_caught_and_another_connection_s_is_not() {
    let start = || {
        let (ended, alive) = std::io::pipe().unwrap();
        let mut command =
            shell(&format!("a=$(setsid sh -c '{LINGER} >&2 &'); echo '{}'; cat", ping(1)));
        command.stderr(alive);
        let connection = Connection::spawn(command, &options(Protocol::Mcp)).unwrap();
        next(&connection);
        (connection, std::thread::spawn(move || std::io::read_to_string(ended)))
    };
    let ((first, first_tree), (second, second_tree)) = (start(), start());
    drop(first);
    eventually("the first tree to end", || first_tree.is_finished().then_some(()));
    second.send(json!({"jsonrpc": "2.0", "method": "alive"}).to_string()).unwrap();
    assert_eq!(next(&second)["method"], "alive");
    drop(second);
    eventually("the second tree to end", || second_tree.is_finished().then_some(()));
}

/// Other tests have threads and descriptors too, so this one runs again in a process of its own.
#[cfg(target_os = "linux")]
#[test]
fn no_thread_or_descriptor_outlives_a_connection() {
    const ALONE: &str = "PLIMSOLL_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut again = Command::new(std::env::current_exe().unwrap());
        let name = "library::no_thread_or_descriptor_outlives_a_connection";
        let output = again.args(["--exact", name]).env(ALONE, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("1 passed"), "{report}");
    }
    let held = || {
        ["task", "fd"].map(|kind| std::fs::read_dir(format!("/proc/self/{kind}")).unwrap().count())
    };
    let (before, flood) = (held(), format!("yes '{}'", ping(1)));
    let mut options = options(Protocol::Mcp);
    options.limits.max_queue_bytes = 1000;
    for script in ["exit 1", &format!("{LINGER} &"), &format!("{flood} & sleep 0.1")] {
        let connection = Connection::spawn(shell(script), &options).unwrap();
        eventually("the end, with no call to close", || (held() == before).then_some(()));
        assert_eq!(connection.check().unwrap_err().code(), "guard_child_exited");
    }
    for script in ["cat", LINGER, &flood] {
        drop(Connection::spawn(shell(script), &options).unwrap());
        assert_eq!(held()[1], before[1]);
    }
    (options.restart, options.guard.request_timeout) = (true, PATIENCE);
    let failing = Connection::spawn(shell("exit 1"), &options).unwrap();
    assert_eq!(failing.receive().unwrap_err().code(), "guard_child_exited");
    Connection::spawn(Command::new("no-such-server"), &options).unwrap_err();
    eventually("the threads to be forgotten", || (held() == before).then_some(()));
}
