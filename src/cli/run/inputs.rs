//! Lists the files that the command-line arguments name. Arguments keep their order, and the files
//! within a folder are sorted by name.

use std::collections::{BTreeSet, HashSet};
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::ignores::repository;
use super::walk;
use crate::lang::FileType;
use crate::text::Uri;
use crate::workspace::source::ReadError;

pub const STDIN: &str = "-";
/// What standard input is called without `--stdin-filename`.
const UNNAMED: &str = "<stdin>";

#[derive(Args)]
pub struct InputArgs {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Read files as this language, whatever their names
    #[arg(long, value_parser = PossibleValuesParser::new(FileType::ids()))]
    language: Option<String>,
    /// Treat standard input as the file at this path
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,
}

/// Where an input's bytes are.
pub enum InputSource {
    Stdin,
    /// A file, with its metadata from before it was read.
    File(Metadata),
    Unreadable(ReadError),
}

pub struct Input {
    /// The path as the user would write it, for messages.
    pub path: PathBuf,
    pub absolute: PathBuf,
    pub uri: Uri,
    pub file_type: FileType,
    pub source: InputSource,
    /// Caches the path for [`Input::repository_path`]. It holds `None` outside a repository.
    in_repository: OnceLock<Option<PathBuf>>,
}

impl Input {
    /// Its length on disk. A pipe has none.
    pub fn size(&self) -> Option<u64> {
        match &self.source {
            InputSource::File(metadata) if metadata.is_file() => Some(metadata.len()),
            _ => None,
        }
    }

    /// Its path for a report, with `/` between the parts on every system.
    pub fn name(&self) -> String {
        with_slashes(&self.path)
    }

    /// Its path from the root of the repository, which is how code hosts know a file. That is the
    /// working folder's repository if it holds the file, and otherwise the file's own. Outside any,
    /// it is the path as it was given.
    pub fn repository_path(&self) -> &Path {
        let find = || {
            let folder = self.absolute.parent().filter(|_| self.path != Path::new(UNNAMED))?;
            let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
            let working = std::env::current_dir().and_then(|it| it.canonicalize()).ok()?;
            // If Git is not installed, a GitHub Actions checkout has no `.git` folder to find.
            let checkout = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
            let roots = [repository(&working), repository(&folder), checkout.as_deref()];
            let mut roots = roots.into_iter().flatten().filter(|root| root.is_absolute());
            let inner = roots.find_map(|root| folder.strip_prefix(root).ok())?;
            Some(inner.join(self.absolute.file_name()?))
        };
        self.in_repository.get_or_init(find).as_deref().unwrap_or(&self.path)
    }
}

/// A path with `/` between its parts on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub struct Inputs {
    paths: Vec<PathBuf>,
    /// The type that the user chose for every file.
    file_type: Option<FileType>,
    stdin_filename: Option<PathBuf>,
    /// The working folder, against which relative paths are resolved.
    folder: PathBuf,
}

impl Inputs {
    pub fn new(args: InputArgs, folder: PathBuf) -> Self {
        let InputArgs { paths, language, stdin_filename } = args;
        let file_type = language.as_deref().and_then(FileType::from_id);
        Inputs { paths, file_type, stdin_filename, folder }
    }

    pub fn has_stdin(&self) -> bool {
        self.paths.iter().any(|path| path == STDIN)
    }

    /// The folders that an editor might have open for these inputs: those that are named, the
    /// working folder if it holds any input, and their repositories. `check` looks for `.gwdk`
    /// projects in them.
    pub fn project_folders(&self) -> Vec<Uri> {
        let mut folders = BTreeSet::new();
        let mut searched = HashSet::new();
        for path in &self.paths {
            let path = self.stdin_filename.as_ref().filter(|_| path == STDIN).unwrap_or(path);
            let mut folder = self.absolute(path);
            if folder.is_dir() {
                folders.insert(folder.clone());
            } else {
                folder.pop();
            }
            if searched.insert(folder.clone()) {
                folders.extend(folder.starts_with(&self.folder).then(|| self.folder.clone()));
                folders.extend(repository(&folder).map(Path::to_owned));
            }
        }
        folders.iter().map(|folder| Uri::from_file_path(folder)).collect()
    }

    /// Lists each input once. A file that is found in a folder is included only if its language is
    /// known and `accepts` returns true.
    pub fn iter(&self, accepts: fn(&Uri) -> bool) -> impl Iterator<Item = Input> + Send {
        let all =
            self.paths.iter().flat_map(move |path| -> Box<dyn Iterator<Item = Input> + Send> {
                let (path, source) = match path.metadata() {
                    _ if path == STDIN => (
                        self.stdin_filename.as_deref().unwrap_or(UNNAMED.as_ref()),
                        InputSource::Stdin,
                    ),
                    Ok(metadata) if metadata.is_dir() => return Box::new(self.walk(path, accepts)),
                    Ok(metadata) => (&**path, InputSource::File(metadata)),
                    Err(error) => (&**path, InputSource::Unreadable(error.into())),
                };
                Box::new(std::iter::once(self.input(path, source)))
            });
        let mut seen = HashSet::new();
        all.filter(move |input| self.paths.len() == 1 || seen.insert(input.uri.clone()))
    }

    fn input(&self, path: &Path, source: InputSource) -> Input {
        let absolute = self.absolute(path);
        let uri = Uri::from_file_path(&absolute);
        let file_type = FileType::chosen(&uri, self.file_type).unwrap_or(FileType::Json);
        Input {
            path: path.strip_prefix(".").ok().filter(|rest| *rest != "").unwrap_or(path).into(),
            absolute,
            uri,
            file_type,
            source,
            in_repository: OnceLock::new(),
        }
    }

    /// The path that an editor would know a file by, which patterns are matched against.
    fn absolute(&self, path: &Path) -> PathBuf {
        let mut absolute = self.folder.clone();
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => {
                    // The parent of a link to a folder is that of the folder, not of the link.
                    if absolute.is_symlink() {
                        absolute = absolute.canonicalize().unwrap_or(absolute);
                    }
                    absolute.pop();
                }
                _ => absolute.push(part),
            }
        }
        absolute
    }

    fn walk(&self, root: &Path, accepts: fn(&Uri) -> bool) -> impl Iterator<Item = Input> + Send {
        walk::files(root).filter_map(move |(path, found)| {
            if let Err(error) = found {
                return Some(self.input(&path, InputSource::Unreadable(error)));
            }
            // `Missing` is a placeholder, so that metadata is read only for accepted files.
            let mut input = self.input(&path, InputSource::Unreadable(ReadError::Missing));
            FileType::from_name(&input.uri).filter(|_| accepts(&input.uri))?;
            input.source = match path.metadata() {
                Ok(metadata) => InputSource::File(metadata),
                Err(error) => InputSource::Unreadable(error.into()),
            };
            Some(input)
        })
    }
}
