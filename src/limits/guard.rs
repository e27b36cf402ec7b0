//! The limits that only the guard has.
