//! The compiler, which turns schema files into rules. It follows references from the root schemas,
//! and requests the files that they need.
//!
//! A schema gets one rule for each dynamic scope that it is reached in. `$dynamicRef` is therefore
//! resolved here, and the evaluator does not need to track scopes.
//!
//! An error in a schema never stops compilation. It is recorded as a `LoadFailure`, and the
//! affected keyword is ignored or the affected schema is replaced by the `UNKNOWN` rule.

mod compiler;
mod cycles;
mod fetch;
mod files;
mod lower;
mod memory;
mod scopes;
mod shapes;
