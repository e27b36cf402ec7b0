//! Remembers the last lookup of a document's schemas.
//!
//! An editor sends requests in bursts, and each lookup checks several files on disk. A request can
//! reuse a lookup that started after the request arrived, since that is as fresh as its own would
//! be.

use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use crate::lang::{Context, Document, Result};
use crate::limits::lock;
use crate::schema::Schemas;
use crate::text::Uri;

type Found = Option<Arc<Schemas>>;

struct Lookup {
    uri: Uri,
    declared: Option<String>,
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
        (doc, declared): (&Document, Option<&str>),
        cx: &Context,
        find: impl FnOnce() -> Result<Found>,
    ) -> Result<Found> {
        let Some(asked_at) = cx.asked_at.filter(|_| doc.schema.is_none()) else {
            return find();
        };
        let is_fresh = |it: &&Lookup| {
            it.began > asked_at && it.uri == doc.uri && it.declared.as_deref() == declared
        };
        let reused = lock(&self.0).as_ref().filter(is_fresh).and_then(|it| match &it.found {
            Some(found) => found.upgrade().map(Some),
            None => Some(None),
        });
        if let Some(found) = reused {
            return Ok(found);
        }
        let (began, uri, declared) = (Instant::now(), doc.uri.clone(), declared.map(Into::into));
        let found = find()?;
        *lock(&self.0) =
            Some(Lookup { uri, declared, began, found: found.as_ref().map(Arc::downgrade) });
        Ok(found)
    }
}
