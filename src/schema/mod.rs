//! JSON Schema validation. It works on parsed values, so it does not depend on a document's syntax.
//!
//! [`Schemas::compile`] turns [`SchemaFile`]s into an arena of rules. The evaluator in `eval`
//! applies those rules to a document's values within a budget of steps, and `report` turns the
//! violations into messages. Editing features read a compiled schema through `Schema`. Nothing here
//! reads a file or uses the network: a [`SchemaSource`] does that.

mod compile;
mod draft;
mod eval;
mod failure;
mod file;
mod format;
mod lookup_budget;
mod memory_budget;
mod number;
mod parts;
mod pattern;
mod records;
mod report;
mod resources;
mod rules;
mod set;
mod source;
mod spelling;
mod view;

pub(crate) use self::draft::Draft;
pub use self::failure::{FailureKind, INCOMPLETE, LoadFailure, is_unchecked};
pub(crate) use self::file::Target;
pub use self::file::{ParseSchema, SchemaFile};
pub(crate) use self::format::is_pointer;
pub(crate) use self::lookup_budget::LookupBudget;
pub(crate) use self::parts::Condition;
pub(crate) use self::report::{Finding, Fix, list, quoted};
pub(crate) use self::rules::Types;
pub use self::set::Schemas;
pub(crate) use self::set::{RecordIndex, Variant};
pub use self::source::{Fetched, FileRequest, ForEachChoice, SchemaChoice, SchemaSource};
pub(crate) use self::view::Schema;
