//! The files and folders that a walk passes over.

use crate::text::Uri;

/// Folders that hold other people's files, whether or not Git is told to ignore them.
pub const FOREIGN_FOLDERS: [&str; 5] = [".git", ".hg", ".jj", ".svn", "node_modules"];

/// The ends of names whose layout belongs to the program that writes them.
const GENERATED: [&str; 9] = [
    ".lock",
    "-lock.yaml",
    ".lock.yml",
    "-lock.json",
    ".lock.json",
    "-shrinkwrap.json",
    ".min.json",
    ".ipynb",
    ".tfstate",
];

/// Whether a file's layout belongs to the program that writes it.
pub fn is_generated(uri: &Uri) -> bool {
    let name = uri.as_str().as_bytes();
    GENERATED.iter().any(|end| {
        name[name.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes())
    })
}
