//! The figures as rows of a Markdown table, and the targets that they meet or miss.

use support::bench::cells::{MIB, Targets, cell, memory, time, times};
use support::bench::server::Server;
use support::bench::shapes::Shape;

use crate::measure::Figures;
use crate::schemas::Checks;

const MB: usize = 1_000_000;

/// The targets hold for documents of this size and more.
const TARGET_BYTES: usize = 5 * MB;

/// A kind of document, and what it is checked against.
type Case = (Shape, Checks);

/// A column's title, its figure, and how to show that.
type Column = (&'static str, fn(&Figures) -> Option<f64>, fn(f64) -> String);

const COLUMNS: [Column; 8] = [
    ("Open", |it| Some(it.open), time),
    ("Keystroke", |it| Some(it.keystroke), time),
    ("Worst keystroke", |it| Some(it.worst_keystroke), time),
    ("Outline", |it| Some(it.outline), time),
    ("Peak RSS", |it| it.peak, memory),
    ("Format", |it| it.format, time),
    ("Peak with format", |it| it.format_peak, memory),
    ("RSS after close", |it| it.closed, memory),
];

pub fn document(case: Case, bytes: usize) -> String {
    let (scale, unit) = if bytes < MB { (1e3, "KB") } else { (1e6, "MB") };
    format!("{} {} {unit}, {}", case.0.name(), bytes as f64 / scale, case.1.name())
}

/// Prints figures as they come, and judges them at the end. plimsoll's must come before a rival's.
#[derive(Default)]
pub struct Report {
    our_start: Option<f64>,
    /// The time and the memory for the latest file.
    our_cold_start: Option<(f64, Option<f64>)>,
    ours: Vec<(Case, usize, Figures)>,
    pub targets: Targets,
}

impl Report {
    pub fn begin_starts(&self) {
        println!(
            "Ratios are to plimsoll's figure.\n\n| Server | Start to `initialize` |\n|---|--:|"
        );
    }

    pub fn start(&mut self, server: &Server, seconds: f64) {
        println!("| {} | {} |", server.name(), cell(Some(seconds), self.our_start, time));
        match (server, self.our_start) {
            (Server::Plimsoll, _) => self.our_start = Some(seconds),
            (Server::VsCode, Some(ours)) => self.targets.at_least("start", seconds / ours, 30.0),
            _ => {}
        }
    }

    pub fn begin_cold_starts(&self) {
        println!("\n| File | Server | Start to diagnostics | Peak RSS |\n|---|---|--:|--:|");
    }

    pub fn cold_start(&mut self, file: &str, server: &Server, it: Option<(f64, Option<f64>)>) {
        let ours = self.our_cold_start.filter(|_| *server != Server::Plimsoll);
        if *server == Server::Plimsoll {
            self.our_cold_start = it;
        }
        let Some((seconds, peak)) = it else {
            return self.targets.missed.push(format!("{file}: {} failed", server.name()));
        };
        let cells = [
            cell(Some(seconds), ours.map(|it| it.0), time),
            cell(peak, ours.and_then(|it| it.1), memory),
        ];
        println!("| {file} | {} | {} |", server.name(), cells.join(" | "));
        if let (Server::VsCode, Some((our_seconds, our_peak))) = (server, ours) {
            self.targets.at_least(&format!("{file}: cold start"), seconds / our_seconds, 10.0);
            if let Some((ours, theirs)) = our_peak.zip(peak) {
                self.targets.at_most(&format!("{file}: peak RSS"), ours, theirs / 5.0, memory);
            }
        }
    }

    pub fn begin_documents(&self) {
        println!("\n| Document | Server | {} |", COLUMNS.map(|column| column.0).join(" | "));
        println!("|---|---|{}", "--:|".repeat(COLUMNS.len()));
    }

    /// Adds a row. It has no figures if the server gave a wrong answer, or none.
    pub fn document(&mut self, case: Case, bytes: usize, server: &Server, it: Option<Figures>) {
        let (name, ours) = (document(case, bytes), self.ours(case, bytes));
        let Some(it) = it else {
            println!("| {name} | {} | failed |{}", server.name(), " |".repeat(COLUMNS.len() - 1));
            return self.targets.missed.push(format!("{name}: {} failed", server.name()));
        };
        let cells = COLUMNS.map(|(_, get, show)| cell(get(&it), ours.as_ref().and_then(get), show));
        println!("| {name} | {} | {} |", server.name(), cells.join(" | "));

        match (server, ours) {
            (Server::Plimsoll, _) => {
                self.ours.push((case, bytes, it));
                self.judge_ours(case, bytes, &it);
            }
            (Server::VsCode, Some(ours)) if bytes >= TARGET_BYTES => {
                self.targets.at_least(&format!("{name}: open"), it.open / ours.open, 10.0);
                self.targets.at_least(
                    &format!("{name}: keystroke"),
                    it.keystroke / ours.keystroke,
                    100.0,
                );
            }
            _ => {}
        }
    }

    fn ours(&self, case: Case, bytes: usize) -> Option<Figures> {
        self.ours.iter().find(|row| (row.0, row.1) == (case, bytes)).map(|row| row.2)
    }

    fn judge_ours(&mut self, case: Case, bytes: usize, it: &Figures) {
        let (name, text) = (document(case, bytes), bytes as f64);
        if bytes >= TARGET_BYTES
            && let (Some(idle), Some(peak), Some(closed)) = (it.idle, it.peak, it.closed)
        {
            self.targets.at_most(
                &format!("{name}: peak RSS"),
                peak,
                1.5 * text + 16.0 * MIB,
                memory,
            );
            // Code that has run, and threads that have started, stay in memory.
            let returned = idle + 4.0 * MIB + text / 20.0;
            self.targets.at_most(&format!("{name}: RSS after close"), closed, returned, memory);
        }
        if bytes == 100 * MB
            && let Some(tenth) = self.ours(case, 10 * MB)
        {
            let what = format!("{name}: keystroke against 10 MB");
            self.targets.at_most(&what, it.keystroke / tenth.keystroke, 3.0, times);
        }
    }
}
