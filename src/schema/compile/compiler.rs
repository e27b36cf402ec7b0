//! The compiler's state and main loop.
//!
//! The loop alternates between two queues. It first lowers every pending rule, which means reading
//! the schema's keywords into it. That may add more rules, and references to other files. It then
//! fetches all of those files in one batch and resolves the references, which may add rules again.
//! The loop ends when both queues are empty.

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

/// The limit on compilation work, as a multiple of the number of values in the files. Only dynamic
/// scopes cause a value to be lowered more than once.
const MAX_WORK_PER_VALUE: usize = 16;
/// The number of rules is limited to `max_schema_bytes` divided by this.
const BYTES_PER_RULE: usize = 16;
/// The maximum number of failures reported for one set of schemas.
const MAX_FAILURES: usize = 100;
pub(super) const QUOTED_CHARS: usize = 200;

/// A reference that has not been resolved yet.
struct PendingReference {
    /// The rule that contains the reference, and the index of the reference's value in that rule's
    /// file. It is `None` for a root.
    from: Option<(Id, u32)>,
    /// The index at which the target is stored, either in the rule's `all` or in the roots.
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
    links: Vec<PendingReference>,
    failures: Vec<LoadFailure>,
    reported: HashSet<LoadFailure>,
    pub work: usize,
}

impl Schemas {
    /// Compiles the schemas at `roots`, all of which apply to a document. A root URI may have a
    /// fragment.
    ///
    /// `fetch` is called for the roots and then for the files that they refer to. Each call
    /// requests all the files known to be needed, and must return one result for each, in order.
    /// Built-in meta-schemas are never requested, and neither is a remote URI that an already
    /// fetched file declares as an `$id`. A `file:` URI is requested once for each file that refers
    /// to it, and any other URI only once. `parse` is used to read the built-in meta-schemas.
    ///
    /// # Errors
    /// Fails only if the work is cancelled. Every other problem is listed in [`Schemas::failures`].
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
            PendingReference {
                from: None,
                slot,
                scope: Scope::EMPTY,
                wanted,
                fragment: fragment.into(),
            }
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
        // References whose file failed to load are retried at the end, because a file that is
        // fetched later may contain the schema under that `$id`.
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

    fn draft_of(&self, link: &PendingReference) -> Draft {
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

    /// Reports an error in a schema file.
    pub fn malformed(&mut self, file: u32, problem: &str) {
        let message = format!("In the schema {}, {problem}", self.files.get(file).file.uri());
        self.fail(LoadFailure::new(FailureKind::Malformed, message));
    }

    /// Whether the memory budget is exceeded. If it is, this also reports a failure.
    pub fn is_full(&mut self) -> bool {
        let is_full = self.budget.is_over();
        if is_full {
            let message = "The schema takes too much memory, so some of it is not applied. \
                           To raise the limit, start plimsoll with --max-loaded-schema-bytes.";
            self.fail(LoadFailure::new(FailureKind::TooLarge, message));
        }
        is_full
    }

    /// Returns the rule for a schema that is reached in `scope`, and queues it for lowering if it
    /// is new. Returns `UNKNOWN` if the value is not a schema or a limit is exceeded.
    pub fn rule(&mut self, file: u32, schema: Value<'_>, scope: Scope) -> Id {
        self.work += 1;
        let is_over = self.work > MAX_WORK_PER_VALUE * self.files.value_count + (1 << 16)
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

    /// Resolves the reference whose target belongs at index `slot` of a rule's `all`. A reference
    /// to another file is queued until that file has been fetched.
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
        let link = PendingReference {
            from: Some((id, reference.at)),
            slot,
            scope,
            wanted,
            fragment: fragment.into(),
        };
        match found {
            Some(Ok(resource)) => self.follow(&link, at, resource),
            Some(Err(uri)) => {
                // Count the request several times over, because it is copied on its way to `fetch`
                // and its result or failure is stored.
                let text = uri.as_str().len() + address.len() + fragment.len();
                self.budget.add(4 * (size_of::<PendingReference>() + ENTRY_BYTES + text));
                if !self.is_full() {
                    self.links.push(link);
                }
            }
            None => self.dangling(&link, at),
        }
    }

    fn follow(&mut self, link: &PendingReference, mut at: u32, resource: usize) {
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

    fn dangling(&mut self, link: &PendingReference, target: u32) {
        // A file whose root is not a schema was already reported when it was loaded.
        if self.files.get(target).file.root().is_schema() {
            let file = link.from.map_or(target, |(id, _)| self.rules[id as usize].file);
            let hash = if link.fragment.is_empty() { "" } else { "#" };
            let written = format!("{}{hash}{}", link.wanted.written, link.fragment);
            let written = clip(&written, QUOTED_CHARS);
            let problem =
                format!("the reference {written} leads to no schema, so it is not applied.");
            self.malformed(file, &problem);
        }
    }
}
