//! Checking texts against schemas that are held in memory or read from a folder.

use std::sync::Arc;

use plimsoll::json::{Json, parse_schema};
use plimsoll::lang::{
    Action, Completion, Context, Diagnostic, Document, Event, Hover, Language, Severity,
};
use plimsoll::limits::{Capped, STACK_BYTES};
use plimsoll::schema::{FailureKind, FileRequest, LoadFailure, Schemas, is_unchecked};
use plimsoll::text::{Span, Uri};
use serde_json::Value;

pub const ROOT: &str = "https://example.invalid/root.json";

/// Compiles the schema at `root`. `read` gives the text at a URL.
pub fn compile_from(root: &str, read: impl Fn(&str) -> Option<String>) -> Arc<Schemas> {
    let fetch = |FileRequest { uri, .. }: &FileRequest| match read(uri.as_str()) {
        Some(text) => Ok(Arc::new(parse_schema(uri.clone(), text.as_str().into()))),
        None => Err(LoadFailure::new(FailureKind::Unreadable, format!("{uri} is missing."))),
    };
    let fetch_all = |wanted: &[FileRequest]| wanted.iter().map(fetch).collect();
    Arc::new(
        Schemas::compile(&[Uri::new(root)], fetch_all, parse_schema, &Context::default()).unwrap(),
    )
}

pub fn compile(schema: &str) -> Arc<Schemas> {
    compile_from(ROOT, |url| (url == ROOT).then(|| schema.into()))
}

pub fn document(name: &str, text: &str) -> Document {
    Document::new(Uri::new(&format!("file:///{name}")), "json", text.into())
}

/// Runs `work` with the stack that the server's workers have.
pub fn on_worker<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| worker.spawn_scoped(scope, work).unwrap().join().unwrap())
}

pub struct Checker {
    json: Json,
    pub cx: Context,
}

impl Checker {
    pub fn new(schemas: &Arc<Schemas>, block_bytes: usize) -> Self {
        let json = Json::with_block_bytes(block_bytes).with_source(schemas.clone());
        Checker { json, cx: Context::default() }
    }

    pub fn of(schema: &str) -> Self {
        Checker::new(&compile(schema), usize::MAX)
    }

    pub fn with(self, settings: &Value) -> Self {
        self.json.notice(Event::Settings(settings));
        self
    }

    pub fn diagnostics(&self, doc: &Document) -> Vec<Diagnostic> {
        let mut found = Capped::new(self.cx.limits.max_diagnostics);
        self.json.diagnostics(doc, &self.cx, &mut found).unwrap();
        Diagnostic::say_if_cut(found)
    }

    /// What hover and completion say at a place.
    pub fn assistance(&self, doc: &Document, offset: usize) -> (Option<Hover>, Vec<Completion>) {
        let mut offers = Capped::new(100);
        self.json.completions(doc, offset, &self.cx, &mut offers).unwrap();
        (self.json.hover(doc, offset, &self.cx).unwrap(), offers.into_vec())
    }

    pub fn check(&self, text: &str) -> Vec<Diagnostic> {
        self.diagnostics(&document("a.json", text))
    }

    pub fn fixes(&self, text: &str, span: Span) -> Vec<Action> {
        let mut found = Capped::new(usize::MAX);
        self.json.actions(&document("a.json", text), span, &self.cx, &mut found).unwrap();
        found.into_vec().into_iter().filter(|action| action.kind == "quickfix").collect()
    }
}

/// A text's diagnostics, which must be the same in the usual blocks and in tiny ones.
#[track_caller]
pub fn diagnose(
    schemas: &Arc<Schemas>,
    settings: &Value,
    name: &str,
    text: &str,
) -> Vec<Diagnostic> {
    let [usual, rest @ ..] = [usize::MAX, 1, 23].map(|block_bytes| {
        Checker::new(schemas, block_bytes).with(settings).diagnostics(&document(name, text))
    });
    rest.iter().for_each(|tiny| assert_eq!(*tiny, usual, "in tiny blocks: {text}"));
    usual
}

/// Whether a diagnostic says that the document is wrong.
pub fn is_fault(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity != Severity::Hint
        && !diagnostic.is_deprecated
        && !diagnostic.code.is_some_and(is_unchecked)
}
