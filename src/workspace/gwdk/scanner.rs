//! Scans the projects and folders in use. It reads only the files that changed since the last scan.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use walkdir::WalkDir;

use crate::gwdk::{CONFIG_FILE, Config, ProjectRoot, Scan, ScanRequest, is_skipped};
use crate::limits::Limits;
use crate::text::Uri;
use crate::workspace::Root;
use crate::workspace::files::{self, Stamp};

/// The memory for the compiled patterns of all configurations.
const MAX_CONFIG_BYTES: usize = 32 << 20;

/// The nearest folder that holds a configuration.
pub fn project_of<'a>(folder: &'a Path, sandbox: &Root) -> Option<&'a Path> {
    let is_there = |config: &Path| config.is_file() && sandbox.contains(config);
    folder.ancestors().find(|root| is_there(&root.join(CONFIG_FILE)) && sandbox.contains(root))
}

/// What the last scan read.
#[derive(Default)]
pub struct Scanner {
    sources: HashMap<PathBuf, Stamp>,
    configs: BTreeMap<PathBuf, (Stamp, Arc<Config>)>,
}

struct Walk<'a> {
    before: Scanner,
    now: Scanner,
    scan: Scan,
    limits: &'a Limits,
    sandbox: &'a Root,
    /// What is left of the budgets.
    entries: usize,
    files: usize,
    bytes: usize,
    config_bytes: usize,
    /// The files that were left out, and the folders of which some part was.
    missed: BTreeSet<PathBuf>,
    reading: Duration,
}

impl Scanner {
    /// Returns what has changed, and how much of the time went on reading that.
    pub fn scan(&mut self, request: &ScanRequest, sandbox: &Root) -> (Scan, Duration) {
        let limits = &*request.limits;
        let mut walk = Walk {
            before: std::mem::take(self),
            now: Scanner::default(),
            scan: Scan::default(),
            limits,
            sandbox,
            entries: limits.max_index_entries,
            files: limits.max_index_files,
            bytes: limits.max_index_bytes,
            config_bytes: MAX_CONFIG_BYTES,
            missed: BTreeSet::new(),
            reading: Duration::ZERO,
        };
        // The projects in use come first, so that a budget runs out elsewhere if it must.
        for folder in request.folders_in_use.iter().chain(&request.folders) {
            if let Some(root) = project_of(folder, sandbox)
                && !walk.now.configs.contains_key(root)
            {
                walk.tree(root);
            }
        }
        for folder in &request.folders {
            if !walk.has_walked(folder) {
                walk.tree(folder);
            }
        }
        // A stray file may lie in the home folder, so only its neighbours are read.
        for folder in &request.folders_in_use {
            if !walk.has_walked(folder) {
                walk.folder(folder, 1);
            }
        }
        walk.finish(self)
    }
}

impl Walk<'_> {
    fn has_walked(&self, folder: &Path) -> bool {
        folder.ancestors().any(|outer| self.scan.walked.contains(outer))
    }

    fn tree(&mut self, root: &Path) {
        self.folder(root, usize::MAX);
        self.scan.walked.insert(root.to_owned());
    }

    fn folder(&mut self, root: &Path, depth: usize) {
        // A project is known by its configuration even if the budget ends before the walk meets it.
        self.config(&root.join(CONFIG_FILE));
        let mut entries = WalkDir::new(root).min_depth(1).max_depth(depth).into_iter();
        while let Some(entry) = entries.next() {
            let Some(left) = self.entries.checked_sub(1) else {
                self.missed.insert(root.to_owned());
                return;
            };
            self.entries = left;
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if is_skipped(entry.file_name()) || self.scan.walked.contains(entry.path()) {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if entry.file_name() == CONFIG_FILE => self.config(entry.path()),
                Ok(entry) if entry.path().extension().is_some_and(|suffix| suffix == "gwdk") => {
                    if let Err(error) = self.source(entry.path()) {
                        self.record_miss(entry.path(), error.kind());
                    }
                }
                Ok(_) => {}
                Err(error) => {
                    let kind = error.io_error().map_or(ErrorKind::Other, io::Error::kind);
                    self.record_miss(error.path().unwrap_or(root), kind);
                }
            }
        }
    }

    /// Records that a path could not be read, unless the error says that there is no such file.
    fn record_miss(&mut self, path: &Path, kind: ErrorKind) {
        if !matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput)
        {
            self.missed.insert(path.to_owned());
        }
    }

    /// Counts a file against the budgets, and returns its stamp.
    fn charge(&mut self, path: &Path) -> io::Result<Stamp> {
        if !self.sandbox.contains(path) {
            return Err(ErrorKind::NotFound.into());
        }
        let metadata = fs::metadata(path)?;
        let bytes = usize::try_from(metadata.len()).unwrap_or(usize::MAX);
        if self.files == 0 || bytes > self.bytes.min(self.limits.max_gwdk_bytes) {
            return Err(ErrorKind::FileTooLarge.into());
        }
        (self.files, self.bytes) = (self.files - 1, self.bytes - bytes);
        Ok(Stamp::of(&metadata))
    }

    fn source(&mut self, path: &Path) -> io::Result<()> {
        if self.now.sources.contains_key(path) {
            return Ok(());
        }
        let stamp = self.charge(path)?;
        if !self.before.sources.get(path).is_some_and(|before| before.is_unchanged(stamp)) {
            let start = Instant::now();
            let file = files::read_text(path, self.sandbox, self.limits.max_gwdk_bytes)?;
            self.scan.add(&Uri::from_file_path(path), &file.text, file.is_exact, self.limits);
            self.reading += start.elapsed();
        }
        let key =
            self.before.sources.remove_entry(path).map_or_else(|| path.to_owned(), |(key, _)| key);
        self.now.sources.insert(key, stamp);
        Ok(())
    }

    fn config(&mut self, path: &Path) {
        let Some(root) = path.parent().filter(|root| !self.now.configs.contains_key(*root)) else {
            return;
        };
        let stamp = match self.charge(path) {
            Ok(stamp) => stamp,
            Err(error) => return self.record_miss(path, error.kind()),
        };
        let config = match self.before.configs.get(root) {
            Some((before, config))
                if before.is_unchanged(stamp) && config.bytes() <= self.config_bytes =>
            {
                config.clone()
            }
            _ => {
                let file = files::read_text(path, self.sandbox, self.limits.max_gwdk_bytes);
                let config = file.map(|file| Config::parse(&file.text, self.config_bytes));
                Arc::new(config.unwrap_or_default())
            }
        };
        self.config_bytes -= config.bytes();
        self.now.configs.insert(root.to_owned(), (stamp, config));
    }

    fn finish(self, scanner: &mut Scanner) -> (Scan, Duration) {
        let Walk { before, now, mut scan, missed, reading, .. } = self;
        scan.removed = before.sources.keys().map(|path| Uri::from_file_path(path)).collect();
        for (root, (_, config)) in &now.configs {
            let mut around = root.ancestors().skip(1).take_while(|_| !scan.walked.contains(root));
            let is_complete = !around.any(|outer| missed.contains(outer));
            scan.roots.insert(root.clone(), ProjectRoot { config: config.clone(), is_complete });
        }
        for missed_path in &missed {
            let root = missed_path.ancestors().find(|outer| scan.roots.contains_key(*outer));
            match root.and_then(|root| scan.roots.get_mut(root)) {
                Some(root) => root.is_complete = false,
                None => scan.is_cut = true,
            }
        }
        *scanner = now;
        (scan, reading)
    }
}
