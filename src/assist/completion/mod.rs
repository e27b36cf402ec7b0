//! Completion of keys and values. Suggestions come from every branch of the schemas that can still
//! apply or, without a schema, from the objects next to the one that holds the cursor.

mod candidates;
mod keys;
mod siblings;
mod suggestion;
mod values;

use self::candidates::{Candidates, is_set};
pub use self::suggestion::{Cursor, Slot, Suggestion, Template, literal};
use super::applied::SchemaFormula;
use super::domain::Domain;
use super::pointer::Target;
use crate::lang::{Completion, Context, Result};
use crate::limits::Capped;
use crate::schema::{LookupBudget, Schema, Schemas};
use crate::values::{Item, Tree};

pub fn complete(
    tree: &Tree,
    schemas: Option<&Schemas>,
    cursor: &Cursor,
    write: &dyn Fn(Suggestion<'_>) -> Option<Completion>,
    cx: &Context,
    out: &mut Capped<Completion>,
) -> Result<()> {
    let mut candidates = Candidates::new(write, out.room());
    if matches!(cursor.slot, Slot::Key) {
        candidates
            .leave_out(cursor.siblings(tree).filter_map(|item| Some(item.key?.content().into())));
    }
    match schemas.filter(|schemas| schemas.has_roots()) {
        Some(schemas) => from_schemas(tree, schemas, cursor, cx, &mut candidates)?,
        None => siblings::offer(tree, cursor, &mut candidates),
    }
    if matches!(&cursor.slot, Slot::Member(key) if key == "$schema") && cursor.path.len() == 1 {
        values::meta_schemas(&mut candidates);
    }
    if candidates.found.is_cut() {
        out.cut();
    }
    out.extend(candidates.found.into_vec());
    Ok(())
}

fn from_schemas(
    tree: &Tree,
    schemas: &Schemas,
    cursor: &Cursor,
    cx: &Context,
    candidates: &mut Candidates<'_>,
) -> Result<()> {
    let budget = &LookupBudget::new(cx);
    if matches!(cursor.slot, Slot::Root) {
        values::offer(
            &Schema::expand_all(schemas.roots()),
            &allowed(tree, schemas, cursor, budget)?,
            candidates,
        );
        return Ok(());
    }
    let around = schemas.at(tree, &cursor.path, cursor.typed.as_ref(), budget)?;
    let own: Vec<Schema<'_>> = match &cursor.slot {
        Slot::Key => {
            return keys::offer(&around, budget, candidates);
        }
        Slot::Member(key) => around.iter().flat_map(|schema| schema.for_key(key, budget)).collect(),
        Slot::Item(index) => {
            if around.iter().any(|schema| is_set(*schema, "uniqueItems")) {
                candidates.leave_out(cursor.siblings(tree).map(|item| item.value.written().into()));
            }
            around.iter().filter_map(|schema| schema.for_index(*index)).collect()
        }
        Slot::Root => Vec::new(),
    };
    let own = Schema::expand_all(own);
    // A single schema cannot contradict itself, so its suggestions need no filtering.
    let allowed =
        if own.len() > 1 { allowed(tree, schemas, cursor, budget)? } else { Domain::everything() };
    values::offer(&own, &allowed, candidates);
    Ok(())
}

/// The values that are allowed by all the schemas that certainly apply at the cursor.
fn allowed<'a>(
    tree: &Tree,
    schemas: &'a Schemas,
    cursor: &Cursor,
    budget: &LookupBudget<'_>,
) -> Result<Domain<'a>> {
    let step = |item: &Item| match &item.key {
        Some(key) => key.content().into_owned(),
        None => tree.position(item).to_string(),
    };
    let mut steps: Vec<String> = cursor.path.iter().skip(1).map(step).collect();
    match &cursor.slot {
        Slot::Member(key) => steps.push(key.clone()),
        Slot::Item(index) => steps.push(index.to_string()),
        Slot::Root | Slot::Key => {}
    }
    let target = Target(cursor.path.iter().chain(&cursor.typed).cloned().collect());
    let domain = SchemaFormula::at(tree, schemas, &target, &steps, false, budget)?.domain(budget);
    // Where the schemas contradict one another, some suggestions are better than none.
    Ok(if domain.is_empty() { Domain::everything() } else { domain })
}
