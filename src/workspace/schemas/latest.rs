//! The latest look-up of a document's schemas, which the requests that were waiting then can share.
//!
//! An editor sends its requests in bursts, and each look-up asks the system about several files.

use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use crate::lang::{Context, Document, Result};
use crate::limits::lock;
use crate::schema::Schemas;
use crate::text::Uri;

type Found = Option<Arc<Schemas>>;

struct LookUp {
    uri: Uri,
    declared: Option<String>,
    began: Instant,
    /// Only the budget's own list keeps a set.
    found: Option<Weak<Schemas>>,
}

#[derive(Default)]
pub struct Latest(Mutex<Option<LookUp>>);

impl Latest {
    /// What `find` gives, unless it has run for this document since `cx` was asked.
    pub fn or_find(
        &self,
        (doc, declared): (&Document, Option<&str>),
        cx: &Context,
        find: impl FnOnce() -> Result<Found>,
    ) -> Result<Found> {
        let Some(asked_at) = cx.asked_at.filter(|_| doc.schema.is_none()) else {
            return find();
        };
        let is_fresh = |it: &&LookUp| {
            it.began > asked_at && it.uri == doc.uri && it.declared.as_deref() == declared
        };
        let shared = lock(&self.0).as_ref().filter(is_fresh).and_then(|it| match &it.found {
            Some(found) => found.upgrade().map(Some),
            None => Some(None),
        });
        if let Some(found) = shared {
            return Ok(found);
        }
        let (began, uri, declared) = (Instant::now(), doc.uri.clone(), declared.map(Into::into));
        let found = find()?;
        *lock(&self.0) =
            Some(LookUp { uri, declared, began, found: found.as_ref().map(Arc::downgrade) });
        Ok(found)
    }
}
