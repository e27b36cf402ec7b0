//! One walk over the projects and folders in use, which reads only what has changed since the last.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use walkdir::WalkDir;

use crate::gwdk::{CONFIG_FILE, Config, Order, Root, Survey, is_skipped};
use crate::limits::Limits;
use crate::text::Uri;
use crate::workspace::Root as Reach;
use crate::workspace::files::{self, Stamp};

/// The memory for the compiled patterns of all configurations.
const MAX_CONFIG_BYTES: usize = 32 << 20;

/// The nearest folder that holds a configuration.
pub fn project_of<'a>(folder: &'a Path, reach: &Reach) -> Option<&'a Path> {
    let is_there = |config: &Path| config.is_file() && reach.contains(config);
    folder.ancestors().find(|root| is_there(&root.join(CONFIG_FILE)) && reach.contains(root))
}

/// What the last survey read.
#[derive(Default)]
pub struct Surveyor {
    sources: HashMap<PathBuf, Stamp>,
    configs: BTreeMap<PathBuf, (Stamp, Arc<Config>)>,
}

struct Walk<'a> {
    before: Surveyor,
    now: Surveyor,
    survey: Survey,
    limits: &'a Limits,
    reach: &'a Reach,
    /// What is left of the budgets.
    entries: usize,
    files: usize,
    bytes: usize,
    config_bytes: usize,
    /// The places where something was left out: a file, or a folder with all under it.
    gaps: BTreeSet<PathBuf>,
    reading: Duration,
}

impl Surveyor {
    /// Returns what has changed, and how much of the time went on reading that.
    pub fn survey(&mut self, order: &Order, reach: &Reach) -> (Survey, Duration) {
        let limits = &*order.limits;
        let mut walk = Walk {
            before: std::mem::take(self),
            now: Surveyor::default(),
            survey: Survey::default(),
            limits,
            reach,
            entries: limits.max_index_entries,
            files: limits.max_index_files,
            bytes: limits.max_index_bytes,
            config_bytes: MAX_CONFIG_BYTES,
            gaps: BTreeSet::new(),
            reading: Duration::ZERO,
        };
        // The projects in use come first, so that a budget runs out elsewhere if it must.
        for folder in order.anchors.iter().chain(&order.folders) {
            if let Some(root) = project_of(folder, reach)
                && !walk.now.configs.contains_key(root)
            {
                walk.tree(root);
            }
        }
        for folder in &order.folders {
            if !walk.has_walked(folder) {
                walk.tree(folder);
            }
        }
        // A stray file may lie in the home folder, so only its neighbours are read.
        for folder in &order.anchors {
            if !walk.has_walked(folder) {
                walk.folder(folder, 1);
            }
        }
        walk.finish(self)
    }
}

impl Walk<'_> {
    fn has_walked(&self, folder: &Path) -> bool {
        folder.ancestors().any(|outer| self.survey.walked.contains(outer))
    }

    fn tree(&mut self, root: &Path) {
        self.folder(root, usize::MAX);
        self.survey.walked.insert(root.to_owned());
    }

    fn folder(&mut self, root: &Path, depth: usize) {
        // A project is known by its configuration even if the budget ends before the walk meets it.
        self.config(&root.join(CONFIG_FILE));
        let mut entries = WalkDir::new(root).min_depth(1).max_depth(depth).into_iter();
        while let Some(entry) = entries.next() {
            let Some(left) = self.entries.checked_sub(1) else {
                self.gaps.insert(root.to_owned());
                return;
            };
            self.entries = left;
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if is_skipped(entry.file_name()) || self.survey.walked.contains(entry.path()) {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if entry.file_name() == CONFIG_FILE => self.config(entry.path()),
                Ok(entry) if entry.path().extension().is_some_and(|suffix| suffix == "gwdk") => {
                    if let Err(error) = self.source(entry.path()) {
                        self.miss(entry.path(), error.kind());
                    }
                }
                Ok(_) => {}
                Err(error) => {
                    let kind = error.io_error().map_or(ErrorKind::Other, io::Error::kind);
                    self.miss(error.path().unwrap_or(root), kind);
                }
            }
        }
    }

    /// Records a gap, unless there is no such file after all.
    fn miss(&mut self, path: &Path, kind: ErrorKind) {
        if !matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput)
        {
            self.gaps.insert(path.to_owned());
        }
    }

    /// Charges a file to the budgets, and returns its stamp.
    fn admit(&mut self, path: &Path) -> io::Result<Stamp> {
        if !self.reach.contains(path) {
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
        let stamp = self.admit(path)?;
        if !self.before.sources.get(path).is_some_and(|before| before.is_unchanged(stamp)) {
            let start = Instant::now();
            let file = files::read_text(path, self.reach, self.limits.max_gwdk_bytes)?;
            self.survey.add(&Uri::from_file_path(path), &file.text, file.is_exact, self.limits);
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
        let stamp = match self.admit(path) {
            Ok(stamp) => stamp,
            Err(error) => return self.miss(path, error.kind()),
        };
        let config = match self.before.configs.get(root) {
            Some((before, config))
                if before.is_unchanged(stamp) && config.bytes() <= self.config_bytes =>
            {
                config.clone()
            }
            _ => {
                let file = files::read_text(path, self.reach, self.limits.max_gwdk_bytes);
                Arc::new(
                    file.map(|file| Config::parse(&file.text, self.config_bytes))
                        .unwrap_or_default(),
                )
            }
        };
        self.config_bytes -= config.bytes();
        self.now.configs.insert(root.to_owned(), (stamp, config));
    }

    fn finish(self, surveyor: &mut Surveyor) -> (Survey, Duration) {
        let Walk { before, now, mut survey, gaps, reading, .. } = self;
        survey.removed = before.sources.keys().map(|path| Uri::from_file_path(path)).collect();
        for (root, (_, config)) in &now.configs {
            let mut around = root.ancestors().skip(1).take_while(|_| !survey.walked.contains(root));
            let is_complete = !around.any(|outer| gaps.contains(outer));
            survey.roots.insert(root.clone(), Root { config: config.clone(), is_complete });
        }
        for gap in &gaps {
            let root = gap.ancestors().find(|outer| survey.roots.contains_key(*outer));
            match root.and_then(|root| survey.roots.get_mut(root)) {
                Some(root) => root.is_complete = false,
                None => survey.is_cut = true,
            }
        }
        *surveyor = now;
        (survey, reading)
    }
}
