//! A diagnostic in the form that reports need: with lines, columns and an excerpt of the source.

use std::fmt::Write;

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use super::console::{BOLD, DIM, Palette, RED};
use super::inputs::{Input, InputSource};
use crate::cli::escape::{inline, line_start};
use crate::lang::{Diagnostic, DiagnosticCode, Severity};
use crate::service;
use crate::text::{Encoding, Span, Text};

/// The most bytes of a line that are shown before a diagnostic's start, and after it.
const BEFORE_BYTES: usize = 60;
const AFTER_BYTES: usize = 80;

/// A position in a file, counted from 1.
#[derive(Clone, Copy)]
pub struct LineColumn {
    pub line: usize,
    pub column: usize,
    pub utf16_column: usize,
}

impl LineColumn {
    fn of(text: &Text, offset: usize) -> LineColumn {
        let [chars, units] = [Encoding::Utf32, Encoding::Utf16].map(|it| text.position(offset, it));
        LineColumn {
            line: chars.line + 1,
            column: chars.column + 1,
            utf16_column: units.column + 1,
        }
    }
}

pub struct Finding {
    pub start: LineColumn,
    pub end: LineColumn,
    pub severity: Severity,
    pub code: Option<DiagnosticCode>,
    pub message: String,
    pub related: Option<(LineColumn, String)>,
    /// The text around the diagnostic's start, and the display columns to underline.
    excerpt: (String, Span),
}

fn excerpt(text: &Text, span: &Span) -> (String, Span) {
    let line = text.line(text.line_of(span.start));
    let start = span.start.min(line.end);
    let from = start.saturating_sub(BEFORE_BYTES).max(line.start);
    let to = line.end.min(start + AFTER_BYTES);
    let end = span.end.clamp(start, to);
    let show = |span| inline(&text.slice(span).replace('\t', "  "));
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    let before = ellipsis(from > line.start).to_owned() + &show(from..start);
    let marked = show(start..end);
    let underline = before.width()..before.width() + marked.width().max(1);
    // Escape again, because joining the parts can form a CI command that none of them held.
    (inline(&[&before, &marked, &show(end..to), ellipsis(to < line.end)].concat()), underline)
}

impl Finding {
    pub fn new(text: &Text, diagnostic: Diagnostic) -> Finding {
        Finding {
            start: LineColumn::of(text, diagnostic.span.start),
            end: LineColumn::of(text, diagnostic.span.end),
            excerpt: excerpt(text, &diagnostic.span),
            severity: diagnostic.severity,
            code: diagnostic.code,
            message: diagnostic.message,
            related: diagnostic
                .related
                .filter(|it| it.0.start != diagnostic.span.start)
                .map(|(span, message)| (LineColumn::of(text, span.start), message)),
        }
    }

    /// Converts line numbers in a batch to line numbers in its file: subtracts the `prefix` lines
    /// that were prepended, and adds the lines `before` the batch.
    pub fn rebase(&mut self, prefix: usize, before: usize) {
        let related = self.related.as_mut().map(|(point, _)| point);
        for point in [&mut self.start, &mut self.end].into_iter().chain(related) {
            point.line = (point.line + before).saturating_sub(prefix).max(1);
        }
    }

    /// Rewords advice that standard input cannot follow, since it has no name to change.
    pub fn adapt_advice(&mut self, input: &Input) {
        if matches!(input.source, InputSource::Stdin) {
            self.message = self.message.replace("name it .jsonl", "use --language jsonl");
        }
    }

    pub fn severity_name(&self) -> &'static str {
        service::severity_name(self.severity)
    }

    pub fn code_name(&self) -> Option<String> {
        self.code.map(service::code_name)
    }

    /// Renders the finding for a terminal, without a final line ending.
    pub fn show(&self, file: &str, palette: Palette) -> String {
        let style = match self.severity {
            Severity::Error => RED,
            Severity::Warning => AnsiColor::Yellow.on_default(),
            Severity::Information | Severity::Hint => AnsiColor::Cyan.on_default(),
        };
        let location =
            |point: LineColumn| line_start(&format!("{file}:{}:{}", point.line, point.column));
        let number = self.start.line.to_string();
        let (excerpt, marked) = &self.excerpt;
        let gutter = |label| palette.paint(DIM, format!("  {label:>0$} |", number.len()));
        let mut lines = format!(
            "{}: {}: {}{}\n{} {excerpt}\n{} {}{}",
            palette.paint(BOLD, location(self.start)),
            palette.paint(style.bold(), self.severity_name()),
            line_start(&self.message),
            palette
                .paint(DIM, self.code_name().map(|code| format!(" [{code}]")).unwrap_or_default()),
            gutter(&*number),
            gutter(""),
            " ".repeat(marked.start),
            palette.paint(style.bold(), "^".repeat(marked.len())),
        );
        if let Some((point, message)) = &self.related {
            let _ =
                write!(lines, "\n{} see {}: {}", gutter(""), location(*point), line_start(message));
        }
        lines
    }
}
