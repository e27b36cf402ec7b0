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
            let is_long = |line: &str| {
                line.len() > MAX_SECTION_BYTES
                    && line.trim_start_matches('\u{FEFF}').trim_start().starts_with('[')
            };
            if let Some(at) = text.lines().position(is_long) {
                let (line, limit) = (at + 1, Size::of(MAX_SECTION_BYTES));
                return Err(refuse(format!("line {line}: a section's name is over {limit}.")));
            }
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
