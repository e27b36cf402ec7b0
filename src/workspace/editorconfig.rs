//! How a file is to be laid out: as asked, or else as `.editorconfig` says.

use std::path::{Path, PathBuf};

use ec4rs::property::{FinalNewline, IndentSize, IndentStyle, TabWidth};
use ec4rs::{ConfigParser, Properties, PropertiesSource, Section};

use super::format::Wishes;
use super::{Root, source};
use crate::lang::FormatOptions;
use crate::limits::Size;

const MAX_CONFIG_BYTES: usize = 1 << 20;
/// The parser recurses into a section's braces.
const MAX_SECTION_BYTES: usize = 4096;
/// The matcher tries every way through each section's braces and stars in turn.
const MAX_WAYS: usize = 1 << 16;

/// About how many ways there are to match a section's name.
fn ways(name: &str) -> usize {
    // For each open brace: the ways before it, and those of its finished alternatives.
    let (mut open, mut ways) = (Vec::<[usize; 2]>::new(), 1_usize);
    // What is left open is closed at the end.
    let bytes = name.as_bytes().chunk_by(|a, b| [a, b] == [&b'*'; 2]).map(|run| run[0]);
    for byte in bytes.chain(std::iter::repeat_n(b'}', name.len())) {
        ways = match (byte, open.last_mut()) {
            (b'{', _) => {
                open.push([ways, 0]);
                1
            }
            (b',', Some([_, finished])) => {
                *finished = finished.saturating_add(ways);
                1
            }
            (b'}', Some(&mut [before, finished])) => {
                open.pop();
                before.saturating_mul(finished.saturating_add(ways))
            }
            (b'*', _) => ways.saturating_mul(2),
            _ => ways,
        };
    }
    ways
}

/// Refuses sections that the library would take without end, or without stack, to match.
fn check_cost(text: &str) -> Result<(), String> {
    let mut total = 0_usize;
    for (number, line) in (1..).zip(text.lines()) {
        let Some(name) = line.trim_start_matches('\u{FEFF}').trim_start().strip_prefix('[') else {
            continue;
        };
        if line.len() > MAX_SECTION_BYTES {
            let limit = Size::of(MAX_SECTION_BYTES);
            return Err(format!("line {number}: a section's name is over {limit}."));
        }
        total = total.saturating_add(ways(name.rsplit_once(']').map_or(name, |it| it.0)));
        if total > MAX_WAYS {
            return Err(format!(
                "line {number}: the sections have too many wildcards and alternatives."
            ));
        }
    }
    Ok(())
}

/// An `.editorconfig` that is there and cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{} cannot be understood: {why}", path.display())]
pub struct ConfigError {
    path: PathBuf,
    why: String,
}

/// The `.editorconfig` files that bear on a folder, outermost first, each with its own folder.
#[derive(Default)]
pub struct Configs(Vec<(PathBuf, Vec<Section>)>);

impl Configs {
    /// Reads those for an absolute folder. Outside `root` there are none.
    ///
    /// # Errors
    /// If one cannot be understood.
    pub fn read(folder: &Path, root: &Root) -> Result<Configs, ConfigError> {
        let mut configs = Vec::new();
        for folder in folder.ancestors() {
            let path = folder.join(".editorconfig");
            let Some((file, _)) = path.is_file().then(|| source::open(&path, root).ok()).flatten()
            else {
                continue;
            };
            let refuse = |why: String| ConfigError { path: path.clone(), why };
            // The parser's own reader fails on a byte-order mark in front of a section.
            let read = source::read(file, None, MAX_CONFIG_BYTES);
            let text = read.map_err(|e| refuse(e.to_string()))?.0.to_string();
            check_cost(&text).map_err(refuse)?;
            let mut parser = ConfigParser::new(text.as_bytes())
                .map_err(|e| refuse(format!("before its first section: {e}.")))?;
            let sections: Result<_, _> = parser.by_ref().collect();
            let sections =
                sections.map_err(|e| refuse(format!("line {}: {e}.", parser.line_no())))?;
            configs.insert(0, (folder.into(), sections));
            if parser.is_root {
                break;
            }
        }
        Ok(Configs(configs))
    }

    /// The options for a file in that folder.
    pub fn options(&self, file: &Path, wishes: Wishes) -> FormatOptions {
        let mut properties = Properties::new();
        for (folder, sections) in &self.0 {
            for section in sections {
                // Only a source that has yet to be parsed can fail.
                let _ =
                    section.apply_to(&mut properties, file.strip_prefix(folder).unwrap_or(file));
            }
        }
        let configured = match (properties.get(), properties.get()) {
            (Ok(IndentSize::Value(size)), _) | (_, Ok(TabWidth::Value(size))) => Some(size),
            _ => None,
        };
        let usual = FormatOptions::default();
        let configured = configured.filter(|size| (1..=FormatOptions::MAX_TAB_SIZE).contains(size));
        FormatOptions {
            tab_size: wishes.indent.or(configured).unwrap_or(usual.tab_size),
            insert_spaces: !wishes
                .tabs
                .unwrap_or(wishes.indent.is_none() && properties.get() == Ok(IndentStyle::Tabs)),
            insert_final_newline: properties.get() == Ok(FinalNewline::Value(true)),
            line_width: wishes.line_width,
            ..usual
        }
    }
}
