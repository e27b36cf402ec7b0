//! A server's first process on Windows, in a job object that its descendants cannot leave.

use std::process::{Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};

use super::process::StopKind;

pub fn wrap(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    // With this the system ends the job when its last handle closes, however the guard ends.
    command.wrap(KillOnDrop).wrap(JobObject);
    command
}

pub struct RootProcess(pub Box<dyn ChildWrapper>);

impl RootProcess {
    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        self.0.inner_mut().try_wait().ok().flatten()
    }

    /// Whether anything is left in the job.
    pub fn is_alive(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }

    /// There is no polite signal here: the end of its input is all the notice that a server gets.
    pub fn signal(&mut self, kind: StopKind) {
        if kind == StopKind::Kill {
            let _ = self.0.start_kill();
        }
    }

    pub fn reap(&mut self) -> Option<ExitStatus> {
        self.status()
    }
}

pub fn group_of(_: u32) -> Option<u32> {
    None
}
