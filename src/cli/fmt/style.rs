//! Chooses each segment's formatting options: flags first, then `.editorconfig`, then the file's
//! existing style.

use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;

use crate::cli::run::error::RunError;
use crate::cli::run::segments::Segment;
use crate::lang::FormatOptions;
use crate::service::is_spaced;
use crate::text::scan::line_ending;
use crate::workspace::Root;
use crate::workspace::editorconfig::Configs;
use crate::workspace::editorconfig::FormatOverrides;

#[derive(Args)]
pub struct StyleArgs {
    /// Keep an array or object on one line where it fits in N columns
    #[arg(long, value_name = "N", value_parser = from_one_to(u16::MAX.into()))]
    line_width: Option<usize>,
    /// Indent by N spaces [default: from .editorconfig, or 2]
    #[arg(long, value_name = "N", value_parser = from_one_to(FormatOptions::MAX_TAB_SIZE))]
    indent: Option<usize>,
    /// Indent by tabs
    #[arg(long)]
    tabs: bool,
}

fn from_one_to(max: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=max as u64)
}

pub struct SegmentStyle {
    pub options: FormatOptions,
    /// Text to prepend to a later batch of JSON Lines, and otherwise empty. The formatter copies
    /// the spacing and line ending from the start of its input, so this is a dummy record in the
    /// style of the file's start.
    pub prefix: String,
}

/// Resolves the style of each segment. It must be given the segments in order.
#[derive(Default)]
pub struct StyleResolver {
    overrides: FormatOverrides,
    /// The `.editorconfig` files for the previous file's folder, which is usually the next file's
    /// folder too.
    configs: Option<(PathBuf, Configs)>,
    /// The style of the current file, as far as its earlier batches have shown it.
    line_ending: Option<&'static str>,
    is_spaced: Option<bool>,
}

impl StyleResolver {
    pub fn new(StyleArgs { line_width, indent, tabs }: StyleArgs) -> Self {
        let overrides = FormatOverrides { indent, tabs: tabs.then_some(true), line_width };
        StyleResolver { overrides, ..StyleResolver::default() }
    }

    pub fn of(&mut self, segment: &Segment) -> Result<SegmentStyle, RunError> {
        let prefix = self.prefix(segment);
        let file = &segment.info.input.absolute;
        let folder = file.parent().unwrap_or(file);
        let configs = match self.configs.take().filter(|(known, _)| known == folder) {
            Some(configs) => configs,
            None => (folder.to_owned(), Configs::read(folder, &Root::default())?),
        };
        let options = self.configs.insert(configs).1.options(file, self.overrides);
        Ok(SegmentStyle { options, prefix })
    }

    fn prefix(&mut self, segment: &Segment) -> String {
        if segment.info.is_first {
            (self.line_ending, self.is_spaced) = (None, None);
        }
        let record = match self.is_spaced {
            Some(true) => "[0, 0]",
            Some(false) => "[0,0]",
            None => "0",
        };
        let prefix = self.line_ending.map(|ending| [record, ending].concat()).unwrap_or_default();
        if let Some(batch) = segment.batch() {
            self.line_ending = self.line_ending.or_else(|| line_ending(&batch.bytes));
            self.is_spaced = self.is_spaced.or_else(|| is_spaced(batch.bytes.iter().copied()));
        }
        prefix
    }
}
