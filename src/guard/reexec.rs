//! Running the guard in a new process, when this one has inherited children.
//!
//! The guard adopts the server's orphans so that it can end them. But a shell that ends in `exec` can leave
//! it other children, and an adopted process does not show whose descendant it was. A new process has no
//! other children, so it can be sure to signal only the server's.

use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;

use rustix::process::{Pid, Signal, kill_process};

use super::error::shell_status;
use super::relay::TICK;
use super::stdio::{FAILED, Host, parent};
use super::tree::has_children;

/// If this process has children, runs its own command line again and gives the status to exit with.
///
/// With `None`, this process can run the server itself.
pub fn reexec_if_has_children(host: &Host) -> Option<i32> {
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
