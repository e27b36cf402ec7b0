//! The compiler's last pass, which cuts reference cycles and precomputes shortcuts for each rule.
//!
//! A cycle of rules that all apply to the same value, such as `{"$ref": "#"}`, would never finish
//! evaluating. A depth-first search over those edges finds each cycle, and replaces the edge that
//! closes it with `UNKNOWN`. Recursion through a property or an item is left alone, because it ends
//! with the document. As the search leaves a rule, it computes the rule's `effective`, `possible`,
//! `inspects` and `is_simple` fields, using the rules that are already finished.

use super::compiler::Compiler;
use crate::schema::rules::{Id, Rule, Types, UNKNOWN};
use crate::values::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    Unvisited,
    Open,
    /// Still being visited, and a rule reached from it leads back to it.
    Looped,
    Done,
}

impl Compiler<'_> {
    pub(super) fn cut_cycles(&mut self) {
        let mut visits = vec![Visit::Unvisited; self.rules.len()];
        visits[UNKNOWN as usize] = Visit::Done;
        self.rules[UNKNOWN as usize].inspects = Types::ALL;
        // Each rule is pushed twice: once to enter it, and once to leave it after its successors.
        let mut stack: Vec<_> = (0..self.rules.len()).rev().map(|at| (at, false)).collect();
        while let Some((at, leaves)) = stack.pop() {
            if leaves {
                self.finish(at);
                // Report the cycle only if nothing is left of the schema. One that has other
                // keywords and merely includes itself again loses nothing by the cut.
                if visits[at] == Visit::Looped && self.rules[at].effective == UNKNOWN {
                    self.report_cycle(at);
                }
                visits[at] = Visit::Done;
            } else if visits[at] == Visit::Unvisited {
                visits[at] = Visit::Open;
                stack.push((at, true));

                for next in self.rules[at].in_place_mut() {
                    match visits[*next as usize] {
                        Visit::Unvisited => stack.push((*next as usize, false)),
                        Visit::Open | Visit::Looped => {
                            visits[*next as usize] = Visit::Looped;
                            *next = UNKNOWN;
                        }
                        Visit::Done => {}
                    }
                }
            }
        }
    }

    fn report_cycle(&mut self, at: usize) {
        let Rule { file, value, .. } = self.rules[at];
        let source = &self.files.get(file).file;
        let line = source.text().line_of(source.value(value).span().start) + 1;
        self.malformed(file, &format!("a reference on line {line} loops, so it is not applied."));
    }

    fn possible(&self, rule: &Rule) -> Types {
        let of = |id: &Id| self.rules[*id as usize].possible;
        let file = &self.files.get(rule.file).file;
        let listed = rule.allowed.iter().map(|allowed| {
            let kinds = allowed.values.iter().map(|&value| Types::of(file.value(value).kind()));
            kinds.fold(Types::NONE, Types::with)
        });
        let choices = rule.logic.iter().flat_map(|logic| &logic.choices);
        let chosen =
            choices.map(|choice| choice.branches.iter().map(of).fold(Types::NONE, Types::with));
        let parts = rule.all.iter().map(of).chain(listed).chain(chosen).chain([rule.types]);
        let whole = |types: Types| {
            if types.intersects(Types::NUMBER) { types.with(Types::INTEGER) } else { types }
        };
        parts.fold(Types::ALL, |all, types| Types(all.0 & whole(types).0))
    }

    fn finish(&mut self, at: usize) {
        let rule = &self.rules[at];
        let groups = [
            (rule.numbers.is_some(), Type::Number),
            (rule.strings.is_some(), Type::String),
            (rule.arrays.is_some(), Type::Array),
            (rule.objects.is_some(), Type::Object),
        ];
        let mut own = groups
            .iter()
            .filter(|group| group.0)
            .fold(Types::NONE, |types, group| types.with(Types::of(group.1)));
        if rule.is_deprecated || !rule.allowed.is_empty() || rule.logic.is_some() {
            own = Types::ALL;
        }
        let effective = match rule.all[..] {
            [only] if own == Types::NONE && rule.types == Types::ALL => {
                self.rules[only as usize].effective
            }
            _ => at as Id,
        };
        let possible = self.possible(rule);
        let rule = &mut self.rules[at];
        rule.possible = possible;
        rule.is_simple = rule.all.is_empty() && rule.logic.is_none() && !rule.is_deprecated;
        rule.inspects = if rule.all.is_empty() { own } else { Types::ALL };
        rule.effective = effective;
    }
}
