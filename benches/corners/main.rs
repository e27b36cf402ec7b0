//! Times every JSON request and the awkward edits on awkward documents, beside other servers.
//!
//! ```text
//! cargo bench --bench corners
//! cargo bench --bench corners -- --servers plimsoll --inputs string,lines --sizes 10MB,100MB
//! ```

mod crowds;
mod inputs;
mod operations;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};
use support::bench::cells::{Targets, cell, memory, time, times};
use support::bench::flags::{list, size, values};
use support::bench::server::Server;
use support::bench::timing::{median, rounds};

use inputs::{INPUTS, Input};
use operations::{OPERATIONS, Operation, Scene};

/// Below this, a time says more about the scheduler than about the server.
const NOISE_SECONDS: f64 = 0.005;

/// A figure for each operation that has one, and last the peak memory before any rewriting.
type Row = Vec<Option<f64>>;

fn arguments() -> ArgMatches {
    Command::new("corners")
        .about("Measures awkward documents and edits, and fails if a target is missed")
        .arg(list("servers", "plimsoll,vscode").value_parser(Server::named))
        .arg(list("sizes", "100KB,1MB,10MB").value_parser(size))
        .arg(list("inputs", "all").help("Names of documents or crowds, or those two words"))
        .arg(list("operations", "all"))
        // Cargo passes this to every benchmark.
        .arg(Arg::new("bench").long("bench").action(ArgAction::SetTrue).hide(true))
        .get_matches()
}

fn measure(server: &Server, input: &Input, bytes: usize, operations: &[&Operation]) -> Row {
    let (text, places) = input.text(bytes);
    let (mut scene, mut peak, mut row) = (None, None, Row::new());
    for operation in operations {
        // After a failure, which the row shows, the next operation has a new server.
        let work = || {
            if *server == Server::VsCode && bytes > operation.peer_bytes {
                return f64::NAN;
            }
            let mut it = scene.take().unwrap_or_else(|| Scene::new(server, input, &text, &places));
            peak = peak.or_else(|| it.run.memory("VmHWM"));
            let seconds = median(rounds(1, 5).map(|_| (operation.time)(&mut it)).collect());
            scene = Some(it);
            seconds
        };
        row.push(catch_unwind(AssertUnwindSafe(work)).ok());
    }
    row.push(peak);
    row
}

fn documents(arguments: &ArgMatches, servers: &[Server], targets: &mut Targets) {
    let operations: Vec<_> =
        OPERATIONS.iter().filter(|it| is_chosen(arguments, "operations", it.name)).collect();
    let titles: Vec<_> = operations.iter().map(|it| it.name).chain(["peak on opening"]).collect();
    println!("| Document | Server | {} |", titles.join(" | "));
    println!("|---|---|{}", "--:|".repeat(titles.len()));
    for input in INPUTS.iter().filter(|input| {
        ["documents", input.name].iter().any(|name| is_chosen(arguments, "inputs", name))
    }) {
        let mut smaller: Option<(usize, Row)> = None;
        for bytes in values::<usize>(arguments, "sizes") {
            let (name, mut ours) =
                (format!("{} {} MB", input.name, bytes as f64 / 1e6), Row::new());
            // VS Code has no JSON Lines.
            for server in
                servers.iter().filter(|it| input.extension != "jsonl" || **it != Server::VsCode)
            {
                let (row, mut cells) = (measure(server, input, bytes, &operations), Vec::new());
                for (at, &figure) in row.iter().enumerate() {
                    let (what, operation) = (format!("{name}: {}", titles[at]), operations.get(at));
                    let show = if operation.is_some() { time } else { memory };
                    let known = |it: Option<f64>| it.filter(|it| !it.is_nan());
                    let our = known(ours.get(at).copied().flatten());
                    cells.push(figure.map_or("failed".into(), |_| cell(known(figure), our, show)));
                    let before =
                        smaller.as_ref().filter(|it| it.0 * 10 == bytes).and_then(|it| it.1[at]);
                    match (server, known(figure), known(before), our) {
                        (Server::Plimsoll, ..) if figure.is_none() => {
                            targets.missed.push(what + " failed")
                        }
                        (Server::Plimsoll, Some(now), Some(before), _)
                            if before > NOISE_SECONDS =>
                        {
                            targets.at_most(
                                &format!("{what}, against a tenth,"),
                                now / before,
                                13.0,
                                times,
                            );
                        }
                        (Server::VsCode, Some(theirs), _, Some(our)) => {
                            let reads_all =
                                operation.is_some_and(|it| it.reads_all) && bytes >= 1_000_000;
                            targets.at_least(
                                &what,
                                theirs / our,
                                if reads_all { 10.0 } else { 1.0 },
                            );
                        }
                        _ => {}
                    }
                }
                println!("| {name} | {} | {} |", server.name(), cells.join(" | "));
                if *server == Server::Plimsoll {
                    ours = row;
                }
            }
            smaller = Some((bytes, ours)).filter(|it| !it.1.is_empty());
        }
    }
}

fn crowds(arguments: &ArgMatches, servers: &[Server], targets: &mut Targets) {
    println!("\n| Load | Server | Time | Peak RSS |\n|---|---|--:|--:|");
    let is_wanted = |word| ["crowds", word].iter().any(|it| is_chosen(arguments, "inputs", it));
    for (_, name, load) in crowds::CROWDS.into_iter().filter(|crowd| is_wanted(crowd.0)) {
        let mut ours = (None, None);
        for server in servers {
            let mut peak = None;
            let once = |_| {
                let (seconds, run) = load(server);
                peak = run.memory("VmHWM");
                seconds
            };
            let seconds =
                catch_unwind(AssertUnwindSafe(|| median(rounds(1, 5).map(once).collect()))).ok();
            let cells = [cell(seconds, ours.0, time), cell(peak, ours.1, memory)];
            println!("| {name} | {} | {} |", server.name(), cells.join(" | "));
            match (server, seconds.zip(ours.0)) {
                (Server::Plimsoll, _) if seconds.is_none() => {
                    targets.missed.push(format!("{name} failed"))
                }
                (Server::Plimsoll, _) => ours = (seconds, peak),
                (Server::VsCode, Some((theirs, ours))) => {
                    targets.at_least(name, theirs / ours, 1.0)
                }
                _ => {}
            }
        }
    }
}

fn is_chosen(arguments: &ArgMatches, flag: &str, name: &str) -> bool {
    values::<String>(arguments, flag).iter().any(|it| it == "all" || it == name)
}

fn main() -> ExitCode {
    let (arguments, mut targets) = (arguments(), Targets::default());
    let mut servers = values::<Server>(&arguments, "servers");
    servers.sort_by_key(|server| *server != Server::Plimsoll);
    documents(&arguments, &servers, &mut targets);
    crowds(&arguments, &servers, &mut targets);
    if targets.finish() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
