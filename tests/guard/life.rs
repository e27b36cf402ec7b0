//! Every way to end: one error for each pending request, the right status, and no process left.

use std::process::{Command, Stdio};

use serde_json::json;
use support::{Workspace, notification};

use crate::rig::Protocol::{self, Lsp, Mcp};
use crate::rig::{Guard, LINGER, eventually, guard_command, ping, reply, signal, sized};

const QUICK: &[&str] = &["--grace", "0.1"];

/// A script's line that sends the notification `ready`.
fn ready(protocol: Protocol) -> String {
    let frame = protocol.frame(notification("ready", json!({})).to_string());
    format!("printf %s '{}'", String::from_utf8(frame).unwrap())
}

/// Guards a script that runs `before`, and runs `after` once the request 1 is pending.
fn pending(protocol: Protocol, flags: &[&str], before: &str, after: &str) -> Guard {
    let script = format!("{before}\nread a; {}\n{after}", ready(protocol));
    let guard = Guard::script(protocol, flags, &script);
    guard.client.send(ping(1));
    assert_eq!(guard.client.next()["method"], "ready");
    guard
}

#[test]
fn each_cause_has_its_code_and_status() {
    let causes = [
        (Mcp, "exit 7", "guard_child_exited", 7),
        (Lsp, "exit 0", "guard_child_exited", 0),
        (Mcp, "kill -s KILL $$", "guard_child_exited", 137),
        (Mcp, &format!("exec {LINGER} >&-"), "guard_unexpected_eof", 3),
        (Mcp, r#"printf '{"jsonrpc":"2.0","id":1,"res'"#, "mcp_unexpected_eof", 3),
        (Lsp, r"printf 'Content-Length: 9\r\n\r\n{'; exit 9", "lsp_truncated_message", 9),
        (Lsp, &format!("echo Welcome aboard; {LINGER}"), "lsp_malformed_header", 3),
        (Lsp, &format!(r"printf 'Content-Length: 9\r\n\r\n'; {LINGER}"), "lsp_stalled_message", 3),
        (Mcp, &format!("printf '{{'; {LINGER}"), "mcp_stalled_message", 3),
    ];
    for (protocol, script, code, status) in causes {
        let timeout = if code.contains("stalled") { "0.2" } else { "120" };
        let guard = pending(protocol, &["--frame-timeout", timeout], "", script);
        guard.client.gets_error(1, code);
        assert_eq!(guard.wait().0, Some(status), "{script}");
    }
}

#[test]
fn a_server_that_closes_its_input_is_a_broken_pipe() {
    let guard = Guard::script(Mcp, &[], &format!("exec <&-; {}; {LINGER}", ready(Mcp)));
    guard.client.next();
    guard.client.write([Mcp.frame(ping(1).to_string()), Mcp.frame(ping("b").to_string())].concat());
    let error = guard.client.gets_error(1, "guard_broken_pipe");
    assert_eq!(guard.client.gets_error("b", "guard_broken_pipe"), error);
    assert_eq!(guard.wait().0, Some(3));
}

#[test]
fn broken_framing_from_the_client_is_terminal_too() {
    let guard = pending(Lsp, &[], "", LINGER);
    guard.client.write("Content-Length: x\r\n\r\n");
    guard.client.gets_error(1, "lsp_invalid_content_length");
    assert_eq!(guard.wait().0, Some(3));
}

#[test]
fn a_request_that_comes_after_the_end_gets_the_same_error() {
    let folder = Workspace::new(&[]);
    let go = folder.path("go");
    let stay = format!(
        "trap '' TERM; for _ in $(seq 600); do [ -e '{}' ] || sleep 0.1; done &",
        go.display()
    );
    let guard = pending(Mcp, &["--grace", "60"], &stay, "exit 2");
    let error = guard.client.gets_error(1, "guard_child_exited");
    guard.client.send(ping(2));
    assert_eq!(guard.client.gets_error(2, "guard_child_exited"), error);
    folder.write("go", "");
    assert_eq!((guard.wait().0, &error["data"]["status"]), (Some(2), &json!(2)));
}

/// The last reply races with the exit, and with a descendant that keeps the pipe open.
#[test]
fn a_last_reply_always_arrives_and_is_never_answered_twice() {
    let run = |round: usize| {
        let descendant =
            if round.is_multiple_of(2) { format!("{LINGER} &") } else { String::new() };
        let script = format!("{descendant} read a; read a; echo '{}'; exit 5", reply(1, json!({})));
        let mut guard = Guard::script(Mcp, &["--grace", "60"], &script);
        [1, 2].iter().for_each(|&id| guard.client.send(ping(id)));
        if round.is_multiple_of(3) {
            guard.client.close();
        }
        guard.client.gets(reply(1, json!({})));
        guard.client.gets_error(2, "guard_child_exited");
        assert_eq!(guard.wait().0, Some(5));
    };
    let rounds = std::env::var("PLIMSOLL_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| (0..rounds).for_each(run))))
    });
}

#[test]
fn a_slow_client_still_gets_all_that_was_written_before_the_exit() {
    let bulk = sized(500_000, "params", r#""method":"m""#);
    let folder = Workspace::new(&[("out", &format!("{bulk}\n{bulk}\n"))]);
    let (out, done) = (folder.path("out"), folder.path("done"));
    let answer = reply(1, json!({}));
    let stay = format!("(trap ': >\"{}\"; exit' TERM; {LINGER} & wait) &", done.display());
    let script = format!("{stay} read a; cat '{}'; sleep 0.2; echo '{answer}'", out.display());
    let guard = Guard::script(Mcp, &["--flush-timeout", "60"], &script);
    guard.client.send(ping(1));
    eventually("the tree to be ended", || done.exists().then_some(()));
    [bulk.clone(), bulk, answer.to_string()].iter().for_each(|message| guard.client.gets(message));
    assert_eq!(guard.wait().0, Some(0));
}

#[test]
fn a_descendant_that_floods_the_pipe_cannot_delay_the_end() {
    let guard = pending(Mcp, QUICK, "", "trap '' TERM; yes & exit 6");
    guard.client.gets_error(1, "guard_child_exited");
    assert_eq!(guard.wait().0, Some(6));
}

#[test]
fn a_client_that_never_reads_cannot_delay_the_end() {
    let flood = format!("yes '{}' & sleep 0.3; exit 6", ping(1));
    let mut guard =
        guard_command(Mcp, &["--flush-timeout", "0.1", "sh", "-c", &flood]).spawn().unwrap();
    assert_eq!(eventually("the exit", || guard.try_wait().unwrap()).code(), Some(6));
}

/// Lets the processes that start from now on heed SIGHUP, even if the tests run under `nohup`.
fn pass_on_hang_ups() {
    signal_hook::flag::register(signal_hook::consts::SIGHUP, std::sync::Arc::default()).unwrap();
}

#[test]
fn with_no_grace_the_tree_is_ended_at_once() {
    let mut guard = pending(Mcp, &["--grace", "0"], "trap '' TERM", LINGER);
    guard.client.close();
    guard.client.gets_error(1, "guard_client_closed");
    assert_eq!(guard.wait().0, Some(137));
}

#[test]
fn each_signal_ends_the_tree_even_one_that_ignores_it() {
    pass_on_hang_ups();
    for (name, number) in [("TERM", 15), ("INT", 2), ("HUP", 1)] {
        let tree = format!("trap '' TERM INT HUP; sh -c '{LINGER} & {LINGER}' &");
        let guard = pending(Lsp, QUICK, &tree, LINGER);
        guard.signal(name);
        assert_eq!(guard.client.gets_error(1, "guard_signal")["data"]["signal"], number);
        assert_eq!(guard.wait().0, Some(128 + number));
    }
}

#[test]
fn a_server_is_asked_before_it_is_forced_even_if_it_is_stopped() {
    let folder = Workspace::new(&[]);
    let polite = "trap 'echo last words; echo tidied up >&2; exit' TERM";
    let before = format!("{polite}; echo $$ >'{}'", folder.path("id").display());
    let guard =
        pending(Mcp, &["--grace", "60"], &before, "for _ in $(seq 999); do sleep 0.1; done");
    signal(folder.read("id").trim().parse().unwrap(), "STOP");
    guard.signal("TERM");
    guard.client.gets_error(1, "guard_signal");
    assert!(guard.wait().1.contains("tidied up"));
}

#[test]
fn when_the_client_closes_the_server_may_finish_and_is_otherwise_ended() {
    let finishes = format!("read a; sleep 0.3; echo '{}'; exit 4", reply(1, json!({})));
    let mut guard = pending(Mcp, &["--grace", "60"], &format!("{LINGER} &"), &finishes);
    guard.client.close();
    guard.client.gets(reply(1, json!({})));
    assert_eq!(guard.wait().0, Some(4));

    let mut guard = pending(Mcp, QUICK, "trap '' TERM", LINGER);
    guard.client.close();
    guard.client.gets_error(1, "guard_client_closed");
    let (status, log) = guard.wait();
    assert!(status == Some(137) && log.contains("--grace"), "{log}");
}

#[test]
fn the_client_s_end_is_seen_behind_input_that_the_server_never_takes() {
    let mut guard = pending(Mcp, QUICK, "", LINGER);
    guard.client.send(sized(8 << 20, "params", r#""method":"m""#));
    guard.client.close();
    guard.client.gets_error(1, "guard_client_closed");
    guard.wait();
}

#[test]
fn the_tree_ends_when_the_client_stops_listening() {
    let mut guard = guard_command(Mcp, &["--grace", "0.1", "sh", "-c", LINGER]).spawn().unwrap();
    guard.stdout = None;
    assert_eq!(eventually("the exit", || guard.try_wait().unwrap()).code(), Some(143));
}

/// A shell that runs `script`, in which `"$@"` is a guard around `server`.
fn launched(script: &str, server: &str) -> Guard {
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "sh", env!("CARGO_BIN_EXE_plimsoll"), "guard", "mcp"]);
    shell.args(QUICK).args(["sh", "-c", server]).envs(support::isolated());
    Guard::spawn(Mcp, shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))
}

#[test]
fn the_tree_ends_when_the_client_dies_and_another_holds_its_pipes() {
    let mut parent = launched(r#""$@"; exit"#, &format!("read a; {}; {LINGER}", ready(Mcp)));
    parent.client.send(ping(1));
    parent.client.next();
    parent.process.kill().unwrap();
    parent.client.gets_error(1, "guard_client_closed");
    parent.wait();
}

#[test]
fn a_command_that_never_starts_is_named() {
    for (program, status) in [("/no/such prögram", 127), ("/", 126)] {
        let folder = Workspace::new(&[("input", &format!("{}\n", ping(1)))]);
        let input = std::fs::File::open(folder.path("input")).unwrap();
        let output = guard_command(Mcp, &["--", program, "secret"]).stdin(input).output().unwrap();
        let (code, log) = (output.status.code(), String::from_utf8(output.stderr).unwrap());
        let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(answer["error"]["data"]["code"], "guard_spawn_failed");
        assert_eq!(code, Some(status));
        assert!(log.contains(&format!("guard_spawn_failed: The command {program} ")), "{log}");
        assert!(!log.contains("secret"));
    }
}

#[test]
fn a_tree_over_its_memory_ceiling_is_ended_and_the_user_told() {
    // Each stays under the ceiling by itself.
    let hog = format!("(a=$(yes | head -c 12000000); {LINGER}; echo $a) &");
    for protocol in Protocol::BOTH {
        let guard =
            pending(protocol, &["--max-memory", "60MiB"], "", &format!("{} wait", hog.repeat(6)));
        if protocol == Lsp {
            let shown = guard.client.next();
            assert_eq!(
                (&shown["method"], &shown["params"]["type"]),
                (&json!("window/showMessage"), &json!(1))
            );
        }
        let error = guard.client.gets_error(1, "guard_memory_limit");
        assert!(error["message"].as_str().unwrap().contains("over the 60 MiB ceiling"));
        assert_eq!(guard.wait().0, Some(3));
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use super::*;

    /// It leaves the session, its parent exits, and it is ready by the next line.
    fn escapee(command: &str) -> String {
        format!("a=$(setsid sh -c 'trap \"\" TERM; {command} >&2 &')")
    }

    #[test]
    fn a_descendant_that_left_the_group_is_caught() {
        let tree = format!("{}; setsid {LINGER} &", escapee(&format!("env -i {LINGER}")));
        let guard = pending(Mcp, QUICK, &tree, "exit 0");
        guard.client.gets_error(1, "guard_child_exited");
        assert_eq!(guard.wait().0, Some(0));
    }

    #[test]
    fn its_memory_counts_too() {
        let hog = escapee(&format!("(a=$(yes | head -c 60000000); {LINGER}; echo $a)"));
        let guard = pending(
            Mcp,
            &["--max-memory", "50MiB", "--grace", "0.1"],
            "",
            &format!("{hog}; {LINGER}"),
        );
        guard.client.gets_error(1, "guard_memory_limit");
        guard.wait();
    }

    #[test]
    fn pages_that_forked_processes_share_count_once() {
        let forks = "(sleep 1; :) & ".repeat(12);
        let script = format!("a=$(yes | head -c 10000000); {forks} wait; exit 8");
        assert_eq!(Guard::script(Mcp, &["--max-memory", "80MiB"], &script).wait().0, Some(8));
    }

    #[test]
    fn orphans_that_exit_are_collected() {
        let script = format!(
            "a=$(true & echo $!); while [ -e /proc/$a ]; do sleep 0.02; done; {}; read a",
            ready(Mcp)
        );
        let mut guard = Guard::script(Mcp, &[], &script);
        guard.client.next();
        guard.client.close();
        guard.wait();
    }

    #[test]
    fn a_process_that_the_guard_inherited_is_left_alone() {
        let folder = Workspace::new(&[]);
        let (started, go) = (folder.path("started"), folder.path("go"));
        let until = |path: &std::path::Path| {
            format!("for _ in $(seq 600); do [ -e '{}' ] || sleep 0.1; done", path.display())
        };
        // The bystander leaves an orphan that is younger than the server, while the guard is its parent.
        let bystander = format!(
            "({}; ({}; echo survived >&2) & : >'{}.done') >&- &",
            until(&started),
            until(&go),
            started.display()
        );
        let server = format!(
            "{}; : >'{}'; {}",
            escapee(&format!("env -i {LINGER}")),
            started.display(),
            until(&started.with_extension("done"))
        );
        let mut guard = launched(&format!(r#"{bystander} exec "$@""#), &server);
        eventually("the exit", || guard.process.try_wait().unwrap());
        folder.write("go", "");
        assert!(guard.wait().1.contains("survived"));
    }

    #[test]
    fn under_nohup_a_hang_up_is_ignored() {
        let server = format!("read a; {0}; read a; sleep 0.5; {0}; {LINGER}", ready(Mcp));
        let guard = launched(r#"exec nohup "$@""#, &server);
        for id in [1, 2] {
            guard.client.send(ping(id));
            assert_eq!(guard.client.next()["method"], "ready");
            guard.signal(if id == 1 { "HUP" } else { "TERM" });
        }
        guard.client.gets_error(1, "guard_signal");
        guard.client.gets_error(2, "guard_signal");
        assert_eq!(guard.wait().0, Some(143));
    }

    #[test]
    fn a_guard_that_inherited_a_process_still_heeds_signals() {
        pass_on_hang_ups();
        let server = format!("read a; {}; {LINGER}", ready(Mcp));
        for (name, code, status) in
            [("HUP", "guard_signal", Some(129)), ("KILL", "guard_client_closed", None)]
        {
            let guard = launched(r#"sleep 1 >&- & exec "$@""#, &server);
            guard.client.send(ping(1));
            guard.client.next();
            guard.signal(name);
            guard.client.gets_error(1, code);
            assert_eq!(guard.wait().0, status);
        }
    }

    #[test]
    fn killing_the_guard_still_asks_its_child_to_end() {
        let mut guard = pending(Mcp, &[], "", &format!("exec {LINGER}"));
        guard.process.kill().unwrap();
        assert_eq!(guard.wait().0, None);
    }
}
