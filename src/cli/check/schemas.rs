//! The schemas of `check`: the editor's, but waited for, and with a record of what each file had.

use std::convert::Infallible;
use std::sync::Arc;

use clap::ArgMatches;

use crate::cli::schema_flags;
use crate::lang::json::Json;
use crate::lang::json::schema::{SchemaSource, Schemas};
use crate::lang::{Answer, Context, Document, Event};
use crate::workspace::schemas::{Loader, Options};

/// How much of a document could be checked.
#[derive(Clone)]
pub enum Coverage {
    Full,
    SyntaxOnly,
    /// The catalog might have given it a schema, and could not be had for this reason.
    Unknown(String),
}

pub fn json(matches: &ArgMatches) -> Json {
    Json::new(Recorder(Loader::new(Options {
        waits: true,
        looks_once: true,
        ..schema_flags::options(matches)
    })))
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

struct Recorder(Loader);

impl SchemaSource for Recorder {
    fn schemas(
        &self,
        doc: &Document,
        declared: Option<&str>,
        cx: &Context,
    ) -> Answer<Option<Arc<Schemas>>> {
        let schemas = self.0.schemas(doc, declared, cx)?;
        let coverage = match &schemas {
            Some(_) => Coverage::Full,
            None => self
                .0
                .catalog_failure()
                .map_or(Coverage::SyntaxOnly, |it| Coverage::Unknown(it.message)),
        };
        record(doc, coverage);
        Ok(schemas)
    }

    fn notice(&self, event: Event<'_>) {
        self.0.notice(event);
    }
}
