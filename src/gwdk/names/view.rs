//! The names and types in markup: calls and their props, directives' values, and interpolations.

use super::types::{EventType, ExprContext, Operand};
use super::{Binder, NameKind};
use crate::gwdk::problem::{Problems, Quote};
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{
    Attribute, Form, Interpolation, Loop, Markup, Node, NodeKind, Op, StatementKind, Type,
    interpolations, is_name, parse_expression, parse_handler, trim,
};
use crate::gwdk::vocabulary::directives::Directive;

pub(super) const FIELD: &str = "component_field_error";

fn is_literal(name: &str) -> bool {
    matches!(name, "true" | "false" | "nil" | "null")
}

impl<'a> Binder<'a, '_, '_> {
    pub(super) fn markup(&mut self, markup: &'a Markup) {
        // For each open node that binds names: the index of the node after it, and the number of
        // locals before it.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let outermost = self.shadowed.len();
        for (index, node) in markup.nodes.iter().enumerate() {
            while let Some((_, locals)) = open.pop_if(|(next, _)| *next <= index) {
                self.leave(locals);
            }
            step();
            let locals = self.shadowed.len();
            match node.kind {
                NodeKind::Text => self.text(node.at),
                NodeKind::Await => drop(self.expression(node.name)),
                NodeKind::Branch if is_name(&self.source[node.name]) => {
                    self.define_local(node.name, NameKind::Variable, Type::Unknown, node.at);
                }
                NodeKind::Branch => {}
                NodeKind::Element | NodeKind::Call => self.tag(markup, node),
            }
            if self.shadowed.len() > locals {
                open.push((node.next as usize, locals));
            }
        }
        self.leave(outermost);
    }

    fn text(&mut self, text: Span32) {
        for found in interpolations(&self.source[text]) {
            match found {
                Interpolation::Path(path) => drop(self.expression(self.at(path))),
                Interpolation::Parameter(name) => {
                    if self.scope.get(name).is_some_and(|known| known.kind == NameKind::Parameter) {
                        self.lookup(self.at(name));
                    }
                }
            }
        }
    }

    fn expression(&mut self, at: Span32) -> Option<Operand> {
        let text = trim(&self.source[at]);
        if is_name(text) && !is_literal(text) {
            return Some(self.name(self.at(text), ExprContext::default()));
        } else if text.is_empty() {
            return None;
        }
        let (terms, error) = parse_expression(self.source, at, self.max_depth);
        let value = self.values(&terms, ExprContext::default()).pop();
        if let (Some(error), Some(code)) = (error, self.code) {
            error.report(self.source, code, self.problems);
        }
        value.filter(|_| error.is_none())
    }

    /// Whether an attribute's value can be read as code. Escapes in quotes would shift its spans.
    fn holds_code(&self, attribute: &Attribute) -> bool {
        attribute.form == Form::Braced
            || (attribute.form == Form::Quoted
                && !self.source[attribute.value].contains(['\\', '{']))
    }

    /// Records the names between the escaped strings of quoted code, so that a rename reaches them.
    fn escaped_code(&mut self, at: Span32) {
        let code = Some(&self.source[at]).filter(|code| !code.contains('{')).unwrap_or_default();
        let outside_strings = code.split("\\\"").step_by(2);
        let paths = outside_strings
            .flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.'));
        for name in paths.filter_map(|path| path.split('.').next()).filter(|name| is_name(name)) {
            self.lookup(self.at(name));
        }
    }

    fn tag(&mut self, markup: &'a Markup, node: &'a Node) {
        if node.kind == NodeKind::Call {
            for name in [node.name, node.closing].into_iter().filter(|name| !name.is_empty()) {
                // A closing tag repeats its opening tag's problems, and one report is enough.
                let incomplete = self.incomplete.aliases;
                self.incomplete.aliases |= name == node.closing;
                self.shared(&self.source[name], NameKind::Component);
                self.incomplete.aliases = incomplete;
            }
        }
        if let Some(each) = markup.directive(node, Directive::For) {
            self.each(each, node, markup.directive(node, Directive::Key).is_some());
        }
        let attributes = markup.attributes(node);
        for attribute in attributes {
            step();
            match attribute.directive {
                Some(directive) => self.directive(directive, attribute, node),
                None => self.attribute(attribute, node),
            }
        }
        for attribute in attributes {
            step();
            let Some(name) = self.source[attribute.name].strip_prefix("let:") else { continue };
            let (name, kind) = match trim(&self.source[attribute.value]) {
                "" => (name, NameKind::SlotValue),
                own => (own, NameKind::Variable),
            };
            if is_name(name) {
                self.define_local(self.at(name), kind, Type::Unknown, node.at);
            }
        }
    }

    fn each(&mut self, attribute: &Attribute, node: &Node, has_key: bool) {
        let Some(Loop { item, index, list }) = Loop::parse(&self.source[attribute.value]) else {
            // The loop's variables are unknown, so their uses must not be reported too.
            self.incomplete.fields = true;
            return;
        };
        if let Some(list) = self.expression(self.at(list)).filter(|list| list.ty != Type::Unknown) {
            let text = Quote(&self.source[list.at]);
            let message = format_args!("Expected a list, but {text} gives {}.", list.ty.name());
            self.error(list.at, message);
        }
        if !has_key {
            self.error(attribute.name, "A component's loop needs a `g:key` beside it.");
        }
        self.define_local(self.at(item), NameKind::Variable, Type::Unknown, node.at);
        if let Some(index) = index {
            self.define_local(self.at(index), NameKind::Variable, Type::Int, node.at);
        }
    }

    fn attribute(&mut self, attribute: &Attribute, node: &Node) {
        let name = &self.source[attribute.name];
        let (first, second) = name.split_once(':').map_or((name, None), |(a, b)| (a, Some(b)));
        if second.is_some() && matches!(first, "let" | "g") {
            return;
        }
        let is_styling = second.is_some() && matches!(first, "class" | "style");
        if node.kind == NodeKind::Call && is_name(first) && !is_styling {
            self.mention(self.at(first), NameKind::Prop, node.name);
            if let Some(source) = second.filter(|it| attribute.form == Form::Flag && is_name(it)) {
                self.name(self.at(source), ExprContext::default());
            }
        }
        match attribute.form {
            Form::Quoted | Form::Class | Form::Id => self.text(attribute.value),
            Form::Spread if node.kind == NodeKind::Call => {
                self.mention(attribute.value, NameKind::Forward, node.name)
            }
            Form::Braced => {
                let ty = if is_styling && first == "class" { Type::Bool } else { Type::Unknown };
                if let Some(value) = self.expression(attribute.value) {
                    self.expect(value, ty);
                }
            }
            _ => {}
        }
    }

    fn directive(&mut self, directive: Directive, attribute: &Attribute, node: &Node) {
        use Directive::*;
        if directive == On && node.kind == NodeKind::Call {
            let member = &self.source[attribute.name][On.name().len()..];
            let event = member.split('.').next().filter(|event| is_name(event));
            event
                .into_iter()
                .for_each(|event| self.mention(self.at(event), NameKind::Emit, node.name));
        }
        if !self.holds_code(attribute) {
            if matches!(directive, On | If | ElseIf | Key) {
                self.escaped_code(attribute.value);
            }
            return self.text(attribute.value);
        }
        let value = match directive {
            On => return self.handler(attribute.value, node),
            Post => return self.action(trim(&self.source[attribute.value])),
            If | ElseIf | Key | Bind | Ref | UnsafeHtml => self.expression(attribute.value),
            _ => None,
        };
        match (directive, value) {
            (If | ElseIf, Some(value)) => self.expect(value, Type::Bool),
            (Bind, Some(value)) => self.assignable(value),
            (Ref, Some(value)) if value.root.is_some_and(|kind| kind != NameKind::Ref) => {
                self.error(value.at, "`g:ref` takes a `ref` of the `client` block.");
            }
            _ => {}
        }
    }

    fn handler(&mut self, at: Span32, node: &Node) {
        let event = if node.kind == NodeKind::Call { EventType::Any } else { EventType::Browser };
        let context = ExprContext { event, may_await: false };
        let locals = self.shadowed.len();
        let source = self.source;
        let max_depth = self.max_depth;
        let (handler, error) = match self.code {
            Some(_) => parse_handler(source, at, max_depth, self.problems),
            None => parse_handler(source, at, max_depth, &mut Problems::new(source, 0)),
        };
        for statement in &handler.statements {
            self.statement(&handler, statement, Type::Nothing, at, context);
            match (statement.kind, handler.terms(statement).last().map(|term| term.op)) {
                (StatementKind::If | StatementKind::Return, _) => self.misplaced(statement),
                (StatementKind::Call, Some(Op::Call(name, _))) => {
                    let function = self.scope.get(&self.source[name]);
                    if function.is_some_and(|it| it.parameters.is_some() && it.ty != Type::Nothing)
                    {
                        self.error(name, "A function with a result cannot handle an event.");
                    }
                }
                _ => {}
            }
        }
        self.leave(locals);
        if let (Some(error), Some(code)) = (error, self.code) {
            error.report(self.source, code, self.problems);
        }
    }

    fn action(&mut self, name: &'a str) {
        if !is_name(name) {
            return;
        }
        self.mention(self.at(name), NameKind::Endpoint, Span32::default());
        if self.endpoints.get(name) != Some(&"act") && !self.incomplete.actions {
            let acts =
                self.endpoints.iter().filter(|(_, word)| **word == "act").map(|(name, _)| *name);
            let message = format_args!("The page declares no `act` named {}.", Quote(name));
            self.problems.error("unknown_action", name, message).suggest_from(acts);
        }
    }
}
