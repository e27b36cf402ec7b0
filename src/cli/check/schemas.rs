//! The schemas of `check`: the editor's, but waited for, and with a record of what each file had.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use crate::json::Json;
use crate::lang::{Context, Document, Event, Result};
use crate::limits::lock;
use crate::schema::{SchemaSource, Schemas};
use crate::workspace::check::Coverage;
use crate::workspace::schemas::Loader;

pub fn json(loader: Loader) -> Json {
    Json::new(Recorder { loader, chosen: Mutex::default() })
}

/// The coverage of a document whose diagnostics have been computed by [`json`].
pub fn coverage(doc: &Document) -> Coverage {
    record(doc, Coverage::SyntaxOnly)
}

/// Keeps the first coverage that it is given with the document, and returns that.
fn record(doc: &Document, coverage: Coverage) -> Coverage {
    let Ok(recorded) = doc.analysis(|_| Ok::<_, Infallible>(coverage));
    Coverage::clone(&recorded)
}

struct Recorder {
    loader: Loader,
    /// What `--schema` came to in the folder of the last file, which is usually the next one's too.
    chosen: Mutex<(String, Option<Arc<Schemas>>)>,
}

impl Recorder {
    fn chosen(&self, doc: &Document, cx: &Context) -> Result<Option<Arc<Schemas>>> {
        let folder = doc.uri.as_str().rsplit_once('/').map_or("", |(folder, _)| folder);
        if let (last, Some(schemas)) = &*lock(&self.chosen)
            && last == folder
        {
            return Ok(Some(schemas.clone()));
        }
        let schemas = self.loader.schemas(doc, None, cx)?;
        *lock(&self.chosen) = (folder.into(), schemas.clone());
        Ok(schemas)
    }
}

impl SchemaSource for Recorder {
    fn schemas(
        &self,
        doc: &Document,
        declared: Option<&str>,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>> {
        let schemas = match doc.schema {
            Some(_) => self.chosen(doc, cx)?,
            None => self.loader.schemas(doc, declared, cx)?,
        };
        record(doc, Coverage::of(schemas.is_some(), &self.loader));
        Ok(schemas)
    }

    fn notice(&self, event: Event<'_>) {
        self.loader.notice(event);
    }
}
