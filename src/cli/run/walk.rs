//! The files under a folder that are not ignored, by name.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::WalkBuilder;

use crate::limits::Size;
use crate::workspace::names;
use crate::workspace::source::ReadError;

const OWN_IGNORE_FILE: &str = ".plimsollignore";
/// For all the ignore files in and above one folder. Compiled, a byte can take 500.
const MAX_IGNORE_BYTES: u64 = 512 << 10;

/// The size of a folder's own ignore files. A pipe or a device need have no end.
fn ignore_bytes(folder: &Path) -> u64 {
    let size = |path: PathBuf| match path.metadata() {
        Ok(about) if about.is_file() => about.len(),
        Ok(about) if !about.is_dir() && !path.canonicalize().is_ok_and(|it| it == *"/dev/null") => {
            u64::MAX
        }
        _ => 0,
    };
    size(folder.join(".gitignore")).saturating_add(size(folder.join(OWN_IGNORE_FILE)))
}

fn has_too_many_rules(absolute: &Path) -> bool {
    absolute.ancestors().map(ignore_bytes).fold(0, u64::saturating_add) > MAX_IGNORE_BYTES
}

/// Each regular file under `root`, which is at `absolute`, and each place that could not be read.
pub fn files(
    root: &Path,
    absolute: PathBuf,
    is_in_repository: bool,
) -> impl Iterator<Item = (PathBuf, Result<(), ReadError>)> + Send + use<> {
    let (root, (refuse, refused)) = (root.to_owned(), mpsc::channel());
    let is_refused = has_too_many_rules(&absolute) && refuse.send(root.clone()).is_ok();
    let start = root.clone();
    let admits = move |entry: &ignore::DirEntry| {
        let path = entry.path();
        let is_overruled = || {
            entry.file_type().is_some_and(|kind| kind.is_dir())
                && ignore_bytes(path) > 0
                && has_too_many_rules(&absolute.join(path.strip_prefix(&start).unwrap_or(path)))
        };
        let is_foreign = names::FOREIGN_FOLDERS.iter().any(|it| entry.file_name() == *it);
        !(is_foreign || (is_overruled() && refuse.send(path.to_owned()).is_ok()))
    };
    let walk = (!is_refused).then(|| {
        WalkBuilder::new(&root)
            .hidden(false)
            .ignore(false)
            // In a repository, no .gitignore above its root counts. Outside one, all do.
            .require_git(is_in_repository)
            .add_custom_ignore_filename(OWN_IGNORE_FILE)
            .filter_entry(admits)
            .sort_by_file_path(|a, b| a.as_os_str().cmp(b.as_os_str()))
            .build()
    });
    let found = walk.into_iter().flatten().filter_map(move |entry| match entry {
        Ok(entry) => entry.file_type()?.is_file().then(|| (entry.into_path(), Ok(()))),
        Err(error) => {
            // Git too passes over a pattern that it cannot understand.
            let why = error.io_error()?.into();
            let path = if let ignore::Error::WithPath { path, .. } = &error { path } else { &root };
            Some((path.clone(), Err(why)))
        }
    });
    let why = format!(
        "the ignore files in and above it are over the {} limit or not regular, so name its files",
        Size(MAX_IGNORE_BYTES)
    );
    let refused = std::iter::from_fn(move || refused.try_recv().ok());
    found.chain(refused.map(move |folder| (folder, Err(ReadError::Unreadable(why.clone())))))
}
