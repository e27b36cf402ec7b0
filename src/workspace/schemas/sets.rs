//! Compiled sets of schemas, kept for as long as their inputs stand and the budget allows.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use super::catalog::Catalog;
use super::finding::Roots;
use super::local::Version;
use super::settings::Settings;
use super::transfers::{Request, Ticket};
use super::{Shared, fetch, lock};
use crate::lang::{Context, Result};
use crate::limits::Limits;
use crate::schema::Schemas;

/// What a set is charged for each input besides its text, so that the budget bounds their number.
const INPUT_BYTES: usize = 512;

/// What a set was compiled from.
#[derive(Default)]
pub struct Inputs {
    /// Settings that have been replaced are not kept for the sake of the comparison.
    pub settings: Weak<Settings>,
    pub versions: Vec<Arc<Version>>,
    pub tickets: Vec<Arc<Ticket>>,
    /// The transfers that bring those of them that are not on this machine.
    pub requests: Vec<Request>,
    /// The length of all their text.
    pub bytes: usize,
    pub has_catalog: bool,
}

impl Inputs {
    pub fn depend_on(&mut self, catalog: &Catalog) {
        if !std::mem::replace(&mut self.has_catalog, true) {
            self.versions.extend(catalog.version.clone());
            self.tickets.extend(catalog.ticket.clone());
            self.requests.extend(catalog.request.clone());
        }
    }

    fn have_no_news(&self) -> bool {
        self.tickets.iter().all(|ticket| ticket.holds())
    }
}

struct Set {
    schemas: Arc<Schemas>,
    inputs: Inputs,
}

#[derive(Default)]
struct Slot {
    /// Locked while the set is compiled, so that those who want it too do not repeat the work.
    set: Arc<Mutex<Option<Arc<Set>>>>,
    /// The same set's schemas, which can be weighed while that is locked.
    schemas: Option<Arc<Schemas>>,
    /// The length of its text.
    bytes: usize,
    last_use: u64,
}

#[derive(Default)]
pub struct Sets {
    slots: HashMap<Roots, Slot>,
    uses: u64,
}

impl Sets {
    /// Makes `change` to the slot for `roots`, and drops those longest unused until the rest fit.
    /// A set grows as its patterns are used, so every use counts them all again.
    fn use_slot<T>(
        &mut self,
        roots: &Roots,
        limits: &Limits,
        change: impl FnOnce(&mut Slot) -> T,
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
            let names = roots.uris.iter().map(|uri| INPUT_BYTES + 2 * uri.as_str().len());
            memory += names.sum::<usize>() + slot.schemas.as_deref().map_or(0, Schemas::bytes);
            text += slot.bytes;
        }
        self.slots.len() - 1 <= limits.max_open_documents
            && text <= limits.max_loaded_schema_bytes
            && memory <= Schemas::max_bytes(limits)
    }
}

impl Shared {
    /// The set for `roots`, once it has all that is worth waiting for.
    pub(super) fn set(
        self: &Arc<Self>,
        roots: &Roots,
        since: Instant,
        cx: &Context,
    ) -> Result<Arc<Schemas>> {
        let slot = lock(&self.sets).use_slot(roots, &cx.limits, |slot| slot.set.clone());
        loop {
            let set = self.current(&slot, roots, cx)?;
            self.settle(&set.inputs.requests, (self.options.waits, since), cx)?;
            if set.inputs.have_no_news() {
                return Ok(set.schemas.clone());
            }
        }
    }

    fn current(
        &self,
        slot: &Mutex<Option<Arc<Set>>>,
        roots: &Roots,
        cx: &Context,
    ) -> Result<Arc<Set>> {
        let mut held = lock(slot);
        let holds = |set: &&Arc<Set>| {
            set.inputs.settings.as_ptr() == Arc::as_ptr(&self.settings())
                && set.inputs.have_no_news()
                && set.inputs.versions.iter().all(|version| self.local.holds(version))
        };
        if let Some(set) = held.as_ref().filter(holds) {
            return Ok(set.clone());
        }
        // The old set stays until the new one is made, so that the files they share are not reread.
        let (schemas, inputs) = fetch::compile(self, roots, cx)?;
        let count = 1 + inputs.versions.len() + inputs.tickets.len();
        let schemas = Arc::new(schemas);
        lock(&self.sets).use_slot(roots, &cx.limits, |slot| {
            (slot.schemas, slot.bytes) =
                (Some(schemas.clone()), inputs.bytes + count * INPUT_BYTES);
        });
        Ok(held.insert(Arc::new(Set { schemas, inputs })).clone())
    }
}
