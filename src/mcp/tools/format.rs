//! `format`: all of the formatted text or none, since a part might be written back.

use std::num::{NonZeroU8, NonZeroU16};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::call::{Reply, ToolCall, ToolError};
use super::check::Problem;
use super::inputs::Source;
use super::spec::Tool;
use crate::lang::Failure;
use crate::text::EditError;
use crate::workspace::editorconfig::Configs;
use crate::workspace::editorconfig::FormatOverrides;
use crate::workspace::source::Charset;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Format {
    #[serde(flatten)]
    source: Source,
    /// The spaces in one level of indentation. Default: as .editorconfig says, or 2.
    indent: Option<NonZeroU8>,
    /// Whether to indent by tabs.
    tabs: Option<bool>,
    /// Keep an array or object on one line where it fits in this many columns.
    line_width: Option<NonZeroU16>,
    /// Whether to sort the keys of every object.
    sort_keys: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output<'a> {
    /// The whole formatted text.
    text: &'a str,
    /// Whether it differs from what was there.
    changed: bool,
}

impl Tool for Format {
    const NAME: &str = "format";
    const TITLE: &str = "Format a file";
    const ABOUT: &str = "\
        Give the formatted text of a JSON, JSONC, JSON Lines, YAML or .gwdk file, with its comments and \
        numbers as they are. It writes nothing. The result is the whole text, safe to write back, or \
        an error if the text has a syntax error or would be over about 450 KiB.";
    type Output = Output<'static>;

    fn run(self, call: &ToolCall<'_>) -> Result<Reply, ToolError> {
        let (tools, file) = (call.tools, call.source(&self.source)?);
        let (doc, path) = (&file.doc, file.doc.uri.to_file_path().unwrap_or_default());
        let configs = path.parent().map(|folder| Configs::read(folder, &tools.root)).transpose()?;
        let overrides = FormatOverrides {
            indent: self.indent.map(|it| it.get().into()),
            tabs: self.tabs,
            line_width: self.line_width.map(|it| it.get().into()),
        };
        let options = configs.unwrap_or_default().options(&path, overrides);
        let too_large = || call.too_large("To format the file in place, run `plimsoll fmt PATH`.");
        let sorts_keys = self.sort_keys == Some(true);
        let edits = match tools.service.format(doc, file.charset, &options, sorts_keys, &call.cx) {
            Ok(Ok(edits)) => edits,
            Ok(Err(error)) => {
                let Problem { line, column, message, .. } = Problem::new(doc, &error, None);
                return Err(ToolError(format!(
                    "It is not formatted, because of an error at line {line}, column {column}: {message}"
                )));
            }
            Err(Failure::Edit(EditError::TooLarge { .. })) => return Err(too_large()),
            Err(failure) => return Err(failure.into()),
        };
        let mark = if file.charset == Charset::Utf8Bom { "\u{FEFF}" } else { "" };
        let parts = || [mark].into_iter().chain(doc.text.edited(0, &edits));
        if parts().map(str::len).sum::<usize>() > call.room {
            return Err(too_large());
        }
        let text = String::from_iter(parts());
        let encoding = matches!(file.charset, Charset::Utf16Le | Charset::Utf16Be).then(|| {
            "The file is UTF-16 with a byte-order mark. `plimsoll fmt PATH` would keep it so."
                .into()
        });
        let output = Output { text: &text, changed: !edits.is_empty() };
        let structured = serde_json::to_value(call.with_note(output, &[encoding]))?;
        // The first block is the text alone, so that a model can copy it as it stands.
        let blocks =
            [text].into_iter().chain(structured["note"].as_str().map(Into::into)).collect();
        Some(Reply { blocks, structured }).filter(|reply| call.fits(reply)).ok_or_else(too_large)
    }
}
