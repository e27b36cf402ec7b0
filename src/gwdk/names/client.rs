//! The names, types and rules of a `client` block's declarations and statements.

use super::types::{EventType, ExprContext};
use super::{Binder, NameKind};
use crate::gwdk::name_map::NameMap;
use crate::gwdk::problem::Quote;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{
    CLIENT, Code, Content, Item, ItemKind, Statement, StatementKind, Type, Unique, qualified,
};

impl<'a> Binder<'a, '_, '_> {
    pub(super) fn client(&mut self) {
        let source = self.source;
        let mut unique = Unique::default();
        let blocks = self.file.blocks.iter().flat_map(|block| match &block.content {
            Content::Client(items) => items.as_slice(),
            _ => &[],
        });
        let items: Vec<&Item> = blocks.filter(|item| !item.name.is_empty()).collect();
        self.check_as(CLIENT);
        for item in &items {
            let name = &source[item.name];
            let (kind, ty) = match item.kind {
                ItemKind::Function if !item.has_signature => (NameKind::Function, Type::Unknown),
                ItemKind::Function => (NameKind::Function, item.result),
                ItemKind::Computed => (NameKind::Computed, item.result),
                ItemKind::Ref => (NameKind::Ref, Type::Unknown),
                ItemKind::Use => {
                    self.incomplete.fields = true;
                    self.shared(name, NameKind::Store);
                    let (alias, bare) = qualified(name);
                    self.stores.insert(name, Span32::of(source, alias));
                    self.stores.insert(bare, Span32::of(source, alias));
                    continue;
                }
                ItemKind::Hook | ItemKind::Effect => continue,
            };
            unique.add(name, CLIENT, "name", self.problems);
            self.define(item.name, kind, ty);
            if let Some(binding) = self.scope.get_mut(name) {
                binding.parameters = item.has_signature.then_some(&item.parameters);
            }
        }
        // For each item, the helpers and computed values that it uses, as (declaration, use).
        let uses: Vec<Vec<(Span32, Span32)>> = items.iter().map(|item| self.item(item)).collect();
        self.cycles(&items, &uses);
    }

    fn item(&mut self, item: &'a Item) -> Vec<(Span32, Span32)> {
        step();
        let locals = self.shadowed.len();
        let first_mention = self.names.mentions.len();
        let context = ExprContext { event: EventType::Any, may_await: item.is_async };
        let mut unique = Unique::default();
        for parameter in &item.parameters {
            unique.add(&self.source[parameter.name], CLIENT, "parameter", self.problems);
            self.define_local(parameter.name, NameKind::Variable, parameter.ty, item.at);
        }
        if item.kind == ItemKind::Effect {
            let field = self.source[item.name].split('.').next().unwrap_or_default();
            self.name(self.at(field), context);
        }
        // How many locals were in scope where each open inner block began.
        let mut blocks: Vec<usize> = Vec::new();
        let code = &self.file.code;
        for statement in code.body(item) {
            if let Some(&outer) = blocks.get(statement.depth as usize) {
                self.leave(outer);
                blocks.truncate(statement.depth as usize);
            }
            self.statement(code, statement, item.result, item.at, context);
            if matches!(statement.kind, StatementKind::If | StatementKind::Cleanup) {
                blocks.push(self.shadowed.len());
            }
        }
        self.leave(locals);
        if item.is_valid {
            self.check_body(item);
        }
        let mentions = self.names.mentions[first_mention..].iter();
        let uses = mentions
            .filter(|mention| matches!(mention.kind, NameKind::Function | NameKind::Computed));
        uses.map(|mention| (mention.via, mention.at)).collect()
    }

    /// Checks that an item holds the kinds of statement that it may.
    fn check_body(&mut self, item: &Item) {
        use StatementKind::{If, Let, Return};
        let body = self.file.code.body(item);
        let kinds: Vec<_> =
            body.iter().map(|statement| (statement.kind, statement.depth)).collect();
        let is_helper = item.kind == ItemKind::Function && item.result != Type::Nothing;
        if item.is_async && (is_helper || item.kind != ItemKind::Function) {
            self.error(item.name, "Only a function without a result can be async.");
        }
        if item.kind == ItemKind::Computed {
            if !matches!(kinds[..], [(Return, 0)] | [(If, 0), (Return, 1), (Return, 0)]) {
                let message =
                    "A computed value holds one `return`, after at most one `if` that returns.";
                self.error(item.name, message);
            }
        } else if is_helper {
            let lets = kinds.iter().take_while(|(kind, _)| matches!(kind, Let(..))).count();
            if kinds[lets..] != [(Return, 0)] {
                let at = body.get(lets).map_or(item.name, |statement| statement.at);
                self.error(at, "A function with a result holds `let` lines and then one `return`.");
            }
        } else {
            for statement in body.iter().filter(|it| matches!(it.kind, If | Return)) {
                self.misplaced(statement);
            }
        }
    }

    pub(super) fn misplaced(&mut self, statement: &Statement) {
        let message = match statement.kind {
            StatementKind::If => "Here `if` is an expression: `Field = if c { a } else { b }`.",
            _ => "Only a computed value or a function with a result can return.",
        };
        self.error(statement.at, message);
    }

    /// Checks a statement of the function or handler at `within`, whose result has the type
    /// `result`.
    pub(super) fn statement(
        &mut self,
        code: &Code,
        statement: &Statement,
        result: Type,
        within: Span32,
        context: ExprContext,
    ) {
        step();
        let values = self.values(code.terms(statement), context);
        match (statement.kind, &values[..]) {
            (StatementKind::Assign, &[target, value]) => {
                self.assignable(target);
                self.expect(value, Type::Unknown);
            }
            (StatementKind::Increment, &[target]) => self.assignable(target),
            (StatementKind::Let(name, ty), _) => {
                values.iter().take(1).for_each(|value| self.expect(*value, ty));
                let scope = Span32::new(statement.at.end(), within.end());
                self.define_local(name, NameKind::Variable, ty, scope);
            }
            (StatementKind::Emit(name), _) => {
                match (self.emits.get(&self.source[name]).copied(), self.code) {
                    (Some(emit), _) => {
                        self.mention(name, NameKind::Emit, Span32::default());
                        self.arguments(name, emit.parameters.as_deref(), &values);
                    }
                    (None, Some(code)) => {
                        let event = Quote(&self.source[name]);
                        let message = format_args!("The `emits` block has no event {event}.");
                        let problem = self.problems.error(code, name, message);
                        problem.suggest_from(self.emits.keys().copied());
                    }
                    (None, None) => {}
                }
            }
            (StatementKind::Clear(name), _) => {
                let store = &self.source[name];
                if let Some(&alias) = self.stores.get(store) {
                    match store.contains('.') {
                        true => self.shared(store, NameKind::Store),
                        false => self.mention(name, NameKind::Store, alias),
                    }
                } else if let Some(code) = self.code {
                    let message =
                        format_args!("The `client` block does not use a store {}.", Quote(store));
                    let problem = self.problems.error(code, name, message);
                    problem.suggest_from(self.stores.keys().copied());
                }
            }
            (StatementKind::Return, &[value]) if result != Type::Nothing => {
                self.expect(value, result)
            }
            (StatementKind::If, &[condition]) => self.expect(condition, Type::Bool),
            _ => {}
        }
    }

    /// Reports each use that closes a cycle among helpers and computed values.
    fn cycles(&mut self, items: &[&Item], uses: &[Vec<(Span32, Span32)>]) {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            NotYet,
            InProgress,
            Done,
        }
        let with_result = items.iter().enumerate().filter(|(_, item)| item.result != Type::Nothing);
        let indexes: NameMap<Span32, usize> =
            with_result.map(|(index, item)| (item.name, index)).collect();
        let mut visits = vec![Visit::NotYet; items.len()];
        for start in 0..items.len() {
            let mut path = Vec::new();
            if visits[start] == Visit::NotYet {
                path.push((start, uses[start].iter()));
            }
            while let Some((index, rest)) = path.last_mut() {
                visits[*index] = Visit::InProgress;
                step();
                let Some(&(declared_at, at)) = rest.next() else {
                    visits[*index] = Visit::Done;
                    path.pop();
                    continue;
                };
                match indexes.get(&declared_at).map(|&used| (used, visits[used])) {
                    Some((used, Visit::NotYet)) => path.push((used, uses[used].iter())),
                    Some((_, Visit::InProgress)) => {
                        let name = Quote(&self.source[at]);
                        self.error(at, format_args!("{name} depends on itself through this."));
                    }
                    _ => {}
                }
            }
        }
    }
}
