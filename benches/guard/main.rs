//! Times `plimsoll guard`.

fn main() {}
