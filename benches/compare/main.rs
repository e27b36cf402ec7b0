//! Drives JSON language servers over stdio, checks every answer, and prints times and memory.
//!
//! ```text
//! cargo bench --bench compare
//! cargo bench --bench compare -- --servers plimsoll --shapes pretty,wide --checks oneOf --sizes 1MB,10MB
//! cargo bench --bench compare -- --servers 'plimsoll,other=other-server --stdio'
//! ```

mod cold;
mod measure;
mod report;
mod schemas;
mod script;
mod shapes;
#[path = "../../tests/support/mod.rs"]
mod support;

use std::panic::catch_unwind;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};

use measure::Server;
use report::Report;
use schemas::Checks;
use script::Script;
use shapes::Shape;

fn server(text: &str) -> Result<Server, &'static str> {
    match text.split_once('=') {
        Some((name, command)) => Ok(Server::Other(name.into(), command.into())),
        None => [Server::Plimsoll, Server::VsCode]
            .into_iter()
            .find(|server| server.name() == text)
            .ok_or("a server is plimsoll, vscode or NAME=COMMAND"),
    }
}

fn shape(text: &str) -> Result<Shape, &'static str> {
    Shape::ALL.into_iter().find(|shape| shape.name() == text).ok_or("there is no such shape")
}

fn checks(text: &str) -> Result<Checks, &'static str> {
    Checks::ALL.into_iter().find(|checks| checks.name() == text).ok_or("there is no such check")
}

fn size(text: &str) -> Result<usize, &'static str> {
    let scaled = |(unit, scale)| text.strip_suffix(unit)?.parse::<usize>().ok()?.checked_mul(scale);
    let bytes = [("KB", 1_000), ("MB", 1_000_000)].into_iter().find_map(scaled);
    bytes.filter(|&bytes| bytes > 0).ok_or("a size is like 10KB or 5MB")
}

fn arguments() -> ArgMatches {
    let list = |name, all| Arg::new(name).long(name).value_delimiter(',').default_value(all);
    Command::new("compare")
        .about("Measures JSON language servers side by side, and fails if a target is missed")
        .arg(list("servers", "plimsoll,vscode").value_parser(server).help("Also NAME=COMMAND"))
        .arg(list("shapes", "pretty,minified,wide,numbers").value_parser(shape))
        .arg(list("checks", "syntax,schema,oneOf").value_parser(checks))
        .arg(list("sizes", "10KB,1MB,5MB,10MB,100MB").value_parser(size))
        // Cargo passes this to every benchmark.
        .arg(Arg::new("bench").long("bench").action(ArgAction::SetTrue).hide(true))
        .get_matches()
}

fn values<T: Clone + Send + Sync + 'static>(arguments: &ArgMatches, name: &str) -> Vec<T> {
    arguments.get_many(name).into_iter().flatten().cloned().collect()
}

fn main() -> ExitCode {
    let arguments = arguments();
    let mut servers = values::<Server>(&arguments, "servers");
    servers.sort_by_key(|server| *server != Server::Plimsoll);
    let mut sizes = values::<usize>(&arguments, "sizes");
    sizes.sort_unstable();

    let mut report = Report::default();
    report.begin_starts();
    for server in &servers {
        report.start(server, server.start_time());
    }
    let wanted = values::<Checks>(&arguments, "checks");
    if wanted.contains(&Checks::Schema) {
        report.begin_cold_starts();
        let store = cold::store();
        for file in cold::FILES {
            for server in &servers {
                report.cold_start(
                    file.0,
                    server,
                    catch_unwind(|| cold::start(server, &store, file)).ok(),
                );
            }
        }
    }
    report.begin_documents();
    for shape in values::<Shape>(&arguments, "shapes") {
        for &bytes in &sizes {
            let script = Script::new(shape.sample(bytes));
            for &checks in &wanted {
                let schema = checks.schema(shape);
                for server in &servers {
                    let figures = catch_unwind(|| server.measure(&script, schema.as_ref())).ok();
                    report.document((shape, checks), bytes, server, figures);
                }
            }
        }
    }
    if report.finish() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
