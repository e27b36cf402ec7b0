//! The identifiers and anchors in one schema file, and the resolution of references against them.
//!
//! A file is divided into resources: its root, and each subschema whose `$id` sets a new base URI.
//! A reference is resolved against the base URI of the innermost resource around it, and its
//! fragment is then looked up in the target resource.

use foldhash::{HashMap, HashMapExt};
use percent_encoding::percent_decode_str;
use url::Url;

use super::draft::Draft;
use crate::text::{Span, Uri};
use crate::values::{ParsedFile, Value};

/// The name under which `$recursiveAnchor` is kept among the dynamic anchors.
pub const RECURSIVE: &str = "";
/// The maximum length of a resolved reference or `$id`. It bounds the cost of nested relative ones.
const MAX_URI_BYTES: usize = 2048;

/// The memory limit for a file's identifiers and anchors: a fixed number of bytes, and a number for
/// each byte of text. Every relative `$id` repeats its whole base URI, so without a limit they
/// could take a thousand times the size of the text.
const ROOM: (usize, usize) = (1 << 20, 16);
const ANCHOR_BYTES: usize = 96;

/// A schema that has its own URI, together with its subschemas.
pub struct Resource {
    pub root: u32,
    pub draft: Draft,
    /// The resource whose `$schema` applies to this one: itself or an enclosing one, if any has it.
    pub declarer: Option<usize>,
    pub dynamic_anchors: HashMap<Box<str>, u32>,
    anchors: HashMap<Box<str>, u32>,
    base: Option<Url>,
    span: Span,
    parent: usize,
}

pub struct Resources {
    /// The resources in order of their start offsets. The first is the file's root.
    pub all: Vec<Resource>,
    pub by_uri: HashMap<Uri, usize>,
    /// The indexes of the values of all `$ref` keywords.
    pub references: Vec<u32>,
    /// The approximate memory use, in bytes.
    pub bytes: usize,
}

/// Splits a reference into its address and its fragment.
pub fn split(reference: &str) -> (&str, &str) {
    reference.split_once('#').unwrap_or((reference, ""))
}

impl Resource {
    fn new(root: Value<'_>, draft: Draft, base: Option<Url>, parent: usize) -> Self {
        let (anchors, dynamic_anchors) = Default::default();
        let (root, span) = (root.at, root.span());
        Resource { root, draft, declarer: None, dynamic_anchors, anchors, base, span, parent }
    }

    pub fn join(&self, address: &str) -> Option<Url> {
        let url = Url::options().base_url(self.base.as_ref()).parse(address).ok()?;
        (url.as_str().len() <= MAX_URI_BYTES).then_some(url)
    }

    pub fn find<'a>(&self, file: &'a ParsedFile, fragment: &str) -> Option<Value<'a>> {
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        if !decoded.is_empty() && !decoded.starts_with('/') {
            return self.anchors.get(&*decoded).map(|&at| file.value(at));
        }
        let follow = |pointer: &str| {
            pointer.split('/').skip(1).try_fold(file.value(self.root), |value, step| {
                value
                    .get(&referencing::unescape_segment(step))
                    .or_else(|| value.item(referencing::parse_index(step)?))
            })
        };
        // Generators often leave a `%` in a name unescaped.
        follow(&decoded).or_else(|| follow(fragment))
    }
}

impl Resources {
    pub fn scan(file: &ParsedFile, draft: Draft) -> Self {
        let draft = Draft::of_openapi(file.root()).unwrap_or(draft);
        let root = Resource::new(file.root(), draft, Url::parse(file.uri().as_str()).ok(), 0);
        let mut found =
            Resources { all: vec![root], by_uri: HashMap::new(), references: Vec::new(), bytes: 0 };
        let room = file.text().len().saturating_mul(ROOM.1).saturating_add(ROOM.0);
        found.by_uri.insert(file.uri().clone(), 0);
        let mut stack = vec![(file.root(), 0)];
        while let Some((schema, mut resource)) = stack.pop() {
            let (first, mut is_named) = (stack.len(), false);
            for member in schema.members() {
                let mut push = |schema| stack.push((schema, 0));
                match member.key() {
                    "$id" | "id" | "$schema" | "$anchor" | "$dynamicAnchor"
                    | "$recursiveAnchor" => is_named = true,
                    "$ref" => {
                        found.references.push(member.at);
                        found.bytes += 2 * size_of::<u32>();
                    }
                    "properties" | "patternProperties" | "definitions" | "$defs"
                    | "dependencies" | "dependentSchemas" => member.members().for_each(push),
                    "allOf"
                    | "anyOf"
                    | "oneOf"
                    | "prefixItems"
                    | "items"
                    | "not"
                    | "if"
                    | "then"
                    | "else"
                    | "additionalItems"
                    | "additionalProperties"
                    | "contains"
                    | "propertyNames"
                    | "unevaluatedItems"
                    | "unevaluatedProperties"
                    | "contentSchema" => {
                        push(member);
                        member.items().for_each(push);
                    }
                    _ => {}
                }
            }
            if is_named && found.bytes <= room {
                resource = found.identify(schema, resource);
            }
            stack[first..].iter_mut().for_each(|entry| entry.1 = resource);
            stack[first..].reverse();
        }
        found
    }

    /// Records a schema's `$id`, `$schema` and anchors, given the resource `at` around it. Returns
    /// the resource that the schema belongs to, which is a new one if its `$id` sets a new base.
    fn identify(&mut self, schema: Value<'_>, mut at: usize) -> usize {
        let text = |key| schema.get(key).and_then(Value::as_str);
        let is_root = schema.at == 0;
        let declared = text("$schema").map(|url| Draft::named(url).unwrap_or(Draft::Lenient));
        let draft = declared.unwrap_or(self.all[at].draft);
        let id = match draft {
            Draft::Four => text("id").or_else(|| text("$id").filter(|_| is_root)),
            _ => text("$id"),
        };
        let id = id.filter(|_| is_root || !draft.hides_siblings(schema));
        let (address, fragment) = split(id.unwrap_or_default());
        if !address.is_empty()
            && let Some(base) = self.all[at].join(address)
        {
            let uri = Uri::new(base.as_str());
            self.bytes += 2 * size_of::<Resource>() + 5 * base.as_str().len();
            if is_root {
                self.all[0].base = Some(base);
            } else if self.all[at].base.as_ref() != Some(&base) {
                let declarer = self.all[at].declarer;
                self.all
                    .push(Resource { declarer, ..Resource::new(schema, draft, Some(base), at) });
                at = self.all.len() - 1;
            }
            self.by_uri.entry(uri).or_insert(at);
        }
        let resource = &mut self.all[at];
        let is_top = resource.root == schema.at;
        if is_top && declared.is_some() {
            (resource.draft, resource.declarer) = (draft, Some(at));
        }
        let later = |key| text(key).filter(|_| draft >= Draft::Lenient);
        for name in
            [Some(fragment), later("$anchor"), later("$dynamicAnchor")].into_iter().flatten()
        {
            self.bytes += 2 * (ANCHOR_BYTES + name.len());
            resource.anchors.entry(name.into()).or_insert(schema.at);
        }
        let recurses =
            is_top && schema.get("$recursiveAnchor").and_then(Value::as_bool) == Some(true);
        for name in later("$dynamicAnchor").into_iter().chain(recurses.then_some(RECURSIVE)) {
            resource.dynamic_anchors.entry(name.into()).or_insert(schema.at);
        }
        at
    }

    /// The innermost resource that contains `offset`.
    pub fn around(&self, offset: usize) -> usize {
        let mut at = self.all.partition_point(|one| one.span.start <= offset).saturating_sub(1);
        while at > 0 && self.all[at].span.end <= offset {
            at = self.all[at].parent;
        }
        at
    }

    /// Resolves an address that is written in resource `from`. Returns `Ok` with a resource in this
    /// file, `Err` with the URI of another file, or `None` if the address is invalid or too long.
    pub fn address(&self, from: usize, address: &str) -> Option<Result<usize, Uri>> {
        if address.is_empty() {
            return Some(Ok(from));
        }
        let uri = Uri::new(self.all[from].join(address)?.as_str());
        Some(self.by_uri.get(&uri).copied().ok_or(uri))
    }
}
