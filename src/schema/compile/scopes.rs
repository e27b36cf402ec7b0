//! Dynamic scopes: the resources on the way to a schema that bind a dynamic anchor.

use foldhash::HashMap;

use super::files::Files;

/// A file, and a resource in it.
type ResourceId = (u32, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(u32);

impl Scope {
    pub const EMPTY: Scope = Scope(u32::MAX);
}

#[derive(Default)]
pub struct Scopes {
    /// Each scope's innermost resource, and the scope around that.
    all: Vec<(ResourceId, Scope)>,
    entered: HashMap<(Scope, ResourceId), Scope>,
}

impl Scopes {
    /// The scope inside a resource. It is the same one unless the resource binds a new name.
    pub fn enter(
        &mut self,
        scope: Scope,
        files: &Files,
        place: ResourceId,
        work: &mut usize,
    ) -> Scope {
        let anchors = &files.get(place.0).resources().all[place.1].dynamic_anchors;
        if anchors.is_empty() {
            return scope;
        }
        if let Some(&known) = self.entered.get(&(scope, place)) {
            return known;
        }
        let mut inner = scope;
        if anchors.keys().any(|name| self.outermost(scope, files, name, work).is_none()) {
            inner = Scope(self.all.len() as u32);
            self.all.push((place, scope));
        }
        self.entered.insert((scope, place), inner);
        inner
    }

    /// The file and the value that a name is bound to.
    pub fn outermost(
        &self,
        mut scope: Scope,
        files: &Files,
        name: &str,
        work: &mut usize,
    ) -> Option<(u32, u32)> {
        let mut found = None;
        while let Some(&((file, resource), outer)) = self.all.get(scope.0 as usize) {
            let value = files.get(file).resources().all[resource].dynamic_anchors.get(name);
            found = value.map(|&value| (file, value)).or(found);
            scope = outer;
            *work += 1;
        }
        found
    }
}
