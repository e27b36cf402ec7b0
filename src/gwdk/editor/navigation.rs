//! Going to a name's declaration, and listing its uses.

use super::Query;
use crate::gwdk::names::NameKind;
use crate::gwdk::project::{NameKey, Summary, Topic};
use crate::gwdk::span::Span32;
use crate::gwdk::syntax::FileKind;
use crate::lang::{Location, Result};
use crate::limits::Capped;

impl<'a> Query<'a> {
    /// Where `.gwdk` text declares a key.
    pub(super) fn declaration(&self, key: NameKey<'_>) -> Option<(&'a Summary, Span32)> {
        let own = self.project.own;
        let file = if key.kind.is_shared() { self.project.declaring_file(key, own)? } else { own };
        Some((file, file.declaration(key)?))
    }

    /// Finds where the name at `offset` is declared. For an endpoint, a use leads to its line, and
    /// that line leads to its Go function.
    pub fn definitions(&self, offset: usize) -> Vec<Location> {
        let Some((mention, key)) = self.subject(offset) else { return Vec::new() };
        let in_go = match key.kind {
            NameKind::Go => self.go_location(key.package, key.name, None),
            NameKind::Endpoint => self.go_location("", key.name, None),
            NameKind::State => self
                .go_structs()
                .find_map(|(alias, name)| self.go_location(alias, name, Some(key.name))),
            _ => None,
        };
        let declared = self.declaration(key).filter(|_| !mention.declares || in_go.is_none());
        declared.map(|(file, at)| file.locator()(at)).into_iter().chain(in_go).collect()
    }

    /// The files that mention a key and resolve it to the same declaration as this file does.
    pub(super) fn users(&self, key: NameKey<'_>) -> Vec<&'a Summary> {
        let (project, own) = (self.project, self.project.own);
        if !key.kind.is_shared() {
            return vec![own];
        }
        let mut files: Vec<&Summary> = project.files(Topic::Mentions(key.listed())).collect();
        let is_single =
            matches!(key.listed().kind, NameKind::Component | NameKind::Layout | NameKind::Page);
        if key.kind == NameKind::Endpoint && files.iter().all(|file| file.kind == FileKind::Page) {
            // A page's forms post to its own actions. Only a component's form ties pages together.
            files.truncate(1);
        } else if is_single && project.members(Topic::Declares(key.listed())).nth(1).is_some() {
            let declaring_file = |user| project.declaring_file(key, user).map(|file| &file.uri);
            let suggestion = declaring_file(own);
            files.retain(|file| declaring_file(file) == suggestion);
        }

        files
    }

    pub fn references(
        &self,
        offset: usize,
        declarations: bool,
        out: &mut Capped<Location>,
    ) -> Result<()> {
        let Some((_, key)) = self.subject(offset) else { return Ok(()) };
        for file in self.users(key) {
            let mentions = file.mentions_of(key).filter(|mention| !file.is_closing(mention));
            let mentions = mentions.filter(|mention| declarations || !mention.declares);
            out.extend(mentions.map(|mention| mention.at).map(file.locator()));
            if out.is_cut() {
                break;
            }
        }
        Ok(())
    }
}
