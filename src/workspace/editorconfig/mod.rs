//! Formatting options from `.editorconfig` files. Explicit overrides take precedence.

mod file;
mod section;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use self::file::ConfigFile;
use super::{Root, source};
use crate::lang::FormatOptions;

const MAX_CONFIG_BYTES: usize = 1 << 20;

/// The options that a flag or an argument gives, which beat those of `.editorconfig`.
#[derive(Clone, Copy, Debug, Default)]
pub struct FormatOverrides {
    /// The spaces in one level of indentation.
    pub indent: Option<usize>,
    /// Whether to indent by tabs. An indent that is asked for means spaces otherwise.
    pub tabs: Option<bool>,
    /// The columns within which a short array or object stays on one line.
    pub line_width: Option<usize>,
}

/// An `.editorconfig` that is there and cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{} cannot be understood: {reason}", path.display())]
pub struct ConfigError {
    path: PathBuf,
    reason: String,
}

/// The `.editorconfig` files that apply to a folder, outermost first, each with its own folder.
#[derive(Default)]
pub struct Configs(Vec<(PathBuf, ConfigFile)>);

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
            let invalid = |reason: String| ConfigError { path: path.clone(), reason };
            let read = source::read(file, None, MAX_CONFIG_BYTES);
            let text = read.map_err(|e| invalid(e.to_string()))?.0.to_string();
            let config = ConfigFile::parse(&text).map_err(|e| invalid(e.to_string()))?;
            let is_root = config.is_root;
            configs.insert(0, (folder.into(), config));
            if is_root {
                break;
            }
        }
        Ok(Configs(configs))
    }

    /// The options for a file in that folder.
    pub fn options(&self, file: &Path, overrides: FormatOverrides) -> FormatOptions {
        let mut properties = HashMap::new();
        for (folder, config) in &self.0 {
            let path = file.strip_prefix(folder).unwrap_or(file);
            for (_, section) in config.sections.iter().filter(|(name, _)| name.matches(path)) {
                properties
                    .extend(section.iter().map(|(key, value)| (key.as_str(), value.as_str())));
            }
        }
        let property = |key| properties.get(key).copied();
        let has_tabs = property("indent_style") == Some("tab");
        // A tab's width is the size of an indent only where an indent is said to be a tab.
        let configured = match property("indent_size") {
            Some("tab") => property("tab_width"),
            None | Some("unset") if has_tabs => property("tab_width"),
            size => size,
        };
        let configured = configured.and_then(|size| size.parse().ok());
        let defaults = FormatOptions::default();
        let configured = configured.filter(|size| (1..=FormatOptions::MAX_TAB_SIZE).contains(size));
        FormatOptions {
            tab_size: overrides.indent.or(configured).unwrap_or(defaults.tab_size),
            insert_spaces: !overrides.tabs.unwrap_or(overrides.indent.is_none() && has_tabs),
            insert_final_newline: property("insert_final_newline") == Some("true"),
            line_width: overrides.line_width,
            ..defaults
        }
    }
}
