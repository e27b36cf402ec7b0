//! The processes of systems other than Linux, where one that has left the tree cannot be found.

use std::process::Command;

use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::process::{OrphanTracking, Process};

pub struct ProcessTable(System);

impl ProcessTable {
    pub fn new(_: &mut Command, _: OrphanTracking) -> Self {
        ProcessTable(System::new())
    }

    pub fn list(&mut self, is_wanted: impl Fn(u32) -> bool) -> Vec<Process> {
        let kind = ProcessRefreshKind::nothing().with_memory();
        self.0.refresh_processes_specifics(ProcessesToUpdate::All, true, kind);
        let wanted =
            self.0.processes().values().filter(|process| is_wanted(process.pid().as_u32()));
        let describe = |process: &sysinfo::Process| Process {
            id: process.pid().as_u32(),
            parent: process.parent().map_or(0, sysinfo::Pid::as_u32),
            group: super::root::group_of(process.pid().as_u32()),
            started: process.start_time(),
            resident: process.memory(),
            has_exited: process.status() == ProcessStatus::Zombie,
        };
        wanted.map(describe).collect()
    }

    pub fn is_our_orphan(&self, _: &Process) -> bool {
        false
    }

    pub fn has_exited_child(&self) -> bool {
        false
    }

    pub fn reap(&self, _: &Process) {}
}

pub fn proportional_resident(process: &Process) -> u64 {
    process.resident
}
