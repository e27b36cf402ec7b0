//! The evaluator, which applies rules to a document within a budget of steps.
//!
//! Each keyword is written once. With `FAIL_FAST` it stops at the first violation and reports
//! nothing; without, it goes on, to score a branch or to report. It enters an item without `FAIL_FAST`
//! only if the fail-fast verdict shows that there is something to find.
//!
//! A value that cannot be judged, such as one with a syntax error or under a schema that did not load,
//! is uncertain. That is neither a pass nor a failure, so it causes no finding even under `not`.
//!
//! `evaluator` holds the state, `apply` applies one rule, and the other files add groups of keywords.

mod apply;
mod arrays;
mod check;
mod cursor;
mod digest;
mod duplicates;
mod evaluator;
mod fuel;
mod items;
mod kinds;
mod logic;
mod objects;
mod result_cache;
mod sample;
mod scalars;
mod task;
mod unevaluated;
mod unique;
mod verdict;
