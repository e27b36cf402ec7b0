//! Times each tool of `plimsoll mcp`, and the gate's worst cases, and checks every answer.
//!
//! ```text
//! cargo bench --bench mcp
//! cargo bench --bench mcp -- --quick
//! ```

#[path = "../../tests/mcp/client/mod.rs"]
mod client;
mod gate;
#[path = "../../tests/support/mod.rs"]
mod support;
mod tools;

use std::time::{Duration, Instant};

use serde_json::json;

use client::{Ask, Piped, Web, request};
use support::Workspace;

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn shown(time: Duration) -> String {
    let millis = time.as_secs_f64() * 1e3;
    format!("{millis:.0$} ms", if millis < 10.0 { 2 } else { 0 })
}

fn median(runs: usize, run: impl FnMut() -> Duration) -> String {
    let mut times = Vec::from_iter(std::iter::repeat_with(run).take(runs));
    times.sort();
    shown(times[runs / 2])
}

fn transports(runs: usize) {
    fn ping(server: &mut impl Ask) -> Duration {
        timed(|| assert_eq!(server.ask(request(1, "ping", json!({})))["result"], json!({})))
    }
    let folder = Workspace::new(&[]);
    let (mut piped, web) = (Piped::start(&folder, ""), Web::start(&folder, ""));
    let (mut session, mut started) = (web.session(), Vec::new());
    println!("| Transport | Time |\n|---|--:|");
    let start = median(runs, || timed(|| started.push(Piped::start(&folder, ""))));
    println!("| Start, until `initialize` is answered | {start} |");
    println!("| A ping on stdio | {} |", median(runs, || ping(&mut piped)));
    println!("| A ping over HTTP | {} |", median(runs, || ping(&mut session)));
}

fn main() {
    let is_quick = std::env::args().any(|argument| argument == "--quick");
    let (large_bytes, runs) = if is_quick { (1_000_000, 1) } else { (100_000_000, 15) };
    transports(runs);
    tools::report(&[10_000, large_bytes], runs);
    gate::report(if is_quick { &[128] } else { &[256, 1024] }, runs);
}
