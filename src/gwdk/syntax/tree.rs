//! A parsed file: its top-level lines and its blocks, as spans of the source.

use std::sync::Arc;

use super::words::unquote;
use super::{Code, Dialect, FileKind, Item, Markup, Member};
use crate::gwdk::span::Span32;
use crate::gwdk::steps;
use crate::gwdk::vocabulary::outer::Keyword;

pub struct File {
    pub source: Arc<str>,
    pub kind: FileKind,
    /// The file's name without its suffixes.
    pub stem: Box<str>,
    pub lines: Vec<Line>,
    pub blocks: Vec<Block>,
    /// The bodies of the items in `client` blocks. They are dropped once names are resolved.
    pub code: Code,
}

/// A declaration or a line of metadata.
pub struct Line {
    pub at: Span32,
    pub word: Span32,
    /// The keyword that was written, or clearly meant.
    pub keyword: &'static Keyword,
    pub decl: Decl,
}

/// What a line says. A part that is left out is an empty span.
#[derive(Clone, Copy)]
pub enum Decl {
    Package(Span32),
    Import {
        alias: Span32,
        path: Span32,
    },
    Use {
        alias: Span32,
        package: Span32,
    },
    Script,
    Store {
        name: Span32,
        ty: Span32,
        init: Span32,
        scope: Option<Span32>,
    },
    /// A `props` or `state` line.
    GoFields {
        ty: Span32,
        init: Span32,
    },
    /// An `act`, an `api`, or the header of a `fragment`.
    Endpoint {
        name: Span32,
        method: Span32,
        path: Span32,
    },
    /// The value, with any quotes.
    Metadata(Span32),
    /// A line whose error has been reported, with the name that it would declare.
    Broken(Span32),
}

pub struct Block {
    /// The keyword that was written or clearly meant, if any.
    pub keyword: Option<&'static Keyword>,
    pub header: Span32,
    pub word: Span32,
    /// What stands between the word and the brace.
    pub label: Span32,
    /// The lines between the header and the closing line.
    pub body: Span32,
    /// The closing brace, unless that is missing or misplaced.
    pub close: Option<Span32>,
    pub content: Content,
}

pub enum Content {
    Opaque,
    Markup(Markup),
    /// The keys of the records, or the Go function that is called instead. If the block has errors,
    /// it may have been meant to declare more.
    Fields {
        names: Vec<Span32>,
        call: Span32,
        has_errors: bool,
    },
    Members(Vec<Member>),
    Client(Vec<Item>),
}

impl Block {
    /// Its keyword, or nothing if that is unknown.
    pub fn kind(&self) -> &'static str {
        self.keyword.map_or("", |keyword| keyword.word)
    }

    /// All of it.
    pub fn at(&self) -> Span32 {
        self.header.to(self.close.unwrap_or(self.body))
    }

    /// The rules by which a block of some kind counts braces. Plain blocks count none.
    pub fn dialect(kind: &str) -> Option<Dialect> {
        match kind {
            "go" | "policy" | "test" | "" => Some(Dialect::Go),
            "js" | "client" => Some(Dialect::Script),
            "style" => Some(Dialect::Css),
            _ => None,
        }
    }
}

impl File {
    /// The lines that start with `word`, broken ones included.
    pub fn lines_of(&self, word: &'static str) -> impl DoubleEndedIterator<Item = &Line> {
        steps::take(self.lines.len() / 8);
        self.lines.iter().filter(move |line| line.keyword.word == word)
    }

    /// Whether a line that starts with `word` could not be read.
    pub fn has_broken(&self, word: &'static str) -> bool {
        self.lines_of(word).any(|line| matches!(line.decl, Decl::Broken(_)))
    }

    /// The values of the metadata `word`, with any quotes.
    pub fn values(&self, word: &'static str) -> impl DoubleEndedIterator<Item = &str> {
        self.lines_of(word).filter_map(|line| match line.decl {
            Decl::Metadata(value) => Some(&self.source[value]),
            _ => None,
        })
    }

    /// The value of a metadata keyword that takes one. If there are several lines, the last one
    /// counts.
    pub fn value(&self, word: &'static str) -> Option<&str> {
        self.values(word).next_back().map(unquote)
    }

    pub fn blocks_of(&self, kind: &'static str) -> impl Iterator<Item = &Block> {
        steps::take(self.blocks.len() / 8);
        self.blocks.iter().filter(move |block| block.kind() == kind)
    }

    /// The members of the blocks of one kind.
    pub fn members(&self, kind: &'static str) -> impl Iterator<Item = &Member> {
        self.blocks_of(kind).flat_map(|block| match &block.content {
            Content::Members(members) => members.as_slice(),
            _ => &[],
        })
    }

    /// The block whose body holds a cursor.
    pub fn block_at(&self, offset: usize) -> Option<&Block> {
        let before = self.blocks.partition_point(|block| block.body.start() <= offset);
        self.blocks[..before].last().filter(|block| {
            offset <= block.close.map_or(block.body.end(), Span32::start)
                && offset > block.header.end()
        })
    }

    /// The views and fragments.
    pub fn markups(&self) -> impl Iterator<Item = (&Block, &Markup)> {
        self.blocks.iter().inspect(|_| steps::step()).filter_map(|block| match &block.content {
            Content::Markup(markup) => Some((block, markup)),
            _ => None,
        })
    }

    /// The keys of the records in the blocks of one kind.
    pub fn fields(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        let names = self.blocks_of(kind).flat_map(|block| match &block.content {
            Content::Fields { names, .. } => names.as_slice(),
            _ => &[],
        });
        names.inspect(|_| steps::step()).map(|&name| &self.source[name])
    }

    /// Whether it is a page that is rendered on each request.
    pub fn is_request_time(&self) -> bool {
        self.blocks.iter().any(|block| match block.kind() {
            "go" => matches!(&self.source[block.label], "server" | "ssr"),
            kind => kind == "server",
        })
    }

    pub fn package(&self) -> Span32 {
        let named = self.lines_of("package").find_map(|line| match line.decl {
            Decl::Package(name) => Some(name),
            _ => None,
        });
        named.unwrap_or_default()
    }

    /// The span for problems of the whole file: the line that names it, or else its first line.
    pub fn head(&self) -> Span32 {
        let mut lines = ["page", "component", "route", "package"].into_iter();
        let line = lines.find_map(|word| self.lines_of(word).next()).map(|line| line.at);
        line.or(self.blocks.first().map(|block| block.header)).unwrap_or_default()
    }
}
