//! The tools, a file each, and what they work with. They run on any thread and know no protocol.

mod call;
mod check;
mod describe;
mod format;
mod inputs;
mod outline;
mod read;
mod spec;

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

pub use self::call::{Failed, Reply};
pub use self::spec::{Job, Spec};
use crate::gwdk::Gwdk;
use crate::json::Json;
use crate::lang::{Event, Language};
use crate::limits::Limits;
use crate::text::Uri;
use crate::workspace::format::Formatter;
use crate::workspace::schemas::{Loader, Options};
use crate::workspace::shelf::Shelf;
use crate::workspace::{Root, gwdk};

pub fn specs() -> Vec<Spec> {
    vec![
        Spec::of::<check::Check>(),
        Spec::of::<outline::Outline>(),
        Spec::of::<read::Read>(),
        Spec::of::<describe::Describe>(),
        Spec::of::<format::Format>(),
    ]
}

/// What all calls share.
pub struct Tools {
    root: Root,
    shelf: Shelf,
    loader: Loader,
    json: Json,
    /// Its index follows one file outside the folders that it has walked at a time.
    gwdk: Mutex<Gwdk>,
    formatter: Formatter,
    /// How many schemas have come as arguments, to give each a name of its own.
    given_schemas: AtomicU64,
}

impl Tools {
    pub fn new(root: Root, schemas: Options, limits: &Limits) -> Self {
        let loader = Loader::new(Options { root: root.clone(), waits: true, ..schemas });
        let gwdk = gwdk::language_within(root.clone());
        gwdk.notice(Event::Folders(root.folder().map(Uri::from_file_path).as_slice()));
        Tools {
            shelf: Shelf::new(root.clone(), limits),
            root,
            json: Json::new(loader.clone()),
            formatter: Formatter::new(Json::new(loader.clone())),
            loader,
            gwdk: gwdk.into(),
            given_schemas: AtomicU64::new(0),
        }
    }

    /// Where relative paths start.
    pub fn folder(&self) -> &Path {
        self.root.folder().unwrap_or(".".as_ref())
    }
}
