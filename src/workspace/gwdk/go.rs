//! The files of a Go package that lies beside a `.gwdk` file, or in its module.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::limits::Limits;
use crate::text::Uri;
use crate::workspace::{Root, files};

/// The folder of an imported package, if it is in the module that holds `folder`.
fn imported(folder: &Path, import: &str, sandbox: &Root, limits: &Limits) -> Option<PathBuf> {
    let (root, manifest) = folder.ancestors().find_map(|root| {
        Some((root, files::read_text(&root.join("go.mod"), sandbox, limits.max_gwdk_bytes).ok()?))
    })?;
    let line = manifest.text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    let module = line.split_whitespace().next()?.trim_matches('"');
    let inner = Path::new(import).strip_prefix(module).ok()?;
    inner.components().all(|part| matches!(part, Component::Normal(_))).then(|| root.join(inner))
}

/// Calls `visit` for the package's files in the order of their names, within the index's budgets.
pub fn visit_package(
    folder: &Path,
    import: Option<&str>,
    sandbox: &Root,
    limits: &Limits,
    visit: &mut dyn FnMut(&Uri, &str) -> bool,
) {
    let package =
        import.map_or(Some(folder.to_owned()), |import| imported(folder, import, sandbox, limits));
    let Some(entries) = package.and_then(|package| fs::read_dir(package).ok()) else { return };
    let is_source = |name: &str| name.ends_with(".go") && !name.ends_with("_test.go");
    let entries = entries.take(limits.max_index_entries).flatten();
    let sources = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_source));
    let mut paths: Vec<PathBuf> =
        sources.take(limits.max_index_files).map(|entry| entry.path()).collect();
    paths.sort();
    let mut room = limits.max_index_bytes;
    for path in paths {
        let Ok(file) = files::read_text(&path, sandbox, room.min(limits.max_gwdk_bytes)) else {
            continue;
        };
        room = room.saturating_sub(file.text.len());
        if !visit(&Uri::from_file_path(&path), &file.text) {
            return;
        }
    }
}
