//! A cache of compiled sets of schemas. A set is recompiled when a dependency changes, and the
//! least recently used sets are evicted when the cache is over its limits.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::download;
use super::fetch::{self, Dependencies};
use super::resolver::{Resolver, RootSchemas};
use crate::lang::{Context, Result};
use crate::limits::Limits;
use crate::schema::Schemas;

/// What a set is charged for each dependency besides its text, so that the budget bounds their
/// number.
const DEPENDENCY_BYTES: usize = 512;

struct CompiledSet {
    schemas: Arc<Schemas>,
    deps: Dependencies,
}

#[derive(Default)]
struct SetSlot {
    /// Locked while the set is compiled, so that those who want it too do not repeat the work.
    set: Arc<Mutex<Option<Arc<CompiledSet>>>>,
    /// The same set's schemas, so that their size can be read while `set` is locked.
    schemas: Option<Arc<Schemas>>,
    /// The length of its text.
    bytes: usize,
    last_use: u64,
}

#[derive(Default)]
struct SetTable {
    slots: HashMap<RootSchemas, SetSlot>,
    uses: u64,
}

impl SetTable {
    /// Applies `change` to the slot for `roots`, and evicts the least recently used slots until the
    /// rest fit. A set grows as its regular expressions are used, so the sizes are added up on
    /// every call.
    fn use_slot<T>(
        &mut self,
        roots: &RootSchemas,
        limits: &Limits,
        change: impl FnOnce(&mut SetSlot) -> T,
    ) -> T {
        self.uses += 1;
        let slot = self.slots.entry(roots.clone()).or_default();
        slot.last_use = self.uses;
        let result = change(slot);
        while self.slots.len() > 1 && !self.fit(limits) {
            let oldest = self.slots.values().map(|slot| slot.last_use).min();
            self.slots.retain(|_, slot| Some(slot.last_use) > oldest);
        }
        result
    }

    fn fit(&self, limits: &Limits) -> bool {
        let (mut text, mut memory) = (0, 0);
        for (roots, slot) in &self.slots {
            let names = roots.uris.iter().map(|uri| DEPENDENCY_BYTES + 2 * uri.as_str().len());
            memory += names.sum::<usize>() + slot.schemas.as_deref().map_or(0, Schemas::bytes);
            text += slot.bytes;
        }
        self.slots.len() - 1 <= limits.max_open_documents
            && text <= limits.max_loaded_schema_bytes
            && memory <= Schemas::max_bytes(limits)
    }
}

#[derive(Default)]
pub struct SetCache(Mutex<SetTable>);

impl SetCache {
    /// The compiled set for `roots`. It is recompiled as the files that it waits for arrive.
    pub fn get(
        &self,
        resolver: &Resolver,
        roots: &RootSchemas,
        since: Instant,
        cx: &Context,
    ) -> Result<Arc<Schemas>> {
        let slot = self.0.lock().use_slot(roots, &cx.limits, |slot| slot.set.clone());
        let wait = (resolver.sources.options.waits, since);
        loop {
            let set = self.current(resolver, &slot, roots, cx)?;
            let catalog = resolver.catalog.clone();
            download::start_and_wait(
                &resolver.sources,
                &set.deps.requests,
                wait,
                cx,
                move |url, cx| {
                    catalog.get((true, Instant::now()), cx).is_ok_and(|catalog| catalog.lists(url))
                },
            )?;
            if set.deps.transfers_are_current() {
                return Ok(set.schemas.clone());
            }
        }
    }

    fn current(
        &self,
        resolver: &Resolver,
        slot: &Mutex<Option<Arc<CompiledSet>>>,
        roots: &RootSchemas,
        cx: &Context,
    ) -> Result<Arc<CompiledSet>> {
        let mut held = slot.lock();
        let is_current = |set: &&Arc<CompiledSet>| {
            set.deps.settings.as_ptr() == Arc::as_ptr(&resolver.sources.settings())
                && set.deps.transfers_are_current()
                && set
                    .deps
                    .versions
                    .iter()
                    .all(|version| resolver.sources.local.is_current(version))
        };
        if let Some(set) = held.as_ref().filter(is_current) {
            return Ok(set.clone());
        }
        // The old set stays until the new one is made, so that the files they share are not reread.
        let (schemas, deps) = fetch::compile(resolver, roots, cx)?;
        let count = 1 + deps.versions.len() + deps.tokens.len();
        let schemas = Arc::new(schemas);
        self.0.lock().use_slot(roots, &cx.limits, |slot| {
            slot.schemas = Some(schemas.clone());
            slot.bytes = deps.bytes + count * DEPENDENCY_BYTES;
        });
        Ok(held.insert(Arc::new(CompiledSet { schemas, deps })).clone())
    }
}
