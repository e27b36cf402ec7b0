//! Linux's processes, read from `/proc`, and the ways to know and reach one that has left the tree.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::process::Command;

use rustix::io::Errno;
use rustix::process::{self, PidfdFlags, Signal, WaitId, WaitOptions};

use super::process::{OrphanTracking, Process};
use super::root::{PEEK, pid};

pub struct ProcessTable {
    /// The start of the variable that the tree inherits, unless this process adopts its orphans.
    mark: Option<String>,
    /// This process and its ancestors. An orphan of the tree becomes the child of one of them.
    ancestors: Vec<u32>,
}

impl ProcessTable {
    pub fn new(command: &mut Command, orphans: OrphanTracking) -> Self {
        // The orphans of any other child would pass for the server's.
        let adopts = orphans == OrphanTracking::Adopted
            && !has_children()
            && process::set_child_subreaper(Some(process::getpid())).is_ok();
        let mark = (!adopts).then(|| {
            // Each tree has a name of its own, so that one inside another is known to both.
            let name = format!("PLIMSOLL_TREE_{:016X}", RandomState::new().hash_one(()));
            command.env(&name, "1");
            name + "="
        });
        // The `/proc` of another namespace has other numbers for everything, so it is not used.
        let own = fs::read_link("/proc/self").ok().and_then(|id| id.to_str()?.parse().ok());
        let own = own.filter(|&id| id == std::process::id());
        let ancestors = std::iter::successors(own, |&id| read(id).map(|process| process.parent));
        ProcessTable { mark, ancestors: ancestors.take(1024).collect() }
    }

    pub fn list(&mut self, is_wanted: impl Fn(u32) -> bool) -> Vec<Process> {
        let entries = fs::read_dir("/proc").into_iter().filter(|_| !self.ancestors.is_empty());
        let ids =
            entries.flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        ids.filter(|&id| is_wanted(id)).filter_map(read).collect()
    }

    /// Whether a process that is younger than the server, and has no parent in the tree, came from it.
    pub fn is_our_orphan(&self, process: &Process) -> bool {
        let Some(mark) = &self.mark else { return process.parent == std::process::id() };
        let is_marked = |variables: Vec<u8>| {
            variables.split(|&byte| byte == 0).any(|variable| variable.starts_with(mark.as_bytes()))
        };
        self.ancestors.contains(&process.parent)
            && fs::read(format!("/proc/{}/environ", process.id)).is_ok_and(is_marked)
    }

    pub fn has_exited_child(&self) -> bool {
        self.mark.is_none() && process::waitid(WaitId::All, PEEK).is_ok_and(|child| child.is_some())
    }

    /// Reaps a process that has exited, if it is our child.
    pub fn reap(&self, exited: &Process) {
        if let Some(id) = pid(exited.id).filter(|_| exited.parent == std::process::id()) {
            let _ = process::waitpid(Some(id), WaitOptions::NOHANG);
        }
    }
}

pub fn has_children() -> bool {
    !process::waitid(WaitId::All, PEEK).is_err_and(|error| error == Errno::CHILD)
}

fn read(id: u32) -> Option<Process> {
    let mut stat = [0; 1024];
    let len = File::open(format!("/proc/{id}/stat")).ok()?.read(&mut stat).ok()?;
    // The process's name comes before the fields, and may itself hold a `)`.
    let fields = &stat[memchr::memrchr(b')', &stat[..len])? + 1..len];
    let fields = Vec::from_iter(str::from_utf8(fields).ok()?.split_ascii_whitespace());
    // proc_pid_stat(5) numbers the fields from 1, and the state is the third.
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    Some(Process {
        id,
        parent: field(4)?.try_into().ok()?,
        group: field(5).and_then(|group| group.try_into().ok()),
        started: field(22)?,
        resident: field(24)? * rustix::param::page_size() as u64,
        // A process whose first thread has ended looks dead while its others run.
        has_exited: matches!(fields[0], "Z" | "X") && field(20)? <= 1,
    })
}

/// A process's resident memory, with each page divided among the processes that share it.
pub fn proportional_resident(process: &Process) -> u64 {
    let rollup =
        fs::read_to_string(format!("/proc/{}/smaps_rollup", process.id)).unwrap_or_default();
    let share =
        rollup.lines().find_map(|line| line.strip_prefix("Pss:")?.trim().strip_suffix(" kB"));
    share.and_then(|kib| kib.parse::<u64>().ok()).map_or(process.resident, |kib| kib * 1024)
}

/// Signals a process, and never another that has been given its id since it was listed.
pub fn signal(listed: &Process, signal: Signal) {
    let Some(id) = pid(listed.id) else { return };
    let handle = process::pidfd_open(id, PidfdFlags::empty());
    if read(listed.id).is_some_and(|now| now.started == listed.started) {
        let _ = match handle {
            Ok(handle) => process::pidfd_send_signal(handle, signal),
            // Old kernels and some containers have no handles.
            Err(_) => process::kill_process(id, signal),
        };
    }
}
