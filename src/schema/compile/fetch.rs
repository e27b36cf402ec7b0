//! Fetching referenced files, and the custom meta-schemas that determine which keywords apply.

use std::sync::Arc;

use foldhash::HashSet;

use super::compiler::{Compiler, QUOTED_CHARS};
use super::files::{File, Lookup, cache_key};
use crate::schema::draft::{Draft, Vocabulary, built_in};
use crate::schema::resources::split;
use crate::schema::{FailureKind, Fetched, FileRequest, LoadFailure, SchemaFile};
use crate::text::{Uri, clip};
use crate::values::Value;

/// The maximum number of files in one set.
const MAX_FILES: usize = 4096;
/// How many meta-schemas are followed along a chain of `$schema`s to find a known draft.
const MAX_META_SCHEMAS: usize = 4;

impl Compiler<'_> {
    /// Fetches, in one batch, the files that have not been requested before. Each is paired with
    /// the draft to assume if it declares none.
    pub(super) fn fetch_all(&mut self, wanted: Vec<(FileRequest, Draft)>) {
        let (mut batch, mut drafts, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
        for (wanted, draft) in wanted {
            if !matches!(self.files.lookup(&wanted), Lookup::NotRequested) {
                continue;
            }
            if let Some(text) = built_in(&wanted.uri) {
                let file = (self.parse)(wanted.uri.clone(), text.as_str().into());
                self.answer(&wanted, Ok(Arc::new(file)), draft);
            } else if self.files.files.len() + batch.len() >= MAX_FILES {
                let message = format!(
                    "The schema refers to over {MAX_FILES} files; the rest are not applied."
                );
                self.answer(&wanted, Err(LoadFailure::new(FailureKind::TooLarge, message)), draft);
            } else if seen.insert(cache_key(&wanted)) {
                batch.push(wanted);
                drafts.push(draft);
            }
        }
        let mut answers =
            if batch.is_empty() { Vec::new() } else { (self.fetch)(&batch) }.into_iter();
        for (wanted, draft) in batch.iter().zip(drafts) {
            let answer = answers.next().unwrap_or_else(|| {
                let message = format!("The schema {} could not be loaded.", wanted.uri);
                Err(LoadFailure::new(FailureKind::Unreadable, message))
            });
            self.answer(wanted, answer, draft);
        }
    }

    fn answer(&mut self, wanted: &FileRequest, answer: Fetched, assumed: Draft) {
        let answer = answer.map(|file| {
            self.files.by_uri.get(file.uri()).copied().unwrap_or_else(|| self.add(file, assumed))
        });
        self.files.answers.insert(cache_key(wanted), answer);
    }

    fn add(&mut self, file: Arc<SchemaFile>, assumed: Draft) -> u32 {
        let at = self.files.files.len() as u32;
        self.files.by_uri.insert(file.uri().clone(), at);
        self.files.value_count += file.value_count();
        for (uri, &resource) in &file.resources(assumed).by_uri {
            self.files.identified.entry(uri.clone()).or_insert((at, resource));
        }
        self.budget.add(file.bytes());
        self.files.files.push(File { file: file.clone(), assumed });
        if !file.root().is_schema() {
            self.malformed(at, "there is no JSON object, so it is not applied.");
        } else if let Some(offset) = file.first_undecodable() {
            let line = file.text().line_of(offset) + 1;
            let why =
                format!("line {line} is not UTF-8, so it may apply wrongly. Save it as UTF-8.");
            self.malformed(at, &why);
        } else if let Some(offset) = file.first_error() {
            let line = file.text().line_of(offset) + 1;
            self.malformed(at, &format!("line {line} is not valid JSON, so it may apply wrongly."));
        }
        at
    }

    /// The vocabulary in effect at a value of the file with index `at`.
    pub(super) fn vocabulary(&mut self, at: u32, value: u32) -> Vocabulary {
        let file = self.files.get(at);
        let resource = &file.resources().all[file.resource_of(value)];
        let Some(declarer) = resource.declarer.filter(|_| resource.draft == Draft::Lenient) else {
            return Vocabulary::of(resource.draft);
        };
        if let Some(&known) = self.files.vocabularies.get(&(at, declarer)) {
            return known;
        }
        let vocabulary = self.custom_vocabulary(at, declarer);
        self.files.vocabularies.insert((at, declarer), vocabulary);
        vocabulary
    }

    /// The vocabulary that a resource's custom meta-schema declares. If the meta-schema cannot be
    /// loaded, the resource is read as `Draft::Lenient`.
    fn custom_vocabulary(&mut self, user: u32, resource: usize) -> Vocabulary {
        let (mut at, mut resource, mut list) = (user, resource, None);
        let mut draft = Draft::Lenient;
        for step in 0..=MAX_META_SCHEMAS {
            let (file, assumed) = (self.files.get(at).file.clone(), self.files.get(at).assumed);
            let current = &file.resources(assumed).all[resource];
            let root = file.value(current.root);
            if step == 1 {
                list = root.get("$vocabulary").map(|list| (file.clone(), list.at));
            }
            let Some(url) = root.get("$schema").and_then(Value::as_str) else { break };
            if let Some(named) = Draft::named(url) {
                draft = named;
                break;
            }
            let written = split(url).0;
            let Some(uri) = current.join(written).map(|url| Uri::new(url.as_str())) else { break };
            let wanted = FileRequest { uri, written: written.into(), referrer: Some(file.clone()) };
            self.fetch_all(vec![(wanted.clone(), Draft::Lenient)]);
            let Lookup::Found(file, found) = self.files.lookup(&wanted) else { break };
            (at, resource) = (file, found);
        }
        let Some((file, list)) = list.filter(|_| draft >= Draft::Lenient) else {
            return Vocabulary::of(draft);
        };
        let (vocabulary, unknown) = Vocabulary::listed(draft, file.value(list));
        if let Some(unknown) = unknown {
            let message = format!(
                "The schema {} needs the vocabulary {}, whose keywords are not checked.",
                self.files.get(user).file.uri(),
                clip(unknown, QUOTED_CHARS)
            );
            self.fail(LoadFailure::new(FailureKind::Unsupported, message));
        }
        vocabulary
    }
}
