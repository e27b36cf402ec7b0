//! What formatting would change, as a unified diff.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::Range;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use similar::{ChangeTag, TextDiff};

use super::Output;
use crate::cli::run::console::{BOLD, Console, Palette, RED, harmless};
use crate::cli::run::inputs::Input;
use crate::workspace::source::Charset;

const CONTEXT_LINES: usize = 3;
/// After this long, the diff is finished in a way that is right but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// Some changed lines, counted from 0 within their piece.
pub struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
    body: String,
}

pub struct Differ {
    palette: Palette,
    /// A terminal would obey control characters in a comment, whereas `patch` needs them as they are.
    escapes: bool,
}

impl Differ {
    pub fn new(console: &Console) -> Self {
        Differ { palette: console.palette, escapes: console.is_terminal }
    }

    /// A batch's hunks have no context: `patch` takes one that is cut short for the file's end.
    pub fn hunks(&self, output: &Output, is_whole: bool) -> Vec<Hunk> {
        let has_mark = output.is_first && output.charset == Charset::Utf8Marked;
        let mark = if has_mark { "\u{FEFF}" } else { "" };
        let old: String =
            [mark].into_iter().chain(output.text.chunks(output.start..output.text.len())).collect();
        let new: String = [mark].into_iter().chain(output.parts()).collect();
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
        let groups = diff.grouped_ops(if is_whole { CONTEXT_LINES } else { 0 });
        let hunks = groups.iter().filter_map(|group| {
            let (first, last, mut body) = (group.first()?, group.last()?, String::new());
            for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
                self.line(change.tag(), change.value(), &mut body);
            }
            let old = first.old_range().start..last.old_range().end;
            Some(Hunk { old, new: first.new_range().start..last.new_range().end, body })
        });
        hunks.collect()
    }

    fn line(&self, tag: ChangeTag, line: &str, body: &mut String) {
        let style = match tag {
            ChangeTag::Equal => Style::new(),
            ChangeTag::Delete => RED,
            ChangeTag::Insert => AnsiColor::Green.on_default(),
        };
        let mut text = Cow::Borrowed(line.strip_suffix('\n').unwrap_or(line));
        if self.escapes {
            let cells = text.trim_end_matches('\r').split('\t').map(harmless);
            text = Vec::from_iter(cells).join("\t").into();
        }
        let _ = writeln!(body, "{}", self.palette.paint(style, format_args!("{tag}{text}")));
        if !line.ends_with(['\n', '\r']) {
            body.push_str("\\ No newline at end of file\n");
        }
    }
}

pub fn write_header(input: &Input, out: &mut Console) -> io::Result<()> {
    let name = harmless(&input.name());
    let [old, new] = if input.path.is_relative() { ["a/", "b/"] } else { ["", ""] };
    // A tab is what ends a name that has a space in it.
    let end = if name.contains(' ') { "\t" } else { "" };
    let header = format_args!("--- {old}{name}{end}\n+++ {new}{name}{end}");
    writeln!(out, "{}", out.palette.paint(BOLD, header))
}

impl Hunk {
    /// Writes it for a piece that follows `before` lines. Batches keep their number of lines.
    pub fn write(&self, before: usize, out: &mut Console) -> io::Result<()> {
        let [old, new] = [&self.old, &self.new].map(|lines| {
            format!("{},{}", before + lines.start + usize::from(!lines.is_empty()), lines.len())
        });
        let header = format_args!("@@ -{old} +{new} @@");
        write!(out, "{}\n{}", out.palette.paint(AnsiColor::Cyan.on_default(), header), self.body)
    }
}
