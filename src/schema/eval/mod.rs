//! The evaluator, which applies rules to a document within a budget of steps.
//!
//! Each keyword is implemented once, generic over `FAIL_FAST`. With `FAIL_FAST`, evaluation stops
//! at the first violation and reports nothing. Without it, evaluation continues, either to score a
//! branch or to report findings. Each item of a container is first evaluated with `FAIL_FAST`, and
//! is evaluated again in full only if that shows there is something to report.
//!
//! A result has three states: pass, fail and uncertain. A value is uncertain when it cannot be
//! validated, for example because it has a syntax error or its schema did not load. That is neither
//! a pass nor a failure, so it causes no finding, even under `not`.
//!
//! `evaluator` holds the state, `apply` applies one rule, and `items` iterates over containers.
//! `check` is the entry point for diagnostics, and `cursor` for hover and completion. Most of the
//! other files implement a group of keywords.

mod apply;
mod arrays;
mod candidates;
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
mod outcome;
mod result_cache;
mod sample;
mod scalars;
mod task;
mod unevaluated;
mod unique;
