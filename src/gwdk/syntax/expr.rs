//! The expression parser. It produces terms in postfix order, so that code which reads them needs
//! only a stack and never recurses.

use super::Type;
use super::lexer::{Lexeme, Lexer};
use crate::gwdk::problem::{Problems, Quote, TOO_DEEP};
use crate::gwdk::span::Span32;

/// The parser recurses, so this bounds its stack whatever the document depth limit is.
const MAX_NESTING: usize = 64;

/// One step of an expression. Its operands are the results of the terms before it.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// The whole of the expression that it completes.
    pub at: Span32,
    pub op: Op,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Literal(Type),
    Name,
    Member(Span32),
    /// The operator.
    Unary(Span32),
    Binary(Span32),
    /// The function, and the number of arguments.
    Call(Span32, u32),
    /// The same, after the receiver.
    Method(Span32, u32),
    /// A condition and two results.
    If,
    /// The number of arms. It follows the subject, and a pattern and a result for each arm.
    Switch(u32),
    /// An index, a record, a list or a fetch, with this many operands, whose type only Go knows.
    Opaque(u32),
    Await,
}

/// Why parsing stopped.
#[derive(Clone, Copy)]
pub enum ParseError {
    Expected(Span32, &'static str),
    TooDeep(Span32, usize),
}

impl ParseError {
    pub fn report(self, source: &str, code: &'static str, problems: &mut Problems<'_>) {
        match self {
            ParseError::Expected(at, what) => {
                problems.error(code, at, format_args!("Expected {what} at {}.", Quote(&source[at])))
            }
            ParseError::TooDeep(at, limit) => {
                let message =
                    format_args!("This is nested over {limit} deep, so it is not checked.");
                problems.warning(TOO_DEEP, at, message)
            }
        };
    }
}

pub type Parsed<T = ()> = Result<T, ParseError>;

pub struct CodeParser<'a> {
    pub source: &'a str,
    lexer: Lexer<'a>,
    pub lexeme: Lexeme,
    /// The token that comes next.
    pub at: Span32,
    text: &'a str,
    /// The last token that was consumed, not counting line breaks.
    pub last: Span32,
    /// Where terms are put.
    pub terms: Vec<Term>,
    /// How many braces are open.
    pub braces: usize,
    /// The brackets that are open in this expression, inside which line breaks mean nothing.
    pub brackets: usize,
    nesting: usize,
    max_nesting: usize,
}

/// Reads `part`, which is one expression. After a problem, the terms are those read before it.
pub fn parse_expression(
    source: &str,
    part: Span32,
    max_depth: usize,
) -> (Vec<Term>, Option<ParseError>) {
    let mut tokens = CodeParser::new(source, part, max_depth, 1);
    let error = tokens.expression().and_then(|()| tokens.end("an operator")).err();
    (tokens.terms, error)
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

impl<'a> CodeParser<'a> {
    pub fn new(source: &'a str, part: Span32, max_depth: usize, brackets: usize) -> Self {
        let mut tokens = CodeParser {
            source,
            lexer: Lexer::new(source, part),
            lexeme: Lexeme::Newline,
            at: Span32::default(),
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

    /// Consumes a token and returns its span.
    pub fn bump(&mut self) -> Span32 {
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

    pub fn expected<T>(&self, what: &'static str) -> Parsed<T> {
        let is_missing = matches!(self.lexeme, Lexeme::Newline | Lexeme::End);
        Err(ParseError::Expected(if is_missing { self.last } else { self.at }, what))
    }

    /// Consumes a token. It is given in backticks, as the error message shows it.
    pub fn expect(&mut self, token: &'static str) -> Parsed {
        if self.eat(&token[1..token.len() - 1]) { Ok(()) } else { self.expected(token) }
    }

    pub fn name(&mut self, what: &'static str) -> Parsed<Span32> {
        if self.lexeme == Lexeme::Name { Ok(self.bump()) } else { self.expected(what) }
    }

    pub fn end(&self, what: &'static str) -> Parsed {
        if self.lexeme == Lexeme::End { Ok(()) } else { self.expected(what) }
    }

    fn push(&mut self, start: Span32, op: Op) {
        self.terms.push(Term { at: start.to(self.last), op });
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= self.max_nesting {
            return Err(ParseError::TooDeep(self.at.or(self.last), self.max_nesting));
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    /// Reads what lies between two brackets.
    fn between<T>(
        &mut self,
        [open, close]: [&'static str; 2],
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.brackets += 1;
        let result = self.expect(open).and_then(|()| parse(self));
        self.brackets -= 1;
        result.and_then(|result| self.expect(close).map(|()| result))
    }

    /// Reads items between two brackets, divided by commas, and counts them.
    pub fn items(
        &mut self,
        brackets: [&'static str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed,
    ) -> Parsed<u32> {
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

    pub fn arguments(&mut self) -> Parsed<u32> {
        self.items(["`(`", "`)`"], Self::expression)
    }

    pub fn expression(&mut self) -> Parsed {
        self.nested(|tokens| tokens.binary(0))
    }

    fn binary(&mut self, loosest: u8) -> Parsed {
        let start = self.at;
        self.unary()?;
        while let Some(own) = precedence(self.text()).filter(|&own| own > loosest) {
            let operator = self.bump();
            self.binary(own)?;
            self.push(start, Op::Binary(operator));
        }
        Ok(())
    }

    fn unary(&mut self) -> Parsed {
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
    fn primary(&mut self) -> Parsed<Option<Op>> {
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

    fn compound(&mut self) -> Parsed<Op> {
        let starts_operand = |c: char| c.is_alphanumeric() || "_(\"".contains(c);
        match self.text() {
            "[" => self.items(["`[`", "`]`"], Self::expression).map(Op::Opaque),
            "{" => self.items(["`{`", "`}`"], Self::field).map(Op::Opaque),
            "if" => self.conditional(),
            // These two words are not reserved, so a field may have either name.
            "switch" | "match" if self.second().starts_with(starts_operand) => self.switch(),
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

    fn field(&mut self) -> Parsed {
        if !matches!(self.lexeme, Lexeme::Name | Lexeme::String) {
            return self.expected("a field's name");
        }
        self.bump();
        self.expect("`:`")?;
        self.expression()
    }

    fn go_type_argument(&mut self) -> Parsed {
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

    fn conditional(&mut self) -> Parsed<Op> {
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

    fn switch(&mut self) -> Parsed<Op> {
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
