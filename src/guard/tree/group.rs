//! A server's first process on Unix, as the leader of a new process group.
//!
//! It is reaped only when the whole tree has ended. Until then its id, which is the group's too,
//! cannot be given to any other process, so a signal to the group reaches nothing else.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, ProcessGroup};
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use super::process::StopKind;

/// Asks whether a child has exited, without waiting for it or reaping it.
pub const PEEK: WaitIdOptions =
    WaitIdOptions::EXITED.union(WaitIdOptions::NOHANG).union(WaitIdOptions::NOWAIT);

pub fn signals(kind: StopKind) -> &'static [Signal] {
    match kind {
        // A process that is suspended would not see SIGTERM.
        StopKind::Terminate => &[Signal::TERM, Signal::CONT],
        StopKind::Kill => &[Signal::KILL],
    }
}

pub fn wrap(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    command.wrap(ProcessGroup::leader());
    #[cfg(target_os = "linux")]
    command.wrap(process_wrap::std::PropagateThreadDeath::default());
    command
}

pub struct RootProcess(pub Box<dyn ChildWrapper>);

impl RootProcess {
    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Its status if it has exited, or an error if something else has reaped it.
    fn peek(&self) -> io::Result<Option<ExitStatus>> {
        let id = pid(self.id()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(process::waitid(WaitId::Pid(id), PEEK)?.map(|status| {
            let code = status.exit_status().map(|code| code << 8);
            ExitStatus::from_raw(code.or(status.terminating_signal()).unwrap_or_default())
        }))
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        // In a program that ignores SIGCHLD the status is lost.
        self.peek().unwrap_or(Some(ExitStatus::from_raw(255 << 8)))
    }

    pub fn is_alive(&mut self) -> bool {
        self.status().is_none()
    }

    pub fn signal(&mut self, kind: StopKind) {
        for signal in signals(kind).iter().filter(|_| self.peek().is_ok()) {
            let _ = self.0.signal(signal.as_raw());
        }
    }

    pub fn reap(&mut self) -> Option<ExitStatus> {
        self.0.inner_mut().try_wait().ok().flatten()
    }
}

pub fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

#[cfg(not(target_os = "linux"))]
pub fn group_of(id: u32) -> Option<u32> {
    process::getpgid(Some(pid(id)?)).ok()?.as_raw_nonzero().get().try_into().ok()
}
