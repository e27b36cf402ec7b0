//! Estimating the memory that a set of schemas uses. A short schema can compile to something very
//! large, so a limit on its text is not enough.

use crate::limits::Limits;
use crate::schema::Schemas;
use crate::schema::rules::Rule;

/// The bytes of memory allowed for each byte of `max_loaded_schema_bytes`.
const MEMORY_PER_BYTE: usize = 8;
/// Added to the budget, so that even the smallest limit has room for the meta-schemas and some
/// patterns.
const BASE_BYTES: usize = 4 << 20;
/// The estimated size of a small allocation with its overhead, or of a hash table entry.
pub const ENTRY_BYTES: usize = 48;

impl Schemas {
    /// The memory budget of one set under these limits. Parts of a schema that do not fit are not
    /// applied.
    pub fn max_bytes(limits: &Limits) -> usize {
        limits.max_loaded_schema_bytes.saturating_mul(MEMORY_PER_BYTE).saturating_add(BASE_BYTES)
    }

    /// A generous estimate of the memory that the set uses now. It grows as patterns are used for
    /// the first time.
    pub fn bytes(&self) -> usize {
        self.budget.used()
    }
}

fn boxed<T>(part: &Option<Box<T>>, contents: impl Fn(&T) -> usize) -> usize {
    part.as_deref().map_or(0, |part| size_of::<T>() + ENTRY_BYTES + contents(part))
}

/// Estimates a rule's heap memory, including the lookup tables that it builds on first use.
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
