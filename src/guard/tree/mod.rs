//! A server's whole process tree: starting it, weighing it and ending it.

mod census;
#[cfg_attr(target_os = "linux", path = "procfs.rs")]
#[cfg_attr(not(target_os = "linux"), path = "sysinfo.rs")]
mod listing;
#[cfg_attr(unix, path = "group.rs")]
#[cfg_attr(windows, path = "job.rs")]
mod root;

use std::io::{self, PipeReader, PipeWriter};
use std::process::{Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use self::census::Census;
use self::listing::Listing;
#[cfg(target_os = "linux")]
pub use self::listing::has_children;
use self::root::Root;
use super::GuardLimits;

/// How long processes that were killed may take to go. One that is stuck in the kernel is left.
const KILL_PATIENCE: Duration = Duration::from_secs(5);

/// How a descendant is known on Linux, once it has left both its parent and its process group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orphans {
    /// This process becomes its parent. That is sure, but changes the whole process.
    Adopted,
    /// It has inherited a variable in its environment.
    Marked,
}

pub struct Tree {
    root: Root,
    census: Census,
}

impl Tree {
    /// Starts a command, and gives its input and its output.
    pub fn spawn(
        mut command: Command,
        orphans: Orphans,
    ) -> io::Result<(Tree, (PipeWriter, PipeReader))> {
        let ((its_input, input), (output, its_output)) = (io::pipe()?, io::pipe()?);
        command.stdin(its_input).stdout(its_output);
        let listing = Listing::new(&mut command, orphans);
        let root = Root::spawn(command)?;
        Ok((Tree { census: Census::new(root.id(), listing), root }, (input, output)))
    }

    pub fn id(&self) -> u32 {
        self.root.id()
    }

    /// How the first process ended, once it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.root.status()
    }

    /// Collects adopted processes that have exited, so that they do not pile up.
    pub fn collect_orphans(&mut self) {
        if self.census.listing.has_exited_child() {
            self.census.forget_strangers();
            self.census.members();
        }
    }

    /// The tree's resident memory, if that is over a `ceiling` that is not zero.
    pub fn resident_over(&mut self, ceiling: u64) -> Option<u64> {
        let mut weigh = || {
            let members = self.census.members();
            let resident: u64 = members.iter().map(|member| member.resident).sum();
            if resident > ceiling && members.len() > 1 {
                // Forked processes share pages, which the quick figure counts once for each.
                return members.iter().map(listing::share_of_resident).sum();
            }
            resident
        };
        // A process that is starting another lends it all its memory for a moment.
        (ceiling > 0 && weigh() > ceiling).then(|| sleep(Duration::from_millis(10)))?;
        Some(weigh()).filter(|&resident| resident > ceiling)
    }

    /// Ends every process: politely, and by force after the grace period.
    pub fn end(mut self, limits: &GuardLimits) -> Option<ExitStatus> {
        // The ones that have left the group are found first, while their parents can still vouch for them.
        self.signal(root::Force::Ask);
        // A tree that goes on growing does not get the rest of its time.
        let runaway = limits.max_memory.saturating_mul(2);
        self.wait(limits.grace, |tree| tree.resident_over(runaway).is_none());
        self.signal(root::Force::Kill);
        self.wait(KILL_PATIENCE, |tree| {
            tree.signal(root::Force::Kill);
            true
        });
        self.root.collect()
    }

    fn signal(&mut self, force: root::Force) {
        self.census.forget_strangers();
        let members = self.census.members();
        self.root.signal(force);
        #[cfg(target_os = "linux")]
        for member in members.iter().filter(|member| member.group != Some(self.root.id())) {
            force.signals().iter().for_each(|&signal| listing::signal(member, signal));
        }
        drop(members);
    }

    /// Waits for the tree to be gone, at most for `time` and while `goes_on` says so.
    fn wait(&mut self, time: Duration, mut goes_on: impl FnMut(&mut Tree) -> bool) {
        let (start, mut pause) = (Instant::now(), Duration::from_millis(1));
        while self.is_alive() && start.elapsed() < time && goes_on(self) {
            sleep(pause.min(time.saturating_sub(start.elapsed())));
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    fn is_alive(&mut self) -> bool {
        self.census.forget_strangers();
        let (group, members) = (Some(self.root.id()), self.census.members());
        // Elsewhere, one that has left the group cannot be signalled safely, so it is not waited for.
        let is_ours = |member: &census::Process| cfg!(target_os = "linux") || member.group == group;
        self.root.is_alive() || members.iter().any(is_ours)
    }
}
