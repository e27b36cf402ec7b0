//! Which of the system's processes belong to the tree.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::listing::Listing;

/// How long a process that is not ours goes unread. Its id could be given to one that is.
const STRANGER_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub struct Process {
    pub id: u32,
    pub parent: u32,
    pub group: Option<u32>,
    /// When it started, in the system's own unit. With the id, that names one process for good.
    pub started: u64,
    pub resident: u64,
    pub has_exited: bool,
}

pub struct Census {
    pub listing: Listing,
    root: u32,
    /// When the first process started. No older process can be ours.
    root_started: Option<u64>,
    known: HashSet<(u32, u64)>,
    strangers: HashSet<u32>,
    strangers_since: Instant,
}

impl Census {
    pub fn new(root: u32, mut listing: Listing) -> Self {
        let root_started = listing.list(|id| id == root).first().map(|root| root.started);
        let known = HashSet::from_iter(root_started.map(|started| (root, started)));
        let (strangers, strangers_since) = (HashSet::new(), Instant::now());
        Census { listing, root, root_started, known, strangers, strangers_since }
    }

    /// Has the next count read every process.
    pub fn forget_strangers(&mut self) {
        (self.strangers, self.strangers_since) = (HashSet::new(), Instant::now());
    }

    /// The tree's running processes. Those that it has adopted and that have exited are collected.
    pub fn members(&mut self) -> Vec<Process> {
        let Some(root_started) = self.root_started else { return Vec::new() };
        if self.strangers_since.elapsed() > STRANGER_TIME {
            self.forget_strangers();
        }
        let (mut members, mut by_parent) = (Vec::new(), HashMap::<u32, Vec<Process>>::new());
        for process in self.listing.list(|id| !self.strangers.contains(&id)) {
            let is_member = self.known.contains(&(process.id, process.started))
                || (process.started >= root_started
                    && (process.group == Some(self.root) || self.listing.is_our_orphan(&process)));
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
        self.strangers.extend(by_parent.values().flatten().map(|process| process.id));
        self.known = members.iter().map(|member| (member.id, member.started)).collect();
        let exited = members.extract_if(.., |member| member.has_exited);
        exited.filter(|member| member.id != self.root).for_each(|it| self.listing.collect(&it));
        members
    }
}
