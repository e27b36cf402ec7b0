//! Turning schema files into rules: following references from the roots, and asking for the files
//! that they need.
//!
//! A schema gets one rule for each dynamic scope that it is reached in, so `$dynamicRef` is settled
//! here and the evaluator knows nothing of scopes.

mod compiler;
mod cycles;
mod fetch;
mod files;
mod lower;
mod memory;
mod scopes;
mod shapes;
