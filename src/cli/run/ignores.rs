//! The ignore rules of the folders on the way to a file.
//!
//! The `ignore` crate only matches patterns here. Its own walker opens whatever has an ignore file's
//! name, and would wait for ever on a pipe or compile a file of any size.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::limits::Size;
use crate::workspace::source::ReadError;
use crate::workspace::{Root, files};

const OWN_IGNORE_FILE: &str = ".plimsollignore";
/// The total size of the ignore files that apply to one folder. Compiled patterns can take 500
/// times as much memory.
const MAX_IGNORE_BYTES: usize = 512 << 10;
/// The maximum size of a Git configuration file that is read to find an ignore file.
const MAX_CONFIG_BYTES: usize = 1 << 20;

/// The rules that one folder adds.
struct Level {
    own: Gitignore,
    git: Gitignore,
    /// At a repository's root, its `info/exclude`.
    exclude: Option<Gitignore>,
    /// How much of the limit is left for the folders inside.
    bytes_left: usize,
}

/// The rules in force in a folder, from the file system's root down to it.
pub struct Ignores {
    levels: Vec<Level>,
    /// The user's rules for every repository.
    global: Gitignore,
    /// How much of the size limit is left after the global rules.
    bytes_left: usize,
    /// Whether a repository's root ends the search for `.gitignore`. Outside one, all count.
    is_in_repository: bool,
}

/// The rules in `file`, for what is under `folder`. As in Git, a file that cannot be read and a
/// pattern that cannot be understood ignore nothing.
fn compile(folder: &Path, file: &Path, bytes_left: &mut usize) -> Result<Gitignore, ReadError> {
    let bytes = match files::read(file, &Root::default(), *bytes_left) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            return Err(ReadError::Unreadable(format!(
                "the ignore files in and above it are over the {} limit, so name its files",
                Size::of(MAX_IGNORE_BYTES)
            )));
        }
        Err(_) => return Ok(Gitignore::empty()),
    };
    *bytes_left -= bytes.len();
    let mut rules = GitignoreBuilder::new(folder);
    for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').lines() {
        let _ = rules.add_line(None, line);
    }
    Ok(rules.build().unwrap_or_else(|_| Gitignore::empty()))
}

/// The root of the Git repository that an absolute folder is in.
pub fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

fn read_config(path: &Path) -> Option<String> {
    let bytes = files::read(path, &Root::default(), MAX_CONFIG_BYTES).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Where the repository at `folder` has its `info/exclude`. In a worktree or a submodule, `.git` is
/// a file that names another folder.
fn exclude_file(folder: &Path) -> PathBuf {
    let mut git = folder.join(".git");
    if let Some(named) = read_config(&git).as_deref().and_then(|it| it.strip_prefix("gitdir:")) {
        git = folder.join(named.trim());
        if let Some(common) = read_config(&git.join("commondir")) {
            git.push(common.trim());
        }
    }
    git.join("info/exclude")
}

/// The last `excludesFile` in one of Git's configuration files.
fn configured_excludes(config: &Path) -> Option<PathBuf> {
    let text = read_config(config)?;
    let mut pairs = text.lines().rev().filter_map(|line| line.split_once('='));
    let value = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case("excludesfile"))?.1.trim();
    let value = match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next()?,
        None => value.split(['#', ';']).next()?.trim_end(),
    };
    match value.strip_prefix("~/") {
        Some(rest) => Some(std::env::home_dir()?.join(rest)),
        None => Some(value.into()),
    }
}

fn global_excludes_file() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let in_home = |name| Some(std::env::home_dir()?.join(name));
    let xdg = variable("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
    let configs = [
        variable("GIT_CONFIG_GLOBAL"),
        in_home(".gitconfig"),
        xdg.as_ref().map(|folder| folder.join("git/config")),
        variable("GIT_CONFIG_SYSTEM").or(Some("/etc/gitconfig".into())),
    ];
    let configured = configs.iter().flatten().find_map(|config| configured_excludes(config));
    configured.or_else(|| Some(xdg?.join("git/ignore")))
}

impl Ignores {
    /// The rules in force in an absolute folder.
    pub fn of(folder: &Path) -> Result<Ignores, ReadError> {
        let repository = repository(folder);
        let mut bytes_left = MAX_IGNORE_BYTES;
        let global = match global_excludes_file() {
            Some(file) => compile(repository.unwrap_or(folder), &file, &mut bytes_left)?,
            None => Gitignore::empty(),
        };
        let is_in_repository = repository.is_some();
        let mut ignores = Ignores { levels: Vec::new(), global, bytes_left, is_in_repository };
        for ancestor in Vec::from_iter(folder.ancestors()).into_iter().rev() {
            ignores.enter(ancestor)?;
        }
        Ok(ignores)
    }

    /// How many folders' rules are in force.
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    /// Adds the rules of a folder that is directly inside the last one.
    pub fn enter(&mut self, folder: &Path) -> Result<(), ReadError> {
        let mut bytes_left = self.levels.last().map_or(self.bytes_left, |level| level.bytes_left);
        let mut read = |file: PathBuf| compile(folder, &file, &mut bytes_left);
        let own = read(folder.join(OWN_IGNORE_FILE))?;
        let git = read(folder.join(".gitignore"))?;
        let is_repository = folder.join(".git").exists();
        let exclude = is_repository.then(|| read(exclude_file(folder))).transpose()?;
        self.levels.push(Level { own, git, exclude, bytes_left });
        Ok(())
    }

    /// Goes back to the folder that had this [`Ignores::depth`].
    pub fn leave_to(&mut self, depth: usize) {
        self.levels.truncate(depth);
    }

    /// Whether an entry of the current folder is ignored. The first rule that matches decides:
    /// `.plimsollignore` comes before Git's files, and an inner folder before an outer.
    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let root = self.levels.iter().rposition(|level| level.exclude.is_some());
        let start = root.filter(|_| self.is_in_repository).unwrap_or(0);
        let repository = self.levels[start..].iter().rev();
        let rules = (self.levels.iter().rev().map(|level| &level.own))
            .chain(repository.clone().map(|level| &level.git))
            .chain(repository.filter_map(|level| level.exclude.as_ref()))
            .chain([&self.global]);
        let mut matches = rules.map(|rules| rules.matched(path, is_folder));
        matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
    }
}
