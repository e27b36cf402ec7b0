//! The schemas of a place that may have no value yet, and which of them surely hold.

use foldhash::{HashMap, HashSet};

use super::pointer::{self, Target};
use crate::lang::json::features::completion::types;
use crate::lang::json::schema::{Schema, SchemaFile, Schemas, Value};
use crate::lang::json::syntax::Type;
use crate::lang::json::tree::Tree;
use crate::lang::{Answer, Context};

/// With more alternatives than this, no attempt is made to show that all of them forbid a key.
const MAX_BRANCHES: usize = 256;

/// Tells schemas apart by where they are written.
type Spot = (*const SchemaFile, usize);

fn spot(value: Value<'_>) -> Spot {
    (value.file(), value.span().start)
}

pub struct Applied<'a> {
    /// Its own first.
    pub all: Vec<Schema<'a>>,
    /// The alternatives that are still open.
    branches: Vec<Schema<'a>>,
    /// Those, and all that they lead to.
    optional: HashSet<Spot>,
    /// Whether no value at all is allowed.
    pub is_forbidden: bool,
}

impl<'a> Applied<'a> {
    /// The schemas at the end of `steps`, which lead to `target` and then on by `missing`.
    ///
    /// The values around the place rule alternatives out, and a value in it does not.
    pub fn at(
        tree: &Tree<'_>,
        schemas: &'a Schemas,
        target: &Target,
        steps: &[String],
        missing: &[String],
        cx: &Context,
    ) -> Answer<Self> {
        let path = &target.0[..];
        let (mut applied, rest, mut kind) = match (path, missing) {
            ([.., outer, own], []) => {
                let around = schemas.at(tree, &path[..path.len() - 1], Some(own), cx)?;
                (
                    Applied::new(around, Vec::new(), true),
                    &steps[steps.len() - 1..],
                    outer.value.kind(),
                )
            }
            ([.., last], [_, ..]) if last.value.kind().is_container() => {
                let around = schemas.at(tree, path, None, cx)?;
                (Applied::new(around, Vec::new(), true), missing, last.value.kind())
            }
            _ => {
                // In JSON Lines the first step is to a record, which is what the schemas describe.
                let rest = &missing[usize::from(path.is_empty() && tree.index.rules.lines)..];
                let own = schemas.at(tree, path, path.last(), cx)?;
                (Applied::new(own, Vec::new(), false), rest, Type::Missing)
            }
        };
        for step in rest {
            cx.cancel.check()?;
            if !applied.is_forbidden {
                applied = applied.step(step, std::mem::replace(&mut kind, Type::Missing));
            }
        }
        if applied.all.is_empty() && missing.is_empty() && !applied.is_forbidden {
            // Only the walker knows of `unevaluatedProperties` and `unevaluatedItems`.
            applied = Applied::new(schemas.at(tree, path, path.last(), cx)?, Vec::new(), false);
        }
        Ok(applied)
    }

    /// `branches` are known to be optional. `is_decided` says that a value has ruled out the
    /// alternatives that it fails.
    pub fn new(all: Vec<Schema<'a>>, mut branches: Vec<Schema<'a>>, is_decided: bool) -> Self {
        let by_spot: HashMap<_, _> = all.iter().map(|it| (spot(it.json()), *it)).collect();
        for schema in &all {
            let parts = |keywords: [_; 2]| keywords.into_iter().filter_map(|it| schema.get(it));
            let choices =
                parts(["anyOf", "oneOf"]).map(|list| (Vec::from_iter(list.items()), true));
            let dependents = parts(["dependentSchemas", "dependencies"]).flat_map(Value::members);
            // A value may be unfinished, so `then` is kept if it might apply. Only the loss of `else`
            // shows that it does.
            let outcomes = Vec::from_iter(parts(["then", "else"]));
            let is_settled = is_decided && outcomes.len() == 2;
            let others =
                [(outcomes, is_settled), (dependents.filter(|_| !is_decided).collect(), false)];
            for (group, may_be_sure) in choices.chain(others) {
                let viable =
                    Vec::from_iter(group.into_iter().filter_map(|it| by_spot.get(&spot(it))));
                let is_sure = may_be_sure && viable.len() == 1;
                branches.extend(viable.into_iter().filter(|_| !is_sure));
            }
        }
        let optional =
            Schema::expand_all(branches.clone()).iter().map(|it| spot(it.json())).collect();
        let mut applied = Applied { all, branches, optional, is_forbidden: false };
        let is_forbidden = applied.those(true).any(Schema::allows_nothing);
        applied.is_forbidden = is_forbidden;
        applied
    }

    /// Those that surely hold, or else the others.
    pub fn those(&self, are_sure: bool) -> impl Iterator<Item = Schema<'a>> {
        let is_wanted = move |it: &Schema<'_>| self.optional.contains(&spot(it.json())) != are_sure;
        self.all.iter().copied().filter(is_wanted)
    }

    /// Whether some branches hang on a condition, so that none of them need hold.
    fn has_conditions(&self) -> bool {
        let keywords = ["if", "dependentSchemas", "dependencies"];
        self.all.iter().any(|schema| keywords.iter().any(|it| schema.get(it).is_some()))
    }

    /// The schemas one step into a container of this kind, which is guessed if it is not known.
    pub fn step(&self, step: &str, kind: Type) -> Self {
        let has_items = || self.all.iter().any(|schema| schema.for_index(0).is_some());
        // In a pointer, `-` is the item after an array's last.
        let index = pointer::index(step).or((step == "-").then_some(usize::MAX));
        let index = index.filter(|_| kind == Type::Array || (kind != Type::Object && has_items()));
        let inner = |schema: Schema<'a>| match index {
            Some(index) => Vec::from_iter(schema.for_index(index)),
            None => schema.for_key(step),
        };
        let [sure, mut optional] =
            [true, false].map(|it| Vec::from_iter(self.those(it).flat_map(inner)));
        let leftovers = if index.is_some() { "unevaluatedItems" } else { "unevaluatedProperties" };
        let is_closed = |it: Schema<'_>| it.get(leftovers).and_then(Value::as_bool) == Some(false);
        let is_false = |schema: &Schema<'_>| schema.allows_nothing();
        // A branch that is silent on the step allows it, unless the branch is for another type.
        let container = if index.is_some() { "array" } else { "object" };
        let bars = |branch: &Schema<'a>| {
            let all = branch.expanded();
            let named = types(&all);
            (!named.is_empty() && !named.contains(&container))
                || all.into_iter().any(|it| !inner(it).is_empty())
        };
        let is_barred = match (&sure[..], &optional[..]) {
            ([], []) => self.those(true).any(is_closed),
            _ => {
                self.branches.len() <= MAX_BRANCHES
                    && !self.has_conditions()
                    && !optional.is_empty()
                    && optional.iter().all(is_false)
                    && self.branches.iter().all(bars)
            }
        };
        optional.retain(|schema| !is_false(schema));
        let applied =
            Applied::new(Schema::expand_all([sure, optional.clone()].concat()), optional, false);
        Applied { is_forbidden: is_barred || applied.is_forbidden, ..applied }
    }
}
