//! Choosing a `oneOf` branch as Kubernetes does, by the object's `apiVersion` and `kind`.

use foldhash::HashMap;

use super::evaluator::{Evaluator, NodeRef};
use crate::schema::Schemas;
use crate::schema::rules::{Alternatives, Id};
use crate::values::{Type, Value};

const KEYWORD: &str = "x-kubernetes-group-version-kind";

/// Maps each `apiVersion` and `kind`, joined by a space, to its branch.
fn branches_by_kind(set: &Schemas, branches: &[Id]) -> HashMap<Box<str>, Id> {
    let name = |entry: Value<'_>| {
        let part = |key| entry.get(key).and_then(Value::as_str);
        let (group, version, kind) =
            (part("group").unwrap_or_default(), part("version")?, part("kind")?);
        Some(format!("{group}{}{version} {kind}", if group.is_empty() { "" } else { "/" }).into())
    };
    let listed = branches.iter().rev().filter_map(|&id| {
        let branch = set.schema(id)?;
        Some((branch.get(KEYWORD).or_else(|| branch.referred().get(KEYWORD))?, id))
    });
    listed
        .flat_map(|(list, id)| list.items().filter_map(name).map(move |name| (name, id)))
        .collect()
}

impl Evaluator<'_> {
    /// Looks up the branch for an object's Kubernetes kind. Returns `None` if the branches declare
    /// no kinds or the object has none, and `Some(None)` if no branch declares the object's kind.
    #[inline]
    pub(super) fn branch_for_kind(
        &mut self,
        choice: &Alternatives,
        node: NodeRef<'_>,
    ) -> Option<Option<Id>> {
        if !choice.is_exclusive || node.kind() != Type::Object {
            return None;
        }
        let kinds = choice.kinds.get_or_init(|| branches_by_kind(self.set, &choice.branches));
        if kinds.is_empty() {
            return None;
        }
        let (mut api_version, mut kind) = (None, None);
        // For a large object this reads only the first block, which nearly always has these keys.
        self.each(node.items(), |_, key, value| {
            let text = || (value.kind() == Type::String).then(|| value.content().into_owned());
            match &*key.content() {
                "apiVersion" => api_version = text(),
                "kind" => kind = text(),
                _ => {}
            }
            api_version.is_none() || kind.is_none()
        });
        Some(kinds.get(&*format!("{} {}", api_version?, kind?)).copied())
    }
}
