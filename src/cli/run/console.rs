//! Standard output and standard error, with colour and a progress line.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::segments::SegmentInfo;
use crate::cli::escape::line_start;
use crate::cli::system;
use crate::limits::Size;

/// Work that ends sooner shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);
const ERASE_LINE: &str = "\r\x1B[K";
/// Variables that are set by the CI runners that obey commands or escape sequences in a log.
const RUNNERS: [&str; 5] =
    ["GITHUB_ACTIONS", "TF_BUILD", "TEAMCITY_VERSION", "GITLAB_CI", "BUILDKITE"];

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();

/// Whether standard output is redirected to a file.
fn is_redirected_to_file() -> bool {
    system::unbuffered_stdout()
        .and_then(|out| out.metadata())
        .is_ok_and(|metadata| metadata.is_file())
}

/// A number of things, such as `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether a stream takes colour.
#[derive(Clone, Copy)]
pub struct Palette(bool);

impl Palette {
    pub fn paint(self, style: Style, text: impl Display) -> impl Display {
        Painted(if self.0 { style } else { Style::new() }, text)
    }
}

struct Painted<T>(Style, T);

impl<T: Display> Display for Painted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.0.render(), self.1, self.0.render_reset())
    }
}

/// Writing to it writes to standard output.
pub struct Console {
    out: BufWriter<Stdout>,
    pub palette: Palette,
    pub error_palette: Palette,
    /// When the work started, if there is a terminal to show its progress on.
    started: Option<Instant>,
    shows_progress: bool,
    /// Whether standard output is a terminal with half a line on it, which progress would erase.
    is_mid_line: bool,
    pub is_terminal: bool,
    files: usize,
    bytes: u64,
    /// For a file that is partly processed, the bytes done and its total size.
    part: (u64, Option<u64>),
}

impl Console {
    pub fn new(color: clap::ColorChoice) -> Self {
        let choice = match color {
            clap::ColorChoice::Always => ColorChoice::AlwaysAnsi,
            clap::ColorChoice::Never => ColorChoice::Never,
            clap::ColorChoice::Auto => ColorChoice::Auto,
        };
        // `AutoStream` is used only to decide on colour. Writing through it would strip escape
        // bytes from formatted files.
        let palette = |choice| Palette(choice == ColorChoice::AlwaysAnsi);
        let can_erase =
            io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|it| it != "dumb");
        Console {
            out: BufWriter::with_capacity(64 * 1024, io::stdout()),
            palette: palette(AutoStream::new(io::stdout(), choice).current_choice()),
            error_palette: palette(AutoStream::new(io::stderr(), choice).current_choice()),
            started: can_erase.then(Instant::now),
            shows_progress: false,
            is_mid_line: false,
            is_terminal: io::stdout().is_terminal(),
            files: 0,
            bytes: 0,
            part: (0, None),
        }
    }

    /// Whether standard output is likely to reach a terminal or a CI runner. A runner's pipe cannot
    /// be told from any other, so in CI every pipe counts.
    pub fn is_displayed(&self) -> bool {
        let is_set =
            |name| std::env::var_os(name).is_some_and(|it| !it.is_empty() && it != "false");
        self.is_terminal
            || self.palette.0
            || RUNNERS.into_iter().any(is_set) && !is_redirected_to_file()
    }

    /// Writes lines to standard error, after all that was written before them.
    pub fn note(&mut self, lines: impl Display) {
        // An error on standard output recurs at the final flush. An error on standard error cannot
        // be reported.
        let _ = self.flush();
        let _ = io::stderr().write_all(format!("{lines}\n").as_bytes());
    }

    /// Prints `location: label: reason` on standard error.
    pub fn error(&mut self, location: &str, label: &str, reason: &str) {
        let paint = |style, text| self.error_palette.paint(style, text);
        let location = paint(BOLD, line_start(location));
        let label = paint(RED.bold(), label.into());
        self.note(format_args!("{location}: {label}: {}", line_start(reason)));
    }

    pub(super) fn advance(&mut self, info: &SegmentInfo) {
        self.files += usize::from(info.is_last);
        self.bytes += info.bytes;
        self.part =
            if info.is_last { (0, None) } else { (self.part.0 + info.bytes, info.input.size()) };
    }

    /// Flushes the output, and updates the progress line.
    pub(super) fn tick(&mut self, activity: &str) {
        let _ = self.flush();
        let Some(time) = self.started.map(|start| start.elapsed()) else { return };
        if time < PROGRESS_DELAY || self.is_mid_line {
            return;
        }
        let part = match self.part {
            (done, Some(size)) => format!(", {}% of the next", (done * 100 / size.max(1)).min(100)),
            _ => String::new(),
        };
        let (files, bytes) = (counted(self.files, "file"), Size(self.bytes));
        let line = format!("{activity}: {files}{part} ({bytes}, {} s)", time.as_secs());
        self.shows_progress = io::stderr().write_all(line.as_bytes()).is_ok();
    }

    fn erase_progress(&mut self) {
        if std::mem::take(&mut self.shows_progress) {
            let _ = io::stderr().write_all(ERASE_LINE.as_bytes());
        }
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_terminal {
            self.erase_progress();
            self.is_mid_line = bytes.last().map_or(self.is_mid_line, |&last| last != b'\n');
        }
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.erase_progress();
        self.out.flush()
    }
}
