//! How many threads a job gets, and how much stack.

use super::MIB;

/// The stack that a thread needs to run a language's work. Only the pages touched are ever resident.
pub const STACK_BYTES: usize = 16 * MIB;

/// How many threads share a job that is worth splitting into at most `parts`.
pub fn threads_for(parts: usize) -> usize {
    const MAX_THREADS: usize = 8;
    // Asking the system takes longer than a small job.
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    if parts > 1 { parts.min(MAX_THREADS).min(cores()) } else { 1 }
}
