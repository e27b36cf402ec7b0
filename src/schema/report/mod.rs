//! The evaluator's findings, with their messages and quick fixes.

mod accepted;
mod finding;
mod wording;
mod words;

pub use self::finding::{Explanation, Finding, Fix, SkipReason, deduplicate};
pub use self::wording::{Subject, Violation};
pub use self::words::{list, quoted};
