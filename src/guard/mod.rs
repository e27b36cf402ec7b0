//! Limits around another server.
