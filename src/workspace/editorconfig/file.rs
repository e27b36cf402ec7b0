//! The syntax of one `.editorconfig`, and the properties in it that bear on formatting.

use super::section::{SectionGlob, TooLong};

/// Why an `.editorconfig` could not be parsed.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("line {0} is not a [section], a key = value pair or a comment.")]
    Line(usize),
    #[error("{0}.")]
    Name(#[from] TooLong),
}

/// The keys that affect formatting. Other properties are not stored.
const KEYS: [&str; 4] = ["indent_style", "indent_size", "tab_width", "insert_final_newline"];

/// A section's keys and values, in lower case and in order. A later value replaces an earlier one,
/// even if it is invalid or `unset`.
type Properties = Vec<(String, String)>;

#[derive(Default)]
pub struct ConfigFile {
    /// Whether the files in the folders above do not count.
    pub is_root: bool,
    pub sections: Vec<(SectionGlob, Properties)>,
}

/// The name in a section's header, which a comment may follow.
fn header(line: &str) -> Option<&str> {
    let rest = line.strip_prefix('[')?;
    let mut splits = rest.rmatch_indices(']').map(|(at, _)| (&rest[..at], rest[at + 1..].trim()));
    splits.find(|(_, after)| is_blank(after)).map(|(name, _)| name)
}

fn is_blank(line: &str) -> bool {
    line.is_empty() || line.starts_with(['#', ';'])
}

impl ConfigFile {
    pub fn parse(text: &str) -> Result<ConfigFile, ParseError> {
        let mut file = ConfigFile::default();
        let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
        for (index, line) in lines.enumerate().filter(|(_, line)| !is_blank(line)) {
            if let Some(name) = header(line) {
                file.sections.push((SectionGlob::parse(name)?, Properties::default()));
                continue;
            }
            let (key, value) = line.split_once('=').ok_or(ParseError::Line(index + 1))?;
            let [key, value] = [key, value].map(|part| part.trim().to_ascii_lowercase());
            match file.sections.last_mut() {
                Some((_, properties)) if KEYS.contains(&&*key) => properties.push((key, value)),
                None if key == "root" => file.is_root = value == "true",
                _ => {}
            }
        }
        Ok(file)
    }
}
