//! The commands, side by side with their peers.

fn main() {}
