//! Random schemas, and random values over so few keys and scalars that they often fit.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 6] = ["kind", "name", "names", "a", "b", "x1"];
const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const PATTERNS: [&str; 5] = ["^a", "e$", r"\d", "^(?!n)", "^[a-z]{2,4}$"];

/// The drafts, oldest first.
pub const DRAFTS: [&str; 5] = [
    "http://json-schema.org/draft-04/schema#",
    "http://json-schema.org/draft-06/schema#",
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
];

pub fn pick<T: Clone>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())].clone()
}

pub fn value(rng: &mut Rng, depth: usize, width: usize) -> Value {
    match rng.usize(if depth == 0 { 4 } else { 0 }..8) {
        0 | 1 => (0..rng.usize(..width)).map(|_| value(rng, depth - 1, 4)).collect(),
        2 | 3 => {
            (0..rng.usize(..width)).map(|_| (pick(rng, &KEYS), value(rng, depth - 1, 4))).collect()
        }
        4 => json!(rng.i32(-2..7)),
        5 => pick(rng, &[json!(0.5), json!(-2.25), json!(null), json!(true), json!(false)]),
        _ => json!(pick(rng, &["", "a", "ab", "name", "é😀", "a1", "line\n"])),
    }
}

struct Generator<'a> {
    rng: &'a mut Rng,
    /// A place in [`DRAFTS`].
    draft: usize,
}

/// A schema of the draft at this place in [`DRAFTS`].
pub fn schema(rng: &mut Rng, draft: usize) -> Value {
    let mut generator = Generator { rng, draft };
    let (mut root, shared) = (generator.object(3, false), generator.object(2, false));
    root.insert("$schema".into(), DRAFTS[draft].into());
    root.insert("definitions".into(), json!({"shared": shared}));
    root.into()
}

impl Generator<'_> {
    /// `may_refer` says that a reference here cannot loop without moving into the value.
    fn schema(&mut self, depth: usize, may_refer: bool) -> Value {
        match self.rng.usize(..12) {
            0 if self.draft > 0 => self.rng.bool().into(),
            _ => self.object(depth, may_refer).into(),
        }
    }

    fn object(&mut self, depth: usize, may_refer: bool) -> Map<String, Value> {
        let mut keyword = |_| match self.rng.usize(..4) {
            0 => self.assertion(may_refer),
            _ if depth == 0 => self.assertion(may_refer),
            _ => self.applicator(depth - 1, may_refer),
        };
        let mut keywords: Vec<_> = (0..4).filter_map(&mut keyword).collect();
        keywords.truncate(self.rng.usize(1..=if depth == 0 { 2 } else { 4 }));
        keywords.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    fn keys(&mut self) -> Vec<&'static str> {
        let first = self.rng.usize(..KEYS.len() - 1);
        KEYS[first..first + self.rng.usize(1..3)].into()
    }

    fn assertion(&mut self, may_refer: bool) -> Option<(&'static str, Value)> {
        let (count, first) = (json!(self.rng.usize(..4)), self.rng.usize(..TYPES.len() - 2));
        let counts =
            ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
        Some(match self.rng.usize(..15) {
            0 => ("type", pick(self.rng, &TYPES).into()),
            1 => ("type", TYPES[first..first + 3].into()),
            2 => ("enum", json!([value(self.rng, 1, 3), "names", 100])),
            3 if self.draft > 0 => ("const", value(self.rng, 1, 2)),
            4 => (pick(self.rng, &["minimum", "maximum"]), count),
            5 if self.draft > 0 => {
                (pick(self.rng, &["exclusiveMinimum", "exclusiveMaximum"]), count)
            }
            6 => ("multipleOf", pick(self.rng, &[json!(2), json!(0.5), json!(0.75)])),
            7 => (pick(self.rng, &counts), count),
            8 => ("pattern", pick(self.rng, &PATTERNS).into()),
            9 => ("uniqueItems", true.into()),
            10 => ("required", self.keys().into()),
            11 if may_refer => ("$ref", pick(self.rng, &["#", "#/definitions/shared"]).into()),
            12 if self.draft > 2 => (pick(self.rng, &["minContains", "maxContains"]), count),
            13 if self.draft > 2 => ("deprecated", true.into()),
            14 => {
                let name = if self.draft > 2 { "dependentRequired" } else { "dependencies" };
                (name, json!({pick(self.rng, &KEYS): self.keys()}))
            }
            _ => return None,
        })
    }

    fn applicator(&mut self, depth: usize, may_refer: bool) -> Option<(&'static str, Value)> {
        let list = |this: &mut Self, may_refer| -> Value {
            (0..this.rng.usize(1..4)).map(|_| this.schema(depth, may_refer)).collect()
        };
        let closing =
            |this: &mut Self| if this.rng.bool() { false.into() } else { this.schema(depth, true) };
        Some(match self.rng.usize(..16) {
            0..3 => (pick(self.rng, &["allOf", "anyOf", "oneOf"]), list(self, may_refer)),
            3 => ("not", self.schema(depth, may_refer)),
            4 | 5 if self.draft > 1 => {
                let [test, then, other] = [(); 3].map(|()| self.schema(depth, may_refer));
                ("allOf", json!([{"if": test, "then": then, "else": other}]))
            }
            6 | 7 => (
                "properties",
                self.keys().into_iter().map(|key| (key, self.schema(depth, true))).collect(),
            ),
            8 => {
                ("patternProperties", json!({pick(self.rng, &PATTERNS): self.schema(depth, true)}))
            }
            9 => (pick(self.rng, &["additionalProperties", "additionalItems"]), closing(self)),
            10 => ("items", self.schema(depth, true)),
            11 => (if self.draft == 4 { "prefixItems" } else { "items" }, list(self, true)),
            12 if self.draft > 0 => {
                (pick(self.rng, &["contains", "propertyNames"]), self.schema(depth, true))
            }
            13 => {
                let name = if self.draft > 2 { "dependentSchemas" } else { "dependencies" };
                (name, json!({pick(self.rng, &KEYS): self.schema(depth, may_refer)}))
            }
            14 | 15 if self.draft > 2 => {
                (pick(self.rng, &["unevaluatedItems", "unevaluatedProperties"]), closing(self))
            }
            _ => return None,
        })
    }
}

/// The seeds to try: `usual` of them, or as many as `PLIMSOLL_SEEDS` says.
pub fn seeds(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let count = std::env::var("PLIMSOLL_SEEDS").map_or(usual, |count| count.parse().unwrap());
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}
