//! What a file's name says: its language, and whether a folder walk takes it.

use crate::json::known_language_id;
use crate::text::Uri;

/// The id of JSON.
pub const JSON: &str = "json";
/// The id of JSON Lines.
pub const LINES: &str = "jsonl";
/// The id of `.gwdk`.
pub const GWDK: &str = "gwdk";
/// Every id that a user can name.
pub const LANGUAGES: [&str; 4] = [JSON, "jsonc", LINES, GWDK];

/// Folders that hold other people's files, whether or not Git is told to ignore them.
pub const FOREIGN_FOLDERS: [&str; 5] = [".git", ".hg", ".jj", ".svn", "node_modules"];

/// The ends of names that are always plain JSON. `.prettierrc` and its like may be YAML.
#[rustfmt::skip]
const PLAIN: [&str; 16] = [
    ".json", ".geojson", ".topojson", ".jsonld", ".webmanifest", ".har", ".avsc", ".sarif", ".ipynb",
    ".tfstate", ".bowerrc", ".watchmanconfig", "composer.lock", "deno.lock", "flake.lock",
    "pipfile.lock",
];

/// The ends of names whose layout belongs to the program that writes them.
const GENERATED: [&str; 7] =
    [".lock", "-lock.json", ".lock.json", "-shrinkwrap.json", ".min.json", ".ipynb", ".tfstate"];

fn ends_with_any(name: &[u8], ends: &[&str]) -> bool {
    ends.iter().any(|end| {
        name[name.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes())
    })
}

/// The language that a name stands for. The JSON language tells JSON from JSONC by itself.
pub fn language_id(uri: &Uri) -> Option<&'static str> {
    match uri.as_str().as_bytes() {
        name if ends_with_any(name, &PLAIN) => Some(JSON),
        name if ends_with_any(name, &[".gwdk"]) => Some(GWDK),
        _ => known_language_id(uri),
    }
}

/// Whether a file's layout belongs to the program that writes it.
pub fn is_generated(uri: &Uri) -> bool {
    ends_with_any(uri.as_str().as_bytes(), &GENERATED)
}
