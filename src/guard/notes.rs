//! What the guard says on standard error: at a limited rate, and from a thread of its own, so that a
//! host that never reads that stream holds nothing up.

use std::io::{self, Write};
use std::sync::Mutex;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use log::Level;

use crate::limits::lock;
use crate::text::clip;

const NOTES_A_SECOND: usize = 20;
const STRAY_CHARS: usize = 400;
/// The bytes of a stray line that are enough to show those characters, and that there are more.
pub const STRAY_BYTES: usize = 4 * STRAY_CHARS + 1;
/// How long the last notes may take to be written.
const PATIENCE: Duration = Duration::from_millis(500);

/// A line of the log, or with no level one of the server's own.
type Note = (Option<Level>, String);

pub struct Notes(Mutex<Option<Open>>);

struct Open {
    notes: Sender<Note>,
    /// Disconnected once the thread has written everything.
    written: Receiver<()>,
    thread: JoinHandle<()>,
    second: Instant,
    in_second: usize,
    left_out: u64,
}

impl Notes {
    pub fn spawn() -> io::Result<Self> {
        let (notes, queued) = crossbeam_channel::bounded::<Note>(4 * NOTES_A_SECOND);
        let (writing, written) = crossbeam_channel::bounded(0);
        let thread = std::thread::Builder::new().name("notes".into()).spawn(move || {
            for note in queued {
                match note {
                    (Some(level), text) => log::log!(level, "{text}"),
                    (None, text) => drop(io::stderr().write_all(text.as_bytes())),
                }
            }
            drop(writing);
        })?;
        let second = Instant::now();
        Ok(Notes(Mutex::new(Some(Open {
            notes,
            written,
            thread,
            second,
            in_second: 0,
            left_out: 0,
        }))))
    }

    /// Logs something that input can make happen again and again.
    pub fn warn(&self, text: impl FnOnce() -> String) {
        self.offer(|| (Some(Level::Warn), text()));
    }

    /// Passes on a line that the server should have written to standard error itself.
    pub fn stray(&self, line: &[u8]) {
        self.offer(|| {
            let start = String::from_utf8_lossy(&line[..line.len().min(STRAY_BYTES)]);
            (None, format!("plimsoll: stray output: {}\n", clip(&start, STRAY_CHARS)))
        });
    }

    fn offer(&self, note: impl FnOnce() -> Note) {
        let Some(open) = &mut *lock(&self.0) else { return };
        if open.second.elapsed() >= Duration::from_secs(1) {
            (open.second, open.in_second) = (Instant::now(), 0);
            open.count_left_out();
        }
        open.in_second += 1;
        if open.in_second > NOTES_A_SECOND || open.notes.try_send(note()).is_err() {
            open.left_out += 1;
        }
    }

    /// Logs something that happens once.
    pub fn log(&self, level: Level, text: String) {
        if let Some(open) = &*lock(&self.0) {
            let _ = open.notes.try_send((Some(level), text));
        }
    }

    /// Writes what is left, and ends the thread.
    pub fn close(&self) {
        let Some(mut open) = lock(&self.0).take() else { return };
        open.count_left_out();
        drop(open.notes);
        if open.written.recv_timeout(PATIENCE).is_err_and(|error| error.is_disconnected()) {
            let _ = open.thread.join();
        }
    }
}

impl Open {
    fn count_left_out(&mut self) {
        let text = format!("plimsoll: {} more lines were left out\n", self.left_out);
        if self.left_out > 0 && self.notes.try_send((None, text)).is_ok() {
            self.left_out = 0;
        }
    }
}
