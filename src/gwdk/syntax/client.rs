//! The declarations and statements of the client language.

use std::mem::take;
use std::ops::Range;

use super::expr::{CodeParser, Op, ParseError, Parsed, Term};
use super::lexer::Lexeme;
use super::{Member, Type};
use crate::gwdk::problem::{Problems, Quote};
use crate::gwdk::span::Span32;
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
    pub at: Span32,
    /// The name that it declares, or the hook, field or store that it refers to.
    pub name: Span32,
    pub is_async: bool,
    pub parameters: Vec<Member>,
    pub result: Type,
    /// The indexes of its statements in the file's [`Code`].
    body: Range<u32>,
    /// Whether its first line was read to the end.
    pub has_signature: bool,
    /// Whether all of it was parsed without errors.
    pub is_valid: bool,
}

/// A statement. Those in an inner block follow the one that opens it, one level deeper.
pub struct Statement {
    pub kind: StatementKind,
    pub at: Span32,
    pub depth: u32,
    /// The indexes of its terms in the [`Code`].
    terms: Range<u32>,
}

/// Statements and their terms. Two flat lists take far less memory than a list for each statement.
#[derive(Default)]
pub struct Code {
    pub statements: Vec<Statement>,
    terms: Vec<Term>,
}

impl Code {
    pub fn body(&self, item: &Item) -> &[Statement] {
        &self.statements[item.body.start as usize..item.body.end as usize]
    }

    /// A statement's expressions, one after another.
    pub fn terms(&self, statement: &Statement) -> &[Term] {
        &self.terms[statement.terms.start as usize..statement.terms.end as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    /// A target and a value.
    Assign,
    /// The target of `++` or `--`.
    Increment,
    Let(Span32, Type),
    /// The event, and its arguments.
    Emit(Span32),
    Clear(Span32),
    Call,
    Return,
    If,
    /// `return {` in an effect.
    Cleanup,
    /// As much as was read before a syntax error.
    Broken,
}

/// Reads a `client` block, and adds the bodies of its items to `code`.
pub fn parse(
    source: &str,
    body: &str,
    max_depth: usize,
    code: &mut Code,
    problems: &mut Problems<'_>,
) -> Vec<Item> {
    let mut tokens = CodeParser::new(source, Span32::of(source, body), max_depth, 0);
    tokens.terms = take(&mut code.terms);
    let mut items = Vec::new();
    while tokens.skip_separators() {
        // A stray brace follows from a problem that is reported already.
        if !tokens.eat("}") {
            items.extend(tokens.item(&mut code.statements, problems));
        }
    }
    code.terms = tokens.terms;
    items.shrink_to_fit();
    items
}

/// Reads the value of a `g:on:` directive.
pub fn parse_handler(
    source: &str,
    part: Span32,
    max_depth: usize,
    problems: &mut Problems<'_>,
) -> (Code, Option<ParseError>) {
    let mut tokens = CodeParser::new(source, part, max_depth, 0);
    let mut statements = Vec::new();
    let mut error = None;
    while error.is_none() && tokens.skip_separators() {
        error = tokens.statement(0, false, &mut statements, problems).err();
    }
    (Code { statements, terms: tokens.terms }, error)
}

impl CodeParser<'_> {
    /// Returns whether anything is left.
    fn skip_separators(&mut self) -> bool {
        while self.eat("\n") || self.eat(";") {}
        self.lexeme != Lexeme::End
    }

    /// Skips the rest of a line that has an error, and any braces that it opens beyond `depth`.
    fn skip_line(&mut self, depth: usize) {
        while self.lexeme != Lexeme::End
            && (self.braces > depth || !(self.text() == "\n" || (self.text() == "}" && depth > 0)))
        {
            self.bump();
        }
    }

    fn item(&mut self, out: &mut Vec<Statement>, problems: &mut Problems<'_>) -> Option<Item> {
        let start = self.at;
        let is_async = self.eat("async");
        let mut word = self.text();
        if !DECLARATIONS.has(word) || word == "async" {
            let suggestion = match word {
                "function" | "def" => Some("fn"),
                _ => problems.nearest(word, DECLARATIONS),
            };
            let message = format_args!("{} starts no declaration of a client block.", Quote(word));
            let problem =
                problems.error(CLIENT, if word == "\n" { start } else { self.at }, message);
            let Some(suggestion) = suggestion else {
                self.skip_line(0);
                return None;
            };
            problem.suggest(suggestion);
            word = suggestion;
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
            name: Span32::default(),
            is_async,
            parameters: Vec::new(),
            result: Type::Nothing,
            body: out.len() as u32..out.len() as u32,
            has_signature: false,
            is_valid: false,
        };
        let before = problems.count;
        match self.signature(&mut item, problems) {
            Ok(()) => item.has_signature = true,
            Err(error) => {
                error.report(self.source, CLIENT, problems);
                while !matches!(self.text(), "" | "\n" | "{") {
                    self.bump();
                }
            }
        }
        if self.eat("{") {
            self.block(item.kind == ItemKind::Effect, out, problems);
            item.body.end = out.len() as u32;
        }
        (item.at, item.is_valid) = (start.to(self.last), problems.count == before);
        Some(item)
    }

    /// A name with any dots in it.
    fn path(&mut self, what: &'static str) -> Parsed<Span32> {
        let start = self.name(what)?;
        while self.eat(".") {
            self.name(what)?;
        }
        Ok(start.to(self.last))
    }

    /// A scalar's name, or any other type, which is left to Go.
    fn type_name(&mut self, problems: &mut Problems<'_>) -> Parsed<Type> {
        let start = self.at;
        while self.eat("[") {
            self.expect("`]`")?;
        }
        let name = &self.source[start.to(self.path("a type")?)];
        if !SCALARS.has(name)
            && !PARAMETER_TYPES.has(name)
            && let Some(suggestion) = problems.nearest(name, SCALARS)
        {
            let problem =
                problems.error(CLIENT, name, format_args!("{} is not a type.", Quote(name)));
            problem.suggest(suggestion);
        }
        Ok(Type::named(name))
    }

    fn signature(&mut self, item: &mut Item, problems: &mut Problems<'_>) -> Parsed {
        match item.kind {
            ItemKind::Function => {
                item.name = self.name("the function's name")?;
                self.items(["`(`", "`)`"], |tokens| {
                    let name = tokens.name("a parameter's name")?;
                    item.parameters.push(Member { name, ty: Type::Unknown, parameters: None });
                    let ty = tokens.type_name(problems)?;
                    item.parameters.iter_mut().rev().take(1).for_each(|last| last.ty = ty);
                    Ok(())
                })?;
                if !matches!(self.text(), "{" | "\n") {
                    item.result = self.type_name(problems)?;
                }
            }
            ItemKind::Computed => {
                (item.name, item.result) = (self.name("a name")?, Type::Unknown);
                item.result = self.type_name(problems)?;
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
    fn block(&mut self, in_effect: bool, out: &mut Vec<Statement>, problems: &mut Problems<'_>) {
        while self.braces > 0 && self.skip_separators() {
            if self.eat("}") {
                continue;
            }
            if matches!(self.text(), "fn" | "func" | "async" | "computed")
                && self.second().starts_with(char::is_alphabetic)
            {
                let message = "Declarations do not nest. Is the `}` of the one before missing?";
                problems.error(CLIENT, self.at, message);
                self.braces = 0;
                return;
            }
            let depth = self.braces;

            if let Err(error) = self.statement(depth - 1, in_effect, out, problems) {
                error.report(self.source, CLIENT, problems);
                self.skip_line(depth);
            }
        }
    }

    fn statement_end(&self) -> Parsed {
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
        problems: &mut Problems<'_>,
    ) -> Parsed {
        let start = self.at;
        let first_term = self.terms.len() as u32;
        let mut kind = StatementKind::Broken;
        let result = self.statement_parts(in_effect, &mut kind, problems);
        if result.is_err() && !matches!(kind, StatementKind::Let(..)) {
            kind = StatementKind::Broken;
        }
        let terms = first_term..self.terms.len() as u32;
        out.push(Statement { kind, at: start.to(self.last), depth: depth as u32, terms });
        result
    }

    fn statement_parts(
        &mut self,
        in_effect: bool,
        kind: &mut StatementKind,
        problems: &mut Problems<'_>,
    ) -> Parsed {
        let names_something = matches!(self.text(), "let" | "emit" | "clear")
            && self.second().starts_with(|c: char| c.is_alphabetic() || c == '_');
        match self.text() {
            "let" if names_something => {
                self.bump();
                let name = self.bump();
                *kind = StatementKind::Let(name, Type::Unknown);
                let ty = self.type_name(problems)?;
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
                    StatementKind::Increment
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
