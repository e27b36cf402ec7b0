//! The guard's writes to standard error.
//!
//! They are rate-limited, and made by a thread of their own from a bounded queue. So neither a server
//! that floods nor a host that never reads standard error can hold up a message.

use std::io::{self, Write};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use log::Level;
use parking_lot::Mutex;

use crate::text::clip;

const LINES_PER_SECOND: usize = 20;
const STRAY_CHARS: usize = 400;
/// The bytes of a stray line that are enough to show those characters, and that there are more.
pub const STRAY_BYTES: usize = 4 * STRAY_CHARS + 1;
/// How long the last lines may take to be written.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

/// A log record, or with no level a line that is written whatever the log's level is.
type Line = (Option<Level>, String);

pub struct Logger(Mutex<Option<OpenLogger>>);

struct OpenLogger {
    lines: Sender<Line>,
    /// Disconnected once the thread has written everything.
    written: Receiver<()>,
    thread: JoinHandle<()>,
    /// When the current second began, and how many lines have been offered in it.
    window: (Instant, usize),
    dropped: u64,
}

impl Logger {
    pub fn spawn() -> io::Result<Self> {
        let (lines, queued) = crossbeam_channel::bounded::<Line>(4 * LINES_PER_SECOND);
        let (writing, written) = crossbeam_channel::bounded(0);
        let thread = std::thread::Builder::new().name("logger".into()).spawn(move || {
            for line in queued {
                match line {
                    (Some(level), text) => log::log!(level, "{text}"),
                    (None, text) => drop(io::stderr().write_all(text.as_bytes())),
                }
            }
            drop(writing);
        })?;
        let open = OpenLogger { lines, written, thread, window: (Instant::now(), 0), dropped: 0 };
        Ok(Logger(Mutex::new(Some(open))))
    }

    /// Logs something that input can make happen again and again.
    pub fn warn(&self, text: impl FnOnce() -> String) {
        self.rate_limited(|| (Some(Level::Warn), text()));
    }

    /// Passes on a line that the server should have written to standard error itself.
    pub fn stray(&self, line: &[u8]) {
        self.rate_limited(|| {
            let start = String::from_utf8_lossy(&line[..line.len().min(STRAY_BYTES)]);
            (None, format!("plimsoll: stray output: {}\n", clip(&start, STRAY_CHARS)))
        });
    }

    fn rate_limited(&self, line: impl FnOnce() -> Line) {
        let Some(open) = &mut *self.0.lock() else { return };
        if open.window.0.elapsed() >= Duration::from_secs(1) {
            open.window = (Instant::now(), 0);
            open.report_dropped();
        }
        open.window.1 += 1;
        if open.window.1 > LINES_PER_SECOND || open.lines.try_send(line()).is_err() {
            open.dropped += 1;
        }
    }

    /// Logs something rare, whatever the rate.
    pub fn log(&self, level: Level, text: String) {
        if let Some(open) = &*self.0.lock() {
            let _ = open.lines.try_send((Some(level), text));
        }
    }

    /// Writes what is left, and ends the thread.
    pub fn close(&self) {
        let Some(mut open) = self.0.lock().take() else { return };
        open.report_dropped();
        drop(open.lines);
        if open.written.recv_timeout(CLOSE_TIMEOUT).is_err_and(|error| error.is_disconnected()) {
            let _ = open.thread.join();
        }
    }
}

impl OpenLogger {
    fn report_dropped(&mut self) {
        let text = format!("plimsoll: {} more lines were left out\n", self.dropped);
        if self.dropped > 0 && self.lines.try_send((None, text)).is_ok() {
            self.dropped = 0;
        }
    }
}
