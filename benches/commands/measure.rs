//! Timing a tool on a job, once its result is known to be right.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

use support::{Workspace, isolated, program};

use crate::corpus::Corpus;
use crate::tools::{Job, Tool};

const OUTPUT: &str = "output.txt";
const PEAK: &str = "peak.txt";

#[derive(Clone, Copy)]
pub struct Figures {
    pub seconds: f64,
    pub peak_mib: Option<f64>,
}

pub struct Bench {
    pub modules: PathBuf,
    pub runs: usize,
    /// Memory is measured only for a comparison, since that needs GNU time.
    pub has_peers: bool,
}

/// Runs a command in a folder. Returns whether it succeeded, and the seconds that it took.
fn run(line: &[OsString], folder: &Workspace, job: Job) -> (bool, f64) {
    let output = match job {
        Job::Format => File::create(folder.path(OUTPUT)).unwrap().into(),
        Job::Validate | Job::Compare => Stdio::null(),
    };
    let mut command = Command::new(&line[0]);
    command.args(&line[1..]).current_dir(folder.path("")).envs(isolated());
    command.stdin(Stdio::null()).stdout(output).stderr(Stdio::null());
    let start = Instant::now();
    (command.status().unwrap().success(), start.elapsed().as_secs_f64())
}

/// JSON without its digits: peers spell some numbers their own way.
fn layout(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|byte| !b"0123456789.e+-".contains(byte))
}

impl Bench {
    /// The seconds that the file system needs to replace every file with text that is ready, on all cores.
    pub fn replacing_alone(&self, corpus: &Corpus) -> f64 {
        let (text, cores) = (corpus.formatted(), thread::available_parallelism().unwrap().get());
        let once = |_| {
            let folder = corpus.write();
            let replace = |path: &String| {
                let new = folder.path(&format!("{path}.new"));
                let mut file = fs::File::create(&new).unwrap();
                file.write_all(text.as_ref()).and_then(|()| file.sync_all()).unwrap();
                fs::rename(&new, folder.path(path)).unwrap();
            };
            let start = Instant::now();
            thread::scope(|scope| {
                for share in corpus.paths.chunks(corpus.paths.len().div_ceil(cores)) {
                    scope.spawn(|| share.iter().for_each(replace));
                }
            });
            start.elapsed().as_secs_f64()
        };
        (0..self.runs.max(1)).map(once).fold(f64::INFINITY, f64::min)
    }

    pub fn measure(&self, tool: Tool, job: Job, corpus: &Corpus) -> Option<Figures> {
        let (line, name) = (tool.line(job, corpus, &self.modules)?, tool.name());
        let (mut folder, formatted) = (corpus.write(), corpus.formatted());
        if job == Job::Compare {
            // As in CI, the files are already formatted. A difference would time the report instead.
            let format = tool.line(Job::Format, corpus, &self.modules)?;
            assert!(tool == Tool::Jq || !run(&line, &folder, job).0, "{name} sees no difference");
            match tool {
                Tool::Jq => corpus.paths.iter().for_each(|path| folder.write(path, &formatted)),
                _ => assert!(run(&format, &folder, Job::Format).0),
            }
        }
        let peak_mib = self.has_peers.then(|| {
            let time = [program("time").into(), "-f%M".into(), "-o".into(), PEAK.into()];
            assert!(run(&[&time, &line[..]].concat(), &folder, job).0, "{name} failed");
            folder.read(PEAK).trim().parse::<f64>().unwrap() / 1024.0
        });
        let times = (0..self.runs.max(1)).map(|_| {
            if job == Job::Format {
                folder = corpus.write();
            }
            let (has_succeeded, seconds) = run(&line, &folder, job);
            assert!(has_succeeded, "{name} failed");
            seconds
        });
        let seconds = times.fold(f64::INFINITY, f64::min);

        match (job, tool) {
            (Job::Validate, _) => {
                corpus.spoil(&folder);
                assert!(!run(&line, &folder, job).0, "{name} passes an invalid record");
            }
            (Job::Format, Tool::Plimsoll) => {
                assert!(corpus.paths.iter().all(|path| folder.read(path) == formatted));
            }
            (Job::Format, _) => {
                let paths = if tool == Tool::Jq { &[OUTPUT.into()][..] } else { &corpus.paths };
                let all: String = paths.iter().map(|path| folder.read(path)).collect();
                let expected = formatted.repeat(corpus.paths.len());
                assert!(layout(&all).eq(layout(&expected)), "{name} gives another layout");
            }
            (Job::Compare, _) => {}
        }
        Some(Figures { seconds, peak_mib })
    }
}
