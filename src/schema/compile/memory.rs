//! The memory that a set of schemas takes. Short text can compile to a great deal, so it is counted.

use crate::limits::Limits;
use crate::schema::Schemas;
use crate::schema::rules::Rule;

/// The memory that schemas may take for each byte of text that they may have.
const MEMORY_PER_BYTE: usize = 8;
/// Even the smallest limit leaves room for the meta-schemas and some patterns.
const BASE_BYTES: usize = 4 << 20;
/// A small allocation with its overhead, or an entry in a table.
pub const ENTRY_BYTES: usize = 48;

impl Schemas {
    /// The most memory that one set takes under these limits. What does not fit is not applied.
    pub fn max_bytes(limits: &Limits) -> usize {
        limits.max_loaded_schema_bytes.saturating_mul(MEMORY_PER_BYTE).saturating_add(BASE_BYTES)
    }

    /// About the most memory that it takes now. That grows as its patterns are first used.
    pub fn bytes(&self) -> usize {
        self.budget.used()
    }
}

fn boxed<T>(part: &Option<Box<T>>, contents: impl Fn(&T) -> usize) -> usize {
    part.as_deref().map_or(0, |part| size_of::<T>() + ENTRY_BYTES + contents(part))
}

/// What a rule owns, with the tables that it makes when it is first used.
pub fn of_parts(rule: &Rule) -> usize {
    let ids = |ids: &[u32]| ENTRY_BYTES + 2 * size_of_val(ids);
    let numbers = boxed(&rule.numbers, |numbers| {
        let all = numbers.bounds.iter().map(|bound| &bound.limit).chain(&numbers.divisor);
        all.map(|number| number.written.len() + 4 * ENTRY_BYTES).sum()
    });
    let objects = boxed(&rule.objects, |objects| {
        let names = objects.names.iter().map(|name| 2 * name.text.len() + 4 * ENTRY_BYTES);
        let requires = objects.requires.iter().map(|(_, keys)| ENTRY_BYTES + ids(keys));
        names.chain(requires).sum::<usize>() + objects.patterns.len() * ENTRY_BYTES
    });
    let logic = boxed(&rule.logic, |logic| {
        let choices = logic.choices.iter().map(|choice| 3 * (ENTRY_BYTES + ids(&choice.branches)));
        choices.sum::<usize>() + logic.dependents.len() * ENTRY_BYTES
    });
    let allowed = rule.allowed.iter().map(|allowed| 4 * ids(&allowed.values)).sum::<usize>();
    let rest = boxed(&rule.strings, |_| 0) + boxed(&rule.arrays, |arrays| ids(&arrays.prefix));
    numbers + objects + logic + allowed + rest + 2 * size_of_val(&rule.all[..])
}
