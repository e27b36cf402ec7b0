//! Resolves the names in an expression and checks its types. A type error is only reported if both
//! types are known.

use std::fmt::Display;

use super::{Binder, NameKind};
use crate::gwdk::problem::Quote;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{Member, Op, Term, Type};
use crate::gwdk::vocabulary::client::{BUILTINS, Builtin, EVENT_FIELDS, REF_METHODS};
use crate::lang::Severity;

/// An expression that has been checked.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub at: Span32,
    pub ty: Type,
    /// The kind of the name that it consists of or starts with, as `a` in `a.b[0]`.
    pub root: Option<NameKind>,
}

/// What an expression may use, which depends on where it is.
#[derive(Clone, Copy, Default)]
pub(super) struct ExprContext {
    pub event: EventType,
    pub may_await: bool,
}

/// What the name `event` stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum EventType {
    #[default]
    Nothing,
    Browser,
    /// A component's event, or one that a function may have been called for.
    Any,
}

fn is_number(ty: Type) -> bool {
    matches!(ty, Type::Int | Type::Float)
}

fn are_compatible(a: Type, b: Type) -> bool {
    a == b || a == Type::Unknown || b == Type::Unknown || (is_number(a) && is_number(b))
}

/// The type that two compatible values have in common.
fn common_type(a: Type, b: Type) -> Type {
    match (a, b) {
        _ if a == b => a,
        _ if is_number(a) && is_number(b) => Type::Float,
        _ => Type::Unknown,
    }
}

impl Binder<'_, '_, '_> {
    pub(super) fn error(&mut self, at: Span32, message: impl Display) {
        if let Some(code) = self.code {
            self.problems.error(code, at, message);
        }
    }

    pub(super) fn expect(&mut self, value: Operand, ty: Type) {
        if value.ty == Type::Nothing || !are_compatible(value.ty, ty) {
            let text = Quote(&self.source[value.at]);
            let message =
                format_args!("Expected {}, but {text} gives {}.", ty.name(), value.ty.name());
            self.error(value.at, message);
        }
    }

    /// Checks expressions that follow one another, and returns the value of each.
    pub(super) fn values(&mut self, terms: &[Term], context: ExprContext) -> Vec<Operand> {
        let mut stack: Vec<Operand> = Vec::new();
        for &Term { at, op } in terms {
            step();
            let count = match op {
                Op::Literal(_) | Op::Name => 0,
                Op::Member(_) | Op::Unary(_) | Op::Await => 1,
                Op::Binary(_) => 2,
                Op::If => 3,
                Op::Call(_, count) | Op::Opaque(count) => count,
                Op::Method(_, count) => count + 1,
                Op::Switch(arms) => 2 * arms + 1,
            };
            let start = stack.len().saturating_sub(count as usize);
            let value = match op {
                Op::Name => self.name(at, context),
                _ => {
                    let operands = &stack[start..];
                    let is_part = matches!(op, Op::Member(_) | Op::Opaque(2));
                    let root = operands.first().and_then(|whole| whole.root).filter(|_| is_part);
                    Operand { at, ty: self.apply(at, op, operands, context), root }
                }
            };
            stack.truncate(start);
            stack.push(value);
        }
        stack
    }

    pub(super) fn name(&mut self, at: Span32, context: ExprContext) -> Operand {
        // A function is only ever called, so a value with its name may be a field that Go declares.
        let is_function =
            self.scope.get(&self.source[at]).is_some_and(|it| it.kind == NameKind::Function);
        if !(is_function && self.incomplete.fields)
            && let Some(binding) = self.lookup(at)
        {
            let ty = if binding.kind == NameKind::Function { Type::Unknown } else { binding.ty };
            return Operand { at, ty, root: Some(binding.kind) };
        }
        let name = &self.source[at];
        match self.code {
            _ if name == "event" && context.event != EventType::Nothing => {}
            Some(_) if self.incomplete.fields => {
                self.mention(at, NameKind::State, Span32::default())
            }
            Some(code) => {
                let message =
                    format_args!("{} is not a prop, a computed value or a variable.", Quote(name));
                self.problems.error(code, at, message).suggest_from(self.scope.keys().copied());
            }
            None => {}
        }
        Operand { at, ty: Type::Unknown, root: None }
    }

    fn apply(&mut self, at: Span32, op: Op, operands: &[Operand], context: ExprContext) -> Type {
        match (op, operands) {
            (Op::Literal(ty), _) => return ty,
            (Op::Member(name), &[whole]) => return self.member(whole, name, context),
            (Op::Call(name, _), _) => return self.call(name, operands),
            (Op::Binary(operator), &[left, right]) => return self.binary(operator, left, right),
            (Op::Unary(operator), &[operand]) => {
                let is_not = &self.source[operator] == "!";
                self.expect(operand, if is_not { Type::Bool } else { Type::Int });
                return if is_not { Type::Bool } else { common_type(operand.ty, Type::Int) };
            }
            (Op::If, &[condition, yes, no]) => {
                self.expect(condition, Type::Bool);
                self.expect(no, yes.ty);
                return common_type(yes.ty, no.ty);
            }
            (Op::Switch(_), [subject, arms @ ..]) => {
                let first = arms.get(1).map_or(Type::Unknown, |result| result.ty);
                return arms.chunks_exact(2).fold(first, |ty, arm| {
                    self.expect(arm[0], subject.ty);
                    self.expect(arm[1], first);
                    common_type(ty, arm[1].ty)
                });
            }
            (Op::Method(name, _), [receiver, ..]) if receiver.root == Some(NameKind::Ref) => {
                if let Some(code) = self.code.filter(|_| !REF_METHODS.has(&self.source[name])) {
                    let problem =
                        self.problems.error(code, name, format_args!("A ref can {REF_METHODS}."));
                    problem.suggest_from(REF_METHODS);
                }
            }
            (Op::Await, _) if !context.may_await => self.error(at, "Only an `async fn` can await."),
            _ => {}
        }
        Type::Unknown
    }

    fn member(&mut self, whole: Operand, name: Span32, context: ExprContext) -> Type {
        let (owner, field) = (&self.source[whole.at], &self.source[name]);
        if owner == "event" && whole.root.is_none() && context.event == EventType::Browser {
            if let Some(&(_, ty)) = EVENT_FIELDS.iter().find(|known| known.0 == field) {
                return ty;
            } else if let Some(code) = self.code {
                let message = format_args!("A handler cannot read {} of an event.", Quote(field));
                let problem = self.problems.error(code, name, message);
                problem.suggest_from(EVENT_FIELDS.iter().map(|known| known.0));
            }
        } else if whole.ty != Type::Unknown {
            let message =
                format_args!("{} gives {}, which has no fields.", Quote(owner), whole.ty.name());
            self.error(name, message);
        }
        Type::Unknown
    }

    fn binary(&mut self, operator: Span32, left: Operand, right: Operand) -> Type {
        let operator = &self.source[operator];
        let wanted = match operator {
            "&&" | "||" => Type::Bool,
            "-" | "*" | "/" | "%" => Type::Int,
            "+" if left.ty == Type::Bool => Type::Int,
            _ if left.ty == Type::Nothing => Type::Unknown,
            _ => left.ty,
        };
        self.expect(left, wanted);
        self.expect(right, wanted);
        match operator {
            "+" | "-" | "*" | "/" | "%" => common_type(left.ty, right.ty),
            _ => Type::Bool,
        }
    }

    fn call(&mut self, at: Span32, arguments: &[Operand]) -> Type {
        let name = &self.source[at];
        let builtin = Builtin::named(name);
        if builtin.is_none()
            || self.scope.get(name).is_some_and(|own| own.kind == NameKind::Function)
        {
            return self.own_call(at, arguments);
        }
        let Some(builtin) = builtin else { return Type::Unknown };
        if !builtin.arguments.contains(&arguments.len()) {
            let (least, given) = (builtin.arguments.start(), arguments.len());
            self.error(at, format_args!("`{name}` takes {least} arguments, not {given}."));
        }
        match (name, arguments) {
            ("lower" | "upper", &[text]) => self.expect(text, Type::String),
            ("fixed" | "round" | "percent", &[number, ..]) => self.expect(number, Type::Float),
            ("len", &[sized]) => self.expect(sized, Type::String),
            ("append" | "remove" | "move", &[list, ..]) => self.assignable(list),
            _ => {}
        }
        builtin.result
    }

    fn own_call(&mut self, at: Span32, arguments: &[Operand]) -> Type {
        let name = Quote(&self.source[at]);
        match (self.lookup(at), self.code) {
            (Some(function), _) if function.kind == NameKind::Function => {
                self.arguments(at, function.parameters, arguments);
                return function.ty;
            }
            (Some(other), _) => {
                self.error(at, format_args!("{name} is a {}, not a function.", other.kind.name()))
            }
            (None, Some(code)) if !self.incomplete.functions => {
                // Go supplies fields and not functions, but only the compiler can be sure of that.
                let severity =
                    if self.incomplete.fields { Severity::Warning } else { Severity::Error };
                let own =
                    self.scope.iter().filter(|(_, binding)| binding.kind == NameKind::Function);
                let known =
                    own.map(|(name, _)| *name).chain(BUILTINS.iter().map(|builtin| builtin.name));
                let message = format_args!("The `client` block has no function {name}.");
                self.problems.report(severity, code, at, message).suggest_from(known);
            }
            (None, _) => {}
        }
        Type::Unknown
    }

    pub(super) fn arguments(
        &mut self,
        name: Span32,
        parameters: Option<&[Member]>,
        given: &[Operand],
    ) {
        let Some(parameters) = parameters else { return };
        if parameters.len() == given.len() {
            given.iter().zip(parameters).for_each(|(value, wanted)| self.expect(*value, wanted.ty));
        } else {
            let (text, wanted, given) = (Quote(&self.source[name]), parameters.len(), given.len());
            let plural = if wanted == 1 { "" } else { "s" };
            self.error(name, format_args!("{text} takes {wanted} argument{plural}, not {given}."));
        }
    }

    pub(super) fn assignable(&mut self, target: Operand) {
        let text = Quote(&self.source[target.at]);
        match target.root {
            // A loop's item is a part of the state that it runs over.
            Some(NameKind::Variable) if target.ty == Type::Unknown => {}
            Some(kind) => self.error(
                target.at,
                format_args!("Only state can change, and {text} is a {}.", kind.name()),
            ),
            None if target.ty != Type::Unknown => self.error(target.at, "Only state can change."),
            None => {}
        }
    }
}
