//! Measures what the guard costs: its time for a round trip and for a restart, its speed beside `cat`,
//! and its memory.
//!
//! ```text
//! cargo bench --bench guard
//! cargo bench --bench guard -- --quick
//! cargo bench --bench guard -- --restart
//! ```
//!
//! The server is this program again, with `serve` for its first argument. Every reply is checked.
//! The ways to reach it take turns, so that a busy machine slows them alike.

mod restart;
mod server;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;
use support::{isolated, read_frame};

use server::{PROTOCOLS, SHAPES, framed, reply, request};

const MIB: usize = 1 << 20;

/// The ways to reach the server, as shell commands in which `"$@"` is the server.
const DIRECT: &str = r#"exec "$@""#;
const CAT: &str = r#""$@" | cat"#;
const GUARD: &str = r#"exec "$PLIMSOLL" guard "$PROTOCOL" --log-level error -- "$@""#;

/// The same for a server that echoes, so that a message goes both ways.
const ECHO_CAT: &str = "cat | cat | cat";
const ECHO_GUARD: &str = r#"exec "$PLIMSOLL" guard "$PROTOCOL" cat"#;

struct Client {
    protocol: &'static str,
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Client {
    fn start(protocol: &'static str, route: &str) -> Client {
        let mut command = Command::new("sh");
        command
            .args(["-c", route, "sh"])
            .arg(std::env::current_exe().unwrap())
            .args(["serve", protocol]);
        command
            .envs(isolated())
            .envs([("PLIMSOLL", env!("CARGO_BIN_EXE_plimsoll")), ("PROTOCOL", protocol)]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (process.stdin.take().unwrap(), process.stdout.take().unwrap());
        Client { protocol, process, input, output: BufReader::new(output) }
    }

    /// Times a request for `count` copies of `expected`, each of which is read into `buffer`.
    fn time(&mut self, asked: &[u8], expected: &[u8], count: usize, buffer: &mut [u8]) -> Duration {
        let (is_echo, start) = (asked == expected, Instant::now());
        let mut write = || self.input.write_all(asked).unwrap();
        let mut read = || (0..count).for_each(|_| self.output.read_exact(buffer).unwrap());
        if is_echo {
            std::thread::scope(|scope| {
                (scope.spawn(|| (0..count).for_each(|_| write())), read()).1
            });
        } else {
            write();
            read();
        }
        let time = start.elapsed();
        assert!(buffer == expected, "the reply differs from what the server wrote");
        time
    }

    fn next_text(&mut self) -> String {
        let body = match self.protocol {
            "lsp" => read_frame(&mut self.output),
            _ => (&mut self.output).split(b'\n').next().map(Result::unwrap),
        };
        String::from_utf8(body.unwrap()).unwrap()
    }

    /// A size from Linux's account of the process, such as `VmRSS` or its peak, `VmHWM`.
    fn memory(&self, field: &str) -> String {
        let bytes = support::memory_of(self.process.id(), field);
        bytes.map_or("not measured".into(), |bytes| format!("{:.1} MiB", bytes as f64 / MIB as f64))
    }

    fn finish(mut self) {
        drop(self.input);
        assert!(self.process.wait().unwrap().success());
    }
}

/// For each route, the sorted times of `runs` requests for `count` copies of a reply.
fn times<const N: usize>(
    protocol: &'static str,
    routes: [&str; N],
    (asked, expected, count): (&str, &str, usize),
    runs: usize,
) -> [Vec<Duration>; N] {
    let (asked, expected) = (framed(protocol, asked), framed(protocol, expected));
    let mut buffer = expected.clone();
    let mut clients = routes.map(|route| (Client::start(protocol, route), Vec::new()));
    // The first turn starts the server, and has it make its reply.
    for turn in 0..=10 {
        for (client, times) in &mut clients {
            let measured =
                (0..runs.div_ceil(10)).map(|_| client.time(&asked, &expected, count, &mut buffer));
            let measured = Vec::from_iter(measured);
            times.extend(measured.into_iter().filter(|_| turn > 0));
        }
    }
    clients.map(|(client, mut times)| {
        client.finish();
        times.sort();
        times
    })
}

fn percentile(times: &[Duration], percent: usize) -> f64 {
    times[times.len() * percent / 100].as_secs_f64()
}

fn heading(titles: &str) {
    println!("\n| {titles} |\n|{}", "---|".repeat(titles.split('|').count()));
}

fn round_trips(runs: usize) {
    heading("Round trip, median | Direct | Guarded | Added | Added at the 99th percentile");
    for protocol in PROTOCOLS {
        let [direct, guarded] = times(
            protocol,
            [DIRECT, GUARD],
            (&request("text", 200, 1), &reply("text", 200), 1),
            runs,
        );
        let [a, b, c, d] = [(&direct, 50), (&guarded, 50), (&direct, 99), (&guarded, 99)]
            .map(|(times, percent)| percentile(times, percent) * 1e6);
        println!("| {protocol} | {a:.0} µs | {b:.0} µs | {:.0} µs | {:.0} µs |", b - a, d - c);
    }
}

fn speeds(size: usize) {
    const COUNT: usize = 4;
    heading(&format!("Messages of {} MiB, median | `cat` | Guard | Share", size / MIB));
    for protocol in PROTOCOLS {
        let row = |name: &str, routes, asked: &str, expected: &str| {
            let [cat, guard] = times(protocol, routes, (asked, expected, COUNT), 10)
                .map(|times| (COUNT * expected.len()) as f64 / percentile(&times, 50) / 1e6);
            println!(
                "| {protocol}, {name} | {cat:.0} MB/s | {guard:.0} MB/s | {:.2} |",
                guard / cat
            );
        };
        for (shape, _) in SHAPES {
            row(shape, [CAT, GUARD], &request(shape, size, COUNT), &reply(shape, size));
        }
        for (shape, item) in [("text", "x"), ("source", "    println!(\"déjà vu: {}\", count);\n")]
        {
            let params =
                json!({"name": "write", "arguments": {"text": item.repeat(size / item.len())}});
            let call = support::notification("tools/call", params).to_string();
            row(&format!("{shape}, both ways"), [ECHO_CAT, ECHO_GUARD], &call, &call);
        }
    }
}

fn memory(size: usize) {
    heading(&format!(
        "Skipping {} MB | Idle, private | Peak, resident | A second later, private | Time",
        size / 1_000_000
    ));
    for protocol in PROTOCOLS {
        let mut client =
            Client::start(protocol, &GUARD.replace(" -- ", " --max-message-bytes 32MiB -- "));
        let mut ask = |shape, size| {
            client.input.write_all(&framed(protocol, &request(shape, size, 1))).unwrap();
            (client.next_text(), client.memory("RssAnon"))
        };
        let ((_, idle), start) = (ask("text", 200), Instant::now());
        assert!(ask(server::STREAMED, size).0.contains("_message_too_large"));
        let time = start.elapsed().as_secs_f64();
        assert_eq!(ask("text", 200).0, reply("text", 200));
        std::thread::sleep(Duration::from_secs(1));
        let [peak, after] = ["VmHWM", "RssAnon"].map(|field| client.memory(field));
        println!("| {protocol}, limit 32 MiB | {idle} | {peak} | {after} | {time:.2} s |");
        client.finish();
    }
}

fn restarts(runs: usize) {
    heading(
        "Kill to last diagnostics, median | The server alone | Restarted | The guard's share | Slowest restart",
    );
    for (count, bytes) in [(1, 10 << 10), (100, 10 << 10), (100, 100 << 10)] {
        let (mut direct, mut guarded): (Vec<_>, Vec<_>) = (0..runs)
            .map(|_| (restart::time(false, count, bytes), restart::time(true, count, bytes)))
            .unzip();
        direct.sort();
        guarded.sort();
        let [alone, restarted, slowest] = [(&direct, 50), (&guarded, 50), (&guarded, 99)]
            .map(|(times, percent)| percentile(times, percent) * 1e3);
        let (size, share) = (bytes >> 10, restarted - alone);
        println!(
            "| {count} of {size} KiB | {alone:.1} ms | {restarted:.1} ms | {share:.1} ms | {slowest:.1} ms |"
        );
    }
}

fn main() {
    let args = Vec::from_iter(std::env::args().skip(1));
    if let [mode, protocol] = &args[..]
        && mode == "serve"
    {
        return server::serve(protocol);
    } else if args == [restart::MODE] {
        return restart::serve();
    }
    let is_quick = args.iter().any(|arg| arg == "--quick");
    restarts(if is_quick { 1 } else { 21 });
    if args.iter().any(|arg| arg == "--restart") {
        return;
    }
    round_trips(if is_quick { 100 } else { 20_000 });
    speeds(if is_quick { MIB } else { 16 * MIB });
    memory(if is_quick { 40_000_000 } else { 1_000_000_000 });
}
