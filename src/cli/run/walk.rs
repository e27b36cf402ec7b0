//! The files under a folder that are not ignored, by name.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::ignores::Ignores;
use crate::workspace::names;
use crate::workspace::source::ReadError;

/// Lists each regular file under `root`, and an error for each path that could not be read.
pub fn files(root: &Path) -> Box<dyn Iterator<Item = (PathBuf, Result<(), ReadError>)> + Send> {
    let root = root.to_owned();
    let real = root.canonicalize().map_err(ReadError::from);
    let (mut ignores, real) = match real.and_then(|real| Ok((Ignores::of(&real)?, real))) {
        Ok(start) => start,
        Err(error) => return Box::new(std::iter::once((root, Err(error)))),
    };
    let root_depth = ignores.depth();
    let walk = WalkDir::new(&root).min_depth(1);
    let mut entries =
        walk.sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str())).into_iter();
    Box::new(std::iter::from_fn(move || {
        loop {
            let entry = match entries.next()? {
                Ok(entry) => entry,
                Err(error) => {
                    let Some(cause) = error.io_error() else { continue };
                    return Some((error.path().unwrap_or(&root).into(), Err(cause.into())));
                }
            };
            ignores.leave_to(root_depth + entry.depth() - 1);
            let absolute = real.join(entry.path().strip_prefix(&root).unwrap_or(entry.path()));
            let kind = entry.file_type();
            let is_foreign = names::FOREIGN_FOLDERS.iter().any(|it| entry.file_name() == *it);
            let is_included = !is_foreign && !ignores.ignores(&absolute, kind.is_dir());
            if kind.is_file() && is_included {
                return Some((entry.into_path(), Ok(())));
            } else if kind.is_dir() && !is_included {
                entries.skip_current_dir();
            } else if kind.is_dir()
                && let Err(error) = ignores.enter(&absolute)
            {
                entries.skip_current_dir();
                return Some((entry.into_path(), Err(error)));
            }
        }
    }))
}
