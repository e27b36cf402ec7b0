//! How each piece is to be laid out: by flags, then `.editorconfig`, then what the file already does.

use std::fs::File;
use std::path::{Path, PathBuf};

use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgAction, ArgMatches};
use ec4rs::property::{FinalNewline, IndentSize, IndentStyle, TabWidth};
use ec4rs::{ConfigParser, Properties, PropertiesSource, Section};

use crate::cli::run::Refusal;
use crate::cli::run::pieces::Piece;
use crate::lang::FormatOptions;
use crate::text::Text;
use crate::workspace::source::{self, ReadError};

const INDENT: &str = "indent";
const TABS: &str = "tabs";
const LINE_WIDTH: &str = "line-width";

pub fn args() -> [Arg; 3] {
    let number = |name, most: usize| {
        let parser = RangedU64ValueParser::<usize>::new().range(1..=most as u64);
        Arg::new(name).long(name).value_name("N").value_parser(parser)
    };
    [
        number(LINE_WIDTH, u16::MAX.into())
            .help("Keep an array or object on one line where it fits in N columns"),
        number(INDENT, FormatOptions::MAX_TAB_SIZE)
            .help("Indent by N spaces [default: from .editorconfig, or 2]"),
        Arg::new(TABS).long(TABS).action(ArgAction::SetTrue).help("Indent by tabs"),
    ]
}

pub struct Style {
    options: FormatOptions,
    /// For a later batch of JSON Lines, a record in the style and with the line ending that the
    /// file starts with, since the formatter follows those. Otherwise it is empty.
    pub lead: String,
}

impl Style {
    /// The options for a text, which keep its final newline if it has one.
    pub fn options(&self, text: &Text) -> FormatOptions {
        let backwards = (0..text.len()).rev().map_while(|at| text.byte(at));
        let has_newline =
            backwards.take_while(u8::is_ascii_whitespace).any(|byte| matches!(byte, b'\n' | b'\r'));
        let insert_final_newline = self.options.insert_final_newline || has_newline;
        FormatOptions { insert_final_newline, ..self.options }
    }
}

const MAX_CONFIG_BYTES: usize = 1 << 20;

/// The `.editorconfig` files that bear on a folder, outermost first, each with its own folder.
type Configs = Vec<(PathBuf, Vec<Section>)>;

/// Gives each piece its style. It must see them in order.
pub struct Styles {
    indent: Option<usize>,
    tabs: bool,
    line_width: Option<usize>,
    /// Those of the last file's folder, which is usually the next one's too.
    configs: Option<(PathBuf, Configs)>,
    /// What the batches so far show of the current file.
    line_ending: Option<&'static str>,
    is_spaced: Option<bool>,
}

fn read_configs(file: &Path) -> Result<Configs, Refusal> {
    let (mut configs, file) = (Configs::new(), std::path::absolute(file).map_err(ReadError::from)?);
    for folder in file.ancestors().skip(1) {
        let path = folder.join(".editorconfig");
        let Some(opened) = path.is_file().then(|| File::open(&path).ok()).flatten() else {
            continue;
        };
        let refuse =
            |why: String| Refusal(format!("{} cannot be understood: {why}", path.display()));
        // The parser's own reader fails on a byte-order mark in front of a section.
        let text = source::read(opened, None, MAX_CONFIG_BYTES)
            .map_err(|e| refuse(e.to_string()))?
            .0
            .to_string();
        let mut parser = ConfigParser::new(text.as_bytes()).map_err(|e| refuse(format!("{e}.")))?;
        let sections: Result<_, _> = parser.by_ref().collect();
        let sections = sections.map_err(|e| refuse(format!("line {}: {e}.", parser.line_no())))?;
        configs.insert(0, (folder.into(), sections));
        if parser.is_root {
            break;
        }
    }
    Ok(configs)
}

/// Whether a space follows the first colon or comma outside a string, if there is one.
fn is_spaced(lines: &[u8]) -> Option<bool> {
    let (mut in_string, mut is_escaped) = (false, false);
    let separator = lines.iter().position(|&byte| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        !in_string && matches!(byte, b':' | b',')
    });
    separator.map(|at| lines.get(at + 1) == Some(&b' '))
}

fn line_ending(lines: &[u8]) -> Option<&'static str> {
    Some(match lines[memchr::memchr2(b'\n', b'\r', lines)?..] {
        [b'\r', b'\n', ..] => "\r\n",
        [b'\r', ..] => "\r",
        _ => "\n",
    })
}

impl Styles {
    pub fn new(matches: &ArgMatches) -> Self {
        Styles {
            indent: matches.get_one(INDENT).copied(),
            tabs: matches.get_flag(TABS),
            line_width: matches.get_one(LINE_WIDTH).copied(),
            configs: None,
            line_ending: None,
            is_spaced: None,
        }
    }

    pub fn of(&mut self, piece: &Piece) -> Result<Style, Refusal> {
        let lead = self.lead(piece);
        let properties = self.properties(&piece.place.input.absolute)?;
        let configured = match (properties.get(), properties.get()) {
            (Ok(IndentSize::Value(size)), _) | (_, Ok(TabWidth::Value(size))) => Some(size),
            _ => None,
        };
        let usual = FormatOptions::default();
        let configured = configured.filter(|size| (1..=FormatOptions::MAX_TAB_SIZE).contains(size));
        let options = FormatOptions {
            tab_size: self.indent.or(configured).unwrap_or(usual.tab_size),
            insert_spaces: !self.tabs
                && (self.indent.is_some() || properties.get() != Ok(IndentStyle::Tabs)),
            insert_final_newline: properties.get() == Ok(FinalNewline::Value(true)),
            line_width: self.line_width,
            ..usual
        };
        Ok(Style { options, lead })
    }

    fn lead(&mut self, piece: &Piece) -> String {
        if piece.place.is_first {
            (self.line_ending, self.is_spaced) = (None, None);
        }
        let record = match self.is_spaced {
            Some(true) => "[0, 0]",
            Some(false) => "[0,0]",
            None => "0",
        };
        let lead = self.line_ending.map(|ending| [record, ending].concat()).unwrap_or_default();
        if let Some(batch) = piece.batch() {
            self.line_ending = self.line_ending.or_else(|| line_ending(&batch.bytes));
            self.is_spaced = self.is_spaced.or_else(|| is_spaced(&batch.bytes));
        }
        lead
    }

    fn properties(&mut self, file: &Path) -> Result<Properties, Refusal> {
        let folder = file.parent().unwrap_or(file);
        let configs = match self.configs.take().filter(|(known, _)| known == folder) {
            Some(configs) => configs,
            None => (folder.to_owned(), read_configs(file)?),
        };
        let mut properties = Properties::new();
        for (folder, sections) in &self.configs.insert(configs).1 {
            for section in sections {
                section.apply_to(&mut properties, file.strip_prefix(folder).unwrap_or(file))?;
            }
        }
        Ok(properties)
    }
}
