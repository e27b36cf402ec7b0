//! The declarations and statements of the client language.

use super::expr::{Op, Step, Stop, Term, Tokens};
use super::lexer::Lexeme;
use super::{Member, Type};
use crate::gwdk::at::At;
use crate::gwdk::fault::{Faults, Quote};
use crate::gwdk::vocabulary::client::DECLARATIONS;
use crate::gwdk::vocabulary::outer::{PARAMETER_TYPES, SCALARS};

pub const CLIENT: &str = "component_client_error";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function,
    Computed,
    /// `on mount` or `on destroy`.
    Hook,
    Effect,
    Ref,
    Use,
}

/// A declaration.
pub struct Item {
    pub kind: ItemKind,
    pub at: At,
    /// What it declares, or the moment, field or store that it names.
    pub name: At,
    pub is_async: bool,
    pub parameters: Vec<Member>,
    pub result: Type,
    pub body: Vec<Statement>,
    /// Whether its first line was read to the end.
    pub has_signature: bool,
    /// Whether all of it was.
    pub is_sound: bool,
}

/// A statement. Those in an inner block follow the one that opens it, one level deeper.
pub struct Statement {
    pub kind: StatementKind,
    pub at: At,
    pub depth: usize,
    /// Its expressions, one after another.
    pub terms: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    /// A target and a value.
    Assign,
    /// The target of `++` or `--`.
    Step,
    Let(At, Type),
    /// The event, and its arguments.
    Emit(At),
    Clear(At),
    Call,
    Return,
    If,
    /// `return {` in an effect.
    Cleanup,
    /// As much as was read before a syntax fault.
    Broken,
}

pub fn parse(source: &str, body: &str, max_depth: usize, faults: &mut Faults<'_>) -> Vec<Item> {
    let mut tokens = Tokens::new(source, At::of(source, body), max_depth, 0);
    let mut items = Vec::new();
    while tokens.skip_separators() {
        // A stray brace follows from a fault that is reported already.
        if !tokens.eat("}") {
            items.extend(tokens.item(faults));
        }
    }
    items
}

/// Reads the value of a `g:on:` directive.
pub fn parse_handler(
    source: &str,
    part: At,
    max_depth: usize,
    faults: &mut Faults<'_>,
) -> (Vec<Statement>, Option<Stop>) {
    let mut tokens = Tokens::new(source, part, max_depth, 0);
    let (mut statements, mut stop) = (Vec::new(), None);
    while stop.is_none() && tokens.skip_separators() {
        stop = tokens.statement(0, false, &mut statements, faults).err();
    }
    (statements, stop)
}

impl Tokens<'_> {
    /// Returns whether anything is left.
    fn skip_separators(&mut self) -> bool {
        while self.eat("\n") || self.eat(";") {}
        self.lexeme != Lexeme::End
    }

    /// Passes the rest of a faulty line, and of any braces that it opens beyond `depth`.
    fn skip_line(&mut self, depth: usize) {
        while self.lexeme != Lexeme::End
            && (self.braces > depth || !(self.text() == "\n" || (self.text() == "}" && depth > 0)))
        {
            self.bump();
        }
    }

    fn item(&mut self, faults: &mut Faults<'_>) -> Option<Item> {
        let start = self.at;
        let is_async = self.eat("async");
        let mut word = self.text();
        if !DECLARATIONS.has(word) || word == "async" {
            let meant = match word {
                "function" | "def" => Some("fn"),
                _ => faults.nearest(word, DECLARATIONS),
            };
            let message = format_args!("{} starts no declaration of a client block.", Quote(word));
            let fault = faults.error(CLIENT, if word == "\n" { start } else { self.at }, message);
            let Some(meant) = meant else {
                self.skip_line(0);
                return None;
            };
            fault.suggest(meant);
            word = meant;
        }
        self.bump();
        let mut item = Item {
            kind: match word {
                "computed" => ItemKind::Computed,
                "on" => ItemKind::Hook,
                "effect" => ItemKind::Effect,
                "ref" => ItemKind::Ref,
                "use" => ItemKind::Use,
                _ => ItemKind::Function,
            },
            at: start,
            name: At::default(),
            is_async,
            parameters: Vec::new(),
            result: Type::Nothing,
            body: Vec::new(),
            has_signature: false,
            is_sound: false,
        };
        let before = faults.count;
        match self.signature(&mut item, faults) {
            Ok(()) => item.has_signature = true,
            Err(stop) => {
                stop.report(self.source, CLIENT, faults);
                while !matches!(self.text(), "" | "\n" | "{") {
                    self.bump();
                }
            }
        }
        if self.eat("{") {
            self.block(&mut item, faults);
            item.body.shrink_to_fit();
        }
        (item.at, item.is_sound) = (start.to(self.last), faults.count == before);
        Some(item)
    }

    /// A name with any dots in it.
    fn path(&mut self, what: &'static str) -> Step<At> {
        let start = self.name(what)?;
        while self.eat(".") {
            self.name(what)?;
        }
        Ok(start.to(self.last))
    }

    /// A scalar's name, or any other type, which is left to Go.
    fn type_name(&mut self, faults: &mut Faults<'_>) -> Step<Type> {
        let start = self.at;
        while self.eat("[") {
            self.expect("`]`")?;
        }
        let name = &self.source[start.to(self.path("a type")?)];
        if !SCALARS.has(name)
            && !PARAMETER_TYPES.has(name)
            && let Some(meant) = faults.nearest(name, SCALARS)
        {
            faults
                .error(CLIENT, name, format_args!("{} is not a type.", Quote(name)))
                .suggest(meant);
        }
        Ok(Type::named(name))
    }

    fn signature(&mut self, item: &mut Item, faults: &mut Faults<'_>) -> Step {
        match item.kind {
            ItemKind::Function => {
                item.name = self.name("the function's name")?;
                self.items(["`(`", "`)`"], |tokens| {
                    let name = tokens.name("a parameter's name")?;
                    item.parameters.push(Member { name, ty: Type::Unknown, parameters: None });
                    let ty = tokens.type_name(faults)?;
                    item.parameters.iter_mut().rev().take(1).for_each(|last| last.ty = ty);
                    Ok(())
                })?;
                if !matches!(self.text(), "{" | "\n") {
                    item.result = self.type_name(faults)?;
                }
            }
            ItemKind::Computed => {
                (item.name, item.result) = (self.name("a name")?, Type::Unknown);
                item.result = self.type_name(faults)?;
            }
            ItemKind::Hook if matches!(self.text(), "mount" | "destroy") => item.name = self.bump(),
            ItemKind::Hook => return self.expected("`mount` or `destroy`"),
            ItemKind::Effect => {
                self.expect("`when`")?;
                item.name = self.path("a state field")?;
            }
            ItemKind::Ref | ItemKind::Use => {
                item.name = self.path("a name")?;
                if item.kind == ItemKind::Ref || self.lexeme == Lexeme::Name {
                    self.path("a type")?;
                }
                return self.statement_end();
            }
        }
        if self.text() == "{" { Ok(()) } else { self.expected("`{`") }
    }

    /// Reads statements up to the brace that closes the item.
    fn block(&mut self, item: &mut Item, faults: &mut Faults<'_>) {
        while self.braces > 0 && self.skip_separators() {
            if self.eat("}") {
                continue;
            }
            if matches!(self.text(), "fn" | "func" | "async" | "computed")
                && self.second().starts_with(char::is_alphabetic)
            {
                let message = "Declarations do not nest. Is the `}` of the one before missing?";
                faults.error(CLIENT, self.at, message);
                self.braces = 0;
                return;
            }
            let depth = self.braces;
            let in_effect = item.kind == ItemKind::Effect;
            if let Err(stop) = self.statement(depth - 1, in_effect, &mut item.body, faults) {
                stop.report(self.source, CLIENT, faults);
                self.skip_line(depth);
            }
        }
    }

    fn statement_end(&self) -> Step {
        match self.text() {
            "" | "\n" | ";" | "}" => Ok(()),
            _ => self.expected("the end of the line"),
        }
    }

    fn statement(
        &mut self,
        depth: usize,
        in_effect: bool,
        out: &mut Vec<Statement>,
        faults: &mut Faults<'_>,
    ) -> Step {
        let (start, mut kind) = (self.at, StatementKind::Broken);
        let read = self.statement_parts(in_effect, &mut kind, faults);
        if read.is_err() && !matches!(kind, StatementKind::Let(..)) {
            kind = StatementKind::Broken;
        }
        let terms = self.terms.clone();
        self.terms.clear();
        out.push(Statement { kind, at: start.to(self.last), depth, terms });
        read
    }

    fn statement_parts(
        &mut self,
        in_effect: bool,
        kind: &mut StatementKind,
        faults: &mut Faults<'_>,
    ) -> Step {
        let names_something = matches!(self.text(), "let" | "emit" | "clear")
            && self.second().starts_with(|c: char| c.is_alphabetic() || c == '_');
        match self.text() {
            "let" if names_something => {
                self.bump();
                let name = self.bump();
                *kind = StatementKind::Let(name, Type::Unknown);
                let ty = self.type_name(faults)?;
                self.expect("`=`")?;
                self.expression()?;
                *kind = StatementKind::Let(name, ty);
            }
            "emit" if names_something => {
                self.bump();
                *kind = StatementKind::Emit(self.bump());
                self.arguments()?;
            }
            "clear" if names_something => {
                self.bump();
                *kind = StatementKind::Clear(self.path("a store")?);
            }
            "return" => {
                self.bump();
                if in_effect && self.eat("{") {
                    *kind = StatementKind::Cleanup;
                    return Ok(());
                }
                *kind = StatementKind::Return;
                self.expression()?;
            }
            "else" => return self.expected("the last `return`, with no `else`,"),
            "if" => {
                self.bump();
                *kind = StatementKind::If;
                return self.expression().and_then(|()| self.expect("`{`"));
            }
            _ => {
                self.expression()?;
                let is_call = |term: &Term| matches!(term.op, Op::Call(..) | Op::Method(..));
                *kind = if self.eat("=") {
                    self.expression().map(|()| StatementKind::Assign)?
                } else if self.eat("++") || self.eat("--") {
                    StatementKind::Step
                } else if self.terms.last().is_some_and(is_call) {
                    StatementKind::Call
                } else {
                    return self.expected("`=`, `++`, `--` or a call");
                };
            }
        }
        self.statement_end()
    }
}
