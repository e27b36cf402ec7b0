//! The completions that a language offers at a position.

use super::Markup;
use crate::text::{Edit, Span};

/// What a completion is, which decides its icon. The values are the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum CompletionKind {
    Method = 2,
    Function = 3,
    Field = 5,
    Variable = 6,
    Class = 7,
    Module = 9,
    Property = 10,
    Value = 12,
    Keyword = 14,
    Snippet = 15,
    Event = 23,
}

/// One entry of a completion list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// What the menu shows.
    pub label: String,
    /// What it is.
    pub kind: CompletionKind,
    /// A few words to show beside the label.
    pub detail: Option<String>,
    /// A longer description.
    pub documentation: Option<Markup>,
    /// The text that it replaces, which lies on one line and holds the cursor.
    pub span: Span,
    /// The plain text to insert, where that is not the label.
    pub text: Option<String>,
    /// What to insert for clients that have snippets. Users' text in it goes through
    /// [`snippet_text`](crate::text::snippet_text).
    pub snippet: Option<String>,
    /// Whether the editor should list completions again where the snippet leaves the cursor.
    pub suggests_next: bool,
    /// An additional edit to make with it, which must not overlap `span`.
    pub also: Option<Edit>,
    /// What to sort by, where that is not the label.
    pub sort_text: Option<String>,
    /// What to match the typed text against, where that is not the label.
    pub filter_text: Option<String>,
    /// Whether its use is discouraged.
    pub deprecated: bool,
}

impl Completion {
    /// The bytes of text that a completion list may hold for each result that it has room for. Many
    /// items can repeat one long description or default, so a limit on their number alone does not
    /// bound the list's size.
    pub(crate) const SHARE_BYTES: usize = 8 * 1024;

    /// The number of bytes of text that it holds.
    pub(crate) fn bytes(&self) -> usize {
        let parts = [&self.detail, &self.text, &self.snippet, &self.sort_text, &self.filter_text];
        let parts: usize = parts.into_iter().flatten().map(String::len).sum();
        self.label.len() + parts + self.documentation.as_ref().map_or(0, Markup::bytes)
    }

    /// A completion that replaces `span` with `label`.
    pub fn new(label: impl Into<String>, kind: CompletionKind, span: Span) -> Self {
        Completion {
            label: label.into(),
            kind,
            detail: None,
            documentation: None,
            span,
            text: None,
            snippet: None,
            suggests_next: false,
            also: None,
            sort_text: None,
            filter_text: None,
            deprecated: false,
        }
    }
}
