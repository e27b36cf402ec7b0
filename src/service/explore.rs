//! Exploring a document by JSON Pointer, and asking what its schemas allow.

use std::sync::Arc;

use super::registry::Service;
use crate::assist::explore::{self, Data, Description, Entry, Outline, Page, PageRequest, Shape};
use crate::assist::{ParsedDocument, find_schemas, for_each_choice, pointer};
use crate::lang::{Context, Document, Failure, Language, Result, Symbol};
use crate::limits::Capped;
use crate::schema::{SchemaChoice, SchemaSource, Schemas};
use crate::text::{Uri, clip};
use crate::workspace::schemas::Loader;

const USUAL_DECLARATIONS: usize = 200;
const NAME_CHARS: usize = 120;

/// The values of a data document. Each method declines a pointer that leads nowhere.
pub struct Values<'a> {
    doc: &'a Document,
    parsed: Box<dyn ParsedDocument + 'a>,
    loader: &'a Loader,
    cx: &'a Context,
}

impl Service {
    /// A document's values, unless its language is not one for data.
    pub(crate) fn values<'a>(
        &'a self,
        doc: &'a Document,
        cx: &'a Context,
    ) -> Result<Option<Values<'a>>> {
        let parsed =
            self.data_language(doc).map(|language| language.format.parse(doc, cx)).transpose()?;
        Ok(parsed.map(|parsed| Values { doc, parsed, loader: &self.loader, cx }))
    }

    /// The outline of a document that has declarations and not values, and whether the list of those
    /// was truncated.
    pub(crate) fn declarations(
        &self,
        doc: &Document,
        depth: usize,
        page: PageRequest,
        cx: &Context,
    ) -> Result<(Outline, bool)> {
        let mut found = Capped::new(cx.limits.max_results);
        self.gwdk.symbols(doc, cx, &mut found)?;
        let symbols = found.items();
        let level = |symbol: &Symbol| {
            std::iter::successors(symbol.parent, |&at| symbols[at].parent).count()
        };
        let mut shown = Vec::from_iter(symbols.iter().filter(|symbol| level(symbol) < depth));
        shown.sort_by_key(|symbol| symbol.span.start);
        let entry = |symbol: &&Symbol| {
            let line = doc.text.line_of(symbol.span.start) + 1;
            let name = [&symbol.name, symbol.detail.as_deref().unwrap_or_default()].join(" ");
            Entry {
                pointer: None,
                shape: Shape { kind: "declaration", count: None, bytes: symbol.span.len(), line },
                preview: Some(clip(name.trim_end(), NAME_CHARS)),
                unlisted: None,
            }
        };
        let entries = page.fill(USUAL_DECLARATIONS, shown.iter().skip(page.offset).map(entry));
        let next_offset = page.next(entries.len(), shown.len());
        let shape = Shape {
            kind: doc.file_type.id(),
            count: Some(shown.len()),
            bytes: doc.text.len(),
            line: 1,
        };
        Ok((Outline { shape, entries, next_offset, is_partial: false }, found.is_cut()))
    }

    /// Why the catalog did not load, if a document has needed it.
    pub(crate) fn catalog_failure(&self) -> Option<String> {
        self.loader.catalog_failure().map(|failure| failure.message)
    }
}

impl Values<'_> {
    /// Whether it has errors, so that its values are only a best reading.
    pub fn is_broken(&self) -> bool {
        self.parsed.is_broken() || self.doc.text.first_replaced(0..self.doc.text.len()).is_some()
    }

    pub fn pointer_at(&self, offset: usize) -> Option<String> {
        pointer::at_offset(self.parsed.tree(), offset)
    }

    pub fn read(&self, pointer: &str, page: PageRequest) -> Result<(Page, Data)> {
        explore::page(self.parsed.tree(), pointer, page, self.cx)
    }

    pub fn outline(&self, pointer: &str, depth: usize, page: PageRequest) -> Result<Outline> {
        explore::outline(self.parsed.tree(), pointer, depth, page, self.cx)
    }

    pub fn describe(
        &self,
        schemas: &Schemas,
        pointer: &str,
        page: PageRequest,
    ) -> Result<Description> {
        explore::describe(self.parsed.tree(), schemas, pointer, page, self.cx)
    }

    /// Its schemas, unless it has none. It declines if it has some and none of them loads.
    pub fn schemas(&self, choice: SchemaChoice<'_>) -> Result<Option<Arc<Schemas>>> {
        let schemas =
            find_schemas(&*self.parsed, choice, |it| self.loader.schemas(self.doc, it, self.cx))?;
        match schemas.as_deref().filter(|it| !it.has_roots()).and_then(|it| it.failures().first()) {
            Some(failure) => Err(Failure::Declined(failure.message.clone())),
            None => Ok(schemas),
        }
    }

    /// The addresses of its schemas, whether or not they load.
    pub fn schema_addresses(&self, choice: SchemaChoice<'_>) -> Result<Vec<Uri>> {
        let mut addresses = Vec::new();
        for_each_choice(&*self.parsed, choice, &mut |choice| {
            let new = self.loader.schemas_of(self.doc, choice, self.cx)?;
            let new = Vec::from_iter(new.into_iter().filter(|uri| !addresses.contains(uri)));
            addresses.extend(new);
            Ok(())
        })?;
        Ok(addresses)
    }
}
