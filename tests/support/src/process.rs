//! A child process whose three pipes are served by threads, so that no caller blocks for ever.

use std::io::{BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};

use super::frame::read_frame;

/// How long to wait before calling a server hung. It measures nothing, so it is generous.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// How long a server whose output has ended gets to exit by itself, before it is killed.
const EXIT_GRACE: Duration = Duration::from_secs(1);

#[track_caller]
fn poll<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(Instant::now() < deadline, "the server did not {what} within {PATIENCE:?}");
        thread::sleep(Duration::from_millis(2));
    }
}

/// A size in bytes from Linux's account of a process, such as `VmRSS` or its peak, `VmHWM`.
pub fn memory_of(process: u32, field: &str) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<usize>().ok()? << 10)
}

/// A running server. Dropping it ends the process.
pub struct Process {
    child: Child,
    input: Option<Sender<Vec<u8>>>,
    written: Arc<AtomicUsize>,
    writer: JoinHandle<()>,
    /// The output is read only once this is dropped.
    deaf: Option<Sender<()>>,
    frames: Receiver<(Vec<u8>, Instant)>,
    reader: Option<JoinHandle<()>>,
    log: Option<JoinHandle<Vec<u8>>>,
}

impl Process {
    /// Starts `command`. Its output is not read before [`Process::listen`].
    pub fn spawn(mut command: Command) -> Process {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut stdin = child.stdin.take().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut stderr = child.stderr.take().unwrap();

        let (input, writes) = unbounded::<Vec<u8>>();
        let written = Arc::<AtomicUsize>::default();
        let count = written.clone();
        let writer = thread::spawn(move || {
            for bytes in writes {
                // A server may end without reading all that it was sent; its exit status tells.
                if stdin.write_all(&bytes).is_err() {
                    break;
                }
                count.fetch_add(bytes.len(), Relaxed);
            }
        });

        let (deaf, woken) = unbounded::<()>();
        let (arrivals, frames) = unbounded();
        let reader = thread::spawn(move || {
            woken.iter().for_each(drop);
            while let Some(body) = read_frame(&mut stdout) {
                arrivals.send((body, Instant::now())).ok();
            }
        });

        let log = thread::spawn(move || {
            let mut log = Vec::new();
            stderr.read_to_end(&mut log).expect("stderr can be read");
            log
        });
        let (input, deaf, reader, log) = (Some(input), Some(deaf), Some(reader), Some(log));
        Process { child, input, written, writer, deaf, frames, reader, log }
    }

    /// Starts reading the output.
    pub fn listen(&mut self) {
        self.deaf = None;
    }

    /// Queues one write to the input.
    pub fn write(&self, bytes: Vec<u8>) {
        self.input.as_ref().expect("the input is open").send(bytes).ok();
    }

    /// The bytes of the writes that the pipe has taken whole.
    pub fn written(&self) -> usize {
        self.written.load(Relaxed)
    }

    /// Returns once the pipe has taken `bytes`.
    #[track_caller]
    pub fn wait_until_written(&self, bytes: usize) {
        poll("read its input", || {
            // This is read first, because the count is final only once the writer has finished.
            let is_closed = self.writer.is_finished();
            let written = self.written();
            assert!(
                written >= bytes || !is_closed,
                "the server's input closed after {written} of {bytes} bytes"
            );
            (written >= bytes).then_some(())
        });
    }

    /// Returns once the pipe has taken no write for half a second.
    #[track_caller]
    pub fn wait_until_writes_stop(&self) {
        self.wait_until_written(1);
        let mut seen = 0;
        while seen != self.written() {
            seen = self.written();
            thread::sleep(Duration::from_millis(500));
        }
    }

    /// Ends the input, after the writes already queued.
    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// The next frame's body and when it arrived, or `None` once the output has ended.
    #[track_caller]
    pub fn read(&mut self) -> Option<(Vec<u8>, Instant)> {
        assert!(self.deaf.is_none(), "nothing can be read before `listen` is called");
        match self.frames.recv_timeout(PATIENCE) {
            Ok(arrival) => Some(arrival),
            Err(RecvTimeoutError::Disconnected) => {
                let is_framed = self.reader.take().is_none_or(|reader| reader.join().is_ok());
                assert!(is_framed, "the server's output is not a list of whole frames");
                None
            }
            Err(RecvTimeoutError::Timeout) => panic!("the server was silent for {PATIENCE:?}"),
        }
    }

    /// Waits for the process to end by itself. Returns its status and all that it logged.
    #[track_caller]
    pub fn wait(&mut self) -> (ExitStatus, String) {
        let status = poll("exit", || self.child.try_wait().expect("the child can be waited for"));
        (status, self.take_log())
    }

    /// Ends a server whose output closed too early, and returns its status. It may have closed only
    /// the pipe, so it is killed unless it exits promptly.
    pub(crate) fn stop(&mut self) -> ExitStatus {
        let deadline = Instant::now() + EXIT_GRACE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
        self.child.kill().ok();
        self.child.wait().expect("the child can be waited for")
    }

    /// Its [`memory_of`].
    pub fn memory(&self, field: &str) -> Option<usize> {
        memory_of(self.child.id(), field)
    }

    fn take_log(&mut self) -> String {
        let log = self.log.take().and_then(|log| log.join().ok()).unwrap_or_default();
        String::from_utf8_lossy(&log).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        // A descendant could hold the pipe open, so the log gets a moment and no more.
        if thread::panicking() {
            thread::sleep(Duration::from_millis(100));
            if self.log.as_ref().is_some_and(JoinHandle::is_finished) {
                eprintln!("The server's log:\n{:.4000}", self.take_log());
            }
        }
    }
}
