//! Runs `check` and `fmt` beside other validators and formatters, and checks every result.
//!
//! It needs `node`, `jq` and GNU `time` on `PATH`, unless plimsoll runs alone.
//!
//! ```text
//! npm install --prefix peers ajv-cli @sourcemeta/jsonschema @biomejs/biome
//! cargo bench --bench commands -- --modules peers/node_modules
//! cargo bench --bench commands -- --tools plimsoll --megabytes 1 --files 50
//! ```

mod corpus;
mod measure;
mod tools;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use corpus::Corpus;
use measure::Figures;
use tools::{Job, Tool};

fn arguments() -> ArgMatches {
    let option = |name, usual| Arg::new(name).long(name).default_value(usual);
    let number = |name, usual| option(name, usual).value_parser(value_parser!(usize));
    let tools = option("tools", "plimsoll,ajv,jsonschema,jq,biome");
    Command::new("commands")
        .about("Measures check and fmt beside their peers, and fails if a target is missed")
        .arg(tools.value_delimiter(',').value_parser(Tool::named))
        .arg(option("modules", "node_modules").value_parser(value_parser!(PathBuf)))
        .arg(number("megabytes", "50").help("The size of the large file"))
        .arg(number("files", "5000").help("The number of small files"))
        .arg(number("runs", "5").help("How many timed runs the fastest is taken of"))
        // Cargo passes this to every benchmark.
        .arg(Arg::new("bench").long("bench").action(ArgAction::SetTrue).hide(true))
        .get_matches()
}

/// The targets that a job's figures bear on: what each is, the ratio reached, and the one wanted.
fn ratios(job: Job, corpus: &Corpus, ours: Figures, peers: &[Figures]) -> Vec<(String, f64, f64)> {
    let best = |get: fn(&Figures) -> Option<f64>| {
        Some(peers.iter().filter_map(get).reduce(f64::min)? / get(&ours)?)
    };
    let what = |figure| format!("{}, {}: {figure}", job.name(), corpus.name);
    let speed = if job == Job::Validate { 3.0 } else { 5.0 };
    // Formatting in place has no target: its time is mostly that of syncing each file to the disk.
    let time = best(|it| Some(it.seconds)).filter(|_| job != Job::Format);
    let time = time.map(|ratio| (what("faster"), ratio, speed));
    let memory = best(|it| it.peak_mib).filter(|_| job == Job::Validate && corpus.is_one_file());
    time.into_iter().chain(memory.map(|ratio| (what("leaner"), ratio, 3.0))).collect()
}

fn main() -> ExitCode {
    let arguments = arguments();
    let number = |name| *arguments.get_one::<usize>(name).unwrap();
    let modules = std::path::absolute(arguments.get_one::<PathBuf>("modules").unwrap()).unwrap();
    let mut tools: Vec<Tool> = arguments.get_many("tools").unwrap().copied().collect();
    tools.retain(|&tool| tool != Tool::Plimsoll);
    let bench = measure::Bench { modules, runs: number("runs"), has_peers: !tools.is_empty() };

    let mut targets = Vec::new();
    println!("| Job | Input | Tool | Time | Peak RSS |\n|---|---|---|--:|--:|");
    for corpus in [Corpus::large(number("megabytes")), Corpus::small(number("files"))] {
        for job in Job::ALL {
            let measure = |tool: Tool| {
                let it = bench.measure(tool, job, &corpus)?;
                let peak =
                    it.peak_mib.map_or("not measured".into(), |peak| format!("{peak:.1} MiB"));
                let (job, tool, time) = (job.name(), tool.name(), it.seconds * 1e3);
                println!("| {job} | {} | {tool} | {time:.0} ms | {peak} |", corpus.name);
                Some(it)
            };
            let ours = measure(Tool::Plimsoll).expect("plimsoll does every job");
            let peers: Vec<_> = tools.iter().copied().filter_map(measure).collect();
            if job == Job::Format {
                let time = bench.replacing_alone(&corpus) * 1e3;
                println!(
                    "| {} | {} | the file system alone | {time:.0} ms | |",
                    job.name(),
                    corpus.name
                );
            }
            targets.extend(ratios(job, &corpus, ours, &peers));
        }
    }
    println!();
    for (what, ratio, target) in &targets {
        let verdict = if ratio >= target { "met" } else { "MISSED" };
        println!(
            "- {what} than the best peer by {ratio:.1}x; the target of {target}x is {verdict}"
        );
    }
    let are_met = targets.iter().all(|(_, ratio, target)| ratio >= target);
    if are_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
