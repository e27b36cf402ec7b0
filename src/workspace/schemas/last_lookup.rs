//! Remembers the last lookup of a document's schemas.
//!
//! An editor sends requests in bursts, and each lookup checks several files on disk. A request can
//! reuse a lookup that started after the request arrived, since that is as fresh as its own would
//! be. A command that checks many files against one schema reuses it for all the files of a folder.

use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;

use crate::lang::{Context, Document, Result};
use crate::schema::{SchemaChoice, Schemas};

type Found = Option<Arc<Schemas>>;

struct Lookup {
    /// The document or the folder, and the address that was declared or chosen.
    key: (String, Option<String>),
    began: Instant,
    /// Weak, so that only the `SetCache`, which has a budget, keeps a set alive.
    found: Option<Weak<Schemas>>,
}

#[derive(Default)]
pub struct LastLookup(Mutex<Option<Lookup>>);

impl LastLookup {
    /// Calls `find`, unless it has already run for this document since the request in `cx` arrived.
    pub fn or_find(
        &self,
        doc: &Document,
        choice: SchemaChoice<'_>,
        looks_once: bool,
        cx: &Context,
        find: impl FnOnce() -> Result<Found>,
    ) -> Result<Found> {
        let uri = doc.uri.as_str();
        let (place, address) = match (choice, cx.asked_at) {
            (SchemaChoice::Automatic, Some(_)) => (uri, None),
            (SchemaChoice::Declared(address), Some(_)) => (uri, Some(address)),
            (SchemaChoice::Address(address), None) if looks_once => {
                (uri.rsplit_once('/').map_or("", |(folder, _)| folder), Some(address))
            }
            _ => return find(),
        };
        let is_fresh = |it: &&Lookup| {
            cx.asked_at.is_none_or(|asked_at| it.began > asked_at)
                && (&*it.key.0, it.key.1.as_deref()) == (place, address)
        };
        let reused = self.0.lock().as_ref().filter(is_fresh).and_then(|it| match &it.found {
            Some(found) => found.upgrade().map(Some),
            None => Some(None),
        });
        if let Some(found) = reused {
            return Ok(found);
        }
        let began = Instant::now();
        let key = (place.into(), address.map(Into::into));
        let found = find()?;
        *self.0.lock() = Some(Lookup { key, began, found: found.as_ref().map(Arc::downgrade) });
        Ok(found)
    }
}
