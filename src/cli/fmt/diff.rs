//! What formatting would change, as a unified diff.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::Range;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use similar::{ChangeTag, TextDiff};

use super::output::FormattedText;
use crate::cli::escape;
use crate::cli::run::console::{BOLD, Console, Palette, RED};
use crate::cli::run::inputs::Input;
use crate::workspace::source::Charset;

const CONTEXT_LINES: usize = 3;
/// After this long, the diff is finished in a way that is right but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);

/// A group of changed lines. Line numbers count from 0 within the segment.
pub struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
    body: String,
    /// Whether a line had to be escaped, so that the hunk would not apply.
    pub is_escaped: bool,
}

pub struct Differ {
    palette: Palette,
    /// Whether to escape lines that a terminal or a CI runner would interpret. `patch` needs them
    /// unescaped.
    escapes: bool,
}

impl Differ {
    pub fn new(console: &Console) -> Self {
        Differ { palette: console.palette, escapes: console.is_displayed() }
    }

    /// The hunks for one segment. A batch's hunks have no context lines, because `patch` takes
    /// truncated context to mean the end of the file.
    pub fn hunks(&self, output: &FormattedText, is_whole: bool) -> Vec<Hunk> {
        let has_bom = output.is_first && output.charset == Charset::Utf8Bom;
        let bom = if has_bom { "\u{FEFF}" } else { "" };
        let old: String =
            [bom].into_iter().chain(output.text.chunks(output.start..output.text.len())).collect();
        let new: String = [bom].into_iter().chain(output.parts()).collect();
        // To `patch`, a CR alone ends no line.
        let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&old, &new);
        let groups = diff.grouped_ops(if is_whole { CONTEXT_LINES } else { 0 });
        let hunks = groups.iter().filter_map(|group| {
            let (first, last) = (group.first()?, group.last()?);
            let mut body = String::new();
            let mut is_escaped = false;
            for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
                is_escaped |= self.line(change.tag(), change.value(), &mut body);
            }
            let old = first.old_range().start..last.old_range().end;
            Some(Hunk { old, new: first.new_range().start..last.new_range().end, body, is_escaped })
        });
        hunks.collect()
    }

    /// Adds a line to `body`, and returns whether any of it was escaped.
    fn line(&self, tag: ChangeTag, line: &str, body: &mut String) -> bool {
        let style = match tag {
            ChangeTag::Equal => Style::new(),
            ChangeTag::Delete => RED,
            ChangeTag::Insert => AnsiColor::Green.on_default(),
        };
        let raw = format!("{tag}{}", line.strip_suffix('\n').unwrap_or(line));
        let escaped = self.escapes.then(|| escape::source_line(&raw)).filter(|it| *it != raw);
        let _ = writeln!(body, "{}", self.palette.paint(style, escaped.as_ref().unwrap_or(&raw)));
        if !line.ends_with('\n') {
            body.push_str("\\ No newline at end of file\n");
        }
        escaped.is_some()
    }
}

pub fn write_header(input: &Input, out: &mut Console) -> io::Result<()> {
    let name = input.name();
    let name = if cfg!(unix) { input.path.as_os_str().as_encoded_bytes() } else { name.as_bytes() };
    let sides = if input.path.is_relative() { ["a/", "b/"] } else { ["", ""] };
    let [old, new] = sides.map(|side| escape::diff_name(&[side.as_bytes(), name].concat()));
    let header = format_args!("--- {old}\n+++ {new}");
    writeln!(out, "{}", out.palette.paint(BOLD, header))
}

impl Hunk {
    /// Writes the hunk for a segment that follows `before` lines. Formatting never changes the
    /// number of lines in a batch, so the offset is the same on both sides.
    pub fn write(&self, before: usize, out: &mut Console) -> io::Result<()> {
        let [old, new] = [&self.old, &self.new].map(|lines| {
            format!("{},{}", before + lines.start + usize::from(!lines.is_empty()), lines.len())
        });
        let header = format_args!("@@ -{old} +{new} @@");
        write!(out, "{}\n{}", out.palette.paint(AnsiColor::Cyan.on_default(), header), self.body)
    }
}
