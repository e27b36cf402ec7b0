//! Each tool's command line for each job.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use support::program;

use crate::corpus::{Corpus, DATA, SCHEMA};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Validate,
    /// Rewrite each file. jq cannot, so it writes them all to one new file, which costs less.
    Format,
    /// Format, and write nothing.
    Compare,
}

impl Job {
    pub const ALL: [Job; 3] = [Job::Validate, Job::Format, Job::Compare];

    pub fn name(self) -> &'static str {
        match self {
            Job::Validate => "check --schema",
            Job::Format => "fmt",
            Job::Compare => "fmt --check",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Plimsoll,
    Ajv,
    Sourcemeta,
    Jq,
    Biome,
}

/// The entry of `folder` whose name starts with `start`.
fn entry(folder: &Path, start: &str) -> PathBuf {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let found = entries.filter(|it| it.file_name().to_string_lossy().starts_with(start));
    let first = found.map(|it| it.path()).min();
    first.unwrap_or_else(|| panic!("{} has no {start}*: set --modules", folder.display()))
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Tool::Plimsoll => "plimsoll",
            Tool::Ajv => "ajv",
            Tool::Sourcemeta => "jsonschema",
            Tool::Jq => "jq",
            Tool::Biome => "biome",
        }
    }

    pub fn named(name: &str) -> Result<Tool, &'static str> {
        let all = [Tool::Plimsoll, Tool::Ajv, Tool::Sourcemeta, Tool::Jq, Tool::Biome];
        all.into_iter().find(|tool| tool.name() == name).ok_or("there is no such tool")
    }

    /// Native programs are started directly, so that npm's launcher is not counted against them.
    fn program(self, modules: &Path) -> PathBuf {
        match self {
            Tool::Plimsoll => env!("CARGO_BIN_EXE_plimsoll").into(),
            Tool::Ajv => entry(&modules.join(".bin"), "ajv"),
            Tool::Sourcemeta => {
                let builds = modules.join("@sourcemeta/jsonschema/build/github-releases");
                let arch = std::env::consts::ARCH.replace("aarch64", "arm64");
                entry(&builds, &format!("jsonschema-linux-{arch}"))
            }
            Tool::Jq => program("jq"),
            Tool::Biome => entry(&modules.join("@biomejs"), "cli-").join("biome"),
        }
    }

    /// The program and its arguments, if the tool does the job.
    pub fn line(self, job: Job, corpus: &Corpus, modules: &Path) -> Option<Vec<OsString>> {
        let biome = "format --indent-style=space --expand=always --files-max-size=1000000000";
        let words = match (self, job) {
            (Tool::Plimsoll, Job::Validate) => format!("check --schema {SCHEMA} {DATA}"),
            (Tool::Plimsoll, Job::Format) => format!("fmt {DATA}"),
            (Tool::Plimsoll, Job::Compare) => format!("fmt --check {DATA}"),
            (Tool::Ajv, Job::Validate) => format!("validate -s {SCHEMA} -d {DATA}/*.json"),
            (Tool::Sourcemeta, Job::Validate) => format!("validate --fast {SCHEMA} {DATA}"),
            (Tool::Jq, Job::Format | Job::Compare) => format!(". {}", corpus.paths.join(" ")),
            (Tool::Biome, Job::Format) => format!("{biome} --write {DATA}"),
            (Tool::Biome, Job::Compare) => format!("{biome} --reporter=summary {DATA}"),
            _ => return None,
        };
        Some(
            [self.program(modules).into()]
                .into_iter()
                .chain(words.split(' ').map(Into::into))
                .collect(),
        )
    }
}
