//! Times each tool of `plimsoll mcp`, and the gate's worst cases, and checks every answer.
//!
//! ```text
//! cargo bench --bench mcp
//! cargo bench --bench mcp -- --quick
//! ```

mod gate;
mod tools;

use std::time::{Duration, Instant};

use serde_json::json;
use support::Workspace;
use support::bench::timing::median_millis;
use support::mcp::{Ask, Piped, Web, request};

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The median time of `runs` runs, as the cell of a table.
fn time_cell(runs: usize, run: impl FnMut() -> Duration) -> String {
    let millis = median_millis(runs, run);
    format!("{millis:.0$} ms", if millis < 10.0 { 2 } else { 0 })
}

fn transports(runs: usize) {
    fn ping(server: &mut impl Ask) -> Duration {
        timed(|| assert_eq!(server.ask(request(1, "ping", json!({})))["result"], json!({})))
    }
    let folder = Workspace::new(&[]);
    let (mut piped, web) = (Piped::start(&folder, ""), Web::start(&folder, ""));
    let (mut session, mut started) = (web.session(), Vec::new());
    println!("| Transport | Time |\n|---|--:|");
    let start = time_cell(runs, || timed(|| started.push(Piped::start(&folder, ""))));
    println!("| Start, until `initialize` is answered | {start} |");
    println!("| A ping on stdio | {} |", time_cell(runs, || ping(&mut piped)));
    println!("| A ping over HTTP | {} |", time_cell(runs, || ping(&mut session)));
}

fn main() {
    let is_quick = std::env::args().any(|argument| argument == "--quick");
    let (large_bytes, runs) = if is_quick { (1_000_000, 1) } else { (100_000_000, 15) };
    transports(runs);
    tools::report(&[10_000, large_bytes], runs);
    gate::report(if is_quick { &[128] } else { &[256, 1024] }, runs);
}
