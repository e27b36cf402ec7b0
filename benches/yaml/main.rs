//! Measures YAML in the editor beside yaml-language-server, and `check` and `fmt --check` beside
//! Sourcemeta's jsonschema and oxfmt. Every answer is checked before its time counts.
//!
//! With no `--modules`, plimsoll is measured alone. To install the peers, with Node.js 22 on `PATH`:
//!
//! ```sh
//! npm install --prefix peers yaml-language-server@2 @sourcemeta/jsonschema oxfmt
//! cargo bench --bench yaml -- --modules peers/node_modules
//! ```

mod editor;
mod samples;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use clap::{Parser, ValueEnum};
use support::{Workspace, plimsoll};

use self::samples::Shape;

/// yaml-language-server runs out of memory or time on more.
const MAX_PEER_KILOBYTES: usize = 10_000;
const COMMAND_RUNS: usize = 3;

#[derive(Parser)]
struct Args {
    /// The `node_modules` folder that holds the peers.
    #[arg(long)]
    modules: Option<PathBuf>,
    /// The sizes of the editor's documents.
    #[arg(long, value_delimiter = ',', default_value = "5,1000,10000,100000")]
    kilobytes: Vec<usize>,
    /// The size of the commands' large file.
    #[arg(long, default_value_t = 10_000)]
    file_kilobytes: usize,
    /// The number of their small files.
    #[arg(long, default_value_t = 2000)]
    files: usize,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn command(program: PathBuf, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args);
    command
}

fn measure_editor(args: &Args) {
    println!(
        "| Shape | KB | Server | Open, ms | Keystroke, ms | Peak, MiB |\n|---|--:|---|--:|--:|--:|"
    );
    for &shape in Shape::value_variants() {
        for &size in &args.kilobytes {
            let peer =
                args.modules.as_ref().filter(|_| size <= MAX_PEER_KILOBYTES).map(|modules| {
                    (
                        "yaml-language-server",
                        command(modules.join(".bin/yaml-language-server"), &["--stdio"]),
                    )
                });
            for (name, server) in
                [("plimsoll", plimsoll(&["--catalog", "none"]))].into_iter().chain(peer)
            {
                let figures = editor::measure(server, shape, size * 1000);
                let [open, keystroke] =
                    [figures.open_seconds, figures.keystroke_seconds].map(|it| it * 1e3);
                let peak = figures.peak_bytes.map_or("?".into(), |bytes| (bytes >> 20).to_string());
                println!("| {shape:?} | {size} | {name} | {open:.1} | {keystroke:.2} | {peak} |");
            }
        }
    }
}

/// Sourcemeta's native program, so that npm's launcher is not counted against it.
fn sourcemeta(modules: &Path) -> PathBuf {
    let arch = std::env::consts::ARCH.replace("aarch64", "arm64");
    modules.join(format!("@sourcemeta/jsonschema/build/github-releases/jsonschema-linux-{arch}"))
}

/// The best time of a command that must pass the files, and fail once `invalid_text` is the last of them.
fn time_command(mut command: Command, folder: &Workspace, last: &str, invalid_text: &str) -> f64 {
    command.current_dir(folder.path("")).stdout(Stdio::null()).stderr(Stdio::null());
    let times = (0..COMMAND_RUNS).map(|_| {
        let began = Instant::now();
        assert!(command.status().unwrap().success(), "{command:?} failed");
        began.elapsed().as_secs_f64()
    });
    let best = times.fold(f64::INFINITY, f64::min);
    let text = folder.read(last);
    folder.write(last, invalid_text);
    assert!(!command.status().unwrap().success(), "{command:?} passes a file that it should not");
    folder.write(last, text);
    best
}

fn measure_commands(args: &Args) {
    println!("\n| Files | Command | Seconds |\n|---|---|--:|");
    for (files, bytes) in [(1, args.file_kilobytes * 1000), (args.files, 1000)] {
        let folder = Workspace::new(&[("schema.json", &Shape::List.schema().to_string())]);
        let (name, text) =
            (|at: usize| format!("data/{at:05}.yaml"), Shape::List.text(bytes, true));
        (0..files).for_each(|at| folder.write(&name(at), &text));
        // It is both invalid and badly spaced.
        let invalid_text = Shape::List.text(bytes, false).replace("id: wrong", "id:   wrong");
        let mut commands = vec![
            ("plimsoll check", plimsoll(&["check", "--schema", "schema.json", "data"])),
            ("plimsoll fmt --check", plimsoll(&["fmt", "--check", "data"])),
        ];
        if let Some(modules) = &args.modules {
            let validate = ["validate", "--fast", "schema.json", "data", "--extension", "yaml"];
            commands.push(("jsonschema validate", command(sourcemeta(modules), &validate)));
            commands
                .push(("oxfmt --check", command(modules.join(".bin/oxfmt"), &["--check", "data"])));
        }
        for (title, command) in commands {
            let seconds = time_command(command, &folder, &name(files - 1), &invalid_text);
            println!("| {files} of {} KB | {title} | {seconds:.3} |", bytes / 1000);
        }
    }
}

fn main() {
    let mut args = Args::parse();
    args.modules = args.modules.map(|modules| modules.canonicalize().expect("the peers' folder"));
    measure_editor(&args);
    measure_commands(&args);
}
