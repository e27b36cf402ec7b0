//! The types that each platform's code shares.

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

/// How a descendant is known on Linux, once it has left both its parent and its process group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OrphanTracking {
    /// This process becomes its parent. That is sure, but changes the whole process.
    Adopted,
    /// It has inherited a variable in its environment.
    Marked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StopKind {
    /// SIGTERM, where there is one.
    Terminate,
    Kill,
}
