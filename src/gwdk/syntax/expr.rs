//! Expressions, as terms in postfix order, so that nothing that reads them needs to recurse.

use super::Type;
use super::lexer::{Lexeme, Lexer};
use crate::gwdk::at::At;
use crate::gwdk::fault::{Faults, Quote, TOO_DEEP};

/// The parser recurses, so this bounds its stack whatever the document depth limit is.
const MAX_NESTING: usize = 64;

/// One step of an expression. Its operands are the results of the terms before it.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// The whole of the expression that it completes.
    pub at: At,
    pub op: Op,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Literal(Type),
    Name,
    Member(At),
    /// The operator.
    Unary(At),
    Binary(At),
    /// The function, and the number of arguments.
    Call(At, usize),
    /// The same, after the receiver.
    Method(At, usize),
    /// A condition and two results.
    If,
    /// The number of arms. It follows the subject, and a pattern and a result for each arm.
    Switch(usize),
    /// An index, a record, a list or a fetch, with this many operands, whose type only Go knows.
    Opaque(usize),
    Await,
}

/// Why reading stopped.
#[derive(Clone, Copy)]
pub enum Stop {
    Expected(At, &'static str),
    TooDeep(At, usize),
}

impl Stop {
    pub fn report(self, source: &str, code: &'static str, faults: &mut Faults<'_>) {
        match self {
            Stop::Expected(at, what) => {
                faults.error(code, at, format_args!("Expected {what} at {}.", Quote(&source[at])))
            }
            Stop::TooDeep(at, limit) => {
                let message =
                    format_args!("This is nested over {limit} deep, so it is not checked.");
                faults.warning(TOO_DEEP, at, message)
            }
        };
    }
}

pub type Step<T = ()> = Result<T, Stop>;

pub struct Tokens<'a> {
    pub source: &'a str,
    lexer: Lexer<'a>,
    pub lexeme: Lexeme,
    /// The token that comes next.
    pub at: At,
    text: &'a str,
    /// The last token that was passed, line breaks aside.
    pub last: At,
    /// Where terms are put.
    pub terms: Vec<Term>,
    /// The braces that were passed and not yet closed.
    pub braces: usize,
    /// The brackets that are open in this expression, inside which line breaks mean nothing.
    pub brackets: usize,
    nesting: usize,
    max_nesting: usize,
}

/// Reads `part`, which is one expression. After a fault, the terms are those read before it.
pub fn parse_expression(source: &str, part: At, max_depth: usize) -> (Vec<Term>, Option<Stop>) {
    let mut tokens = Tokens::new(source, part, max_depth, 1);
    let stop = tokens.expression().and_then(|()| tokens.end("an operator")).err();
    (tokens.terms, stop)
}

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 3,
        "+" | "-" => 4,
        "*" | "/" | "%" => 5,
        _ => return None,
    })
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str, part: At, max_depth: usize, brackets: usize) -> Self {
        let mut tokens = Tokens {
            source,
            lexer: Lexer::new(source, part),
            lexeme: Lexeme::Newline,
            at: At::default(),
            text: "",
            last: part,
            terms: Vec::new(),
            braces: 0,
            brackets,
            nesting: 0,
            max_nesting: max_depth.min(MAX_NESTING),
        };
        tokens.bump();
        tokens
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Passes a token, and returns it.
    pub fn bump(&mut self) -> At {
        let passed = self.at;
        if !matches!(self.lexeme, Lexeme::Newline | Lexeme::End) {
            self.last = passed;
        }
        match self.text() {
            "{" => self.braces += 1,
            "}" => self.braces = self.braces.saturating_sub(1),
            _ => {}
        }
        loop {
            (self.lexeme, self.at) = self.lexer.next();
            let is_blank = self.lexeme == Lexeme::Newline && self.brackets > 0;
            if self.lexeme != Lexeme::Comment && !is_blank {
                self.text = &self.source[self.at];
                return passed;
            }
        }
    }

    /// The token after the next.
    pub fn second(&self) -> &'a str {
        &self.source[self.lexer.clone().next().1]
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.text() == token;
        if is_next {
            self.bump();
        }
        is_next
    }

    pub fn expected<T>(&self, what: &'static str) -> Step<T> {
        let is_missing = matches!(self.lexeme, Lexeme::Newline | Lexeme::End);
        Err(Stop::Expected(if is_missing { self.last } else { self.at }, what))
    }

    /// Passes a token, which is given in backticks.
    pub fn expect(&mut self, token: &'static str) -> Step {
        if self.eat(&token[1..token.len() - 1]) { Ok(()) } else { self.expected(token) }
    }

    pub fn name(&mut self, what: &'static str) -> Step<At> {
        if self.lexeme == Lexeme::Name { Ok(self.bump()) } else { self.expected(what) }
    }

    pub fn end(&self, what: &'static str) -> Step {
        if self.lexeme == Lexeme::End { Ok(()) } else { self.expected(what) }
    }

    fn push(&mut self, start: At, op: Op) {
        self.terms.push(Term { at: start.to(self.last), op });
    }

    /// Runs `read` one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        if self.nesting >= self.max_nesting {
            return Err(Stop::TooDeep(self.at.or(self.last), self.max_nesting));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// Reads what lies between two brackets.
    fn between<T>(
        &mut self,
        [open, close]: [&'static str; 2],
        read: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Step<T> {
        self.brackets += 1;
        let result = self.expect(open).and_then(|()| read(self));
        self.brackets -= 1;
        result.and_then(|result| self.expect(close).map(|()| result))
    }

    /// Reads items between two brackets, divided by commas, and counts them.
    pub fn items(
        &mut self,
        brackets: [&'static str; 2],
        mut item: impl FnMut(&mut Self) -> Step,
    ) -> Step<usize> {
        self.between(brackets, |tokens| {
            let mut count = 0;
            while tokens.text() != &brackets[1][1..2] {
                item(tokens)?;
                count += 1;
                if !tokens.eat(",") {
                    break;
                }
            }
            Ok(count)
        })
    }

    pub fn arguments(&mut self) -> Step<usize> {
        self.items(["`(`", "`)`"], Self::expression)
    }

    pub fn expression(&mut self) -> Step {
        self.nested(|tokens| tokens.binary(0))
    }

    fn binary(&mut self, loosest: u8) -> Step {
        let start = self.at;
        self.unary()?;
        while let Some(own) = precedence(self.text()).filter(|&own| own > loosest) {
            let operator = self.bump();
            self.binary(own)?;
            self.push(start, Op::Binary(operator));
        }
        Ok(())
    }

    fn unary(&mut self) -> Step {
        let start = self.at;
        if let word @ ("!" | "-" | "await") = self.text() {
            self.bump();
            self.nested(Self::unary)?;
            self.push(start, if word == "await" { Op::Await } else { Op::Unary(start) });
            return Ok(());
        }
        let op = self.primary()?;
        op.into_iter().for_each(|op| self.push(start, op));
        loop {
            let op = if self.eat(".") {
                let name = self.name("a field's name")?;
                if self.text() == "(" {
                    Op::Method(name, self.arguments()?)
                } else {
                    Op::Member(name)
                }
            } else if self.text() == "[" {
                self.between(["`[`", "`]`"], Self::expression).map(|()| Op::Opaque(2))?
            } else {
                return Ok(());
            };
            self.push(start, op);
        }
    }

    /// Reads an operand, and returns its last term. Parentheses add none.
    fn primary(&mut self) -> Step<Option<Op>> {
        let ty = match (self.lexeme, self.text()) {
            (Lexeme::Number, number) if number.contains('.') => Type::Float,
            (Lexeme::Number, _) => Type::Int,
            (Lexeme::String, _) => Type::String,
            (_, "true" | "false") => Type::Bool,
            (_, "nil" | "null") => Type::Unknown,
            (_, "(") => return self.between(["`(`", "`)`"], Self::expression).map(|()| None),
            _ => return self.compound().map(Some),
        };
        self.bump();
        Ok(Some(Op::Literal(ty)))
    }

    fn compound(&mut self) -> Step<Op> {
        match self.text() {
            "[" => self.items(["`[`", "`]`"], Self::expression).map(Op::Opaque),
            "{" => self.items(["`{`", "`}`"], Self::field).map(Op::Opaque),
            "if" => self.conditional(),
            // These two words are not reserved, so a field may bear either name.
            "switch" | "match"
                if self
                    .second()
                    .starts_with(|c: char| c.is_alphanumeric() || "_(\"".contains(c)) =>
            {
                self.switch()
            }
            "fetchJSON" => {
                self.bump();
                self.go_type_argument()?;
                self.arguments().map(Op::Opaque)
            }
            _ => {
                let name = self.name("a value")?;
                Ok(if self.text() == "(" { Op::Call(name, self.arguments()?) } else { Op::Name })
            }
        }
    }

    fn field(&mut self) -> Step {
        if !matches!(self.lexeme, Lexeme::Name | Lexeme::String) {
            return self.expected("a field's name");
        }
        self.bump();
        self.expect("`:`")?;
        self.expression()
    }

    fn go_type_argument(&mut self) -> Step {
        self.expect("`[`")?;
        let mut depth = 1usize;
        while depth > 0 {
            match self.text() {
                "[" => depth += 1,
                "]" => depth -= 1,
                "" | "\n" | "(" => return self.expected("`]`"),
                _ => {}
            }
            self.bump();
        }
        Ok(())
    }

    fn conditional(&mut self) -> Step<Op> {
        self.bump();
        self.expression()?;
        self.between(["`{`", "`}`"], Self::expression)?;
        self.expect("`else`")?;
        match self.text() {
            "if" => self.expression()?,
            _ => self.between(["`{`", "`}`"], Self::expression)?,
        }
        Ok(Op::If)
    }

    fn switch(&mut self) -> Step<Op> {
        self.bump();
        self.expression()?;
        self.between(["`{`", "`}`"], |tokens| {
            let mut arms = 0;
            while tokens.text() != "}" || arms == 0 {
                let start = tokens.at;
                let mut patterns = 0;
                if !tokens.eat("default") {
                    tokens.expect("`case`")?;
                    while patterns == 0 || tokens.eat(",") {
                        tokens.expression()?;
                        patterns += 1;
                    }
                }
                if patterns != 1 {
                    tokens.push(start, Op::Opaque(patterns));
                }
                tokens.expect("`:`")?;
                tokens.expression()?;
                let _ = tokens.eat(";") || tokens.eat(",");
                arms += 1;
            }
            Ok(Op::Switch(arms))
        })
    }
}
