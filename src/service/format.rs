//! Formatting a whole file, unless an error leaves its structure in doubt.

use super::encoding::{lone_returns, undecodable};
use super::registry::Service;
use crate::lang::{Context, Diagnostic, Document, Failure, FormatOptions, Language, Result};
use crate::limits::Limits;
use crate::text::{Edit, Edits};
use crate::workspace::source::Charset;

impl Service {
    /// The edits that format a document that was read in `charset`, or else the first reason not to
    /// touch it. It fails if the language has no formatter, the work is cancelled, or the edits are
    /// over the reply limit.
    pub(crate) fn format(
        &self,
        doc: &Document,
        charset: Charset,
        options: &FormatOptions,
        sorts_keys: bool,
        cx: &Context,
    ) -> Result<Result<Vec<Edit>, Diagnostic>> {
        if !doc.file_type.has_formatter() {
            let name = doc.file_type.id().to_uppercase();
            return Err(Failure::Declined(format!("plimsoll has no formatter for {name}.")));
        }
        let data = self.data_language(doc);
        let syntax_error = || match data {
            Some(language) => language.syntax_error(doc, cx),
            None => Ok(self
                .gwdk
                .syntax_error(doc, cx)?
                .map(|error| lone_returns(&doc.text).unwrap_or(error))),
        };
        if let Some(error) =
            undecodable(&doc.text, charset).next().map_or_else(syntax_error, |it| Ok(Some(it)))?
        {
            return Ok(Err(error));
        }
        let mut edits =
            Edits::new(&doc.text, &Limits { max_edits: 1, ..Limits::clone(&cx.limits) });
        match data {
            Some(language) if sorts_keys => {
                let parsed = language.rewritable(doc, cx)?;
                parsed.map_or(Ok(()), |parsed| parsed.sort(Some(options), &mut edits))?;
            }
            Some(language) => language.format(doc, None, options, cx, &mut edits)?,
            None => self.gwdk.format(doc, None, options, cx, &mut edits)?,
        }
        Ok(Ok(edits.into_vec()))
    }
}
