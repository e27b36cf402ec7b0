//! Works out which schemas apply at a position in a document, even if there is no value there yet.
//!
//! The result is a formula: a tree of "all of" and "any of" nodes whose leaves are schemas. It is
//! built from the root downwards, one key or index at a time, and the values that the document
//! already has on the way are used to rule out alternatives. When a limit is reached, that part of
//! the formula allows anything, so the result may allow too much but never too little.

use foldhash::HashSet;

use super::domain::Domain;
use super::pointer::Target;
use crate::lang::Result;
use crate::schema::{Condition, LookupBudget, Schema, Schemas};
use crate::values::{Item, Tree, Type};

/// The most schemas in a formula, and how deeply it may nest.
const MAX_LEAVES: usize = 20_000;
const MAX_DEPTH: usize = 200;
/// The cost, in budget steps, of building or visiting one part of a formula.
const VISIT_STEPS: usize = 4;
/// This many listed values or required keys count as one more schema towards `MAX_LEAVES`.
const LISTED_PER_LEAF: usize = 64;
/// How many of the enclosing values, counted from the root, may rule out alternatives.
const MAX_DECIDING: usize = 64;

#[derive(Clone)]
pub enum SchemaFormula<'a> {
    /// A schema's own keywords.
    Leaf(Schema<'a>),
    /// Every part must hold. With no parts, any value passes.
    All(Vec<SchemaFormula<'a>>),
    /// At least one part must hold. With no parts, no value passes.
    Any(Vec<SchemaFormula<'a>>),
}

const ANYTHING: SchemaFormula<'static> = SchemaFormula::All(Vec::new());

/// One step into a container: a key or an index.
#[derive(Clone, Copy)]
pub enum Step<'s> {
    Key(&'s str),
    Index(usize),
}

/// What a value in the document says about its schemas.
struct Evidence<'e> {
    /// The numbers of the schemas that the value does not rule out.
    viable: HashSet<u32>,
    surely_passes: &'e dyn Fn(Schema<'_>) -> bool,
}

/// Makes one formula, within the limits.
struct Builder<'e> {
    evidence: Option<Evidence<'e>>,
    budget: &'e LookupBudget<'e>,
    leaves: usize,
    /// The schemas that are currently being expanded, which is how cycles are detected.
    open: Vec<u32>,
}

impl<'e> Builder<'e> {
    fn new(evidence: Option<Evidence<'e>>, budget: &'e LookupBudget<'e>) -> Self {
        Builder { evidence, budget, leaves: 0, open: Vec::new() }
    }

    fn is_viable(&self, schema: Schema<'_>) -> bool {
        self.evidence.as_ref().is_none_or(|it| it.viable.contains(&schema.number()))
    }

    fn expand<'a>(&mut self, schema: Option<Schema<'a>>, depth: usize) -> SchemaFormula<'a> {
        let has_room =
            self.budget.pay(VISIT_STEPS) && self.leaves < MAX_LEAVES && depth < MAX_DEPTH;
        let Some(schema) = schema.filter(|it| has_room && !self.open.contains(&it.number())) else {
            return ANYTHING;
        };
        self.leaves += 1 + schema.listed_len() / LISTED_PER_LEAF;
        self.open.push(schema.number());
        let (mut parts, depth) = (vec![SchemaFormula::Leaf(schema)], depth + 2);
        parts.extend(schema.conjuncts().map(|it| self.expand(Some(it), depth)));
        for mut branches in schema.choices() {
            if branches.iter().flatten().any(|&it| self.is_viable(it)) {
                branches.retain(|it| it.is_none_or(|it| self.is_viable(it)));
            }
            parts.push(SchemaFormula::any(
                branches.into_iter().map(|it| self.expand(it, depth)).collect(),
            ));
        }
        if let Some(Condition { test, then, otherwise }) = schema.condition() {
            let outcomes = match &self.evidence {
                Some(it) if (it.surely_passes)(test) => vec![then],
                _ if then.is_some_and(|it| !self.is_viable(it)) => vec![otherwise],
                _ => vec![then, otherwise],
            };
            parts.push(SchemaFormula::any(
                outcomes.into_iter().map(|it| self.expand(it, depth)).collect(),
            ));
        }
        for dependent in schema.dependents() {
            if self.is_viable(dependent) {
                parts.push(SchemaFormula::Any(vec![self.expand(Some(dependent), depth), ANYTHING]));
            }
        }
        self.open.pop();
        SchemaFormula::all(parts)
    }

    fn step<'a>(
        &mut self,
        outer: &SchemaFormula<'a>,
        step: Step<'_>,
        depth: usize,
    ) -> SchemaFormula<'a> {
        let budget = self.budget;
        let mut each = |parts: &[SchemaFormula<'a>]| {
            parts.iter().map(|it| self.step(it, step, depth + 1)).collect()
        };
        match outer {
            _ if depth >= MAX_DEPTH || !budget.pay(VISIT_STEPS) => ANYTHING,
            SchemaFormula::All(parts) => SchemaFormula::all(each(parts)),
            SchemaFormula::Any(parts) => SchemaFormula::any(each(parts)),
            SchemaFormula::Leaf(schema) if !Domain::of(*schema, budget).has(step.container()) => {
                SchemaFormula::Any(Vec::new())
            }
            SchemaFormula::Leaf(schema) => {
                let mut inner = step.within(*schema, budget);
                let unevaluated = schema.unevaluated(step.container());
                let is_left = || {
                    budget
                        .expand([*schema])
                        .into_iter()
                        .all(|it| step.within(it, budget).is_empty())
                };
                inner.extend(unevaluated.filter(|_| is_left()));
                SchemaFormula::all(
                    inner.into_iter().map(|it| self.expand(Some(it), depth + 1)).collect(),
                )
            }
        }
    }
}

impl<'s> Step<'s> {
    fn container(self) -> Type {
        if matches!(self, Step::Key(_)) { Type::Object } else { Type::Array }
    }

    fn within<'a>(self, schema: Schema<'a>, budget: &LookupBudget<'_>) -> Vec<Schema<'a>> {
        match self {
            Step::Key(key) => schema.for_key(key, budget),
            Step::Index(index) => schema.for_index(index).into_iter().collect(),
        }
    }

    /// Reads one step of a pointer as a key or an index. The container `outer` decides which it is,
    /// or the schemas do if the document has no container there.
    fn read(
        written: &'s str,
        tree: &Tree,
        outer: Option<&Item>,
        schemas: &SchemaFormula<'_>,
        budget: &LookupBudget<'_>,
    ) -> Self {
        let array = outer.map(|it| &it.value).filter(|it| it.kind() == Type::Array);
        let is_array = match outer.filter(|it| it.value.kind().is_container()) {
            Some(_) => array.is_some(),
            None => schemas
                .leaves()
                .iter()
                .any(|it| it.for_index(0).is_some() || !Domain::of(*it, budget).has(Type::Object)),
        };
        // In a pointer, `-` is the item after an array's last.
        let next = || (written == "-").then(|| array.map_or(0, |array| tree.len(array)));
        referencing::parse_index(written)
            .or_else(next)
            .filter(|_| is_array)
            .map_or(Step::Key(written), Step::Index)
    }
}

impl<'a> SchemaFormula<'a> {
    fn all(mut parts: Vec<Self>) -> Self {
        parts.retain(|part| !matches!(part, SchemaFormula::All(inner) if inner.is_empty()));
        if parts.len() == 1 { parts.remove(0) } else { SchemaFormula::All(parts) }
    }

    fn any(mut parts: Vec<Self>) -> Self {
        parts.retain(|part| !matches!(part, SchemaFormula::Any(inner) if inner.is_empty()));
        let is_anything =
            |part: &Self| matches!(part, SchemaFormula::All(inner) if inner.is_empty());
        match parts.len() {
            1 => parts.remove(0),
            2.. if parts.iter().all(is_anything) => ANYTHING,
            _ => SchemaFormula::Any(parts),
        }
    }

    /// The formula for the position that `steps` lead to from a root value. The target holds the
    /// items along that path, as far as they exist in the document.
    ///
    /// The enclosing values rule out alternatives. The value at the position itself only does so if
    /// `own_decides` is set.
    pub fn at(
        tree: &Tree,
        schemas: &'a Schemas,
        Target(path): &Target,
        steps: &[String],
        own_decides: bool,
        budget: &LookupBudget<'_>,
    ) -> Result<Self> {
        let typed = path.get(steps.len()).filter(|_| !own_decides);
        let mut applied = ANYTHING;
        for level in 0..=steps.len() {
            budget.cx.cancel.check()?;
            let decides =
                !budget.is_spent() && level < MAX_DECIDING && (level < steps.len() || own_decides);
            let value = path.get(level).filter(|it| decides && it.value.kind().is_container());
            let viable =
                value.map(|_| schemas.at(tree, &path[..=level], typed, budget)).transpose()?;
            // An `if` that passes only because the key being asked about is still missing decides
            // nothing.
            let lacking = steps.get(level).filter(|_| level + 1 >= path.len());
            let is_open = |test: Schema<'_>| {
                lacking.is_some_and(|key| {
                    budget.expand([test]).iter().any(|it| !it.for_key(key, budget).is_empty())
                })
            };
            let surely_passes = |test: Schema<'_>| {
                value
                    .is_some_and(|it| !is_open(test) && test.surely_passes(tree, it, typed, budget))
            };
            let viable = viable.map(|all| all.iter().map(|it| it.number()).collect());
            let mut builder = Builder::new(
                viable.map(|viable| Evidence { viable, surely_passes: &surely_passes }),
                budget,
            );
            applied = match level.checked_sub(1) {
                None => SchemaFormula::all(
                    schemas.roots().map(|it| builder.expand(Some(it), 0)).collect(),
                ),
                Some(outer) => builder.step(
                    &applied,
                    Step::read(&steps[outer], tree, path.get(outer), &applied, budget),
                    0,
                ),
            };
        }
        Ok(applied)
    }

    pub fn step(&self, step: Step<'_>, budget: &LookupBudget<'_>) -> Self {
        Builder::new(None, budget).step(self, step, 0)
    }

    pub fn domain(&self, budget: &LookupBudget<'_>) -> Domain<'a> {
        let domain = |part: &Self| part.domain(budget);
        match self {
            SchemaFormula::Leaf(schema) => Domain::of(*schema, budget),
            SchemaFormula::All(parts) => {
                parts.iter().map(domain).fold(Domain::everything(), |all, one| all.and(one, budget))
            }
            SchemaFormula::Any(parts) => {
                parts.iter().map(domain).fold(Domain::default(), Domain::or)
            }
        }
    }

    /// Each schema in the formula once, with whether it certainly applies. The position's own
    /// schema comes first.
    pub fn schemas(&self) -> Vec<(Schema<'a>, bool)> {
        let (mut found, mut stack) = (Vec::new(), vec![(self, true)]);
        while let Some((applied, is_sure)) = stack.pop() {
            match applied {
                SchemaFormula::Leaf(schema) => found.push((*schema, is_sure)),
                SchemaFormula::All(parts) => {
                    stack.extend(parts.iter().rev().map(|it| (it, is_sure)))
                }
                SchemaFormula::Any(parts) => stack.extend(parts.iter().rev().map(|it| (it, false))),
            }
        }
        let sure = HashSet::from_iter(found.iter().filter(|it| it.1).map(|it| it.0.number()));
        let mut seen = HashSet::default();
        found.retain(|(schema, is_sure)| {
            *is_sure == sure.contains(&schema.number()) && seen.insert(schema.number())
        });
        found
    }

    pub fn leaves(&self) -> Vec<Schema<'a>> {
        self.schemas().into_iter().map(|it| it.0).collect()
    }

    /// The keys that an object must have, whichever alternative it takes.
    pub fn required(&self, budget: &LookupBudget<'_>) -> Vec<&'a str> {
        let required = |part: &Self| part.required(budget);
        match self {
            SchemaFormula::Leaf(schema) => schema.required().collect(),
            SchemaFormula::All(parts) => parts.iter().flat_map(required).collect(),
            SchemaFormula::Any(parts) => {
                let objects = parts.iter().filter(|it| it.domain(budget).has(Type::Object));
                let common = objects.map(required).reduce(|mut common, next| {
                    let next = HashSet::from_iter(next);
                    common.retain(|key| next.contains(key));
                    common
                });
                common.unwrap_or_default()
            }
        }
    }
}
