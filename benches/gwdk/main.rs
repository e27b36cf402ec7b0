//! Drives the server over stdio with `.gwdk` files, checks every answer, and prints times and memory.
//!
//! ```text
//! cargo bench --bench gwdk
//! cargo bench --bench gwdk -- --quick
//! ```
//!
//! A time runs from the first byte sent to the last byte of the answer, and is the median of its runs.

mod files;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::bench::timing::median_millis;
use support::{Buffer, Client, Encoding, Workspace, formatting_options, frame};

use files::{SHAPES, Shape};

const RUNS: usize = 9;

/// The median time of the runs, as the cell of a table.
fn time_cell(run: impl FnMut() -> Duration) -> String {
    format!("{:.2} ms", median_millis(RUNS, run))
}

fn peak(client: &Client) -> String {
    let bytes = client.process.memory("VmHWM");
    bytes.map_or("not measured".into(), |bytes| format!("{} MiB", bytes >> 20))
}

fn heading(titles: &str) {
    println!("\n| {titles} |\n|{}", "---|".repeat(titles.split('|').count()));
}

/// Times a request whose answer must have something at `pointer`.
fn request(
    client: &mut Client,
    feature: &str,
    buffer: &Buffer,
    params: &Value,
    pointer: &str,
) -> String {
    time_cell(|| {
        let start = Instant::now();
        let answer = client.ask(feature, buffer, params.clone());
        assert!(answer.pointer(pointer).is_some(), "{feature} has nothing at {pointer}");
        client.arrived - start
    })
}

/// The parameters for a cursor just after the last `mark`.
fn after(buffer: &Buffer, mark: &str) -> Value {
    json!({"position": buffer.position(buffer.text.rfind(mark).unwrap() + mark.len())})
}

/// Times a notification until the diagnostics that follow it.
fn until_diagnostics(
    client: &mut Client,
    buffer: &Buffer,
    message: &Value,
    is_clean: bool,
) -> Duration {
    let bytes = frame(message);
    let start = Instant::now();
    client.send_bytes(bytes);
    assert_eq!(client.diagnostics(buffer).is_empty(), is_clean);
    client.arrived - start
}

/// Types a space at the end of the first line.
fn keystroke(client: &mut Client, buffer: &mut Buffer, is_clean: bool) -> String {
    time_cell(|| {
        let at = buffer.text.find('\n').unwrap();
        let change = buffer.replace(at..at, " ");
        let message = buffer.did_change(json!([change]));
        until_diagnostics(client, buffer, &message, is_clean)
    })
}

fn large_file(shape: &Shape, bytes: usize) {
    let mut buffer = Buffer::new(shape.file_name, shape.text(bytes), Encoding::Utf16);
    let open = time_cell(|| {
        until_diagnostics(&mut Client::start(&[]), &buffer, &buffer.did_open(), shape.is_clean)
    });
    let client = &mut Client::start(&[]);
    until_diagnostics(client, &buffer, &buffer.did_open(), shape.is_clean);
    let memory = peak(client);
    let key = keystroke(client, &mut buffer, shape.is_clean);
    let (name, none) = (after(&buffer, "{t"), json!({}));
    let times = [
        ("completion", &after(&buffer, "<"), "/items/0"),
        ("completion", &name, "/items/0"),
        ("hover", &name, "/contents"),
        ("documentSymbol", &none, "/0"),
        ("foldingRange", &none, "/0"),
        ("semanticTokens/full", &none, "/data/4"),
        ("formatting", &json!({"options": formatting_options()}), "/0"),
    ]
    .map(|(feature, params, pointer)| request(client, feature, &buffer, params, pointer));
    println!(
        "| {} {} MB | {open} | {memory} | {key} | {} |",
        shape.name,
        bytes as f64 / 1e6,
        times.join(" | ")
    );
}

fn project(files: usize, open_counts: &[usize]) {
    let workspace = Workspace::new(&[]);
    let pages = files::project(&workspace, files);
    let indexed = || {
        let start = Instant::now();
        let mut client = workspace.start(&[]);
        assert_eq!(
            client.request("workspace/symbol", json!({"query": "Card0"}))[0]["name"],
            "Card0"
        );
        (client.arrived - start, client)
    };
    heading("Files on disk | Start to indexed | Peak RSS");
    println!("| {files} | {} | {} |", time_cell(|| indexed().0), peak(&indexed().1));
    heading("Open files | Keystroke | Tag completion | Hover | Definition | References");
    for &count in open_counts {
        let client = &mut indexed().1;
        let mut buffers: Vec<Buffer> =
            pages[..count].iter().map(|name| workspace.open(client, name)).collect();
        client.request("workspace/symbol", json!({"query": "?"}));
        let buffer = &mut buffers[0];
        let (key, call) = (keystroke(client, buffer, true), after(buffer, "<ui.C"));
        let times = [
            ("completion", "/items/0"),
            ("hover", "/contents"),
            ("definition", "/0"),
            ("references", "/1"),
        ]
        .map(|(feature, pointer)| request(client, feature, buffer, &call, pointer));
        println!("| {count} | {key} | {} |", times.join(" | "));
    }
}

fn main() {
    let is_quick = std::env::args().any(|argument| argument == "--quick");
    heading(
        "File | Open | Peak RSS | Keystroke | Tag completion | Name completion | Hover | Outline | Folds | Tokens | Format",
    );
    for shape in &SHAPES {
        let sizes: &[usize] = if is_quick { &[10_000] } else { &[100_000, 1_000_000, 4_000_000] };
        sizes.iter().for_each(|&bytes| large_file(shape, bytes));
    }
    if is_quick { project(100, &[1, 10]) } else { project(5000, &[1, 100, 1000]) }
}
