//! Semantic tokens. Prose and the bodies of Go, JavaScript and CSS blocks get none.

use crate::gwdk::analysis::Analysis;
use crate::gwdk::names::{Mention, NameKind};
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{Content, Form, Lexeme, Lexer, Markup, NodeKind, first_word, trim};
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::client::{Builtin, DECLARATIONS, OTHER_KEYWORDS, STATEMENTS};
use crate::gwdk::vocabulary::outer::{Keyword, METHODS, POLICY_VERBS, Role, SCALARS};
use crate::lang::{Token, TokenKind};
use crate::limits::Capped;
use crate::text::Span;

/// Walks a file in order and emits tokens. Resolved names are merged in, and take precedence over
/// the token around them.
struct Highlighter<'a> {
    source: &'a str,
    mentions: &'a [Mention],
    /// The end of the last token.
    done: usize,
    span: &'a Span,
    out: &'a mut Capped<Token>,
}

pub fn tokens(analysis: &Analysis, span: &Span, out: &mut Capped<Token>) {
    let source = &*analysis.file.source;
    let mentions = &analysis.summary.mentions;
    let mut highlighter = Highlighter { source, mentions, done: 0, span, out };
    let mut start = 0;
    for block in &analysis.file.blocks {
        highlighter.top_level(Span32::new(start, block.body.start()));
        match &block.content {
            _ if block.body.start() > span.end || block.body.end() < span.start => {}
            Content::Markup(markup) => highlighter.markup(markup),
            Content::Opaque if matches!(block.kind(), "policy" | "test") => {
                highlighter.code(block.body, &[POLICY_VERBS, Words("expect as to")]);
            }
            Content::Opaque => {}
            _ => highlighter.expression(block.body),
        }
        start = block.body.end();
    }
    highlighter.top_level(Span32::new(start, source.len()));
    highlighter.mentions_before(source.len());
}

fn kind_of(mention: &Mention) -> Option<TokenKind> {
    Some(match mention.kind {
        NameKind::Component => TokenKind::Class,
        NameKind::Alias => TokenKind::Namespace,
        NameKind::Prop | NameKind::Computed | NameKind::State | NameKind::Field => {
            TokenKind::Property
        }
        NameKind::Function | NameKind::Endpoint | NameKind::Emit => TokenKind::Function,
        NameKind::Go => TokenKind::Type,
        NameKind::Forward => return None,
        _ => TokenKind::Variable,
    })
}

impl Highlighter<'_> {
    /// Adds the part of `at` that no token covers yet, one line at a time.
    fn push(&mut self, at: Span32, kind: TokenKind) {
        step();
        let rest = Span32::new(at.start().max(self.done), at.end());
        if rest.is_empty() {
            return;
        }
        self.done = rest.end();
        if rest.start() > self.span.end || rest.end() < self.span.start {
            return;
        }
        use TokenKind::{Class, Comment, String, Variable};
        if matches!(kind, String | Comment | Variable | Class) {
            let lines = self.source[rest].split(['\n', '\r']).filter(|line| !line.is_empty());
            self.out.extend(
                lines.map(|line| Token { span: Span32::of(self.source, line).span(), kind }),
            );
        } else {
            self.out.push(Token { span: rest.span(), kind });
        }
    }

    fn next_mention(&mut self, end: usize) -> Option<(Span32, Option<TokenKind>)> {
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

    fn highlight(&mut self, at: Span32, kind: TokenKind) {
        self.mentions_before(at.start());
        while let Some((name, own)) = self.next_mention(at.end()) {
            self.push(Span32::new(at.start(), name.start()), kind);
            own.into_iter().for_each(|own| self.push(name, own));
        }
        self.push(at, kind);
    }

    fn top_level(&mut self, part: Span32) {
        for line in self.source[part].lines().map(trim) {
            let (word, rest) = first_word(line);
            let roles = [Role::Metadata, Role::Declaration, Role::Block];
            let keyword = roles.into_iter().find_map(|role| Keyword::find(word, role));
            let is_metadata = keyword.is_some_and(|keyword| keyword.role == Role::Metadata);
            if keyword.is_some() {
                let kind = if is_metadata { TokenKind::Decorator } else { TokenKind::Keyword };
                self.highlight(Span32::of(self.source, word), kind);
            }
            if is_metadata && !rest.contains(['"', ',']) {
                self.highlight(Span32::of(self.source, trim(rest)), TokenKind::Variable);
            } else {
                self.code(Span32::of(self.source, line), &[METHODS, Words("error cors extends")]);
            }
        }
    }

    fn expression(&mut self, part: Span32) {
        self.code(part, &[DECLARATIONS, STATEMENTS, OTHER_KEYWORDS]);
    }

    fn code(&mut self, part: Span32, keywords: &[Words]) {
        let mut lexer = Lexer::new(self.source, part);
        loop {
            let (lexeme, at) = lexer.next();
            let (text, before) = (&self.source[at], &self.source[Span32::new(0, at.start())]);
            let kind = match lexeme {
                Lexeme::End => return,
                Lexeme::Newline => continue,
                Lexeme::Comment => TokenKind::Comment,
                Lexeme::String => TokenKind::String,
                Lexeme::Number => TokenKind::Number,
                Lexeme::Punctuation if matches!(text, "." | "(" | ")" | "[" | "]") => continue,
                Lexeme::Punctuation => TokenKind::Operator,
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
            self.highlight(at, kind);
        }
    }

    fn markup(&mut self, markup: &Markup) {
        // The closing tags that are still to come, innermost last.
        let mut closings: Vec<(Span32, TokenKind)> = Vec::new();
        for node in &markup.nodes {
            while let Some((name, kind)) =
                closings.pop_if(|(name, _)| name.start() < node.at.start())
            {
                self.highlight(name, kind);
            }
            let kind = match node.kind {
                NodeKind::Text => continue,
                NodeKind::Await | NodeKind::Branch => {
                    let marker = &self.source[node.opening];
                    let word = &marker[..marker.find([' ', '\t', '\r', '\n']).unwrap_or(0)];
                    self.highlight(Span32::of(self.source, word), TokenKind::Keyword);
                    self.expression(node.name);
                    TokenKind::Keyword
                }
                NodeKind::Element | NodeKind::Call => {
                    self.highlight(node.name, TokenKind::Type);
                    TokenKind::Type
                }
            };
            closings.extend(Some((node.closing, kind)).filter(|_| !node.closing.is_empty()));
            for attribute in markup.attributes(node) {
                let is_directive = attribute.directive.is_some();
                let kind = if is_directive { TokenKind::Decorator } else { TokenKind::Property };
                self.highlight(attribute.name, kind);
                match attribute.form {
                    Form::Quoted => self.highlight(
                        Span32::new(attribute.value.start() - 1, attribute.at.end()),
                        TokenKind::String,
                    ),
                    Form::Class | Form::Id => self.highlight(attribute.at, TokenKind::String),
                    Form::Braced => self.expression(attribute.value),
                    _ => {}
                }
            }
        }
        closings.into_iter().rev().for_each(|(name, kind)| self.highlight(name, kind));
    }
}
