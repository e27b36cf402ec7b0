//! A user's file, read and written.
