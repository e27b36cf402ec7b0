//! The files of a set that is being compiled, indexed by their URIs and by the `$id`s in them.

use std::sync::Arc;

use foldhash::HashMap;

use crate::schema::draft::{Draft, Vocabulary};
use crate::schema::resources::Resources;
use crate::schema::{FileRequest, LoadFailure, SchemaFile};
use crate::text::Uri;

pub struct File {
    pub file: Arc<SchemaFile>,
    /// The draft to assume if the file does not declare one.
    pub assumed: Draft,
}

impl File {
    pub fn resources(&self) -> &Resources {
        self.file.resources(self.assumed)
    }

    pub fn resource_of(&self, value: u32) -> usize {
        self.resources().around(self.file.value(value).span().start)
    }
}

pub enum Lookup {
    /// The index of a file, and of a resource in that file.
    Found(u32, usize),
    Failed(LoadFailure),
    NotRequested,
}

/// A URI, and for a `file:` URI also its referrer's, because the result of loading a local file may
/// depend on which schema refers to it.
type CacheKey = (Uri, Option<Uri>);

pub fn cache_key(wanted: &FileRequest) -> CacheKey {
    let is_local = wanted.uri.as_str().starts_with("file:");
    let referrer = wanted.referrer.as_ref().filter(|_| is_local);
    (wanted.uri.clone(), referrer.map(|file| file.uri().clone()))
}

#[derive(Default)]
pub struct Files {
    pub files: Vec<File>,
    pub by_uri: HashMap<Uri, u32>,
    pub answers: HashMap<CacheKey, Result<u32, LoadFailure>>,
    pub identified: HashMap<Uri, (u32, usize)>,
    pub vocabularies: HashMap<(u32, usize), Vocabulary>,
    pub value_count: usize,
}

impl Files {
    pub fn get(&self, at: u32) -> &File {
        &self.files[at as usize]
    }

    pub fn into_vec(self) -> Vec<Arc<SchemaFile>> {
        self.files.into_iter().map(|file| file.file).collect()
    }

    pub fn lookup(&self, wanted: &FileRequest) -> Lookup {
        let cache_key = cache_key(wanted);
        let identified = self.identified.get(&wanted.uri).filter(|_| cache_key.1.is_none());
        match (self.answers.get(&cache_key), identified) {
            (Some(&Ok(file)), _) => Lookup::Found(file, 0),
            (_, Some(&(file, resource))) => Lookup::Found(file, resource),
            (Some(Err(failure)), None) => Lookup::Failed(failure.clone()),
            (None, None) => Lookup::NotRequested,
        }
    }
}
