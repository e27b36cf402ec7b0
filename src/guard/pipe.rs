//! One end of a pipe, whose blocked reads and writes another thread can stop.
//!
//! Each wait polls a second pipe as well, which closes when the [`Stopper`] is dropped. On Windows a wait
//! cannot be stopped. There it ends when the server's job object does, since that holds the other end.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::time::Duration;

#[cfg(unix)]
use rustix::event::{PollFd, PollFlags, Timespec};

#[cfg(unix)]
type Owned = std::os::fd::OwnedFd;
#[cfg(windows)]
type Owned = std::os::windows::io::OwnedHandle;

/// Larger pipes make fewer switches between processes, but a user's pipes share a quota.
pub const PIPE_BYTES: usize = 256 * 1024;

/// Dropping it stops a [`Pipe`].
pub struct Stopper {
    _held: PipeWriter,
}

/// Once it is stopped, reading ends after the bytes that were already in the pipe, and a write that
/// would block fails.
#[cfg_attr(windows, allow(dead_code, reason = "nothing is stopped there"))]
pub struct Pipe {
    file: File,
    stop: PipeReader,
    /// The bytes still to be read, once stopped.
    left: Option<usize>,
    /// Whether a read is known not to wait.
    is_ready: bool,
}

impl Pipe {
    pub fn new(end: impl Into<Owned>) -> io::Result<(Pipe, Stopper)> {
        let (file, (stop, _held)) = (File::from(end.into()), io::pipe()?);
        // A refusal only costs speed.
        #[cfg(target_os = "linux")]
        if rustix::pipe::fcntl_getpipe_size(&file).is_ok_and(|bytes| bytes < PIPE_BYTES) {
            let _ = rustix::pipe::fcntl_setpipe_size(&file, PIPE_BYTES);
        }
        Ok((Pipe { file, stop, left: None, is_ready: false }, Stopper { _held }))
    }

    /// Another handle, which keeps this end open.
    pub fn hold(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    /// Whether reading ended because it was stopped.
    pub fn is_stopped(&self) -> bool {
        self.left.is_some()
    }
}

#[cfg(unix)]
impl Pipe {
    /// Lets writes be stopped. It sets a flag on the open file, so no other process may share this end.
    pub fn set_nonblocking(&self) -> io::Result<()> {
        Ok(rustix::io::ioctl_fionbio(&self.file, true)?)
    }

    /// Whether nothing arrives for `time`.
    pub fn is_quiet_for(&mut self, time: Duration) -> bool {
        let woken = self.wait(PollFlags::IN, Timespec::try_from(time).ok());
        self.is_ready = matches!(woken, Ok(Some(false)));
        matches!(woken, Ok(None))
    }

    /// Gives `Some(true)` if the pipe is stopped, `Some(false)` if it is ready, and `None` on a timeout.
    fn wait(&self, ready: PollFlags, time: Option<Timespec>) -> io::Result<Option<bool>> {
        let mut both = [PollFd::new(&self.file, ready), PollFd::new(&self.stop, PollFlags::IN)];
        let woken = rustix::io::retry_on_intr(|| rustix::event::poll(&mut both, time.as_ref()))?;
        Ok((woken > 0).then(|| !both[1].revents().is_empty()))
    }
}

#[cfg(unix)]
impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_ready = std::mem::take(&mut self.is_ready);
        if !is_ready && self.left.is_none() && self.wait(PollFlags::IN, None)? == Some(true) {
            // The input may be a file, all of which is there to be read.
            let waiting = rustix::io::ioctl_fionread(&self.file).unwrap_or(0);
            self.left = Some(waiting.min(16 * PIPE_BYTES as u64) as usize);
        }
        let room = self.left.unwrap_or(usize::MAX).min(buffer.len());
        let len = if room == 0 { 0 } else { self.file.read(&mut buffer[..room])? };
        self.left = self.left.map(|left| left - len);
        Ok(len)
    }
}

#[cfg(windows)]
impl Pipe {
    pub fn set_nonblocking(&self) -> io::Result<()> {
        Ok(())
    }

    pub fn is_quiet_for(&mut self, _: Duration) -> bool {
        true
    }
}

#[cfg(windows)]
impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.file.write(bytes) {
                #[cfg(unix)]
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    if self.wait(PollFlags::OUT, None)? == Some(true) {
                        return Err(io::ErrorKind::BrokenPipe.into());
                    }
                }
                result => return result,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether the writer of standard input, and the reader of standard output, have closed their ends.
///
/// It tells even while there is input still to be read.
#[cfg(unix)]
pub fn closed_ends() -> (bool, bool) {
    // Node gives its children sockets, and ends their input by shutting one half down.
    #[cfg(target_os = "linux")]
    let closed = PollFlags::HUP | PollFlags::ERR | PollFlags::RDHUP;
    #[cfg(not(target_os = "linux"))]
    let closed = PollFlags::HUP | PollFlags::ERR;
    let (input, output) = (io::stdin(), io::stdout());
    let mut both =
        [PollFd::new(&input, PollFlags::IN | closed), PollFd::new(&output, PollFlags::OUT)];
    let _ = rustix::event::poll(&mut both, Some(&Timespec::default()));
    both.map(|end| end.revents().intersects(closed)).into()
}

/// Here a closed end shows only when it is read or written.
#[cfg(windows)]
pub fn closed_ends() -> (bool, bool) {
    (false, false)
}

/// A standard stream without the standard library's buffer.
#[cfg(unix)]
pub fn standard(stream: impl std::os::fd::AsFd) -> io::Result<(Pipe, Stopper)> {
    Pipe::new(stream.as_fd().try_clone_to_owned()?)
}

/// A standard stream without the standard library's buffer.
#[cfg(windows)]
pub fn standard(stream: impl std::os::windows::io::AsHandle) -> io::Result<(Pipe, Stopper)> {
    Pipe::new(stream.as_handle().try_clone_to_owned()?)
}
