//! Finding which of the system's processes belong to the server.
//!
//! A process is a member if it was one at the last scan, is in the server's process group, is an orphan
//! that came from the tree, or descends from a member. A process is known by its id together with its
//! start time, since ids are reused.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::process::Process;
use super::table::ProcessTable;

/// How long a process is remembered as unrelated, and not read again. Its id may be reused for ours.
const UNRELATED_LIFETIME: Duration = Duration::from_secs(2);

pub struct ProcessTracker {
    pub table: ProcessTable,
    root: u32,
    /// When the first process started. No older process can be ours.
    root_started: Option<u64>,
    known: HashSet<(u32, u64)>,
    unrelated: HashSet<u32>,
    unrelated_since: Instant,
}

impl ProcessTracker {
    pub fn new(table: ProcessTable) -> Self {
        let (root, root_started, known, unrelated) = Default::default();
        ProcessTracker {
            table,
            root,
            root_started,
            known,
            unrelated,
            unrelated_since: Instant::now(),
        }
    }

    /// Tracks the tree of this first process from now on.
    pub fn follow(&mut self, root: u32) {
        self.root = root;
        self.root_started = self.table.list(|id| id == root).first().map(|root| root.started);
        self.known = HashSet::from_iter(self.root_started.map(|started| (root, started)));
        self.forget_unrelated();
    }

    /// Makes the next scan read every process.
    pub fn forget_unrelated(&mut self) {
        (self.unrelated, self.unrelated_since) = (HashSet::new(), Instant::now());
    }

    /// The tree's running processes. Those that it has adopted and that have exited are reaped.
    pub fn members(&mut self) -> Vec<Process> {
        let Some(root_started) = self.root_started else { return Vec::new() };
        if self.unrelated_since.elapsed() > UNRELATED_LIFETIME {
            self.forget_unrelated();
        }
        let (mut members, mut by_parent) = (Vec::new(), HashMap::<u32, Vec<Process>>::new());
        for process in self.table.list(|id| !self.unrelated.contains(&id)) {
            let is_member = self.known.contains(&(process.id, process.started))
                || (process.started >= root_started
                    && (process.group == Some(self.root) || self.table.is_our_orphan(&process)));
            if is_member {
                members.push(process);
            } else {
                by_parent.entry(process.parent).or_default().push(process);
            }
        }
        let mut next = 0;
        while let Some(&Process { id, started, .. }) = members.get(next) {
            // Windows goes on naming a parent that has exited, whose id may have been given out again.
            let children = by_parent.remove(&id).into_iter().flatten();
            members.extend(children.filter(|child| child.started >= started));
            next += 1;
        }
        self.unrelated.extend(by_parent.values().flatten().map(|process| process.id));
        self.known = members.iter().map(|member| (member.id, member.started)).collect();
        let exited = members.extract_if(.., |member| member.has_exited);
        exited.filter(|member| member.id != self.root).for_each(|it| self.table.reap(&it));
        members
    }
}
