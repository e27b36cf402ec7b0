//! The names and types in an expression. A fault is reported only where both types are known.

use std::fmt::Display;

use super::{Binder, Kind};
use crate::gwdk::at::At;
use crate::gwdk::fault::Quote;
use crate::gwdk::syntax::{Member, Op, Term, Type};
use crate::gwdk::vocabulary::client::{BUILTINS, Builtin, EVENT_FIELDS, REF_METHODS};
use crate::lang::Severity;

/// An expression that has been checked.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub at: At,
    pub ty: Type,
    /// What the name stands for that it is, or is a part of.
    pub root: Option<Kind>,
}

/// Where an expression stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Setting {
    pub event: Event,
    pub may_await: bool,
}

/// What the name `event` stands for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Event {
    #[default]
    Nothing,
    Browser,
    /// A component's event, or one that a function may have been called for.
    Any,
}

fn is_number(ty: Type) -> bool {
    matches!(ty, Type::Int | Type::Float)
}

fn agree(a: Type, b: Type) -> bool {
    a == b || a == Type::Unknown || b == Type::Unknown || (is_number(a) && is_number(b))
}

/// The type of two values that agree, taken together.
fn joined(a: Type, b: Type) -> Type {
    match (a, b) {
        _ if a == b => a,
        _ if is_number(a) && is_number(b) => Type::Float,
        _ => Type::Unknown,
    }
}

impl Binder<'_, '_, '_> {
    pub(super) fn fault(&mut self, at: At, message: impl Display) {
        if let Some(code) = self.code {
            self.faults.error(code, at, message);
        }
    }

    pub(super) fn expect(&mut self, value: Value, ty: Type) {
        if value.ty == Type::Nothing || !agree(value.ty, ty) {
            let text = Quote(&self.source[value.at]);
            self.fault(
                value.at,
                format_args!("Expected {}, but {text} gives {}.", ty.name(), value.ty.name()),
            );
        }
    }

    /// Checks expressions that follow one another, and returns the value of each.
    pub(super) fn values(&mut self, terms: &[Term], setting: Setting) -> Vec<Value> {
        let mut stack: Vec<Value> = Vec::new();
        for &Term { at, op } in terms {
            let count = match op {
                Op::Literal(_) | Op::Name => 0,
                Op::Member(_) | Op::Unary(_) | Op::Await => 1,
                Op::Binary(_) => 2,
                Op::If => 3,
                Op::Call(_, count) | Op::Opaque(count) => count,
                Op::Method(_, count) => count + 1,
                Op::Switch(arms) => 2 * arms + 1,
            };
            let start = stack.len().saturating_sub(count);
            let value = match op {
                Op::Name => self.name(at, setting),
                _ => {
                    let operands = &stack[start..];
                    let is_part = matches!(op, Op::Member(_) | Op::Opaque(2));
                    let root = operands.first().and_then(|whole| whole.root).filter(|_| is_part);
                    Value { at, ty: self.apply(at, op, operands, setting), root }
                }
            };
            stack.truncate(start);
            stack.push(value);
        }
        stack
    }

    pub(super) fn name(&mut self, at: At, setting: Setting) -> Value {
        // A function is only ever called, so a value with its name may be a field that Go declares.
        let is_function =
            self.scope.get(&self.source[at]).is_some_and(|it| it.kind == Kind::Function);
        if !(is_function && self.doubts.fields)
            && let Some(binding) = self.lookup(at)
        {
            let ty = if binding.kind == Kind::Function { Type::Unknown } else { binding.ty };
            return Value { at, ty, root: Some(binding.kind) };
        }
        let name = &self.source[at];
        match self.code {
            _ if name == "event" && setting.event != Event::Nothing => {}
            Some(_) if self.doubts.fields => self.mention(at, Kind::State, At::default()),
            Some(code) => {
                let message =
                    format_args!("{} is not a prop, a computed value or a variable.", Quote(name));
                self.faults.error(code, at, message).among(self.scope.keys().copied());
            }
            None => {}
        }
        Value { at, ty: Type::Unknown, root: None }
    }

    fn apply(&mut self, at: At, op: Op, operands: &[Value], setting: Setting) -> Type {
        match (op, operands) {
            (Op::Literal(ty), _) => return ty,
            (Op::Member(name), &[whole]) => return self.member(whole, name, setting),
            (Op::Call(name, _), _) => return self.call(name, operands),
            (Op::Binary(operator), &[left, right]) => return self.binary(operator, left, right),
            (Op::Unary(operator), &[operand]) => {
                let is_not = &self.source[operator] == "!";
                self.expect(operand, if is_not { Type::Bool } else { Type::Int });
                return if is_not { Type::Bool } else { joined(operand.ty, Type::Int) };
            }
            (Op::If, &[condition, yes, no]) => {
                self.expect(condition, Type::Bool);
                self.expect(no, yes.ty);
                return joined(yes.ty, no.ty);
            }
            (Op::Switch(_), [subject, arms @ ..]) => {
                let first = arms.get(1).map_or(Type::Unknown, |result| result.ty);
                return arms.chunks_exact(2).fold(first, |ty, arm| {
                    self.expect(arm[0], subject.ty);
                    self.expect(arm[1], first);
                    joined(ty, arm[1].ty)
                });
            }
            (Op::Method(name, _), [receiver, ..]) if receiver.root == Some(Kind::Ref) => {
                if let Some(code) = self.code.filter(|_| !REF_METHODS.has(&self.source[name])) {
                    self.faults
                        .error(code, name, format_args!("A ref can {REF_METHODS}."))
                        .among(REF_METHODS);
                }
            }
            (Op::Await, _) if !setting.may_await => self.fault(at, "Only an `async fn` can await."),
            _ => {}
        }
        Type::Unknown
    }

    fn member(&mut self, whole: Value, name: At, setting: Setting) -> Type {
        let (owner, field) = (&self.source[whole.at], &self.source[name]);
        if owner == "event" && whole.root.is_none() && setting.event == Event::Browser {
            if let Some(&(_, ty)) = EVENT_FIELDS.iter().find(|known| known.0 == field) {
                return ty;
            } else if let Some(code) = self.code {
                let message = format_args!("A handler cannot read {} of an event.", Quote(field));
                self.faults
                    .error(code, name, message)
                    .among(EVENT_FIELDS.iter().map(|known| known.0));
            }
        } else if whole.ty != Type::Unknown {
            self.fault(
                name,
                format_args!("{} gives {}, which has no fields.", Quote(owner), whole.ty.name()),
            );
        }
        Type::Unknown
    }

    fn binary(&mut self, operator: At, left: Value, right: Value) -> Type {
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
            "+" | "-" | "*" | "/" | "%" => joined(left.ty, right.ty),
            _ => Type::Bool,
        }
    }

    fn call(&mut self, at: At, arguments: &[Value]) -> Type {
        let name = &self.source[at];
        let builtin = Builtin::named(name);
        if builtin.is_none() || self.scope.get(name).is_some_and(|own| own.kind == Kind::Function) {
            return self.own_call(at, arguments);
        }
        let Some(builtin) = builtin else { return Type::Unknown };
        if !builtin.arguments.contains(&arguments.len()) {
            let (least, given) = (builtin.arguments.start(), arguments.len());
            self.fault(at, format_args!("`{name}` takes {least} arguments, not {given}."));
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

    fn own_call(&mut self, at: At, arguments: &[Value]) -> Type {
        let name = Quote(&self.source[at]);
        match (self.lookup(at), self.code) {
            (Some(function), _) if function.kind == Kind::Function => {
                self.arguments(at, function.parameters, arguments);
                return function.ty;
            }
            (Some(other), _) => {
                self.fault(at, format_args!("{name} is a {}, not a function.", other.kind.name()))
            }
            (None, Some(code)) if !self.doubts.functions => {
                // Go gives a component fields and not functions, but only the compiler is sure of that.
                let severity = if self.doubts.fields { Severity::Warning } else { Severity::Error };
                let own = self.scope.iter().filter(|(_, binding)| binding.kind == Kind::Function);
                let known =
                    own.map(|(name, _)| *name).chain(BUILTINS.iter().map(|builtin| builtin.name));
                let message = format_args!("The `client` block has no function {name}.");
                self.faults.report(severity, code, at, message).among(known);
            }
            (None, _) => {}
        }
        Type::Unknown
    }

    pub(super) fn arguments(&mut self, name: At, parameters: Option<&[Member]>, given: &[Value]) {
        let Some(parameters) = parameters else { return };
        if parameters.len() == given.len() {
            given.iter().zip(parameters).for_each(|(value, wanted)| self.expect(*value, wanted.ty));
        } else {
            let (text, wanted, given) = (Quote(&self.source[name]), parameters.len(), given.len());
            let plural = if wanted == 1 { "" } else { "s" };
            self.fault(name, format_args!("{text} takes {wanted} argument{plural}, not {given}."));
        }
    }

    pub(super) fn assignable(&mut self, target: Value) {
        let text = Quote(&self.source[target.at]);
        match target.root {
            // A loop's item is a part of the state that it runs over.
            Some(Kind::Variable) if target.ty == Type::Unknown => {}
            Some(kind) => self.fault(
                target.at,
                format_args!("Only state can change, and {text} is a {}.", kind.name()),
            ),
            None if target.ty != Type::Unknown => self.fault(target.at, "Only state can change."),
            None => {}
        }
    }
}
