//! Calls in progress: their cap, their deadline, their ids, and cancellation.

use serde_json::{Value, json};
use support::mcp::{Ask, Piped, Web, call, cancel, eventually, request};

use crate::stall::Stall;

/// More than the server has threads for.
const MANY: usize = 12;

fn quick() -> Value {
    call(99, "read", json!({"path": "a.json"}))
}

#[test]
fn cancellation_frees_the_threads_and_gets_no_answer() {
    let stall = Stall::new();
    let mut server = Piped::spawn(&mut stall.command("--call-timeout 600")).initialized();
    (1..=MANY).for_each(|id| server.send(stall.call(id)));
    stall.wait_until_held(&mut server.process);
    (1..=MANY).for_each(|id| server.send(cancel(id)));
    assert_eq!(server.ask(quick())["id"], 99);
    assert_eq!(server.finish().0, [] as [Value; 0]);
}

#[test]
fn an_id_that_is_in_progress_is_not_run_again() {
    let stall = Stall::new();
    let mut server = Piped::spawn(&mut stall.command("")).initialized();
    server.send(stall.call(1));
    assert_eq!(server.ask(stall.call(1))["error"]["data"]["code"], "mcp_duplicate_id");
    stall.release();
    assert_eq!(server.receive()["result"]["structuredContent"]["ok"], true);
    assert_eq!(server.finish().0, [] as [Value; 0]);
}

#[test]
fn on_standard_input_a_call_over_the_cap_waits_its_turn() {
    let stall = Stall::new();
    let mut server = Piped::spawn(&mut stall.command("--max-concurrent-calls 2")).initialized();
    server.send(stall.call(1));
    assert_eq!(server.ask(quick())["id"], 99);
    server.send(stall.call(2));
    server.send(quick());
    stall.wait_until_held(&mut server.process);
    std::thread::sleep(std::time::Duration::from_millis(200));
    stall.release();
    let ids = [(); 3].map(|()| server.receive()["id"].take());
    assert!(ids[0] != 99 && ids.contains(&json!(99)), "{ids:?}");
}

#[test]
fn over_http_a_call_over_the_cap_is_refused() {
    let stall = Stall::new();
    let mut web = Web::with_token(&mut stall.command("--max-concurrent-calls 2"));
    let [mut first, mut second, mut third] = [(); 3].map(|()| web.session());
    first.send(stall.call(1));
    stall.wait_until_held(&mut web.process);
    assert_eq!(third.post(quick()).status, 200);
    second.send(stall.call(1));
    // Its headers come once the call is taken.
    second.socket.get_ref().peek(&mut [0]).unwrap();
    assert_eq!(third.post(quick()).refusal(), "429 mcp_too_many_calls");
    assert_eq!(third.post(request(1, "ping", json!({}))).status, 200);
    stall.release();
    assert!([first, second].iter_mut().all(|it| it.receive().json()["result"]["isError"] == false));
    assert_eq!(third.post(quick()).status, 200);
}

#[test]
fn a_call_is_stopped_at_its_deadline() {
    let stall = Stall::new();
    let mut server = Piped::spawn(&mut stall.command("--call-timeout 0.2")).initialized();
    server.fails("check", stall.call(1)["params"]["arguments"].take(), "--call-timeout");
}

#[test]
fn a_call_that_outlasts_the_input_still_gets_one_answer() {
    let stall = Stall::new();
    let mut server = Piped::spawn(&mut stall.command("")).initialized();
    server.send(stall.call(1));
    let (answers, _) = server.finish();
    assert!(
        matches!(&answers[..], [it] if it["error"]["data"]["code"] == "mcp_ended"),
        "{answers:?}"
    );
}

#[test]
fn a_session_cancels_by_a_notification_or_by_ending() {
    let stall = Stall::new();
    let web = Web::with_token(&mut stall.command("--max-concurrent-calls 1 --call-timeout 600"));
    for ends in [false, true] {
        let mut waiting = web.session();
        waiting.send(stall.call(1));
        waiting.socket.get_ref().peek(&mut [0]).unwrap();
        let (mut stranger, mut own) = (web.session(), web.beside(&waiting));
        assert_eq!(stranger.post(cancel(1)).status, 202);
        assert_eq!(stranger.post(quick()).status, 429);
        if ends {
            own.line = "DELETE /mcp";
            assert_eq!(own.post("").status, 200);
            assert_eq!(waiting.receive().refusal(), "200 mcp_ended");
        } else {
            assert_eq!(own.post(cancel(1)).status, 202);
            assert!(!waiting.receive().body.contains("data:"));
        }
        eventually("the call stops", || stranger.post(quick()).status == 200);
    }
}

#[test]
fn in_the_stateless_era_closing_the_response_cancels() {
    let stall = Stall::new();
    let mut web =
        Web::with_token(&mut stall.command("--max-concurrent-calls 1 --call-timeout 600"));
    let (mut waiting, mut other, mut slow) = (web.connect(), web.session(), stall.call(1));
    slow["params"]["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    waiting.set("MCP-Protocol-Version", "2026-07-28").set("Mcp-Method", "tools/call");
    assert_eq!(waiting.set("Mcp-Name", "read").post(&slow).json()["error"]["code"], -32020);
    waiting.set("Mcp-Name", "check").send(slow);
    stall.wait_until_held(&mut web.process);
    assert_eq!(other.post(quick()).status, 429);
    drop(waiting);
    eventually("the call stops", || other.post(quick()).status == 200);
}

#[test]
#[cfg(target_os = "linux")]
fn a_cancelled_call_leaves_no_progress_token_behind() {
    let stall = Stall::new();
    let mut server = Piped::spawn(&mut stall.command("--call-timeout 600")).initialized();
    let mut peak_after = |ids: std::ops::Range<usize>| {
        for id in ids {
            let mut slow = stall.call(id);
            slow["params"]["_meta"] =
                json!({"progressToken": format!("{id}{}", "x".repeat(500_000))});
            server.send(slow);
            server.send(cancel(id));
        }
        assert_eq!(server.ask(quick())["id"], 99);
        server.process.figure("status", "VmHWM").unwrap()
    };
    let before = peak_after(100..120);
    assert!(peak_after(120..180) < before + 16 * 1024);
}
