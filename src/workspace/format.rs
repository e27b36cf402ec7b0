//! Formatting a whole file, unless a fault leaves its structure in doubt.

use super::source::Charset;
use super::{check, names};
use crate::gwdk::Gwdk;
use crate::json::Json;
use crate::lang::{Action, Context, Diagnostic, Document, FormatOptions, Language, Result};
use crate::limits::Limits;
use crate::text::{Edit, Edits};

/// Formats any language. It needs no project, and a schema only where that may allow comments.
pub struct Formatter {
    json: Json,
    gwdk: Gwdk,
}

/// What is asked of the layout.
#[derive(Clone, Copy, Debug, Default)]
pub struct FormatOverrides {
    /// The spaces in one level of indentation.
    pub indent: Option<usize>,
    /// Whether to indent by tabs. An indent that is asked for means spaces otherwise.
    pub tabs: Option<bool>,
    /// The columns within which a short array or object stays on one line.
    pub line_width: Option<usize>,
}

impl Formatter {
    /// A formatter that goes by the settings and the schemas of `json`.
    pub fn new(json: Json) -> Self {
        Formatter { json, gwdk: Gwdk::default() }
    }

    /// The edits that format a document, or else the first reason not to touch it.
    ///
    /// # Errors
    /// If the work is cancelled, or the edits are over the reply limit.
    pub fn edits(
        &self,
        (doc, charset): (&Document, Charset),
        options: FormatOptions,
        sorts_keys: bool,
        cx: &Context,
    ) -> Result<Result<Vec<Edit>, Diagnostic>> {
        let (text, is_gwdk) = (&doc.text, *doc.language_id == *names::GWDK);
        let language: &dyn Language = if is_gwdk { &self.gwdk } else { &self.json };
        if let Some(fault) = check::undecodable(text, charset).next() {
            return Ok(Err(fault));
        } else if let Some(fault) = language.syntax_fault(doc, cx)? {
            return Ok(Err(check::lone_returns(text).filter(|_| is_gwdk).unwrap_or(fault)));
        }
        let mut edits = Edits::new(text, &Limits { max_edits: 1, ..Limits::clone(&cx.limits) });
        if sorts_keys && !is_gwdk {
            language.perform(doc, Action::SORT, Some(&options), cx, &mut edits)?;
        } else {
            language.format(doc, None, &options, cx, &mut edits)?;
        }
        Ok(Ok(edits.into_vec()))
    }
}
