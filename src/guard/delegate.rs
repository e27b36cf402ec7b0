//! Handing the guard's work to a new process, when this one has inherited children.
//!
//! A shell that ends in `exec` can leave it some. An orphan does not tell whose it was, so only a
//! process with no other children can adopt the server's and be sure to signal nobody else's.

use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;

use rustix::process::{Pid, Signal, kill_process};

use super::Host;
use super::error::shell_status;
use super::stdio::{FAILED, parent};
use super::supervisor::TICK;
use super::tree::has_children;

/// If this process has children, runs its own command line again and gives the status to exit with.
///
/// Call it before [`serve`](super::serve), and go on to that if it gives `None`.
pub fn delegate(host: &Host) -> Option<i32> {
    let (program, client) = (std::env::current_exe().ok().filter(|_| has_children())?, parent());
    let mut guard = Command::new(program).args(std::env::args_os().skip(1)).spawn().ok()?;
    // If the client dies, this process exits, which the new one takes for the same.
    while parent() == client {
        match guard.try_wait() {
            Ok(None) => {}
            ended => return Some(ended.ok().flatten().map_or(FAILED, shell_status)),
        }
        if let Some(signal) = Signal::from_named_raw(host.signal.swap(0, Relaxed) as i32) {
            let _ = kill_process(Pid::from_child(&guard), signal);
        }
        std::thread::sleep(TICK);
    }
    Some(FAILED)
}
