//! Finds the schemas that a document asks for. In a stream, each record may ask for its own.

use std::sync::Arc;

use super::format::{ParsedDocument, RecordChoices};
use super::validation::declared_schema;
use crate::lang::Result;
use crate::schema::{FailureKind, LoadFailure, SchemaChoice, Schemas};

/// The most distinct schema choices in one document for which schemas are loaded.
const MAX_CHOICES: usize = 256;

type Found = Result<Option<Arc<Schemas>>>;

/// Calls `find` with the document's own `$schema`, or else the automatic choice.
fn with_declared<T>(parsed: &dyn ParsedDocument, find: impl FnOnce(SchemaChoice<'_>) -> T) -> T {
    match declared_schema(parsed.tree()) {
        Some((url, _)) if !url.is_empty() => find(SchemaChoice::Declared(&url)),
        _ => find(SchemaChoice::Automatic),
    }
}

/// Calls `visit` with `choice`. If `choice` is automatic, calls it with each of the document's own
/// choices instead.
pub fn for_each_choice(
    parsed: &dyn ParsedDocument,
    choice: SchemaChoice<'_>,
    visit: &mut dyn FnMut(SchemaChoice<'_>) -> Result<()>,
) -> Result<()> {
    match parsed.record_choices() {
        _ if choice != SchemaChoice::Automatic => visit(choice),
        Some(records) => records.choices.take(MAX_CHOICES).flatten().try_for_each(visit),
        None => with_declared(parsed, visit),
    }
}

/// The schemas for `choice`. If `choice` is automatic, the document's own choices are used instead.
pub fn find_schemas(
    parsed: &dyn ParsedDocument,
    choice: SchemaChoice<'_>,
    load: impl Fn(SchemaChoice<'_>) -> Found,
) -> Found {
    if choice != SchemaChoice::Automatic {
        return load(choice);
    }
    let Some(RecordChoices { mut choices, index_at, revision }) = parsed.record_choices() else {
        return with_declared(parsed, load);
    };
    let parts = choices.by_ref().take(MAX_CHOICES).map(|choice| choice.map_or(Ok(None), &load));
    let parts = parts.collect::<Result<_>>()?;
    let excess = choices.next().map(|_| {
        let message = format!("The documents in this file ask for over {MAX_CHOICES} different schemas, so some are not checked.");
        LoadFailure::new(FailureKind::TooLarge, message)
    });
    Ok(Schemas::by_record(parts, index_at, revision, Vec::from_iter(excess)))
}

/// The schemas of the record at an offset of the tree's text. No other record's are loaded.
pub fn find_schemas_at(
    parsed: &dyn ParsedDocument,
    offset: usize,
    load: impl Fn(SchemaChoice<'_>) -> Found,
) -> Found {
    let Some(mut records) = parsed.record_choices() else { return with_declared(parsed, load) };
    let choice = (records.index_at)(offset).and_then(|index| records.choices.nth(index)?);
    choice.map_or(Ok(None), load)
}
