//! Compiled sets of schemas, kept for as long as their inputs stand and the budget allows.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::catalog::Catalog;
use super::finding::Roots;
use super::local::Version;
use super::settings::Settings;
use super::transfers::{Request, Ticket};
use super::{Shared, fetch, lock};
use crate::lang::json::schema::Schemas;
use crate::lang::{Answer, Context};
use crate::limits::Limits;

/// What a set is charged for each input besides its text, so that the budget bounds their number.
const INPUT_BYTES: usize = 512;

/// What a set was compiled from.
#[derive(Default)]
pub struct Inputs {
    pub settings: Arc<Settings>,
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
    bytes: usize,
    last_use: u64,
}

#[derive(Default)]
pub struct Sets {
    slots: HashMap<Roots, Slot>,
    uses: u64,
}

impl Sets {
    fn slot(&mut self, roots: &Roots) -> &mut Slot {
        self.uses += 1;
        let slot = self.slots.entry(roots.clone()).or_default();
        slot.last_use = self.uses;
        slot
    }

    /// Charges a set, and drops those longest unused until the rest fit.
    fn charge(&mut self, roots: &Roots, bytes: usize, limits: &Limits) {
        self.slot(roots).bytes = bytes;
        let mut uses = Vec::from_iter(self.slots.values().map(|slot| (slot.last_use, slot.bytes)));
        uses.sort_unstable_by(|a, b| b.cmp(a));
        let mut total = 0;
        let first_over = uses.iter().enumerate().find(|(index, (_, bytes))| {
            total += bytes;
            *index > 0
                && (total > limits.max_loaded_schema_bytes || *index > limits.max_open_documents)
        });
        if let Some((_, (last_use, _))) = first_over {
            self.slots.retain(|_, slot| slot.last_use > *last_use);
        }
    }
}

impl Shared {
    /// The set for `roots`, once it has all that is worth waiting for.
    pub(super) fn set(
        self: &Arc<Self>,
        roots: &Roots,
        since: Instant,
        cx: &Context,
    ) -> Answer<Arc<Schemas>> {
        let slot = lock(&self.sets).slot(roots).set.clone();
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
    ) -> Answer<Arc<Set>> {
        let mut held = lock(slot);
        let holds = |set: &&Arc<Set>| {
            Arc::ptr_eq(&set.inputs.settings, &self.settings())
                && set.inputs.have_no_news()
                && set.inputs.versions.iter().all(|version| self.local.holds(version))
        };
        if let Some(set) = held.as_ref().filter(holds) {
            return Ok(set.clone());
        }
        // The old set stays until the new one is made, so that the files they share are not reread.
        let (schemas, inputs) = fetch::compile(self, roots, cx)?;
        let count = 1 + inputs.versions.len() + inputs.tickets.len();
        lock(&self.sets).charge(roots, inputs.bytes + count * INPUT_BYTES, &cx.limits);
        Ok(held.insert(Arc::new(Set { schemas: Arc::new(schemas), inputs })).clone())
    }
}
