//! Semantic tokens. Prose and the bodies of Go, JavaScript and CSS blocks get none.

use crate::gwdk::analysis::Analysis;
use crate::gwdk::at::At;
use crate::gwdk::names::{Kind, Mention};
use crate::gwdk::syntax::{Content, Form, Lexeme, Lexer, Markup, NodeKind, first_word, trim};
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::client::{Builtin, DECLARATIONS, OTHER_KEYWORDS, STATEMENTS};
use crate::gwdk::vocabulary::outer::{Keyword, METHODS, POLICY_VERBS, Role, SCALARS};
use crate::lang::{Token, TokenKind};
use crate::limits::Capped;
use crate::text::Span;

/// Walks a file in order. Resolved names are merged in on the way, and win over their surroundings.
struct Painter<'a> {
    source: &'a str,
    mentions: &'a [Mention],
    /// The end of the last token.
    done: usize,
    span: &'a Span,
    out: &'a mut Capped<Token>,
}

pub fn tokens(analysis: &Analysis, span: &Span, out: &mut Capped<Token>) {
    let (source, mentions) = (&*analysis.file.source, &analysis.summary.mentions);
    let mut painter = Painter { source, mentions, done: 0, span, out };
    let mut start = 0;
    for block in &analysis.file.blocks {
        painter.top_level(At::new(start, block.body.start()));
        match &block.content {
            _ if block.body.start() > span.end || block.body.end() < span.start => {}
            Content::Markup(markup) => painter.markup(markup),
            Content::Opaque if matches!(block.kind(), "policy" | "test") => {
                painter.code(block.body, &[POLICY_VERBS, Words("expect as to")]);
            }
            Content::Opaque => {}
            _ => painter.expression(block.body),
        }
        start = block.body.end();
    }
    painter.top_level(At::new(start, source.len()));
    painter.mentions_before(source.len());
}

fn kind_of(mention: &Mention) -> Option<TokenKind> {
    Some(match mention.kind {
        Kind::Component => TokenKind::Class,
        Kind::Alias => TokenKind::Namespace,
        Kind::Prop | Kind::Computed | Kind::State | Kind::Field => TokenKind::Property,
        Kind::Function | Kind::Endpoint | Kind::Emit => TokenKind::Function,
        Kind::Go => TokenKind::Type,
        Kind::Forward => return None,
        _ => TokenKind::Variable,
    })
}

impl Painter<'_> {
    /// Adds the part of `at` that no token covers yet, one line at a time.
    fn push(&mut self, at: At, kind: TokenKind) {
        let rest = At::new(at.start().max(self.done), at.end());
        if rest.is_empty() {
            return;
        }
        self.done = rest.end();
        if rest.start() > self.span.end || rest.end() < self.span.start {
            return;
        }
        if matches!(
            kind,
            TokenKind::String | TokenKind::Comment | TokenKind::Variable | TokenKind::Class
        ) {
            let lines = self.source[rest].split(['\n', '\r']).filter(|line| !line.is_empty());
            self.out
                .extend(lines.map(|line| Token { span: At::of(self.source, line).span(), kind }));
        } else {
            self.out.push(Token { span: rest.span(), kind });
        }
    }

    fn next_mention(&mut self, end: usize) -> Option<(At, Option<TokenKind>)> {
        let (mention, rest) =
            self.mentions.split_first().filter(|(next, _)| next.at.start() < end)?;
        self.mentions = rest;
        Some((mention.at, kind_of(mention)))
    }

    fn mentions_before(&mut self, end: usize) {
        while let Some((at, kind)) = self.next_mention(end) {
            kind.into_iter().for_each(|kind| self.push(at, kind));
        }
    }

    fn paint(&mut self, at: At, kind: TokenKind) {
        self.mentions_before(at.start());
        while let Some((name, own)) = self.next_mention(at.end()) {
            self.push(At::new(at.start(), name.start()), kind);
            own.into_iter().for_each(|own| self.push(name, own));
        }
        self.push(at, kind);
    }

    fn top_level(&mut self, part: At) {
        for line in self.source[part].lines().map(trim) {
            let (word, rest) = first_word(line);
            let roles = [Role::Metadata, Role::Declaration, Role::Block];
            let keyword = roles.into_iter().find_map(|role| Keyword::find(word, role));
            let is_metadata = keyword.is_some_and(|keyword| keyword.role == Role::Metadata);
            if keyword.is_some() {
                let kind = if is_metadata { TokenKind::Decorator } else { TokenKind::Keyword };
                self.paint(At::of(self.source, word), kind);
            }
            if is_metadata && !rest.contains(['"', ',']) {
                self.paint(At::of(self.source, trim(rest)), TokenKind::Variable);
            } else {
                self.code(At::of(self.source, line), &[METHODS, Words("error cors extends")]);
            }
        }
    }

    fn expression(&mut self, part: At) {
        self.code(part, &[DECLARATIONS, STATEMENTS, OTHER_KEYWORDS]);
    }

    fn code(&mut self, part: At, keywords: &[Words]) {
        let mut lexer = Lexer::new(self.source, part);
        loop {
            let (lexeme, at) = lexer.next();
            let (text, before) = (&self.source[at], &self.source[At::new(0, at.start())]);
            let kind = match lexeme {
                Lexeme::End => return,
                Lexeme::Newline => continue,
                Lexeme::Comment => TokenKind::Comment,
                Lexeme::String => TokenKind::String,
                Lexeme::Number => TokenKind::Number,
                Lexeme::Mark if matches!(text, "." | "(" | ")" | "[" | "]") => continue,
                Lexeme::Mark => TokenKind::Operator,
                Lexeme::Name if before.ends_with('.') => TokenKind::Property,
                Lexeme::Name if self.mentions.first().is_some_and(|next| next.at == at) => {
                    TokenKind::Variable
                }
                Lexeme::Name if text == "persist" && before.trim_ascii_end().ends_with(')') => {
                    TokenKind::Decorator
                }
                Lexeme::Name if keywords.iter().any(|words| words.has(text)) => TokenKind::Keyword,
                Lexeme::Name
                    if self.source[at.end()..].starts_with('(')
                        && Builtin::named(text).is_some() =>
                {
                    TokenKind::Function
                }
                Lexeme::Name if SCALARS.has(text) => TokenKind::Type,
                Lexeme::Name => TokenKind::Variable,
            };
            self.paint(at, kind);
        }
    }

    fn markup(&mut self, markup: &Markup) {
        // The closing tags that are still to come, innermost last.
        let mut closings: Vec<(At, TokenKind)> = Vec::new();
        for node in &markup.nodes {
            while let Some((name, kind)) =
                closings.pop_if(|(name, _)| name.start() < node.at.start())
            {
                self.paint(name, kind);
            }
            let kind = match node.kind {
                NodeKind::Text => continue,
                NodeKind::Await | NodeKind::Branch => {
                    let marker = &self.source[node.opening];
                    let word = &marker[..marker.find([' ', '\t', '\r', '\n']).unwrap_or(0)];
                    self.paint(At::of(self.source, word), TokenKind::Keyword);
                    self.expression(node.name);
                    TokenKind::Keyword
                }
                NodeKind::Element | NodeKind::Call => {
                    self.paint(node.name, TokenKind::Type);
                    TokenKind::Type
                }
            };
            closings.extend(Some((node.closing, kind)).filter(|_| !node.closing.is_empty()));
            for attribute in markup.attributes(node) {
                let is_directive = attribute.directive.is_some();
                self.paint(
                    attribute.name,
                    if is_directive { TokenKind::Decorator } else { TokenKind::Property },
                );
                match attribute.form {
                    Form::Quoted => self.paint(
                        At::new(attribute.value.start() - 1, attribute.at.end()),
                        TokenKind::String,
                    ),
                    Form::Class | Form::Id => self.paint(attribute.at, TokenKind::String),
                    Form::Braced => self.expression(attribute.value),
                    _ => {}
                }
            }
        }
        closings.into_iter().rev().for_each(|(name, kind)| self.paint(name, kind));
    }
}
