//! The compiler's state, and its loop: lower the rules that are due, then follow their references.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::files::{Files, Lookup};
use super::memory::ENTRY_BYTES;
use super::scopes::{Scope, Scopes};
use crate::lang::{Context, Result};
use crate::schema::draft::Draft;
use crate::schema::memory_budget::MemoryBudget;
use crate::schema::pattern::Patterns;
use crate::schema::resources::{RECURSIVE, split};
use crate::schema::rules::{Id, Rule, UNKNOWN};
use crate::schema::{FailureKind, Fetched, FileRequest, LoadFailure, ParseSchema, Schemas};
use crate::text::{Uri, clip};
use crate::values::Value;

/// How often, on average, a value may be lowered. Only dynamic scopes make that more than once.
const LOWERINGS: usize = 16;
/// A schema as large as the limit may have a sub-schema for every so many bytes.
const BYTES_PER_RULE: usize = 16;
/// Past this many, further faults in the schemas go unreported.
const MAX_FAILURES: usize = 100;
pub(super) const QUOTED_CHARS: usize = 200;

/// A reference that has yet to be followed.
struct Link {
    /// The rule that it is written in and its value in that rule's file. A root has neither.
    from: Option<(Id, u32)>,
    /// The place that its target takes, in the rule's `all` or among the roots.
    slot: usize,
    scope: Scope,
    wanted: FileRequest,
    fragment: String,
}

pub(super) struct Compiler<'a> {
    cx: &'a Context,
    pub fetch: &'a mut dyn FnMut(&[FileRequest]) -> Vec<Fetched>,
    pub parse: ParseSchema,
    pub files: Files,
    scopes: Scopes,
    pub patterns: Patterns,
    pub budget: Arc<MemoryBudget>,
    pub rules: Vec<Rule>,
    roots: Vec<Id>,
    ids: HashMap<(u32, u32, Scope), Id>,
    unlowered: VecDeque<(Id, Scope)>,
    links: Vec<Link>,
    failures: Vec<LoadFailure>,
    reported: HashSet<LoadFailure>,
    pub work: usize,
}

impl Schemas {
    /// Compiles the schemas at `roots`, which all apply. A root may have a fragment.
    ///
    /// `fetch` is asked for the roots and then for the files that they refer to, as many at a time
    /// as are known, and answers each in order. It is not asked for a built-in meta-schema, nor for
    /// a URI that a file already fetched has as an `$id`. It is asked for a `file:` URI once for each
    /// referrer, and for any other only once. `parse` reads the built-in meta-schemas.
    ///
    /// # Errors
    /// If the work is cancelled. Whatever else goes wrong is among the [`Schemas::failures`].
    pub fn compile(
        roots: &[Uri],
        mut fetch: impl FnMut(&[FileRequest]) -> Vec<Fetched>,
        parse: ParseSchema,
        cx: &Context,
    ) -> Result<Schemas> {
        let link = |(slot, root): (usize, &Uri)| {
            let (address, fragment) = split(root.as_str());
            let wanted =
                FileRequest { uri: Uri::new(address), written: address.into(), referrer: None };
            Link { from: None, slot, scope: Scope::EMPTY, wanted, fragment: fragment.into() }
        };
        let budget = Arc::new(MemoryBudget::new(Schemas::max_bytes(&cx.limits)));
        let mut compiler = Compiler {
            cx,
            fetch: &mut fetch,
            parse,
            files: Files::default(),
            scopes: Scopes::default(),
            patterns: Patterns::new(budget.clone()),
            budget,
            rules: vec![Rule::new(0, 0, UNKNOWN)],
            roots: vec![UNKNOWN; roots.len()],
            ids: HashMap::default(),
            unlowered: VecDeque::new(),
            links: roots.iter().enumerate().map(link).collect(),
            failures: Vec::new(),
            reported: HashSet::default(),
            work: 0,
        };
        compiler.run()?;
        compiler.cut_cycles();
        compiler.rules.shrink_to_fit();
        let Compiler { files, rules, roots, failures, budget, .. } = compiler;
        let (has_colors, hasher, variant, records) = Default::default();
        Ok(Schemas {
            files: files.into_vec(),
            rules,
            roots,
            failures,
            budget,
            has_colors,
            hasher,
            variant,
            records,
        })
    }
}

impl Compiler<'_> {
    fn run(&mut self) -> Result<()> {
        // A file that failed may yet turn up under its `$id`, inside one that is fetched later.
        let mut failed = Vec::new();
        loop {
            while let Some((id, scope)) = self.unlowered.pop_front() {
                self.cx.cancel.check()?;
                match self.is_full() {
                    true => self.rules[id as usize].all.push(UNKNOWN),
                    false => self.lower(id, scope),
                }
            }
            let has_ended = self.links.is_empty();
            let links = std::mem::take(if has_ended { &mut failed } else { &mut self.links });
            let wanted = links.iter().map(|link| (link.wanted.clone(), self.draft_of(link)));
            self.fetch_all(wanted.collect());
            self.cx.cancel.check()?;
            for link in links {
                match self.files.lookup(&link.wanted) {
                    Lookup::Found(file, resource) => self.follow(&link, file, resource),
                    _ => failed.push(link),
                }
            }
            if has_ended && self.unlowered.is_empty() {
                break;
            }
        }
        for link in failed {
            if let Lookup::Failed(failure) = self.files.lookup(&link.wanted) {
                self.fail(failure);
            }
        }
        Ok(())
    }

    fn draft_of(&self, link: &Link) -> Draft {
        link.from.map_or(Draft::Lenient, |(id, value)| {
            let file = self.files.get(self.rules[id as usize].file);
            file.resources().all[file.resource_of(value)].draft
        })
    }

    pub fn fail(&mut self, failure: LoadFailure) {
        if self.failures.len() < MAX_FAILURES && self.reported.insert(failure.clone()) {
            self.failures.push(failure);
        }
    }

    /// Reports a fault in a schema.
    pub fn malformed(&mut self, file: u32, fault: &str) {
        let message = format!("In the schema {}, {fault}", self.files.get(file).file.uri());
        self.fail(LoadFailure::new(FailureKind::Malformed, message));
    }

    /// Whether the set has all the memory that it may have, which is then reported.
    pub fn is_full(&mut self) -> bool {
        let is_full = self.budget.is_over();
        if is_full {
            let message = "The schema takes too much memory, so some of it is not applied. \
                           To raise the limit, start plimsoll with --max-loaded-schema-bytes.";
            self.fail(LoadFailure::new(FailureKind::TooLarge, message));
        }
        is_full
    }

    /// The rule for a schema that is reached in `scope`.
    pub fn rule(&mut self, file: u32, schema: Value<'_>, scope: Scope) -> Id {
        self.work += 1;
        let is_over = self.work > LOWERINGS * self.files.value_count + (1 << 16)
            || self.rules.len() > self.cx.limits.max_schema_bytes / BYTES_PER_RULE;
        if is_over {
            let message = "The schema has too many parts, so some of it is not applied. \
                           To raise the limit, start plimsoll with --max-schema-bytes.";
            self.fail(LoadFailure::new(FailureKind::TooLarge, message));
        }
        if is_over || self.is_full() || !schema.is_schema() {
            return UNKNOWN;
        }
        let resource = self.files.get(file).resource_of(schema.at);
        let scope = self.scopes.enter(scope, &self.files, (file, resource), &mut self.work);
        *self.ids.entry((file, schema.at, scope)).or_insert_with(|| {
            let id = self.rules.len() as Id;
            self.rules.push(Rule::new(file, schema.at, id));
            self.budget.add(size_of::<Rule>() + 2 * ENTRY_BYTES);
            self.unlowered.push_back((id, scope));
            id
        })
    }

    /// Follows the reference that fills `slot` of a rule's `all`, or notes the file that it needs.
    pub fn refer(&mut self, id: Id, slot: usize, reference: Value<'_>, scope: Scope) {
        let at = self.rules[id as usize].file;
        let file = self.files.get(at);
        let (address, fragment) = split(reference.as_str().unwrap_or_default());
        let resource = file.resource_of(reference.at);
        let found = file.resources().address(resource, address);
        let uri = match &found {
            Some(Err(uri)) => uri.clone(),
            _ => file.file.uri().clone(),
        };
        let wanted =
            FileRequest { uri, written: address.into(), referrer: Some(file.file.clone()) };
        let link =
            Link { from: Some((id, reference.at)), slot, scope, wanted, fragment: fragment.into() };
        match found {
            Some(Ok(resource)) => self.follow(&link, at, resource),
            Some(Err(uri)) => {
                // It is copied on its way to the fetcher, and its answer or failure is kept.
                let text = uri.as_str().len() + address.len() + fragment.len();
                self.budget.add(4 * (size_of::<Link>() + ENTRY_BYTES + text));
                if !self.is_full() {
                    self.links.push(link);
                }
            }
            None => self.dangling(&link, at),
        }
    }

    fn follow(&mut self, link: &Link, mut at: u32, resource: usize) {
        let file = self.files.get(at);
        let resource = &file.resources().all[resource];
        let target = resource.find(&file.file, &link.fragment).filter(|value| value.is_schema());
        let Some(mut value) = target.map(|target| target.at) else {
            return self.dangling(link, at);
        };
        let keyword = link.from.map(|(id, reference)| {
            self.files.get(self.rules[id as usize].file).file.value(reference).key()
        });
        let name = match keyword {
            Some("$dynamicRef") => Some(&*link.fragment).filter(|name| *name != RECURSIVE),
            Some("$recursiveRef") => Some(RECURSIVE),
            _ => None,
        };
        if let Some(name) = name.filter(|name| resource.dynamic_anchors.get(*name) == Some(&value))
        {
            let outermost = self.scopes.outermost(link.scope, &self.files, name, &mut self.work);
            (at, value) = outermost.unwrap_or((at, value));
        }
        let file = self.files.get(at).file.clone();
        let target = self.rule(at, file.value(value), link.scope);
        match link.from {
            Some((id, _)) => self.rules[id as usize].all[link.slot] = target,
            None => self.roots[link.slot] = target,
        }
    }

    fn dangling(&mut self, link: &Link, target: u32) {
        // A file that holds no schema at all was reported when it came.
        if self.files.get(target).file.root().is_schema() {
            let file = link.from.map_or(target, |(id, _)| self.rules[id as usize].file);
            let hash = if link.fragment.is_empty() { "" } else { "#" };
            let written = format!("{}{hash}{}", link.wanted.written, link.fragment);
            let written = clip(&written, QUOTED_CHARS);
            let fault =
                format!("the reference {written} leads to no schema, so it is not applied.");
            self.malformed(file, &fault);
        }
    }
}
