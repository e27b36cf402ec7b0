//! A diagnostic as people and programs are told of it: by line and column, with the line's text.

use std::fmt::Write;

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use super::console::{BOLD, DIM, Palette, RED};
use super::inputs::{Input, Origin};
use crate::cli::escape::{harmless, inline};
use crate::lang::{Diagnostic, DiagnosticCode, Severity};
use crate::text::{Encoding, Span, Text};
use crate::workspace::check;

/// The most bytes of a line that are shown before a fault, and from its start on.
const BEFORE_BYTES: usize = 60;
const FROM_BYTES: usize = 80;

/// A place in a file, counted from 1.
#[derive(Clone, Copy)]
pub struct Point {
    pub line: usize,
    pub column: usize,
    pub utf16_column: usize,
}

impl Point {
    fn of(text: &Text, offset: usize) -> Point {
        let [chars, units] = [Encoding::Utf32, Encoding::Utf16].map(|it| text.position(offset, it));
        Point { line: chars.line + 1, column: chars.column + 1, utf16_column: units.column + 1 }
    }
}

pub struct Finding {
    pub start: Point,
    pub end: Point,
    pub severity: Severity,
    pub code: Option<DiagnosticCode>,
    pub message: String,
    pub related: Option<(Point, String)>,
    /// The part of the first line around the fault, and the columns of it to underline.
    excerpt: (String, Span),
}

fn excerpt(text: &Text, span: &Span) -> (String, Span) {
    let line = text.line(text.line_of(span.start));
    let start = span.start.min(line.end);
    let (from, to) =
        (start.saturating_sub(BEFORE_BYTES).max(line.start), line.end.min(start + FROM_BYTES));
    let end = span.end.clamp(start, to);
    let show = |span| inline(&text.slice(span).replace('\t', "  "));
    let cut = |is_cut| if is_cut { "…" } else { "" };
    let (before, marked) =
        (cut(from > line.start).to_owned() + &show(from..start), show(start..end));
    let underline = before.width()..before.width() + marked.width().max(1);
    // Once more, for what only the joined parts spell.
    (inline(&[&before, &marked, &show(end..to), cut(to < line.end)].concat()), underline)
}

impl Finding {
    pub fn new(text: &Text, found: Diagnostic) -> Finding {
        Finding {
            start: Point::of(text, found.span.start),
            end: Point::of(text, found.span.end),
            excerpt: excerpt(text, &found.span),
            severity: found.severity,
            code: found.code,
            message: found.message,
            related: found
                .related
                .filter(|it| it.0.start != found.span.start)
                .map(|(span, message)| (Point::of(text, span.start), message)),
        }
    }

    /// Moves it from a batch, whose own lines follow `lead` others, to a file where they follow `before`.
    pub fn rebase(&mut self, lead: usize, before: usize) {
        let related = self.related.as_mut().map(|(point, _)| point);
        for point in [&mut self.start, &mut self.end].into_iter().chain(related) {
            point.line = (point.line + before).saturating_sub(lead).max(1);
        }
    }

    /// Rewords advice that standard input cannot follow, since it has no name to change.
    pub fn advise_for(&mut self, input: &Input) {
        if matches!(input.origin, Origin::Stdin) {
            self.message = self.message.replace("name it .jsonl", "use --language jsonl");
        }
    }

    pub fn severity_name(&self) -> &'static str {
        check::severity_name(self.severity)
    }

    pub fn code_name(&self) -> Option<String> {
        self.code.map(check::code_name)
    }

    /// The lines that a person reads, without the last one's ending.
    pub fn show(&self, file: &str, palette: Palette) -> String {
        let style = match self.severity {
            Severity::Error => RED,
            Severity::Warning => AnsiColor::Yellow.on_default(),
            Severity::Information | Severity::Hint => AnsiColor::Cyan.on_default(),
        };
        let place = |point: Point| harmless(&format!("{file}:{}:{}", point.line, point.column));
        let (number, (excerpt, marked)) = (self.start.line.to_string(), &self.excerpt);
        let gutter = |label| palette.paint(DIM, format!("  {label:>0$} |", number.len()));
        let mut lines = format!(
            "{}: {}: {}{}\n{} {excerpt}\n{} {}{}",
            palette.paint(BOLD, place(self.start)),
            palette.paint(style.bold(), self.severity_name()),
            harmless(&self.message),
            palette
                .paint(DIM, self.code_name().map(|code| format!(" [{code}]")).unwrap_or_default()),
            gutter(&*number),
            gutter(""),
            " ".repeat(marked.start),
            palette.paint(style.bold(), "^".repeat(marked.len())),
        );
        if let Some((point, message)) = &self.related {
            let _ = write!(lines, "\n{} see {}: {}", gutter(""), place(*point), harmless(message));
        }
        lines
    }
}
