//! Finding the schemas that apply at a position in a document that is being edited.
//!
//! The search follows the path from a root value down to the position. At each level it takes the
//! schemas for the item, and expands them through references and the viable branches, which are
//! those that the value written so far does not rule out. Missing keys and the item that is being
//! typed rule out nothing, because the document is unfinished.

use foldhash::HashSet;

use super::evaluator::{Editing, Evaluation, Evaluator, NodeRef};
use super::outcome::MatchResult;
use crate::lang::Result;
use crate::schema::rules::{Alternatives, Id, Types};
use crate::schema::{LookupBudget, Schema, Schemas};
use crate::values::{Item, Tree, Type};

impl Schemas {
    /// Returns the schemas for the value of the last item of `path`, which starts at a root value.
    /// An empty path gives the schemas for a root value. The value's own schemas come first,
    /// followed by those reached through references and viable branches.
    ///
    /// `typed` is the item that is being typed, if any. It never rules out a branch.
    pub(crate) fn at(
        &self,
        tree: &Tree,
        path: &[Item],
        typed: Option<&Item>,
        budget: &LookupBudget<'_>,
    ) -> Result<Vec<Schema<'_>>> {
        if self.records.is_some() {
            return self
                .of_path(path)
                .map_or(Ok(Vec::new()), |set| set.at(tree, path, typed, budget));
        }
        let run = Evaluation::new(self, tree, 0, None, budget.cx);
        let mut evaluator = Evaluator::editing(&run, path.last(), typed);
        let mut found: Vec<Schema<'_>> = self.roots().collect();
        for (depth, item) in path.iter().enumerate() {
            if depth > 0 {
                found = inner(&found, tree, item, budget);
            }
            if found.is_empty() {
                break;
            }
            let tape = evaluator.tape(item.value.block());
            let node = tape.value_at(item.value.token_span().start, item.value.kind());
            let is_typed = typed.is_some_and(|typed| typed.value.id() == item.value.id());
            let is_written =
                |node: &NodeRef<'_>| !is_typed && Types::of(node.kind()) != Types::NONE;
            found = evaluator.expand(found, node.filter(is_written));
        }
        if path.is_empty() {
            found = evaluator.expand(found, None);
        }
        budget.cx.cancel.check()?;
        Ok(found)
    }

    /// The schema set for the record that `path` starts in.
    pub(crate) fn of_path(&self, path: &[Item]) -> Option<&Schemas> {
        self.of_record(path.first().map_or(0, |root| root.value.token_span().start))
    }

    /// Like [`Schemas::at`], but follows every branch, viable or not, so it evaluates none of the
    /// values along the path.
    pub(crate) fn possible_at(
        &self,
        tree: &Tree,
        path: &[Item],
        budget: &LookupBudget<'_>,
    ) -> Vec<Schema<'_>> {
        let roots = budget.expand(self.of_path(path).into_iter().flat_map(Schemas::roots));
        path.iter()
            .skip(1)
            .fold(roots, |outer, item| budget.expand(inner(&outer, tree, item, budget)))
    }
}

impl Schema<'_> {
    /// Whether the value of `item` certainly passes, whatever is typed in `typed` and whatever the
    /// value still lacks.
    pub(crate) fn surely_passes(
        self,
        tree: &Tree,
        item: &Item,
        typed: Option<&Item>,
        budget: &LookupBudget<'_>,
    ) -> bool {
        let run = Evaluation::new(self.set, tree, 0, None, budget.cx);
        let mut evaluator = Evaluator::editing(&run, Some(item), typed);
        let tape = evaluator.tape(item.value.block());
        let node = tape.value_at(item.value.token_span().start, item.value.kind());
        let node = node.filter(|_| !budget.is_spent());
        let passes =
            node.is_some_and(|node| evaluator.apply::<true>(self.id, node).surely_passes());
        budget.pay(evaluator.fuel.spent) && passes && evaluator.fuel.halt.is_none()
    }
}

/// Given the schemas of a container, returns the schemas for one of its items. Those from schemas
/// that name the item's key come first.
fn inner<'a>(
    outer: &[Schema<'a>],
    tree: &Tree,
    item: &Item,
    budget: &LookupBudget<'_>,
) -> Vec<Schema<'a>> {
    let (kind, mut found): (Type, Vec<_>) = match &item.key {
        Some(key) => {
            let key = key.content();
            let (naming, others): (Vec<_>, Vec<_>) = outer
                .iter()
                .take_while(|_| budget.pay(key.len() / 8))
                .partition(|one| one.names_key(&key));
            let ordered = naming.into_iter().chain(others);
            (Type::Object, ordered.flat_map(|one: Schema<'a>| one.for_key(&key, budget)).collect())
        }
        None => {
            // Finding the item's index has to look at every block, so do it only if it matters.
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

impl<'a> Evaluator<'a> {
    /// Creates an evaluator whose cursor is on `typed`, or on `item` if nothing is being typed.
    fn editing(run: &'a Evaluation<'a>, item: Option<&Item>, typed: Option<&Item>) -> Self {
        let start = |item: &Item| item.first().token_span().start;
        let cursor = Some(typed.or(item).map_or(0, start));
        let editing = Editing { cursor, typed: typed.map_or(usize::MAX, start) };
        Evaluator { editing, ..Evaluator::new(run) }
    }

    /// Returns `own`, followed by the schemas that they lead to for the value `node`. Without a
    /// value, every branch is followed.
    fn expand<'s>(&mut self, own: Vec<Schema<'s>>, node: Option<NodeRef<'_>>) -> Vec<Schema<'s>> {
        let mut listed = HashSet::default();
        let mut found: Vec<_> = own.into_iter().filter(|one| listed.insert(one.id)).collect();
        let (mut stack, mut seen) = (found.clone(), HashSet::default());
        stack.reverse();
        while let Some(schema) = stack.pop() {
            if listed.insert(schema.id) {
                found.push(schema);
            }
            if seen.insert(schema.id) {
                let next = match node.filter(|_| self.fuel.halt.is_none()) {
                    Some(node) => self.viable_companions(schema.id, node),
                    None => schema.rule().in_place_schemas().collect(),
                };
                stack.extend(next.into_iter().rev().filter_map(|id| schema.set.schema(id)));
            }
        }
        found
    }

    fn viable_companions(&mut self, id: Id, node: NodeRef<'_>) -> Vec<Id> {
        let rule = self.set.rule(id);
        let mut found = rule.all.clone();
        if let Some(logic) = &rule.logic {
            for choice in &logic.choices {
                found.extend(self.viable_branches(choice, node));
            }
            if let Some(condition) = logic.condition {
                let test = self.apply::<true>(condition, node);
                found.extend(logic.then.filter(|_| !test.fails()));
                found.extend(logic.otherwise.filter(|_| !test.surely_passes()));
            }
            found.extend(self.dependents(id, logic, node));
        }
        found
    }

    fn viable_branches(&mut self, choice: &Alternatives, node: NodeRef<'_>) -> Vec<Id> {
        if let Some(Some(branch)) = self.branch_for_kind(choice, node) {
            return vec![branch];
        }
        let mut branches = choice.branches.clone();
        branches.retain(|&branch| !self.apply::<true>(branch, node).fails());
        if !branches.is_empty() {
            return branches;
        }
        // A violation elsewhere in the value has ruled out every branch. Fall back to ever wider
        // sets of branches, so that the user still gets hovers and completions.
        let admitting = self.admitting(choice, node);
        let scores = self.scores(&admitting, node);
        let unrefuted = admitting.iter().zip(scores).filter(|one| !one.1.is(MatchResult::REFUTED));
        let ever_wider =
            [unrefuted.map(|one| *one.0).collect(), admitting, choice.branches.clone()];
        ever_wider.into_iter().find(|branches| !branches.is_empty()).unwrap_or_default()
    }
}
