//! Completion: finding what kind of place the cursor is in, and offering what fits there.

mod code;
mod markup;
mod outer;

use foldhash::HashSet;

use super::Query;
use super::hover::word_at;
use crate::gwdk::names::NameKind;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{Content, FileKind};
use crate::gwdk::vocabulary::Words;
use crate::lang::{Completion, CompletionKind};
use crate::limits::Capped;
use crate::text::clip;

struct Completer<'a> {
    query: &'a Query<'a>,
    source: &'a str,
    offset: usize,
    /// The text of the cursor's line before it.
    before: &'a str,
    /// The span that a completion replaces.
    word: Span32,
    seen: HashSet<String>,
    out: &'a mut Capped<Completion>,
}

impl Query<'_> {
    pub fn completions(&self, offset: usize, out: &mut Capped<Completion>) {
        let (file, source) = (&self.analysis.file, self.source());
        if file.kind == FileKind::Asset || !source.is_char_boundary(offset) {
            return;
        }
        let before = source[Span32::line(source, offset).start()..offset]
            .trim_start_matches([' ', '\t', '\u{FEFF}']);
        let word = Span32::new(offset, offset);
        let mut completer =
            Completer { query: self, source, offset, before, word, seen: HashSet::default(), out };
        match file.block_at(offset).map(|block| (block, &block.content)) {
            Some((_, Content::Markup(markup))) => completer.markup(markup),
            _ if before.starts_with("//") => {}
            Some((_, Content::Client(items))) => completer.client(items),
            Some((block, _)) => completer.body(block.kind()),
            None => completer.top_level(),
        }
    }
}

impl<'a> Completer<'a> {
    /// Makes completions replace the run of characters at the cursor for which `fits` holds.
    /// Returns the text of the line before that run.
    fn replace(&mut self, fits: fn(char) -> bool) -> &'a str {
        self.word = word_at(self.source, self.offset, fits);
        &self.before[..self.before.len().saturating_sub(self.offset - self.word.start())]
    }

    /// Offers `label` unless it is on offer already. Returns whether there is room for more.
    fn offer(
        &mut self,
        label: &str,
        kind: CompletionKind,
        finish: impl FnOnce(&mut Completion),
    ) -> bool {
        step();
        if label.is_empty() || !self.seen.insert(label.to_owned()) {
            return true;
        }
        let mut item = Completion::new(label, kind, self.word.span());
        finish(&mut item);
        self.out.push(item)
    }

    fn all<'w>(&mut self, labels: impl IntoIterator<Item = &'w str>, kind: CompletionKind) {
        labels.into_iter().all(|label| self.offer(label, kind, |_| {}));
    }

    fn values(&mut self, words: Words) {
        self.all(words, CompletionKind::Value);
    }

    /// Offers the components, layouts or stores in reach: the package's own, and those behind aliases.
    fn shared(&mut self, kind: NameKind, shown_as: CompletionKind) {
        let project = self.query.project;
        let own = project.own;
        for alias in [""].into_iter().chain(own.aliases.keys().map(|alias| &**alias)) {
            let Some(package) = own.package_of(alias) else { continue };
            for (name, file, _) in project.offered(kind, package) {
                let label =
                    if alias.is_empty() { name.to_owned() } else { format!("{alias}.{name}") };
                let is_itself = kind != NameKind::Store && file.uri == own.uri;
                let detail = |item: &mut Completion| {
                    item.detail = Some(format!("{} of {}", kind.name(), clip(package, 64)))
                };
                if !is_itself && !self.offer(&label, shown_as, detail) {
                    return;
                }
            }
        }
    }
}
