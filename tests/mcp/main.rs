//! `plimsoll mcp`, run as a client runs it.

#![cfg(feature = "cli")]
