//! Times `plimsoll mcp`.

fn main() {}
