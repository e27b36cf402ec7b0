//! The schemas that apply at a place in a document that is still being written.

use foldhash::HashSet;

use super::sheet::Spot;
use super::{Run, Verdict, Walker};
use crate::json::syntax::Type;
use crate::json::tree::{Item, Tree};
use crate::lang::Result;
use crate::schema::rules::{Choice, Id, Types};
use crate::schema::{Effort, Schema, Schemas};

/// Marks a walk that forgives what is lacking, and reads only the near parts of large containers.
#[derive(Clone, Copy)]
pub struct Unfinished {
    pub cursor: usize,
}

impl Schemas {
    /// The schemas for the value of the last item of `path`, which starts at a root value, or for a
    /// root value if it is empty. They are expanded through every viable branch, own schemas first.
    ///
    /// `typed` is the item that is being typed, if any: it rules no branch out.
    pub(crate) fn at(
        &self,
        tree: &Tree<'_>,
        path: &[Item],
        typed: Option<&Item>,
        effort: &Effort<'_>,
    ) -> Result<Vec<Schema<'_>>> {
        let start = |item: &Item| item.first().token_span().start;
        let run = Run::new(self, tree, 0, None, effort.cx);
        let mut walker = Walker {
            draft: Some(Unfinished { cursor: typed.or(path.last()).map_or(0, start) }),
            typed: typed.map_or(usize::MAX, start),
            ..Walker::new(&run)
        };
        let mut found: Vec<Schema<'_>> = self.roots().collect();
        for (depth, item) in path.iter().enumerate() {
            if depth > 0 {
                found = inner(&found, tree, item, effort);
            }
            if found.is_empty() {
                break;
            }
            let sheet = walker.sheet(item.value.block());
            let spot = sheet.value_at(item.value.token_span().start, item.value.kind());
            let is_typed = typed.is_some_and(|typed| typed.value.place() == item.value.place());
            let is_written = |spot: &Spot<'_>| !is_typed && Types::of(spot.kind()) != Types::NONE;
            found = walker.expand(found, spot.filter(is_written));
        }
        if path.is_empty() {
            found = walker.expand(found, None);
        }
        effort.cx.cancel.check()?;
        Ok(found)
    }

    /// The same through every branch, viable or not, which takes no look at the values on the way.
    pub(crate) fn possible_at(
        &self,
        tree: &Tree<'_>,
        path: &[Item],
        effort: &Effort<'_>,
    ) -> Vec<Schema<'_>> {
        let roots = effort.expand(self.roots());
        path.iter()
            .skip(1)
            .fold(roots, |outer, item| effort.expand(inner(&outer, tree, item, effort)))
    }
}

impl Schema<'_> {
    /// Whether a value passes for sure, whatever is typed in `typed` and whatever it still lacks.
    pub(crate) fn surely_passes(
        self,
        tree: &Tree<'_>,
        item: &Item,
        typed: Option<&Item>,
        effort: &Effort<'_>,
    ) -> bool {
        let start = |item: &Item| item.first().token_span().start;
        let run = Run::new(self.set, tree, 0, None, effort.cx);
        let mut walker = Walker {
            draft: Some(Unfinished { cursor: start(typed.unwrap_or(item)) }),
            typed: typed.map_or(usize::MAX, start),
            ..Walker::new(&run)
        };
        let sheet = walker.sheet(item.value.block());
        let spot = sheet.value_at(item.value.token_span().start, item.value.kind());
        let spot = spot.filter(|_| !effort.is_spent());
        let passes = spot.is_some_and(|spot| walker.apply::<true>(self.id, spot).surely_passes());
        effort.pay(walker.spent) && passes && walker.halt.is_none()
    }
}

/// The schemas that a container's schemas have for one of its items, those that name its key first.
fn inner<'a>(
    outer: &[Schema<'a>],
    tree: &Tree<'_>,
    item: &Item,
    effort: &Effort<'_>,
) -> Vec<Schema<'a>> {
    let (kind, mut found): (Type, Vec<_>) = match &item.key {
        Some(key) if !effort.pay(key.token_span().len() / 8 * outer.len()) => return Vec::new(),
        Some(key) => {
            let key = key.content();
            let (naming, others): (Vec<_>, Vec<_>) =
                outer.iter().partition(|one| one.names_key(&key));
            let ordered = naming.into_iter().chain(others);
            (Type::Object, ordered.flat_map(|one: Schema<'a>| one.for_key(&key, effort)).collect())
        }
        None => {
            // Counting the items before this one takes a look at every block.
            let has_prefix =
                |one: &Schema<'_>| one.rule().arrays.iter().any(|one| !one.prefix.is_empty());
            let index = if outer.iter().any(has_prefix) { tree.position(item) } else { 0 };
            (Type::Array, outer.iter().filter_map(|one| one.for_index(index)).collect())
        }
    };
    if found.is_empty() {
        let rest = |one: &Schema<'a>| one.set.schema(one.rule().logic.as_ref()?.unevaluated(kind)?);
        found.extend(outer.iter().filter_map(rest));
    }
    found
}

impl Walker<'_> {
    /// Some schemas, and then those that they lead to for a value. With no value, any branch may do.
    fn expand<'s>(&mut self, own: Vec<Schema<'s>>, spot: Option<Spot<'_>>) -> Vec<Schema<'s>> {
        let mut listed = HashSet::default();
        let mut found: Vec<_> = own.into_iter().filter(|one| listed.insert(one.id)).collect();
        let (mut stack, mut seen) = (found.clone(), HashSet::default());
        stack.reverse();
        while let Some(schema) = stack.pop() {
            if listed.insert(schema.id) {
                found.push(schema);
            }
            if seen.insert(schema.id) {
                let next = match spot.filter(|_| self.halt.is_none()) {
                    Some(spot) => self.viable_companions(schema.id, spot),
                    None => schema.rule().companions().collect(),
                };
                stack.extend(next.into_iter().rev().filter_map(|id| schema.set.schema(id)));
            }
        }
        found
    }

    fn viable_companions(&mut self, id: Id, spot: Spot<'_>) -> Vec<Id> {
        let rule = self.set.rule(id);
        let mut found = rule.all.clone();
        if let Some(logic) = &rule.logic {
            for choice in &logic.choices {
                found.extend(self.viable_branches(choice, spot));
            }
            if let Some(condition) = logic.condition {
                let test = self.apply::<true>(condition, spot);
                found.extend(logic.then.filter(|_| !test.fails()));
                found.extend(logic.otherwise.filter(|_| !test.surely_passes()));
            }
            found.extend(self.dependents(id, logic, spot));
        }
        found
    }

    fn viable_branches(&mut self, choice: &Choice, spot: Spot<'_>) -> Vec<Id> {
        let mut branches = choice.branches.clone();
        branches.retain(|&branch| !self.apply::<true>(branch, spot).fails());
        if !branches.is_empty() {
            return branches;
        }
        // A fault elsewhere in the value rules them all out, and must not leave the user with nothing.
        let admitting = self.admitting(choice, spot);
        let scores = self.scores(&admitting, spot);
        let unrefuted = admitting.iter().zip(scores).filter(|one| !one.1.is(Verdict::REFUTED));
        let ever_wider =
            [unrefuted.map(|one| *one.0).collect(), admitting, choice.branches.clone()];
        ever_wider.into_iter().find(|branches| !branches.is_empty()).unwrap_or_default()
    }
}
