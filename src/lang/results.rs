//! What languages answer with: plain values in byte offsets.

use crate::limits::Capped;
use crate::text::{Edit, Span, Uri, code_span, markdown_text, printable};

/// How serious a diagnostic is. The most serious comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The document is wrong.
    Error,
    /// The document is probably wrong.
    Warning,
    /// Something to know.
    Information,
    /// A suggestion.
    Hint,
}

/// A stable identifier for a kind of diagnostic, which users can filter on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagnosticCode {
    /// A number.
    Number(i32),
    /// A word.
    Name(&'static str),
}

impl DiagnosticCode {
    /// The code for a limit that kept part of a document from being checked.
    pub(crate) const LIMIT: &str = "analysis_limit";
    /// The code for nesting that exceeds the depth limit.
    pub(crate) const TOO_DEEP: &str = "lsp_document_too_deep";
}

/// A problem in a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Where it is.
    pub span: Span,
    /// How much it matters.
    pub severity: Severity,
    /// Its kind.
    pub code: Option<DiagnosticCode>,
    /// What is wrong, in plain text.
    pub message: String,
    /// Another place in the document that explains it, and what is there.
    pub related: Option<(Span, String)>,
    /// Whether it marks the use of something deprecated, which editors strike through.
    pub is_deprecated: bool,
}

impl Diagnostic {
    /// A diagnostic with no code.
    pub fn new(span: Span, severity: Severity, message: impl Into<String>) -> Self {
        Diagnostic {
            span,
            severity,
            code: None,
            message: message.into(),
            related: None,
            is_deprecated: false,
        }
    }

    /// A diagnostic whose code is a name.
    pub(crate) fn named(
        span: Span,
        severity: Severity,
        code: &'static str,
        message: impl Into<String>,
    ) -> Self {
        Diagnostic {
            code: Some(DiagnosticCode::Name(code)),
            ..Diagnostic::new(span, severity, message)
        }
    }

    /// The index of the diagnostic to drop first: the last of the least severe ones.
    pub(crate) fn least_severe(all: &[Diagnostic]) -> Option<usize> {
        (0..all.len()).max_by_key(|&at| all[at].severity)
    }

    /// The notice that there are more diagnostics than the `shown` ones.
    pub(crate) fn too_many(shown: usize) -> Self {
        let message = format!(
            "There are more problems than the {shown} that are shown. \
             To raise the limit, start plimsoll with --max-diagnostics."
        );
        Diagnostic::named(0..0, Severity::Warning, "lsp_too_many_diagnostics", message)
    }

    /// The diagnostics of a list. If it was truncated, the last of the least severe ones is
    /// replaced with a notice that says so.
    pub fn say_if_cut(list: Capped<Diagnostic>) -> Vec<Diagnostic> {
        let is_cut = list.is_cut();
        let mut all = list.into_vec();
        if is_cut {
            let last = Diagnostic::least_severe(&all).map(|at| all.remove(at));
            let (span, severity) = last.map_or((0..0, Severity::Warning), |d| (d.span, d.severity));
            all.push(Diagnostic { span, severity, ..Diagnostic::too_many(all.len()) });
        }
        all
    }
}

/// What a symbol is, which decides its icon. The values are the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum SymbolKind {
    Module = 2,
    Package = 4,
    Class = 5,
    Method = 6,
    Property = 7,
    Field = 8,
    Function = 12,
    Variable = 13,
    String = 15,
    Number = 16,
    Boolean = 17,
    Array = 18,
    Event = 24,
}

/// An entry of a document's outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its name, which must not be blank.
    pub name: String,
    /// A few words to show beside the name.
    pub detail: Option<String>,
    /// What it is.
    pub kind: SymbolKind,
    /// The span of the whole symbol.
    pub span: Span,
    /// The part of `span` to select on a jump to it.
    pub name_span: Span,
    /// The index of the symbol that holds it, earlier in the same list.
    pub parent: Option<usize>,
}

impl Symbol {
    /// The deepest outline that is sent. Clients refuse a reply that nests too deeply.
    pub const MAX_DEPTH: usize = 48;
}

/// What a fold holds, where editors treat that specially.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    /// A comment.
    Comment,
    /// A region that the user marked.
    Region,
}

/// Lines that can be hidden: those after `first_line`, up to and including `last_line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The line that stays visible, counted from 0.
    pub first_line: usize,
    /// The last line to hide.
    pub last_line: usize,
    /// What it holds.
    pub kind: Option<FoldKind>,
}

/// Text for the user, built as Markdown and as plain text at once, since clients differ.
///
/// ```
/// let markup = plimsoll::lang::Markup::default().code("a.b").text(" is *");
/// assert_eq!((markup.markdown(), markup.plain()), (r"`a.b` is \*", "a.b is *"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Markup {
    markdown: String,
    plain: String,
}

impl Markup {
    fn push(mut self, markdown: &str, plain: &str) -> Self {
        self.markdown.push_str(&printable(markdown));
        self.plain.push_str(&printable(plain));
        self
    }

    pub(crate) fn bytes(&self) -> usize {
        self.markdown.len() + self.plain.len()
    }

    /// Adds literal text, escaping anything that Markdown would treat as syntax.
    #[must_use]
    pub fn text(self, text: &str) -> Self {
        self.push(&markdown_text(text), text)
    }

    /// Adds one line of code.
    #[must_use]
    pub fn code(self, code: &str) -> Self {
        self.push(&code_span(code), code)
    }

    /// Adds lines of code, as a paragraph of their own.
    #[must_use]
    pub fn code_block(self, language: &str, code: &str) -> Self {
        let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        self.paragraph().push(&format!("{fence}{language}\n{code}\n{fence}"), code)
    }

    /// Adds Markdown that was written as such, and its plain form. An image becomes a link, since
    /// merely showing it would tell its host that the file was opened.
    #[must_use]
    pub fn authored(self, markdown: &str, plain: &str) -> Self {
        self.push(&markdown.replace("![", "!\u{200B}[").replace("<img", "<\u{200B}img"), plain)
    }

    /// Adds more, in the same paragraph.
    #[must_use]
    pub fn append(self, more: Markup) -> Self {
        self.push(&more.markdown, &more.plain)
    }

    /// Adds more as a new paragraph, unless there is nothing in it.
    #[must_use]
    pub fn then(self, more: Markup) -> Self {
        if more.plain.is_empty() { self } else { self.paragraph().append(more) }
    }

    /// Starts a new paragraph, unless nothing has been written.
    #[must_use]
    pub fn paragraph(self) -> Self {
        if self.plain.is_empty() { self } else { self.push("\n\n", "\n\n") }
    }

    /// The Markdown form.
    pub fn markdown(&self) -> &str {
        &self.markdown
    }

    /// The plain form.
    pub fn plain(&self) -> &str {
        &self.plain
    }
}

/// What to show for the place under the pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    /// The text that it is about.
    pub span: Span,
    /// What to show.
    pub contents: Markup,
}

/// Red, green, blue and opacity.
pub type Color = [u8; 4];

/// Text that leads somewhere when it is clicked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The text.
    pub span: Span,
    /// Where it leads.
    pub uri: Uri,
    /// The place that it leads to, if that is in the same document.
    pub offset: Option<usize>,
}

/// The formatting options that the editor asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatOptions {
    /// The columns in one level of indentation.
    pub tab_size: usize,
    /// Whether to indent with spaces, not tabs.
    pub insert_spaces: bool,
    /// Whether the text is to end with a line ending.
    pub insert_final_newline: bool,
    /// Whether to keep line breaks where they are.
    pub keep_lines: bool,
    /// The line width within which a short array or object is kept on one line. `None` turns that
    /// off.
    pub line_width: Option<usize>,
}

impl FormatOptions {
    /// The widest indentation that a request can ask for.
    pub const MAX_TAB_SIZE: usize = 256;
}

impl Default for FormatOptions {
    fn default() -> Self {
        FormatOptions {
            tab_size: 2,
            insert_spaces: true,
            insert_final_newline: false,
            keep_lines: false,
            line_width: None,
        }
    }
}

/// A change that the user can choose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// What the menu shows.
    pub title: String,
    /// Its kind, such as `quickfix`.
    pub kind: &'static str,
    /// The diagnostic that it fixes.
    pub fixes: Option<Diagnostic>,
    /// Its edits, or `None` if they are costly and [`Language::perform`](super::Language::perform)
    /// makes them.
    pub edits: Option<Vec<Edit>>,
}

impl Action {
    /// The kind of the actions that fix a diagnostic.
    pub const QUICK_FIX: &str = "quickfix";
}
