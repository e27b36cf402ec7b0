//! What all tool calls share.

use std::path::Path;

use crate::limits::Limits;
use crate::service::Service;
use crate::text::Uri;
use crate::workspace::Root;
use crate::workspace::file_cache::FileCache;
use crate::workspace::schemas::Options;

pub struct Tools {
    pub(super) root: Root,
    pub(super) files: FileCache,
    pub(super) service: Service,
}

impl Tools {
    pub fn new(root: Root, schemas: Options, limits: &Limits) -> Self {
        let service = Service::new(Options { root: root.clone(), waits: true, ..schemas });
        service.set_project_folders(root.folder().map(Uri::from_file_path).as_slice());
        Tools { files: FileCache::new(root.clone(), limits), root, service }
    }

    /// Where relative paths start.
    pub fn folder(&self) -> &Path {
        self.root.folder().unwrap_or(".".as_ref())
    }
}
