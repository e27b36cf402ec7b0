//! A server's whole process tree: starting it, measuring its memory and ending it.

mod process;
#[cfg_attr(unix, path = "group.rs")]
#[cfg_attr(windows, path = "job.rs")]
mod root;
#[cfg_attr(target_os = "linux", path = "procfs.rs")]
#[cfg_attr(not(target_os = "linux"), path = "sysinfo.rs")]
mod table;
mod tracker;

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use process_wrap::std::CommandWrap;

pub use self::process::OrphanTracking;
use self::process::{Process, StopKind};
use self::root::RootProcess;
use self::table::ProcessTable;
#[cfg(target_os = "linux")]
pub use self::table::has_children;
use self::tracker::ProcessTracker;
use crate::limits::guard::GuardLimits;

/// How long processes that were killed may take to go. One that is stuck in the kernel is left.
const KILL_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Tree {
    command: CommandWrap,
    root: RootProcess,
    tracker: ProcessTracker,
    /// How the first process ended, once the whole tree has.
    ended: Option<Option<ExitStatus>>,
}

/// Starts the first process, and gives its input and its output.
fn start(command: &mut CommandWrap) -> io::Result<(RootProcess, (PipeWriter, PipeReader))> {
    let (its_input, input) = io::pipe()?;
    let (output, its_output) = io::pipe()?;
    command.command_mut().stdin(its_input).stdout(its_output);
    let root = command.spawn().map(RootProcess);
    // Our copies of the child's ends would keep the pipes from ever closing.
    command.command_mut().stdin(Stdio::null()).stdout(Stdio::null());
    Ok((root?, (input, output)))
}

impl Tree {
    /// Starts a command, and gives its input and its output.
    pub fn spawn(
        mut command: Command,
        orphans: OrphanTracking,
    ) -> io::Result<(Tree, (PipeWriter, PipeReader))> {
        let table = ProcessTable::new(&mut command, orphans);
        let mut command = root::wrap(command);
        let (root, pipes) = start(&mut command)?;
        let mut tracker = ProcessTracker::new(table);
        tracker.follow(root.id());
        Ok((Tree { command, root, tracker, ended: None }, pipes))
    }

    /// Starts the same command again, after [`Tree::end`].
    pub fn respawn(&mut self) -> io::Result<(PipeWriter, PipeReader)> {
        let pipes;
        (self.root, pipes) = start(&mut self.command)?;
        self.tracker.follow(self.root.id());
        self.ended = None;
        Ok(pipes)
    }

    pub fn id(&self) -> u32 {
        self.root.id()
    }

    /// How the first process ended, once it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.ended.unwrap_or_else(|| self.root.status())
    }

    /// Reaps adopted processes that have exited, so that they do not pile up.
    pub fn reap_orphans(&mut self) {
        if self.tracker.table.has_exited_child() {
            self.tracker.forget_unrelated();
            self.tracker.members();
        }
    }

    /// The tree's resident memory, if that is over a `ceiling` that is not zero.
    pub fn resident_over(&mut self, ceiling: u64) -> Option<u64> {
        let mut measure = || {
            let members = self.tracker.members();
            let resident: u64 = members.iter().map(|member| member.resident).sum();
            if resident > ceiling && members.len() > 1 {
                // Forked processes share pages, which the quick figure counts once for each.
                return members.iter().map(table::proportional_resident).sum();
            }
            resident
        };
        // Measure twice, since a process's memory counts double for a moment while it starts another.
        (ceiling > 0 && measure() > ceiling).then(|| sleep(Duration::from_millis(10)))?;
        Some(measure()).filter(|&resident| resident > ceiling)
    }

    /// Ends every process: with SIGTERM, and with SIGKILL after the grace period.
    pub fn end(&mut self, limits: &GuardLimits) -> Option<ExitStatus> {
        if let Some(status) = self.ended {
            return status;
        }
        // This scans first, since a process that left the group is found only while its parent lives.
        self.signal(StopKind::Terminate);
        // A tree that goes on growing does not get the rest of its time.
        let runaway = limits.max_memory.saturating_mul(2);
        self.wait(limits.grace, |tree| tree.resident_over(runaway).is_none());
        self.signal(StopKind::Kill);
        self.wait(KILL_TIMEOUT, |tree| {
            tree.signal(StopKind::Kill);
            true
        });
        *self.ended.insert(self.root.reap())
    }

    fn signal(&mut self, kind: StopKind) {
        self.tracker.forget_unrelated();
        let members = self.tracker.members();
        self.root.signal(kind);
        #[cfg(target_os = "linux")]
        for member in members.iter().filter(|member| member.group != Some(self.root.id())) {
            root::signals(kind).iter().for_each(|&signal| table::signal(member, signal));
        }
        drop(members);
    }

    /// Waits for the tree to be gone, at most for `time` and while `should_wait` says so.
    fn wait(&mut self, time: Duration, mut should_wait: impl FnMut(&mut Tree) -> bool) {
        let (start, mut pause) = (Instant::now(), Duration::from_millis(1));
        while self.is_alive() && start.elapsed() < time && should_wait(self) {
            sleep(pause.min(time.saturating_sub(start.elapsed())));
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    fn is_alive(&mut self) -> bool {
        self.tracker.forget_unrelated();
        let (group, members) = (Some(self.root.id()), self.tracker.members());
        // Elsewhere, one that has left the group cannot be signalled safely, so it is not waited for.
        let is_ours = |member: &Process| cfg!(target_os = "linux") || member.group == group;
        self.root.is_alive() || members.iter().any(is_ours)
    }
}
