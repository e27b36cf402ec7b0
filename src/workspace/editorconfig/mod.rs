//! How a file is to be laid out: as asked, or else as `.editorconfig` says.

mod section;

use std::path::{Path, PathBuf};

use ec4rs::property::{FinalNewline, IndentSize, IndentStyle, TabWidth};
use ec4rs::{ConfigParser, ParseError, Properties, PropertiesSource, Section};

use self::section::Name;
use super::format::Wishes;
use super::{Root, source};
use crate::lang::FormatOptions;
use crate::text::clip;

const MAX_CONFIG_BYTES: usize = 1 << 20;

/// An `.editorconfig` that is there and cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{} cannot be understood: {why}", path.display())]
pub struct ConfigError {
    path: PathBuf,
    why: String,
}

/// The `.editorconfig` files that bear on a folder, outermost first, each with its own folder.
#[derive(Default)]
pub struct Configs(Vec<(PathBuf, Vec<Section<Name>>)>);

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
            let fault = |place: &str, e: ParseError| {
                refuse(format!("{place}: {}.", clip(&e.to_string(), 200)))
            };
            let mut parser = ConfigParser::new(text.as_bytes())
                .map_err(|e| fault("before its first section", e))?;
            let sections: Result<Vec<Section<Name>>, _> = parser.by_ref().collect();
            let sections = sections.map_err(|e| fault(&format!("line {}", parser.line_no()), e))?;
            if let Some(long) = sections.iter().find_map(|it| it.pattern().as_ref().err()) {
                return Err(refuse(format!("{}.", long.error)));
            }
            configs.insert(0, (folder.into(), sections));
            if parser.preamble.is_root() {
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
            insert_spaces: !wishes.tabs.unwrap_or(
                wishes.indent.is_none() && properties.get().ok() == Some(IndentStyle::Tabs),
            ),
            insert_final_newline: properties.get().ok() == Some(FinalNewline::Value(true)),
            line_width: wishes.line_width,
            ..usual
        }
    }
}
