//! A file's structure for the editor: its outline, its folds, and its part in a workspace search.

use crate::gwdk::names::NameKind;
use crate::gwdk::project::Summary;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::{self, BYTES_PER_STEP};
use crate::gwdk::syntax::{Block, Content, Decl, File, ItemKind, Line, NodeKind, first_word, trim};
use crate::gwdk::vocabulary::outer::Role;
use crate::lang::{Fold, FoldKind, Symbol, SymbolKind, WorkspaceSymbol};
use crate::limits::Capped;
use crate::text::{Text, clip};

const MAX_NAME_CHARS: usize = 120;

fn symbol(name: &str, kind: SymbolKind, all: Span32, name_at: Span32) -> Symbol {
    let name = clip(name, MAX_NAME_CHARS);
    let name_span = name_at.or(all).span();
    Symbol { name, detail: None, kind, span: all.span(), name_span, parent: None }
}

fn line_symbol(source: &str, line: &Line) -> Symbol {
    let word = line.keyword.word;
    let (name, detail) = match line.decl {
        Decl::Package(name) | Decl::Broken(name) => (name, Span32::default()),
        Decl::Metadata(name) if matches!(word, "page" | "component") => (name, Span32::default()),
        Decl::Use { alias, package } => (alias, package),
        Decl::Store { name, ty, .. } => (name, ty),
        Decl::Endpoint { name, method, path } => {
            (name, Span32::new(method.start(), (path.end() + 1).min(line.at.end())))
        }
        Decl::Metadata(detail)
        | Decl::Import { path: detail, .. }
        | Decl::GoFields { ty: detail, .. } => (Span32::default(), detail),
        Decl::Script => Default::default(),
    };
    let kind = match word {
        "package" => SymbolKind::Package,
        "page" | "use" | "import" => SymbolKind::Module,
        "component" => SymbolKind::Class,
        "act" | "api" => SymbolKind::Method,
        "store" => SymbolKind::Variable,
        _ => SymbolKind::Property,
    };
    let label = format!("{word} {}", clip(&source[name], MAX_NAME_CHARS));
    let detail = (!detail.is_empty()).then(|| clip(&source[detail], MAX_NAME_CHARS));
    Symbol { detail, ..symbol(trim(&label), kind, line.at, name.or(line.word)) }
}

fn block_symbol(source: &str, block: &Block) -> Symbol {
    let header = source[block.header].split_ascii_whitespace().take(8);
    let words = header.map(|word| first_word(word.trim_start_matches('"')).0);
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let name = if words.is_empty() { "block".to_owned() } else { words.join(" ") };
    symbol(&name, SymbolKind::Field, block.at(), block.word)
}

pub fn outline(file: &File, out: &mut Capped<Symbol>) {
    let source = &*file.source;
    let mut lines = file.lines.iter().filter(|line| line.keyword.role != Role::Block).peekable();
    let mut parents = Vec::new();
    for block in &file.blocks {
        // An old endpoint block is recorded as a line too.
        let before = std::iter::from_fn(|| lines.next_if(|line| line.at <= block.header));
        let before = before.filter(|line| line.at != block.header);
        out.extend(before.map(|line| line_symbol(source, line)));
        parents.push(out.items().len());
        if !out.push(block_symbol(source, block)) {
            return;
        }
    }
    out.extend(lines.map(|line| line_symbol(source, line)));
    for (block, parent) in file.blocks.iter().zip(parents) {
        let child = |kind, all: Span32, name: Span32| Symbol {
            parent: Some(parent),
            ..symbol(&source[name], kind, all, name)
        };
        match &block.content {
            Content::Fields { names, .. } if block.kind() != "paths" => {
                out.extend(names.iter().map(|&name| child(SymbolKind::Property, name, name)));
            }
            Content::Members(members) => {
                let kind =
                    if block.kind() == "emits" { SymbolKind::Event } else { SymbolKind::Property };
                out.extend(members.iter().map(|member| child(kind, member.name, member.name)));
            }
            Content::Client(items) => {
                out.extend(items.iter().filter(|item| !item.name.is_empty()).map(|item| {
                    let kind = match item.kind {
                        ItemKind::Function => SymbolKind::Function,
                        ItemKind::Computed => SymbolKind::Property,
                        ItemKind::Hook | ItemKind::Effect => SymbolKind::Event,
                        ItemKind::Ref | ItemKind::Use => SymbolKind::Variable,
                    };
                    child(kind, item.at, item.name)
                }))
            }
            _ => {}
        }
    }
}

pub fn folds(file: &File, text: &Text, out: &mut Capped<Fold>) {
    let source = &*file.source;
    // The last `shown_lines` lines, which hold the closing brace or tag, stay visible.
    let fold = |at: Span32, shown_lines: usize, kind| {
        let first_break = source[at].find('\n');
        steps::take(1 + first_break.unwrap_or(at.span().len()) / BYTES_PER_STEP);
        first_break?;
        let (first_line, end) = (text.line_of(at.start()), text.line_of(at.end()));
        let last_line = end.checked_sub(shown_lines).filter(|&last| last > first_line)?;
        Some(Fold { first_line, last_line, kind })
    };
    out.extend(file.blocks.iter().filter_map(|block| fold(block.at(), 1, None)));
    let mut inner: Vec<(u32, Span32)> = Vec::new();
    for block in &file.blocks {
        match &block.content {
            Content::Client(items) => inner.extend(items.iter().map(|item| (0, item.at))),
            Content::Markup(markup) => {
                let nodes = markup.nodes.iter().filter(|node| node.kind != NodeKind::Text);
                inner.extend(nodes.map(|node| (node.depth, node.at)));
            }
            _ => {}
        }
    }
    steps::sort_by_key(&mut inner, |&(depth, _)| depth);
    let mut taken = foldhash::HashSet::default();
    let inner = inner.into_iter().filter_map(|(_, at)| fold(at, 1, None));
    out.extend(inner.filter(|fold| taken.insert(fold.first_line)));
    let mut lines = source.lines().map(trim);
    let is_comment = |line: &&str| line.starts_with("//");
    while !out.is_cut()
        && let Some(first) = lines.find(is_comment)
    {
        let last = lines.by_ref().take_while(is_comment).last().unwrap_or(first);
        let comment = Span32::of(source, first).to(Span32::of(source, last));
        out.extend(fold(comment, 0, Some(FoldKind::Comment)));
    }
}

/// Adds a file's declarations whose names hold the characters of `query` in order, in any case.
/// Returns whether there is room for more.
pub fn search(file: &Summary, query: &str, out: &mut Capped<WorkspaceSymbol>) -> bool {
    let mut locate = file.locator();
    out.extend(file.mentions.iter().filter(|mention| mention.declares).filter_map(|mention| {
        let (kind, container) = match mention.kind {
            NameKind::Page | NameKind::Layout => (SymbolKind::Module, file.package()),
            NameKind::Component => (SymbolKind::Class, file.package()),
            NameKind::Prop | NameKind::Computed => (SymbolKind::Property, &*file.name),
            NameKind::Emit => (SymbolKind::Event, &*file.name),
            NameKind::Store | NameKind::Ref => (SymbolKind::Variable, &*file.name),
            NameKind::Endpoint => (SymbolKind::Method, &*file.name),
            NameKind::Function => (SymbolKind::Function, &*file.name),
            _ => return None,
        };
        let name = file.name_of(mention);
        let mut rest = name.chars();
        let matches = query.chars().all(|wanted| rest.any(|c| c.eq_ignore_ascii_case(&wanted)));
        (matches && !name.is_empty()).then(|| WorkspaceSymbol {
            name: clip(name, MAX_NAME_CHARS),
            kind,
            container: (!container.is_empty()).then(|| clip(container, MAX_NAME_CHARS)),
            location: locate(mention.at),
        })
    }));
    !out.is_cut()
}
