//! The part of a file's analysis that the index keeps, and the keys by which it is found.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::gwdk::at::At;
use crate::gwdk::names::{Kind, Mention};
use crate::gwdk::route::Route;
use crate::gwdk::syntax::{Decl, File, FileKind, qualified};
use crate::lang::Location;
use crate::text::{Text, Uri};

/// A name is hashed or copied again for each mention that it qualifies.
pub const MAX_NAME_BYTES: usize = 1024;

pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The identity of a thing. Two mentions mean the same thing when their keys are equal, and for a
/// kind that files do not share, when they are in the same file too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    pub kind: Kind,
    pub package: &'a str,
    /// The component that a prop or an event belongs to.
    pub owner: &'a str,
    pub name: &'a str,
    home: At,
}

impl<'a> Key<'a> {
    pub fn shared(kind: Kind, package: &'a str, name: &'a str) -> Self {
        Key { kind, package, owner: "", name, home: At::default() }
    }

    /// The key under which the index lists it: its component's, if it has one.
    pub fn listed(self) -> Self {
        match self.kind {
            Kind::Prop | Kind::Emit | Kind::Forward => {
                Key::shared(Kind::Component, self.package, self.owner)
            }
            _ => self,
        }
    }

    /// The key of a prop or an event of this component.
    pub fn member(self, kind: Kind, name: &'a str) -> Self {
        Key { kind, owner: self.name, name, ..self }
    }

    pub fn renamed(self, name: &'a str) -> Self {
        Key { name, ..self }
    }
}

/// A list of files that the index keeps.
#[derive(Clone, Copy, Hash)]
pub enum Topic<'a> {
    Declares(Key<'a>),
    /// Those that declare it or use it.
    Mentions(Key<'a>),
    /// Those that declare something of a kind in a package.
    Offers(Kind, &'a str),
    /// Those that declare something of a kind and a name, in any package.
    Named(Kind, &'a str),
    Package(&'a str),
    Folder(&'a str),
    Implementation(u64),
    /// Those that a limit kept from being read whole.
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
    pub package: At,
    /// The package that each alias stands for.
    pub aliases: HashMap<Box<str>, At>,
    /// In order.
    pub mentions: Vec<Mention>,
    pub routes: Vec<Route>,
    /// The scope that each persisted store has, by the store's name.
    pub persisted: HashMap<Box<str>, At>,
    /// A hash of what makes a component do what it does.
    pub implementation: Option<u64>,
    pub is_partial: bool,
    /// Whether the source is the file's bytes, with none replaced.
    pub is_exact: bool,
    folder: Box<str>,
    /// The index of the first declaration of each shared key, by the key's hash.
    declared: HashMap<u64, u32>,
    /// The indices of the mentions that declare, by their kind and then in order.
    declaring: Vec<u32>,
    /// The index of the first use of each other file of its own kind.
    links: Vec<u32>,
    /// The hashes of its topics, in order.
    topics: Vec<u64>,
    /// A hash of what other files' diagnostics can depend on, the implementation aside.
    pub interface: u64,
}

impl Summary {
    pub fn new(
        uri: &Uri,
        file: &File,
        mentions: Vec<Mention>,
        routes: Vec<Route>,
        is_partial: bool,
    ) -> Self {
        let source = &*file.source;
        let name = match file.kind {
            FileKind::Component => file.value("component").unwrap_or_default(),
            FileKind::Page => file.value("page").unwrap_or(&file.stem),
            _ => &file.stem,
        };
        let is_short = |at: &At| at.span().len() <= MAX_NAME_BYTES;
        let (mut aliases, mut persisted) = (HashMap::default(), HashMap::default());
        for line in file.lines.iter().rev() {
            match line.decl {
                Decl::Use { alias, package } if is_short(&alias) && is_short(&package) => {
                    aliases.insert(source[alias].into(), package)
                }
                Decl::Store { name, scope: Some(scope), .. } => {
                    persisted.insert(source[name].into(), scope)
                }
                _ => None,
            };
        }
        let mut summary = Summary {
            uri: uri.clone(),
            source: file.source.clone(),
            text: None,
            kind: file.kind,
            name: name[..name.floor_char_boundary(MAX_NAME_BYTES)].into(),
            package: Some(file.package()).filter(is_short).unwrap_or_default(),
            aliases,
            mentions,
            routes,
            persisted,
            implementation: implementation(file),
            is_partial,
            is_exact: true,
            folder: uri
                .to_file_path()
                .as_deref()
                .and_then(|path| path.parent()?.to_str())
                .unwrap_or_default()
                .into(),
            declared: HashMap::default(),
            declaring: Vec::new(),
            links: Vec::new(),
            topics: Vec::new(),
            interface: 0,
        };
        summary.mentions.shrink_to_fit();
        (summary.declared, summary.topics, summary.interface) = summary.listing();
        let declaring = (0..).zip(&summary.mentions).filter(|(_, mention)| mention.declares);
        summary.declaring = declaring.map(|(at, _)| at).collect();
        summary.declaring.sort_by_key(|&at| summary.mentions[at as usize].kind as u8);
        let (kind, mut seen) = (summary.own_key().kind, HashSet::default());
        let is_new =
            |used: &Mention| used.kind == kind && !used.declares && seen.insert(summary.key(used));
        summary.links = (0..)
            .zip(summary.mentions.iter().map(is_new))
            .filter_map(|(at, is_new)| is_new.then_some(at))
            .collect();
        summary
    }

    fn listing(&self) -> (HashMap<u64, u32>, Vec<u64>, u64) {
        let (mut declared, mut interface) = (HashMap::default(), Vec::new());
        let mut topics =
            vec![Topic::All, Topic::Package(self.package()), Topic::Folder(&self.folder)];
        topics.extend(self.implementation.map(Topic::Implementation));
        topics.extend(self.is_partial.then_some(Topic::Partial));
        let mut topics: Vec<u64> = topics.into_iter().map(hash).collect();
        for (index, mention) in self.mentions.iter().enumerate().filter(|(_, m)| m.kind.is_shared())
        {
            let Some(key) = self.key(mention) else { continue };
            if mention.declares {
                declared.entry(hash(key)).or_insert(index as u32);
            }
            // Nothing refers to a page, so what a page uses can close no cycle.
            if mention.declares || (self.kind != FileKind::Page && key.kind == self.own_key().kind)
            {
                interface.push(hash(key));
            }
            if key == key.listed() {
                topics.push(hash(Topic::Mentions(key)));
                if mention.declares || key.kind == Kind::Guard {
                    let (kind, package, name) = (key.kind, key.package, key.name);
                    topics.extend(
                        [
                            Topic::Declares(key),
                            Topic::Offers(kind, package),
                            Topic::Named(kind, name),
                        ]
                        .map(hash),
                    );
                }
            }
        }
        interface.extend(
            self.routes.iter().map(|route| hash((&route.shape, &route.takes, route.is_page))),
        );
        interface
            .extend(self.persisted.iter().map(|(name, &scope)| hash((name, &self.source[scope]))));
        for list in [&mut topics, &mut interface] {
            list.sort_unstable();
            list.dedup();
            list.shrink_to_fit();
        }
        (declared, topics, hash((interface, self.package(), self.is_partial)))
    }

    /// The components that a component calls, or a layout's parents, each once.
    pub fn links(&self) -> impl Iterator<Item = Key<'_>> {
        self.links.iter().filter_map(|&at| self.key(&self.mentions[at as usize]))
    }

    pub fn package(&self) -> &str {
        &self.source[self.package]
    }

    /// Whether it declares something that another file can use, or may do in a part not read.
    pub fn offers_names(&self) -> bool {
        self.kind != FileKind::Page
            || self.is_partial
            || self.declarations(Kind::Store).next().is_some()
    }

    pub fn folder(&self) -> &str {
        &self.folder
    }

    pub fn topics(&self) -> &[u64] {
        &self.topics
    }

    /// The key of the page, component or layout itself.
    pub fn own_key(&self) -> Key<'_> {
        let kind = match self.kind {
            FileKind::Component => Kind::Component,
            FileKind::Layout => Kind::Layout,
            _ => Kind::Page,
        };
        Key::shared(kind, self.package(), &self.name)
    }

    /// The package that an alias stands for. No alias stands for the file's own.
    pub fn package_of(&self, alias: &str) -> Option<&str> {
        let package = if alias.is_empty() { &self.package } else { self.aliases.get(alias)? };
        Some(&self.source[*package])
    }

    /// The key of the component that a tag calls.
    pub fn callee<'a>(&'a self, tag: &'a str) -> Option<Key<'a>> {
        let (alias, name) = qualified(tag);
        Some(Key::shared(Kind::Component, self.package_of(alias)?, name))
    }

    pub fn name_of(&self, mention: &Mention) -> &str {
        if mention.at.is_empty() { &self.name } else { &self.source[mention.at] }
    }

    /// What a mention means, unless it has an alias that is not declared.
    pub fn key(&self, mention: &Mention) -> Option<Key<'_>> {
        let (kind, name, via) = (mention.kind, self.name_of(mention), &self.source[mention.via]);
        Some(match kind {
            Kind::Prop | Kind::Emit if via.is_empty() => self.own_key().member(kind, name),
            Kind::Prop | Kind::Emit | Kind::Forward => self.callee(via)?.member(kind, name),
            Kind::Guard | Kind::Go => Key::shared(kind, via, name),
            _ if kind.is_shared() => Key::shared(kind, self.package_of(via)?, name),
            _ => Key { home: mention.via, ..Key::shared(kind, "", name) },
        })
    }

    /// The mention that a cursor is on.
    pub fn mention_at(&self, offset: usize) -> Option<&Mention> {
        let before = self.mentions.partition_point(|mention| mention.at.start() <= offset);
        let last = self.mentions[..before].last();
        last.filter(|mention| {
            mention.at.touches(offset) && !mention.at.is_empty() && mention.kind != Kind::Forward
        })
    }

    pub fn mentions_of<'a>(&'a self, key: Key<'a>) -> impl Iterator<Item = &'a Mention> {
        self.mentions
            .iter()
            .filter(move |mention| mention.kind == key.kind && self.key(mention) == Some(key))
    }

    /// Where the file declares a key.
    pub fn declaration(&self, key: Key<'_>) -> Option<At> {
        if !key.kind.is_shared() {
            return Some(key.home).filter(|home| !home.is_empty());
        }
        let mention = &self.mentions[*self.declared.get(&hash(key))? as usize];
        (self.key(mention) == Some(key)).then_some(mention.at)
    }

    /// The declarations of one kind, in order.
    pub fn declarations(&self, kind: Kind) -> impl Iterator<Item = &Mention> {
        let mention = |&at: &u32| &self.mentions[at as usize];
        let first = self.declaring.partition_point(|at| (mention(at).kind as u8) < kind as u8);
        self.declaring[first..].iter().map(mention).take_while(move |it| it.kind == kind)
    }

    /// Whether a mention is the name in a closing tag.
    pub fn is_closing(&self, mention: &Mention) -> bool {
        self.source[At::new(0, mention.via.or(mention.at).start())].ends_with("</")
    }

    /// The text that the file's places count in.
    pub fn text(&self) -> Text {
        self.text.clone().unwrap_or_else(|| Text::from(&*self.source))
    }

    /// Turns places in the file into locations, which share one text.
    pub fn locator(&self) -> impl FnMut(At) -> Location {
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
        let lines = file.source[part].lines().map(str::trim_ascii).filter(|line| !line.is_empty());
        lines.for_each(|line| line.hash(&mut hasher));
    }
    Some(hasher.finish())
}
