//! The part of a file's analysis that the index keeps, and the keys by which it is found.

use std::hash::{BuildHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use foldhash::quality::FixedState;

use crate::gwdk::name_map::NameMap;
use crate::gwdk::names::{MAX_NAME_BYTES, Mention, NameKind, Names};
use crate::gwdk::route::Route;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::{self, step};
use crate::gwdk::syntax::{Decl, File, FileKind, qualified};
use crate::lang::Location;
use crate::text::{Text, Uri};

pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Identifies what a name refers to. Two mentions refer to the same thing if their keys are equal.
/// For a kind that files do not share, they must also be in the same file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameKey<'a> {
    pub kind: NameKind,
    pub package: &'a str,
    /// The component that a prop or an event belongs to.
    pub owner: &'a str,
    pub name: &'a str,
    declared_at: Span32,
}

impl<'a> NameKey<'a> {
    pub fn shared(kind: NameKind, package: &'a str, name: &'a str) -> Self {
        NameKey { kind, package, owner: "", name, declared_at: Span32::default() }
    }

    /// The key under which the index lists it: its component's, if it has one.
    pub fn listed(self) -> Self {
        match self.kind {
            NameKind::Prop | NameKind::Emit | NameKind::Forward => {
                NameKey::shared(NameKind::Component, self.package, self.owner)
            }
            _ => self,
        }
    }

    /// The key of a prop or an event of this component.
    pub fn member(self, kind: NameKind, name: &'a str) -> Self {
        NameKey { kind, owner: self.name, name, ..self }
    }

    pub fn renamed(self, name: &'a str) -> Self {
        NameKey { name, ..self }
    }
}

/// The key of a list of files in the index.
#[derive(Clone, Copy, Hash)]
pub enum Topic<'a> {
    Declares(NameKey<'a>),
    /// The files that declare it or use it.
    Mentions(NameKey<'a>),
    /// The files that declare any name of this kind in this package.
    InPackage(NameKind, &'a str),
    /// The files that declare this name with this kind, in any package.
    Named(NameKind, &'a str),
    Package(&'a str),
    /// The pages, components and layouts in a folder that have a package.
    Folder(&'a str),
    Implementation(u64),
    /// The files that a limit kept from being read completely.
    Partial,
    All,
}

pub struct Summary {
    pub uri: Uri,
    pub source: Arc<str>,
    /// The editor's text, if the file is open.
    pub text: Option<Text>,
    pub kind: FileKind,
    /// The name of the page, component or layout.
    pub name: Box<str>,
    pub package: Span32,
    /// The package that each alias stands for.
    pub aliases: NameMap<Box<str>, Span32>,
    /// In order.
    pub mentions: Vec<Mention>,
    pub routes: Vec<Route>,
    /// The scope that each persisted store has, by the store's name.
    pub persisted: NameMap<Box<str>, Span32>,
    /// A hash of a component's props, state, client block and view, to find duplicates.
    pub implementation: Option<u64>,
    pub is_partial: bool,
    /// Whether the source is the file's bytes, with none replaced.
    pub is_exact: bool,
    folder: Box<str>,
    /// The index of the first declaration of each shared key, by the key's hash.
    declared: NameMap<u64, u32>,
    /// The indices of the mentions that declare, by their kind and then in order.
    declaring: Vec<u32>,
    /// For a component or a layout, the index of the first use of each other one.
    links: Vec<u32>,
    /// The hashes of its topics, in order.
    topics: Vec<u64>,
    /// A hash of everything that other files' diagnostics can depend on, except the implementation.
    pub interface: u64,
}

impl Summary {
    /// Builds a summary, taking the mentions and aliases out of `names`.
    pub fn new(
        uri: &Uri,
        file: &File,
        names: &mut Names,
        routes: Vec<Route>,
        is_partial: bool,
    ) -> Self {
        let source = &*file.source;
        let name = match file.kind {
            FileKind::Component => file.value("component").unwrap_or_default(),
            FileKind::Page => file.value("page").unwrap_or(&file.stem),
            _ => &file.stem,
        };
        let persisted = file.lines.iter().rev().filter_map(|line| match line.decl {
            Decl::Store { name, scope, .. } => Some((source[name].into(), scope?)),
            _ => None,
        });
        let path = uri.to_file_path().unwrap_or_default();
        let mut summary = Summary {
            uri: uri.clone(),
            source: file.source.clone(),
            text: None,
            kind: file.kind,
            name: name[..name.floor_char_boundary(MAX_NAME_BYTES)].into(),
            package: names.package,
            aliases: std::mem::take(&mut names.aliases),
            mentions: std::mem::take(&mut names.mentions),
            routes,
            persisted: persisted.collect(),
            implementation: implementation(file),
            is_partial,
            is_exact: true,
            folder: path.parent().and_then(Path::to_str).unwrap_or_default().into(),
            declared: NameMap::default(),
            declaring: Vec::new(),
            links: Vec::new(),
            topics: Vec::new(),
            interface: 0,
        };
        summary.mentions.shrink_to_fit();
        (summary.declared, summary.topics, summary.interface) = summary.listing();
        let declaring = (0..).zip(&summary.mentions).filter(|(_, mention)| mention.declares);
        summary.declaring = declaring.map(|(at, _)| at).collect();
        steps::sort_by_key(&mut summary.declaring, |&at| summary.mentions[at as usize].kind as u8);
        let kind = summary.own_key().kind;
        let mut seen = NameMap::default();
        let uses = (0..).zip(&summary.mentions).filter(|(_, it)| it.kind == kind && !it.declares);
        let first_uses = uses.filter(|(_, used)| seen.add(summary.key(used).map(hash)));
        summary.links = first_uses.map(|(index, _)| index).collect();
        summary
    }

    /// Computes the fields `declared`, `topics` and `interface`.
    fn listing(&self) -> (NameMap<u64, u32>, Vec<u64>, u64) {
        let mut declared = NameMap::default();
        let mut interface = Vec::new();
        let mut seen = NameMap::default();
        let mut topics = vec![Topic::All, Topic::Package(self.package())];
        if !self.package.is_empty() && !matches!(self.kind, FileKind::Audit | FileKind::Asset) {
            topics.push(Topic::Folder(&self.folder));
        }
        topics.extend(self.implementation.map(Topic::Implementation));
        topics.extend(self.is_partial.then_some(Topic::Partial));
        let mut topics: Vec<u64> = topics.into_iter().map(hash).collect();
        for (index, mention) in self.mentions.iter().enumerate().filter(|(_, m)| m.kind.is_shared())
        {
            let Some(key) = self.key(mention) else { continue };
            let key_hash = hash(key);
            if !seen.add(key_hash ^ u64::from(mention.declares)) {
                continue;
            }
            if mention.declares {
                declared.insert(key_hash, index as u32);
            }
            // Nothing refers to a page, so what a page uses can close no cycle.
            if mention.declares || (self.kind != FileKind::Page && key.kind == self.own_key().kind)
            {
                interface.push(key_hash ^ u64::from(mention.declares));
            }
            if key == key.listed() {
                topics.push(hash(Topic::Mentions(key)));
                if mention.declares || key.kind == NameKind::Guard {
                    topics.push(hash(Topic::InPackage(key.kind, key.package)));
                }
                if mention.declares {
                    topics.push(hash(Topic::Declares(key)));
                    topics.push(hash(Topic::Named(key.kind, key.name)));
                }
            }
        }
        let routes = self.routes.iter().map(|it| hash((&it.key, it.is_page)));
        let stores = self.persisted.iter().map(|(name, &scope)| hash((name, &self.source[scope])));
        interface.extend(routes.chain(stores).inspect(|_| step()));
        for list in [&mut topics, &mut interface] {
            steps::sort_by_key(list, |&hash| hash);
            list.dedup();
            list.shrink_to_fit();
        }
        (declared, topics, hash((interface, self.package(), self.is_partial)))
    }

    /// The components that a component calls, or a layout's parents, each once.
    pub fn links(&self) -> impl Iterator<Item = NameKey<'_>> {
        self.links.iter().filter_map(|&at| self.key(&self.mentions[at as usize]))
    }

    pub fn package(&self) -> &str {
        &self.source[self.package]
    }

    /// Whether it declares something that another file can use, or might in a part that was not
    /// read.
    pub fn offers_names(&self) -> bool {
        self.kind != FileKind::Page
            || self.is_partial
            || self.declarations(NameKind::Store).next().is_some()
    }

    pub fn folder(&self) -> &str {
        &self.folder
    }

    pub fn topics(&self) -> &[u64] {
        &self.topics
    }

    /// The key of the page, component or layout itself.
    pub fn own_key(&self) -> NameKey<'_> {
        let kind = match self.kind {
            FileKind::Component => NameKind::Component,
            FileKind::Layout => NameKind::Layout,
            _ => NameKind::Page,
        };
        NameKey::shared(kind, self.package(), &self.name)
    }

    /// The package that an alias stands for. The empty alias stands for the file's own package.
    pub fn package_of(&self, alias: &str) -> Option<&str> {
        let package = if alias.is_empty() { &self.package } else { self.aliases.get(alias)? };
        Some(&self.source[*package])
    }

    /// The key of the component that a tag calls.
    pub fn callee<'a>(&'a self, tag: &'a str) -> Option<NameKey<'a>> {
        let (alias, name) = qualified(tag);
        Some(NameKey::shared(NameKind::Component, self.package_of(alias)?, name))
    }

    pub fn name_of(&self, mention: &Mention) -> &str {
        if mention.at.is_empty() { &self.name } else { &self.source[mention.at] }
    }

    /// What a mention means, unless it has an alias that is not declared.
    pub fn key(&self, mention: &Mention) -> Option<NameKey<'_>> {
        step();
        let kind = mention.kind;
        let name = self.name_of(mention);
        let via = &self.source[mention.via];
        Some(match kind {
            NameKind::Prop | NameKind::Emit if via.is_empty() => self.own_key().member(kind, name),
            NameKind::Prop | NameKind::Emit | NameKind::Forward => {
                self.callee(via)?.member(kind, name)
            }
            NameKind::Guard | NameKind::Go => NameKey::shared(kind, via, name),
            _ if kind.is_shared() => NameKey::shared(kind, self.package_of(via)?, name),
            _ => NameKey { declared_at: mention.via, ..NameKey::shared(kind, "", name) },
        })
    }

    /// The mention that a cursor is on.
    pub fn mention_at(&self, offset: usize) -> Option<&Mention> {
        let before = self.mentions.partition_point(|mention| mention.at.start() <= offset);
        let last = self.mentions[..before].last();
        last.filter(|mention| {
            mention.at.touches(offset)
                && !mention.at.is_empty()
                && mention.kind != NameKind::Forward
        })
    }

    pub fn mentions_of<'a>(&'a self, key: NameKey<'a>) -> impl Iterator<Item = &'a Mention> {
        let mentions = self.mentions.iter();
        mentions.filter(move |mention| mention.kind == key.kind && self.key(mention) == Some(key))
    }

    /// Where the file declares a key.
    pub fn declaration(&self, key: NameKey<'_>) -> Option<Span32> {
        if !key.kind.is_shared() {
            return Some(key.declared_at).filter(|declared_at| !declared_at.is_empty());
        }
        let mention = &self.mentions[*self.declared.get(&hash(key))? as usize];
        (self.key(mention) == Some(key)).then_some(mention.at)
    }

    /// The declarations of one kind, in order.
    pub fn declarations(&self, kind: NameKind) -> impl Iterator<Item = &Mention> {
        let mention = |&at: &u32| &self.mentions[at as usize];
        let first = self.declaring.partition_point(|at| (mention(at).kind as u8) < kind as u8);
        self.declaring[first..].iter().map(mention).take_while(move |it| it.kind == kind)
    }

    /// Whether a mention is the name in a closing tag.
    pub fn is_closing(&self, mention: &Mention) -> bool {
        self.source[Span32::new(0, mention.via.or(mention.at).start())].ends_with("</")
    }

    /// The text that the file's spans refer to.
    pub fn text(&self) -> Text {
        self.text.clone().unwrap_or_else(|| Text::from(&*self.source))
    }

    /// Returns a function that turns spans into locations, which all share one text.
    pub fn locator(&self) -> impl FnMut(Span32) -> Location {
        let mut text = None;
        move |at| {
            let text = text.get_or_insert_with(|| self.text()).clone();
            Location { uri: self.uri.clone(), text, span: at.span() }
        }
    }
}

/// Hashes a component's props, state, client block and view, however they are laid out.
fn implementation(file: &File) -> Option<u64> {
    let has_view = file.markups().any(|(_, markup)| !markup.nodes.is_empty());
    if file.kind != FileKind::Component || !has_view {
        return None;
    }
    let lines = ["import", "props", "state"].into_iter().flat_map(|word| file.lines_of(word));
    let blocks = ["props", "client", "view"].into_iter().flat_map(|kind| file.blocks_of(kind));
    let mut hasher = FixedState::default().build_hasher();
    for part in lines.map(|line| line.at).chain(blocks.map(|block| block.at())) {
        let lines = file.source[part]
            .lines()
            .inspect(|_| step())
            .map(str::trim_ascii)
            .filter(|line| !line.is_empty());
        lines.for_each(|line| line.hash(&mut hasher));
    }
    Some(hasher.finish())
}
