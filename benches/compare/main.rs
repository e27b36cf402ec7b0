//! Drives JSON language servers over stdio, checks every answer, and prints times and memory.
//!
//! ```text
//! cargo bench --bench compare
//! cargo bench --bench compare -- --servers plimsoll --shapes pretty,wide --checks oneOf --sizes 1MB,10MB
//! cargo bench --bench compare -- --servers 'plimsoll,other=other-server --stdio'
//! ```

mod chart;
mod cold;
mod measure;
mod report;
mod schemas;
mod script;

use std::panic::catch_unwind;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};
use support::bench::flags::{list, size, values};
use support::bench::server::Server;
use support::bench::shapes::Shape;

use report::Report;
use schemas::Checks;
use script::Script;

fn shape(text: &str) -> Result<Shape, &'static str> {
    Shape::ALL.into_iter().find(|shape| shape.name() == text).ok_or("there is no such shape")
}

fn checks(text: &str) -> Result<Checks, &'static str> {
    Checks::ALL.into_iter().find(|checks| checks.name() == text).ok_or("there is no such check")
}

fn arguments() -> ArgMatches {
    Command::new("compare")
        .about("Measures JSON language servers side by side, and fails if a target is missed")
        .arg(
            list("servers", "plimsoll,vscode")
                .value_parser(Server::named)
                .help("Also NAME=COMMAND"),
        )
        .arg(list("shapes", "pretty,minified,wide,numbers").value_parser(shape))
        .arg(list("checks", "syntax,schema,oneOf").value_parser(checks))
        .arg(list("sizes", "10KB,1MB,5MB,10MB,100MB").value_parser(size))
        .arg(
            Arg::new("chart")
                .long("chart")
                .help("Draw the last document measured into this SVG file"),
        )
        // Cargo passes this to every benchmark.
        .arg(Arg::new("bench").long("bench").action(ArgAction::SetTrue).hide(true))
        .get_matches()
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
        report.start(server, measure::start_time(server));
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
    let mut last = (String::new(), Vec::new());
    for shape in values::<Shape>(&arguments, "shapes") {
        for &bytes in &sizes {
            let script = Script::new(shape.sample(bytes));
            for &checks in &wanted {
                let schema = checks.schema(shape);
                last = (report::document((shape, checks), bytes), Vec::new());
                for server in &servers {
                    let figures =
                        catch_unwind(|| measure::measure(server, &script, schema.as_ref())).ok();
                    report.document((shape, checks), bytes, server, figures);
                    last.1.extend(figures.map(|figures| (server.name(), figures)));
                }
            }
        }
    }
    if let Some(path) = arguments.get_one::<String>("chart") {
        std::fs::write(path, chart::draw(&last.0, &last.1)).expect("the chart can be written");
    }
    if report.targets.finish() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
