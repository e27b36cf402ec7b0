//! How each piece is to be laid out: by flags, then `.editorconfig`, then what the file already does.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgAction, ArgMatches};

use crate::cli::run::Refusal;
use crate::cli::run::pieces::Piece;
use crate::json::is_spaced;
use crate::lang::FormatOptions;
use crate::text::scan::line_ending;
use crate::workspace::Root;
use crate::workspace::editorconfig::Configs;
use crate::workspace::format::Wishes;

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
    pub options: FormatOptions,
    /// For a later batch of JSON Lines, a record in the style and with the line ending that the
    /// file starts with, since the formatter follows those. Otherwise it is empty.
    pub lead: String,
}

/// Gives each piece its style. It must see them in order.
pub struct Styles {
    wishes: Wishes,
    /// Those of the last file's folder, which is usually the next one's too.
    configs: Option<(PathBuf, Configs)>,
    /// What the batches so far show of the current file.
    line_ending: Option<&'static str>,
    is_spaced: Option<bool>,
}

impl Styles {
    pub fn new(matches: &ArgMatches) -> Self {
        Styles {
            wishes: Wishes {
                indent: matches.get_one(INDENT).copied(),
                tabs: matches.get_flag(TABS).then_some(true),
                line_width: matches.get_one(LINE_WIDTH).copied(),
            },
            configs: None,
            line_ending: None,
            is_spaced: None,
        }
    }

    pub fn of(&mut self, piece: &Piece) -> Result<Style, Refusal> {
        let lead = self.lead(piece);
        let file = &piece.place.input.absolute;
        let folder = file.parent().unwrap_or(file);
        let configs = match self.configs.take().filter(|(known, _)| known == folder) {
            Some(configs) => configs,
            None => (folder.to_owned(), Configs::read(folder, &Root::default())?),
        };
        let options = self.configs.insert(configs).1.options(file, self.wishes);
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
            self.is_spaced = self.is_spaced.or_else(|| is_spaced(batch.bytes.iter().copied()));
        }
        lead
    }
}
