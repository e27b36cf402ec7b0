//! The server under pressure, through the real binary: a long random sitting against a model, and
//! an attempt to take more memory than the manual allows.
//!
//! ```text
//! PLIMSOLL_SOAK_OPERATIONS=1000000 PLIMSOLL_SOAK_SEED=7 cargo test --release --test soak -- --nocapture
//! ```
//!
//! `PLIMSOLL_SOAK_BINARY` names another build of plimsoll to run.

#![cfg(feature = "cli")]

#[cfg(target_os = "linux")]
mod memory;
mod model;
mod sitting;

use std::env;
use std::process::Command;

fn server(flags: &[&str]) -> Command {
    let own = support::plimsoll(flags);
    let mut command =
        Command::new(env::var_os("PLIMSOLL_SOAK_BINARY").unwrap_or(own.get_program().into()));
    command.args(own.get_args()).args(["--catalog", "none"]).envs(support::isolated());
    command
}

fn number(variable: &str, default: u64) -> u64 {
    env::var(variable).map_or(default, |digits| digits.parse().expect(variable))
}

#[test]
fn every_request_gets_one_right_answer_and_memory_stays_flat() {
    /// What the allocator and the late start of a worker can add.
    const SLACK: usize = 6 << 20;
    const SAMPLES: u64 = 10;
    let operations = number("PLIMSOLL_SOAK_OPERATIONS", 4000);
    let mut sitting = sitting::Sitting::start(number("PLIMSOLL_SOAK_SEED", 1));
    let sample = |_| {
        (0..operations.div_ceil(SAMPLES)).for_each(|_| sitting.step());
        sitting.resident_bytes()
    };
    let resident = Vec::from_iter((0..SAMPLES).filter_map(sample));
    println!("RSS in KiB: {:?}", Vec::from_iter(resident.iter().map(|bytes| bytes >> 10)));
    sitting.finish();
    let (early, late) = resident.split_at(resident.len() / 3);
    assert!(
        late.iter().max().map(|most| most.saturating_sub(SLACK)) <= early.iter().max().copied()
    );
}
