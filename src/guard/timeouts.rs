//! `--request-timeout`: the thread that fails slow requests, and notices a server that has hung.
//!
//! One slow request does not show that the server is stuck. So with `--restart`, the guard follows a
//! timeout with a ping, and replaces the server only if it then answers nothing for as long again. Any
//! answer will do, even "method not found".

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::json;

use super::deadline::StallDetector;
use super::error::{Error, Side};
use super::interception::{cancellation, request};
use super::relay::{Event, Relay, TICK};
use crate::rpc::{Outgoing, Protocol, ResponseError};

/// Starts the thread, if there is a timeout.
pub fn spawn(relay: &Arc<Relay>) -> Option<JoinHandle<()>> {
    let (limit, shared) = (relay.options().request_timeout()?, relay.clone());
    let started = thread::Builder::new().name("timeouts".into()).spawn(move || run(&shared, limit));
    started.map_err(|error| relay.report(Event::Fail(error.into()))).ok()
}

/// Waits for the thread, once the connection has ended.
pub fn join(timer: Option<JoinHandle<()>>) {
    if let Some(timer) = timer {
        timer.thread().unpark();
        let _ = timer.join();
    }
}

fn run(relay: &Relay, limit: Duration) {
    let filter = &relay.filter;
    let tick = TICK.min(limit / 4);
    let mut server = StallDetector::new(relay, Side::Server);
    // When a ping was sent, and the server's signs of life until then.
    let mut ping: Option<(Instant, u64)> = None;
    while relay.error().is_none() {
        thread::park_timeout(tick);
        if relay.progress(Side::Client).is_some() {
            // The answers may be waiting behind a message that the client is slow to read.
            filter.pending.lock().extend_timers(tick);
            ping.iter_mut().for_each(|(sent_at, _)| *sent_at += tick);
            server = StallDetector::new(relay, Side::Server);
            continue;
        }
        let signs_of_life = filter.signs_of_life.load(Relaxed);
        let is_doubtful = fail_expired(relay, limit) | server.is_stalled_for(limit);
        if filter.restart.is_none() || relay.is_restarting() {
            ping = None;
            // A new server can also hang while it is being given the documents.
            let is_writing = relay.is_restarting() && relay.sink(Side::Server).progress().is_some();
            if is_writing && server.is_stalled_for(limit.saturating_mul(2)) {
                relay.report(Event::Fail(Error::Unresponsive(limit)));
                server = StallDetector::new(relay, Side::Server);
            }
            continue;
        }
        ping.take_if(|(_, before)| *before != signs_of_life);
        if ping.take_if(|(sent_at, _)| sent_at.elapsed() >= limit).is_some() {
            relay.report(Event::Fail(Error::Unresponsive(limit)));
        } else if is_doubtful && ping.is_none() {
            ping = Some((Instant::now(), signs_of_life));
            // Some language servers leave an unknown request unanswered if it starts with `$/`.
            let is_mcp = relay.options().protocol == Protocol::Mcp;
            let message =
                request("ping", if is_mcp { "ping" } else { "plimsoll/ping" }, Some(json!({})));
            message.into_iter().for_each(|it| relay.sink(Side::Server).enqueue(it));
        }
    }
}

/// Answers and cancels the requests whose time is up. Returns whether the server had any of them.
fn fail_expired(relay: &Relay, limit: Duration) -> bool {
    let sent = relay.filter.pending.lock().take_expired(limit);
    let unsent = relay.backlog.iter().flat_map(|backlog| backlog.take_expired(limit));
    let has_any = !sent.is_empty();
    for (id, is_cancellable) in sent.into_iter().chain(unsent.map(|id| (id, false))) {
        let text = format!(
            "The server did not answer within {limit:?}, so the request is cancelled. \
             To wait longer, start plimsoll with a larger --request-timeout."
        );
        relay.filter.logger.warn(|| format!("guard_request_timeout: {text}"));
        let error = ResponseError::internal(
            "guard_request_timeout",
            text,
            json!({ "limit": limit.as_secs_f64() }),
        );
        relay.sink(Side::Client).enqueue(Outgoing::error(Some(&id), &error));
        let cancel = cancellation(relay.options().protocol, &id).filter(|_| is_cancellable);
        cancel.into_iter().for_each(|it| relay.sink(Side::Server).enqueue(it));
    }
    has_any
}
