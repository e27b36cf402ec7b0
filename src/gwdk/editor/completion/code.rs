//! Completion in the client language and in expressions.

use super::Completer;
use super::outer::is_word_char;
use crate::gwdk::editor::hover::signature;
use crate::gwdk::names::NameKind;
use crate::gwdk::syntax::{FileKind, Item, ItemKind, Type, is_name_char, trim};
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::client::{
    BUILTINS, DECLARATIONS, EVENT_FIELDS, REF_METHODS, STATEMENTS,
};
use crate::gwdk::vocabulary::outer::SCALARS;
use crate::lang::CompletionKind;

/// What may be written where an expression goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeContext {
    /// Only a name, as in text.
    Path,
    Expression,
    /// A statement that an event runs.
    Handler,
    Statement,
}

impl Completer<'_> {
    pub(super) fn client(&mut self, items: &[Item]) {
        let before = self.replace(is_name_char);
        let item = items[..items.partition_point(|item| item.at.start() < self.offset)].last();
        let in_body = item.is_some_and(|item| {
            let text = &self.source[item.at];
            let is_open = self.offset < item.at.end() || !text.ends_with('}');
            text.find('{').is_some_and(|brace| item.at.start() + brace < self.offset) && is_open
        });
        let words: Vec<&str> = before.split_ascii_whitespace().take(4).collect();
        match (in_body, &words[..]) {
            (true, ["let"]) => {}
            (true, ["let", _]) | (false, ["computed", _]) => self.values(SCALARS),
            (true, ["clear"]) => {
                let used = items.iter().filter(|item| item.kind == ItemKind::Use);
                self.all(used.map(|item| &self.source[item.name]), CompletionKind::Variable);
            }
            (true, []) => self.code(CodeContext::Statement),
            (true, _) => self.code(CodeContext::Expression),
            (false, []) => self.all(DECLARATIONS, CompletionKind::Keyword),
            (false, ["async"]) => self.all(["fn"], CompletionKind::Keyword),
            (false, ["on"]) => self.all(["mount", "destroy"], CompletionKind::Keyword),
            (false, ["effect"]) => self.all(["when"], CompletionKind::Keyword),
            (false, ["effect", "when"]) => self.names(),
            (false, ["use", ..]) if self.replace(is_word_char).trim_ascii_end() == "use" => {
                self.shared(NameKind::Store, CompletionKind::Variable);
            }
            (false, _) if before.contains('(') && !trim(before).ends_with(['(', ',']) => {
                self.values(SCALARS)
            }
            _ => {}
        }
    }

    pub(super) fn code(&mut self, code: CodeContext) {
        let before = self.replace(is_name_char);
        let expression = before.rsplit('{').next().unwrap_or(before);
        let in_string = expression.matches('"').count() % 2 == 1 && !before.ends_with("=\"");
        if in_string && code != CodeContext::Path {
            return;
        } else if let Some(owner) = before.strip_suffix('.') {
            return self
                .members(&owner[owner.trim_end_matches(|c| is_name_char(c) || c == '.').len()..]);
        } else if trim(expression) == "emit" {
            return self.declared(|kind| kind == NameKind::Emit);
        }
        self.names();
        if code == CodeContext::Path {
            return;
        }
        self.declared(|kind| matches!(kind, NameKind::Function | NameKind::Ref));
        let needs_value = code == CodeContext::Expression;
        for builtin in BUILTINS.iter().filter(|it| it.result != Type::Nothing || !needs_value) {
            self.offer(builtin.name, CompletionKind::Function, |item| {
                item.detail = Some(builtin.about.to_owned())
            });
        }
        let keywords = match code {
            CodeContext::Statement => STATEMENTS,
            CodeContext::Handler => Words("event true false"),
            _ => Words("true false if switch"),
        };
        self.all(keywords, CompletionKind::Keyword);
    }

    /// Offers what can follow `owner.`.
    fn members(&mut self, owner: &str) {
        let (file, own) = (&self.query.analysis.file, self.query.project.own);
        if owner == "event" {
            self.all(EVENT_FIELDS.iter().map(|field| field.0), CompletionKind::Field);
        } else if own.declarations(NameKind::Ref).any(|mention| own.name_of(mention) == owner) {
            self.all(REF_METHODS, CompletionKind::Method);
        }
        let fields =
            file.fields("server").filter_map(|field| field.strip_prefix(owner)?.strip_prefix('.'));
        self.all(fields, CompletionKind::Field);
    }

    /// Offers the values in scope, nearest first.
    pub(super) fn names(&mut self) {
        let analysis = self.query.analysis;
        let own = self.query.project.own;
        let offset = self.offset;
        let locals = analysis.locals.iter().rev().filter(|local| local.seen_in.touches(offset));
        self.all(locals.map(|local| &self.source[local.name]), CompletionKind::Variable);
        self.declared(|kind| {
            matches!(
                kind,
                NameKind::Prop | NameKind::Computed | NameKind::Field | NameKind::Parameter
            )
        });
        self.all(analysis.file.fields("server"), CompletionKind::Field);
        if own.kind == FileKind::Component {
            self.all(self.query.go_fields().iter().map(String::as_str), CompletionKind::Field);
            let used = own.mentions.iter().filter(|mention| mention.kind == NameKind::State);
            let used = used.filter(|mention| !mention.at.touches(offset));
            self.all(used.map(|mention| own.name_of(mention)), CompletionKind::Field);
        }
    }

    /// Offers the file's own declarations of some kinds.
    pub(super) fn declared(&mut self, wanted: impl Fn(NameKind) -> bool) {
        let own = self.query.project.own;
        let source = self.source;
        let mut declarations = own.mentions.iter().filter(|it| it.declares && wanted(it.kind));
        declarations.all(|mention| {
            let kind = match mention.kind {
                NameKind::Function => CompletionKind::Function,
                NameKind::Emit => CompletionKind::Event,
                NameKind::Ref => CompletionKind::Variable,
                NameKind::Prop => CompletionKind::Property,
                _ => CompletionKind::Field,
            };
            self.offer(own.name_of(mention), kind, |item| {
                item.detail = Some(match mention.kind {
                    NameKind::Field | NameKind::Parameter => mention.kind.name().to_owned(),
                    _ => signature(source, mention.at),
                });
                if mention.kind == NameKind::Function {
                    let is_called = source[item.span.end..].starts_with('(');
                    item.snippet = (!is_called).then(|| format!("{}($1)", item.label));
                }
            })
        });
    }
}
