//! The names and types in markup: calls and their props, directives' values, and interpolations.

use super::types::{Event, Setting, Value};
use super::{Binder, Kind};
use crate::gwdk::at::At;
use crate::gwdk::fault::{Faults, Quote};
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
        // For each open node that binds names: the node after it, and the locals before it.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let outermost = self.hidden.len();
        for (index, node) in markup.nodes.iter().enumerate() {
            while let Some((_, locals)) = open.pop_if(|(next, _)| *next <= index) {
                self.leave(locals);
            }
            let locals = self.hidden.len();
            match node.kind {
                NodeKind::Text => self.text(node.at),
                NodeKind::Await => drop(self.expression(node.name)),
                NodeKind::Branch if is_name(&self.source[node.name]) => {
                    self.define_local(node.name, Kind::Variable, Type::Unknown, node.at);
                }
                NodeKind::Branch => {}
                NodeKind::Element | NodeKind::Call => self.tag(markup, node),
            }
            if self.hidden.len() > locals {
                open.push((node.next as usize, locals));
            }
        }
        self.leave(outermost);
    }

    fn text(&mut self, text: At) {
        for found in interpolations(&self.source[text]) {
            match found {
                Interpolation::Path(path) => drop(self.expression(self.at(path))),
                Interpolation::Parameter(name) => {
                    if self.scope.get(name).is_some_and(|known| known.kind == Kind::Parameter) {
                        self.lookup(self.at(name));
                    }
                }
            }
        }
    }

    fn expression(&mut self, at: At) -> Option<Value> {
        let text = trim(&self.source[at]);
        if is_name(text) && !is_literal(text) {
            return Some(self.name(self.at(text), Setting::default()));
        } else if text.is_empty() {
            return None;
        }
        let (terms, stop) = parse_expression(self.source, at, self.max_depth);
        let value = self.values(&terms, Setting::default()).pop();
        if let (Some(stop), Some(code)) = (stop, self.code) {
            stop.report(self.source, code, self.faults);
        }
        value.filter(|_| stop.is_none())
    }

    /// Whether an attribute's value can be read as code. Escapes in quotes would shift its places.
    fn holds_code(&self, attribute: &Attribute) -> bool {
        attribute.form == Form::Braced
            || (attribute.form == Form::Quoted
                && !self.source[attribute.value].contains(['\\', '{']))
    }

    /// Records the names between the escaped strings of quoted code, so that a rename reaches them.
    fn escaped_code(&mut self, at: At) {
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
                // A closing tag repeats its opening tag's faults, and one report is enough.
                let doubts = self.doubts.aliases;
                self.doubts.aliases |= name == node.closing;
                self.shared(&self.source[name], Kind::Component);
                self.doubts.aliases = doubts;
            }
        }
        if let Some(each) = markup.directive(node, Directive::For) {
            self.each(each, node, markup.directive(node, Directive::Key).is_some());
        }
        let attributes = markup.attributes(node);
        for attribute in attributes {
            match attribute.directive {
                Some(directive) => self.directive(directive, attribute, node),
                None => self.attribute(attribute, node),
            }
        }
        for attribute in attributes {
            let Some(name) = self.source[attribute.name].strip_prefix("let:") else { continue };
            let (name, kind) = match trim(&self.source[attribute.value]) {
                "" => (name, Kind::SlotValue),
                own => (own, Kind::Variable),
            };
            if is_name(name) {
                self.define_local(self.at(name), kind, Type::Unknown, node.at);
            }
        }
    }

    fn each(&mut self, attribute: &Attribute, node: &Node, has_key: bool) {
        let Some(Loop { item, index, list }) = Loop::parse(&self.source[attribute.value]) else {
            // The loop's names are lost, and their uses are no further faults.
            self.doubts.fields = true;
            return;
        };
        if let Some(list) = self.expression(self.at(list)).filter(|list| list.ty != Type::Unknown) {
            let text = Quote(&self.source[list.at]);
            self.fault(
                list.at,
                format_args!("Expected a list, but {text} gives {}.", list.ty.name()),
            );
        }
        if !has_key {
            self.fault(attribute.name, "A component's loop needs a `g:key` beside it.");
        }
        self.define_local(self.at(item), Kind::Variable, Type::Unknown, node.at);
        if let Some(index) = index {
            self.define_local(self.at(index), Kind::Variable, Type::Int, node.at);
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
            self.mention(self.at(first), Kind::Prop, node.name);
            if let Some(source) =
                second.filter(|source| attribute.form == Form::Flag && is_name(source))
            {
                self.name(self.at(source), Setting::default());
            }
        }
        match attribute.form {
            Form::Quoted | Form::Class | Form::Id => self.text(attribute.value),
            Form::Spread if node.kind == NodeKind::Call => {
                self.mention(attribute.value, Kind::Forward, node.name)
            }
            Form::Braced => {
                let ty = if is_styling && first == "class" { Type::Bool } else { Type::Unknown };
                self.expression(attribute.value)
                    .into_iter()
                    .for_each(|value| self.expect(value, ty));
            }
            _ => {}
        }
    }

    fn directive(&mut self, directive: Directive, attribute: &Attribute, node: &Node) {
        use Directive::*;
        if directive == On && node.kind == NodeKind::Call {
            let member = &self.source[attribute.name][On.name().len()..];
            let event = member.split('.').next().filter(|event| is_name(event));
            event.into_iter().for_each(|event| self.mention(self.at(event), Kind::Emit, node.name));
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
            (Ref, Some(value)) if value.root.is_some_and(|kind| kind != Kind::Ref) => {
                self.fault(value.at, "`g:ref` takes a `ref` of the `client` block.");
            }
            _ => {}
        }
    }

    fn handler(&mut self, at: At, node: &Node) {
        let event = if node.kind == NodeKind::Call { Event::Any } else { Event::Browser };
        let (setting, locals) = (Setting { event, may_await: false }, self.hidden.len());
        let (source, max_depth) = (self.source, self.max_depth);
        let (statements, stop) = match self.code {
            Some(_) => parse_handler(source, at, max_depth, self.faults),
            None => parse_handler(source, at, max_depth, &mut Faults::new(source, 0)),
        };
        for statement in &statements {
            self.statement(statement, Type::Nothing, at, setting);
            match (statement.kind, statement.terms.last().map(|term| term.op)) {
                (StatementKind::If | StatementKind::Return, _) => self.misplaced(statement),
                (StatementKind::Call, Some(Op::Call(name, _))) => {
                    let function = self.scope.get(&self.source[name]);
                    if function.is_some_and(|function| {
                        function.parameters.is_some() && function.ty != Type::Nothing
                    }) {
                        self.fault(name, "A function with a result cannot handle an event.");
                    }
                }
                _ => {}
            }
        }
        self.leave(locals);
        if let (Some(stop), Some(code)) = (stop, self.code) {
            stop.report(self.source, code, self.faults);
        }
    }

    fn action(&mut self, name: &'a str) {
        if !is_name(name) {
            return;
        }
        self.mention(self.at(name), Kind::Endpoint, At::default());
        if self.endpoints.get(name) != Some(&"act") && !self.doubts.actions {
            let acts =
                self.endpoints.iter().filter(|(_, word)| **word == "act").map(|(name, _)| *name);
            let message = format_args!("The page declares no `act` named {}.", Quote(name));
            self.faults.error("unknown_action", name, message).among(acts);
        }
    }
}
