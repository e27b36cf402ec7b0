//! The few system calls that the standard library does not make. All of the crate's `unsafe` is here.

#![allow(unsafe_code, reason = "system calls")]

use std::fs::File;
use std::io;

/// Standard output without its line buffer, which would split each frame into two writes.
pub fn unbuffered_stdout() -> io::Result<File> {
    #[cfg(unix)]
    let owned = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let owned = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    owned.map(File::from)
}

/// Enlarges the pipes and tunes the allocator for large documents. A failure only costs speed.
pub fn tune() {
    #[cfg(target_os = "linux")]
    {
        let _ = rustix::pipe::fcntl_setpipe_size(io::stdin(), 1 << 20);
        let _ = rustix::pipe::fcntl_setpipe_size(io::stdout(), 1 << 20);
    }
    use_one_arena();
}

/// Tunes the allocator so that a large buffer grows in place, and is returned to the system when it
/// is freed.
pub fn tune_for_relay() {
    use_one_arena();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes only integers, and is made before any other thread starts.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
    }
}

fn use_one_arena() {
    // glibc grows any arena but its first a page at a time, and reserves 64 MiB of addresses for each.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes only integers, and is made before any other thread starts.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Readies this thread's heap for a large text, which is kept in many small pieces.
///
/// Otherwise glibc grows the heap a page at a time, and the kernel faults each page in by itself,
/// which makes `check` of a 50 MB file take over a quarter longer.
/// Keep the result until the text is read: it stops glibc from giving the room back.
pub fn prepare_heap(bytes: u64) -> Vec<Vec<u8>> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if bytes >= 4 << 20 {
        const SLAB_BYTES: u64 = 31 << 20;
        let slab = |start: u64| {
            let mut slab = Vec::<u8>::with_capacity((bytes - start).min(SLAB_BYTES) as usize);
            let page = slab.as_mut_ptr().map_addr(|at| at.next_multiple_of(1 << 16));
            // SAFETY: the advice changes no byte, and its range lies within the slab.
            unsafe {
                libc::madvise(
                    page.cast(),
                    slab.capacity().saturating_sub(2 << 16),
                    libc::MADV_HUGEPAGE,
                )
            };
            slab
        };
        // SAFETY: the calls take only integers, and glibc locks the heap for them.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
        }
        let mut slabs = Vec::from_iter((0..bytes).step_by(SLAB_BYTES as usize).map(slab));
        slabs.iter_mut().for_each(|slab| slab.shrink_to(1));
        return slabs;
    }
    let _ = bytes;
    Vec::new()
}

/// Ignores SIGXFSZ, so that a write past the file size limit returns an error and does not kill the
/// process.
pub fn ignore_file_size_signal() {
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Whether this process was started with SIGHUP ignored, as by `nohup`.
#[cfg(unix)]
pub fn ignores_hang_up() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Returns freed memory to the system. glibc otherwise keeps it.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes only an integer, and may be made from any thread at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Whether a process is running. A zombie counts as not running.
#[cfg(unix)]
pub fn is_running(process: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let Some(id) = process.try_into().ok().and_then(Pid::from_raw) else { return false };
    let exists = matches!(test_kill_process(id), Ok(()) | Err(rustix::io::Errno::PERM));
    let status = std::fs::read_to_string(format!("/proc/{process}/status"));
    exists && !status.is_ok_and(|status| status.contains("\nState:\tZ"))
}

/// Here no process is watched, and the server ends when the editor's end of the pipe closes.
#[cfg(not(unix))]
pub fn is_running(_: u32) -> bool {
    false
}
