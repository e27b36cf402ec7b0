//! Sessions over HTTP: their ids, their cap, and the reaper.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use support::Workspace;
use support::mcp::{Web, eventually, initialize, request};

use crate::stall::Stall;

fn ping() -> Value {
    request(1, "ping", json!({}))
}

#[test]
fn ids_are_128_random_bits() {
    let folder = Workspace::new(&[]);
    let web = Web::start(&folder, "");
    let mut connection = web.connect();
    let mut open = |_| connection.post(initialize()).header("mcp-session-id").unwrap().to_owned();
    let ids = Vec::from_iter((0..64).map(&mut open).map(|id| {
        assert_eq!(id.len(), 32);
        u128::from_str_radix(&id, 16).unwrap()
    }));
    assert_eq!(HashSet::<_>::from_iter(&ids).len(), ids.len());
    // No bit is fixed, as six of a UUID's are.
    assert_eq!(ids.iter().fold((0, !0), |(any, all), id| (any | id, all & id)), (!0, 0));
}

#[test]
fn a_request_needs_a_session_that_has_not_ended() {
    let folder = Workspace::new(&[]);
    let web = Web::start(&folder, "");
    assert_eq!(web.connect().post(ping()).status, 400);
    assert_eq!(web.connect().set("Mcp-Session-Id", "0").post(ping()).status, 404);
    let mut session = web.session();
    assert_eq!(
        session.post(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).status,
        202
    );
    let mut ender = web.beside(&session);
    ender.line = "DELETE /mcp";
    assert_eq!(
        [ender.post("").status, ender.post("").status, session.post(ping()).status],
        [200, 404, 404]
    );
}

#[test]
fn at_the_cap_the_longest_idle_session_makes_room() {
    let folder = Workspace::new(&[]);
    let web = Web::start(&folder, "--max-sessions 2");
    let (mut first, mut second) = (web.session(), web.session());
    assert_eq!(first.post(ping()).status, 200);
    assert_eq!(web.connect().set("Accept", "text/plain").post(initialize()).status, 406);
    let mut third = web.session();
    assert_eq!(
        [&mut first, &mut second, &mut third].map(|it| it.post(ping()).status),
        [200, 404, 200]
    );
    third.line = "DELETE /mcp";
    third.post("");
    assert_eq!([web.session().post(ping()).status, first.post(ping()).status], [200, 200]);
}

#[test]
fn a_session_with_a_request_in_progress_does_not_make_room() {
    let stall = Stall::new();
    let mut web = Web::with_token(&mut stall.command("--max-sessions 1"));
    let mut busy = web.session();
    busy.send(stall.call(1));
    stall.wait_until_held(&mut web.process);
    assert_eq!(web.connect().post(initialize()).refusal(), "503 mcp_too_many_sessions");
    stall.release();
    assert_eq!(busy.receive().json()["result"]["structuredContent"]["ok"], true);
}

#[test]
fn a_session_is_reaped_when_idle_but_never_during_a_request() {
    const IDLE: Duration = Duration::from_secs(3);
    let stall = Stall::new();
    let mut web = Web::with_token(&mut stall.command("--session-idle-timeout 3 --max-sessions 2"));
    let (mut idle, mut busy) = (web.session(), web.session());
    busy.send(stall.call(1));
    stall.wait_until_held(&mut web.process);
    sleep(IDLE + IDLE / 4);

    assert_eq!(web.connect().post(initialize()).status, 200);
    assert_eq!(idle.post(ping()).status, 404);

    stall.release();
    assert_eq!(busy.receive().json()["result"]["structuredContent"]["ok"], true);
    assert_eq!(busy.post(ping()).status, 200, "idle time counts from the last answer");
    eventually("it is reaped too", || {
        sleep(IDLE + IDLE / 10);
        busy.post(ping()).status == 404
    });
}
