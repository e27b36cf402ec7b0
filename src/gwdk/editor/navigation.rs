//! Going to a name's declaration, and listing its uses.

use super::Request;
use crate::gwdk::at::At;
use crate::gwdk::names::Kind;
use crate::gwdk::project::{Key, Summary, Topic};
use crate::gwdk::syntax::FileKind;
use crate::lang::{Location, Result};
use crate::limits::Capped;

impl<'a> Request<'a> {
    /// Where `.gwdk` text declares a key.
    pub(super) fn declaration(&self, key: Key<'_>) -> Option<(&'a Summary, At)> {
        let own = self.project.own;
        let file = if key.kind.is_shared() { self.project.home(key, own)? } else { own };
        Some((file, file.declaration(key)?))
    }

    /// An endpoint leads from a use to its line, and from its line to its Go function.
    pub fn definitions(&self, offset: usize) -> Vec<Location> {
        let Some((mention, key)) = self.subject(offset) else { return Vec::new() };
        let in_go = match key.kind {
            Kind::Go => self.go_location(key.package, key.name, None),
            Kind::Endpoint => self.go_location("", key.name, None),
            Kind::State => self
                .go_structs()
                .find_map(|(alias, name)| self.go_location(alias, name, Some(key.name))),
            _ => None,
        };
        let declared = self.declaration(key).filter(|_| !mention.declares || in_go.is_none());
        declared.map(|(file, at)| file.locator()(at)).into_iter().chain(in_go).collect()
    }

    /// The files in which a key means what it means in this one.
    pub(super) fn users(&self, key: Key<'_>) -> Result<Vec<&'a Summary>> {
        let (project, own) = (self.project, self.project.own);
        if !key.kind.is_shared() {
            return Ok(vec![own]);
        }
        let mut files: Vec<&Summary> = project.files(Topic::Mentions(key.listed())).collect();
        let is_single = matches!(key.listed().kind, Kind::Component | Kind::Layout | Kind::Page);
        if key.kind == Kind::Endpoint && files.iter().all(|file| file.kind == FileKind::Page) {
            // A page's forms post to its own actions. Only a component's form ties pages together.
            files.truncate(1);
        } else if is_single && project.members(Topic::Declares(key.listed())).nth(1).is_some() {
            let home = |user| project.home(key, user).map(|file| &file.uri);
            let meant = home(own);
            files.retain(|file| self.cx.cancel.check().is_ok() && home(file) == meant);
        }
        self.cx.cancel.check()?;
        Ok(files)
    }

    pub fn references(
        &self,
        offset: usize,
        declarations: bool,
        out: &mut Capped<Location>,
    ) -> Result<()> {
        let Some((_, key)) = self.subject(offset) else { return Ok(()) };
        for file in self.users(key)? {
            self.cx.cancel.check()?;
            let mentions =
                file.mentions_of(key).filter(|mention| declarations || !mention.declares);
            out.extend(
                mentions
                    .filter(|mention| !file.is_closing(mention))
                    .map(|mention| mention.at)
                    .map(file.locator()),
            );
            if out.is_cut() {
                break;
            }
        }
        Ok(())
    }
}
