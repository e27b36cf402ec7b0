//! Dynamic scopes, which resolve `$dynamicRef` and `$recursiveRef`.
//!
//! A scope is a linked list of the resources that were entered on the way to a schema. A dynamic
//! reference resolves to the outermost resource that defines its anchor, so a resource is added
//! only if it defines an anchor that the scope lacks. That keeps the number of scopes small, and
//! with it the number of times that a schema is compiled.

use foldhash::HashMap;

use super::files::Files;

/// The index of a file, and of a resource in that file.
type ResourceId = (u32, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(u32);

impl Scope {
    pub const EMPTY: Scope = Scope(u32::MAX);
}

#[derive(Default)]
pub struct Scopes {
    /// For each scope, its innermost resource and its parent scope.
    all: Vec<(ResourceId, Scope)>,
    entered: HashMap<(Scope, ResourceId), Scope>,
}

impl Scopes {
    /// Returns the scope that results from entering a resource. It is unchanged unless the resource
    /// defines a new dynamic anchor.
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

    /// Finds the outermost definition of a dynamic anchor in `scope`, as a file and a value index.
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
